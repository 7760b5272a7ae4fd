"""Unused columns, and the row samples on which their roles are tested."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from akaike.arrays import BoolArray, FloatArray, IndexArray
from akaike.parsing.cell_sequences import CellSequence
from akaike.parsing.numbers import DecimalMark
from akaike.parsing.records.amounts import infer_decimal_mark, parse_amounts

_MAX_SAMPLE_SIZE = 5000
_TYPE_PROBE_SIZE = 200


@dataclass(frozen=True, eq=False)
class CandidateColumn:
    """An unused column, restricted to the sampled rows."""

    label: str
    heading: str
    cells: CellSequence
    decimal: DecimalMark | None = None
    decimal_hint: DecimalMark | None = None

    @cached_property
    def numbers(self) -> FloatArray:
        """NaN for a cell that is not a number. A percentage is a fraction."""
        probe = [cell for cell in self.cells if cell is not None][:_TYPE_PROBE_SIZE]
        is_percent = any(isinstance(cell, str) and cell.endswith("%") for cell in probe)
        cells = (
            [cell.rstrip("% ") if isinstance(cell, str) else cell for cell in self.cells] if is_percent else self.cells
        )
        if not is_percent and np.isnan(parse_amounts(probe, "point")).all():
            return np.full(len(cells), np.nan)
        mark = self.decimal or infer_decimal_mark([probe], self.decimal_hint) or self.decimal_hint or "point"
        numbers = parse_amounts(cells, mark) / (100 if is_percent else 1)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def matches_heading(self, pattern: re.Pattern[str]) -> bool:
        """Searches the heading as lowercase words, so that `\\b` also matches inside `DrivAge` and `is_open`."""
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", self.heading)
        return bool(pattern.search(words.casefold().strip()))


@dataclass(frozen=True)
class RoleMatch:
    role: str
    column: CandidateColumn
    evidence: str

    @property
    def cause(self) -> str:
        noun = "censoring flag" if self.role == "censored" else self.role
        return f"{self.column.label} is not used, but may be the {noun}: {self.evidence}"


type CandidateReader = Callable[[IndexArray], Iterable[CandidateColumn]]
"""From row indices to the unused columns at those rows."""


def sample_rows(is_eligible: BoolArray) -> IndexArray:
    """Return a sorted, reproducible sample of the eligible indices, which bounds the cost of a check."""
    indices = np.flatnonzero(is_eligible)
    if len(indices) <= _MAX_SAMPLE_SIZE:
        return indices
    return np.sort(np.random.default_rng(0).choice(indices, _MAX_SAMPLE_SIZE, replace=False))


def is_identifier(numbers: FloatArray) -> bool:
    """Whether the values are distinct integers that are consecutive, or too many to be ascending by chance."""
    if len(numbers) < 5 or (numbers % 1 != 0).any():
        return False
    return bool((np.diff(np.sort(numbers)) == 1).all() or (len(numbers) > 50 and (np.diff(numbers) > 0).all()))


def is_calendar_year(numbers: FloatArray) -> bool:
    return bool(((numbers >= 1900) & (numbers <= 2100) & (numbers % 1 == 0)).all() and (numbers != 2000).any())
