"""Parses a list of individual losses with their years or dates."""

from dataclasses import replace
from typing import override

import numpy as np

from akaike.arrays import FloatArray
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_list
from akaike.parsing.claims.layout import SEVERITY_SCHEMA, ClaimsColumn, ClaimsHeader
from akaike.parsing.claims.settings import PRICING_FIELDS
from akaike.parsing.claims.severity import SeverityTable
from akaike.parsing.claims_headings import HeaderCategory
from akaike.parsing.experience.years import (
    classify_year_column,
    is_date_heading,
    is_year_heading,
    parse_year,
    read_years,
)
from akaike.parsing.options import ReadOptions


class LossListing(SeverityTable):
    schema = replace(
        SEVERITY_SCHEMA,
        field_categories={
            **{field: value for field, value in SEVERITY_SCHEMA.field_categories.items() if field != "count"},
            "year": [],
            "exposure": [],
        },
        setting_fields=[*SEVERITY_SCHEMA.setting_fields, *PRICING_FIELDS],
    )

    @override
    def _read_values(self, field: str) -> FloatArray:
        return read_years(self.records, self.fields[field].index) if field == "year" else super()._read_values(field)

    @override
    def _prepare_table(self) -> None:
        if self.fit_options.analysis_options.claims_per_year:
            raise AkaikeError(
                "Claims per year is given, but a price fits the count from the years", 'Start its label with "Note:"'
            )
        super()._prepare_table()

    @override
    def _check_title_threshold(self, losses: FloatArray, titles: tuple[str, ...]) -> None:
        """The threshold may be in the table of years, so `build_experience` checks that there is one."""

    @override
    def _select_dataset_values(self, values: dict[str, FloatArray]) -> dict[str, FloatArray]:
        return {field: column for field, column in values.items() if field not in ("year", "exposure")}

    @override
    def _describe_fields(self) -> dict[str, str]:
        return super()._describe_fields() | {"year": "the year of the loss", "exposure": "the year's exposure"}


def select_year_column(header: ClaimsHeader, used_columns: list[ClaimsColumn]) -> ClaimsColumn:
    """Prefer a year heading, then a date heading, and otherwise the only column that holds years or dates."""
    columns = [column for column in header.columns if column not in used_columns]

    def has_years(column: ClaimsColumn) -> bool:
        years = [parse_year(cell, allow_serial=False) for cell in column.sample if cell is not None]
        return bool(years) and float(np.mean(np.isnan(years))) < 0.2

    candidates = (
        [column for column in columns if is_year_heading(column.heading)]
        or [column for column in columns if is_date_heading(column.heading)]
        or list(filter(has_years, columns))
    )
    hint = OptionHint("columns", ("year", "HEADING"))
    if not candidates:
        raise AkaikeError("the losses have no years or dates", "Add a column headed Year or Date of loss", hint)
    if len(candidates) > 1:
        cause = f"{format_list(column.label for column in candidates)} could each be the year of the loss"
        raise AkaikeError(cause, "Head only one of them Year, or name the year column", hint)
    return candidates[0]


def select_exposure_columns(
    header: ClaimsHeader, year_column: ClaimsColumn, options: ReadOptions
) -> list[ClaimsColumn]:
    """Return the columns that repeat a year's exposure on each of its losses. A premium may be that of one policy."""
    if "exposure" in dict(options.columns):
        return [column for column in header.columns if "exposure" in column.explicit_fields]
    years = list(map(parse_year, year_column.sample))
    return header.select_numeric_columns(HeaderCategory.EXPOSURE) or [
        column
        for column in header.columns
        if classify_year_column(column.heading) == "premium"
        and len(set(zip(years, column.sample, strict=True))) == len(set(years)) < len(years)
    ]
