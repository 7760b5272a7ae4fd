"""Builders compose a Report into one Document, and renderers format it. Neither computes a statistic."""
