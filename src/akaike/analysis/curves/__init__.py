"""Intervals, averaged predictions and diagnostics of ranked curves."""
