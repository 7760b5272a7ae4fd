"""Reads tables with one record per row and arbitrary headings, for every type of raw data."""
