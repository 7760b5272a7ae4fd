"""The GLM families by name, and the rule for which of them are comparable."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from akaike.datasets.regression import RegressionData
from akaike.errors import AkaikeError
from akaike.fitting.glm.continuous import GammaFamily, GaussianFamily, LognormalFamily
from akaike.fitting.glm.discrete import BinomialFamily, NegativeBinomialFamily, PoissonFamily
from akaike.fitting.glm.family import GlmFamily
from akaike.fitting.glm.tweedie import MAX_POWER, MIN_POWER, TweedieFamily
from akaike.formatting import format_list, normalize_name, quote_text

GLM_FAMILIES: tuple[type[GlmFamily], ...] = (
    GaussianFamily,
    PoissonFamily,
    BinomialFamily,
    GammaFamily,
    LognormalFamily,
    NegativeBinomialFamily,
    TweedieFamily,
)
_FAMILIES_BY_KEY: dict[str, type[GlmFamily]] = {
    **{family.name.replace("_", ""): family for family in GLM_FAMILIES},
    "normal": GaussianFamily,
    "logistic": BinomialFamily,
    "bernoulli": BinomialFamily,
    "negbin": NegativeBinomialFamily,
    "quasipoisson": PoissonFamily,
    "quasibinomial": BinomialFamily,
}
_FAMILY_PATTERN = re.compile(r"(?P<family>[^(:]*)(?:[(:](?:\s*link\s*=)?(?P<link>[^)]*)\)?)?")
_POWER_PATTERN = re.compile(r"\s*(?:p(?:ower)?\s*=)?\s*(\d+(?:\.\d+)?)\s*")


@dataclass(frozen=True)
class FamilySpec:
    family: type[GlmFamily]
    link: str
    is_quasi: bool
    power: float | None = None
    """A Tweedie's fixed power."""

    def __post_init__(self) -> None:
        if self.power is not None and not MIN_POWER <= self.power <= MAX_POWER:
            raise AkaikeError(
                f"the Tweedie power is {self.power:g}",
                f"Give a power from {MIN_POWER} to {MAX_POWER}. For 1, use poisson, and for 2, gamma",
            )

    def build_family(self, data: RegressionData) -> GlmFamily:
        if self.power is None:
            return self.family.from_data(data, self.link)
        return TweedieFamily.from_data(data, self.link, self.power)


def parse_family_specs(
    families: Sequence[str] | str, links: Sequence[str] | str | None, power: float | None = None
) -> tuple[FamilySpec, ...]:
    """Pair each family with each of `links`, unless it names its own, as in gamma(inverse).

    `power` fixes the power of a Tweedie family, unless it names its own, as in tweedie(1.5).
    """
    specs = []
    for text in _split_names(families) or [""]:
        match = _FAMILY_PATTERN.fullmatch(text)
        key = normalize_name(match["family"]) if match else ""
        if not match or key not in _FAMILIES_BY_KEY:
            cause = f"there is no family called {quote_text(text)}" if text else "no family is named"
            raise AkaikeError(
                cause, f"Choose from {format_list((family.name for family in GLM_FAMILIES), conjunction='or')}"
            )
        family = _FAMILIES_BY_KEY[key]
        argument, family_power = match["link"], power if family is TweedieFamily else None
        if family is TweedieFamily and (power_match := _POWER_PATTERN.fullmatch(argument or "")):
            argument, family_power = None, float(power_match[1])
        for link in map(normalize_name, _split_names(argument or links or family.links[0])):
            # Other programs call the lognormal's one link the identity, meaning that of log y.
            link = "log" if family is LognormalFamily and link == "identity" else link
            if link not in family.links:
                raise AkaikeError(
                    f"the {family.name} family has no link called {quote_text(link)}",
                    f"Use {format_list(family.links, conjunction='or')}. "
                    "One family can have its own, as in gamma(inverse)",
                )
            specs.append(FamilySpec(family, link, key.startswith("quasi"), family_power))
    if power is not None and all(spec.power is None for spec in specs):
        raise AkaikeError("only the tweedie family has a power", "Choose that family, or leave out the power")
    kinds = [
        f"{name} has {support}" for support, name in {spec.family.support: spec.family.name for spec in specs}.items()
    ]
    if len(kinds) > 1:
        raise AkaikeError(
            f"{format_list(kinds)}, so their likelihoods cannot be compared",
            "Compare gaussian, gamma and lognormal with each other, or poisson, negative_binomial and binomial. "
            "Compare tweedie models only with each other",
        )
    return tuple(
        {(spec.family, spec.link, spec.power): spec for spec in sorted(specs, key=lambda spec: spec.is_quasi)}.values()
    )


def _split_names(names: Sequence[str] | str) -> list[str]:
    text = names if isinstance(names, str) else ",".join(map(str, names))
    return [name.strip() for name in re.split("[,;]", text) if name.strip()] or ([] if not text else [text])
