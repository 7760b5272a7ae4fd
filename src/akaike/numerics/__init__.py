"""The optimiser and special functions, with no statistical model."""
