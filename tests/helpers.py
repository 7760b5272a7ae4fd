"""Builds inputs as users would have them, and works out expected weights without the product."""

import textwrap

import mpmath
import pytest
import xlsxwriter

from akaike.batch.reader import read_file
from akaike.core.criteria import get_criterion
from akaike.parsing.grid import Grid
from akaike.parsing.options import ReadOptions
from akaike.pipeline.reader import read_grids


def compute_reference_weights(scores):
    """From the definition, with no shift by the minimum, in 50-digit arithmetic."""
    with mpmath.workdps(50):
        likelihoods = [mpmath.exp(-mpmath.mpf(float(score)) / 2) for score in scores]
        return [float(likelihood / sum(likelihoods)) for likelihood in likelihoods]


def read_source(source, criterion=None, **options):
    """Text, or rows of cells."""
    options["columns"] = tuple(options.get("columns", {}).items())
    settings = ReadOptions(criterion and get_criterion(criterion), **options)
    if isinstance(source, str):
        return read_file(textwrap.dedent(source).lstrip("\n").encode(), settings, "table.txt")
    return read_grids([Grid.from_rows(source)], settings)


def read_comparisons(source, **options):
    result = read_source(source, **options)
    assert [str(error) for error in result.errors] == []
    return result.comparisons


def read_single_comparison(source, **options):
    (comparison,) = read_comparisons(source, **options)
    return comparison


def read_error_message(source, **options):
    result = read_source(source, **options)
    assert not result.comparisons
    (error,) = result.errors
    return str(error)


def assert_scores(comparison, scores):
    """The comparison has exactly these models, with the weights that these scores give."""
    expected = dict(zip(scores, compute_reference_weights(scores.values()), strict=True))
    assert len(comparison.models) == len(scores)
    assert {model.name: model.weight for model in comparison.models} == pytest.approx(expected, rel=1e-9, abs=1e-300)


def get_specific_caveats(comparison):
    return {caveat.code: caveat.text for caveat in comparison.caveats if not caveat.standing}


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False, "strings_to_urls": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return path
