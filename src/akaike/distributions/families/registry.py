"""The ordered list of families, and lookup by name."""

from collections.abc import Iterable

from akaike.distributions.families.base import DistributionFamily
from akaike.distributions.families.burr import Burr
from akaike.distributions.families.exponential import Exponential
from akaike.distributions.families.gamma import Gamma
from akaike.distributions.families.geometric import Geometric
from akaike.distributions.families.inverse_gamma import InverseGamma
from akaike.distributions.families.inverse_gaussian import InverseGaussian
from akaike.distributions.families.loglogistic import Loglogistic
from akaike.distributions.families.lognormal import Lognormal
from akaike.distributions.families.lognormal_pareto import LognormalPareto
from akaike.distributions.families.mixed_exponential import MixedExponential, MixedExponential3
from akaike.distributions.families.negative_binomial import NegativeBinomial
from akaike.distributions.families.normal import Normal
from akaike.distributions.families.pareto import Pareto
from akaike.distributions.families.poisson import Poisson
from akaike.distributions.families.single_pareto import SinglePareto
from akaike.distributions.families.weibull import Weibull
from akaike.distributions.families.zero_truncated import (
    ZeroTruncatedGeometric,
    ZeroTruncatedNegativeBinomial,
    ZeroTruncatedPoisson,
)
from akaike.distributions.families.zinb import ZeroInflatedNegativeBinomial
from akaike.distributions.families.zip import ZeroInflatedPoisson
from akaike.errors import AkaikeError
from akaike.formatting import format_list, normalize_name, quote_text

FAMILIES: tuple[type[DistributionFamily], ...] = (
    Burr,
    Exponential,
    Gamma,
    InverseGamma,
    InverseGaussian,
    Loglogistic,
    Lognormal,
    LognormalPareto,
    MixedExponential,
    MixedExponential3,
    Normal,
    Pareto,
    SinglePareto,
    Weibull,
    Geometric,
    NegativeBinomial,
    Poisson,
    ZeroInflatedNegativeBinomial,
    ZeroInflatedPoisson,
    ZeroTruncatedGeometric,
    ZeroTruncatedNegativeBinomial,
    ZeroTruncatedPoisson,
)
"""In the order in which they are fitted and listed."""

_FAMILIES_BY_NAME = frozendict(
    (normalize_name(name), family) for family in FAMILIES for name in (family.name, *family.aliases)
)


def find_family(name: str) -> type[DistributionFamily] | None:
    """Look up a name or alias, ignoring case and spacing."""
    return _FAMILIES_BY_NAME.get(normalize_name(name))


def get_families(kind: str) -> dict[str, type[DistributionFamily]]:
    """Return the families of `kind`, "severity" or "frequency", by name."""
    return {family.name: family for family in FAMILIES if family.kind == kind}


def select_families(kind: str, names: Iterable[str] | str | None) -> tuple[type[DistributionFamily], ...]:
    """Return the distinct families of `kind` in the order of `names`, or the default families if `names` is None."""
    available = get_families(kind)
    if names is None:
        return tuple(family for family in available.values() if family.is_default)
    requested = [name.strip() for name in (names.split(",") if isinstance(names, str) else names) if name.strip()]
    remedy = f"Choose from {format_list(available, max_items=len(available))}"
    if not requested:
        raise AkaikeError("no family is named", remedy, field="families")
    if unknown := [name for name in requested if find_family(name) not in available.values()]:
        cause = f"there is no {kind} family called {format_list(map(quote_text, unknown), conjunction='or')}"
        raise AkaikeError(cause, remedy, field="families")
    return tuple(dict.fromkeys(_FAMILIES_BY_NAME[normalize_name(name)] for name in requested))
