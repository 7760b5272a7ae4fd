"""Goodness of fit, penalty checks and plot data."""
