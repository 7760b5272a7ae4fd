"""Model-averaged predictions for new rows."""

from collections.abc import Iterator
from itertools import islice

from akaike.analysis.regression.predictions import Predictions
from akaike.formatting import format_count
from akaike.report.document import DetailLevel, Section, TableBlock, TableColumn
from akaike.report.number_formats import GENERAL, TEXT

_MAX_TERMINAL_ROWS, _MAX_DOCUMENT_ROWS = 50, 10_000
PREDICTION_HEADINGS = ("Prediction", "Standard error", "Lower 95%", "Upper 95%")


def build_sections(predictions: Predictions, detail: DetailLevel) -> Iterator[Section]:
    max_rows = _MAX_TERMINAL_ROWS if detail is DetailLevel.BRIEF else _MAX_DOCUMENT_ROWS
    inputs, results = predictions.inputs, [predictions.mean, predictions.se, predictions.lower, predictions.upper]
    columns = [
        *(
            TableColumn(name, TEXT if any(isinstance(value, str) for value in inputs[name]) else GENERAL)
            for name in inputs
        ),
        *map(TableColumn, PREDICTION_HEADINGS),
    ]
    if predictions.pure_premium is not None:
        results += list(predictions.pure_premium)
        columns += map(TableColumn, ("Pure premium", "Lower", "Upper"))
    rows = list(islice(zip(*inputs.values(), *(array.tolist() for array in results), strict=True), max_rows))
    notes = [
        predictions.unit,
        "The interval is for that mean, not for one observation, and allows for the choice of model.",
    ]
    if extrapolated_count := int(predictions.is_extrapolated.sum()):
        notes.append(f"In {format_count(extrapolated_count, 'row')}, a number is outside the range of the fitted rows.")
    if len(rows) < len(predictions.mean):
        notes.append(f"These are the first {len(rows):,} of {len(predictions.mean):,} rows. The JSON has them all.")
    yield Section("Predictions", [TableBlock("Model-averaged predictions", columns, rows, " ".join(notes))])
