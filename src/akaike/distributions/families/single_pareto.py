"""S(x) = (threshold / x)^shape, where the threshold is the lowest deductible and is not estimated."""

from dataclasses import dataclass

from akaike.distributions.families.base import DistributionFamily
from akaike.distributions.limits import SingleParameterPareto, parameterize_truncated_power_law
from akaike.distributions.parameterization import Parameterization, SummaryStatistics


@dataclass(frozen=True)
class SinglePareto(SingleParameterPareto, DistributionFamily):
    name = "single_pareto"
    aliases = ("pareto1", "single_parameter_pareto")
    requires_threshold = True

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        # This is also a boundary of other families, whose fits then compare equal to this one and count once.
        return parameterize_truncated_power_law(summary)

    @classmethod
    def count_parameters(cls) -> int:
        return 1
