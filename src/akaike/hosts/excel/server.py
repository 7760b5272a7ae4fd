"""The process that the add-in starts: xlwings' COM server."""

import sys
from importlib import import_module
from types import ModuleType

# xlwings imports each of these that is installed, for converters and licensed features that akaike does not use.
_UNUSED_PACKAGES = ("PIL", "cryptography", "matplotlib", "pandas", "plotly", "polars")


def import_xlwings() -> ModuleType:
    """Import xlwings without its optional packages, which would take most of the first formula's time."""
    hidden_names = [name for name in _UNUSED_PACKAGES if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden_names))  # type: ignore[arg-type]  # None makes an import fail.
    try:
        return import_module("xlwings")
    finally:
        for name in hidden_names:
            del sys.modules[name]


def run_server(class_id: str) -> None:
    import_xlwings().serve(class_id)
