"""The colours of models and plot series, as hexadecimal RGB."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle

from akaike.report.document import Plot

# The first hues are Okabe and Ito's, for colour-blind readers. Each has a contrast of at least 4.5 with white.
PALETTE = (
    "0072B2", "C24E00", "00805E", "AD4A8B", "8C6D00", "6A3D9A", "007C89", "B2182B", "5F7000", "3B4CC0", "7A4A21",
)  # fmt: skip
MINOR_COLOUR, _DATA_COLOUR = "697582", "1C2733"


def assign_model_colours(names: Sequence[str], assigned: Mapping[str, str]) -> dict[str, str]:
    """Give `names` distinct colours. Each keeps its `assigned` colour, unless an earlier name has the same one."""
    colours: dict[str, str] = {}
    for name in names:
        if name in assigned and assigned[name] not in colours.values():
            colours[name] = assigned[name]
    use_counts = Counter(assigned.values())
    unused = iter(sorted((colour for colour in PALETTE if colour not in colours.values()), key=use_counts.__getitem__))
    return {name: colours.get(name) or next(unused) for name in names}


def assign_colours(plot: Plot) -> list[str]:
    """One colour for each series."""
    reserved = {series.colour for series in plot.series}
    palette = cycle([colour for colour in PALETTE if colour not in reserved] or PALETTE)
    return [
        series.colour
        or (_DATA_COLOUR if series.is_data else MINOR_COLOUR if series.style in ("dashed", "band") else next(palette))
        for series in plot.series
    ]
