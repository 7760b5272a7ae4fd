"""The statistics: numpy only, no I/O and no rounding."""
