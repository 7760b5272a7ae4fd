"""Parses a loss listing and its table of years into `ExperienceData`."""
