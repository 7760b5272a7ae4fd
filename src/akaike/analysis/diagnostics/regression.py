"""Caveats and JSON fields of ranked regressions: excluded rows, separation, aliasing and sparse cells."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from akaike.analysis.base import Analysis
from akaike.core.caveats import Caveat, restrict_caveat
from akaike.core.ranking import RankedModel, Ranking
from akaike.datasets.formula import collect_terms, format_term
from akaike.datasets.regression import RegressionData
from akaike.datasets.variables import Factor
from akaike.fitting.glm.continuous import GaussianFamily
from akaike.fitting.glm.fit import RegressionFit, get_regression_fit
from akaike.formatting import format_count, format_list, format_names

_MIN_COUNT = 5
"""Per factor cell, and per parameter."""


@dataclass(frozen=True, eq=False)
class RegressionAnalysis(Analysis):
    ranking: Ranking

    @property
    def leader(self) -> RegressionFit:
        return get_regression_fit(self.ranking.leader)

    @property
    def data(self) -> RegressionData:
        return self.leader.design.data

    def collect_caveats(self) -> Iterator[Caveat]:
        for code, title, check in (
            ("separation", "Some outcomes are predicted with certainty", RegressionAnalysis._check_separation),
            ("missing-rows", "Rows left out", RegressionAnalysis._check_missing_rows),
            ("similar-levels", "Levels that differ only in case", RegressionAnalysis._check_level_spellings),
            ("singular-information", "Columns that others determine", RegressionAnalysis._check_aliasing),
            ("duplicate-models", "A model is entered twice", RegressionAnalysis._check_duplicates),
            ("sparse-data", "Little information in the data", RegressionAnalysis._check_sparsity),
        ):
            if text := check(self):
                yield restrict_caveat(Caveat(code, title, text), partial(self._check_subset, check), self.ranking)

    def _check_subset(self, check: Callable[[RegressionAnalysis], str | None], ranking: Ranking) -> str | None:
        return check(replace(self, ranking=ranking))

    @property
    def _has_factors(self) -> bool:
        return any(isinstance(variable, Factor) for variable in self.data.variables.values())

    def _format_affected(self, attribute: str) -> tuple[str, str] | None:
        """Return the names of the models whose `attribute` lists coefficients, and of those coefficients."""
        affected = {model.name: names for model in self.ranking.models if (names := getattr(model.fit, attribute))}
        return (
            (format_names(affected), format_names(dict.fromkeys(name for names in affected.values() for name in names)))
            if affected
            else None
        )

    def _check_level_spellings(self) -> str | None:
        spellings_by_key = defaultdict(list)
        for name, variable in self.data.source_variables.items():
            for level in variable.levels if isinstance(variable, Factor) else ():
                spellings_by_key[name, level.casefold()].append(level)
        groups = [
            f"{format_names(levels)} in {name}" for (name, _), levels in spellings_by_key.items() if len(levels) > 1
        ]
        return (
            f"These are fitted as separate levels: {format_list(groups)}. If they are one, spell them alike."
            if groups
            else None
        )

    def _check_separation(self) -> str | None:
        if not (affected := self._format_affected("infinite_coefficients")):
            return None
        return (
            f"In {affected[0]}, the likelihood keeps rising as the coefficient of {affected[1]} runs to infinity, "
            "so none is given. The log-likelihood is its limit, and the penalty is only rough. "
            f"{'Merge the levels concerned, or leave' if self._has_factors else 'Leave'} that term out."
        )

    def _check_aliasing(self) -> str | None:
        if not (affected := self._format_affected("aliased")):
            return None
        return (
            f"In {affected[0]}, the other columns determine {affected[1]}"
            f"{', or no row has that combination' * self._has_factors}. An "
            "aliased column has no coefficient and does not count in k, and the others take up its effect."
        )

    def _check_missing_rows(self) -> str | None:
        if not (excluded_counts := self.data.excluded_row_counts):
            return None
        total, reasons = (
            sum(excluded_counts.values()),
            format_list(f"{count:,} with {reason}" for reason, count in excluded_counts.items()),
        )
        return (
            f"Every model is fitted to the same {format_count(len(self.data), 'row')}, leaving out "
            f"{total:,}: {reasons}. If those differ from the rest, the ranking may not hold for them."
        )

    def _check_duplicates(self) -> str | None:
        names_by_fit = defaultdict(list)
        for model in self.ranking.models:
            fit = get_regression_fit(model)
            if not fit.limit and fit.loglik < -1e-4:  # Any two perfect separations have a likelihood of 1.
                names_by_fit[fit.family.name, fit.k, round(fit.loglik, 7)].append(model.name)
        if not (groups := [names for names in names_by_fit.values() if len(names) > 1]):
            return None
        suffix = f" The same applies to {format_count(len(groups) - 1, 'other group')}." * (len(groups) > 1)
        return f"{format_names(groups[0])} are one fit. Each gets its own weight, which inflates their share.{suffix}"

    def _check_sparsity(self) -> str | None:
        supported_fits = [get_regression_fit(model) for model in self.ranking.models if model.in_confidence_set]
        max_k, shortages = max(fit.k for fit in supported_fits), []
        for noun, outcome_counts in self.leader.family.count_outcomes().items():
            if outcome_counts.sum() < _MIN_COUNT * max_k:
                shortages.append(
                    f"{format_count(int(outcome_counts.sum()), noun)} for {format_count(max_k, 'parameter')}"
                )
            for term in collect_terms(fit.formula for fit in supported_fits):
                factors = {name: factor for name in term if isinstance(factor := self.data.variables.get(name), Factor)}
                shortages += _describe_sparse_cells(factors, outcome_counts, noun) if factors else ()
        if not shortages:
            return None
        return (
            f"The data have only {format_list(dict.fromkeys(shortages))}. Standard errors and penalties assume a large "
            f"sample, so take them as rough{', or merge levels' * self._has_factors}."
        )

    def build_json_fields(self) -> dict[str, Any]:
        return {"rows_used": len(self.data), "rows_left_out": sum(self.data.excluded_row_counts.values())}

    def build_model_json_fields(self, model: RankedModel) -> dict[str, Any]:
        fit = get_regression_fit(model)
        has_dispersion = fit.family.dispersion_name and math.isfinite(fit.dispersion)
        return {
            "family": fit.family.name,
            "link": fit.family.link,
            "terms": list(map(format_term, fit.formula.terms)),
            "dispersion": {fit.family.dispersion_name: fit.dispersion, **fit.shape_parameters}
            if has_dispersion
            else None,
            "aliased": list(fit.aliased),
            "infinite": fit.infinite_coefficients,
        }


class LeastSquaresSummary(NamedTuple):
    rss: float
    r_squared: float
    adjusted_r_squared: float
    residual_se: float
    ml_sd: float


def compute_least_squares_summary(fit: RegressionFit) -> LeastSquaresSummary | None:
    """Sums of squares use the prior weights, and R² is relative to the mean. None unless the family is Gaussian."""
    family = fit.family
    if family.name != GaussianFamily.name:
        return None
    n, residual_df = len(family.y), len(family.y) - len(fit.names)
    weights = np.ones(n) if family.weights is None else family.weights
    rss = float(weights @ (family.y - fit.means()) ** 2)
    tss = float(weights @ (family.y - np.average(family.y, weights=weights)) ** 2)
    unexplained = round(rss / tss, 12) if tss else math.nan  # so that an intercept-only fit has R² = 0 exactly
    return LeastSquaresSummary(
        rss, 1 - unexplained, 1 - unexplained * (n - 1) / residual_df, math.sqrt(rss / residual_df), fit.dispersion
    )


def _describe_sparse_cells(factors: dict[str, Factor], outcome_counts: np.ndarray, noun: str) -> Iterator[str]:
    shape = [len(factor.levels) for factor in factors.values()]
    cells = np.ravel_multi_index([factor.codes for factor in factors.values()], shape)
    totals = np.bincount(cells, outcome_counts)
    for cell in np.flatnonzero((totals < _MIN_COUNT) & (np.bincount(cells) > 0)):
        levels = zip(factors.items(), np.unravel_index(cell, shape), strict=True)
        cell_name = ":".join(f"{name}[{factor.levels[index]}]" for (name, factor), index in levels)
        yield f"{format_count(int(totals[cell]), noun)} in {cell_name}"
