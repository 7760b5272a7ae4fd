"""The points that curves are fitted to, and the curves that a caller requests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from akaike.arrays import FloatArray, require_all
from akaike.datasets.observations import MAX_OBSERVATIONS
from akaike.datasets.variables import Factor
from akaike.errors import AkaikeError
from akaike.formatting import format_count, format_number

MIN_POINTS = 3
MAX_GROUPS = 1000
_MAX_MAGNITUDE = 1e100


@dataclass(frozen=True, eq=False)
class CurveData:
    """Complete points only, as arrays of shape (n,).

    An error's `indices` are points, and its `field` is x, y, weights, sd or group.
    """

    x: FloatArray
    y: FloatArray
    weights: FloatArray | None = None
    """Relative precisions: the variance of a point is sigma^2 / weight."""
    sd: FloatArray | None = None
    """Known standard deviations, so that no variance is estimated."""
    is_relative: bool = False
    """The standard deviation is proportional to the curve's height."""
    group: Factor | None = None
    """Every level occurs."""
    x_name: str = "x"
    y_name: str = "y"

    def __post_init__(self) -> None:
        if (self.weights is not None) + (self.sd is not None) + self.is_relative > 1:
            raise AkaikeError("weights, known SDs and relative weighting exclude each other", "Give only one of them")
        if not MIN_POINTS <= len(self) <= MAX_OBSERVATIONS:
            raise AkaikeError(
                f"the data have {format_count(len(self), 'complete point')}",
                f"Give from {MIN_POINTS} to {MAX_OBSERVATIONS:,} points, each with an x and a y",
            )
        for name in ("x", "y", "weights", "sd"):
            if (values := getattr(self, name)) is not None:
                self._check_values(name, values)
        for name, values in (("x", self.x), ("y", self.y)):
            if values.min() == values.max() and (name == "x" or self.sd is None):
                cause = f"every point has {name} = {format_number(values[0])}, so no curve can be fitted"
                raise AkaikeError(cause, f"Give points with different values of {name}", field=name)
        if self.group and not 2 <= len(self.group.levels) <= MAX_GROUPS:
            cause = f"the data have {format_count(len(self.group.levels), 'group')}"
            raise AkaikeError(cause, f"Give from 2 to {MAX_GROUPS:,} groups, or no group column", field="group")

    def _check_values(self, name: str, values: FloatArray) -> None:
        def describe_value(index: int) -> str:
            return f"the {'weight' if name == 'weights' else f'value of {name}'} is {format_number(values[index])}"

        require_all(np.abs(values) < _MAX_MAGNITUDE, describe_value, "Enter a number of magnitude under 1e100", name)
        if name in ("weights", "sd"):
            require_all(values > 1 / _MAX_MAGNITUDE, describe_value, "Enter a number above 0", name)
        elif name == "y" and self.is_relative:
            require_all(values > 0, describe_value, "Relative weighting needs every y above 0", name)

    def __len__(self) -> int:
        return len(self.x)


@dataclass(frozen=True)
class CurveOptions:
    """With neither `curves` nor `models`, the built-in curves that suit the domain of x are fitted."""

    curves: Sequence[str] | str | None = None
    """Names of built-in curves, as separate items or separated by commas."""
    models: Mapping[str, str] = field(default_factory=dict)
    """The caller's own curves: an expression in x for each name."""
    start: Mapping[str, float] = field(default_factory=dict)
    """Starting values by parameter name, tried in addition to the automatic search."""
    predict: tuple[float, ...] = ()
    """Values of x at which to average the curves."""
    interpolate: tuple[float, ...] = ()
    """Values of y at which to invert the averaged curve."""
