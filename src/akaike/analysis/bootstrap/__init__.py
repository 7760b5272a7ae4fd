"""Resampling that includes model selection."""
