"""What follows from a ranking of curves: parameter intervals, averaged predictions, caveats and JSON fields."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from akaike.analysis.base import Analysis
from akaike.core.caveats import Caveat
from akaike.core.ranking import RankedModel, Ranking
from akaike.datasets.curves import CurveData, CurveOptions
from akaike.errors import AkaikeError
from akaike.fitting.curves.fit import get_curve_fit
from akaike.formatting import format_list, format_names, format_number, quote_text
lazy from akaike.analysis.curves.averaging import AveragedCurve, CurveBand
lazy from akaike.analysis.curves.lack_of_fit import LackOfFitTest, compute_lack_of_fit
lazy from akaike.analysis.curves.parameters import ParameterEstimate, summarize_parameters

_MIN_AVERAGED_WEIGHT = 1e-9
MAX_LACK_OF_FIT_P = 0.01


class CurvePoint(NamedTuple):
    """A point of the averaged curve. The interval is on y for a prediction, and on x for an interpolation."""

    group: str | None
    x: float
    y: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class CurveAnalysis(Analysis):
    ranking: Ranking
    options: CurveOptions
    _summaries: dict[str, tuple[ParameterEstimate, ...]] = field(default_factory=dict, repr=False)

    @property
    def data(self) -> CurveData:
        return get_curve_fit(self.ranking.leader).data

    @property
    def group_names(self) -> tuple[str | None, ...]:
        return self.data.group.levels if self.data.group else (None,)

    @cached_property
    def _averaged_models(self) -> list[RankedModel]:
        return [model for model in self.ranking.distinct.models if model.weight > _MIN_AVERAGED_WEIGHT]

    def _average_curves(self, group_index: int) -> AveragedCurve:
        solutions = [get_curve_fit(model).solution for model in self._averaged_models]
        return AveragedCurve(solutions, np.array([model.weight for model in self._averaged_models]), group_index)

    def predict_band(self, x: ArrayLike, group_index: int = 0) -> CurveBand:
        """Return the averaged curve and its 95% band at `x`, which has one dimension."""
        return self._average_curves(group_index).predict_band(np.atleast_1d(np.asarray(x, dtype=float)))

    @cached_property
    def predictions(self) -> tuple[CurvePoint, ...]:
        x = self.options.predict
        return tuple(
            CurvePoint(name, *row)
            for index, name in enumerate(self.group_names if x else ())
            for row in np.column_stack([x, *self.predict_band(x, index)]).tolist()
        )

    @cached_property
    def interpolations(self) -> tuple[CurvePoint, ...]:
        heights = np.array(self.options.interpolate, dtype=float)
        return tuple(
            CurvePoint(name, x, y, lower, upper)
            for index, name in enumerate(self.group_names if heights.size else ())
            for y, x, lower, upper in self._average_curves(index).invert_heights(heights, self.data.x)
        )

    @cached_property
    def lack_of_fit(self) -> LackOfFitTest | None:
        """Of the leader. None where there are too few distinct values of x for a test."""
        return compute_lack_of_fit(get_curve_fit(self.ranking.leader))

    def summarize_parameters(self, model: RankedModel) -> tuple[ParameterEstimate, ...]:
        if model.name not in self._summaries:
            self._summaries[model.name] = summarize_parameters(get_curve_fit(model))
        return self._summaries[model.name]

    def collect_caveats(self) -> Iterator[Caveat]:
        for code, title, text in (
            ("poor-fit", "Even the leader fits badly", self._check_lack_of_fit()),
            ("duplicate-models", "A curve is entered twice", self._check_duplicates()),
            ("extrapolation", "Predictions outside the data", self._check_extrapolation()),
            ("no-crossing", "Values that the curve does not reach", self._check_crossings()),
        ):
            if text:
                yield Caveat(code, title, text)

    def _check_lack_of_fit(self) -> str | None:
        if not (test := self.lack_of_fit) or test.p_value >= MAX_LACK_OF_FIT_P:
            return None
        p_value = f"p = {test.p_value:.2g}" if test.p_value > 1e-6 else "p < 0.000001"
        return (
            f"The points depart from {quote_text(self.ranking.leader.name)} by more than chance explains ({test.name}, "
            f"{p_value}). Its weight says only that the others do no better, and its intervals are too narrow. "
            "Check the residuals for a missing curve, an outlier or dependent points."
        )

    def _check_duplicates(self) -> str | None:
        models = [model for model in self.ranking.models if not model.boundary]
        for model, successor in pairwise(models):
            fit, other = get_curve_fit(model), get_curve_fit(successor)
            if fit.k == other.k and np.allclose(fit.residuals, other.residuals, 0, 1e-4 * np.abs(fit.residuals).max()):
                return (
                    f"{format_names([model.name, successor.name])} give the same fitted values. Each gets its own "
                    "weight, which inflates their share. Keep one of them."
                )
        return None

    def _check_extrapolation(self) -> str | None:
        lowest, highest = self.data.x.min(), self.data.x.max()
        if not (outside := [x for x in self.options.predict if not lowest <= x <= highest]):
            return None
        text = (
            f"The data run from {format_number(lowest)} to {format_number(highest)}, so they do not test the curves at "
            f"{format_list(map(format_number, outside))}. The intervals there cover only the curves in this set."
        )
        x = np.array(outside)
        if undefined := [
            model.name for model in self._averaged_models if np.isnan(get_curve_fit(model).predict(x)).any()
        ]:
            text += f" Where it is undefined, the average omits {format_names(undefined)}."
        return text

    def _check_crossings(self) -> str | None:
        if not (heights := dict.fromkeys(point.y for point in self.interpolations if math.isnan(point.x))):
            return None
        return (
            f"Within the range of x in the data, the averaged curve{' of some group' if self.data.group else ''} never "
            f"equals {format_list(map(format_number, heights), conjunction='or')}, so no x is interpolated."
        )

    def build_json_fields(self) -> dict[str, Any]:
        return {
            "lack_of_fit": self.lack_of_fit and asdict(self.lack_of_fit),
            "predictions": [point._asdict() for point in self.predictions],
            "interpolations": [point._asdict() for point in self.interpolations],
        }

    def build_model_json_fields(self, model: RankedModel) -> dict[str, Any]:
        """A profile takes many refits, so only the models of the confidence set have `estimates`."""
        fit = get_curve_fit(model)
        return {
            "expression": fit.expression,
            "rss": fit.rss,
            "r_squared": fit.r_squared,
            "estimates": list(map(asdict, self.summarize_parameters(model))) if model.in_confidence_set else None,
        }


def get_curve_analysis(comparison: Ranking) -> CurveAnalysis:
    for analysis in getattr(comparison, "analyses", ()):
        if isinstance(analysis, CurveAnalysis):
            return analysis
    raise AkaikeError("this is not a comparison of curves", "Give the result of fit_curve")
