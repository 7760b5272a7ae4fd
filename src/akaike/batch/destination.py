"""Writes reports and their index to an output directory, replacing only unmodified output of the same source."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path

from akaike.batch import OUTDATED_STEM_SUFFIX, REPORT_FORMATS, REPORT_STEM_SUFFIX
from akaike.batch.manifest import MANIFEST_NAME, ManifestRecord, OutputFile, compute_digest, lock_manifest
from akaike.errors import AkaikeError, HintFormatter, OptionHint
from akaike.files.atomic_write import build_write_error, resolve_real_path, write_file_atomically
from akaike.report.index import IndexEntry, is_unmodified_index, render_index, summarize_report
from akaike.report.model import Report
from akaike.report.renderers.formats import ReportRenderer

_UNSAFE_NAME_CHARACTERS = re.compile(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]')
_MAX_STEM_BYTES = 200  # File systems allow 255 for the whole name.

type Job = tuple[str | None, ...]
"""The command, and whatever selects data within the input, such as the sheet."""


@dataclass(frozen=True)
class ReportSource:
    """What a report is about. Reports with different sources never replace each other."""

    stem: str
    location: str | None
    """The input's real path or URL. Without one, as for standard input, the results identify the source."""
    job: Job


@dataclass(frozen=True)
class RenderedReport:
    """What a worker process passes to the process that writes the files."""

    source: ReportSource
    entry: IndexEntry
    contents: dict[str, bytes]
    """By format."""
    is_refused: bool = False


@dataclass(frozen=True)
class OutputDestination:
    directory: Path
    format_hint: HintFormatter
    formats: tuple[str, ...] = ("xlsx", "html")
    templates: Path | None = None
    include_data: bool = False
    overwrite: bool = False
    input_paths: Collection[str] = frozenset()
    """As `resolve_real_path` returns them. These files are never replaced or renamed."""

    def publish_report(self, report: Report, source: ReportSource) -> tuple[IndexEntry, Path | None]:
        """Save a single report, and return its entry and the path of the index if that was rewritten."""
        entry = self.save_report(self.render_report(report, source))
        try:
            return entry, self.write_index([entry]) if entry.files or entry.notices else None
        except AkaikeError as error:
            return replace(entry, write_errors=(*entry.write_errors, error.format_message(self.format_hint))), None

    def render_report(self, report: Report, source: ReportSource) -> RenderedReport:
        """A format that fails does not stop the others."""
        for input_error in report.errors:
            input_error.resolve_hints(self.format_hint)
        contents, errors = {}, []
        renderer = ReportRenderer(report, self.templates, self.include_data)
        for suffix in () if report.is_empty else self.formats:
            try:
                contents[suffix] = renderer.render_format(suffix)
            except AkaikeError as error:
                errors.append(error.format_message(self.format_hint))
        if source.location is None:
            source = replace(
                source, location=compute_digest(ReportRenderer(replace(report, sha256=None)).render_format("json"))
            )
        entry = replace(summarize_report(report), write_errors=tuple(errors))
        return RenderedReport(source, entry, contents, report.is_empty)

    def save_report(self, rendered: RenderedReport) -> IndexEntry:
        """Write the report's files, and mark the source's earlier ones as outdated where they are not replaced."""
        update = _ReportUpdate(self, rendered)
        if not (rendered.contents or update.list_default_paths() or (self.directory / MANIFEST_NAME).exists()):
            return rendered.entry
        try:
            with lock_manifest(self.directory) as manifest:
                update.load_previous(manifest.find_records(update.record.location_digest, rendered.entry.name))
                try:
                    update.write_files()
                finally:
                    manifest.save_record(update.record, update.previous)
        except AkaikeError as error:
            update.errors.append(error.format_message(self.format_hint))
        return replace(
            rendered.entry,
            files=tuple(update.written_names),
            write_errors=tuple(update.errors),
            notices=tuple(update.notices),
        )

    def write_index(self, run_entries: Sequence[IndexEntry]) -> Path:
        """List every report in the directory, and the inputs of this run that produced none."""
        with lock_manifest(self.directory) as manifest:
            paths = sorted(self.directory.iterdir())
            entries = [self._build_entry(record) for record in manifest.list_records()]
            entries = [entry for entry in entries if entry.files or entry.outdated_files]
            listed_outcomes = {(entry.name, entry.errors) for entry in entries}
            entries += [
                entry for entry in run_entries if not entry.files and (entry.name, entry.errors) not in listed_outcomes
            ]
            report_names = {
                path.name for path in paths if path.stem.endswith((REPORT_STEM_SUFFIX, OUTDATED_STEM_SUFFIX))
            }
            other_files = sorted(report_names.difference(*(entry.files + entry.outdated_files for entry in entries)))
            previous_paths = {path for path in paths if is_unmodified_index(path) and not self.is_input(path)}
            candidates = (self.directory / f"{stem}.html" for stem in _generate_stems("index"))
            index_path = next(path for path in candidates if path in previous_paths or self.is_available(path))
            write_file_atomically(index_path, render_index(index_path.name, entries, other_files, self.templates))
            for path in previous_paths - {index_path}:
                path.unlink()
            # The manifest holds the findings that the index shows, so it must be no more readable than the index.
            manifest_path = self.directory / MANIFEST_NAME
            with suppress(PermissionError):
                manifest_path.chmod(manifest_path.stat().st_mode & (index_path.stat().st_mode | 0o600))
        return index_path

    def is_available(self, path: Path) -> bool:
        """Whether a file that is not recorded for the source at hand may be written at `path`."""
        return not self.is_input(path) and (not os.path.lexists(path) or (self.overwrite and not path.is_dir()))

    def is_input(self, path: Path) -> bool:
        return resolve_real_path(path) in self.input_paths

    def _build_entry(self, record: ManifestRecord) -> IndexEntry:
        files = [file for file in record.files.values() if file.is_unmodified(self.directory)]
        return IndexEntry(
            record.input_name,
            record.input_sha256,
            findings=tuple(record.findings),
            files=tuple(file.name for file in files if file.is_current),
            errors=tuple(record.errors),
            outdated_files=tuple(file.name for file in files if not file.is_current),
        )


class _ReportUpdate:
    """Brings one source's files up to date. The caller holds the manifest's lock."""

    def __init__(self, destination: OutputDestination, rendered: RenderedReport) -> None:
        self.destination, self.directory, self.rendered = destination, destination.directory, rendered
        source, entry = rendered.source, rendered.entry
        location = relative_path = source.location or ""
        with suppress(ValueError):  # Windows has no relative path between drives.
            relative_path = os.path.relpath(location, resolve_real_path(self.directory))
        self.record = ManifestRecord(
            location_digest=compute_digest(location),
            relative_digest=compute_digest(f"{entry.sha256} {Path(relative_path).as_posix()}"),
            job=ascii([part and part.strip().casefold() for part in source.job]),
            input_name=entry.name,
            input_sha256=entry.sha256,
            findings=list(entry.findings),
            errors=list(entry.errors),
        )
        self.default_stem = _sanitize_stem(source.stem)
        self.fallback_stem = self.default_stem
        self.previous: ManifestRecord | None = None
        self.written_names: list[str] = []
        self.notices: list[str] = []
        self.errors = list(entry.write_errors)

    def load_previous(self, related_records: Sequence[ManifestRecord]) -> None:
        """Find the source's own record among `related_records`, and a stem that distinguishes it from the rest."""
        record, source = self.record, self.rendered.source
        same_input = [other for other in related_records if other.location_digest == record.location_digest]
        same_input += [other for other in related_records if other.relative_digest == record.relative_digest]
        self.previous = next((other for other in same_input if other.job == record.job), None)
        if self.previous:
            record.stem = self.fallback_stem = _sanitize_stem(self.previous.stem)
            record.files = {
                suffix: replace(file, is_current=False)
                for suffix, file in self.previous.files.items()
                if file.is_unmodified(self.directory) and not self.destination.is_input(self.directory / file.name)
            }
        elif same_input:
            self.fallback_stem = _sanitize_stem("-".join(filter(None, (source.stem, *source.job))))
        elif related_records and (directory_name := Path(source.location or "").parent.name):
            self.fallback_stem = _sanitize_stem(f"{directory_name}-{source.stem}")

    def write_files(self) -> None:
        contents, files, previous = self.rendered.contents, self.record.files, self.previous
        # A file is replaced under its own name, unless it has been renamed as outdated.
        paths = {
            suffix: self.directory / file.name
            for suffix, file in files.items()
            if Path(file.name).stem.endswith(REPORT_STEM_SUFFIX) and not self.destination.overwrite
        }
        if new_suffixes := contents.keys() - paths.keys():
            self.record.stem = self._select_stem(new_suffixes)
            paths |= {suffix: self._get_path(self.record.stem, suffix) for suffix in new_suffixes}
        for suffix, content in contents.items():
            try:
                self._write_file(suffix, paths[suffix], content)
            except AkaikeError as error:
                self.errors.append(error.format_message(self.destination.format_hint))
        if not previous:
            self.notices += [
                f"{path} was not updated. If it is an earlier report on this input, it is out of date."
                for path in (self.list_default_paths() if self.rendered.is_refused else ())
            ]
            return
        is_input_unchanged = previous.input_sha256 == self.record.input_sha256 and not self.rendered.is_refused
        for suffix, file in previous.files.items():
            if suffix in contents:
                continue
            if not is_input_unchanged:
                self._mark_outdated(suffix, self.directory / file.name)
            elif suffix in files:
                files[suffix] = file  # A format that this run did not request still describes the input.

    def list_default_paths(self) -> list[Path]:
        """Return the existing files that have this report's usual names."""
        return [path for suffix in REPORT_FORMATS if (path := self._get_path(self.default_stem, suffix)).exists()]

    def _select_stem(self, suffixes: Collection[str]) -> str:
        """Return the first stem that is free for `suffixes`, and that no other source uses for any format."""
        own_paths = {self.directory / file.name for file in self.record.files.values()}

        def is_usable(stem: str, suffix: str) -> bool:
            path = self._get_path(stem, suffix)
            if path in own_paths or self.destination.is_available(path):
                return True
            return suffix not in suffixes and stem == self.record.stem

        default_stems = [self.default_stem] if self.destination.overwrite or not self.previous else []
        stems = chain(default_stems, [self.fallback_stem], _generate_stems(self.default_stem))
        return next(stem for stem in stems if all(is_usable(stem, suffix) for suffix in REPORT_FORMATS))

    def _write_file(self, suffix: str, path: Path, content: bytes) -> None:
        previous_file = self.previous.files.get(suffix) if self.previous else None
        permissions_path = self.directory / previous_file.name if previous_file and not path.exists() else path
        write_file_atomically(path, content, permissions_from=permissions_path)
        superseded_file = self.record.files.get(suffix)
        self.record.files[suffix] = OutputFile(path.name, compute_digest(content))
        self.written_names.append(path.name)
        if superseded_file and superseded_file.name != path.name:
            with suppress(OSError):
                (self.directory / superseded_file.name).unlink()
        default_path = self._get_path(self.default_stem, suffix)
        if path != default_path:
            reason = f", because {default_path.name} was modified or is not this source's report"
            self.notices.append(f"The {suffix} report is {path}{reason if default_path.exists() else ''}.")

    def _mark_outdated(self, suffix: str, path: Path) -> None:
        file = self.record.files.get(suffix)
        if file is None:
            if path.exists():
                self.notices.append(
                    f"{path} is out of date. It has been modified or is an input, so it keeps its name."
                )
        elif path.stem.endswith(REPORT_STEM_SUFFIX):
            stems = _generate_stems(path.stem.removesuffix(REPORT_STEM_SUFFIX))
            candidates = (self.directory / f"{stem}{OUTDATED_STEM_SUFFIX}.{suffix}" for stem in stems)
            outdated_path = next(candidate for candidate in candidates if not os.path.lexists(candidate))
            try:
                path.rename(outdated_path)
            except OSError as error:
                self.errors.append(build_write_error(path, error.strerror).format_message(self.destination.format_hint))
            else:
                self.record.files[suffix] = replace(file, name=outdated_path.name)
                self.notices.append(f"{path} is out of date, so it was renamed to {outdated_path.name}.")

    def _get_path(self, stem: str, suffix: str) -> Path:
        return self.directory / f"{stem}{REPORT_STEM_SUFFIX}.{suffix}"


def _generate_stems(stem: str) -> Iterator[str]:
    return chain([stem], (f"{stem}-{number}" for number in count(2)))


def _sanitize_stem(stem: str) -> str:
    return _UNSAFE_NAME_CHARACTERS.sub("_", stem).encode()[:_MAX_STEM_BYTES].decode(errors="ignore")


def save_single_report(report: Report, path: Path, include_data: bool, overwrite: bool) -> Path:
    """Write one format to exactly `path`, with no index or manifest."""
    if (suffix := path.suffix.lower().removeprefix(".")) not in REPORT_FORMATS:
        remedy = f"End the file name in one of {', '.join(f'.{name}' for name in REPORT_FORMATS)}"
        raise AkaikeError("the suffix is not that of a report format", remedy).add_location(str(path))
    if path.exists() and not overwrite:
        remedy = "Choose another name, or allow it to be replaced"
        raise AkaikeError("the file exists", remedy, OptionHint("overwrite", True)).add_location(str(path))
    write_file_atomically(path, ReportRenderer(report, include_data=include_data).render_format(suffix))
    return path
