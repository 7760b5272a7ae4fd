"""A dataset together with its provenance: what every parser returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from akaike.datasets.analysis_options import AnalysisOptions
from akaike.errors import AkaikeError

RSS_ROLE = "residual sum of squares, with Gaussian errors"


@dataclass(frozen=True)
class ColumnUsage:
    """The role in which one source column was read."""

    heading: str
    cell: str
    read_as: str

    @property
    def is_unused(self) -> bool:
        return self.read_as == "not used"


class ConstantTermNote(str):
    """A note that only repeats the deductible or limit given for every row."""


@dataclass(frozen=True, eq=False)
class ParsedDataset[Data]:
    data: Data
    name: str = ""
    """The group, segment, sheet or file, from which the comparison's title is built."""
    source: str | None = None
    """The file and cell range."""
    columns: tuple[ColumnUsage, ...] = ()
    notes: tuple[str, ...] = ()
    analysis_options: AnalysisOptions | None = None
    """The caller's options merged with those that the sheet sets. None leaves the caller's unchanged."""
    locate_error: Callable[[AkaikeError], AkaikeError] = lambda error: error
    """Adds the cells identified by `indices` and `field` to an error raised while fitting or ranking `data`."""


@dataclass(frozen=True, eq=False)
class ParsedTable[Data]:
    headings: Sequence[tuple[str, int]]
    """Each heading with its zero-based column index."""
    datasets: Iterable[ParsedDataset[Data] | AkaikeError]
    """One item for each group or segment. An invalid one does not affect the others."""
