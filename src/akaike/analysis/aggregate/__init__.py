"""The distribution of the annual loss to a treaty."""
