"""Adds the predictions for a second file to a report of regressions."""

from dataclasses import replace
from pathlib import Path

from akaike.errors import AkaikeError
from akaike.files.loader import load_input_file
from akaike.parsing.grid import Grid
from akaike.parsing.options import ReadOptions
from akaike.pipeline.regression import predict_grid
from akaike.report.model import Report


def add_predictions(report: Report, path: Path, options: ReadOptions) -> Report:
    """Predict the rows on the only visible, non-empty sheet of `path`. An error is added to the report's errors."""
    comparisons, location = list(report.comparisons), ""
    try:
        grid = _load_grid(path, options) if comparisons else Grid({})
        location = grid.sheet_location
        for index, comparison in enumerate(comparisons):
            predictions = predict_grid(comparison, grid, options.decimal)
            comparisons[index] = replace(comparison, analyses=(predictions, *comparison.analyses))
    except AkaikeError as error:
        return replace(report, errors=(*report.errors, error.add_location(path.name, location)))
    return replace(report, comparisons=tuple(comparisons))


def _load_grid(path: Path, options: ReadOptions) -> Grid:
    grids = [grid for grid in load_input_file(path, path.name, replace(options, sheet=None)).grids if grid.columns]
    if len(grids) > 1:
        raise AkaikeError(f"the workbook has {len(grids)} sheets", "Put the rows to predict in a separate file")
    return grids[0] if grids else Grid({})
