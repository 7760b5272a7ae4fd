"""Parses tables of fitted models."""
