"""Fits every candidate regression to one dataset, and ranks them."""

from collections.abc import Sequence

from akaike.analysis.averaging.regression import build_regression_averaging
from akaike.analysis.base import Analysis
from akaike.analysis.diagnostics.penalties import PenaltyAnalysis
from akaike.analysis.diagnostics.regression import RegressionAnalysis
from akaike.analysis.regression.predictions import Predictions
from akaike.analysis.regression.relativities import RelativityAnalysis
from akaike.analysis.regression.term_search import TermSearchAnalysis
from akaike.core.candidates import check_model_count
from akaike.core.criteria import AIC, Criterion, get_criterion, resolve_criterion
from akaike.core.ranking import Ranking, rank_fits
from akaike.datasets.regression import RegressionData
from akaike.datasets.regression_options import RegressionOptions
from akaike.datasets.variables import Factor
from akaike.errors import AkaikeError, OptionHint
from akaike.fitting.glm.discrete import BinomialFamily
from akaike.fitting.glm.fit import RegressionFit, get_regression_fit
from akaike.fitting.glm.registry import FamilySpec, parse_family_specs
from akaike.fitting.glm.tweedie import TweedieFamily
from akaike.formatting import format_list, quote_text
from akaike.parsing.grid import Grid
from akaike.parsing.numbers import DecimalMark
from akaike.parsing.regression.new_rows import NewRows, parse_new_grid
from akaike.parsing.regression.specification import ResponseType
from akaike.pipeline.comparison import Comparison
from akaike.pipeline.regression_search import CandidateFitter
from akaike.progress import ProgressDisplay, ignore_progress

_PROGRESS_THRESHOLD = 2_000_000
"""The number of rows fitted above which progress is shown. Each model's fixed cost counts as 2,000."""


def resolve_families(options: RegressionOptions) -> tuple[FamilySpec, ...]:
    family_specs = parse_family_specs(options.family, options.link, options.power)
    if options.trials and any(spec.family is not BinomialFamily for spec in family_specs):
        raise AkaikeError("only a binomial response has trials", "Give them as the exposure, or fit only a binomial")
    return family_specs


def infer_response_type(options: RegressionOptions) -> ResponseType:
    families = {spec.family for spec in resolve_families(options)}
    if BinomialFamily in families:
        return "binomial" if len(families) == 1 else "discrete"
    if TweedieFamily in families:
        return "amount"
    return "count" if all(family.is_discrete for family in families) else "continuous"


def rank_regressions(
    data: RegressionData, options: RegressionOptions, criterion: Criterion | None, c_hat: float | None
) -> Comparison:
    """Fit each of `data.formulas`, or search stepwise within the only one, in each family of `options`."""
    family_specs = resolve_families(options)
    check_model_count(model_count := len(data.formulas) * len(family_specs))
    families = [spec.build_family(data) for spec in family_specs]
    criterion = resolve_criterion(criterion, AIC, c_hat)
    if criterion.is_quasi and (names := [family.name for family in families if family.dispersion_name]):
        cause = f"{criterion.name} does not apply to the {names[0]} family, which estimates its own dispersion"
        raise AkaikeError(cause, "Compare by AIC, or fit only poisson or binomial models")
    fitter = CandidateFitter(data, families, criterion)
    for formula in data.formulas:
        fitter.design.check_column_count(formula)
    with _open_progress(options, data, "Fitting", model_count, len(data.formulas)) as advance:
        for formula in data.formulas:
            fitter.fit_formula(formula)
            advance(1)
    notes = list(dict.fromkeys(filter(None, (family.note for family in families))))
    has_quasi_family = any(spec.is_quasi for spec in family_specs)
    if c_hat is None and (criterion.is_quasi or has_quasi_family):
        c_hat, note = _estimate_c_hat(_require_fits(fitter))
        notes.append(note)
    if has_quasi_family and not criterion.is_quasi:
        raise AkaikeError(
            f"a quasi family has no likelihood, and so no {criterion.name}",
            f"Set the criterion to QAIC or QAICc. {notes[-1].removesuffix('.')}",
        )
    fitter.c_hat, steps = c_hat, None
    if options.stepwise:
        term_count = len(data.formulas[0].terms)
        with _open_progress(options, data, "Searching", term_count**2 * len(families), term_count) as advance:
            steps = fitter.search_stepwise(data.formulas[0], advance)
    _require_fits(fitter)
    ranking = rank_fits(fitter.list_candidates(options.stepwise), criterion, c_hat)
    leader = get_regression_fit(ranking.leader)
    analyses: list[Analysis | None] = [RegressionAnalysis(ranking)]
    if options.is_search or options.drop_one:
        analyses.append(TermSearchAnalysis(ranking, fitter.drop_each_term(leader), steps))
    if data.severity:
        analyses.insert(0, RelativityAnalysis(ranking, _rank_severities(data.severity, options, criterion)))
    elif leader.family.link == "log" and any(isinstance(variable, Factor) for variable in data.variables.values()):
        analyses.append(RelativityAnalysis(ranking))
    analyses += [build_regression_averaging(ranking, options.stepwise), PenaltyAnalysis(ranking)]
    title = f"Regressions of {data.response_name}"
    return Comparison.from_ranking(ranking, title=title, notes=tuple(notes), analyses=tuple(filter(None, analyses)))


def get_regression_data(comparison: Comparison) -> RegressionData:
    if not isinstance(comparison, Comparison) or not isinstance(fit := comparison.leader.fit, RegressionFit):
        raise AkaikeError("this is not a comparison of regressions", "Give the result of fit_glm")
    return fit.design.data


def select_relativities(comparison: Comparison, severity: Comparison | None = None) -> RelativityAnalysis:
    """Return the comparison's own tariff if it has one and `severity` is None, and otherwise a new one."""
    get_regression_data(comparison)
    if severity is not None:
        get_regression_data(severity)
        return RelativityAnalysis(comparison, severity)
    analyses = (analysis for analysis in comparison.analyses if isinstance(analysis, RelativityAnalysis))
    return next(analyses, None) or RelativityAnalysis(comparison)


def predict_rows(comparison: Comparison, rows: NewRows) -> Predictions:
    try:
        predictions = Predictions.from_rows(comparison, rows.variables, rows.exposure, rows.row_count)
        if get_regression_data(comparison).severity and (severity := select_relativities(comparison).severity):
            return predictions.add_pure_premium(Predictions.from_rows(severity, rows.variables, None, rows.row_count))
        return predictions
    except AkaikeError as error:
        heading = next(iter(get_regression_data(comparison).source_variables))
        raise error.add_location(rows.format_location(heading, error.indices)) from None


def predict_grid(comparison: Comparison, grid: Grid, decimal: DecimalMark | None) -> Predictions:
    return predict_rows(comparison, parse_new_grid(grid, get_regression_data(comparison), decimal))


def _rank_severities(data: RegressionData, options: RegressionOptions, criterion: Criterion) -> Ranking:
    """Fit the same candidates to the cost per claim. Its families estimate their own dispersion, so need no c-hat."""
    try:
        return rank_regressions(
            data, _build_severity_options(options), get_criterion(criterion.name.removeprefix("Q")), None
        )
    except AkaikeError as error:
        error.cause, error.field, error.indices = f"among the severity models, {error.cause}", "", ()
        raise


def _build_severity_options(options: RegressionOptions) -> RegressionOptions:
    family = options.severity_family or "gamma"
    return RegressionOptions(
        options.response, family, options.terms, "log", stepwise=options.stepwise, progress=options.progress
    )


def _open_progress(
    options: RegressionOptions, data: RegressionData, label: str, model_count: int, step_count: int
) -> ProgressDisplay:
    is_slow = model_count * (len(data) + 2000) > _PROGRESS_THRESHOLD
    return (options.progress if is_slow else ignore_progress)(label, step_count)


def _require_fits(fitter: CandidateFitter) -> list[RegressionFit]:
    if not (fits := fitter.fits):
        reasons = format_list(f"{quote_text(model.name)} ({model.failure})" for model in fitter.list_candidates())
        raise AkaikeError(f"no model could be fitted: {reasons}", "Give more data, or fewer terms")
    return fits


def _estimate_c_hat(fits: Sequence[RegressionFit]) -> tuple[float, str]:
    largest_fit = max(fits, key=lambda fit: (fit.k, fit.loglik))
    largest_fit.family.check_overdispersion_estimable()
    c_hat = largest_fit.pearson_dispersion
    if not c_hat >= 0:
        raise AkaikeError(
            "the fullest model has no residual degrees of freedom for c-hat",
            "Use fewer terms, or give c-hat",
            OptionHint("c_hat"),
        )
    note = f"The fullest model, {quote_text(largest_fit.formula.name)}, gives c-hat = {c_hat:.4g} by Pearson's χ²"
    return max(c_hat, 1.0), note + (", so 1 is used." if c_hat < 1 else ".")
