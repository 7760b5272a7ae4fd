"""A regression's variables: numbers, or a factor."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from akaike.arrays import BoolArray, FloatArray, IndexArray


@dataclass(frozen=True, eq=False)
class Factor:
    levels: tuple[str, ...]
    """In display order."""
    codes: IndexArray
    """Each row's index into `levels`, or -1 if it is missing."""
    base: int = 0
    """The index of the level that has no coefficient."""

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: BoolArray | IndexArray) -> Self:
        return replace(self, codes=self.codes[rows])

    def recode_levels(self, levels: tuple[str, ...]) -> Factor:
        """Return the same rows coded by `levels`. Any other level becomes missing; an absent base becomes the first."""
        if levels == self.levels:
            return self
        code_by_level = {level: code for code, level in enumerate(levels)}
        new_codes = np.array([*(code_by_level.get(level, -1) for level in self.levels), -1], dtype=np.intp)
        return Factor(levels, new_codes[self.codes], max(int(new_codes[self.base]), 0) if self.levels else 0)

    def drop_unused_levels(self) -> Factor:
        """For a factor with no missing rows."""
        return self.recode_levels(tuple(self.levels[code] for code in np.flatnonzero(np.bincount(self.codes))))


type Variable = FloatArray | Factor


def flag_missing(variable: Variable) -> BoolArray:
    return variable.codes < 0 if isinstance(variable, Factor) else np.isnan(variable)
