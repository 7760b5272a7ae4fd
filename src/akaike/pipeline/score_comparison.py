"""Ranks a table of scores and averages its estimates."""

import math
from dataclasses import replace

from akaike.analysis.averaging.summary import TabulatedAveraging, TermEstimates
from akaike.core.ranking import rank_candidates
from akaike.datasets.scores import ScoreTable
from akaike.pipeline.comparison import Comparison


def compare_scores(table: ScoreTable) -> Comparison:
    """An error's `indices` are rows of `table.candidates`."""
    ranking = rank_candidates(table.candidates, table.criterion, table.n, table.c_hat)
    ranking = replace(ranking, stated_weight_total=table.stated_weight_total)
    if not table.estimates:
        return Comparison.from_ranking(ranking, labels=table.labels)
    estimates = [_select_estimates(table, index) for index in ranking.input_indices.tolist()]
    return Comparison.from_ranking(ranking, labels=table.labels, analyses=(TabulatedAveraging(ranking, estimates),))


def _select_estimates(table: ScoreTable, index: int) -> TermEstimates:
    return {
        term: (float(values[index]), None if math.isnan(errors[index]) else float(errors[index]))
        for term, (values, errors) in table.estimates.items()
        if not math.isnan(values[index])
    }
