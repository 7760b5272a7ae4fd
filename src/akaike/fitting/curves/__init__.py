"""Nonlinear least squares without starting values."""
