"""Parses terms and columns into `RegressionData`."""
