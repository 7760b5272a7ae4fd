"""Probability distributions: the base class, families and limiting distributions."""
