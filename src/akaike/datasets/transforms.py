"""Variables that a term derives from numeric columns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from akaike.arrays import FloatArray, require_all
from akaike.datasets.variables import Factor, Variable, flag_missing
from akaike.errors import AkaikeError
from akaike.formatting import format_count, format_list, format_number, quote_text
from akaike.numerics.bases import NaturalSplineBasis, PolynomialBasis
from akaike.numerics.expression import Expression


@dataclass(frozen=True)
class Transform:
    """An arithmetic expression, which `function` may expand into a basis or cut into bands."""

    name: str
    expression: Expression
    function: Literal["poly", "ns", "cut"] | None = None
    parameters: tuple[float, ...] = ()
    """The number of columns of poly or ns, or the ascending breaks of cut."""
    basis: PolynomialBasis | NaturalSplineBasis | None = None
    """Set by `fit_basis`, so that new rows get the basis of the fitted rows."""

    @property
    def headings(self) -> tuple[str, ...]:
        return self.expression.names

    @property
    def column_names(self) -> tuple[str, ...]:
        if self.function in ("poly", "ns"):
            return tuple(f"{self.name}[{index + 1}]" for index in range(int(self.parameters[0])))
        return (self.name,)

    def check_domain(self, columns: Mapping[str, Variable]) -> None:
        """Raise with the `indices` of the rows that have every input and no finite result, and the input as `field`."""
        inputs = {heading: columns[heading] for heading in self.headings}
        numbers = {heading: column for heading, column in inputs.items() if not isinstance(column, Factor)}
        if factor_names := [heading for heading in inputs if heading not in numbers]:
            cause = f"{quote_text(self.name)} needs numbers, and this column is a factor"
            raise AkaikeError(cause, "Use the column without a transform", field=factor_names[0])
        require_all(
            np.isfinite(self.expression.compute_values(numbers))
            | np.any(list(map(flag_missing, inputs.values())), axis=0),
            lambda row: (
                f"{quote_text(self.name)} has no finite value where "
                f"{format_list(f'{heading} is {format_number(column[row])}' for heading, column in numbers.items())}"
            ),
            "Correct the value, or use a transform that is defined there, such as log(x+1) for log(x) at 0",
            self.headings[0],
        )

    def fit_basis(self, columns: Mapping[str, Variable]) -> Self:
        if self.function not in ("poly", "ns"):
            return self
        values, column_count = self.expression.compute_values(columns), int(self.parameters[0])
        if (distinct_count := len(np.unique(values))) <= column_count:
            raise AkaikeError(
                f"{quote_text(self.name)} needs more than {format_count(column_count, 'distinct value')}, "
                f"and the column has {distinct_count}",
                "Use fewer degrees of freedom, or name the column as a factor",
                field=self.headings[0],
            )
        basis_type = PolynomialBasis if self.function == "poly" else NaturalSplineBasis
        return replace(self, basis=basis_type.from_sample(values, column_count))

    def compute_variables(self, columns: Mapping[str, Variable]) -> dict[str, Variable]:
        """Return one item for each of `column_names`. A row outside the domain is missing."""
        values: FloatArray = self.expression.compute_values(columns)
        values = np.where(np.isfinite(values), values, np.nan)
        if self.basis:
            return dict(zip(self.column_names, self.basis.compute_columns(values), strict=True))
        if self.function != "cut":
            return {self.name: values}
        bounds = ["-Inf", *(f"{value:.15g}" for value in self.parameters), "Inf"]
        levels = tuple(f"({lower},{upper}]" for lower, upper in pairwise(bounds))
        return {self.name: Factor(levels, np.where(np.isnan(values), -1, np.searchsorted(self.parameters, values)))}
