"""Parses a grid of claims into `SeverityData` or `FrequencyData`."""
