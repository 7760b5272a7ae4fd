"""Simulates how far a fitted log-likelihood exceeds that of a fresh sample."""
