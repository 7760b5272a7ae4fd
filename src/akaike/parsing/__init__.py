"""Converts grids and text to datasets. Nothing here fits or ranks."""
