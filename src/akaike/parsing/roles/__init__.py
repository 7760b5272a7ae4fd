"""Detects an exposure, deductible, limit or censoring flag among the columns that a fit does not use."""
