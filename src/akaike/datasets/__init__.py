"""Validated inputs and specifications."""
