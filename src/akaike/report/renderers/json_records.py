"""Renders a report as strict JSON."""

import json
from dataclasses import asdict
from typing import Any

from akaike.core.ranking import RankedModel
from akaike.pipeline.comparison import Comparison
from akaike.report.builders.findings import describe_finding
from akaike.report.model import Report, replace_nonfinite
from akaike.report.renderers.text import replace_unprintable
lazy from akaike.report.builders.input_rows import build_input_table

_MODEL_FIELDS = (
    "name", "rank", "loglik", "k", "score", "delta",
    "relative_likelihood", "weight", "cumulative_weight", "in_confidence_set",
)  # fmt: skip
# Indentation slows the encoder and multiplies the size of a long table.
_MAX_INDENTED_MODELS = 999


def render_json(report: Report, *, include_data: bool = False) -> str:
    record = {
        "version": report.version,
        "file": replace_unprintable(report.file),
        "sha256": report.sha256,
        "comparisons": [build_comparison_record(comparison, include_data) for comparison in report.comparisons],
        **report.fields,
        "errors": [
            {"source": replace_unprintable(", ".join(error.locations)), "message": replace_unprintable(str(error))}
            for error in report.errors
        ],
    }
    is_short = sum(len(comparison.models) for comparison in report.comparisons) <= _MAX_INDENTED_MODELS
    return json.dumps(record, allow_nan=False, indent=2 if is_short else None) + "\n"


def build_comparison_record(comparison: Comparison, include_data: bool = False) -> dict[str, Any]:
    record: dict[str, Any] = {
        "title": replace_unprintable(comparison.title),
        "source": comparison.source and replace_unprintable(comparison.source),
        "criterion": comparison.criterion,
        "n": _to_integer_if_whole(comparison.n),
        "c_hat": comparison.c_hat,
        "finding": describe_finding(comparison),
        "models": [_build_model_record(comparison, model) for model in comparison.models],
        "excluded": list(map(asdict, comparison.excluded)),
        "caveats": [{"code": caveat.code, "text": caveat.text} for caveat in comparison.caveats],
        "columns": list(map(asdict, comparison.columns)),
        "notes": list(comparison.notes),
    }
    for analysis in comparison.analyses:
        record |= replace_nonfinite(analysis.build_json_fields())
    if include_data and (table := build_input_table(comparison)):
        headings, rows = [column.heading for column in table.columns], list(map(list, table.rows))
        record["data"] = {"title": table.title, "columns": headings, "rows": replace_nonfinite(rows)}
    return record


def _build_model_record(comparison: Comparison, model: RankedModel) -> dict[str, Any]:
    record = {field: getattr(model, field) for field in _MODEL_FIELDS} | {"k": _to_integer_if_whole(model.k)}
    if model.fit:
        limit = model.limit and {"name": model.limit.name, "params": model.limit.params}
        record |= {"params": model.params, "se": model.se, "boundary": model.boundary, "limit": limit}
    for analysis in comparison.analyses:
        record |= replace_nonfinite(analysis.build_model_json_fields(model))
    return record


def _to_integer_if_whole(value: float | None) -> float | None:
    return int(value) if value is not None and value == int(value) else value
