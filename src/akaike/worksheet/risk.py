"""Worksheet functions for risk measures. The mixture's value comes first, so that a single cell shows it."""

import math
from typing import Annotated

from akaike.datasets.analysis_options import AnalysisOptions, Layer, RiskMeasure
from akaike.errors import AkaikeError
from akaike.report.document import TableColumn
from akaike.worksheet.claims import (
    EXAMPLE_LOSSES,
    AmountsArgument,
    DeductiblesArgument,
    FamiliesArgument,
    LimitBasisArgument,
    LimitsArgument,
    LossesArgument,
    fit_losses,
    list_parse_notes,
)
from akaike.worksheet.ranges import NumericRange, RangeArgument, read_number, read_text
from akaike.worksheet.registry import worksheet_function
from akaike.worksheet.tables import stack_blocks
from akaike.worksheet.values import BLANK, Rows
lazy from akaike.analysis.increased_limits import get_increased_limits
lazy from akaike.analysis.risk.analysis import get_risk_analysis
lazy from akaike.report.builders.increased_limits import build_factor_table
lazy from akaike.report.builders.risk import (
    EMPIRICAL_LABEL,
    MIXTURE_LABEL,
    TRIMMED_LABEL,
    UNLIMITED_LABEL,
    describe_unit,
)

type LevelArgument = Annotated[float | None, "A probability, such as 0.995."]
type WidthArgument = Annotated[RangeArgument, 'The most that the layer pays: the 200 of 200 xs 50. Or "unlimited".']
_EXAMPLE_OPTIONS = '100,5000,"gamma,lognormal"'


def _require_number(number: float | None, name: str) -> float:
    if number is None:
        raise AkaikeError("it is blank", "Enter a number").add_location(f"Argument {name}")
    return number


def read_layer(width: RangeArgument, attachment: float | None) -> Layer:
    is_unlimited = (read_text(width.rows) or "").casefold() == "unlimited"
    width_value = math.inf if is_unlimited else _require_number(read_number(width.rows), "width")
    return Layer(width_value, _require_number(attachment, "attachment"))


def _build_risk_table(
    measure: RiskMeasure,
    losses: LossesArgument,
    deductibles: DeductiblesArgument,
    limits: LimitsArgument,
    families: FamiliesArgument,
    amounts: AmountsArgument,
    limit_basis: LimitBasisArgument,
) -> Rows:
    settings = {"families": families, "analysis_options": AnalysisOptions.from_measure(measure)}
    comparisons = fit_losses(losses, deductibles, limits, None, amounts, limit_basis, **settings)
    to_cell, blocks = TableColumn("").to_cell, []
    for comparison in comparisons:
        analysis = get_risk_analysis(comparison)
        rows: Rows = [
            [to_cell(analysis.mixture[measure]), f"{MIXTURE_LABEL}: {measure}, {describe_unit(analysis)}", "Weight"]
        ]
        if measure in analysis.before_limits:
            rows.append([to_cell(analysis.before_limits[measure]), UNLIMITED_LABEL])
        if analysis.trimmed_mixture and measure.is_unbounded:
            rows.append([analysis.trimmed_mixture[measure], TRIMMED_LABEL])
        rows += [
            [to_cell(analysis.values_by_model[model.name][measure]), model.name, model.weight]
            for model in analysis.models
        ]
        if measure in analysis.empirical:
            rows.append([analysis.empirical[measure], EMPIRICAL_LABEL])
        caveats = [
            caveat for caveat in analysis.collect_caveats() if measure.is_unbounded or caveat.code != "infinite-moment"
        ]
        rows += [[BLANK, caveat.full_text] for caveat in caveats]
        rows += [[BLANK, f"Excluded: {model.name}, because {model.reason}."] for model in comparison.excluded]
        if comparison.leader.fit and (misfit := comparison.leader.fit.misfit):
            rows.append([BLANK, f"Even the leader fits badly: {misfit}."])
        blocks.append(rows + [[BLANK, note] for note in list_parse_notes(comparison)])
    return stack_blocks(comparisons, blocks)


@worksheet_function(
    name="LOSS_VAR", category="Decisions", example=f"=LOSS_VAR({EXAMPLE_LOSSES},0.9,{_EXAMPLE_OPTIONS})"
)
def compute_loss_var(
    losses: LossesArgument,
    level: LevelArgument,
    deductibles: DeductiblesArgument = None,
    limits: LimitsArgument = None,
    families: FamiliesArgument = None,
    amounts: AmountsArgument = None,
    limit_basis: LimitBasisArgument = None,
) -> Rows:
    """Returns the value at risk of one reported claim: first for the weighted mixture of the fitted distributions,
    then for each."""
    measure = RiskMeasure("var", _require_number(level, "level"))
    return _build_risk_table(measure, losses, deductibles, limits, families, amounts, limit_basis)


@worksheet_function(
    name="LOSS_TVAR", category="Decisions", example=f"=LOSS_TVAR({EXAMPLE_LOSSES},0.9,{_EXAMPLE_OPTIONS})"
)
def compute_loss_tvar(
    losses: LossesArgument,
    level: LevelArgument,
    deductibles: DeductiblesArgument = None,
    limits: LimitsArgument = None,
    families: FamiliesArgument = None,
    amounts: AmountsArgument = None,
    limit_basis: LimitBasisArgument = None,
) -> Rows:
    """Returns the mean of a reported claim beyond its value at risk: first for the weighted mixture of the fitted
    distributions, then for each."""
    measure = RiskMeasure("tvar", _require_number(level, "level"))
    return _build_risk_table(measure, losses, deductibles, limits, families, amounts, limit_basis)


@worksheet_function(
    name="LAYER_COST", category="Decisions", example=f"=LAYER_COST({EXAMPLE_LOSSES},2000,1000,{_EXAMPLE_OPTIONS})"
)
def compute_layer_cost(
    losses: LossesArgument,
    width: WidthArgument,
    attachment: Annotated[float | None, "The ground-up loss at which it starts to pay: the 50 of 200 xs 50."],
    deductibles: DeductiblesArgument = None,
    limits: LimitsArgument = None,
    families: FamiliesArgument = None,
    amounts: AmountsArgument = None,
    limit_basis: LimitBasisArgument = None,
) -> Rows:
    """Returns what a layer is expected to pay per reported claim: first for the weighted mixture of the fitted
    distributions, then for each."""
    measure = RiskMeasure("layer_cost", layer=read_layer(width, attachment))
    return _build_risk_table(measure, losses, deductibles, limits, families, amounts, limit_basis)


@worksheet_function(
    name="COMPUTE_ILF", category="Decisions", example=f"=COMPUTE_ILF({EXAMPLE_LOSSES},{{1000;2500;5000}})"
)
def compute_ilf(
    losses: LossesArgument,
    limits: Annotated[NumericRange, "The limits to price. The first is the base limit, whose factor is 1."],
    deductibles: DeductiblesArgument = None,
    policy_limits: LimitsArgument = None,
    families: FamiliesArgument = None,
    amounts: AmountsArgument = None,
    limit_basis: LimitBasisArgument = None,
) -> Rows:
    """Returns the limited expected value and increased-limit factor at each limit, for the weighted mixture of the
    fitted distributions, with the range across models."""
    ilf_limits = tuple(limits.nonblank_values.tolist())
    if not ilf_limits:
        raise AkaikeError("it is blank", "Enter the limits to price").add_location("Argument limits")
    settings = {"families": families, "analysis_options": AnalysisOptions(ilf=ilf_limits)}
    comparisons = fit_losses(losses, deductibles, policy_limits, None, amounts, limit_basis, **settings)
    blocks: list[Rows] = []
    for comparison in comparisons:
        analysis = get_increased_limits(comparison)
        table = build_factor_table(analysis)
        notes = [
            table.note,
            *(caveat.full_text for caveat in analysis.collect_caveats()),
            *list_parse_notes(comparison),
        ]
        rows: Rows = [*map(list, table.to_cells())]
        blocks.append(rows + [[BLANK, note] for note in notes])
    return stack_blocks(comparisons, blocks)
