"""The rows that every candidate is fitted to."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from akaike.arrays import FloatArray
from akaike.datasets.formula import Formula, Prerequisites
from akaike.datasets.transforms import Transform
from akaike.datasets.variables import Factor, Variable


@dataclass(frozen=True, eq=False)
class RegressionData:
    """Complete rows only. An error's `indices` are rows, and its `field` is response, exposure, weights or trials."""

    response_name: str
    response: FloatArray
    variables: Mapping[str, Variable]
    """The source columns that the terms use, and the columns that `transforms` derive from them."""
    exposure: FloatArray | None = None
    weights: FloatArray | None = None
    trials: FloatArray | None = None
    excluded_row_counts: Mapping[str, int] = field(default_factory=dict)
    """The number of excluded rows, by reason."""
    formulas: tuple[Formula, ...] = ()
    """The candidate models, whose terms name `variables` or `transforms`. A stepwise search has only its largest."""
    transforms: Mapping[str, Transform] = field(default_factory=dict)
    prerequisites: Prerequisites = field(default_factory=dict)
    exposure_name: str | None = None
    severity: RegressionData | None = None
    """The average cost of the rows with claims, if the response is a claim count and its cost was given."""

    def __len__(self) -> int:
        return len(self.response)

    @property
    def source_variables(self) -> dict[str, Variable]:
        derived_names = {column for name in self.transforms for column in self.get_column_names(name)}
        return {name: variable for name, variable in self.variables.items() if name not in derived_names}

    @property
    def volumes(self) -> FloatArray:
        """Each row's product of exposure, weight and trials."""
        sizes = [size for size in (self.exposure, self.weights, self.trials) if size is not None]
        return np.asarray(np.prod([np.ones(len(self)), *sizes], axis=0))

    def get_column_names(self, name: str) -> tuple[str, ...]:
        """Return the keys of `variables` for a name in a term: several for a polynomial or a spline."""
        return self.transforms[name].column_names if name in self.transforms else (name,)

    def get_source_names(self, name: str) -> tuple[str, ...]:
        return self.transforms[name].headings if name in self.transforms else (name,)

    def encode_rows(self, columns: Mapping[str, Variable]) -> dict[str, Variable]:
        """Return `variables` for new rows, from their `source_variables`. An unseen level becomes missing."""
        variables = {name: columns[name] for name in self.source_variables}
        for transform in self.transforms.values():
            variables |= transform.compute_variables(columns)
        for name, variable in variables.items():
            if isinstance(variable, Factor) and isinstance(fitted := self.variables[name], Factor):
                variables[name] = variable.recode_levels(fitted.levels)
        return variables

    def describe_row(self, row: int) -> str:
        values = {
            name: variable.levels[variable.codes[row]] if isinstance(variable, Factor) else f"{variable[row]:.6g}"
            for name, variable in self.source_variables.items()
        }
        return ", ".join(f"{name} {value}" for name, value in values.items()) or "any row"
