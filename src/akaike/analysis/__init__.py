"""Results derived from a ranking."""
