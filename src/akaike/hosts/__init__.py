"""Glue for the spreadsheets that run the worksheet functions, generated from their declarations."""
