"""The interface of a result derived from a ranking, such as risk measures or averaged estimates."""

from collections.abc import Iterable
from typing import Any

from akaike.core.caveats import Caveat
from akaike.core.ranking import RankedModel


class Analysis:
    """Subclasses compute lazily, so that a caller who needs only the weights does not pay for them."""

    def collect_caveats(self) -> Iterable[Caveat]:
        return ()

    def build_json_fields(self) -> dict[str, Any]:
        """Return the fields to add to the comparison's JSON."""
        return {}

    def build_model_json_fields(self, model: RankedModel) -> dict[str, Any]:
        """Return the fields to add to the JSON of `model`."""
        return {}
