"""Fits curves to one dataset, ranks them and attaches their analysis."""

import numpy as np

from akaike.analysis.curves.analysis import CurveAnalysis
from akaike.core.candidates import Candidate
from akaike.core.criteria import AICC, TIC, Criterion
from akaike.core.ranking import rank_fits
from akaike.datasets.curves import CurveData, CurveOptions
from akaike.errors import AkaikeError, OptionHint
from akaike.fitting.curves.curve import Curve
from akaike.fitting.curves.fit import CurveFit, CurveFitter
from akaike.fitting.curves.library import BUILTIN_CURVES, resolve_curves, select_default_curves
from akaike.formatting import format_list, format_names, quote_text
from akaike.pipeline.comparison import Comparison

_MIN_RELATIVE_RESIDUAL = 2e-14
"""Residuals that are smaller, relative to y, are rounding error."""


def rank_curves(data: CurveData, options: CurveOptions, criterion: Criterion | None) -> Comparison:
    criterion = criterion or AICC
    if criterion.is_quasi or criterion is TIC:
        raise AkaikeError(f"{criterion.name} does not apply to curves", "Use AICc, AIC or BIC")
    named_curves, fitter, notes = resolve_curves(options), CurveFitter(data, options.start), []
    curves = named_curves or select_default_curves(data.x)
    omitted = [curve.name for curve in BUILTIN_CURVES.values() if not curve.equivalent and curve not in curves]
    if omitted and not named_curves:
        notes.append(f"Not fitted, since the values of x do not suit them: {format_list(omitted, len(omitted))}.")
    candidates, curve_by_model = [], {}

    def add_candidate(curve: Curve, variant: str, fit: CurveFit | str) -> None:
        name = f"{curve.name}, {variant}" if data.group else curve.name
        curve_by_model[name] = curve
        candidates.append(_build_candidate(name, fit, criterion))

    curves = list(map(fitter.orient_plateaus, curves))
    for curve in curves:
        add_candidate(curve, "shared", fitter.fit_pooled(curve))
        if data.group:
            add_candidate(curve, "separate", fitter.fit_grouped(curve))
    _check_any_fitted(candidates)
    if not named_curves and all(curve_by_model[item.name].name == "constant" for item in candidates if item.fit):
        raise AkaikeError(
            f"{len(data):,} points are too few for {criterion.name} to score any curve but a constant",
            "Give more points, or use a criterion with no small-sample correction",
            OptionHint("criterion", "AIC"),
        )
    if data.group:
        if not named_curves:
            # Every parameter of every default curve would give about a hundred models.
            curves = [curve_by_model[rank_fits(candidates, criterion).leader.name]]
            notes.append(
                f"One parameter at a time differs between groups only for {format_names([curves[0].name])}, the best "
                "curve when all are shared or all are separate. To test other curves so, name them."
            )
        for curve in curves:
            for name in _get_varying_parameters(curve.anchor_at(data.x)):
                add_candidate(curve, f"{name} differs", fitter.fit_grouped(curve, name))
    ranking = rank_fits(candidates, criterion)
    return Comparison.from_ranking(
        ranking,
        title=f"Curves of {data.y_name} against {data.x_name}",
        notes=tuple(notes),
        analyses=(CurveAnalysis(ranking, options),),
    )


def _get_varying_parameters(curve: Curve) -> tuple[str, ...]:
    """A curve's only parameter already differs in its separate fit."""
    return curve.parameters if len(curve.parameters) > 1 else ()


def _build_candidate(name: str, fit: CurveFit | str, criterion: Criterion) -> Candidate:
    if isinstance(fit, str):
        return Candidate(name, failure=fit)
    data = fit.data
    if criterion is AICC and len(data) <= fit.k + 1:
        return Candidate(name, failure=f"AICc needs at least {fit.k + 2:,} points for its k of {fit.k:,}")
    if data.sd is None and not fit.rss > _MIN_RELATIVE_RESIDUAL**2 * np.vdot(fit.point_weights, data.y**2):
        raise AkaikeError(
            f"{quote_text(name)} passes through every point, so it has no finite {criterion.name}",
            "Give measured values of y, not values computed from x, or give their known SDs",
            OptionHint("sd"),
        )
    return Candidate(name, loglik=fit.loglik, k=fit.k, n=len(data), fit=fit)


def _check_any_fitted(candidates: list[Candidate]) -> None:
    if not any(candidate.fit for candidate in candidates):
        reasons = format_list((f"{quote_text(candidate.name)} ({candidate.failure})" for candidate in candidates), 3)
        raise AkaikeError(f"no curve could be fitted: {reasons}", "Give more points, or other curves")
