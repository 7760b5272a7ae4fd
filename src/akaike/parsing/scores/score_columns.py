"""Reads the columns of one group of models, with errors that name their cells."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from akaike.arrays import BoolArray, FloatArray
from akaike.datasets.source import ColumnUsage
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_list, quote_text
from akaike.parsing.cells import is_value
from akaike.parsing.grid import format_column_letters
from akaike.parsing.score_headings import ScoreRole
from akaike.parsing.scores.groups import ModelGroup
from akaike.parsing.scores.header import ScoreTableColumn
from akaike.parsing.scores.layout import ScoreTableLayout

_NOT_CONVERGED = re.compile(r"(?i)no?|false|fail.*|.*\b(not?|non)[- ]?conver.*|error")
_NOT_CONVERGED_NOTE = re.compile(
    r"(?i)\b(not |failed to |didn.t |no |non-?)converge\w*( (after|in|within) [\w ]+)?\W*$"
)
_ROLE_LABELS = {ScoreRole.LOGLIK: "log-likelihood", ScoreRole.K: "k", ScoreRole.N: "n"}


class ScoreColumns:
    """Also records the role in which each column was read."""

    def __init__(self, table: ScoreTableLayout, group: ModelGroup, is_whole_table: bool) -> None:
        self.table, self.group, self.options, self.is_whole_table = table, group, table.options, is_whole_table
        self.notes: list[str] = []
        self._numbers: dict[ScoreTableColumn, FloatArray] = {}
        self._fields: dict[str, ScoreTableColumn] = {}
        self._uses: dict[ScoreTableColumn, str] = dict.fromkeys(group.name_columns, "model name")
        self._uses |= dict.fromkeys(group.group_columns, "group, with one comparison for each")

    def record_use(self, column: ScoreTableColumn, read_as: str, field: str = "") -> None:
        """Record the role of `column`. `field` is the `CandidateTable` field that it fills, for `locate_error`."""
        self._uses[column] = read_as
        if field:
            self._fields[field] = column

    @property
    def column_uses(self) -> tuple[ColumnUsage, ...]:
        table = self.table
        return tuple(
            ColumnUsage(
                column.heading,
                table.grid.format_address(table.header.row, column.index),
                self._uses.get(column, "not used"),
            )
            for column in table.header.columns
            if column.heading or column in self._uses
        )

    def find_columns(self, role: ScoreRole) -> list[ScoreTableColumn]:
        """Return the non-empty columns with `role`. A k or n column must contain a number."""

        def is_filled(column: ScoreTableColumn) -> bool:
            cells = map(self.table.grid.columns.get(column.index, {}).get, self.group.rows)
            return any(is_value(cell) if role in (ScoreRole.K, ScoreRole.N) else cell is not None for cell in cells)

        return list(filter(is_filled, self.table.find_columns(role)))

    def select_unique_column(self, columns: Sequence[ScoreTableColumn], description: str) -> ScoreTableColumn | None:
        """Return the first of `columns`; raise if another has the same heading spec and different values."""
        if not columns:
            return None
        first = columns[0]
        for other in columns[1:]:
            is_identical = np.array_equal(
                self.read_numbers_or_nan(first), self.read_numbers_or_nan(other), equal_nan=True
            )
            if other.spec == first.spec and not is_identical:
                letters = format_column_letters(other.index)
                raise self.build_heading_error(
                    first,
                    f"{quote_text(first.heading)} and {quote_text(other.heading)} in "
                    f"{self.table.format_heading_location(other)} could both be the {description}",
                    "Rename one of them, or select one by its letter",
                    OptionHint("columns", (first.spec.criterion or first.role.value, f"{letters}:{letters}")),
                )
        return first

    def read_numbers(self, column: ScoreTableColumn) -> FloatArray:
        """Return shape (models,), with NaN for a blank, a failed fit or a fit that did not converge."""
        if column not in self._numbers:
            converged_indices = np.flatnonzero(self.is_converged).tolist()
            numbers = np.full(len(self.group.rows), np.nan)
            try:
                numbers[converged_indices] = self.table.read_numbers(
                    column, [self.group.rows[index] for index in converged_indices]
                )
            except AkaikeError as error:
                error.indices = tuple(converged_indices[index] for index in error.indices)
                description, name = (
                    _ROLE_LABELS.get(column.spec.role, column.heading),
                    self.group.names[error.indices[0]],
                )
                others = "; the other cells cannot be read either" if len(error.indices) > 1 else ""
                error.cause = f"the {description} of {quote_text(name)} is {error.cause}{others}"
                raise self.locate_error(error, column) from None
            self._numbers[column] = numbers
        return self._numbers[column]

    def read_numbers_or_nan(self, column: ScoreTableColumn) -> FloatArray:
        """Like `read_numbers`, with NaN for any unparsable cell."""
        if column in self._numbers:
            return self._numbers[column]
        return np.where(self.is_converged, self.table.read_numbers_or_nan(column, self.group.rows), np.nan)

    def read_texts(
        self, role: ScoreRole, read_as: str, parse_text: Callable[[ScoreTableColumn, str], str | None]
    ) -> list[str | None]:
        """Return the results of `parse_text` for the first column with `role` that yields any."""
        for column in self.table.find_columns(role):
            parsed = [parse_text(column, text) for text in self.table.read_texts(column, self.group.rows)]
            if any(parsed):
                self.record_use(column, self._uses.get(column, read_as), field=role)
                return parsed
        return [None] * len(self.group.rows)

    @cached_property
    def is_converged(self) -> BoolArray:
        def parse_status(column: ScoreTableColumn, text: str) -> str | None:
            # R's optimisers report convergence code 0 for success, so a 0 means failure only under "Converged".
            has_failed = _NOT_CONVERGED.fullmatch(text) or (text == "0" and column.heading.casefold() == "converged")
            return "no" if has_failed else None

        def parse_remark(column: ScoreTableColumn, text: str) -> str | None:
            return "no" if _NOT_CONVERGED_NOTE.search(text) else None

        stated = self.read_texts(ScoreRole.CONVERGED, "whether the fit converged", parse_status)
        noted = self.read_texts(ScoreRole.REMARK, "whether the fit converged", parse_remark)
        return np.array([not (status or remark) for status, remark in zip(stated, noted, strict=True)])

    def locate_error(self, error: AkaikeError, column: ScoreTableColumn | None = None) -> AkaikeError:
        """Add the cells of `error.indices` as its location, or their rows if no column fills `error.field`."""
        grid, rows = self.table.grid, [self.group.rows[index] for index in error.indices]
        column = column or self._fields.get(error.field)
        if error.locations or not rows:
            return error
        return error.add_location(
            grid.format_cell_location(rows, column.index)
            if column
            else format_list(map(grid.format_row_location, rows))
        )

    def build_heading_error(self, column: ScoreTableColumn, cause: str, remedy: str, *hints: OptionHint) -> AkaikeError:
        return AkaikeError(cause, remedy, *hints).add_location(self.table.format_heading_location(column))
