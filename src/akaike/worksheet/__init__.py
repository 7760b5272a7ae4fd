"""Worksheet functions. Each is declared once, and every host reaches it through `call_function`."""

# Importing these modules registers their functions.
from akaike.worksheet import averaging, claims, curves, glm, optimism, pricing, risk, scores, tables, teaching  # noqa: F401
from akaike.worksheet.registry import FUNCTIONS, ArgumentSpec, FunctionSpec, call_function
from akaike.worksheet.values import CellResult, ErrorValue

__all__ = ["FUNCTIONS", "ArgumentSpec", "CellResult", "ErrorValue", "FunctionSpec", "call_function"]
