"""Builds `SeverityData` once the basis of its amounts and limits is unambiguous."""

from collections.abc import Mapping
from typing import Any

from akaike.datasets.observations import LimitBasisError, NetAmountsError, SeverityData, build_severity_observations
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import quote_text
from akaike.parsing.claims_headings import (
    indicates_net_of_deductible,
    indicates_payment_limit,
    indicates_payments,
    parse_unit_multiplier,
)
from akaike.parsing.options import FitOptions


def build_severity_data(
    columns: Mapping[str, Any], options: FitOptions, headings: Mapping[str, str], title: str = ""
) -> SeverityData:
    """`columns` and `headings` are keyed by field. `title` is a line above the table that describes the amounts."""
    try:
        return _build_checked_data(columns, options, headings, title)
    except LimitBasisError as error:
        error.hints = (OptionHint("limit_basis", "loss"), OptionHint("limit_basis", "payment"))
        raise
    except NetAmountsError as error:
        if options.net_of_deductible is None:
            error.hints = (OptionHint("net_of_deductible", True), OptionHint("net_of_deductible", False))
        raise


def _build_checked_data(
    columns: Mapping[str, Any], options: FitOptions, headings: Mapping[str, str], title: str
) -> SeverityData:
    if options.net_of_deductible and columns.get("deductible") is None:
        raise AkaikeError("the amounts are net of a deductible, but none is given", "Give the deductibles too")
    data = build_severity_observations(
        columns.get("value"),
        **{field: column for field, column in columns.items() if field != "value"},
        limit_basis=options.limit_basis,
        net_of_deductible=options.net_of_deductible,
    )
    loss_heading, limit_heading = headings.get("value", ""), headings.get("limit", "")
    loss_unit = parse_unit_multiplier(loss_heading) or parse_unit_multiplier(title) or 1
    for field in ("deductible", "limit"):
        if (unit := parse_unit_multiplier(headings.get(field, ""))) and unit != loss_unit:
            cause = f"{quote_text(headings[field])} is in units of {unit:,}, and {quote_text(loss_heading)} is not"
            raise AkaikeError(cause, "Use one unit for both, and state it in both headings", field=field)
    has_deductibles = data.deductible.any()
    net_text = next(filter(indicates_net_of_deductible, (loss_heading, title)), "")
    if options.net_of_deductible is None and (net_text or (has_deductibles and indicates_payments(loss_heading))):
        raise NetAmountsError(
            f"{quote_text(net_text or loss_heading)} suggests payments net of the deductible",
            f"{'' if has_deductibles else 'Give the deductibles. '}State whether the amounts are net or ground-up",
            field="value",
        )
    if options.limit_basis is None and has_deductibles and indicates_payment_limit(limit_heading):
        raise LimitBasisError(
            f"{quote_text(limit_heading)} suggests a cap on the payment, "
            "which censors the loss at deductible plus limit",
            "State whether the limit basis is loss or payment",
            field="limit",
        )
    return data
