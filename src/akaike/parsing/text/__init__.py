"""Splits pasted and delimited text into a grid."""
