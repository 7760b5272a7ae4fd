"""Worksheet functions for learning the calculation and for marking it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from akaike.analysis.answer_check import check_scores, check_weights
from akaike.arrays import FloatArray
from akaike.core import weights as core
from akaike.core.criteria import AIC, get_criterion
from akaike.core.rounding import compute_rounding_error
from akaike.errors import AkaikeError
from akaike.formatting import format_count
from akaike.parsing.cells import format_cell, is_number, is_text
from akaike.parsing.grid import Grid
from akaike.parsing.score_headings import ScoreRole, classify_score_heading
from akaike.worksheet.column_checks import split_loglik_and_k
from akaike.worksheet.ranges import NumericRange, RangeArgument, read_numbers
from akaike.worksheet.registry import worksheet_function
from akaike.worksheet.scores import compute_cell_deltas
from akaike.worksheet.tables import compare_range
from akaike.worksheet.values import BLANK, Rows

_MAX_TYPICAL_K = 20


@dataclass(frozen=True)
class Exercise:
    """The models of a range, in its order. `loglik`, `k` and `penalties` are None unless every model has them."""

    names: list[str]
    scores: FloatArray
    criterion: str = AIC.name
    loglik: FloatArray | None = None
    k: FloatArray | None = None
    penalties: FloatArray | None = None
    excluded: tuple[tuple[str, str], ...] = ()
    """The name of each failed fit, and the reason."""


def _read_exercise(cells: RangeArgument, criterion: str | None = None, *, prefers_table: bool = False) -> Exercise:
    """From scores alone, from a table with headings, or from unheaded columns of names, log-likelihoods and k."""
    grid = Grid.from_rows(cells.rows)
    row_indices = sorted({row for column in grid.columns.values() for row in column})
    rows = [[grid.columns[column].get(row) for column in sorted(grid.columns)] for row in row_indices]
    if len(rows) < 2 or len(rows[0]) < 2:
        return _read_table(grid, criterion) if prefers_table and rows and is_text(rows[0][0]) else _read_scores(cells)
    if not any(map(is_number, rows[0])) or not all(is_number(row[-1]) or row[-1] is None for row in rows):
        heading_specs = {classify_score_heading(format_cell(cell)) for cell in rows[0] if cell is not None}
        if not prefers_table and (
            len(heading_specs) == 1 or not any(spec and spec.is_table_marker for spec in heading_specs)
        ):
            with suppress(AkaikeError):  # a block of scores may have headings too
                if not _has_count_column(read_numbers(rows).values):
                    return _read_scores(cells)
        return _read_table(grid, criterion)
    has_names = all(is_text(row[0]) for row in rows)
    if has_names and any(
        classify_score_heading(format_cell(row[0])) for row in rows[1:]
    ):  # headings down the first column
        return _read_table(grid, criterion)
    block = read_numbers([row[has_names:] for row in rows]).values
    if columns := split_loglik_and_k(block) or split_loglik_and_k(block.T):
        loglik, k = columns
        names = [format_cell(row[0]) for row in rows] if has_names else _number_models(len(k))
        if len(names) == len(k):
            return Exercise(names, AIC.compute_scores(loglik, k), AIC.name, loglik, k, 2 * k)
    if has_names and block.shape == (len(rows), 1) and not np.isnan(block).any():
        core.reject_weights(block)
        return Exercise([format_cell(row[0]) for row in rows], block.ravel())
    if has_names or _has_count_column(block):
        raise AkaikeError("the columns have no headings", "Select them with headings, such as Model, logLik and k")
    return _read_scores(cells)


def _has_count_column(block: FloatArray) -> bool:
    """Whether a column holds positive integers on another scale than the rest, as k does beside log-likelihoods."""
    for index, column in enumerate(block.T):
        counts, others = column[~np.isnan(column)], np.delete(block, index, axis=1)
        others = others[~np.isnan(others)]
        if counts.size > 1 and others.all() and ((counts >= 1) & (counts == counts.round())).all():
            is_small = counts.max() <= _MAX_TYPICAL_K and (others != others.round()).any()
            if is_small or others.min() < 0 or 2 * counts.max() < others.min():
                return True
    return False


def _number_models(count: int) -> list[str]:
    return [f"Model {index + 1}" for index in range(count)]


def _read_scores(cells: RangeArgument) -> Exercise:
    scores = read_numbers(cells.rows, ScoreRole.SCORE).nonblank_values
    if not scores.size:
        raise AkaikeError("there are no scores", "Select the cells that hold them")
    return Exercise(_number_models(len(scores)), scores)


def _read_table(grid: Grid, criterion_name: str | None) -> Exercise:
    comparison, *others = compare_range(grid, criterion_name)
    if others:
        raise AkaikeError("the range holds several comparisons", "Select the models of one of them")
    models = sorted(comparison.models, key=lambda model: model.input_index)
    # The deltas may have more digits than the scores.
    scores = (comparison.leader.score or 0) + np.array([model.delta for model in models])
    loglik, k = np.array([(model.loglik, model.known_k) for model in models], dtype=float).T
    criterion = get_criterion(comparison.criterion)
    excluded = tuple((model.name, model.reason) for model in comparison.excluded)
    names = [model.name for model in models]
    if np.isnan(k).any() or (criterion.needs_n and comparison.n is None):
        return Exercise(names, scores, criterion.name, excluded=excluded)
    penalties = criterion.compute_penalty(k, np.array(comparison.n or 1.0))
    tolerance = 2 * compute_rounding_error(loglik) + compute_rounding_error(scores.round(9))
    has_loglik = (np.abs(penalties - 2 * loglik - scores) <= tolerance).all()
    return Exercise(names, scores, criterion.name, loglik if has_loglik else None, k, penalties, excluded)


@worksheet_function(
    name="AIC_STEPS",
    category="Teaching",
    example='=AIC_STEPS({"Model","logLik","k";"Exponential",-50.1,1;"Gamma",-49.6,2})',
)
def build_aic_steps(
    scores: Annotated[
        RangeArgument, "The scores, or a table of names, log-likelihoods and k, with or without headings."
    ],
) -> Rows:
    """Returns the worked solution: each AIC if the table has log-likelihoods, then the minimum, differences,
    relative likelihoods, their sum, the weights and three checks."""
    exercise = _read_exercise(scores)
    names, values = exercise.names, exercise.scores
    differences = compute_cell_deltas(NumericRange(values[None], (1, len(values))))[0]
    likelihoods, model_weights = core.compute_relative_likelihoods(values), core.compute_weights(values)
    min_score, total = float(values.min()), float(likelihoods.sum())

    def build_rows(workings: list[str], results: FloatArray) -> Rows:
        return list(map(list, zip(names, workings, results.tolist(), strict=True)))

    steps: dict[str, Rows] = {}
    if exercise.loglik is not None and exercise.k is not None and exercise.penalties is not None:
        is_aic = exercise.criterion == AIC.name
        workings = [
            f"−2 × {_format_operand(loglik)} + {f'2 × {_format_operand(k)}' if is_aic else _format_operand(penalty)}"
            for loglik, k, penalty in zip(exercise.loglik, exercise.k, exercise.penalties, strict=True)
        ]
        steps[f"{exercise.criterion} of each model"] = build_rows(workings, values)
    terms = " + ".join(f"{value:.4f}" for value in likelihoods[:6]) + (" + …" if len(values) > 6 else "")
    steps |= {
        "Minimum score": [[names[values.argmin()], f"the lowest of {format_count(len(values), 'score')}", min_score]],
        "Differences": build_rows(
            [f"Δ = {_format_operand(value)} − {_format_operand(min_score)}" for value in values], differences
        ),
        "Relative likelihoods": build_rows([f"exp(−{value:.6g} / 2)" for value in differences], likelihoods),
        "Their sum": [[BLANK, terms, total]],
        "Weights": build_rows([f"{value:.4f} / {total:.4f}" for value in likelihoods], model_weights),
        "Checks": [
            [BLANK, "the best model has Δ = 0", _format_check(differences.min() == 0)],
            [BLANK, "no Δ is negative", _format_check((differences >= 0).all())],
            [BLANK, "the unrounded weights add up to 1", _format_check(abs(model_weights.sum() - 1) < 1e-12)],
        ],
    }
    rows: Rows = [["Step", "Model", "Working", "Result"]]
    for number, (title, step_rows) in enumerate(steps.items(), start=1):
        rows += [[BLANK if index else f"{number}. {title}", *row] for index, row in enumerate(step_rows)]
    return rows + [["Excluded", name, reason, BLANK] for name, reason in exercise.excluded]


def _format_operand(score: float) -> str:
    text = repr(round(float(score), 6)).removesuffix(".0")
    return f"({text})" if score < 0 else text


def _format_check(is_satisfied: bool | np.bool_) -> str:
    return "OK" if is_satisfied else "FAILED"


@worksheet_function(name="AIC_CHECK", category="Teaching", example="=AIC_CHECK({80;82},{0.8808;0.1192})")
def check_answers(
    table: Annotated[
        RangeArgument, "The scores, or a table of log-likelihoods and k. Penalty mistakes show only if it has k."
    ],
    weights: Annotated[
        NumericRange, "The weights or AIC values that you worked out, in the table's order, rounded or not."
    ],
) -> str:
    """Says whether weights or AIC values worked out by hand are right and, if not, which usual mistake explains
    them."""
    heading_spec = classify_score_heading(weights.headings[0]) if weights.headings else None
    role = heading_spec and heading_spec.role
    criterion = heading_spec.criterion if heading_spec and role == ScoreRole.SCORE else None
    exercise = _read_exercise(table, criterion, prefers_table=True)
    answers = _align_answers(weights, len(exercise.names))
    if (
        role != ScoreRole.WEIGHT
        and exercise.loglik is not None
        and exercise.k is not None
        and exercise.penalties is not None
    ):
        verdict = check_scores(
            exercise.names, exercise.criterion, exercise.loglik, exercise.k, exercise.penalties, answers
        )
        if role == ScoreRole.SCORE or _is_score_answer(answers, exercise.scores, verdict.code):
            return verdict.text
    return check_weights(exercise.names, exercise.scores, answers, exercise.k, exercise.penalties).text


def _is_score_answer(answers: FloatArray, scores: FloatArray, verdict_code: str) -> bool:
    """Whether unheaded `answers` are attempts at `scores`, not at the weights."""
    is_fraction = np.nanmin(answers) >= 0 and np.nanmax(answers) <= 1
    if is_fraction or verdict_code != "unexplained":
        return not is_fraction
    is_percent = np.nanmin(answers) >= 0 and abs(np.nansum(answers) - 100) < 2
    weights = core.compute_weights(scores) * (100 if is_percent else 1)
    return bool(np.nansum(np.abs(np.abs(answers) - np.abs(scores))) < np.nansum(np.abs(answers - weights)))


def _align_answers(answers: NumericRange, model_count: int) -> FloatArray:
    """Return one answer per model, with NaN for a blank."""
    if len(answers.nonblank_values) == model_count:
        return answers.nonblank_values
    cell_count = answers.shape[0] * answers.shape[1]
    if min(answers.shape) == 1 and answers.nonblank_values.size and cell_count in (model_count, model_count + 1):
        padded = np.append(answers.values, [np.nan] * (cell_count - answers.values.size))
        if cell_count == model_count or np.isnan(padded[0]):
            return padded[-model_count:]
    raise AkaikeError(
        f"there are {format_count(model_count, 'model')} but {format_count(len(answers.nonblank_values), 'answer')}",
        "Select one cell for each model, in the table's order",
    )
