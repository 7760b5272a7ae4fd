"""Shortens the start-up of a process that akaike owns."""

import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

lazy import numpy as np

_UNUSED_NUMPY_MODULES = ("testing", "f2py", "polynomial", "ma")


def defer_numpy_modules() -> None:
    """Load these modules on first use. scipy's `from numpy import *` otherwise doubles its import time."""
    for name in _UNUSED_NUMPY_MODULES:
        if f"numpy.{name}" not in sys.modules and (spec := find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            sys.modules[spec.name] = module = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(np, name, module)
