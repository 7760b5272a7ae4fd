"""Classifies the headings of claims data."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import Literal

from akaike.parsing.cells import format_cell
from akaike.parsing.records.amounts import CURRENCY

ClaimsKind = Literal["severity", "frequency"]


class HeaderCategory(Enum):
    """The meaning of a heading in isolation. The other headings and the type of table determine its field."""

    LOSS = auto()
    AMOUNT = auto()
    """A monetary amount that is not necessarily a loss."""
    VALUE = auto()
    BAND = auto()
    CLAIM = auto()
    """An amount or a claim indicator if no other column is, and otherwise an identifier."""
    CLAIMS = auto()
    """A number of claims."""
    COUNT = auto()
    POLICIES = auto()
    DEDUCTIBLE = auto()
    LIMIT = auto()
    CENSORED = auto()
    LOWER = auto()
    UPPER = auto()
    EXPOSURE = auto()
    GROUP = auto()
    CURRENCY = auto()


CLAIMS_FIELDS = ("value", "count", "deductible", "limit", "censored", "lower", "upper", "exposure", "group", "year")
"""The roles that the `columns` option can assign in claims data."""

_NUMBER = r"(?:n|no|nr|nb|num|number|count)(?:of)?"
_EVENTS = r"(?:claims?|losses|payments|accidents?|events?)"
_EXPOSURE_UNITS = (
    r"(?:polic(?:y|ies)|(?:policy)?holders|insureds|risks|drivers|vehicles|contracts|periods|years|months|days)"
)
_MONEY = r"(?:amounts?|amt|sizes?|costs?|values?|payments?)"
_BASIS = r"(?:gross|net|total|ultimate|reported|individual|groundup|fgu|paid|incurred|trended|indexed)"
_DEDUCTIBLE_QUALIFIER = (
    r"(?:(?:netof|grossof|after|before|less|inexcessof|excessof|above)(?:the)?(?:deductible|excess|retention))?"
)
_BOUND_SUFFIX = rf"(?:loss|claim|band|class)?{_MONEY}?(?:bound|boundary|limit|end)?"
_PATTERNS = {
    HeaderCategory.CLAIMS: rf"{_NUMBER}{_EVENTS}(?:per\w+)?|{_EVENTS}(?:counts?|nb|frequency|per(?:policy|year|month))"
    r"|losscount|claims|accidents",
    HeaderCategory.CLAIM: r"claim",
    HeaderCategory.POLICIES: rf"{_NUMBER}{_EXPOSURE_UNITS}|{_EXPOSURE_UNITS}count"
    r"|policies|(?:policy)?holders|insureds|risks|drivers",
    HeaderCategory.COUNT: r"counts?|freq|frequency|n|number|observed|observations|obs|nj|line\d",
    HeaderCategory.LOSS: rf"{_BASIS}*(?:loss(?:es)?{_MONEY}?|claims?(?:{_MONEY}|{_BASIS}|severity)|severity"
    rf"|incurred{_MONEY}?|groundup{_MONEY}?|(?:size|amount|cost)of(?:loss|claim|payment))"
    rf"{_BASIS}*{_DEDUCTIBLE_QUALIFIER}|{_BASIS}+claims?{_DEDUCTIBLE_QUALIFIER}",
    HeaderCategory.VALUE: r"values?|x",
    HeaderCategory.AMOUNT: rf"{_BASIS}*(?:{_MONEY}|paid|net|gross|indemnity|payout|settlement)"
    rf"{_BASIS}*{_DEDUCTIBLE_QUALIFIER}",
    HeaderCategory.BAND: rf"(?:loss|claim)?{_MONEY}?(?:band|range|interval|bracket|bin|class|layer)",
    HeaderCategory.LOWER: rf"(?:loss|claim|band)?(?:lower|low|from|min|minimum){_BOUND_SUFFIX}|left",
    HeaderCategory.UPPER: rf"(?:loss|claim|band)?(?:upper|high|to|upto|max|maximum){_BOUND_SUFFIX}|right",
    HeaderCategory.DEDUCTIBLE: r"(?:\w*deduct[ia]bles?"
    r"|(?:policy|total|selfinsured|compulsory|voluntary|standard|owndamage)?"
    r"(?:ded|xs|excess|retention))(?:amount|amt|applied|level|perclaim)?|sir|franchise|attachment(?:point)?"
    r"|(?:left)?truncation(?:point)?|(?:reporting)?threshold",
    HeaderCategory.LIMIT: r"(?!aggregate|speed|credit|age)\w*limits?(?:amount|amt|of\w+|on\w+|perclaim)?"
    r"|(?:loss|payment)?cap|lim|suminsured|censoring(?:point|level)|maximumcoveredloss",
    HeaderCategory.CENSORED: r"(?:is|right)?(?:censored|capped|atlimit)(?:flag)?",
    HeaderCategory.EXPOSURE: r"(?:earned)?(?:exposures?(?:in)?(?:years|months|days|units)?|expo"
    r"|(?:policy|car|vehicle|house|person|risk)(?:years|months))|earned(?:years|months|days)"
    r"|(?:years|months|days|time)(?:atrisk|onrisk|oncover|inforce|insured|exposed|earned)",
    HeaderCategory.GROUP: r"group|segment|peril|line(?:ofbusiness)?|lob|classofbusiness|portfolio|product|cover(?:age)?"
    r"|region|territory|country|category|(?:claim|loss)type|cause(?:ofloss)?",
    HeaderCategory.CURRENCY: r"currency|ccy",
}
_UNIT_ANNOTATION = re.compile(
    rf"[(\[].*[)\]]|\b(?:in )?(?:thousands|millions|'?000s?)\b|(?:\bin )?(?:{CURRENCY.pattern})", re.I
)
_MAX_HEADING_LENGTH = 80


def _normalize_heading(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold().replace("#", "n"))


@lru_cache(maxsize=4096)
def classify_heading(heading: str) -> HeaderCategory | None:
    if len(heading) > _MAX_HEADING_LENGTH or re.search(r"(?i)\b(claim|policy) ?#|%", heading):  # an identifier, a ratio
        return None
    key = _normalize_heading(_UNIT_ANNOTATION.sub("", format_cell(heading).replace("_", " ")))
    return next((category for category, pattern in _PATTERNS.items() if re.fullmatch(pattern, key)), None)


def indicates_net_of_deductible(text: str) -> bool:
    return bool(
        re.search(r"(netof|after|less|excessof)(the|a|any)?(deductible|excess|retention)", _normalize_heading(text))
    )


def parse_unit_multiplier(heading: str) -> int | None:
    """Return 1,000 for "Loss (£000)", and 1 for "Loss (£)"."""
    if re.search(r"(?i)millions|[$£€(] ?m\b", heading):
        return 10**6
    if re.search(r"(?i)thousands|(?<![\d,.])000s?\b|[$£€(] ?k\b", heading):
        return 1000
    return 1 if CURRENCY.search(heading) else None


def indicates_ground_up(heading: str) -> bool:
    return bool(
        re.search(r"groundup|fgu|(grossof|before)(the)?(deductible|excess|retention)", _normalize_heading(heading))
    )


def indicates_payments(heading: str) -> bool:
    return bool(
        re.search(r"^net|net$|paid|pay|indemnity|settle", _normalize_heading(heading))
    ) and not indicates_ground_up(heading)


def indicates_reserves(heading: str) -> bool:
    return bool(re.search(r"incurred|ultimate|estimate", _normalize_heading(heading)))


def indicates_payment_limit(heading: str) -> bool:
    return bool(
        re.search(r"policy|pay|paid|indemnity|liability|cover(?!edloss)|occurrence|layer", _normalize_heading(heading))
    )
