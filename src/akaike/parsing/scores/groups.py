"""Names each model, and splits a table that holds several comparisons."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_names
from akaike.parsing.cells import guess_number, is_missing_marker, is_text, is_value, normalize_label
from akaike.parsing.score_headings import FIT_ROLES, ScoreRole
from akaike.parsing.scores.header import ScoreTableColumn, find_coefficient_span
from akaike.parsing.scores.layout import ScoreTableLayout
from akaike.parsing.scores.sections import find_section_titles

_DISTRIBUTION = re.compile(
    r"(?i)poisson|binom|gauss|normal|gamma|weibull|pareto|tweedie|logit|probit|\b(log|identity|nb|zip|zinb|glmm?|gam)\b"
)
_INDICATOR = re.compile(r"(?i)[-+x✓✔yn01]|yes|no|true|false|na")
_STEP_PREFIXES = {"Single term deletions": "without", "Single term additions": "with"}
_ROW_NUMBER = re.compile(r"(?:Row )?\d+")
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class ModelGroup:
    label: str
    rows: list[int]
    names: list[str]
    name_columns: tuple[ScoreTableColumn, ...]
    group_columns: tuple[ScoreTableColumn, ...]


def split_model_groups(table: ScoreTableLayout) -> list[ModelGroup]:
    """Split by sections and group columns. If names still repeat, other columns split the rows or extend the names."""
    name_columns = _rank_name_columns(table)[:1]
    sections = find_section_titles(
        table, table.read_texts(name_columns[0], table.body.model_rows) if name_columns else []
    )
    rows = sorted({*table.body.model_rows, *table.body.label_rows} - sections.keys())
    names = table.read_texts(name_columns[0], rows) if name_columns else _build_names_from_settings(table, rows)
    names = _prefix_step_names(table, names) if "<none>" in names else names
    starts = sorted(sections)
    group_columns = [
        candidate
        for candidate in table.find_columns(ScoreRole.GROUP)
        if candidate not in name_columns and not _is_term_column(table, candidate, rows)
    ]
    titles = ["", *map(sections.__getitem__, starts)]
    labels = [[titles[bisect_right(starts, row)] for row in rows] if starts else [""] * len(rows)]
    labels += [_read_group_labels(table, column, rows) for column in group_columns]
    distinct_count = len(rows) if len(set(names)) == len(rows) else len(set(zip(names, *labels, strict=True)))
    for column in (
        _find_label_columns(table, [*name_columns, *group_columns], rows)
        if name_columns and distinct_count < len(rows)
        else ()
    ):
        column_labels = _read_group_labels(table, column, rows)
        if (refined_count := len(set(zip(names, column_labels, *labels, strict=True)))) == distinct_count:
            continue
        if _is_dataset_column(table, column, column_labels):
            group_columns.append(column)
            labels.append(column_labels)
        elif column.role != ScoreRole.RESPONSE:
            name_columns.append(column)
            texts = table.read_texts(column, rows)
            names = [f"{name} ({text})" if text else name for name, text in zip(names, texts, strict=True)]
        if (distinct_count := refined_count) == len(rows):
            break
    members: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, key in enumerate(zip(*labels, strict=True)):
        members[key].append(index)
    return [
        ModelGroup(
            ", ".join(filter(None, key)),
            [rows[index] for index in indices],
            [names[index] or table.grid.format_row_location(rows[index]).capitalize() for index in indices],
            tuple(name_columns),
            tuple(group_columns),
        )
        for key, indices in members.items()
    ]


def _build_names_from_settings(table: ScoreTableLayout, rows: Sequence[int]) -> list[str]:
    """Return names such as "p = 1, q = 2" from the columns before the scores; empty strings unless all are unique."""
    first_fit_index = min(column.index for column in table.header.columns if column.role in FIT_ROLES)
    columns = [column for column in table.header.columns if column.index < first_fit_index and column.heading]
    settings = [
        column
        for column in columns
        if column.role == ScoreRole.UNKNOWN or (column.role == ScoreRole.K and not column.spec.is_certain)
    ]
    parts = [[f"{column.heading} = {text}" for text in table.read_texts(column, rows)] for column in settings[:3]]
    names = list(map(", ".join, zip(*parts, strict=True)))
    is_named = len(set(names)) == len(rows) and any(column.role == ScoreRole.UNKNOWN for column in settings)
    return names if is_named and len(settings) <= 3 else [""] * len(rows)


def describe_numbered_models(table: ScoreTableLayout, group: ModelGroup) -> dict[str, str]:
    """Return each model's terms by name, for a table such as MuMIn's dredge that only numbers its rows."""
    columns = table.header.columns
    span = find_coefficient_span(columns)
    if not span or not all(map(_ROW_NUMBER.fullmatch, group.names)) or len(set(group.names)) < len(group.names):
        return {}
    terms: list[list[str]] = [[] for _ in group.rows]
    for column in (columns[index] for index in span):
        for row_terms, text in zip(terms, table.read_texts(column, group.rows), strict=True):
            if text and not is_missing_marker(text):
                row_terms.append(column.heading if text == "+" or is_value(text) else text)
    labels = [" + ".join(row_terms) or "intercept only" for row_terms in terms]
    counts = Counter(labels)
    return {
        name: label if counts[label] == 1 else f"{label} ({name})"
        for name, label in zip(group.names, labels, strict=True)
    }


def _prefix_step_names(table: ScoreTableLayout, names: list[str]) -> list[str]:
    """Prefix "without" or "with" to the terms by which R's drop1 and add1 name their models."""
    above = (table.format_row(row) for row in range(table.header.row - 1, max(table.header.row - 12, -1), -1))
    prefix = next(filter(None, (_STEP_PREFIXES.get(line.strip("# ")) for line in above)), None)
    return [f"{prefix} {name}" if prefix and name != "<none>" else name for name in names]


def _rank_name_columns(table: ScoreTableLayout) -> list[ScoreTableColumn]:
    """Return the possible name columns in descending priority: text before numbers, known headings first."""
    if table.options.is_role_disabled("name"):
        return []
    rows = table.body.model_rows[:_SAMPLE_ROWS]
    first_fit_index = min(other.index for other in table.header.columns if other.role in FIT_ROLES)

    def compute_priority(column: ScoreTableColumn) -> tuple[bool, ...] | None:
        distinct_count = len(texts := set(table.read_texts(column, rows)) - {""})
        has_text = any(map(is_text, table.grid.get_cells(rows, column.index)))
        has_text &= column.role == ScoreRole.NAME or not column.heading or not all(map(_INDICATOR.fullmatch, texts))
        spec, has_name_heading = column.spec, column.role == ScoreRole.NAME
        is_row_names = column.index < first_fit_index and not column.heading
        is_unique_label = (
            column.role in (ScoreRole.METHOD, ScoreRole.GROUP) and distinct_count == len(rows) and not spec.is_explicit
        )
        if not distinct_count or not (
            has_name_heading or is_row_names or (has_text and (column.role == ScoreRole.UNKNOWN or is_unique_label))
        ):
            return None
        return (
            spec.is_explicit, has_text, spec.priority > 3, spec.priority > 2, spec.priority > 1,
            is_row_names, has_name_heading, not is_unique_label,
            column.index < first_fit_index, distinct_count == len(rows),
        )  # fmt: skip

    priorities = {column: priority for column in table.header.columns if (priority := compute_priority(column))}
    return sorted(priorities, key=priorities.__getitem__, reverse=True)


def _read_group_labels(table: ScoreTableLayout, column: ScoreTableColumn, rows: Sequence[int]) -> list[str]:
    """Return labels filled down over blanks, with one spelling regardless of case or a trailing full stop."""
    spellings: dict[str, str] = {}
    labels = [""]
    for text in table.read_texts(column, rows):
        labels.append(spellings.setdefault(normalize_label(text), text) if text else labels[-1])
    return labels[1:]


def _is_term_column(table: ScoreTableLayout, column: ScoreTableColumn, rows: Sequence[int]) -> bool:
    """Return whether a column such as Sex or Year holds indicators or coefficients instead of group labels."""
    texts = set(table.read_texts(column, rows)) - {""}
    has_coefficients = any(number is not None and not number.is_integer() for number in map(guess_number, texts))
    return not column.spec.is_explicit and (has_coefficients or all(map(_INDICATOR.fullmatch, texts)))


def _find_label_columns(
    table: ScoreTableLayout, used: Sequence[ScoreTableColumn], rows: Sequence[int]
) -> list[ScoreTableColumn]:
    """Return the unused columns that may distinguish models with the same name."""

    def has_labels(column: ScoreTableColumn) -> bool:
        cells = [cell for cell in table.grid.get_cells(rows, column.index) if cell is not None]
        if len(cells) < len(rows) and _is_term_column(table, column, rows):  # blanks here are not merged cells
            return False
        return bool(cells) and (not any(map(is_value, cells)) or 2 * len(set(cells)) <= len(rows))

    unused_columns = [candidate for candidate in table.header.columns if candidate not in used]
    known = [
        candidate
        for candidate in unused_columns
        if candidate.role in (ScoreRole.NAME, ScoreRole.RESPONSE, ScoreRole.GROUP)
    ]
    return known + [
        candidate
        for candidate in unused_columns
        if candidate.role in (ScoreRole.UNKNOWN, ScoreRole.METHOD) and has_labels(candidate)
    ]


def _is_dataset_column(table: ScoreTableLayout, column: ScoreTableColumn, labels: Sequence[str]) -> bool:
    """Return whether `labels` identify data sets instead of a model component such as the family."""
    if table.options.is_role_disabled("group") or column.role in (ScoreRole.NAME, ScoreRole.METHOD):
        return False
    sizes = Counter(labels)
    if column.role == ScoreRole.RESPONSE:
        return min(sizes.values()) > 1
    return 2 * len(sizes) <= len(labels) + 1 and not all(map(_DISTRIBUTION.search, sizes))


def check_not_stacked(table: ScoreTableLayout, group: ModelGroup, fits: Sequence[float]) -> None:
    """Reject a group in which several names repeat with different `fits`, which indicates unlabelled data sets."""
    first_values: dict[str, float] = {}
    models = zip(group.names, group.rows, fits, strict=True)
    repeated_rows = {name: row for name, row, fit in models if first_values.setdefault(name, fit) != fit}
    if len(repeated_rows) > 1:
        raise AkaikeError(
            f"{format_names(repeated_rows)} each appear more than once with different values, "
            "so this may be several comparisons",
            "Give each model its own name, or add a column that identifies the data set of each row",
            OptionHint("columns", ("group", "HEADING")),
        ).add_location(table.grid.format_cell_location(list(repeated_rows.values()), group.name_columns[0].index))
