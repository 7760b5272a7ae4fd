"""Risk measures: the model-averaged value with its range, each model's value, and plots of these against weight."""

import math
from collections.abc import Iterator, Sequence

from akaike.analysis.risk.analysis import RiskAnalysis, RiskValues
from akaike.datasets.analysis_options import RiskMeasure
from akaike.formatting import format_count, format_estimate, format_names, format_number, quote_text
from akaike.report.builders.ranking import collapse_minor_rows
from akaike.report.document import (
    DetailLevel,
    DocumentBlock,
    Paragraph,
    Plot,
    PlotAxis,
    PlotGrid,
    PlotSeries,
    Section,
    TableBlock,
    TableColumn,
    TableValue,
)
from akaike.report.number_formats import TEXT, WEIGHT

MIXTURE_LABEL, TRIMMED_LABEL, EMPIRICAL_LABEL = (
    "Weighted mixture",
    "Without negligible infinite means",
    "The claims themselves",
)
UNLIMITED_LABEL = "Mixture before policy limits"
_MAX_PLOTS, _MAX_KEY_FIGURES = 4, 2


def build_sections(analysis: RiskAnalysis, detail: DetailLevel) -> Iterator[Section]:
    blocks = [
        collapse_minor_rows(block, analysis.ranking) if isinstance(block, TableBlock) else block
        for block in _build_blocks(analysis, detail)
    ]
    figures = [
        (
            f"{'Cost of ' * bool(measure.layer)}{measure}, {describe_unit(analysis)}",
            format_estimate(_select_mixture(analysis, measure)[measure]),
        )
        for measure in analysis.prioritized_measures[:_MAX_KEY_FIGURES]
        if not (measure.is_unbounded and analysis.is_mean_unreliable)
    ]
    methods = "Tail figures come from the mixture of the fitted distributions, weighted by the model weights."
    yield Section(
        "Tail figures",
        blocks,
        headline=_describe_risk(analysis),
        key_figures=figures,
        methods=methods * (len(analysis.models) > 1),
    )


def _select_mixture(analysis: RiskAnalysis, measure: RiskMeasure) -> RiskValues:
    return analysis.trimmed_mixture if analysis.trimmed_mixture and measure.is_unbounded else analysis.mixture


def _describe_risk(analysis: RiskAnalysis) -> str:
    measure = next(filter(analysis.options.is_requested, analysis.prioritized_measures), None)
    if measure is None:
        return ""
    value, claims_per_year = _select_mixture(analysis, measure)[measure], analysis.options.claims_per_year
    sentence = f"{measure.description.replace('the', 'The', 1)} is {format_estimate(value)} {describe_unit(analysis)}"
    sentence += (
        f", or {format_estimate(claims_per_year * value)} a year" if claims_per_year and not measure.level else ""
    )
    if measure in analysis.before_limits:
        sentence += f" after policy limits ({format_estimate(analysis.before_limits[measure])} per claim before them)"
    elif analysis.count_limited_claims(measure):
        sentence += " before policy limits"
    if len(analysis.models) > 1:
        sentence += ", averaged over the models by weight"
    ranges = []
    if len(analysis.confidence_set) > 1 and not analysis.is_one_model:
        ranges.append(
            "the well-supported models give {} to {}".format(
                *(format_estimate(bound) for bound, _ in analysis.find_extremes(measure))
            )
        )
    if analysis.bootstrap and (interval := _get_interval(analysis, measure)):
        ranges.append("resampling gives a 95% interval of {} to {}".format(*map(format_estimate, interval)))
    range_sentence = f" Per claim, {', and '.join(ranges)}." if ranges else ""
    return f"{sentence}.{range_sentence} Main doubt: {_describe_main_caveat(analysis, measure)}."


def describe_unit(analysis: RiskAnalysis) -> str:
    return "per reported claim" if analysis.has_deductibles else "per claim"


def _get_interval(analysis: RiskAnalysis, measure: RiskMeasure) -> tuple[float, float] | None:
    bootstrap = analysis.bootstrap
    return bootstrap.trimmed_intervals.get(measure, bootstrap.intervals.get(measure)) if bootstrap else None


def _describe_main_caveat(analysis: RiskAnalysis, measure: RiskMeasure) -> str:
    leader = analysis.ranking.leader
    if measure.is_unbounded and analysis.is_mean_unreliable:
        return "the tail may be too heavy to have a mean"
    if leader.fit and leader.fit.misfit:
        return f"even the best model, {quote_text(leader.name)}, fits the claims badly"
    if analysis.is_one_model:
        return "the well-supported models are effectively one model"
    if extrapolation := analysis.describe_extrapolation(measure):
        return extrapolation
    if analysis.has_disagreement(measure):
        (_, low), (_, high) = analysis.find_extremes(measure)
        return f"the claims can hardly tell {quote_text(low)}, which gives the least, from {quote_text(high)}, the most"
    claims = format_count(analysis.likelihood_data.observations.n, "claim")
    return f"it rests on {claims}" + (
        "" if analysis.bootstrap else ", whose sampling error only resampling can measure"
    )


def _build_blocks(analysis: RiskAnalysis, detail: DetailLevel) -> Iterator[DocumentBlock]:
    yield _build_per_claim_table(analysis)
    if claims_per_year := analysis.options.claims_per_year:
        yield _build_annual_table(analysis, claims_per_year)
    plotted_measures = (
        analysis.prioritized_measures[:_MAX_PLOTS] if len(analysis.models) > 1 and detail > DetailLevel.BRIEF else ()
    )
    if plots := [plot for measure in plotted_measures if (plot := _build_plot(analysis, measure))]:
        yield PlotGrid(plots)
    if analysis.options.per_ground_up_loss:
        yield _build_ground_up_block(analysis)


def _build_rows(analysis: RiskAnalysis) -> list[tuple[str, float | None, RiskValues]]:
    rows: list[tuple[str, float | None, RiskValues]] = [(MIXTURE_LABEL, 1.0, analysis.mixture)]
    if analysis.before_limits:
        rows.append((UNLIMITED_LABEL, None, analysis.before_limits))
    if analysis.trimmed_mixture:
        rows.append((TRIMMED_LABEL, None, analysis.trimmed_mixture))
    if analysis.bootstrap:
        intervals = {
            measure: interval for measure in analysis.options.measures if (interval := _get_interval(analysis, measure))
        }
        for index, label in enumerate(("95% interval, from", "95% interval, to")):
            rows.append((label, None, {measure: interval[index] for measure, interval in intervals.items()}))
    rows += [(model.name, model.weight, analysis.values_by_model[model.name]) for model in analysis.models]
    return rows + [(EMPIRICAL_LABEL, None, analysis.empirical)] * bool(analysis.empirical)


def _build_table(
    title: str, measures: Sequence[RiskMeasure], rows: Sequence[tuple[str, float | None, RiskValues]], note: str
) -> TableBlock:
    columns = (
        TableColumn("Model", TEXT),
        TableColumn("Weight", WEIGHT),
        *(TableColumn(str(measure)) for measure in measures),
    )
    cells: list[Sequence[TableValue]] = [(name, weight, *map(values.get, measures)) for name, weight, values in rows]
    return TableBlock(title, columns, cells, note, highlighted_rows=[0])


def _build_per_claim_table(analysis: RiskAnalysis) -> TableBlock:
    notes = ["VaR is the loss that is exceeded with the remaining chance, and TVaR is the mean beyond it."]
    if analysis.has_deductibles:
        notes.append("Each figure is for the whole loss, given that it is above its deductible, over all the rows.")
    if len(analysis.likelihood_data.censored) or any(map(analysis.count_limited_claims, analysis.prioritized_measures)):
        notes.append("Policy limits apply to the cost of a layer. The other figures are for the uncapped loss.")
    if len(analysis.models) > 1:
        notes.append("The mixture's VaR comes from its own distribution, and is no average of the others.")
    if len(analysis.models) < len(analysis.ranking.models):
        notes.append("Fits that collapse to one distribution count once, so the weights differ from the ranking’s.")
    if analysis.trimmed_mixture:
        names = format_names(model.name for model in analysis.infinite_mean_models)
        notes.append(f"The mean is infinite under {names}, with negligible weight, and so for the mixture.")
    if analysis.bootstrap:
        notes.append("The interval allows for both sampling error and the choice of model.")
        if analysis.bootstrap.trimmed_intervals:
            notes.append("It leaves out a model with an infinite mean wherever that has negligible weight.")
    if extrapolated := [
        str(measure)
        for measure in analysis.prioritized_measures
        if measure.kind != "tvar" and analysis.describe_extrapolation(measure)
    ]:
        notes.append(f"An extrapolation beyond the data: {', '.join(extrapolated)}.")
    return _build_table(
        f"Figures {describe_unit(analysis)}", analysis.prioritized_measures, _build_rows(analysis), " ".join(notes)
    )


def _build_annual_table(analysis: RiskAnalysis, claims_per_year: float) -> TableBlock:
    measures = [measure for measure in analysis.prioritized_measures if not measure.level]
    rows = [
        (name, weight, {measure: claims_per_year * value for measure, value in values.items()})
        for name, weight, values in _build_rows(analysis)
    ]
    note = (
        "Expected losses, with no loading, inflation or aggregate terms. The number of claims is taken as known. "
        "The VaR of a year's total is not a multiple of one claim's, so none is given."
    )
    return _build_table(f"Cost a year, at {format_number(round(claims_per_year, 2))} claims", measures, rows, note)


def _build_ground_up_block(analysis: RiskAnalysis) -> DocumentBlock:
    if not analysis.has_deductibles:
        return Paragraph("There are no deductibles, so the figures above are already per ground-up loss.")
    if not analysis.ground_up:
        model_names = format_names(model.name for model in analysis.models_without_ground_up)
        return Paragraph(
            f"There are no figures per ground-up loss, because the fit of {model_names} says nothing about losses "
            "below the deductibles. To see the others', leave it out of the families."
        )
    rows = [(model.name, model.weight, analysis.ground_up[model.name]) for model in analysis.models]
    note = "These count the losses below the deductibles, which nobody saw. Do not multiply them by reported claims."
    return _build_table(
        "Figures per ground-up loss",
        analysis.prioritized_measures,
        [(MIXTURE_LABEL, 1.0, analysis.ground_up["mixture"]), *rows],
        note,
    )


def _build_plot(analysis: RiskAnalysis, measure: RiskMeasure) -> Plot | None:
    values = {
        model: analysis.values_by_model[model.name][measure] for model in analysis.models if not model.is_negligible
    }
    supported = [value for model, value in values.items() if model.in_confidence_set and math.isfinite(value)]
    # A model with no support may be out by orders of magnitude, and would compress the axis.
    plotted = {model: value for model, value in values.items() if value <= 4 * max(supported, default=-math.inf)}
    if len(plotted) < 2:
        return None
    series = [PlotSeries(model.name, [model.weight], [value], "points") for model, value in plotted.items()]
    if math.isfinite(mixture_value := analysis.mixture[measure]):
        series.append(PlotSeries("mixture", [0, analysis.models[0].weight], [mixture_value, mixture_value], "dashed"))
    omitted_names = [model.name for model in values if model not in plotted]
    note = f"Off the scale: {format_names(omitted_names)}." if omitted_names else ""
    return Plot(
        f"{measure} against weight",
        PlotAxis("Weight", includes_zero=True),
        PlotAxis(describe_unit(analysis).capitalize(), includes_zero=True),
        series,
        note,
    )
