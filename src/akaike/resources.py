"""Finds the folders that ship with the package: templates, addin and sample_workbooks."""

from pathlib import Path


def get_resource_directory(folder: str) -> Path:
    """A wheel holds them inside the package; a checkout has them at its top level."""
    package = Path(__file__).parent
    installed = package / "_bundled"
    return (installed if installed.is_dir() else package.parents[1]) / folder
