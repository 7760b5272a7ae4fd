"""Joins a loss listing to its table of years, and resolves the defaults of the pricing terms."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from akaike.arrays import FloatArray, IndexArray, require_all
from akaike.datasets.analysis_options import DEFAULT_LEVEL
from akaike.datasets.experience import MAX_EXPECTED_COUNT_OF_EMPTY_YEAR, ExperienceData, YearTable
from akaike.datasets.observations import SeverityData
from akaike.datasets.source import ConstantTermNote, ParsedDataset
from akaike.datasets.treaty import PricingOptions
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_list, format_number, quote_text
from akaike.parsing.claims.ambiguity_checks import check_title_threshold
from akaike.parsing.claims.trend import is_trended
from akaike.parsing.experience.listing import LossListing
from akaike.parsing.experience.years import YearRows, check_threshold_unit, classify_year_column

type YearValues = dict[str, FloatArray]

_MAX_EXPOSURE_RATIO = 20
_MAX_THRESHOLD_GAP = 100
_MIN_LOSSES_FOR_TRUNCATION_TEST = 30


def build_experience(
    listing: LossListing, dataset: ParsedDataset[SeverityData], rows: YearRows | None
) -> ParsedDataset[ExperienceData]:
    """Errors are located in the listing or in the table of years, as appropriate."""
    builder = _ExperienceBuilder(listing, dataset, rows)
    data = builder.build_data()
    notes = [note for note in dataset.notes if not isinstance(note, ConstantTermNote)] + builder.notes
    if rows:
        source = rows.records.grid.format_source(rows.location[0], rows.records.format_range([*rows.columns.values()]))
        roles = (f"{quote_text(heading)} as the {field.replace('_', ' ')}" for field, heading in rows.headings.items())
        notes.append(" ".join([f"The table of years ({source}) has {format_list(roles, 6)}.", *rows.records.notes]))
    return ParsedDataset(data, dataset.name, dataset.source, dataset.columns, tuple(notes))


def _starts_abruptly(losses: FloatArray) -> bool:
    """A ground-up sample thins out towards its minimum, and a truncated one does not."""
    first, _, third, *_ = np.diff(np.log(np.quantile(losses, np.linspace(0, 1, 6))))
    return len(losses) >= _MIN_LOSSES_FOR_TRUNCATION_TEST and bool(first < third)


class _ExperienceBuilder:
    def __init__(self, listing: LossListing, dataset: ParsedDataset[SeverityData], rows: YearRows | None) -> None:
        self.listing, self.rows, self.losses, self.terms = listing, rows, dataset.data, listing.fit_options.pricing
        self.loss_years, self.notes = listing.values["year"], list[str]()
        self._locate_in_listing = dataset.locate_error
        self.values: YearValues = dict(rows.values) if rows else {}
        """By field, in the order of the table of years."""
        if not rows:
            self.values["year"] = np.arange(self.loss_years.min(), self.loss_years.max() + 1)
        self.years = self.values["year"]
        order = np.argsort(self.years)
        self.row_indices: IndexArray = order[
            np.searchsorted(self.years[order], self.loss_years).clip(max=len(order) - 1)
        ]
        self.counts = np.bincount(self.row_indices, minlength=len(self.years))

    def _require_for_losses(
        self, is_valid: np.ndarray, describe: Callable[[int], str], remedy: str, field: str
    ) -> None:
        try:
            require_all(is_valid, describe, remedy, field)
        except AkaikeError as error:
            raise self._locate_in_listing(error).add_location(self.listing.grid.sheet_location) from None

    def _build_year_error(self, row: int, field: str, cause: str, remedy: str, *hints: OptionHint) -> AkaikeError:
        error = AkaikeError(cause, remedy, *hints, indices=[row], field=field)
        return self.rows.locate_error(error) if self.rows else error

    def build_data(self) -> ExperienceData:
        years, loss_years, terms = self.years, self.loss_years, self.terms
        exposures = self._resolve_yearly_values("exposure", self.listing.values.get("exposure"), default=1.0)
        self._require_for_losses(
            (years[self.row_indices] == loss_years) & (exposures[self.row_indices] > 0),
            lambda row: f"the loss is in {loss_years[row]:.0f}, which has no exposure in the table of years",
            "Add that year with its exposure, or remove its losses",
            "year",
        )
        is_experience = self._flag_experience_rows(exposures)
        rows = np.flatnonzero(is_experience)
        rows = rows[np.argsort(years[rows])]
        thresholds = self._resolve_thresholds()
        for field, column in (self.values | {"exposure": exposures, "threshold": thresholds}).items():
            if not field.endswith("development") and len(blank_rows := rows[np.isnan(column[rows])]):
                remedy = "Fill in every year in a table of years" + ", with 0 for none" * (field == "threshold")
                raise self._build_year_error(blank_rows[0], field, f"{years[blank_rows[0]]:.0f} has no {field}", remedy)
        loss_thresholds = thresholds[self.row_indices]
        self._require_for_losses(
            self.losses.lower >= loss_thresholds,
            lambda row: (
                f"the loss of {format_number(self.losses.lower[row])} is below the threshold of "
                f"{format_number(loss_thresholds[row])} for {loss_years[row]:.0f}"
            ),
            "Remove the losses below their year's threshold, or correct the threshold",
            "value",
        )
        self._check_empty_years(rows, exposures, thresholds)
        count_development, amount_development = (
            np.nan_to_num(self.values.get(field, np.ones(len(years)))[rows], nan=1)
            for field in ("count_development", "amount_development")
        )
        index = self.values["index"][rows] if "index" in self.values else None
        exposure_column = self.listing.fields.get("exposure")
        headings = self.rows.headings if self.rows else {}
        heading = exposure_column.heading if exposure_column else headings.get("exposure", "Exposure")
        table = YearTable(
            years[rows],
            exposures[rows],
            thresholds[rows],
            index,
            count_development,
            amount_development,
            heading,
            classify_year_column(heading) == "premium",
        )
        future_years = years[~is_experience & (years > table.years[-1])]
        pricing_year = int(terms.year or (future_years.min() if len(future_years) else table.years[-1] + 1))
        if pricing_year < table.years[0]:
            cause = f"the pricing year {pricing_year} is before the experience, which starts in {table.years[0]:.0f}"
            raise AkaikeError(cause, "Give the year in which the treaty applies", OptionHint("year"))
        if not terms.year:
            self.notes.append(f"No pricing year is given, so it is {pricing_year}.")
        analysis = self.listing.fit_options.analysis_options
        if len(analysis.levels) > 1:
            raise AkaikeError("there are several levels", "Give one", OptionHint("level"))
        options = PricingOptions(
            terms.build_treaties(analysis.layers),
            self._resolve_pricing_exposure(table, exposures[years == pricing_year]),
            (*analysis.levels, DEFAULT_LEVEL)[0],
            terms.frequency,
            self.losses.limit,
            analysis.bootstrap,
            analysis.seed,
            analysis.progress,
        )
        losses = replace(self.losses, deductible=loss_thresholds)
        year_indices = np.searchsorted(table.years, loss_years)
        index_base = self._resolve_index_base(pricing_year)
        return ExperienceData(table, losses, year_indices, pricing_year, terms.trend, index_base, options)

    def _resolve_yearly_values(self, field: str, loss_values: FloatArray | None, default: float) -> FloatArray:
        """Take `field` from the table of years, or else from a column of the listing that is constant in each year."""
        if field in self.values:
            return self.values[field]
        if loss_values is None:
            return np.full(len(self.years), default)
        values = np.full(len(self.years), loss_values[0] if (loss_values == loss_values[0]).all() else np.nan)
        values[self.row_indices[::-1]] = loss_values[::-1]
        self._require_for_losses(
            (values[self.row_indices] == loss_values) | (self.years[self.row_indices] != self.loss_years),
            lambda row: f"the {field} differs between the losses of {self.loss_years[row]:.0f}",
            f"Give one {field} per year in a table of years"
            + ", at or above every deductible, and remove the losses below it" * (field == "threshold"),
            "deductible" if field == "threshold" else field,
        )
        return values

    def _flag_experience_rows(self, exposures: FloatArray) -> np.ndarray:
        """A year after the last loss is prospective if it is the pricing year or later, or has a blank or a gap."""
        years, last_loss_year = self.years, self.loss_years.max()
        is_future = np.zeros(len(years), dtype=bool)
        if self.terms.year:
            is_future = years >= self.terms.year
        elif len(years) > 1:
            latest, previous = np.argsort(years)[[-1, -2]]
            has_blank_threshold = "threshold" in self.values and np.isnan(self.values["threshold"][latest])
            is_future[latest] = has_blank_threshold or years[latest] > years[previous] + 1
        # A row with only an index extends the index.
        is_index_row = np.isnan(exposures) & ~np.isnan(self.values.get("index", np.nan))
        is_outside = (years > last_loss_year) | (years < self.loss_years.min())
        return np.asarray(~(is_future & (years > last_loss_year)) & ~(is_index_row & is_outside) & (exposures != 0))

    def _resolve_thresholds(self) -> FloatArray:
        listing, loss_heading = self.listing, self.listing.fields["value"].heading
        deductibles = self.losses.deductible if "deductible" in listing.values else None
        thresholds = self._resolve_yearly_values("threshold", deductibles, default=0.0)
        if self.rows:
            check_threshold_unit(self.rows, loss_heading)
        if deductibles is not None:
            self._require_for_losses(
                ~(deductibles > thresholds[self.row_indices]),
                lambda row: f"the deductible of {format_number(deductibles[row])} is above its year's threshold",
                "Raise the threshold in the table of years to the largest deductible, and remove the losses below it",
                "deductible",
            )
        losses = self.losses.lower
        if deductibles is None and "threshold" not in self.values:
            check_title_threshold(losses, (loss_heading, *listing.header.title_lines))
            if _starts_abruptly(losses):
                raise AkaikeError(
                    f"the losses start abruptly at {format_number(losses.min())}, but no reporting threshold is given",
                    "Give it in the table of years or beside a cell labelled Threshold; 0 for none",
                    OptionHint("threshold"),
                )
        elif 0 < _MAX_THRESHOLD_GAP * (highest := float(np.fmax.reduce(thresholds))) < losses.min():
            raise AkaikeError(
                f"the smallest loss is {format_number(losses.min())}, "
                f"but no threshold exceeds {format_number(highest)}",
                "Give the thresholds in the units of the losses, or 0 for none",
            )
        return thresholds

    def _check_empty_years(self, rows: IndexArray, exposures: FloatArray, thresholds: FloatArray) -> None:
        """Reject a first or last year with no loss where many are expected: the listing probably omits that year."""
        observed_exposure = exposures / np.nan_to_num(self.values.get("count_development", 1.0), nan=1)
        with_losses = rows[self.counts[rows] > 0]
        for row, neighbour in ((rows[0], with_losses[0]), (rows[-1], with_losses[-1])):
            comparable_count = np.sum((self.row_indices == neighbour) & (self.losses.lower >= thresholds[row]))
            expected_count = comparable_count * observed_exposure[row] / observed_exposure[neighbour]
            if not self.counts[row] and expected_count > MAX_EXPECTED_COUNT_OF_EMPTY_YEAR:
                raise self._build_year_error(
                    row,
                    "year",
                    f"{self.years[row]:.0f} has no loss, although about {expected_count:.0f} would be expected",
                    "If it is the year to price, give it as the pricing year. If the listing does not cover it, "
                    "remove its row",
                    OptionHint("year", int(self.years[row])),
                )
        if self.rows and len(missing := np.setdiff1d(np.arange(*self.years[rows[[0, -1]]]), self.years)):
            names = format_list(f"{year:.0f}" for year in missing)
            self.notes.append(f"The table of years omits {names}, so the experience does too.")
        if not self.rows:
            self.notes.append(
                f"There is no table of years, so the experience runs from {self.years[0]:.0f} to {self.years[-1]:.0f}"
                + ("." if "exposure" in self.listing.values else ", with an exposure of 1 in every year.")
            )

    def _resolve_pricing_exposure(self, table: YearTable, pricing_year_exposures: FloatArray) -> float:
        exposure, last_exposure = self.terms.exposure, float(table.exposures[-1])
        if exposure is None and (pricing_year_exposures > 0).any():
            return float(pricing_year_exposures[0])
        if exposure is None:
            self.notes.append(f"No exposure is given for the pricing year, so it is that of {table.years[-1]:.0f}.")
            return last_exposure
        if (
            exposure > 0
            and not table.exposures.min() / _MAX_EXPOSURE_RATIO
            <= exposure
            <= table.exposures.max() * _MAX_EXPOSURE_RATIO
        ):
            raise AkaikeError(
                f"the exposure to price is {format_number(exposure)}, "
                f"but that of {table.years[-1]:.0f} is {format_number(last_exposure)}",
                "Give both in one unit, with the exposure of each year in the table of years",
                OptionHint("exposure"),
            )
        return exposure

    def _resolve_index_base(self, pricing_year: int) -> tuple[float, float] | None:
        loss_heading, index = self.listing.fields["value"].heading, self.values.get("index")
        if is_trended(loss_heading) and (self.terms.trend or index is not None):
            cause = f"{quote_text(loss_heading)} is already trended, so a trend or an index would be applied twice"
            raise AkaikeError(cause, "Give the original losses and thresholds, or no trend")
        if index is None:
            return None
        is_known = ~np.isnan(index) & (self.years <= pricing_year)
        if not is_known.any():
            raise AkaikeError(f"the index starts after {pricing_year}", "Give a later pricing year", OptionHint("year"))
        base = np.flatnonzero(is_known)[self.years[is_known].argmax()]
        if self.years[base] == pricing_year and self.terms.trend:
            raise AkaikeError(
                f"there is both a trend and an index that reaches {pricing_year}",
                "Give one of them. For superimposed inflation, include it in the index",
                OptionHint("trend"),
            )
        return float(self.years[base]), float(index[base])
