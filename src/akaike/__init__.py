"""Compare models by AIC. The public names load on first use, so that commands start quickly."""

from akaike.errors import AkaikeError
from akaike.version import VERSION
lazy from akaike.api.aggregate import compute_aggregate_loss
lazy from akaike.api.averaging import model_average, term_importance
lazy from akaike.api.comparison import compare, compare_file
lazy from akaike.api.curves import fit_curve
lazy from akaike.api.fitting import fit_frequency, fit_severity
lazy from akaike.api.glm import compute_relativities, fit_glm, predict_response
lazy from akaike.api.pricing import price_layer
lazy from akaike.api.risk import compute_ilf, layer_cost, loss_tvar, loss_var
lazy from akaike.api.scores import (
    aic,
    aic_deltas,
    aicc,
    akaike_weights,
    bic,
    evidence_ratio,
    qaic,
    qaicc,
    relative_likelihoods,
)
lazy from akaike.api.simulation import optimism, simulate_glm_optimism
lazy from akaike.core.candidates import Candidate
lazy from akaike.pipeline.comparison import Comparison

__version__ = VERSION
__all__ = [
    "AkaikeError",
    "Candidate",
    "Comparison",
    "aic",
    "aic_deltas",
    "aicc",
    "akaike_weights",
    "bic",
    "compare",
    "compare_file",
    "compute_aggregate_loss",
    "compute_ilf",
    "compute_relativities",
    "evidence_ratio",
    "fit_curve",
    "fit_frequency",
    "fit_glm",
    "fit_severity",
    "layer_cost",
    "loss_tvar",
    "loss_var",
    "model_average",
    "optimism",
    "predict_response",
    "price_layer", "qaic",
    "qaicc",
    "relative_likelihoods",
    "simulate_glm_optimism",
    "term_importance",
]  # fmt: skip
