"""The sections of a price: terms and annual loss, experience by year with live formulas, and sensitivity."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple

from akaike.analysis.aggregate.annual_loss import ANNUAL_FIELDS
from akaike.analysis.pricing import PricingAnalysis
from akaike.datasets.treaty import TreatyTerms
from akaike.formatting import format_count, format_estimate, format_list, format_number, format_percent, quote_text
from akaike.report.builders.experience import build_experience_blocks
from akaike.report.builders.ranking import collapse_minor_rows
from akaike.report.builders.risk import MIXTURE_LABEL
from akaike.report.document import (
    DetailLevel,
    ItemList,
    Section,
    TableBlock,
    TableColumn,
    TableValue,
)
from akaike.report.number_formats import INTEGER, PERCENT, SCORE, TEXT, WEIGHT, NumberFormat

_PROBABILITY = NumberFormat(format_percent, lambda _: '[>=0.9995]">99.9%";0.0%')


def build_sections(analysis: PricingAnalysis, detail: DetailLevel) -> Iterator[Section]:
    tables = [build_layer_table(analysis, index) for index in range(len(analysis.layers))]
    yield Section(
        "Price",
        [ItemList(_list_terms(analysis)), *_build_tower_tables(analysis), *tables],
        headline=_describe_price(analysis),
        key_figures=_list_key_figures(analysis),
        methods=(
            "Losses and reporting thresholds were trended together, and the thresholds were treated as left "
            "truncation. Annual counts were fitted per unit of exposure, allowing for each year's threshold. "
            "The annual loss distribution is the Akaike-weighted mixture of each model's compound distribution. "
            + _describe_count_methods(analysis)
        ),
    )
    yield Section("Experience", list(build_experience_blocks(analysis, detail)))
    yield Section("Price sensitivity", [_build_sensitivity_table(analysis), _build_count_table(analysis)])


def _describe_count_methods(analysis: PricingAnalysis) -> str:
    best, *others = analysis.annual.count_fits[analysis.ranking.leader.name].models
    name = "negative binomial" if best.size else "Poisson"
    text = (
        f"Poisson and negative binomial counts were weighted by AIC, and the {name} ranked first."
        if others
        else f"Counts were {name}."
    )
    if resample_count := analysis.data.options.bootstrap:
        text += f" Intervals are percentiles of {resample_count:,} bootstrap resamples, each refitted and reweighted."
    return text


def _describe_price(analysis: PricingAnalysis) -> str:
    annual, tower = analysis.annual, analysis.annual.tower
    subject = f"the tower of {len(analysis.layers)} layers" if tower else str(analysis.layers[0])
    mean, premium = (tower.mean, tower.premium) if tower else (annual.mixture[0].mean, annual.mixture[0].premium)
    text = f"The expected loss to {subject} in {analysis.data.pricing_year} is {format_estimate(mean)}"
    text += ", averaged over the models by weight." if len(analysis.models) > 1 else "."
    if not math.isclose(mean, premium):
        text += f" Net of reinstatement premiums, the pure premium is {format_estimate(premium)}."
    (low, _), (high, _) = analysis.find_model_range(0)
    if not tower and low < mean < high:
        text += f" The well-supported models give {format_estimate(low)} to {format_estimate(high)}."
    intervals = tower.intervals if tower else annual.intervals[0] if annual.intervals else {}
    if "mean" in intervals:
        text += " Resampling gives a 95% interval of {} to {}.".format(*map(format_estimate, intervals["mean"]))
    leader = analysis.ranking.leader
    if annual.count_fits[leader.name].models[0].size:
        text += " The annual counts vary more than a Poisson's, which widens the annual spread."
    if leader.fit and leader.fit.misfit:
        return f"{text} Main caveat: even the best model, {quote_text(leader.name)}, fits the losses badly."
    titles = [caveat.title for caveat in analysis.collect_caveats()]
    return f"{text} Main caveat: {titles[0][0].lower()}{titles[0][1:]}." if titles else text


def _list_key_figures(analysis: PricingAnalysis) -> list[tuple[str, str]]:
    annual = analysis.annual.mixture[0]
    if tower := analysis.annual.tower:
        burning_cost = sum(cost.annual_cost for cost in analysis.burning_costs)
        values = {"Expected annual loss": tower.mean, "Pure premium": tower.premium, "Burning cost": burning_cost}
    else:
        values = {
            "Expected annual loss": annual.mean,
            f"Annual VaR {100 * analysis.data.options.level:.14g}%": annual.var,
            "Burning cost": analysis.burning_costs[0].annual_cost,
        }
    if any(treaty.has_aggregate_terms for treaty in analysis.data.options.treaties):
        values["Burning cost before aggregate terms"] = values.pop("Burning cost")
    return [(label, format_estimate(value)) for label, value in values.items()]


def _describe_treaty(treaty: TreatyTerms) -> str:
    terms = []
    if treaty.aggregate_deductible:
        terms.append(f"aggregate deductible {format_number(treaty.aggregate_deductible)}")
    if treaty.reinstatements is not None:
        count = treaty.reinstatements
        text = format_count(int(count), "reinstatement") if count < math.inf else "unlimited reinstatements"
        terms.append(f"{text} at {100 * treaty.reinstatement_rate:.6g}%" if count else text)
    if treaty.annual_limit < math.inf:
        terms.append(f"at most {format_number(treaty.annual_limit)} a year")
    return f"{treaty.layer}; {'; '.join(terms) or 'no aggregate terms'}."


def _list_terms(analysis: PricingAnalysis) -> list[tuple[str, str]]:
    data, table = analysis.data, analysis.data.table
    trend = f"{100 * (data.trend or 0):.6g}% a year"
    if data.index_base:
        base_year = data.index_base[0]
        trend = f"The index up to {base_year:.0f}" + (f", then {trend}" if base_year < data.pricing_year else "")
    thresholds = format_list(map(format_number, sorted(set(table.thresholds.tolist()))), conjunction="or")
    threshold_text = f", above a reporting threshold of {thresholds}" if table.thresholds.any() else ""
    items = [("Layer", _describe_treaty(treaty)) for treaty in data.options.treaties]
    items += [
        ("Pricing year", f"{data.pricing_year}, with {table.exposure_name} of {format_number(data.options.exposure)}."),
        ("Data", f"{data.losses.n:,} losses from {table.years[0]:.0f} to {table.years[-1]:.0f}{threshold_text}."),
        ("Trend", f"{trend}, on losses and thresholds."),
    ]
    if data.options.policy_limits is not None:
        items.append(("Policy limits", "Applied to each trended loss. The limits themselves are not trended."))
    return items


def build_layer_table(analysis: PricingAnalysis, index: int) -> TableBlock:
    """The first three columns are the name, the weight and the mean."""
    annual, level = analysis.annual, f"{100 * analysis.data.options.level:.14g}%"
    columns = [
        TableColumn("Model", TEXT),
        TableColumn("Weight", WEIGHT),
        *map(TableColumn, ("Mean", "SD", f"VaR {level}", f"TVaR {level}")),
        TableColumn("Attaches", _PROBABILITY),
        TableColumn("Exhausts", _PROBABILITY),
        TableColumn("Premium"),
    ]
    rows: list[Sequence[TableValue]] = [(MIXTURE_LABEL, 1.0, *astuple(annual.mixture[index]))]
    for end, label in enumerate(("95% interval, from", "95% interval, to") if annual.intervals else ()):
        bounds = (annual.intervals[index].get(field, (None, None))[end] for field in ANNUAL_FIELDS)
        rows.append((label, None, *bounds))
    if analysis.means_before_limits:
        blanks = [None] * (len(ANNUAL_FIELDS) - 1)
        rows.append(("Before policy limits", None, analysis.means_before_limits[index], *blanks))
    rows += [(model.name, model.weight, *astuple(annual.by_model[model.name][index])) for model in analysis.models]
    if analysis.data.options.treaties[index].annual_limit == math.inf:  # nothing to exhaust
        column = 2 + ANNUAL_FIELDS.index("exhaustion_probability")
        rows = [(*row[:column], None, *row[column + 1 :]) for row in rows]
    note = (
        "After aggregate terms, with no loading for expenses or risk. Attaches and Exhausts are the probabilities "
        "that the year's loss is above 0 and at the annual limit. The premium is net of reinstatement premiums."
    )
    if len(analysis.models) < len(analysis.ranking.models):
        note += " Fits that collapse to one distribution count once, so these weights differ from the ranking's."
    if annual.intervals:
        note += " The interval allows for sampling error and the choice of model, but not for error in the trend."
    table = TableBlock(f"Annual loss to {analysis.layers[index]}", columns, rows, note, highlighted_rows=[0])
    return collapse_minor_rows(table, analysis.ranking)


def _build_tower_tables(analysis: PricingAnalysis) -> Iterator[TableBlock]:
    if len(analysis.layers) == 1:
        return
    rows: list[Sequence[TableValue]] = [
        (str(layer), loss.mean, loss.premium, loss.premium / layer.width or None, loss.sd, loss.var)
        for layer, loss in zip(analysis.layers, analysis.annual.mixture, strict=True)
    ]
    note = "The layers overlap, so they are alternatives and have no total."
    if tower := analysis.annual.tower:
        spread = (tower.annual.sd, tower.annual.var) if tower.annual else (None, None)
        rows.append(("Tower", tower.mean, tower.premium, None, *spread))
        note = (
            ""
            if tower.annual
            else "The tower's SD and VaR are given only for contiguous layers with no aggregate terms."
        )
    columns = [TableColumn("Layer", TEXT), TableColumn("Mean"), TableColumn("Premium")]
    columns += [TableColumn("Rate on line", PERCENT), TableColumn("SD"), TableColumn("VaR")]
    yield TableBlock("Layers", columns, rows, note, highlighted_rows=[len(rows) - 1] if tower else ())


def _build_sensitivity_table(analysis: PricingAnalysis) -> TableBlock:
    loss_count, base_means = analysis.data.losses.n, [loss.mean for loss in analysis.annual.mixture]
    cases: list[tuple[str, int, Sequence[float] | None]] = [("As priced", loss_count, base_means)]
    for scenario in analysis.scenarios:
        trend = f"Trend {abs(100 * scenario.trend_shift):g} points {'higher' if scenario.trend_shift > 0 else 'lower'}"
        label = trend if scenario.trend_shift else f"Threshold at least {format_number(scenario.min_threshold)}"
        cases.append((label, scenario.loss_count, scenario.means))
    if len(analysis.models) > 1:
        ranges = [analysis.find_model_range(index) for index in range(len(base_means))]
        for end, label in enumerate(("Lowest model in the 95% set", "Highest model in the 95% set")):
            cases.append((label, loss_count, [extremes[end][0] for extremes in ranges]))
    columns = [TableColumn("Assumption", TEXT), TableColumn("Losses", INTEGER)]
    for layer in analysis.layers:
        columns += [TableColumn(str(layer)), TableColumn("Change", PERCENT)]
    rows = []
    for label, count, means in cases:
        pairs = zip(means or [math.nan] * len(base_means), base_means, strict=True)
        cells = (cell for mean, base in pairs for cell in (mean, mean / base - 1 if base else None))
        rows.append((label, count, *cells))
    note = (
        "The mixture's expected annual loss, with every model refitted and reweighted. A threshold is at the pricing "
        "year's level. A blank row cannot be priced, as when every trended threshold rises above the attachment."
    )
    return TableBlock("Sensitivity to trend, threshold and model", columns, rows, note, highlighted_rows=[0])


def _build_count_table(analysis: PricingAnalysis) -> TableBlock:
    leader, exposure = analysis.ranking.leader, analysis.data.options.exposure
    models = analysis.annual.count_fits[leader.name].models
    columns = [TableColumn("Count model", TEXT), TableColumn("AIC", SCORE), TableColumn("Weight", WEIGHT)]
    columns += [TableColumn("Rate"), TableColumn("Expected count"), TableColumn("Size")]
    rows = [
        (
            model.name.replace("_", " ").capitalize(),
            model.aic,
            model.weight if model.size or model.k == 1 or len(models) == 1 else None,
            model.rate,
            model.rate * exposure,
            model.size,
        )
        for model in models
    ]
    note = (
        f"Losses above {format_estimate(analysis.adjusted.counts.thresholds.min())} per unit of exposure, and in "
        f"{analysis.data.pricing_year}, under the severity model {quote_text(leader.name)}. Each severity model has "
        "its own count fit. A negative binomial with no size has collapsed to the Poisson, and counts as it."
    )
    return TableBlock("Number of losses", columns, rows, note)
