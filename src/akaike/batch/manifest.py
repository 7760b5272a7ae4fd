"""The manifest of an output directory: which files akaike wrote there, for which source, with which content.

It is an SQLite database, because a transaction also serializes concurrent runs, on every platform, and its lock is
released when a process is killed. It stores paths only as digests, since the directory may be passed on.
"""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from akaike.files.atomic_write import build_write_error
from akaike.report.index import IndexFinding

MANIFEST_NAME = ".akaike.db"
_LOCK_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class OutputFile:
    name: str
    sha256: str
    is_current: bool = True

    def is_unmodified(self, directory: Path) -> bool:
        path = directory / self.name
        with suppress(OSError):
            is_regular_file = path.name == self.name and path.is_file() and not path.is_symlink()
            return is_regular_file and compute_digest(path.read_bytes()) == self.sha256
        return False


@dataclass
class ManifestRecord:
    """The latest result of one job on one input."""

    location_digest: str
    relative_digest: str
    """Covers the input's content and its path from the output directory, so it matches after both have moved."""
    job: str
    input_name: str
    input_sha256: str | None
    findings: list[IndexFinding]
    errors: list[str]
    stem: str = ""
    files: dict[str, OutputFile] = field(default_factory=dict)
    """By format."""


@dataclass(frozen=True)
class Manifest:
    connection: sqlite3.Connection

    def find_records(self, location_digest: str, input_name: str) -> list[ManifestRecord]:
        """Return the records of this input, and of every other input with the same file name."""
        return self._select_records("location = ? OR name = ?", location_digest, compute_digest(Path(input_name).name))

    def list_records(self) -> list[ManifestRecord]:
        return sorted(self._select_records("TRUE"), key=lambda record: (record.input_name, record.job, record.stem))

    def save_record(self, record: ManifestRecord, previous: ManifestRecord | None) -> None:
        if previous:
            key = (previous.location_digest, previous.job)
            self.connection.execute("DELETE FROM reports WHERE location = ? AND job = ?", key)
        if record.files:
            name_digest = compute_digest(Path(record.input_name).name)
            row = (record.location_digest, record.job, name_digest, json.dumps(asdict(record)))
            self.connection.execute("INSERT OR REPLACE INTO reports VALUES (?, ?, ?, ?)", row)

    def _select_records(self, condition: str, *parameters: str) -> list[ManifestRecord]:
        records = []
        for (document,) in self.connection.execute(
            f"SELECT CAST(record AS BLOB) FROM reports WHERE {condition}", parameters
        ):
            # The files of an unreadable record count as the user's, which is the safe direction.
            with suppress(ValueError, TypeError, KeyError, AttributeError):
                values = json.loads(document)
                values["findings"] = [IndexFinding(**finding) for finding in values["findings"]]
                values["files"] = {suffix: OutputFile(**file) for suffix, file in values["files"].items()}
                records.append(ManifestRecord(**values))
        return records


@contextmanager
def lock_manifest(directory: Path) -> Iterator[Manifest]:
    """Exclude other runs from `directory`. Saved records are committed even if the block is interrupted."""
    path = directory / MANIFEST_NAME
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if path.is_symlink():  # Its target is not ours to modify.
            path.unlink()
        if not path.exists():
            path.touch()  # SQLite would withhold group write access, whatever the umask.
        with closing(sqlite3.connect(path.absolute(), timeout=_LOCK_TIMEOUT_SECONDS, autocommit=True)) as connection:
            try:
                _begin_transaction(connection)
            except sqlite3.DatabaseError as error:
                if isinstance(error, sqlite3.OperationalError) and error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
                    raise
                _reset_database(connection)
                _begin_transaction(connection)
            try:
                yield Manifest(connection)
            finally:
                if connection.in_transaction:
                    connection.execute("COMMIT")
    except OSError as error:
        raise build_write_error(path, error.strerror) from None
    except sqlite3.Error as error:
        raise build_write_error(path, error) from None


def _begin_transaction(connection: sqlite3.Connection) -> None:
    connection.executescript(
        """
        PRAGMA synchronous = OFF;
        PRAGMA secure_delete = ON;
        BEGIN IMMEDIATE;
        CREATE TABLE IF NOT EXISTS reports (location, job, name, record, PRIMARY KEY (location, job));
        SELECT location, job, name, record FROM reports LIMIT 0;
        """
    )
    if connection.execute("PRAGMA quick_check").fetchall() != [("ok",)]:
        raise sqlite3.DatabaseError("the manifest is corrupt")


def _reset_database(connection: sqlite3.Connection) -> None:
    """Empty a corrupt database under SQLite's own lock."""
    if connection.in_transaction:
        connection.execute("ROLLBACK")
    connection.setconfig(sqlite3.SQLITE_DBCONFIG_RESET_DATABASE, True)
    connection.execute("VACUUM")
    connection.setconfig(sqlite3.SQLITE_DBCONFIG_RESET_DATABASE, False)


def compute_digest(content: bytes | str) -> str:
    return hashlib.sha256(content.encode(errors="surrogatepass") if isinstance(content, str) else content).hexdigest()
