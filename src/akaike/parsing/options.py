"""The user's options for reading a table, which override detection."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from akaike.core.criteria import Criterion
from akaike.datasets.analysis_options import AnalysisOptions
from akaike.datasets.curves import CurveOptions
from akaike.datasets.pricing_terms import PricingTerms
from akaike.datasets.regression_options import RegressionOptions
from akaike.errors import AkaikeError
from akaike.formatting import format_list, quote_text
from akaike.parsing.claims_headings import CLAIMS_FIELDS, ClaimsKind
from akaike.parsing.grid import HiddenRowPolicy, format_column_letters
from akaike.parsing.numbers import DecimalMark
from akaike.parsing.score_headings import (
    ASSIGNABLE_SPECS,
    FIT_HEADING_PREFILTER,
    FIT_ROLES,
    HeadingSpec,
    ScoreRole,
    classify_score_heading,
    normalize_heading,
)

NO_COLUMN = "none"


@dataclass(frozen=True)
class FitOptions:
    """How claims data are to be fitted."""

    kind: ClaimsKind | None = None
    """None infers it from the headings, and reads score tables too."""
    families: Sequence[str] | str | None = None
    net_of_deductible: bool | None = None
    limit_basis: str | None = None
    deductible: float | None = None
    """Like `limit`, one value for every row."""
    limit: float | None = None
    censored_value: str | None = None
    """The entries of the censoring flag that mark a censored loss. None reads yes, true and 1."""
    zero_truncated: bool = False
    """Counts of 0 are unobserved, so each family is replaced by its zero-truncated form."""
    analysis_options: AnalysisOptions = field(default_factory=AnalysisOptions)
    pricing: PricingTerms = field(default_factory=PricingTerms)


@dataclass(frozen=True)
class CurveColumns:
    """The columns of curve data, each as a heading or as letters such as B:D."""

    x: str
    y: Sequence[str]
    weights: str | None = None
    sd: str | None = None
    group: str | None = None
    relative: bool = False
    log_x: bool | None = None
    """Whether x holds log doses. None infers it from the heading."""


@dataclass(frozen=True)
class ReadOptions:
    criterion: Criterion | None = None
    n: float | None = None
    c_hat: float | None = None
    use: Literal["score", "loglik"] | None = None
    sheet: str | None = None
    decimal: DecimalMark | None = None
    columns: tuple[tuple[str, str], ...] = ()
    """Pairs of a role and its column: a heading, column letters as in D:D, or "none"."""
    fitting: FitOptions | None = None
    """None reads score tables only."""
    regression: RegressionOptions | None = None
    """If set, every grid is parsed as regression data."""
    curve_options: CurveOptions | None = None
    is_raw_data: bool = False
    """Text is parsed as one observation per line, with arbitrary headings."""
    encoding: str | None = None
    """The codec of a text file. None detects it."""
    hidden_rows: HiddenRowPolicy | None = None
    """None rejects a table that has data in hidden rows."""
    curve_columns: CurveColumns | None = None
    """If set, every grid is parsed as curve data."""

    def __post_init__(self) -> None:
        valid_roles = [
            *(ASSIGNABLE_SPECS if not self.fitting or not self.fitting.kind else ()),
            *(CLAIMS_FIELDS if self.fitting else ()),
        ]
        for role, _ in self.columns:
            if role not in valid_roles:
                role_list = format_list(dict.fromkeys(valid_roles), max_items=len(valid_roles), conjunction="or")
                raise AkaikeError(f"a column cannot be read as {quote_text(role)}", f"Use {role_list}")
        for option, value, choices in (
            ("use", self.use, ("score", "loglik")),
            ("decimal", self.decimal, ("point", "comma")),
            ("hidden_rows", self.hidden_rows, ("include", "skip")),
        ):
            if value is not None and value not in choices:
                raise AkaikeError(f"{option} cannot be {value!r}", f"Use {format_list(choices, conjunction='or')}")
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except LookupError, ValueError:
                raise AkaikeError(
                    f"encoding {quote_text(self.encoding)} is not a known text encoding",
                    "Use a name such as utf-8, cp1252, cp1251 or shift_jis",
                ) from None

    def classify_heading(self, heading: str, column: int | None = None) -> HeadingSpec | None:
        if not self.columns:
            return classify_score_heading(heading)
        for role, target in self.columns:
            if role in ASSIGNABLE_SPECS and matches_column(target, heading, column):
                return replace(ASSIGNABLE_SPECS[role], priority=9, is_explicit=True)
        spec = classify_score_heading(heading)
        if spec and any(
            explicit.role == spec.role != ScoreRole.NAME and explicit.criterion in (None, spec.criterion)
            for explicit in self._explicit_specs
        ):
            return HeadingSpec(ScoreRole.OTHER)
        return spec

    def is_fit_heading(self, heading: str, column: int | None = None) -> bool:
        """Whether `heading` could label a column of scores or log-likelihoods."""
        spec = self.classify_heading(heading, column)
        return spec is not None and spec.role in FIT_ROLES

    def may_be_fit_heading(self, word: str) -> bool:
        return bool(self._explicit_specs or FIT_HEADING_PREFILTER.search(word))

    def is_role_disabled(self, role: str) -> bool:
        return (role, NO_COLUMN) in self.columns

    @cached_property
    def _explicit_specs(self) -> list[HeadingSpec]:
        return [ASSIGNABLE_SPECS[role] for role, _ in self.columns if role in ASSIGNABLE_SPECS]


def matches_column(target: str, heading: str, column: int | None) -> bool:
    if column is not None and target.upper() == f"{format_column_letters(column)}:{format_column_letters(column)}":
        return True
    return (
        target != NO_COLUMN
        and bool(heading)
        and (normalize_heading(target) or target) == (normalize_heading(heading) or heading)
    )
