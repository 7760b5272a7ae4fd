"""The results for one input, from which its Document and JSON are built."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from akaike.errors import AkaikeError
from akaike.pipeline.comparison import Comparison
from akaike.report.document import Section
from akaike.report.labels import label_models
from akaike.version import VERSION


@dataclass(frozen=True)
class Report:
    file: str
    sha256: str | None
    comparisons: tuple[Comparison, ...]
    errors: tuple[AkaikeError, ...] = ()
    """The tables that were refused, or the reason why the whole file was."""
    version: str = VERSION
    sections: tuple[Section, ...] = ()
    """The content of a report that has no comparisons, such as a simulation."""
    fields: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """The top-level JSON fields that correspond to `sections`."""

    @cached_property
    def labelled_comparisons(self) -> list[tuple[Comparison, str]]:
        """The result of `label_models` for each comparison. Every format shares what their analyses compute."""
        return list(map(label_models, self.comparisons))

    @property
    def is_empty(self) -> bool:
        return not (self.comparisons or self.sections)

    @classmethod
    def from_error(cls, file: str, error: AkaikeError) -> Self:
        return cls(file, None, (), (error.add_location(file),))


def replace_nonfinite(value: Any) -> Any:
    """Recursively replaces infinity and NaN, which JSON lacks, with None."""
    if isinstance(value, dict):
        return {key: replace_nonfinite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(replace_nonfinite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
