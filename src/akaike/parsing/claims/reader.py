"""Finds the claims table on a sheet."""

from collections.abc import Iterator

from akaike.datasets.observations import Observations
from akaike.datasets.source import ParsedDataset, ParsedTable
from akaike.errors import AkaikeError
from akaike.parsing.claims.frequency import FrequencyTable
from akaike.parsing.claims.layout import assign_fields, find_header, infer_kind
from akaike.parsing.claims.severity import SeverityTable
from akaike.parsing.claims.table import ClaimsTable
from akaike.parsing.grid import Grid
from akaike.parsing.options import ReadOptions

_TABLE_TYPES: frozendict[str, type[ClaimsTable]] = frozendict(severity=SeverityTable, frequency=FrequencyTable)


def parse_claims(grid: Grid, options: ReadOptions, file: str) -> ParsedTable[Observations] | None:
    """Return the table's headings and one dataset per segment, or None if `grid` shows no claims."""
    header = find_header(grid, options)
    if not header or not (kind := (options.fitting and options.fitting.kind) or infer_kind(header)):
        return None

    def iter_datasets(table_type: type[ClaimsTable]) -> Iterator[ParsedDataset[Observations] | AkaikeError]:
        try:
            if fields := assign_fields(header, table_type.schema, options):
                yield from table_type(grid, header, fields, options).iter_datasets(file)
        except AkaikeError as error:
            yield error

    return ParsedTable([(column.heading, column.index) for column in header.columns], iter_datasets(_TABLE_TYPES[kind]))
