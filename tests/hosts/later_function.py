"""A worksheet function that no host was written for, and as awkward as a fit can be."""

import os
from typing import Annotated

import numpy as np

from akaike.parsing.grid import Grid
from akaike.worksheet.ranges import NumericRange
from akaike.worksheet.registry import worksheet_function

NAME = "NEW_TOTAL"
EXAMPLE_RESULT = [['=say "Δ"', 6.5, 12]]  # by hand: 1 - 2 + 3 + 4.5, and the last argument


def build_number_annotation(index):
    return Annotated[float | None, f"The number at index {index}."]


def compute_total(
    losses: Annotated[NumericRange, 'The <losses> & "Δ".'],
    scale: build_number_annotation(2) = None,
    string: Annotated[str | None, "Some text."] = None,
    table: Annotated[Grid, "A table."] = None,
    more_losses: Annotated[NumericRange, "More of them."] = None,
    new_total: build_number_annotation(6) = None,
    to: build_number_annotation(7) = None,
    eighth: build_number_annotation(8) = None,
    ninth: build_number_annotation(9) = None,
    tenth: build_number_annotation(10) = None,
    eleventh: build_number_annotation(11) = None,
    twelfth: build_number_annotation(12) = None,
    divisor: build_number_annotation(13) = None,
    last: build_number_annotation(14) = None,
):
    """Adds up."""
    if string == "noisy":
        os.write(1, b"as a compiled optimiser might print\n")
    total = np.sum([*losses.nonblank_values, *more_losses.nonblank_values]) * (1 / (1 if divisor is None else divisor))
    return [[string or "", total, "none" if last is None else last]]


def declare_function():
    example = f'={NAME}({{1,-2;3,4.5}},,"=say ""Δ"""{"," * 11}12)'
    worksheet_function(name=NAME, category="New", example=example)(compute_total)
