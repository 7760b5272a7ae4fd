"""Excel without Python: a workbook of named LAMBDAs for the closed-form functions."""
