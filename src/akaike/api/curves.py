"""Fits and compares curves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from akaike.analysis.curves.analysis import CurvePoint, get_curve_analysis
from akaike.api.arguments import convert_scalar, restrict_hints
from akaike.api.results import DisplayableComparison
from akaike.arrays import FloatArray
from akaike.core.criteria import parse_criterion
from akaike.datasets.curves import CurveData, CurveOptions
from akaike.datasets.source import ParsedDataset
from akaike.datasets.variables import Factor
from akaike.errors import AkaikeError
from akaike.formatting import format_count, format_list, format_names, quote_text
from akaike.parsing.options import ReadOptions
from akaike.pipeline.dispatch import compare_dataset
lazy from akaike.analysis.curves.parameters import ParameterEstimate


class CurveComparison(DisplayableComparison):
    """Ranked curves, with their intervals and model-averaged results."""

    @property
    def predictions(self) -> tuple[CurvePoint, ...]:
        """The averaged y and its 95% interval, for each group and each x in `predict`."""
        return get_curve_analysis(self).predictions

    @property
    def interpolations(self) -> tuple[CurvePoint, ...]:
        """The x and its 95% interval, for each group and each crossing of a y in `interpolate`."""
        return get_curve_analysis(self).interpolations

    def summarize_parameters(self, name: str | None = None) -> dict[str, ParameterEstimate]:
        """Return the parameters and derived quantities of the model `name`, by default the leader, with intervals."""
        models = {model.name: model for model in self.models}
        if name is not None and name not in models:
            raise AkaikeError(f"no ranked model is called {quote_text(name)}", f"Choose from {format_names(models)}")
        estimates = get_curve_analysis(self).summarize_parameters(models[name] if name else self.leader)
        return {estimate.name: estimate for estimate in estimates}


@restrict_hints
def fit_curve(
    x: ArrayLike,
    y: ArrayLike,
    *,
    curves: Sequence[str] | str | None = None,
    models: Mapping[str, str] | Sequence[str] | str | None = None,
    start: Mapping[str, float] | None = None,
    weights: ArrayLike | None = None,
    sd: ArrayLike | None = None,
    relative: bool = False,
    log_x: bool = False,
    group: ArrayLike | None = None,
    predict: ArrayLike = (),
    interpolate: ArrayLike = (),
    criterion: str | None = None,
    title: str | None = None,
) -> CurveComparison:
    """Fit built-in `curves` and the expressions in `models` by least squares, and rank them, by default by AICc.

    `x` has shape (rows,), and `y` has shape (rows,) or (rows, replicates). `weights`, `sd` and `group` have one value
    for each row, one for each y, or one for all. A point with a None or NaN, or a weight of 0, is omitted.
    With `log_x`, `x` holds base-10 logarithms of doses, and every result is in doses.
    """
    if not isinstance(models, Mapping):
        models = {text: text for text in ([models] if isinstance(models, str) else models or ())}
    options = CurveOptions(
        curves,
        {str(name): text for name, text in models.items()},
        {name: convert_scalar(f"start[{name!r}]", value) for name, value in (start or {}).items()},
        *(_convert_targets(name, values) for name, values in (("predict", predict), ("interpolate", interpolate))),
    )
    if log_x:
        with np.errstate(over="ignore"):
            x = 10 ** _convert_array("x", x)
    dataset = _build_dataset({"x": x, "y": y, "weights": weights, "sd": sd}, group, bool(relative))
    comparison = compare_dataset(dataset, ReadOptions(parse_criterion(criterion), curve_options=options))
    return CurveComparison.from_ranking(comparison, title=title or comparison.title)


def _convert_array(name: str, argument: Any) -> FloatArray:
    """None and masked elements become NaN."""
    try:
        if np.asarray(argument).dtype.kind not in "iufO":
            raise TypeError
        if hasattr(argument, "to_numpy") and hasattr(argument, "isna"):  # pandas, whose NA is not a number
            argument = argument.to_numpy(dtype=float, na_value=np.nan)
        return argument.astype(float).filled(np.nan) if np.ma.isMaskedArray(argument) else np.asarray(argument, float)
    except TypeError, ValueError, OverflowError:
        raise AkaikeError(
            f"the argument {name} is not an array of numbers", "Give numbers, with None or NaN for a blank"
        ) from None


def _convert_targets(name: str, argument: ArrayLike) -> tuple[float, ...]:
    values = _convert_array(name, argument).ravel()
    if not np.isfinite(values).all():
        raise AkaikeError(f"the argument {name} has a missing or infinite value", "Give finite numbers")
    return tuple(values.tolist())


def _build_dataset(arguments: Mapping[str, Any], group: Any, is_relative: bool) -> ParsedDataset[CurveData]:
    arrays: dict[str, Any] = {
        name: _convert_array(name, value) for name, value in arguments.items() if value is not None
    }
    if "x" not in arrays or "y" not in arrays or arrays["y"].ndim not in (1, 2):
        raise AkaikeError("the arguments x and y are not arrays of points", "Give one x for each row of y")
    if group is not None:
        arrays["group"] = np.asarray(group, dtype=object)
    shape = arrays["y"].shape
    replicate_count = shape[1] if len(shape) == 2 else 1
    for name, array in arrays.items():
        if array.shape not in ((), shape[:1], shape, (shape[0], 1)):
            raise AkaikeError(
                f"the argument {name} has shape {array.shape}, but y has shape {shape}", "Give one value for each row"
            )
        arrays[name] = np.broadcast_to(
            array[:, None] if array.ndim == 1 else array, (shape[0], replicate_count)
        ).ravel()
    is_complete = ~np.isnan([array for name, array in arrays.items() if name != "group"]).any(axis=0)
    is_complete &= arrays.get("weights", 1) != 0
    factor = None
    if group is not None:
        labels = np.array(["" if label is None else str(label) for label in arrays.pop("group")])
        is_complete &= ~np.isin(labels, ("", "nan", "<NA>"))
        levels = {label: code for code, label in enumerate(dict.fromkeys(labels[is_complete].tolist()))}
        factor = Factor(tuple(levels), np.array([levels[label] for label in labels[is_complete]], dtype=np.intp))
    x_name, y_name = (str(getattr(arguments[axis], "name", None) or axis) for axis in "xy")
    try:
        points = {name: array[is_complete] for name, array in arrays.items()}
        data = CurveData(**points, is_relative=is_relative, group=factor, x_name=x_name, y_name=y_name)
    except AkaikeError as error:
        rows = dict.fromkeys(np.flatnonzero(is_complete)[list(error.indices)] // replicate_count)
        raise error.add_location(format_list(f"{error.field}[{row}]" for row in rows)) from None
    omitted_count = int((~is_complete).sum())
    notes = (
        [f"Omitted: {format_count(omitted_count, 'point')} with a missing value or a weight of 0."]
        if omitted_count
        else []
    )
    return ParsedDataset(data, notes=tuple(notes))
