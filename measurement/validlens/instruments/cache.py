"""A SQLite store of finished model work, so that an interrupted run resumes."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs

from validlens.errors import InputError

FORMAT = 1
_FILE = "cache.sqlite"
_KEYS_PER_QUERY = 500


def default_cache_file() -> Path:
    """Return the cache's file: in `VALIDLENS_CACHE`, or else in the user's cache folder on this platform."""
    if chosen := os.environ.get("VALIDLENS_CACHE"):
        return Path(chosen) / _FILE
    # Release 0.1.0 used Linux's folder on macOS and Windows too. Its answers were paid for, so they stay in use.
    earlier = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "validlens" / _FILE
    return earlier if earlier.is_file() else platformdirs.user_cache_path("validlens") / _FILE


class Cache:
    """JSON values under string keys, shared safely by threads and processes.

    A key is the `fingerprint` of everything that could change the value. Only answers are stored, never errors.
    The file is opened on first use, and each write is committed before it returns.

    Args:
        path: The SQLite file, or None for a cache that keeps nothing.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def __reduce__(self) -> tuple[type["Cache"], tuple[Path | None]]:
        return Cache, (self.path,)

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        """Return the stored values of those keys that have one. A damaged value counts as none."""
        wanted = list(keys)
        if self.path is None or not wanted:
            return {}
        found = {}
        with self._open(self.path) as connection:
            for start in range(0, len(wanted), _KEYS_PER_QUERY):
                chunk = wanted[start : start + _KEYS_PER_QUERY]
                query = f"SELECT key, CAST(value AS BLOB) FROM entries WHERE key IN ({','.join('?' * len(chunk))})"
                for key, value in connection.execute(query, chunk):
                    with suppress(ValueError, RecursionError):
                        found[key] = json.loads(value)
        return found

    def put(self, entries: Mapping[str, Any]) -> None:
        """Store values in one transaction."""
        if self.path is None or not entries:
            return
        rows = [(key, json.dumps(value)) for key, value in entries.items()]
        with self._open(self.path) as connection, connection:
            connection.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", rows)

    def close(self) -> None:
        """Close the file. A later call opens it again."""
        with self._lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None

    @contextmanager
    def _open(self, path: Path) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                self._connection = self._connection or _connect(path)
                yield self._connection
            except (sqlite3.DatabaseError, OSError) as error:
                raise InputError(
                    f"{path} cannot be used as a cache ({error}). "
                    "Move it away, or set VALIDLENS_CACHE to another folder."
                ) from error


def _connect(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, timeout=60, check_same_thread=False)
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        connection.close()
        raise InputError(f"{path} is a cache of format {version}, from a newer validlens. Upgrade validlens to use it.")
    connection.executescript(
        f"""
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = NORMAL;
        CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
        PRAGMA user_version = {FORMAT};
        """
    )
    return connection
