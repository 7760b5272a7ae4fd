"""Copies out the sample workbooks."""

from pathlib import Path

from akaike.files.atomic_write import write_file_atomically
from akaike.resources import get_resource_directory


def copy_samples(directory: Path) -> dict[Path, bool]:
    """Copy the missing samples, and return whether each target now equals its sample."""
    is_unmodified_by_path = {}
    for sample in sorted(get_resource_directory("sample_workbooks").glob("[!~]*.xlsx")):
        target, content = directory / sample.name, sample.read_bytes()
        if not target.exists():
            write_file_atomically(target, content)
        is_unmodified_by_path[target] = target.is_file() and target.read_bytes() == content
    return is_unmodified_by_path
