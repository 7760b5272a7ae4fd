"""Converts file contents to grids, and writes files atomically."""
