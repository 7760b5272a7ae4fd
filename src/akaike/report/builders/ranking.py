"""The ranking table, which worksheet functions also return, and the blocks that derive from it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from operator import attrgetter, itemgetter

import numpy as np

from akaike.core.criteria import TIC, get_criterion
from akaike.core.ranking import Ranking
from akaike.formatting import format_count, format_list, format_number, format_percent, quote_text
from akaike.pipeline.comparison import Comparison
from akaike.report import formulas
from akaike.report.colours import MINOR_COLOUR
from akaike.report.document import (
    DetailLevel,
    Paragraph,
    RankingTable,
    Section,
    TableBlock,
    TableColumn,
    WeightChart,
    Workings,
)
from akaike.report.number_formats import (
    ESTIMATE,
    GENERAL,
    INTEGER,
    RATIO,
    SCORE,
    TEXT,
    WEIGHT,
    NumberFormat,
    format_weight,
)

_MAX_LISTED_MODELS = 12
_MIN_LEADERS, _MAX_BRIEF_LEADERS, _MAX_LEADERS, _MAX_JOURNAL_ROWS = 5, 10, 25, 500
_SCORE_TOLERANCE = 0.005
_ONE_DECIMAL = NumberFormat("{:z,.1f}".format, lambda _: "#,##0.0")
_JOURNAL_KEYS = ("name", "k", "trace", "loglik", "score", "delta", "weight")
_FORMULAS = {
    "AIC": "−2 log L + 2k",
    "AICc": "−2 log L + 2k + 2k(k + 1)/(n − k − 1)",
    "BIC": "−2 log L + k ln n",
    "QAIC": "−2 log L/ĉ + 2k",
    "QAICc": "−2 log L/ĉ + 2k + 2k(k + 1)/(n − k − 1)",
    "TIC": "−2 log L + 2 tr(J⁻¹K)",
}
# Spreadsheets round the difference of two large, nearly equal numbers to 0.
_MAX_WORKINGS_SCORE = 1e6
# Short and ASCII, for a narrow console with any code page.
_BRIEF_HEADINGS = {"loglik": "logLik", "delta": "Delta", "cumulative_weight": "Cum.", "in_confidence_set": "95% set"}
_DETAIL_KEYS = ("relative_likelihood", "evidence_ratio")


def count_leaders(ranking: Ranking, max_count: int = _MAX_LEADERS) -> int:
    """The number of models to show in full: those with some weight, and never all but one."""
    count = min(max(sum(not model.is_negligible for model in ranking.models), _MIN_LEADERS), max_count)
    return count if len(ranking.models) - count > 1 else len(ranking.models)


def collapse_minor_rows(table: TableBlock, ranking: Ranking, row_names: Sequence[object] | None = None) -> TableBlock:
    """Mark the rows of models that are not leaders. `row_names` is each row's model; by default, its first cell."""
    minor_names = {model.name for model in ranking.models[count_leaders(ranking) :]}
    names = row_names or [row[0] for row in table.rows]
    if not (minor_rows := {index for index, name in enumerate(names) if name in minor_names}):
        return table
    label = f"{format_count(len(minor_names.intersection(names)), 'more model')}, with little weight"
    return replace(table, minor_rows=minor_rows, minor_label=label)


def _compute_scores(ranking: Ranking, c_hat: float | None) -> np.ndarray | None:
    """Recompute the scores from the log-likelihoods and k, or return None if an input is unknown."""
    criterion, candidates = get_criterion(ranking.criterion), ranking.candidates
    lacks_constant = (criterion.needs_n and ranking.n is None) or (criterion.is_quasi and c_hat is None)
    if lacks_constant or np.isnan(candidates.loglik + candidates.k).any():
        return None
    return -2 * candidates.loglik / (c_hat or 1) + criterion.compute_penalty(candidates.k, np.array(ranking.n or 1.0))


def _is_reproducible(ranking: Ranking) -> bool:
    """Whether the scores follow from the other columns. Scores from the source may have been rounded."""
    if ranking.leader.fit:
        return True
    scores = _compute_scores(ranking, ranking.c_hat)
    return scores is not None and np.allclose(scores, ranking.scores, rtol=0, atol=0.2)


def _counts_c_hat(ranking: Ranking) -> bool:
    """Whether the penalty uses k + 1, which a table must then show."""
    return get_criterion(ranking.criterion).is_quasi and bool(
        np.isfinite(ranking.candidates.k).all() and np.isnan(ranking.candidates.min_k).all()
    )


def _select_score_format(ranking: Ranking) -> NumberFormat:
    """Two decimals, unless the source gives its differences more precisely than its scores."""
    scores = ranking.scores
    if not np.allclose(scores - scores[0], ranking.deltas, rtol=0, atol=_SCORE_TOLERANCE):
        for decimals, number_format in enumerate((INTEGER, _ONE_DECIMAL)):
            if (scores.round(decimals) == scores).all():
                return number_format
    return SCORE


def _describe_formula(ranking: Ranking) -> str:
    criterion = ranking.criterion
    if np.isnan(ranking.scores).any():
        return f"The differences in {criterion} are as given in the source."
    if _select_score_format(ranking) is not SCORE:
        return f"{criterion} is rounded as in the source, which gives the differences with more digits."
    if not _is_reproducible(ranking):
        return f"{criterion} is as given in the source."
    if not (ranking.c_hat and _counts_c_hat(ranking)):
        return f"{criterion} = {_FORMULAS[criterion]}."
    # The caption's four digits may be too few to reproduce two decimals of a large score.
    max_deviance = 2 * np.abs(ranking.candidates.loglik).max()
    c_hat = next(
        rounded
        for digits in range(4, 18)
        if abs(1 / (rounded := float(f"{ranking.c_hat:.{digits}g}")) - 1 / ranking.c_hat) * max_deviance
        <= _SCORE_TOLERANCE
    )
    return f"{criterion} = {_FORMULAS[criterion].replace('k', 'K')}, where ĉ = {c_hat}."


def _describe_constants(ranking: Ranking) -> list[str]:
    constants = [f"n = {format_number(ranking.n)}"] if ranking.n is not None else []
    return constants + ([f"ĉ = {ranking.c_hat:.4g}"] if ranking.c_hat is not None else [])


def build_ranking_table(comparison: Comparison, detail: DetailLevel = DetailLevel.FULL) -> RankingTable:
    """Omits a column that is empty for every model."""
    criterion, models = comparison.criterion, comparison.models
    columns = [
        TableColumn("Rank", GENERAL, "rank", is_essential=True),
        TableColumn("Model", TEXT, "name", is_essential=True),
        TableColumn("Log-likelihood", SCORE, "loglik"),
        TableColumn("k", GENERAL, "k", "the number of estimated parameters"),
        TableColumn(
            criterion, _select_score_format(comparison), "score", "the score; lower is better", is_essential=True
        ),
        TableColumn(f"Δ{criterion}", SCORE, "delta", "the score less the lowest", is_essential=True),
        TableColumn("Relative likelihood", WEIGHT, "relative_likelihood", "exp(−Δ/2)"),
        TableColumn("Weight", WEIGHT, "weight", "a model's share of the support", is_essential=True),
        TableColumn("Cumulative weight", WEIGHT, "cumulative_weight"),
        TableColumn("Evidence ratio", RATIO, "evidence_ratio", "how many times more support the leader has"),
        TableColumn(
            "In 95% set", GENERAL, "in_confidence_set", "among the leaders that together reach 95% of the weight"
        ),
    ]
    columns = [column for column in columns if any(getattr(model, column.key) is not None for model in models)]
    if criterion == TIC.name:
        columns.append(TableColumn("tr(J⁻¹K)", ESTIMATE, "trace", "the estimated optimism, which replaces k"))
    if detail is DetailLevel.BRIEF:
        columns = [
            replace(column, heading=_BRIEF_HEADINGS.get(column.key, column.heading))
            for column in columns
            if column.key not in _DETAIL_KEYS
        ]
    if _counts_c_hat(comparison):
        k_column = TableColumn("K", GENERAL, "k", "the number of estimated parameters, including ĉ")
        columns = [k_column if column.key == "k" else column for column in columns]
        models = tuple(model._replace(k=(model.k or 0) + 1) for model in models)
    rows = list(
        map(attrgetter(*("trace.value" if column.key == "trace" else column.key for column in columns)), models)
    )
    return RankingTable("", columns, rows, highlighted_rows=range(sum(model.rank == 1 for model in models)))


def build_ranking_section(comparison: Comparison, detail: DetailLevel) -> Section:
    is_brief, models = detail is DetailLevel.BRIEF, comparison.models
    leader_count = count_leaders(comparison, _MAX_BRIEF_LEADERS if is_brief else _MAX_LEADERS)
    table = replace(
        build_ranking_table(comparison, detail),
        note=_describe_ranking(comparison),
        minor_rows=range(leader_count, len(models)),
        minor_label=_describe_remainder(comparison, leader_count),
    )
    if is_brief:
        if _counts_c_hat(comparison):
            table = replace(table, note=f"{table.note} K counts ĉ as a parameter.")
        return Section("", [replace(table, note=table.note.replace("ĉ", "c-hat"))], "ranking")
    legend = " ".join(f"{column.heading}: {column.description}." for column in table.columns if column.description)
    return Section("Ranking", [table, Paragraph(f"{_describe_formula(comparison)} {legend}", "note")], "ranking")


def _describe_remainder(ranking: Ranking, start: int) -> str:
    if not (others := ranking.models[start:]):
        return ""
    weight = format_percent(sum(model.weight for model in others))
    names = f" ({format_list(model.name for model in others)})" if len(others) <= _MIN_LEADERS else ""
    return f"{format_count(len(others), 'more model')}{names}, with {weight} of the weight together"


def build_journal_table(comparison: Comparison, table: TableBlock, definition: str, subject: str) -> TableBlock:
    """Select the columns of the ranking `table` that journals print. `definition` explains the model labels."""
    indices = [index for key in _JOURNAL_KEYS for index, column in enumerate(table.columns) if column.key == key]
    columns = [table.columns[index] for index in indices]
    constants = f" ({', '.join(items)})" if (items := _describe_constants(comparison)) else ""
    notes = [re.sub(r"\bk\b|(?<=2)k", "K", _describe_formula(comparison)), definition]
    notes += [f"K is {column.description}." for column in columns if column.key == "k"]
    collapsed = [model.name for model in comparison.models[:_MAX_JOURNAL_ROWS] if model.limit]
    if collapsed:
        notes.append(f"The maximum is at a boundary of the parameter space for {format_list(collapsed)}.")
    if comparison.excluded:
        notes.append(f"Left out, with no score: {format_list(model.name for model in comparison.excluded)}.")
    return TableBlock(
        f"{subject and f'{subject}. '}Models ranked by {comparison.criterion}{constants}",
        [replace(column, heading="K") if column.key == "k" else column for column in columns],
        list(map(itemgetter(*indices), table.rows)),
        " ".join(filter(None, notes)),
        minor_rows=range(_MAX_JOURNAL_ROWS, len(table.rows)),
        minor_label=_describe_remainder(comparison, _MAX_JOURNAL_ROWS),
    )


def build_export_table(comparison: Comparison, table: TableBlock, names: Sequence[str]) -> TableBlock:
    """Extend the ranking `table` with full `names`, n and c-hat, and a row for each excluded model."""
    n = round(comparison.n) if comparison.n and comparison.n % 1 == 0 else comparison.n
    constants = {name: value for name, value in (("n", n), ("c-hat", comparison.c_hat)) if value is not None}
    columns = [*table.columns, *(TableColumn(name, GENERAL) for name in constants)]
    rows = [
        (rank, name, *values, *constants.values()) for name, (rank, _, *values) in zip(names, table.rows, strict=True)
    ]
    if comparison.excluded:
        rows = [(*row, None) for row in rows]
        rows += [(None, model.name, *[None] * (len(columns) - 2), model.reason) for model in comparison.excluded]
        columns.append(TableColumn("Excluded because", TEXT))
    return TableBlock("", columns, rows)


def list_key_figures(comparison: Comparison) -> list[tuple[str, str]]:
    models, rivals = comparison.models, comparison.distinct.models[1:]
    figures = [("Weight of the leader", format_percent(comparison.leader.weight))]
    if rivals:
        figures.append((f"Lead in {comparison.criterion}", SCORE.format_number(rivals[0].delta)))
        figures.append(
            ("Models in the 95% set", f"{sum(model.in_confidence_set for model in models):,} of {len(models):,}")
        )
    if comparison.n is not None:
        figures.append(("Observations", format_number(comparison.n)))
    if comparison.c_hat is not None:
        figures.append(("Overdispersion, ĉ", f"{comparison.c_hat:.4g}"))
    return figures


def _describe_ranking(comparison: Comparison) -> str:
    models = comparison.models
    clauses = [f"{format_count(len(models), 'model')} ranked by {comparison.criterion}"]
    clauses += _describe_constants(comparison)
    text = "; ".join([*clauses, f"{sum(model.in_confidence_set for model in models):,} in the 95% set."])
    if (total := sum(Decimal(f"{model.weight:.4f}") for model in models)) != 1:
        text += f" The weights as shown add up to {total} because of rounding. Unrounded, they add up to 1."
    return text


def list_charted_names(comparison: Comparison) -> list[str]:
    return [model.name for model in comparison.models[: count_leaders(comparison, _MAX_BRIEF_LEADERS)]]


def build_weight_chart(comparison: Comparison, colours: Mapping[str, str]) -> WeightChart:
    models, count = comparison.models, len(list_charted_names(comparison))
    bars = [(model.name, model.weight, colours[model.name]) for model in models[:count]]
    if not (others := models[count:]):
        return WeightChart("Weight of each model", bars, count)
    bars.append((f"The other {len(others):,} models", sum(model.weight for model in others), MINOR_COLOUR))
    return WeightChart("Weight of the leading models", bars, count)


def _count_listed(comparison: Comparison) -> int:
    return count_leaders(comparison, _MAX_LISTED_MODELS)


def build_sensitivity_sections(comparison: Comparison) -> Iterator[Section]:
    if not (removals := comparison.removals):
        return
    leader = comparison.leader
    introduction = Paragraph(
        f"With every model in the set, {quote_text(leader.name)} has a weight of {format_weight(leader.weight)}. "
        "Taking out a rival raises it, though no model fits any better than before."
    )
    columns = (TableColumn("Rival removed", TEXT), TableColumn("Leader's weight", WEIGHT), TableColumn("Rise", WEIGHT))
    rows = [
        (removal.rival, removal.leader_weight, removal.gain) for removal in removals[: _count_listed(comparison) - 1]
    ]
    note = ""
    if omitted_count := len(removals) - len(rows):
        note = f"Removing any one of the other {format_count(omitted_count, 'rival')} raises it no further."
    table = TableBlock("", columns, rows, note)
    yield Section("The leader's weight if a rival is removed", [introduction, table], "main")
    if len(comparison.alternatives) > 1:
        yield Section("Weights under each criterion", [_build_criteria_table(comparison)], "main")


def _build_criteria_table(comparison: Comparison) -> TableBlock:
    """Lists the first models, and each criterion's leader whatever its rank."""
    models, alternatives = comparison.models, comparison.alternatives
    leader_indices = {min(alternative.leader_indices) for alternative in alternatives}
    indices = sorted(leader_indices.union(range(_count_listed(comparison))))
    return TableBlock(
        "",
        [TableColumn("Model", TEXT), *(TableColumn(alternative.criterion, WEIGHT) for alternative in alternatives)],
        [(models[index].name, *(alternative.weights[index] for alternative in alternatives)) for index in indices],
        "Each criterion's leader is in bold. The criteria differ only in the penalty for a parameter.",
        bold_cells={
            (row_index, column_index)
            for row_index, model_index in enumerate(indices)
            for column_index, alternative in enumerate(alternatives, start=1)
            if model_index in alternative.leader_indices
        },
    )


def build_workings(comparison: Comparison) -> Workings:
    models, criterion = comparison.models, comparison.criterion
    if not np.isnan(comparison.candidates.delta).all() or (np.abs(comparison.scores) > _MAX_WORKINGS_SCORE).any():
        return Workings(models, f"Δ{criterion} in the full set", comparison.deltas.tolist(), None, {})
    formula = formulas.SCORE_FORMULAS.get(criterion) if np.isnan(comparison.candidates.score).all() else None
    constants = {name: getattr(comparison, name) for name in ("n", "c_hat") if formula and f"{{{name}}}" in formula}
    return Workings(models, criterion, [model.score or 0 for model in models], formula, constants)
