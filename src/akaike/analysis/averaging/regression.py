"""Model averaging of regressions: coefficients if they share one scale, otherwise predictions."""

import math
from abc import abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from akaike.analysis.averaging.estimates import compute_term_importance
from akaike.analysis.averaging.summary import AveragingAnalysis, TermEstimates
from akaike.arrays import FloatArray
from akaike.core.ranking import Ranking
from akaike.datasets.formula import format_term
from akaike.fitting.glm.fit import RegressionFit, get_regression_fit
from akaike.formatting import format_names

_PREDICTION_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])


@dataclass(frozen=True, eq=False)
class RegressionAveraging(AveragingAnalysis):
    is_partial: bool = False
    """The models are those that a stepwise search visited."""

    @property
    def note(self) -> str:
        notes = ["These cover only the models that the stepwise search visited."] if self.is_partial else []
        return " ".join([*notes, *self._describe_estimates()])

    @abstractmethod
    def _describe_estimates(self) -> list[str]: ...

    @property
    def fits(self) -> list[RegressionFit]:
        return list(map(get_regression_fit, self.models))

    def collect_terms(self) -> Sequence[Collection[str]]:
        return [list(map(format_term, fit.formula.terms)) for fit in self.fits]


class CoefficientAveraging(RegressionAveraging):
    def _find_infinite_names(self) -> Collection[str]:
        return dict.fromkeys(name for fit in self.fits for name in fit.infinite_coefficients)

    def collect_estimates(self) -> list[TermEstimates]:
        infinite_names = self._find_infinite_names()
        return [
            {name: (value, errors.get(name)) for name, value in fit.coefficients.items() if name not in infinite_names}
            for fit in self.fits
            for errors in [fit.standard_errors]
        ]

    def compute_coefficient_importance(self) -> FloatArray:
        """Return, for each of `term_names`, the summed weight of the models that have that coefficient."""
        is_included = np.array([[name in fit.names for name in self.term_names] for fit in self.fits], dtype=bool)
        return compute_term_importance(self.ranking.distinct.deltas, is_included)

    def _describe_estimates(self) -> list[str]:
        notes = []
        if infinite_names := self._find_infinite_names():
            notes.append(f"There is no average for {format_names(infinite_names)}, which some model takes to infinity.")
        if any(len(term) > 1 for fit in self.fits for term in fit.formula.terms):
            notes.append(
                "Beside an interaction, a main effect is its effect where the other variable is 0 or at its base "
                "level, so its average mixes two meanings."
            )
        return notes


class PredictionAveraging(RegressionAveraging):
    subject = "Predicted mean at"

    def _describe_estimates(self) -> list[str]:
        return [
            "The models differ in family or link, so their coefficients cannot be averaged. These are averages of the "
            "mean that each predicts, for one unit of exposure or one trial, at rows from low to high."
        ]

    def collect_estimates(self) -> list[TermEstimates]:
        leader = self.fits[0]
        order = np.argsort(leader.means() / leader.family.mean_multipliers, kind="stable")
        quantile_rows = order[(_PREDICTION_QUANTILES * len(order)).astype(int)]
        rows = {leader.design.data.describe_row(row): row for row in quantile_rows}
        predictions = (fit.predict_rates(np.array([*rows.values()])) for fit in self.fits)
        return [
            {
                label: (rate, se if math.isfinite(se) else None)
                for label, rate, se in zip(rows, rates.tolist(), errors.tolist(), strict=True)
            }
            for rates, errors in predictions
        ]


def has_common_scale(ranking: Ranking) -> bool:
    return len({(fit.family.name, fit.family.link) for fit in map(get_regression_fit, ranking.distinct.models)}) == 1


def build_regression_averaging(ranking: Ranking, is_partial: bool) -> AveragingAnalysis | None:
    if len(ranking.distinct.models) < 2:
        return None
    return (CoefficientAveraging if has_common_scale(ranking) else PredictionAveraging)(ranking, is_partial)
