"""The format-independent content of a report: chapters of sections of blocks. Templates dispatch on `kind`."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal, Self

from akaike.core.caveats import Caveat
from akaike.core.ranking import RankedModel
from akaike.report.number_formats import ESTIMATE, TEXT, NumberFormat

type TableValue = float | str | None


class FormulaValue(float):
    """A table value that a workbook stores as a formula, and that every other format shows as a number."""

    expression: str
    """Without the leading =. A cell is written [table,row,column], for this or an earlier table of the section."""

    def __new__(cls, value: float, expression: str = "") -> Self:
        instance = super().__new__(cls, value)
        instance.expression = expression
        return instance


class DetailLevel(IntEnum):
    BRIEF = 0
    """For a terminal: no plots, diagnostics or sensitivity tables."""
    FULL = 1
    """Every section, with the input data in aggregate only."""
    ROW_LEVEL = 2
    """Also lists and plots the individual input rows."""


@dataclass(frozen=True)
class Paragraph:
    kind = "paragraph"
    text: str
    style: Literal["body", "note", "reference"] = "body"


@dataclass(frozen=True)
class CaveatList:
    kind = "caveats"
    caveats: Sequence[Caveat]


@dataclass(frozen=True)
class ItemList:
    kind = "items"
    items: Sequence[tuple[str, str]]
    """Pairs of label and text. A label may be empty."""
    is_note: bool = False


@dataclass(frozen=True)
class KeyFigures:
    kind = "figures"
    items: Sequence[tuple[str, str]]
    """Pairs of label and formatted value."""


@dataclass(frozen=True)
class TableColumn:
    heading: str
    number_format: NumberFormat = ESTIMATE
    key: str = ""
    """In a ranking table, the attribute of `RankedModel` that the column shows."""
    description: str = ""
    is_essential: bool = False
    """In a ranking table, the column stays visible on a narrow screen."""

    @property
    def is_text(self) -> bool:
        return self.number_format is TEXT

    def to_cell(self, value: TableValue) -> float | str:
        """The unrounded spreadsheet value: empty for None and NaN, and text for a boolean or an infinity."""
        if isinstance(value, str):
            return value
        if isinstance(value, bool):
            return "yes" if value else "no"
        if value is None or math.isnan(value):
            return ""
        return value if math.isfinite(value) else self.number_format.format_number(value)

    def to_cells(self, values: Sequence[Any]) -> Sequence[float | str]:
        value_types = set(map(type, values))
        is_unchanged = value_types == {str} or (value_types <= {float, int} and math.isfinite(sum(values)))
        return values if is_unchanged else list(map(self.to_cell, values))

    def format_value(self, value: TableValue) -> str:
        cell = self.to_cell(value)
        return cell if isinstance(cell, str) else self.number_format.format_number(cell)


@dataclass(frozen=True)
class TableBlock:
    kind = "table"
    title: str
    columns: Sequence[TableColumn]
    rows: Sequence[Sequence[TableValue]]
    note: str = ""
    highlighted_rows: Collection[int] = ()
    bold_cells: Collection[tuple[int, int]] = ()
    """Pairs of row index and column index."""
    minor_rows: Collection[int] = ()
    """The rows of models with little weight, which a format may fold away or omit."""
    minor_label: str = ""
    """A phrase that stands for `minor_rows`."""

    @property
    def major_rows(self) -> list[int]:
        return [index for index in range(len(self.rows)) if index not in self.minor_rows]

    def format_row(self, row: Sequence[TableValue]) -> list[str]:
        return list(map(TableColumn.format_value, self.columns, row, strict=True))

    def to_cells(self) -> list[list[float | str]]:
        """The headings, then each row's unrounded spreadsheet values."""
        columns = map(TableColumn.to_cells, self.columns, zip(*self.rows, strict=True), strict=bool(self.rows))
        return [[column.heading for column in self.columns], *map(list, zip(*columns, strict=True))]


class RankingTable(TableBlock):
    """One row for each model, best first. Its first two columns are the rank and the name."""

    kind = "ranking"


@dataclass(frozen=True)
class WeightChart:
    """A bar for each of the first `model_count` rows of the chapter's ranking table, and one for any others."""

    kind = "weights"
    title: str
    bars: Sequence[tuple[str, float, str]]
    """The label, weight and hexadecimal RGB colour of each."""
    model_count: int


@dataclass(frozen=True)
class PlotAxis:
    label: str
    is_log: bool = False
    includes_zero: bool = False
    categories: Sequence[str] = ()
    """If given, each series has one y for each category and no x."""

    @property
    def has_long_categories(self) -> bool:
        """Whether the labels must be rotated to fit."""
        return max(map(len, self.categories), default=0) * len(self.categories) > 48


@dataclass(frozen=True)
class PlotSeries:
    label: str
    x: Sequence[float]
    y: Sequence[float]
    """Finite, and positive on a log axis, like x."""
    style: Literal["line", "dashed", "points", "bars", "band"] = "line"
    """A dashed line or a band is grey. Bars need categories. A band spans `y` to `y_upper`."""
    is_data: bool = False
    """Data are black."""
    y_upper: Sequence[float] = ()
    is_secondary: bool = False
    """Whether it is measured on the plot's `y2` axis."""
    colour: str | None = None
    """Hexadecimal RGB. The composition sets it for a series whose label is a model's name."""


@dataclass(frozen=True)
class Plot:
    title: str
    x: PlotAxis
    y: PlotAxis
    series: Sequence[PlotSeries]
    note: str = ""
    y2: PlotAxis | None = None
    """A secondary axis, on the right."""

    @property
    def bar_series(self) -> list[PlotSeries]:
        return [series for series in self.series if series.style == "bars"]


@dataclass(frozen=True)
class PlotGrid:
    """Two plots to a row where the width allows. Text formats omit it."""

    kind = "plots"
    plots: Sequence[Plot]


type DocumentBlock = Paragraph | CaveatList | ItemList | KeyFigures | TableBlock | WeightChart | PlotGrid


type SectionRole = Literal["overview", "warning", "ranking", "analysis", "main", "methods"]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[DocumentBlock]
    role: SectionRole = "analysis"
    """An analysis has its own worksheet, named by `title`, and no heading in a terminal."""
    headline: str = ""
    """A result that matters more than the ranking, and so opens the chapter's summary."""
    is_primary: bool = False
    """It precedes the ranking, as a section with a `headline` also does."""
    key_figures: Sequence[tuple[str, str]] = ()
    """Labels and values for the chapter's overview."""
    fitting_methods: str = ""
    """Sentences that open the chapter's methods paragraph."""
    methods: str = ""
    """Sentences that follow the description of the ranking in that paragraph."""


@dataclass(frozen=True)
class Workings:
    """The inputs from which a spreadsheet recalculates the weights."""

    models: Sequence[RankedModel]
    score_heading: str
    scores: Sequence[float]
    score_formula: str | None
    """A template from `formulas.SCORE`, or None if the scores are constants."""
    constants: Mapping[str, float | None]
    """The values of `n` and `c_hat`, where `score_formula` refers to them."""


@dataclass(frozen=True)
class Chapter:
    """One comparison or simulation."""

    title: str
    summary: Sequence[str]
    """The results in sentences, the most important first."""
    sections: Sequence[Section]
    export_table: TableBlock
    """The main table, self-contained for CSV."""
    source: str | None = None
    journal_table: TableBlock | None = None
    """The main table, as a journal prints it."""
    workings: Workings | None = None

    def select_sections(self, *roles: SectionRole) -> list[Section]:
        return [section for section in self.sections if section.role in roles]


@dataclass(frozen=True)
class Document:
    title: str
    generator: str
    """The product's name and version."""
    front_matter: Sequence[Section]
    chapters: Sequence[Chapter]
    back_matter: Sequence[Section]
    """Like `front_matter`, it applies to every chapter."""
