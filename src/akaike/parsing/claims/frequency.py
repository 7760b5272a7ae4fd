"""Parses a table of claim counts into `FrequencyData`."""

from functools import partial
from typing import override

import numpy as np

from akaike.arrays import FloatArray, IndexArray
from akaike.datasets.observations import FrequencyData, build_frequency_observations
from akaike.parsing.claims.ambiguity_checks import is_strictly_monotonic
from akaike.parsing.claims.layout import FREQUENCY_SCHEMA
from akaike.parsing.claims.table import ClaimsTable
from akaike.parsing.claims_headings import HeaderCategory
from akaike.parsing.records.reader import check_blanks_are_not_zeros
from akaike.parsing.roles.exposure import detect_exposure


class FrequencyTable(ClaimsTable):
    schema = FREQUENCY_SCHEMA
    is_discrete = True

    @override
    def _prepare_table(self) -> None:
        """Reject an unused column that behaves as the exposure."""
        counts, weights = self.values.get("value"), self.values.get("count")
        if counts is None or "exposure" in self.fields or self.options.is_role_disabled("exposure"):
            return
        if weights is not None and is_strictly_monotonic(counts[~np.isnan(counts)]):  # a table of classes
            return
        columns = [
            column
            for column in self.unused_columns
            if column.has_numbers
            and not column.explicit_fields
            and column.category not in (HeaderCategory.LOSS, HeaderCategory.CLAIMS)
        ]
        count_column = self.fields.get("count")
        if count_column and not count_column.explicit_fields and count_column.category == HeaderCategory.COUNT:
            # In a list of policies, a column such as "N" may be the number at risk and not a frequency.
            columns, weights = [*columns, count_column], None
        segment_codes = np.zeros(len(counts), dtype=np.intp)
        for code, indices in enumerate(self.segments.values()):
            segment_codes[indices] = code
        if columns and (
            match := detect_exposure(counts, weights, partial(self._read_candidates, columns), [segment_codes])
        ):
            raise self._build_role_error(match)

    @override
    def _build_data(self, values: dict[str, FloatArray], indices: IndexArray, notes: list[str]) -> FrequencyData:
        if len(self.header.columns) == 1 and (steps := np.diff(self.records.rows)).size and steps.min() == 1:
            check_blanks_are_not_zeros(values["value"], int((steps - 1).sum()), "value")
        return build_frequency_observations(values.pop("value", None), **values)

    @override
    def _describe_fields(self) -> dict[str, str]:
        return {"value": "the number of claims"}
