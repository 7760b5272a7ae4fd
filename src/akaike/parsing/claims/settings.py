"""Labelled cells above or beside the claims, such as "Layer | 200 xs 50", which supply options."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from akaike.datasets.pricing_terms import LAYER_TERMS
from akaike.errors import AkaikeError
from akaike.formatting import quote_text
from akaike.parsing.claims.contract_terms import is_contract_term
from akaike.parsing.claims.literals import parse_amount, parse_layer, parse_level, parse_reinstatements, parse_trend
from akaike.parsing.grid import Grid
from akaike.parsing.numbers import DecimalMark
from akaike.parsing.options import FitOptions

_LABEL = re.compile(
    r"(?i)(?:(?P<layers>(?:reinsurance )?layers?(?: ?\d+| [a-z])?)|(?P<levels>(?:t?var|tail|confidence) levels?)"
    r"|(?P<claims_per_year>(?:expected |number of |reported )*(?:claims (?:(?:per|a) year|per annum|p\.?a\.?)"
    r"|annual (?:number of )?claims))"
    r"|(?P<bootstrap>(?:bootstrap )?resamples|bootstrap)|(?P<seed>seed)"
    r"|(?P<deductible>(?:trended |indexed )?(?:(?:policy )?(?:deductible|excess)"
    r"|(?:reporting |large[ -]loss )?threshold|truncation point))"
    r"|(?P<trend>(?:annual |claims? |loss |severity )*(?:trend|inflation)(?: rate)?(?: p\.?a\.?| per (?:year|annum))?)"
    r"|(?P<pricing_year>(?:pricing|treaty|prospective|renewal|target) year)"
    r"|(?P<pricing_exposure>(?:pricing |treaty |prospective |projected |expected |estimated )*"
    r"(?:exposure|subject premium|e?gnpi|epi))"
    r"|(?P<aggregate_deductible>aad|(?:annual )?agg(?:regate|\.)? (?:deductible|retention))"
    r"|(?P<aggregate_limit>aal|(?:annual )?agg(?:regate|\.)? limit)"
    r"|(?P<reinstatement_rate>reinstatement (?:rate|premium))|(?P<reinstatements>(?:number of )?reinstatements)"
    r"|(?P<limit>(?:policy )?limit)) ?(?:[:=,;] ?(?P<text>.*))?"
)
_VALUE = re.compile(r"(?i)(?:[A-Z]{3} ?|\W{0,2})\d(?:[\d.,' %$£€kmbn]|x/?s?|excess of)*|unlimited ?x.*")
_REINSTATEMENTS = re.compile(
    r"(?i)(?P<count>\d+|unlimited|none|nil)(?: ?(?:(?P<free>free)|(?:@|at) ?(?P<rate>[\d.,]+ ?%)))?"
)
_REPEATABLE_FIELDS = ("layers", "levels", *LAYER_TERMS)
PRICING_FIELDS = ("trend", "pricing_year", "pricing_exposure", *LAYER_TERMS)
SETTING_FIELDS = tuple(name for name in _LABEL.groupindex if name not in ("text", *PRICING_FIELDS))
MAX_PANEL_ROWS = 30
UNAPPLIED = "unapplied"
"""The field of a contract term that no option corresponds to."""


@dataclass(frozen=True)
class SheetSetting:
    field: str
    label: str
    texts: tuple[str, ...]


def parse_settings(cells: Sequence[str]) -> list[SheetSetting]:
    """Parse one row's filled `cells`. A value follows its label, in the next cell or after a colon."""
    settings = []
    for index, cell in enumerate(cells):
        if match := _LABEL.fullmatch(cell):
            texts = []
            for text in filter(None, (match["text"], *cells[index + 1 :])):
                if not (_VALUE.fullmatch(text) or (match["reinstatements"] and _REINSTATEMENTS.fullmatch(text))):
                    break
                texts.append(text)
            field = next(name for name, text in match.groupdict().items() if text)
            if texts:
                settings += _split_reinstatements(SheetSetting(field, match[field], tuple(texts)))
    if not settings and len(cells) > 1 and is_contract_term(cells[0], cells[1]):
        return [SheetSetting(UNAPPLIED, cells[0], (cells[1],))]
    return settings


def _split_reinstatements(setting: SheetSetting) -> list[SheetSetting]:
    """Split a value such as "2 @ 100%" or "1 free" into the number and the rate."""
    matches = list(filter(None, map(_REINSTATEMENTS.fullmatch, setting.texts)))
    if setting.field != "reinstatements" or len(matches) < len(setting.texts):
        return [setting]
    counts = replace(setting, texts=tuple(match["count"] for match in matches))
    if not any(match["free"] or match["rate"] for match in matches):
        return [counts]
    rates = tuple("0" if match["free"] else match["rate"] or "1" for match in matches)
    return [counts, SheetSetting("reinstatement_rate", setting.label, rates)]


def parse_settings_by_row(rows: Mapping[int, Sequence[str]]) -> dict[int, list[SheetSetting]]:
    """Parse `rows` of filled cells. A row that holds the values of the labels above maps to an empty list."""
    settings_by_row = {row: settings for row, cells in rows.items() if (settings := parse_settings(cells))}
    label_counts = Counter(settings[0].label for settings in settings_by_row.values())
    # A repeated label is a category in the data, such as the cover "Quota share".
    settings_by_row = {
        row: row_settings
        for row, row_settings in settings_by_row.items()
        if row_settings[0].field != UNAPPLIED or label_counts[row_settings[0].label] == 1
    }
    for row, cells in rows.items():
        # A tower has one row of values per layer.
        value_rows = [row + 1]
        while len(cells) > 1 and "layer" in cells[0].casefold() and len(rows.get(value_rows[-1] + 1, ())) == len(cells):
            if not _VALUE.fullmatch(rows[value_rows[-1] + 1][0]):
                break
            value_rows.append(value_rows[-1] + 1)
        columns = zip(cells, *(rows.get(value_row, ()) for value_row in value_rows), strict=False)
        transposed = [
            item for column in columns for item in parse_settings(column) if len(item.texts) == len(value_rows)
        ]
        is_header = any(map(_VALUE.fullmatch, rows.get(value_rows[-1] + 1, ())[:1]))
        if len({item.label for item in transposed}) == len(cells) == len(rows.get(row + 1, ())) > 1 and not is_header:
            settings_by_row |= {row: transposed} | {value_row: [] for value_row in value_rows}
    return settings_by_row


@dataclass(frozen=True)
class SettingsPanel:
    """A short block of columns that holds settings and is separated from the data by a blank column."""

    cells: Grid
    settings: dict[int, list[SheetSetting]]

    def get_title_lines(self, row: int) -> list[str]:
        """Return the text of the rows above `row` that hold no setting."""
        rows = (title_row for title_row in self.cells.filled_rows if title_row < row and title_row not in self.settings)
        return [" ".join(self.cells.get_row_texts(title_row).values()) for title_row in rows]


def extract_panels(grid: Grid) -> tuple[Grid, list[SettingsPanel]]:
    """Return `grid` without its settings panels, and the panels."""
    starts, ends = ([index for index in grid.columns if index + step not in grid.columns] for step in (-1, 1))
    max_height, panels = max(map(len, grid.columns.values()), default=0), []
    for start, end in zip(starts, ends, strict=True):
        block = Grid({index: grid.columns[index] for index in range(start, end + 1)})
        if max(map(len, block.columns.values())) <= min(MAX_PANEL_ROWS, max_height / 2):
            settings = parse_settings_by_row(
                {row: list(block.get_row_texts(row).values()) for row in block.filled_rows}
            )
            if settings:
                panels.append(SettingsPanel(block, settings))
    panel_columns = {index for panel in panels for index in panel.cells.columns}
    data_columns = {index: cells for index, cells in grid.columns.items() if index not in panel_columns}
    return replace(grid, columns=data_columns) if panels else grid, panels


def apply_settings(
    options: FitOptions, settings: Iterable[SheetSetting], decimal_mark: DecimalMark | None
) -> FitOptions:
    """Return `options` with its unset fields filled from `settings`."""
    sheet_values: dict[str, Any] = {}
    for setting in settings:
        try:
            values = tuple(_parse_setting_value(setting.field, text, decimal_mark) for text in setting.texts)
            if setting.field in _REPEATABLE_FIELDS:
                sheet_values[setting.field] = (*sheet_values.get(setting.field, ()), *values)
            elif len({*values, sheet_values.setdefault(setting.field, values[0])}) > 1:
                raise AkaikeError("there are several values", "Give one")
            if hasattr(options.analysis_options, setting.field):
                replace(options.analysis_options, **{setting.field: sheet_values[setting.field]})  # validates the value
        except AkaikeError as error:
            raise error.add_location(f"beside {quote_text(setting.label)}") from None
    terms = {name: value for name, value in sheet_values.items() if getattr(options, name, 0) is None}
    analysis_values = {
        name: value for name, value in sheet_values.items() if not getattr(options.analysis_options, name, True)
    }
    pricing_values = {
        name.removeprefix("pricing_"): value for name, value in sheet_values.items() if name in PRICING_FIELDS
    }
    pricing_values = {
        name: value for name, value in pricing_values.items() if getattr(options.pricing, name) in (None, ())
    }
    return replace(
        options,
        analysis_options=replace(options.analysis_options, **analysis_values),
        pricing=replace(options.pricing, **pricing_values),
        **terms,
    )


def _parse_setting_value(field: str, text: str, decimal_mark: DecimalMark | None) -> object:
    match field:
        case "layers":
            return parse_layer(text, decimal_mark)
        case "levels" | "reinstatement_rate":
            return parse_level(text)
        case "trend":
            return parse_trend(text)
        case "reinstatements":
            return parse_reinstatements(text)
    number = parse_amount(text, decimal_mark)
    return int(number) if field in ("bootstrap", "seed") and number.is_integer() else number
