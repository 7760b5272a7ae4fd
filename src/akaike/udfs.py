"""The module that xlwings imports: one user-defined function for each declared worksheet function."""

from akaike.hosts.xlwings_udfs import build_udf
from akaike.worksheet import FUNCTIONS

globals().update({name: build_udf(spec) for name, spec in FUNCTIONS.items()})
__all__ = list(FUNCTIONS)
