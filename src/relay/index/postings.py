"""The inverted index: for each term, the files that hold it and on which lines.

FTS5 knows neither lines nor which rows are current in a worktree, and ranking needs both.
"""

import json
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate

from relay.index.store import Index

# A term's first character tells its field. Words of a file's text have no mark.
PATH, DEFINES, NAMED, IMPORTS, COMMIT = "/", "+", "=", "<", "#"

# Postings are kept per block of ids, so that an update rewrites little and a build holds little.
BLOCK = 2048
COMMIT_BLOCK = -1
_MAX_COUNT = 65_535

Packed = dict[str, tuple[bytes, bytes, bytes]]


class Postings:
    def __init__(self) -> None:
        self.ids, self.counts, self._lines = array("I"), array("H"), array("H")

    def lines(self, doc: int) -> Sequence[int]:
        position = self._positions.get(doc)
        if position is None:
            return ()
        return self._lines[self._ends[position] - self.counts[position] : self._ends[position]]

    def extend(self, ids: bytes, counts: bytes, lines: bytes) -> None:
        if len(ids) != 2 * len(counts) or len(counts) % 2 or len(lines) % 2:
            raise sqlite3.DatabaseError("postings in the index are damaged")
        self.ids.frombytes(ids)
        self.counts.frombytes(counts)
        self._lines.frombytes(lines)

    @cached_property
    def _positions(self) -> dict[int, int]:
        return dict(zip(self.ids, range(len(self.ids)), strict=True))

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(self.counts))


def pack(documents: Iterable[tuple[int, Mapping[str, list[int]]]]) -> Packed:
    """Invert documents, each an id and the lines of each of its terms."""
    inverted: dict[str, tuple[list[int], list[int], list[int]]] = defaultdict(lambda: ([], [], []))
    for doc, lines_by_term in documents:
        for term, found in lines_by_term.items():
            ids, counts, lines = inverted[term]
            if len(found) > _MAX_COUNT:
                found = found[:_MAX_COUNT]
            ids.append(doc)
            counts.append(len(found))
            lines += found
    return {
        term: (array("I", ids).tobytes(), array("H", counts).tobytes(), array("H", lines).tobytes())
        for term, (ids, counts, lines) in inverted.items()
    }


def write(index: Index, block: int, batches: Iterable[Packed]) -> None:
    merged: dict[str, tuple[int, str, bytearray, bytearray, bytearray]] = {}
    for batch in batches:
        for term, (ids, counts, lines) in batch.items():
            if row := merged.get(term):
                row[2].extend(ids)
                row[3].extend(counts)
                row[4].extend(lines)
            else:  # sqlite3 binds a bytearray at once, but looks for an adapter for each bytes object
                merged[term] = block, term, bytearray(ids), bytearray(counts), bytearray(lines)
    index.db.executemany(
        """INSERT INTO postings VALUES (?, ?, ?, ?, ?) ON CONFLICT (block, term) DO UPDATE SET
        ids = CAST(ids || excluded.ids AS BLOB), counts = CAST(counts || excluded.counts AS BLOB),
        lines = CAST(lines || excluded.lines AS BLOB)""",
        map(merged.__getitem__, sorted(merged)),
    )


def read(index: Index, terms: Iterable[str]) -> dict[str, Postings]:
    """The postings of each term. They include dead rows, which the caller leaves out."""
    found = {term: Postings() for term in terms}
    rows = index.db.execute(
        """SELECT term, ids, counts, lines FROM postings
        WHERE block IN (SELECT value FROM json_each(?)) AND term IN (SELECT value FROM json_each(?))""",
        [_blocks(index), json.dumps(list(found))],
    )
    for term, *columns in rows:
        found[term].extend(*columns)
    return found


def terms_containing(index: Index, field: str, text: str) -> list[str]:
    rows = index.db.execute(
        """SELECT DISTINCT term FROM postings WHERE block IN (SELECT value FROM json_each(?))
        AND term > ? AND term < ? AND instr(term, ?)""",
        [_blocks(index), field, chr(ord(field) + 1), text],
    )
    return [term for (term,) in rows]


def _blocks(index: Index) -> str:
    return json.dumps(list(range(COMMIT_BLOCK, index.last_id("docs") // BLOCK + 1)))
