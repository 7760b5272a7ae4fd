"""Builds `RegressionData` from columns of cells or arrays, keeping the rows that every candidate can use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from akaike.arrays import BoolArray, FloatArray, require_all
from akaike.datasets.observations import MAX_OBSERVATIONS
from akaike.datasets.regression import RegressionData
from akaike.datasets.source import ParsedDataset
from akaike.datasets.variables import Factor, Variable, flag_missing
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_count, format_list, format_names, format_number, quote_text
from akaike.parsing.numbers import DecimalMark
from akaike.parsing.options import NO_COLUMN
from akaike.parsing.records.reader import check_blanks_are_not_zeros
from akaike.parsing.regression.levels import select_base, sort_levels
from akaike.parsing.regression.specification import COST_ROLES, SIZE_ROLES, RegressionSpec
from akaike.parsing.regression.variables import encode_factor, parse_variable
from akaike.parsing.roles.candidates import CandidateReader
from akaike.parsing.roles.exposure import detect_exposure

type LocationFormatter = Callable[[str, Sequence[int]], str]
"""Names a column's cells, given its heading and their row indices; with no indices, the column itself."""


def parse_regression_columns(
    columns: Mapping[str, Sequence[Any] | Variable],
    spec: RegressionSpec,
    decimal_mark: DecimalMark | None,
    format_location: LocationFormatter,
    read_unused_columns: CandidateReader,
) -> ParsedDataset[RegressionData]:
    """`columns` has one item for each of `spec.headings`, all of one length."""
    response_cells = columns[spec.heading_by_role["response"]]
    if (row_count := len(response_cells)) > MAX_OBSERVATIONS:
        cause = f"there are {row_count:,} rows, and the limit is {MAX_OBSERVATIONS:,}"
        raise AkaikeError(cause, "Fit each segment separately")
    variables = {}
    for heading, cells in columns.items():
        try:
            variables[heading] = parse_variable(cells, decimal_mark, heading in spec.factors)
        except AkaikeError as error:
            raise error.add_location(format_location(heading, error.indices)) from None
    source_rows = np.arange(row_count)

    def locate_error(error: AkaikeError) -> AkaikeError:
        heading = spec.heading_by_role.get(error.field, error.field if error.field in columns else None)
        return error.add_location(
            format_location(heading, source_rows[list(error.indices)].tolist()) if heading else ""
        )

    try:
        response = variables[spec.heading_by_role["response"]]
        if (
            spec.response_type not in ("continuous", "amount")
            and isinstance(response_cells, Sequence)
            and not isinstance(response, Factor)
        ):
            check_blanks_are_not_zeros(response, response_cells.count(None), "response")
        is_complete, excluded_row_counts = _flag_complete_rows(variables, spec)
        source_rows = source_rows[is_complete]
        variables = {heading: variable[is_complete] for heading, variable in variables.items()}
        for heading, variable in variables.items():
            if isinstance(variable, Factor):
                variables[heading] = variable = variable.drop_unused_levels()
                if heading in spec.predictor_headings and not isinstance(columns[heading], Factor):
                    variables[heading] = sort_levels(variable, decimal_mark)
        data, notes = _build_data(variables, spec)
        data = _select_bases(data, spec)
        data = replace(data, severity=_build_severity_data(data, variables, spec))
    except AkaikeError as error:
        raise locate_error(error) from None
    if spec.may_lack_exposure:
        # An amount is positive where there is a claim, so that indicator stands for the count.
        counts = (data.response > 0).astype(float) if spec.response_type == "amount" else data.response
        _check_unused_exposure(
            replace(data, response=counts), lambda indices: read_unused_columns(source_rows[indices])
        )
    return ParsedDataset(replace(data, excluded_row_counts=excluded_row_counts), notes=notes, locate_error=locate_error)


def _check_unused_exposure(data: RegressionData, read_unused_columns: CandidateReader) -> None:
    if data.weights is not None and (data.response % 1 + data.weights % 1).any():
        return  # The response is a rate, and the weights are its exposure.
    names = dict.fromkeys(name for term in data.prerequisites for name in term)
    variables = [data.variables[column] for name in names for column in data.get_column_names(name)]
    factors = [variable.codes for variable in variables if isinstance(variable, Factor)]
    covariates = [variable for variable in variables if not isinstance(variable, Factor)]
    if match := detect_exposure(data.response, data.weights, read_unused_columns, factors, covariates):
        raise AkaikeError(
            match.cause,
            "Say whether it is the exposure",
            OptionHint("exposure", match.column.heading),
            OptionHint("exposure", NO_COLUMN),
        )


def _flag_complete_rows(variables: Mapping[str, Variable], spec: RegressionSpec) -> tuple[BoolArray, dict[str, int]]:
    """Return the mask of usable rows, and the number of excluded rows by reason."""
    response, mask_by_reason = variables[spec.heading_by_role["response"]], {}
    for role in SIZE_ROLES:
        if heading := spec.heading_by_role.get(role):
            if isinstance(sizes := variables[heading], Factor):
                raise AkaikeError(f"the {role} column holds labels", "Give a column of numbers", field=role)
            may_be_zero = True if role == "weights" or isinstance(response, Factor) else ~(np.abs(response) > 0)
            _check_sizes(role, sizes, may_be_zero)
            mask_by_reason[f"0 for {quote_text(heading)}"] = sizes == 0
    cost_headings = [spec.heading_by_role.get(role) for role in COST_ROLES]  # blank wherever there is no claim
    mask_by_reason |= {
        f"no {quote_text(heading)}": flag_missing(variable)
        for heading, variable in variables.items()
        if heading not in cost_headings
    }
    is_complete, excluded_row_counts = np.ones(len(response), dtype=bool), {}
    for reason, mask in mask_by_reason.items():
        if count := int((mask & is_complete).sum()):
            excluded_row_counts[reason] = count
            is_complete &= ~mask
    if (row_count := int(is_complete.sum())) < 2:
        reasons = [f"{count:,} with {reason}" for reason, count in excluded_row_counts.items()]
        detail = f": {format_list(reasons)}" if reasons else ""
        raise AkaikeError(f"only {format_count(row_count, 'row')} can be used{detail}", "Give more complete rows")
    return is_complete, excluded_row_counts


def _check_sizes(role: str, sizes: FloatArray, may_be_zero: BoolArray | bool) -> None:
    """A size of 0 is uninformative in a row without events, and invalid in a row with events."""
    require_all(
        (sizes > 0) | np.isnan(sizes) | ((sizes == 0) & may_be_zero),
        lambda row: (
            f"the {role} entry is {format_number(sizes[row])}{'' if sizes[row] else ', yet the response is not 0'}"
        ),
        "Enter a number above 0, or remove the row",
        role,
    )


def _build_data(variables: Mapping[str, Variable], spec: RegressionSpec) -> tuple[RegressionData, tuple[str, ...]]:
    """Return the data, and a note if the response was recoded to 0 and 1."""
    response_name, notes = spec.heading_by_role["response"], []
    response, is_binomial = variables[response_name], spec.response_type == "binomial"
    if is_binomial and "trials" not in spec.heading_by_role and not isinstance(response, Factor):
        minimum, maximum = response.min(), response.max()
        if (minimum < 0 or maximum > 1) and np.isin(response, (minimum, maximum)).all():
            response = encode_factor(response)
    if isinstance(response, Factor):
        if not is_binomial or len(response.levels) != 2:
            raise AkaikeError(
                f"the response has {format_count(len(response.levels), 'label')}: {format_names(response.levels)}",
                "Give numbers, or for the binomial family exactly two labels",
                field="response",
            )
        failure, success = map(quote_text, response.levels)
        notes.append(f"A success is {success}, and a failure is {failure}.")
        response = response.codes.astype(float)
    predictors = {heading: variables[heading] for heading in spec.predictor_headings}
    transforms = {}
    for name, transform in spec.transforms.items():
        transform.check_domain(variables)
        transforms[name] = transform.fit_basis(variables)
        predictors |= transforms[name].compute_variables(variables)
        if isinstance(bands := predictors.get(name), Factor):
            predictors[name] = bands.drop_unused_levels()
    for name, variable in predictors.items():
        if isinstance(variable, Factor) and len(variable.levels) < 2:
            cause = f"{quote_text(name)} is {format_names(variable.levels)} in every row that is used"
            raise AkaikeError(cause, "Remove it from the terms")
    sizes: dict[str, Any] = {
        role: variables[heading] for role, heading in spec.heading_by_role.items() if role in SIZE_ROLES
    }
    data = RegressionData(
        response_name, response, predictors, formulas=spec.formulas, transforms=transforms,
        prerequisites=spec.prerequisites, exposure_name=spec.heading_by_role.get("exposure"), **sizes,
    )  # fmt: skip
    return data, tuple(notes)


def _select_bases(data: RegressionData, spec: RegressionSpec) -> RegressionData:
    variables, unmatched_names = dict(data.variables), set(spec.base_levels) - {None}
    for name, variable in data.variables.items():
        keys = [key for key in (name, *data.get_source_names(name), None) if key in spec.base_levels]
        if keys and isinstance(variable, Factor):
            variables[name] = select_base(name, variable, spec.base_levels[keys[0]], data.volumes)
            unmatched_names.difference_update(keys)
    if unmatched_names:
        names = format_names(sorted(map(str, unmatched_names)))
        cause = f"a base level is given for {names}, which is not a factor in any model"
        raise AkaikeError(
            cause, "Add it to the terms, and name it as a factor if it has numbers", OptionHint("factors")
        )
    return replace(data, variables=variables)


def _build_severity_data(
    data: RegressionData, variables: Mapping[str, Variable], spec: RegressionSpec
) -> RegressionData | None:
    """Return the average cost of the rows with claims, weighted by their number, with the same terms and bases."""
    role = next((role for role in COST_ROLES if role in spec.heading_by_role), None)
    if role is None:
        return None
    costs, heading = variables[spec.heading_by_role[role]], spec.heading_by_role[role]
    if isinstance(costs, Factor):
        raise AkaikeError("the cost column holds labels", "Give a column of numbers", field=role)
    counts = data.response if data.weights is None else np.round(data.response * data.weights)
    require_all(
        np.isnan(costs) | np.where(counts > 0, costs > 0, costs == 0),
        lambda row: f"the cost is {format_number(costs[row])} for {format_count(int(counts[row]), 'claim')}",
        "Count only the claims that have a positive cost, and enter a cost only where there is a claim",
        role,
    )
    has_cost = costs > 0
    if has_cost.sum() < 2:
        raise AkaikeError("fewer than 2 rows have a claim and its cost", "Give more data", field=role)
    missing_count = int((np.isnan(costs) & (counts > 0)).sum())
    return replace(
        data,
        response_name=heading if role == "average_cost" else f"{heading} per claim",
        response=costs[has_cost] / (1 if role == "average_cost" else counts[has_cost]),
        variables={name: variable[has_cost] for name, variable in data.variables.items()},
        exposure=None,
        exposure_name=None,
        weights=counts[has_cost],
        excluded_row_counts={f"a claim and no {quote_text(heading)}": missing_count} if missing_count else {},
    )
