"""Validates claim data and converts them to one interval representation.

Each column is a scalar or has one value per row, with NaN or None for a missing value. An error's `indices` are
row indices, and its `field` is value, count, deductible, limit, lower, upper or exposure.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from akaike.arrays import BoolArray, FloatArray, require_all
from akaike.errors import AkaikeError
from akaike.formatting import format_number

MAX_OBSERVATIONS = 5_000_000
_NET_REMEDY = "If the amounts are payments, say that they are net of the deductible"


class NetAmountsError(AkaikeError):
    """The amounts look like payments net of the deductible."""


class LimitBasisError(AkaikeError):
    """The limits look like caps on the payment, and no basis was given."""


@dataclass(frozen=True, eq=False)
class Observations:
    """Each row is known exactly, where `lower` equals `upper`, or else to lie in (lower, upper].

    Losses are ground-up. A censored loss has an infinite `upper`, and the class "4 or more" is (3, ∞).
    """

    kind: ClassVar[str]
    """The name shown to users, and the key of the applicable families."""
    lower: FloatArray
    upper: FloatArray
    weights: FloatArray
    deductible: FloatArray
    """0 where there is none."""
    exposure: FloatArray
    n: int
    limit: FloatArray | None = None
    """The limit on the ground-up loss. The likelihood uses only `upper`."""


class SeverityData(Observations):
    """Loss amounts. `exposure` is 1."""

    kind = "severity"


class FrequencyData(Observations):
    """Claim counts. `deductible` is 0."""

    kind = "frequency"


def build_severity_observations(
    values: ArrayLike | None = None,
    *,
    count: ArrayLike | None = None,
    deductible: ArrayLike | None = None,
    limit: ArrayLike | None = None,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    limit_basis: str | None = None,
    net_of_deductible: bool | None = None,
) -> SeverityData:
    """Each row has a value, or a band (lower, upper] that is open where `upper` is blank.

    Unless told otherwise, amounts are ground-up and a limit caps the loss; data that suggest otherwise are refused.
    """
    if limit_basis not in (None, "loss", "payment"):
        raise AkaikeError(f'the limit basis is "{limit_basis}"', "Choose loss or payment", field="limit_basis")
    rows = _RowValidator(values, lower, upper, count)
    deductibles = rows.read_column(deductible, "deductible", default=0.0)
    limits = rows.read_column(limit, "limit", default=np.inf)
    is_valid = np.isfinite(deductibles) & (deductibles >= 0)
    rows.require_all(is_valid, deductibles, "deductible", "Enter 0 or more, or leave it blank")
    rows.require_all(limits > 0, limits, "limit", "Enter a limit above 0, or leave it blank for none")
    lower, upper, is_exact = rows.lower, rows.upper, rows.is_exact
    remedy = "Losses must be above 0: remove nil claims and recoveries"
    rows.require_all(~is_exact | (lower > 0), lower, "value", remedy, "loss")
    rows.require_all(is_exact | (upper > lower), upper, "upper", "A band must end above its start", "upper end")
    if net_of_deductible:
        lower, upper = lower + deductibles, upper + deductibles
    if deductible is not None:
        _check_ground_up(rows, upper, deductibles, limits, limit_basis, is_explicit=net_of_deductible is not None)
        lower = np.maximum(lower, deductibles)
    if limit is not None:
        limits = _compute_loss_limit(rows, lower, deductibles, limits, limit_basis)
        is_censored = (upper > limits) | _is_close(lower, limits)
        lower = np.where(_is_close(lower, limits), limits, np.minimum(lower, limits))
        upper = np.where(is_censored, np.inf, upper)
    rows.require_all((lower > 0) | (upper < np.inf), lower, "lower", "An open band must start above 0", "lower end")
    rows.require_any(upper < np.inf, "every loss is censored or in an open band", "Include losses below their limit")
    rows.require_any(upper > deductibles, "every loss equals its deductible", "Check the column of deductibles")
    rows.require_distinct_values((lower, upper), "losses")
    observations = rows.build_observations(SeverityData, lower, upper, deductibles, np.broadcast_to(1.0, lower.shape))
    return observations if limit is None else replace(observations, limit=limits[~rows.is_unused])


def build_frequency_observations(
    values: ArrayLike | None = None,
    *,
    count: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
) -> FrequencyData:
    """Each row has a number of claims, or a class from `lower` to `upper` inclusive, open where `upper` is blank.

    `count` is how many policies or periods a row stands for, and `exposure` is that of each one.
    """
    rows = _RowValidator(values, lower, upper, count, expected="a number, with 0 for no claims")
    lower, upper = rows.lower, rows.upper
    remedy = "Enter a whole number of claims, 0 or more. For a rate, give the claims and the exposure separately"
    rows.require_all(~rows.is_exact | _is_nonnegative_integer(lower), lower, "value", remedy, "number of claims")
    rows.require_all(_is_nonnegative_integer(lower), lower, "lower", remedy, "lower end")
    is_valid = _is_nonnegative_integer(upper) & (upper >= lower)
    rows.require_all(is_valid, upper, "upper", "Enter a whole number, not below the start", "upper end")
    rows.require_all((lower > 0) | (upper < np.inf), lower, "lower", "An open class must start above 0", "lower end")
    exposures = rows.read_column(1.0 if exposure is None else exposure, "exposure")
    rows.require_all(
        np.isfinite(exposures) & (exposures > 0), exposures, "exposure", "Enter an exposure above 0, or remove the row"
    )
    cause = "there are too few distinct values: no row has a known number of claims above 0"
    rows.require_any((lower > 0) & (upper < np.inf), cause, "Include more policies or periods")
    rows.require_distinct_values((lower, upper, exposures), "claim counts")
    lower = np.where(lower == upper, lower, lower - 1)
    return rows.build_observations(FrequencyData, lower, upper, np.zeros(len(lower)), exposures)


class _RowValidator:
    """The columns common to severity and frequency data. Rows with a count of 0 are not validated."""

    def __init__(
        self,
        values: ArrayLike | None,
        lower: ArrayLike | None,
        upper: ArrayLike | None,
        count: ArrayLike | None,
        expected: str = "a number",
    ) -> None:
        raw_values = {"value": values, "lower": lower, "upper": upper}
        columns = {field: _convert_column(column, field) for field, column in raw_values.items() if column is not None}
        self.row_count = max((column.size for column in columns.values()), default=0)
        if self.row_count > MAX_OBSERVATIONS:
            cause = f"there are {self.row_count:,} observations, and the limit is {MAX_OBSERVATIONS:,}"
            raise AkaikeError(cause, "Fit each segment separately, or group equal values and give their counts")
        self.weights = self.read_column(1.0 if count is None else count, "count")
        self.is_unused = self.weights == 0
        remedy = "Enter how many observations the row stands for: a whole number, 0 or more"
        self.require_all(_is_nonnegative_integer(self.weights) & (self.weights < 2**53), self.weights, "count", remedy)
        if self.is_unused.all():
            raise AkaikeError("there are no observations", "Give at least two, with different values")
        value, start, end = (self.read_column(columns.get(field), field) for field in raw_values)
        self.is_exact = np.isnan(start) & np.isnan(end)
        self.require_all(~self.is_exact | np.isfinite(value), value, "value", f"Enter {expected}, or remove the row")
        self.lower = self.upper = value
        if not self.is_exact.all():
            self.require_all(self.is_exact | np.isnan(value), value, "value", "Give a row a value or a band, not both")
            self.require_all(~(start < 0) & (start != np.inf), start, "lower", "Enter 0 or more", "lower end")
            self.lower = np.where(self.is_exact, value, np.nan_to_num(start))
            self.upper = np.where(self.is_exact, value, np.where(np.isnan(end), np.inf, end))
            self.is_exact |= self.lower == self.upper

    def read_column(self, raw_values: ArrayLike | None, field: str, default: float = np.nan) -> FloatArray:
        numbers = _convert_column(raw_values, field)
        if numbers.ndim and len(numbers) != self.row_count:
            cause = f"the {field} column has length {len(numbers):,}, but the data have length {self.row_count:,}"
            raise AkaikeError(cause, "Give one number for each row, or a single number for all", field=field)
        return np.broadcast_to(np.where(np.isnan(numbers), default, numbers), self.row_count)

    def require_all(self, is_valid: BoolArray, values: FloatArray, field: str, remedy: str, noun: str = "") -> None:
        def describe_row(row: int) -> str:
            return f"the {noun or field} is {'blank' if np.isnan(values[row]) else format_number(values[row])}"

        require_all(is_valid | self.is_unused, describe_row, remedy, field)

    def find_rows(self, mask: BoolArray) -> list[int]:
        return list(np.flatnonzero(mask & ~self.is_unused))

    def require_any(self, is_valid: BoolArray, cause: str, remedy: str) -> None:
        if not (is_valid & ~self.is_unused).any():
            raise AkaikeError(cause, remedy, indices=self.find_rows(~is_valid), field="value")

    def require_distinct_values(self, columns: tuple[FloatArray, ...], noun: str) -> None:
        first = self.is_unused.argmin()
        differs = np.any([column != column[first] for column in columns], axis=0)
        cause = f"there are too few distinct values: the {noun} are all the same"
        self.require_any(differs, cause, f"Give at least two different {noun}")

    def build_observations[Data: Observations](
        self, data_type: type[Data], lower: FloatArray, upper: FloatArray, deductible: FloatArray, exposure: FloatArray
    ) -> Data:
        used = ~self.is_unused if self.is_unused.any() else slice(None)
        n = int(self.weights.sum())
        return data_type(lower[used], upper[used], self.weights[used], deductible[used], exposure[used], n)


def _check_ground_up(
    rows: _RowValidator,
    amounts: FloatArray,
    deductible: FloatArray,
    limit: FloatArray,
    basis: str | None,
    is_explicit: bool,
) -> None:
    if below_deductible := rows.find_rows(np.where(rows.is_exact, amounts < deductible, amounts <= deductible)):
        loss, threshold = (format_number(column[below_deductible[0]]) for column in (amounts, deductible))
        cause = f"the loss of {loss} does not exceed its deductible of {threshold}"
        remedy = f"{_NET_REMEDY}; otherwise correct the row, or leave out figures that are no deductibles"
        raise NetAmountsError(cause, remedy, indices=below_deductible, field="value")
    if is_explicit:
        return
    max_payment = limit if basis == "payment" else limit - deductible
    has_deductible = rows.is_exact & (deductible > 0)
    at_max_payment = rows.find_rows(has_deductible & _is_close(amounts, max_payment))
    above_max_payment = rows.find_rows(has_deductible & (amounts > max_payment * (1 + 1e-9)))
    if rows.weights[at_max_payment].sum() > 1 and not above_max_payment:
        amount, remedy = format_number(amounts[at_max_payment[0]]), f"{_NET_REMEDY}; otherwise, that they are not"
        cause = f"the amounts stop at {amount}, the most that is paid after the deductible"
        raise NetAmountsError(cause, remedy, indices=at_max_payment, field="value")


def _compute_loss_limit(
    rows: _RowValidator, losses: FloatArray, deductible: FloatArray, limit: FloatArray, basis: str | None
) -> FloatArray:
    if basis == "payment":
        return deductible + limit
    if basis is None:
        remedy = "Say whether the limit basis is loss or payment"
        if indices := rows.find_rows(limit <= deductible):
            amount = format_number(limit[indices[0]])
            cause = f"the limit of {amount} is not above the deductible, so it seems to cap the payment"
            raise LimitBasisError(cause, remedy, indices=indices, field="limit")
        has_deductible = rows.is_exact & (deductible > 0)
        above_max_loss = rows.find_rows(has_deductible & (losses > (deductible + limit) * (1 + 1e-9)))
        at_max_loss = rows.find_rows(has_deductible & _is_close(losses, deductible + limit))
        if at_max_loss and len(at_max_loss) >= len(above_max_loss):
            loss = format_number(losses[at_max_loss[0]])
            cause = f"the loss of {loss} is deductible plus limit, so the limit seems to cap the payment"
            raise LimitBasisError(cause, remedy, indices=at_max_loss, field="limit")
    rows.require_all(limit > deductible, limit, "limit", "A limit on the loss must be above the deductible")
    return limit


def _convert_column(raw_values: ArrayLike | None, field: str) -> FloatArray:
    try:
        numbers = np.asarray(raw_values, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise AkaikeError(f"the {field} column is not all numbers", "Give numbers only", field=field) from error
    if sum(length > 1 for length in numbers.shape) > 1:
        raise AkaikeError(f"the {field} column is a table", "Give a single row or column", field=field)
    return numbers.ravel() if numbers.ndim else numbers


def _is_nonnegative_integer(numbers: FloatArray) -> BoolArray:
    return np.equal(numbers, np.floor(np.abs(numbers)))


def _is_close(amounts: FloatArray, others: FloatArray) -> BoolArray:
    """Compare to within the rounding error of a sum such as deductible + payment."""
    return (amounts >= others * (1 - 1e-12)) & (amounts <= others * (1 + 1e-12))
