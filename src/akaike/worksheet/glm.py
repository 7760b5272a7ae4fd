"""The worksheet functions that fit regressions."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Annotated, Any

from akaike.core.criteria import parse_criterion
from akaike.datasets.regression_options import RegressionOptions
from akaike.errors import AkaikeError
from akaike.parsing.cells import format_cell
from akaike.parsing.grid import Grid
from akaike.parsing.options import ReadOptions
from akaike.pipeline.comparison import Comparison
from akaike.pipeline.dispatch import check_families
from akaike.pipeline.reader import read_grids
from akaike.report.document import TableBlock, TableColumn, TableValue
from akaike.worksheet.ranges import RangeArgument
from akaike.worksheet.registry import worksheet_function
from akaike.worksheet.tables import add_range_context, build_ranked_table
from akaike.worksheet.values import BLANK, Rows
lazy from akaike.analysis.averaging.regression import CoefficientAveraging, has_common_scale
lazy from akaike.fitting.glm.fit import get_regression_fit
lazy from akaike.parsing.regression.specification import NAMED_MODEL_PATTERN, parse_named_models
lazy from akaike.pipeline.regression import get_regression_data, predict_grid, select_relativities
lazy from akaike.report.builders.predictions import PREDICTION_HEADINGS
lazy from akaike.report.builders.relativities import build_tariff_table, list_tariff_notes

type DataArgument = Annotated[Grid, "The data with their headings, one observation to a row."]
type ResponseArgument = Annotated[str | None, "The heading of the column to explain."]
type TermsArgument = Annotated[
    RangeArgument,
    'One model to a row, such as "a,b,a:b", "Name=a,log(b)" or "ns(a,4),cut(b,25,50)". "1" is the intercept alone.',
]
type FamilyArgument = Annotated[
    list[str] | None,
    "One or more of gaussian, poisson, binomial, gamma, lognormal, negative_binomial and tweedie. "
    "For QAIC, quasipoisson or quasibinomial.",
]
type AllSubsetsArgument = Annotated[bool | None, "TRUE to compare every subset of the terms."]
type FactorsArgument = Annotated[list[str] | None, "The headings of columns whose numbers stand for levels."]
type ExposureArgument = Annotated[str | None, "The heading of the column that the mean is in proportion to."]
type WeightsArgument = Annotated[
    str | None, "The heading of the prior weights, such as the claims behind each average."
]
type TrialsArgument = Annotated[str | None, "The heading of the column that binomial successes are out of."]
type LinkArgument = Annotated[list[str] | None, "Such as log, identity or probit. Left out: the family's usual one."]
type GlmCriterionArgument = Annotated[str | None, "AIC, AICc, BIC, TIC, QAIC or QAICc. Left out: AIC."]
type GlmDispersionArgument = Annotated[float | None, "For QAIC or QAICc. Left out: estimated from the fullest model."]
type StepwiseArgument = Annotated[bool | None, "TRUE to add and drop one term at a time, instead of all subsets."]
type BaseArgument = Annotated[str | None, 'Base levels, as in "Area=North,Fuel=Diesel", or "largest" by exposure.']
type PowerArgument = Annotated[float | None, "The Tweedie power, from 1.01 to 1.99. Left out: estimated."]

_EXAMPLE_DATA = '{"Claims","Age";9,20;7,25;8,30;4,35;5,40;2,45;3,50;1,55}'
_EXAMPLE_ARGUMENTS = f'{_EXAMPLE_DATA},"Claims",{{"1";"Age"}},"poisson"'
_FACTOR_DATA = '{"Claims","Area";9,"City";7,"City";8,"City";4,"Town";5,"Town";2,"Town"}'


@worksheet_function(name="FIT_GLM", category="Fitting", example=f"=FIT_GLM({_EXAMPLE_ARGUMENTS})")
def fit_glm(
    data: DataArgument,
    response: ResponseArgument,
    terms: TermsArgument,
    family: FamilyArgument,
    all_subsets: AllSubsetsArgument = None,
    factors: FactorsArgument = None,
    exposure: ExposureArgument = None,
    weights: WeightsArgument = None,
    trials: TrialsArgument = None,
    link: LinkArgument = None,
    criterion: GlmCriterionArgument = None,
    c_hat: GlmDispersionArgument = None,
    stepwise: StepwiseArgument = None,
    base: BaseArgument = None,
    power: PowerArgument = None,
) -> Rows:
    """Fits generalised linear models to the same rows, and returns their ranked table and coefficients."""
    comparison = _compare_regressions(**locals())
    return build_ranked_table((comparison,), _build_coefficient_columns, _list_notes)


@worksheet_function(name="AVERAGE_GLM", category="Decisions", example=f"=AVERAGE_GLM({_EXAMPLE_ARGUMENTS})")
def average_glm(
    data: DataArgument,
    response: ResponseArgument,
    terms: TermsArgument,
    family: FamilyArgument,
    method: Annotated[str | None, '"full" counts an absent term as 0; "conditional" skips it. Left out: full.'] = None,
    factors: FactorsArgument = None,
    exposure: ExposureArgument = None,
    weights: WeightsArgument = None,
    trials: TrialsArgument = None,
    link: LinkArgument = None,
    criterion: GlmCriterionArgument = None,
    c_hat: GlmDispersionArgument = None,
    stepwise: StepwiseArgument = None,
    base: BaseArgument = None,
    power: PowerArgument = None,
) -> Rows:
    """Fits the models, or every subset of one list of terms, and returns each coefficient's model average with its
    unconditional standard error, 95% interval and importance."""
    arguments = {name: value for name, value in locals().items() if name != "method"}
    comparison = _compare_regressions(**arguments, all_subsets=not stepwise and _is_one_list(terms))
    analysis = CoefficientAveraging(comparison)
    if not has_common_scale(comparison):
        cause = "the models differ in family or link, so their coefficients cannot be averaged"
        raise AkaikeError(cause, "Give one family and link, or average predictions with PREDICT_GLM")
    average = analysis.compute_average((method or "full").lower())
    columns = (average.estimate, average.se, average.lower, average.upper, analysis.compute_coefficient_importance())
    headings = (
        "Term",
        f"{average.method.capitalize()} average",
        "Unconditional SE",
        "Lower 95%",
        "Upper 95%",
        "Importance",
    )
    rows = list(zip(analysis.term_names, *(column.tolist() for column in columns), strict=True))
    return _append_notes(_convert_table(headings, rows), [*filter(None, [analysis.note]), *_list_notes(comparison)])


@worksheet_function(
    name="PREDICT_GLM", category="Decisions", example=f'=PREDICT_GLM({_EXAMPLE_ARGUMENTS},{{"Age";28;42}})'
)
def predict_glm(
    data: DataArgument,
    response: ResponseArgument,
    terms: TermsArgument,
    family: FamilyArgument,
    new_rows: Annotated[Grid, "The rows to predict, under the same headings. With no exposure column, it is 1."],
    all_subsets: AllSubsetsArgument = None,
    factors: FactorsArgument = None,
    exposure: ExposureArgument = None,
    weights: WeightsArgument = None,
    trials: TrialsArgument = None,
    link: LinkArgument = None,
    criterion: GlmCriterionArgument = None,
    c_hat: GlmDispersionArgument = None,
    stepwise: StepwiseArgument = None,
    base: BaseArgument = None,
    power: PowerArgument = None,
) -> Rows:
    """Fits the models, and returns the model-averaged mean for each new row, with its standard error and 95%
    interval."""
    comparison = _compare_regressions(**{name: value for name, value in locals().items() if name != "new_rows"})
    try:
        with add_range_context():
            predictions = predict_grid(comparison, new_rows, None)
    except AkaikeError as error:
        raise error.add_location("Argument new_rows") from None
    columns = [array.tolist() for array in (predictions.mean, predictions.se, predictions.lower, predictions.upper)]
    is_per_unit = get_regression_data(comparison).exposure_name not in (None, *predictions.inputs)
    notes = [
        "; ".join(["for an exposure of 1"] * is_per_unit + ["outside the fitted range"] * is_extrapolated)
        if not math.isnan(mean)
        else BLANK
        for mean, is_extrapolated in zip(columns[0], predictions.is_extrapolated.tolist(), strict=True)
    ]
    return _convert_table((*PREDICTION_HEADINGS, "Note"), list(zip(*columns, notes, strict=True)))


@worksheet_function(
    name="COMPUTE_RELATIVITIES",
    category="Decisions",
    example=f'=COMPUTE_RELATIVITIES({_FACTOR_DATA},"Claims","Area","poisson")',
)
def compute_relativities(
    data: DataArgument,
    response: ResponseArgument,
    terms: TermsArgument,
    family: FamilyArgument,
    all_subsets: AllSubsetsArgument = None,
    factors: FactorsArgument = None,
    exposure: ExposureArgument = None,
    weights: WeightsArgument = None,
    trials: TrialsArgument = None,
    link: LinkArgument = None,
    criterion: GlmCriterionArgument = None,
    c_hat: GlmDispersionArgument = None,
    stepwise: StepwiseArgument = None,
    base: BaseArgument = None,
    power: PowerArgument = None,
    average_cost: Annotated[str | None, "The heading of the cost per claim, for a tariff of the pure premium."] = None,
    total_cost: Annotated[str | None, "The heading of the cost of all of a row's claims, for the same."] = None,
    severity_family: Annotated[list[str] | None, "The family of that cost. Left out: gamma."] = None,
) -> Rows:
    """Fits the models, and returns a tariff: the base rate, then each level's exposure, claims, actual over expected,
    and relativity with its interval and model average."""
    comparison = _compare_regressions(**locals())
    analysis = select_relativities(comparison)
    rows: Rows = [*map(list, build_tariff_table(analysis).to_cells())]
    return _append_notes(rows, [*list_tariff_notes(analysis), *_list_notes(comparison)])


def _read_term_rows(terms: RangeArgument) -> list[list[str]]:
    return [texts for row in terms.rows if (texts := list(filter(None, map(format_cell, row))))]


def _is_one_list(terms: RangeArgument) -> bool:
    term_rows = _read_term_rows(terms)
    return len(term_rows) < 2 and not any(map(NAMED_MODEL_PATTERN.match, chain(*term_rows)))


def _compare_regressions(
    data: Grid, terms: RangeArgument, criterion: str | None, c_hat: float | None, **settings: Any
) -> Comparison:
    """`settings` are the other fields of `RegressionOptions`."""
    if not settings["response"]:
        raise AkaikeError("it is blank", "Give the heading of the column to explain").add_location("Argument response")
    settings["family"] = settings["family"] or ""
    if settings["all_subsets"] or settings["stepwise"] or _is_one_list(terms):
        settings["terms"] = list(chain(*_read_term_rows(terms)))
    else:
        settings["models"] = parse_named_models(map(",".join, _read_term_rows(terms)))
    regression = RegressionOptions(**settings)
    options = ReadOptions(parse_criterion(criterion), c_hat=c_hat, regression=regression)
    check_families(options)
    with add_range_context():
        (comparison,) = read_grids([data], options).require_comparisons()
    return comparison


def _list_notes(comparison: Comparison) -> list[str]:
    return [*(caveat.full_text for caveat in comparison.caveats if not caveat.standing), *comparison.notes]


def _convert_table(headings: Sequence[str], rows: Sequence[Sequence[TableValue]]) -> Rows:
    return [*map(list, TableBlock("", list(map(TableColumn, headings)), rows).to_cells())]


def _append_notes(rows: Rows, notes: Sequence[str]) -> Rows:
    note_rows: Rows = [[f"Note: {note}", *[BLANK] * (len(rows[0]) - 1)] for note in notes]
    return rows + note_rows


def _build_coefficient_columns(comparison: Comparison) -> Rows:
    fits = list(map(get_regression_fit, comparison.models))
    names = list(dict.fromkeys(name for fit in sorted(fits, key=lambda fit: -fit.k) for name in fit.names))
    rows: Rows = [[*names]]
    for fit in fits:
        coefficients: dict[str, float | str] = {
            **fit.coefficients,
            **dict.fromkeys(fit.infinite_coefficients, "infinite"),
        }
        rows.append([coefficients.get(name, BLANK) for name in names])
    return rows
