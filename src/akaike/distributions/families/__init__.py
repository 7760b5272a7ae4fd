"""The candidate families, one per module. `registry` lists them."""
