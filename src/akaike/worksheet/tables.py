"""Worksheet functions that read a whole table of models."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from akaike.core.criteria import parse_criterion
from akaike.errors import AkaikeError
from akaike.parsing.grid import Grid
from akaike.parsing.options import FitOptions, ReadOptions
from akaike.pipeline.comparison import Comparison
from akaike.pipeline.reader import read_grids
from akaike.report.builders.ranking import build_ranking_table
from akaike.worksheet.registry import FUNCTIONS, worksheet_function
from akaike.worksheet.values import BLANK, Rows

type TableArgument = Annotated[
    Grid, "The models with their headings: names, and scores or log-likelihood and k, with optional n."
]
type CriterionArgument = Annotated[
    str | None, "AIC, AICc, BIC, QAIC or QAICc. Left out: the table's own score, or else AIC."
]
type OptionalSampleSizeArgument = Annotated[
    float | None, "The number of observations, if the table has no column for it."
]
type OptionalDispersionArgument = Annotated[float | None, "The overdispersion, for QAIC or QAICc."]

EXAMPLE_TABLE = '{"Model","logLik","k";"Exponential",-50.1,1;"Gamma",-49.6,2;"Pareto",-50.7,1}'


@contextmanager
def add_range_context(column_legend: str = "") -> Iterator[None]:
    """Mark an error's cell address as relative: a function receives a range's values, not its address."""
    try:
        yield
    except AkaikeError as error:
        raise error.add_location(
            f"Counting from the range's first cell as A1{column_legend}" if error.locations else ""
        ) from None


def compare_range(
    table: Grid,
    criterion: str | None = None,
    n: float | None = None,
    c_hat: float | None = None,
    fitting: FitOptions | None = None,
) -> tuple[Comparison, ...]:
    options = ReadOptions(parse_criterion(criterion), n, c_hat, fitting=fitting)
    with add_range_context():
        return read_grids([table], options).require_comparisons()


def build_ranked_table(
    comparisons: tuple[Comparison, ...],
    build_extra_columns: Callable[[Comparison], Rows] | None = None,
    list_notes: Callable[[Comparison], list[str]] | None = None,
) -> Rows:
    """`build_extra_columns` returns a row of headings, then a row per model. The notes go under the table."""
    blocks = []
    for comparison in comparisons:
        rows: Rows = [*map(list, build_ranking_table(comparison).to_cells())]
        if build_extra_columns:
            rows = [row + extra_cells for row, extra_cells in zip(rows, build_extra_columns(comparison), strict=True)]
        rows += [["Excluded", model.name, model.reason] for model in comparison.excluded]
        blocks.append(rows + [[BLANK, f"Note: {note}"] for note in (list_notes(comparison) if list_notes else ())])
    return stack_blocks(comparisons, blocks)


def stack_blocks(comparisons: tuple[Comparison, ...], blocks: list[Rows]) -> Rows:
    """Stack `blocks` into one rectangle, with a title row above each if there are several."""
    rows: Rows = []
    for comparison, block in zip(comparisons, blocks, strict=True):
        rows += [[comparison.title], *block, []] if len(blocks) > 1 else [*block, []]
    width = max(map(len, rows))
    return [pad_row(row, width) for row in rows[:-1]]


def pad_row(row: list[float | str], width: int) -> list[float | str]:
    """Pad `row` to `width` cells. A note, given as [BLANK, text], goes in the last column.

    Text overflows only into empty cells, and the blanks of an array result hold empty strings.
    """
    padding = [BLANK] * (width - len(row))
    return [*padding, *row] if len(row) == 2 and row[0] == BLANK else [*row, *padding]


@worksheet_function(name="AIC_TABLE", category="Model comparison", example=f"=AIC_TABLE({EXAMPLE_TABLE})")
def build_aic_table(
    table: TableArgument,
    criterion: CriterionArgument = None,
    n: OptionalSampleSizeArgument = None,
    c_hat: OptionalDispersionArgument = None,
) -> Rows:
    """Returns the ranked table with headings: scores, differences, weights and the 95% set. If it gives an error,
    AIC_CAVEATS says why."""
    return build_ranked_table(compare_range(table, criterion, n, c_hat))


@worksheet_function(name="AIC_CAVEATS", category="Model comparison", example=f"=AIC_CAVEATS({EXAMPLE_TABLE})")
def list_aic_caveats(
    table: TableArgument,
    criterion: CriterionArgument = None,
    n: OptionalSampleSizeArgument = None,
    c_hat: OptionalDispersionArgument = None,
) -> Rows:
    """Returns what this comparison does not show, one caveat to a row, or the reason why it is refused. It also
    takes claims under their headings."""
    try:
        comparisons = compare_range(table, criterion, n, c_hat, FitOptions())
    except AkaikeError as error:
        return [["refused", error.format_message(FUNCTIONS["AIC_CAVEATS"].format_hint)]]
    return stack_blocks(
        comparisons, [[[caveat.code, caveat.text] for caveat in comparison.caveats] for comparison in comparisons]
    )
