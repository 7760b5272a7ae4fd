"""Compares models that were fitted elsewhere."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any, Literal

import numpy as np

from akaike.api.arguments import convert_scalar, restrict_hints
from akaike.api.results import DisplayableComparison, make_displayable
from akaike.core import criteria
from akaike.core.candidates import Candidate, CandidateTable
from akaike.core.ranking import rank_candidates
from akaike.errors import AkaikeError
from akaike.formatting import quote_text
from akaike.pipeline.comparison import Comparison
lazy from akaike.api.statsmodels import StatsmodelsReader
lazy from akaike.batch.reader import read_file
lazy from akaike.parsing.grid import Grid
lazy from akaike.parsing.options import ReadOptions
lazy from akaike.pipeline.reader import read_grids


@restrict_hints
def compare(
    *models: Any,
    criterion: str | None = None,
    n: float | None = None,
    c_hat: float | None = None,
    title: str = Comparison.title,
) -> DisplayableComparison:
    """Rank models, passed as separate arguments, as a list, as a mapping from their names, or as a pandas DataFrame.

    A model is a `Candidate`, a score, a pair (loglik, k), a statsmodels result, or None for a failed fit.
    """
    requested_criterion = criteria.parse_criterion(criterion)
    n, c_hat = (None if value is None else convert_scalar(name, value) for name, value in (("n", n), ("c_hat", c_hat)))
    collection = models[0] if len(models) == 1 else models
    if hasattr(collection, "itertuples"):
        comparison = _compare_frame(collection, requested_criterion, n, c_hat)
        return DisplayableComparison.from_ranking(comparison, title=title, source=None)
    candidates = _convert_candidates(collection)
    if c_hat is not None and requested_criterion is None and not np.isnan(candidates.score).all():
        raise AkaikeError(
            "c_hat cannot be applied to a score that has no log-likelihood",
            'Give each model as (loglik, k), or add criterion="QAIC" if the scores already allow for it',
        )
    resolved_criterion = criteria.resolve_criterion(requested_criterion, criteria.AIC, c_hat)
    ranking = rank_candidates(candidates, resolved_criterion, n, c_hat)
    return DisplayableComparison.from_ranking(ranking, title=title)


def _convert_candidates(collection: Any) -> CandidateTable:
    if isinstance(collection, str | os.PathLike):
        raise AkaikeError("compare takes models, not a file", "Use compare_file")
    if isinstance(collection, Mapping) or hasattr(collection, "items"):
        items = list(collection.items())
        names, models = [str(name) for name, _ in items], [model for _, model in items]
    else:
        models = list(collection) if isinstance(collection, Iterable) else [collection]
        names = [""] * len(models)
    labels = [name or f"Model {number}" for number, name in enumerate(names, start=1)]
    is_paired = set(map(type, models)) <= {tuple, list} and set(map(len, models)) == {2}
    values = list(chain.from_iterable(models)) if is_paired else models
    if all(map(_is_optional_number, {type(value): value for value in values}.values())):
        numbers = np.array(values, dtype=float)
        numbers[np.isinf(numbers)] = np.nan
        columns = {"loglik": numbers[::2], "k": numbers[1::2]} if is_paired else {"score": numbers}
        return CandidateTable.from_columns(labels, **columns)
    reader = StatsmodelsReader()
    return CandidateTable.from_candidates(
        [_convert_model(*entry, reader) for entry in zip(models, names, labels, strict=True)]
    )


def _convert_model(model: Any, name: str, label: str, reader: StatsmodelsReader) -> Candidate:
    if isinstance(model, Candidate):
        return replace(model, name=name) if name else model
    if _is_optional_number(model):
        return Candidate(label, score=_convert_finite(model))
    if isinstance(model, tuple | list) and len(model) == 2 and all(map(_is_optional_number, model)):
        return Candidate(label, loglik=_convert_finite(model[0]), k=_convert_finite(model[1]))
    if hasattr(model, "model") and hasattr(model, "params"):
        return reader.build_candidate(name or getattr(model.model, "formula", None) or label, model)
    raise AkaikeError(
        f"{quote_text(label)} is a {type(model).__name__}, which is not a model",
        "Give a score, a pair (loglik, k), a Candidate or a statsmodels result",
    )


def _is_optional_number(value: Any) -> bool:
    return value is None or (isinstance(value, Real) and not isinstance(value, bool))


def _convert_finite(value: Any) -> float | None:
    return None if value is None or not math.isfinite(value) else float(value)


def _compare_frame(
    frame: Any, criterion: criteria.Criterion | None, n: float | None, c_hat: float | None
) -> Comparison:
    cells = frame.astype(object).where(frame.notna(), "NA")
    rows = [[frame.index.name, *map(str, frame.columns)], *cells.itertuples(name=None)]
    first, *others = read_grids([Grid.from_rows(rows)], ReadOptions(criterion, n, c_hat)).require_comparisons()
    if others:
        raise AkaikeError("the table contains several comparisons", "Pass the rows of one group at a time")
    return first


@restrict_hints
def compare_file(
    path: str | os.PathLike[str],
    *,
    criterion: str | None = None,
    n: float | None = None,
    c_hat: float | None = None,
    use: Literal["score", "loglik"] | None = None,
    sheet: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    hidden_rows: Literal["include", "skip"] | None = None,
) -> list[DisplayableComparison]:
    """Return every comparison in a workbook or text file, as `akaike compare` does. Raise if any table is invalid."""
    requested_criterion = criteria.parse_criterion(criterion)
    column_assignments = tuple((columns or {}).items())
    options = ReadOptions(
        requested_criterion,
        n,
        c_hat,
        use,
        sheet,
        decimal,
        column_assignments,
        encoding=encoding,
        hidden_rows=hidden_rows,
    )
    report = read_file(Path(path), options)
    if report.errors:
        raise report.errors[0]
    return list(map(make_displayable, report.comparisons))
