"""Composes the Document: one module for each kind of analysis, called by `composition`."""
