"""The distribution of the annual loss to a treaty."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from akaike.analysis.aggregate.annual_loss import AnnualLoss, AnnualMixtures, AnnualModel
from akaike.analysis.aggregate.layer_severity import LossProfile
from akaike.analysis.optimism.experiment import validate_parameters
from akaike.api.arguments import convert_layer, convert_scalar, restrict_hints
from akaike.core.ranking import RankedModel, Ranking
from akaike.datasets.analysis_options import DEFAULT_LEVEL, AnalysisOptions, Layer
from akaike.datasets.observations import Observations
from akaike.datasets.treaty import TreatyTerms
from akaike.distributions.base import Distribution
from akaike.distributions.families.base import CountFamily
from akaike.distributions.families.registry import select_families
from akaike.errors import AkaikeError
from akaike.fitting.univariate.fit import DistributionFit

type ModelArgument = Ranking | RankedModel | tuple[str, Mapping[str, float]]

_EXAMPLES = {"severity": '("lognormal", {"mu": 0, "sigma": 2})', "frequency": '("poisson", {"mean": 100})'}


@restrict_hints
def compute_aggregate_loss(
    severity: ModelArgument,
    frequency: ModelArgument,
    *,
    layer: Any = None,
    aggregate_deductible: float = 0,
    aggregate_limit: float | None = None,
    reinstatements: float | None = None,
    reinstatement_rate: float = 1.0,
    level: float = DEFAULT_LEVEL,
) -> AnnualLoss:
    """Return the annual ceded loss to a verified accuracy of 0.1%.

    `severity` and `frequency` are each a pair of family name and parameters, a result of `fit_severity` or
    `fit_frequency` (whose models are mixed by weight), or one of its models. `frequency` counts the year's reported
    losses; a fitted one is for one unit of exposure. `layer` is (width, attachment) or "200xs50".
    """
    terms = TreatyTerms(
        Layer(math.inf, 0) if layer is None else convert_layer(layer),
        convert_scalar("aggregate_deductible", aggregate_deductible),
        _convert_limit("aggregate_limit", aggregate_limit),
        _convert_limit("reinstatements", reinstatements),
        convert_scalar("reinstatement_rate", reinstatement_rate),
    )
    options = AnalysisOptions((convert_scalar("level", level),), () if layer is None else (terms.layer,))
    (severities, claims), (frequencies, _) = (
        _convert_model("severity", severity),
        _convert_model("frequency", frequency),
    )
    profile = LossProfile.from_columns(np.zeros(1))
    if claims:
        options.check_attachments(claims)
        profile = LossProfile.from_columns(claims.deductible, claims.limit, claims.weights)
    counts = [(family, np.array([weight])) for family, weight in frequencies if isinstance(family, CountFamily)]
    models = [AnnualModel(model, counts, np.zeros(1, int), np.array([weight])) for model, weight in severities]
    typical_loss = float(severities[0][0].compute_quantile(0.5, lower_bound=0))
    return AnnualMixtures(models, 1, profile, typical_loss).compute_annual_losses(terms, options.levels[0])[0]


def _convert_limit(name: str, argument: Any) -> float | None:
    """Accept None and infinity, which both mean that there is no limit."""
    is_unlimited = argument is None or (isinstance(argument, float) and argument == math.inf)
    return argument if is_unlimited else convert_scalar(name, argument)


def _convert_model(kind: str, argument: Any) -> tuple[list[tuple[Distribution, float]], Observations | None]:
    """Return the distributions with their weights, and the data to which they were fitted, if any."""
    weighted_fits: list[tuple[object, float]] = []
    match argument:
        case Ranking():
            weighted_fits = [(model.fit, model.weight) for model in argument.distinct.models]
        case RankedModel():
            weighted_fits = [(argument.fit, 1.0)]
        case (str(name), Mapping() as params):
            try:
                (family,) = select_families(kind, [name])
                return [(family.from_parameters(validate_parameters(family, params)), 1.0)], None
            except AkaikeError as error:
                raise error.add_location(f"Argument {kind}") from None
    fits: list[tuple[DistributionFit, float]] = [
        (fit, weight) for fit, weight in weighted_fits if isinstance(fit, DistributionFit)
    ]
    if not fits or (data := fits[0][0].likelihood_data.observations).kind != kind:
        remedy = f"Give a result of fit_{kind}, one of its models, or a pair such as {_EXAMPLES[kind]}"
        raise AkaikeError(f"the {kind} argument is not a {kind} distribution", remedy)
    return [(fit.distribution, weight) for fit, weight in fits], data
