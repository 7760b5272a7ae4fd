"""Groups the fitted rows by each rating variable, and builds the rows at which relativities are evaluated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from akaike.arrays import FloatArray, IndexArray
from akaike.datasets.regression import RegressionData
from akaike.datasets.variables import Factor, Variable
from akaike.formatting import format_number

_MAX_DISTINCT_VALUES = 12
_BAND_COUNT = 8
_MAX_INTERACTION_CELLS = 400


@dataclass(frozen=True, eq=False)
class RatingVariable:
    """A source column as levels. A numeric column is banded, and each band is evaluated at its median."""

    groups: Factor
    """The label of each level, and the level of each row of `data`."""
    values: Variable
    """The column's value for each level."""
    data: RegressionData
    is_banded: bool = False
    """Whether the relativity varies within a level."""


@dataclass(frozen=True, eq=False)
class RatingGroup:
    """The levels of one variable, or the cells of the interaction of two."""

    names: tuple[str, ...]
    labels: Sequence[str]
    codes: IndexArray
    """Shape (len(names), len(labels)): the level of each variable."""


def build_rating_variable(data: RegressionData, name: str) -> RatingVariable:
    column = data.variables[name]
    if isinstance(column, Factor):
        return RatingVariable(column, Factor(column.levels, np.arange(len(column.levels))), data)
    uses = {used for term in data.prerequisites for used in term if name in data.get_source_names(used)}
    bands = data.variables.get(use := min(uses))
    if len(uses) == 1 and isinstance(bands, Factor) and data.get_source_names(use) == (name,):
        band_values = [
            np.quantile(column[bands.codes == code], 0.5, method="lower") for code in range(len(bands.levels))
        ]
        return RatingVariable(bands, np.array(band_values), data)
    order = np.argsort(column)
    values, volumes = column[order], data.volumes[order]
    upper_bounds = distinct_values = values[np.append(True, values[1:] > values[:-1])]
    if len(upper_bounds) > _MAX_DISTINCT_VALUES:
        upper_bounds = np.unique(
            [*_find_quantiles(values, volumes, np.arange(1, _BAND_COUNT) / _BAND_COUNT), values[-1]]
        )
    ends = np.searchsorted(values, upper_bounds, side="right").tolist()
    medians, labels = [], []
    for start, end in zip([0, *ends], ends, strict=False):
        medians.append(_find_quantiles(values[start:end], volumes[start:end], np.array([0.5]))[0])
        extent = f" ({format_number(values[start])} to {format_number(values[end - 1])})"
        labels.append(format_number(medians[-1]) + extent * bool(values[start] < values[end - 1]))
    base = int(np.searchsorted(upper_bounds, _find_quantiles(values, volumes, np.array([0.5]))[0]))
    codes: np.ndarray = np.searchsorted(upper_bounds, column).astype(np.int8)  # These stay in memory with the report.
    groups = Factor(tuple(labels), codes, base)
    return RatingVariable(groups, np.array(medians), data, is_banded=len(labels) < len(distinct_values))


def _find_quantiles(ascending_values: FloatArray, volumes: FloatArray, probabilities: FloatArray) -> FloatArray:
    cumulative_volumes = np.cumsum(volumes)
    return ascending_values[np.searchsorted(cumulative_volumes, probabilities * cumulative_volumes[-1])]


def build_rating_group(names: tuple[str, ...], variables: Mapping[str, RatingVariable]) -> RatingGroup | None:
    """Return None for an interaction that has too many cells to tabulate."""
    levels = [variables[name].groups.levels for name in names]
    if len(names) > 1 and np.prod(list(map(len, levels))) > _MAX_INTERACTION_CELLS:
        return None
    codes = np.indices(list(map(len, levels))).reshape(len(names), -1)
    return RatingGroup(names, list(map(" × ".join, product(*levels))), codes)


def build_profiles(
    groups: Sequence[RatingGroup], variables: Mapping[str, RatingVariable]
) -> tuple[dict[str, Variable], IndexArray]:
    """Return rows of source columns, of which the first has every base level, and the contrasts of those rows.

    The contrasts have shape (4, levels of all groups). A log relativity is row a - row b - row c + row d, which for a
    main effect is its row less the base row, and for an interaction is what remains after both main effects.
    """
    row_count = 1 + sum(len(group.labels) for group in groups)
    codes = {name: np.full(row_count, variable.groups.base) for name, variable in variables.items()}
    contrasts, first_rows, start = np.zeros((4, row_count), dtype=np.intp), {}, 1
    contrasts[0] = np.arange(row_count)
    for group in groups:
        rows = slice(start, start := start + len(group.labels))
        for index, (name, level_codes) in enumerate(zip(group.names, group.codes, strict=True)):
            codes[name][rows] = level_codes
            if len(group.names) == 1:
                first_rows[name] = rows.start
            else:
                contrasts[1 + index, rows] = first_rows[name] + level_codes
    return {name: variable.values[codes[name]] for name, variable in variables.items()}, contrasts[:, 1:]
