"""Fits distributions to losses and counts."""
