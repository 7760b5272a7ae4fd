"""Parses the points that curves are fitted to."""
