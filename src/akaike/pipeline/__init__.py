"""Parses, fits, ranks and analyses: the one path from input to a `Comparison`."""
