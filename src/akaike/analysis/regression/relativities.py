"""The tariff of multiplicative models: a base rate, and a relativity for every level of every variable."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from akaike.analysis.averaging.estimates import Z_95, compute_model_average
from akaike.analysis.base import Analysis
from akaike.analysis.diagnostics.regression import RegressionAnalysis
from akaike.analysis.regression.contrasts import estimate_predictors, select_weighted_models
from akaike.analysis.regression.rating_levels import (
    RatingGroup,
    RatingVariable,
    build_profiles,
    build_rating_group,
    build_rating_variable,
)
from akaike.arrays import FloatArray, IndexArray, replace_nan_with_none
from akaike.core.caveats import Caveat, collect_caveats
from akaike.core.ranking import Ranking
from akaike.datasets.variables import Factor, Variable
from akaike.errors import AkaikeError, OptionHint
from akaike.fitting.glm.fit import RegressionFit, get_regression_fit
from akaike.formatting import quote_text

MULTIPLICATIVE_LINKS = ("log", "logit")
BASE_RATE = "(Base rate)"
_MAX_LOG_ERROR = 50
"""A larger standard error of a log relativity comes from an infinite coefficient."""


@dataclass(frozen=True)
class Relativity:
    """One row of a tariff. With a severity comparison, `relativity` and `averaged` are of the pure premium."""

    factor: str
    level: str
    is_base: bool
    exposure: float
    actual: float
    """The total response: the number of claims, for a frequency model."""
    expected: float
    """The total that the leader fits."""
    relativity: float | None
    """The leader's. None where the data do not determine it."""
    lower: float | None
    upper: float | None
    averaged: float | None
    averaged_lower: float | None
    averaged_upper: float | None
    frequency: float | None = None
    severity: float | None = None


class _LogRelativities(NamedTuple):
    """Each has shape (2, 1 + levels): the leader's and the averaged values, for the base rate and then each level."""

    estimates: FloatArray
    errors: FloatArray


@dataclass(frozen=True, eq=False)
class RelativityAnalysis(Analysis):
    ranking: Ranking
    severity: Ranking | None = None
    """Models of the cost per claim, which make the tariff one of the pure premium."""

    def __post_init__(self) -> None:
        links = ("log",) if self.severity else MULTIPLICATIVE_LINKS
        for fit in self._leaders:
            if fit.family.link not in links:
                cause = (
                    f"the leading model of {quote_text(fit.design.data.response_name)} has the {fit.family.link} link"
                )
                raise AkaikeError(
                    f"{cause}, so its effects do not multiply", "Use the log link", OptionHint("link", "log")
                )
        if self.severity and [fit.family.is_discrete for fit in self._leaders] != [True, False]:
            cause = "a pure premium needs models of a claim count, and then models of the cost per claim"
            raise AkaikeError(cause, "Fit the count with poisson or negative_binomial, and the cost with gamma")

    @property
    def _leaders(self) -> list[RegressionFit]:
        return [get_regression_fit(ranking.leader) for ranking in (self.ranking, self.severity) if ranking]

    @property
    def leader(self) -> RegressionFit:
        return self._leaders[0]

    @cached_property
    def variables(self) -> dict[str, RatingVariable]:
        variables: dict[str, RatingVariable] = {}
        for data in (fit.design.data for fit in self._leaders):
            for name, column in data.source_variables.items():
                if name not in variables:
                    variables[name] = build_rating_variable(data, name)
                elif isinstance(column, Factor) != isinstance(variables[name].values, Factor):
                    cause = f"{quote_text(name)} is a factor in one comparison and a number in the other"
                    raise AkaikeError(cause, "Fit both with the same factors")
        return variables

    @cached_property
    def interactions(self) -> list[tuple[str, ...]]:
        """The sets of source columns whose effects a leader does not separate."""
        sources = (
            {source for name in term for source in fit.design.data.get_source_names(name)}
            for fit in self._leaders
            for term in fit.formula.terms
        )
        return list(
            dict.fromkeys(tuple(filter(names.__contains__, self.variables)) for names in sources if len(names) > 1)
        )

    @cached_property
    def groups(self) -> list[RatingGroup]:
        pairs = dict.fromkeys(pair for names in self.interactions for pair in combinations(names, 2))
        return [
            group for names in (*zip(self.variables), *pairs) if (group := build_rating_group(names, self.variables))
        ]

    @property
    def linear_variables(self) -> list[str]:
        """The numeric columns that the leader uses, and only without a transform."""
        data, names = self.leader.design.data, {name for term in self.leader.formula.terms for name in term}
        transformed = {source for name in names if name in data.transforms for source in data.get_source_names(name)}
        return [
            name
            for name, variable in data.source_variables.items()
            if name in names - transformed and not isinstance(variable, Factor)
        ]

    @property
    def untabulated_interactions(self) -> list[tuple[str, ...]]:
        return [names for names in self.interactions if all(names != group.names for group in self.groups)]

    @cached_property
    @np.errstate(all="ignore")
    def rows(self) -> tuple[Relativity, ...]:
        """The base rate, then every level of every group."""
        profiles, contrasts = build_profiles(self.groups, self.variables)
        parts = [_estimate_logs(ranking, profiles, contrasts) for ranking in (self.ranking, self.severity) if ranking]
        estimates = np.asarray(np.sum([part.estimates for part in parts], axis=0))
        half_widths = np.asarray(Z_95 * np.hypot.reduce([part.errors for part in parts], axis=0))
        half_widths[half_widths == 0] = np.nan  # a base level, or a variable that no model has
        columns = [
            np.exp(estimates[index] + sign * half_widths[index] if sign else estimates[index])
            for index in (0, 1)
            for sign in (0, -1, 1)
        ]
        columns += [np.exp(part.estimates[0]) for part in parts] if self.severity else []
        values = zip(*map(replace_nan_with_none, columns), strict=True)
        return tuple(Relativity(*level, *row) for level, row in zip(self._summarize_levels(), values, strict=True))

    def _summarize_levels(self) -> Iterator[tuple[str, str, bool, float, float, float]]:
        totals = _compute_row_totals(self.leader)
        base_labels = (
            f"{name} {variable.groups.levels[variable.groups.base]}" for name, variable in self.variables.items()
        )
        exposure, actual, expected = (float(values.sum()) for values in totals)
        yield BASE_RATE, ", ".join(base_labels), False, exposure, actual, expected
        for group in self.groups:
            factors = [self.variables[name].groups for name in group.names]
            sums = np.full((3, len(group.labels)), np.nan)  # for a variable that only the severity models have
            if all(self.variables[name].data is self.leader.design.data for name in group.names):
                cells = np.ravel_multi_index(
                    [factor.codes for factor in factors], [len(factor.levels) for factor in factors]
                )
                sums = np.array([np.bincount(cells, values, len(group.labels)) for values in totals])
            is_base = (group.codes == [[factor.base] for factor in factors]).any(axis=0).tolist()
            for label, is_base_level, exposure, actual, expected in zip(
                group.labels, is_base, *sums.tolist(), strict=True
            ):
                yield ":".join(group.names), label, is_base_level, exposure, actual, expected

    def collect_caveats(self) -> Iterator[Caveat]:
        if self.severity:
            for caveat in (*RegressionAnalysis(self.severity).collect_caveats(), *collect_caveats(self.severity)):
                if not caveat.standing:
                    yield Caveat(
                        caveat.code,
                        f"Severity: {caveat.title[0].lower()}{caveat.title[1:]}",
                        f"Among the severity models: {caveat.text}",
                    )

    def build_json_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"relativities": list(map(asdict, self.rows))}
        if self.severity:
            names = ("name", "loglik", "k", "score", "delta", "weight", "params", "se")
            fields["severity_models"] = [
                {name: getattr(model, name) for name in names} for model in self.severity.models
            ]
        return fields


def _compute_row_totals(fit: RegressionFit) -> list[FloatArray]:
    """Return the exposure, actual total and expected total of each fitted row."""
    family, data = fit.family, fit.design.data
    weights = family.frequencies if family.is_discrete or data.weights is None else data.weights
    return [weights * values for values in (family.mean_multipliers, family.y, fit.means())]


def _estimate_logs(ranking: Ranking, profiles: Mapping[str, Variable], contrasts: IndexArray) -> _LogRelativities:
    """Average on the log scale, over the models that have the leader's link."""
    leader = get_regression_fit(ranking.leader)
    models = [
        model
        for model in select_weighted_models(ranking)
        if get_regression_fit(model).family.link == leader.family.link
    ]
    variables, row_count = leader.design.data.encode_rows(profiles), 1 + contrasts.shape[1]

    def combine_rows(rows: FloatArray) -> FloatArray:
        first, second, third, fourth = rows[contrasts]
        return np.vstack([rows[0], (first - second) - (third - fourth)])

    estimates, errors = np.empty((2, len(models), row_count))
    for index, model in enumerate(models):
        fit = get_regression_fit(model)
        estimates[index], errors[index] = estimate_predictors(model, variables, row_count, combine_rows)
        if fit.family.link == "log":  # A lognormal's mean exceeds the exponential of its predictor.
            estimates[index, 0] = np.log(fit.family.compute_rate(estimates[index, :1], fit.dispersion)[0][0])
    is_determined = ~np.isnan(estimates) & ~(errors > _MAX_LOG_ERROR)
    average = compute_model_average(np.array([model.delta for model in models]), estimates, errors, "full")
    is_valid = np.array([is_determined[0], is_determined.all(axis=0)])
    return _LogRelativities(
        np.where(is_valid, [estimates[0], average.estimate], np.nan),
        np.where(is_valid, [errors[0], average.se], np.nan),
    )
