"""Finds the input files of a batch, and assigns each a unique name and report stem."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from akaike.batch import OUTDATED_STEM_SUFFIX, REPORT_STEM_SUFFIX
from akaike.files.loader import TEXT_SUFFIXES, WORKBOOK_SUFFIXES


@dataclass(frozen=True)
class InputFile:
    path: Path
    name: str
    """The file name, with as many parent directories as make it unique in the batch."""
    stem: str
    is_from_directory_scan: bool


def find_inputs(paths: Sequence[Path]) -> list[InputFile]:
    paths_by_real_path: dict[Path, tuple[Path, bool]] = {}
    for path in paths:
        is_directory = path.is_dir()
        for file_path in _scan_directory(path) if is_directory else [path]:
            paths_by_real_path.setdefault(file_path.resolve(), (Path(os.path.abspath(file_path)), is_directory))  # noqa: PTH100
    files = [path for path, _ in paths_by_real_path.values()]
    names = _build_unique_names(files)
    return [
        InputFile(path, name, stem, is_directory)
        for (path, is_directory), name, stem in zip(
            paths_by_real_path.values(), names, _build_unique_stems(names), strict=True
        )
    ]


def _scan_directory(directory: Path) -> Iterator[Path]:
    for parent, subdirectories, names in directory.walk():
        subdirectories[:] = sorted(name for name in subdirectories if not name.startswith((".", "__MACOSX")))
        for name in sorted(names):
            path = parent / name
            is_report = path.stem.lower().endswith(
                (REPORT_STEM_SUFFIX, OUTDATED_STEM_SUFFIX)
            ) and path.suffix.lower() in (".xlsx", ".csv")
            is_lock_or_hidden = name.startswith(("~$", "."))
            if path.suffix.lower() in WORKBOOK_SUFFIXES | TEXT_SUFFIXES and not (is_report or is_lock_or_hidden):
                yield path


def _build_unique_names(files: Sequence[Path]) -> list[str]:
    depths = [1] * len(files)
    while True:
        names = ["/".join(path.parts[1:][-depth:]) for path, depth in zip(files, depths, strict=True)]
        name_counts = Counter(names)
        duplicate_indices = [
            index
            for index, name in enumerate(names)
            if name_counts[name] > 1 and depths[index] < len(files[index].parts)
        ]
        if not duplicate_indices:
            return [name.encode(errors="surrogateescape").decode(errors="replace") for name in names]
        for index in duplicate_indices:
            depths[index] += 1


def _build_unique_stems(names: Sequence[str]) -> list[str]:
    """Case is ignored, as Windows and macOS ignore it."""
    flat_names = [name.replace("/", "-") for name in names]
    stem_counts = Counter(Path(name).stem.casefold() for name in flat_names)
    stems, used_stems = [], set()
    for name in flat_names:
        stem = base_stem = Path(name).stem if stem_counts[Path(name).stem.casefold()] == 1 else name
        copy_number = 1
        while stem.casefold() in used_stems:
            stem = f"{base_stem}-{(copy_number := copy_number + 1)}"
        used_stems.add(stem.casefold())
        stems.append(stem)
    return stems
