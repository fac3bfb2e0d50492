"""The index database: one SQLite file for all the worktrees of a clone.

`docs` (one row per version of a file), `commits` and `postings` only ever grow. Each worktree has a
`Tree` and a `Log` that say which of those rows are current for it, so no query sees a dead one.
"""

import marshal
import os
import sqlite3
import zlib
from functools import cached_property
from typing import Any, NamedTuple

from relay.index.symbol import Symbol

# Raise this whenever the schema, the terms, the symbols or the skip rules change.
FORMAT = 5
RANKED_COMMITS = 3_000  # all that ranking reads, and so all that a first build waits for
MAX_COMMITS = 20_000
_VERSION = FORMAT * 100 + marshal.version
_SCHEMA = f"""
PRAGMA user_version = {_VERSION};
CREATE TABLE docs (
    id INTEGER PRIMARY KEY, path BLOB, blob BLOB, kind TEXT, length INTEGER, symbols BLOB
);
CREATE INDEX docs_by_path ON docs (path);
CREATE TABLE commits (
    id INTEGER PRIMARY KEY, lineage TEXT, time INTEGER, authored INTEGER, author TEXT, subject TEXT,
    folded TEXT, files BLOB, renames BLOB
);
CREATE INDEX commits_by_time ON commits (time);
CREATE TABLE postings (block INTEGER, term TEXT, ids BLOB, counts BLOB, lines BLOB);
CREATE UNIQUE INDEX postings_by_term ON postings (block, term);
CREATE TABLE views (root BLOB, name TEXT, data BLOB, PRIMARY KEY (root, name));
"""


class Tree(NamedTuple):
    """A worktree's files. The last three are keyed by the id of a row in `docs`."""

    stamps: dict[str, int]  # of every file listed, skipped ones too
    paths: dict[int, str]
    kinds: dict[int, str]
    lengths: dict[int, int]


class Log(NamedTuple):
    """The commits that a worktree's HEAD reaches, newest first, as ids of rows in `commits`."""

    head: str
    depth: int  # how many commits were asked for
    ids: list[int]
    touched: dict[int, list[str]]  # recent, focused commits, with their files under today's names

    def covers(self, head: str, depth: int) -> bool:
        return head == self.head and (not head or depth <= self.depth or len(self.ids) < self.depth)


class Index:
    def __init__(self, db: sqlite3.Connection, root: str) -> None:
        self.db = db
        self.root = root
        self._views = dict(db.execute("SELECT name, data FROM views WHERE root = ?", [os.fsencode(root)]))

    @cached_property
    def tree(self) -> Tree:
        return Tree(*unpack(self._views["Tree"])) if "Tree" in self._views else Tree({}, {}, {}, {})

    @cached_property
    def log(self) -> Log:
        return Log(*unpack(self._views["Log"])) if "Log" in self._views else Log("", 0, [], {})

    def save(self, view: Tree | Log) -> None:
        row = os.fsencode(self.root), type(view).__name__, pack(tuple(view))
        self.db.execute("REPLACE INTO views VALUES (?, ?, ?)", row)

    def last_id(self, table: str) -> int:
        return int(self.db.execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchone()[0])

    def symbols(self, doc: int) -> list[Symbol]:
        row = self.db.execute("SELECT symbols FROM docs WHERE id = ?", [doc]).fetchone()
        return list(map(Symbol._make, unpack(row[0] if row else b"")))


def database_file(index_dir: str) -> str:
    return os.path.join(index_dir, "index.db")


def connect(path: str, *, patience: float = 60) -> sqlite3.Connection:
    """Raises sqlite3.DatabaseError if the index is missing, damaged or of another format."""
    if not os.path.isfile(path):
        raise sqlite3.DatabaseError("there is no index")
    db = sqlite3.connect(path, timeout=patience)
    if db.execute("PRAGMA user_version").fetchone()[0] != _VERSION:
        db.close()
        raise sqlite3.DatabaseError("the index is of another format")
    return db


def create(path: str = ":memory:") -> sqlite3.Connection:
    db = sqlite3.connect(path)
    db.executescript("PRAGMA journal_mode = OFF; BEGIN;" + _SCHEMA + "COMMIT;")
    return db


def pack(value: Any) -> bytes:
    """marshal loads several times faster than JSON, but must not be given damaged bytes."""
    data = marshal.dumps(value)
    return zlib.crc32(data).to_bytes(4) + data


def unpack(packed: bytes) -> Any:
    if len(packed) < 5 or zlib.crc32(packed[4:]).to_bytes(4) != packed[:4]:
        raise sqlite3.DatabaseError("a checksum in the index is wrong")
    return marshal.loads(packed[4:])
