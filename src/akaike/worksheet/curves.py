"""The worksheet functions that compare curves fitted by least squares."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

import numpy as np

from akaike.core.criteria import parse_criterion
from akaike.errors import AkaikeError
from akaike.formatting import format_list
from akaike.parsing.cells import format_cell, is_number, is_text
from akaike.parsing.options import ReadOptions
from akaike.pipeline.comparison import Comparison
from akaike.pipeline.dispatch import check_families, compare_dataset
from akaike.worksheet.ranges import NumericRange, RangeArgument
from akaike.worksheet.registry import worksheet_function
from akaike.worksheet.tables import build_ranked_table
from akaike.worksheet.values import BLANK, Rows
lazy from akaike.analysis.curves.analysis import get_curve_analysis
lazy from akaike.datasets.curves import CurveOptions
lazy from akaike.fitting.curves.fit import get_curve_fit
lazy from akaike.parsing.curves.arguments import parse_curve_models, parse_start_values
lazy from akaike.parsing.curves.points import PointColumn, PointColumns, infer_log_base, parse_points
lazy from akaike.parsing.records.amounts import infer_decimal_mark
lazy from akaike.report.builders.curves import build_parameter_table

type XArgument = Annotated[RangeArgument, "One column or row of x, with or without its heading."]
type YArgument = Annotated[RangeArgument, "The y at each x. Several columns are replicates. Blank cells are skipped."]
type CurvesArgument = Annotated[
    list[str] | None,
    'Built-in curves such as "line,logistic4", or expressions such as "a*x/(b+x)". Left out: those that suit x.',
]
type WeightsArgument = Annotated[RangeArgument | None, "The relative precision of each row."]
type SdArgument = Annotated[RangeArgument | None, "The known standard deviation of each row."]
type RelativeArgument = Annotated[bool | None, "TRUE if the standard deviation is proportional to the curve's height."]
type LogArgument = Annotated[
    str | None, "TRUE if x holds log10 doses; results are then in doses. Left out: from the heading of x."
]
type CriterionArgument = Annotated[str | None, "AICc, AIC or BIC. Left out: AICc."]
type StartArgument = Annotated[list[str] | None, 'Starting values, as in "a=1,b=2". Seldom needed.']

_EXAMPLE_POINTS = "{1;2;4;6;8;12;16;24;32},{2.1;3.2;5.1;5.9;6.8;7.4;8.1;8.5;8.9}"
_LOG_FLAGS = {"TRUE": True, "1": True, "FALSE": False, "0": False, "": None}


@worksheet_function(
    name="FIT_CURVE", category="Fitting", example=f'=FIT_CURVE({_EXAMPLE_POINTS},"line,michaelis_menten")'
)
def fit_curves(
    x: XArgument,
    y: YArgument,
    curves: CurvesArgument = None,
    weights: WeightsArgument = None,
    sd: SdArgument = None,
    relative: RelativeArgument = None,
    log_x: LogArgument = None,
    group: Annotated[RangeArgument | None, "A label for each row, or a row of labels over the columns of y."] = None,
    criterion: CriterionArgument = None,
    start: StartArgument = None,
) -> Rows:
    """Fits curves by least squares with no starting values, and returns their ranked table, then the parameters of the
    leading curves."""
    ranges = {"weights": weights, "sd": sd, "group": group}
    comparison = _compare_curves(x, y, ranges, relative, log_x, criterion, _build_options(curves, start))
    notes = [*(caveat.full_text for caveat in comparison.caveats if not caveat.standing), *comparison.notes]
    rows = build_ranked_table((comparison,), _build_fit_columns)
    rows += [[], *([BLANK, *row] for row in build_parameter_table(get_curve_analysis(comparison)).to_cells())]
    rows += [[BLANK, f"Note: {note}"] for note in notes]
    width = max(map(len, rows))
    return [row + [BLANK] * (width - len(row)) for row in rows]


@worksheet_function(name="PREDICT_CURVE", category="Fitting", example=f"=PREDICT_CURVE({_EXAMPLE_POINTS},{{10;20}})")
def predict_curves(
    x: XArgument,
    y: YArgument,
    new_x: Annotated[NumericRange, "The x at which to predict or, if interpolate is TRUE, the y whose x is required."],
    curves: CurvesArgument = None,
    weights: WeightsArgument = None,
    sd: SdArgument = None,
    relative: RelativeArgument = None,
    log_x: LogArgument = None,
    interpolate: Annotated[bool | None, "TRUE to read x from the curve, as from a standard curve."] = None,
    criterion: CriterionArgument = None,
    start: StartArgument = None,
) -> Rows:
    """Returns a row for each new x: the model-averaged prediction, then the ends of a 95% interval that includes the
    choice of curve."""
    if min(new_x.values.shape) > 1 or not new_x.nonblank_values.size:
        raise AkaikeError("it is not one row or column of numbers", "Select one").add_location("Argument new_x")
    targets = tuple(np.unique(new_x.nonblank_values).tolist())
    options = _build_options(curves, start, **{"interpolate" if interpolate else "predict": targets})
    comparison = _compare_curves(x, y, {"weights": weights, "sd": sd}, relative, log_x, criterion, options)
    analysis, results = get_curve_analysis(comparison), defaultdict[float, Rows](list)
    for point in analysis.interpolations if interpolate else analysis.predictions:
        target, estimate = (point.y, point.x) if interpolate else (point.x, point.y)
        if math.isfinite(estimate):
            bounds = (bound if math.isfinite(bound) else BLANK for bound in (point.lower, point.upper))
            results[target].append([estimate, *bounds])

    def build_row(target: float) -> list[float | str]:
        if len(results[target]) == 1:
            return list(results[target][0])
        return [BLANK if math.isnan(target) else "not unique" if results[target] else "out of range", BLANK, BLANK]

    rows = list(map(build_row, new_x.values.ravel().tolist()))
    if new_x.headings:
        rows[0] = ["Interpolated x" if interpolate else "Prediction", "Lower 95%", "Upper 95%"]
    return rows if new_x.values.shape[1] == 1 else [list(column) for column in zip(*rows, strict=True)]


def _build_options(curves: list[str] | None, start: list[str] | None, **targets: Any) -> CurveOptions:
    names = [text for text in curves or () if re.fullmatch(r"[\w ]+", text)]
    models = parse_curve_models(text for text in curves or () if text not in names)
    return CurveOptions(names or None, models, parse_start_values(start or ()), **targets)


def _compare_curves(
    x: RangeArgument,
    y: RangeArgument,
    ranges: dict[str, RangeArgument | None],
    relative: bool | None,
    log_x: str | None,
    criterion: str | None,
    curve_options: CurveOptions,
) -> Comparison:
    options = ReadOptions(parse_criterion(criterion), curve_options=curve_options)
    check_families(options)
    if (log_flag := (log_x or "").upper()) not in _LOG_FLAGS:
        raise AkaikeError("it is neither TRUE nor FALSE", "Give one of them").add_location("Argument log_x")
    columns = _read_columns(x, y, ranges)
    decimal_mark = infer_decimal_mark((column.cells for column in (columns.x, *columns.replicates)), None)
    log_base = infer_log_base(columns.x.heading, _LOG_FLAGS[log_flag], curve_options)
    return compare_dataset(parse_points(columns, decimal_mark, log_base, bool(relative)), options)


def _read_columns(x: RangeArgument, y: RangeArgument, ranges: dict[str, RangeArgument | None]) -> PointColumns:
    """Orient every range like `x`, and remove the first row if x has a heading there."""
    is_horizontal = len(x.rows) == 1
    blocks = {}
    for name, argument in {"x": x, "y": y, **ranges}.items():
        rows = argument.rows if argument else ()
        block = [
            [cell.strip() or None if isinstance(cell, str) else cell for cell in line]
            for line in (rows if is_horizontal else zip(*rows, strict=True))
        ]
        if name in ("x", "y") or any(cell is not None for line in block for cell in line):
            blocks[name] = block
    replicate_groups: list[str] = []
    if len(blocks.get("group", ())) == len(blocks["y"]) > 1 and len(blocks["group"][0]) == 1:
        for (cell,) in blocks.pop("group"):  # a merged label applies to the blank cells after it
            replicate_groups.append(format_cell(cell) or (replicate_groups or [""])[-1])
    length = len(blocks["x"][0])
    for name, block in blocks.items():
        if name in ("weights", "sd") and len(block) == len(block[0]) == 1:
            block[0] *= length
        if len(block) > 1 and name != "y":
            raise AkaikeError("it is a block of cells", "Select one column or row").add_location(f"Argument {name}")
        if len(block[0]) != length:
            cause = f"it spans {len(block[0]):,} {'columns' if is_horizontal else 'rows'}, and x spans {length:,}"
            raise AkaikeError(cause, "Select ranges that cover the same points").add_location(f"Argument {name}")
    # "Control" beside a number is a zero dose, not a heading.
    has_headings = not is_number(blocks["x"][0][0]) and not all(is_number(line[0]) for line in blocks["y"])
    has_headings = has_headings and any(is_text(line[0]) for block in blocks.values() for line in block)

    def read_column(name: str, index: int = 0) -> PointColumn:
        cells = blocks[name][index]
        heading = format_cell(cells[0]) if has_headings and is_text(cells[0]) else name
        label = f"Argument {name}" + f", replicate {index + 1}" * (len(blocks[name]) > 1)
        return PointColumn(heading, cells[has_headings:], partial(_format_location, label, 1 + has_headings))

    replicates = [read_column("y", index) for index in range(len(blocks["y"]))]
    optional = {name: read_column(name) for name in blocks if name not in ("x", "y")}
    return PointColumns(read_column("x"), replicates, optional, replicate_groups)


def _format_location(label: str, first_position: int, indices: Sequence[int]) -> str:
    return f"{label}, cell {format_list(str(index + first_position) for index in indices)}" if indices else label


def _build_fit_columns(comparison: Comparison) -> Rows:
    rows: Rows = [["RSS", "R²", "Expression", "Collapses to"]]
    for fit in map(get_curve_fit, comparison.models):
        r_squared = round(fit.r_squared, 14) + 0.0 if math.isfinite(fit.r_squared) else BLANK
        rows.append([fit.rss, r_squared, fit.expression, fit.limit.description if fit.limit else BLANK])
    return rows
