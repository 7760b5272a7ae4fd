"""The akaike command. Command modules import the numerical code lazily, so that --help is fast."""

from akaike.cli import addin, claims, curves, glm, optimism, pricing, reports, serve  # noqa: F401  (importing them registers their commands)
from akaike.cli.groups import main

__all__ = ["main"]
