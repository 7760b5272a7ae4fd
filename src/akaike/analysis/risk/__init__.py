"""Risk measures of fitted losses and of their weighted mixture."""
