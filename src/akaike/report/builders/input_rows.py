"""The listing of the fitted rows, which a report holds only if `include_data` is set."""

from collections.abc import Sequence

import numpy as np

from akaike.datasets.curves import CurveData
from akaike.datasets.observations import Observations
from akaike.datasets.variables import Factor
from akaike.fitting.curves.fit import CurveFit
from akaike.fitting.glm.fit import RegressionFit
from akaike.fitting.univariate.fit import DistributionFit
from akaike.pipeline.comparison import Comparison
from akaike.report.document import TableBlock, TableColumn
from akaike.report.number_formats import TEXT, UNROUNDED

MAX_LISTED_ROWS = 100_000

type _NamedColumns = Sequence[tuple[str, np.ndarray | None]]


def build_input_table(comparison: Comparison) -> TableBlock | None:
    """None for a comparison of scores, which has no row-level data."""
    match comparison.leader.fit:
        case DistributionFit() as fit:
            named_columns = _select_claim_columns(fit.likelihood_data.observations)
        case RegressionFit() as fit:
            named_columns = _select_regression_columns(fit)
        case CurveFit() as fit:
            named_columns = _select_curve_columns(fit.data)
        case _:
            return None
    arrays = [(heading, array) for heading, array in named_columns if array is not None]
    columns = [TableColumn(heading, TEXT if array.dtype == object else UNROUNDED) for heading, array in arrays]
    rows = list(zip(*(array[:MAX_LISTED_ROWS].tolist() for _, array in arrays), strict=True))
    row_count = len(arrays[0][1])
    extent = f"the first {len(rows):,} of" if len(rows) < row_count else "all"
    return TableBlock(f"Row-level data: {extent} {row_count:,} rows, as they were fitted", columns, rows)


def _select_claim_columns(observations: Observations) -> _NamedColumns:
    """Omits a column that has its default value in every row. An open upper bound is blank."""
    is_severity, is_interval = observations.kind == "severity", observations.lower < observations.upper
    heading = "Ground-up loss" if is_severity else "Number of claims"
    optional_columns = (
        (heading, np.where(is_interval, np.nan, observations.lower), np.nan),
        ("Above", np.where(is_interval, observations.lower, np.nan), np.nan),
        ("Up to", np.where(is_interval & np.isfinite(observations.upper), observations.upper, np.nan), np.nan),
        ("Count", observations.weights, 1),
        ("Deductible", observations.deductible, 0),
        ("Exposure", observations.exposure, 1),
    )
    return [
        (heading, array)
        for heading, array, default in optional_columns
        if not np.array_equal(array, np.full(len(array), default), equal_nan=True)
    ]


def _select_curve_columns(data: CurveData) -> _NamedColumns:
    groups = np.array(data.group.levels, dtype=object)[data.group.codes] if data.group else None
    return [(data.x_name, data.x), (data.y_name, data.y), ("Group", groups), ("Weight", data.weights), ("SD", data.sd)]


def _select_regression_columns(fit: RegressionFit) -> _NamedColumns:
    data = fit.design.data
    predictors = [
        (name, np.array(variable.levels, dtype=object)[variable.codes] if isinstance(variable, Factor) else variable)
        for name, variable in data.source_variables.items()
    ]
    return [
        (data.response_name, data.response),
        *predictors,
        ("Exposure", data.exposure),
        ("Weights", data.weights),
        ("Trials", data.trials),
    ]
