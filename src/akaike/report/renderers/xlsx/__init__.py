"""Renders a Document as an xlsx workbook, with XlsxWriter."""
