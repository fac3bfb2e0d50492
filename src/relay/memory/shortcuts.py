"""Tables that spare a large store a full scan: which records may hold some text, and which are a branch's.

A background job makes them, for one full block of records at a time. A block that lacks them is
scanned, so they change no answer and are no part of the store's format.

A record's signature has two bits set for every three bytes in a row of its words. A slice holds one of those
bits for each record of a block, so a search reads only the slices that its own signature names.
"""

import contextlib
import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, reduce
from operator import and_, or_
from sqlite3 import Connection

from relay import files, places
from relay.memory import store
from relay.process import run as process
from relay.project import Project

# Stores keep what was made before: to change these two or the signature, rename `slices` and the trigger.
BLOCK, _BITS = 1_024, 4_093
_ENOUGH_SLICES = 12
_BRANCHES = """SELECT seq, project, json_extract(CAST(body AS TEXT),
    CASE kind WHEN 'run' THEN '$.data.branch' ELSE '$.data.environment.branch' END) || '' AS branch, saved_at
    FROM json_each(:blocks) CROSS JOIN records ON seq BETWEEN value * :size AND (value + 1) * :size - 1
    WHERE +kind IN ('handover', 'run')"""


def catch_up() -> None:
    """For a background job. If the store is busy or full, the rest is left for the next one."""
    with store.Reading() as db:
        full = _unsliced(db)[:-1]
    if not full:
        return
    of_word = lru_cache(maxsize=100_000)(_of_word)
    with (
        contextlib.suppress(store.StoreError, OSError),
        files.lock(places.home("shortcuts.lock"), wait=False),
    ):
        for block in full:
            _add(block, of_word)


def may_hold(db: Connection, project: Project, wanted: Iterable[Iterable[str]]) -> Iterator[str]:
    """Conditions on `seq`, latest first. No record outside them has a spelling of each of `wanted`."""
    shared = (reduce(and_, (_signature(form.encode(), _of_word) for form in forms)) for forms in wanted)
    bits = list(_ones(reduce(or_, shared, 0)))
    unsliced = _to_scan(db, project)
    query = "SELECT value, members FROM json_each(?) CROSS JOIN slices ON slices.id = ? + value"
    for block in range(unsliced[-1], -1, -1):
        first, members = block * BLOCK, (1 << BLOCK) - 1
        if block not in unsliced:
            rows = db.execute(query, (json.dumps(bits), block * _BITS))
            slices = {bit: int.from_bytes(each) for bit, each in rows}
            members = reduce(and_, slices.values(), members)
            if len(bits) > _ENOUGH_SLICES:  # the rarest tell nearly as much as all of them
                bits = sorted(slices, key=lambda bit: slices[bit].bit_count())[:_ENOUGH_SLICES]
        if members.bit_count() > BLOCK // 4:
            yield f"seq BETWEEN {first} AND {first + BLOCK - 1}"
        elif members:
            yield f"seq IN ({', '.join(str(first + place) for place in _ones(members))})"


def on_branch(db: Connection, project: Project, branch: str) -> tuple[str, dict[str, object]]:
    """A query for the `saved_at` and `seq` of the handovers and runs saved there, and its values."""
    sources = [f"({_BRANCHES})", *["branches"] * _have_tables(db)]
    query = "SELECT saved_at, seq FROM {} WHERE +project = :project AND branch = :branch"
    blocks = json.dumps(_to_scan(db, project))
    values = {"project": project.id, "branch": branch, "blocks": blocks, "size": BLOCK}
    return " UNION ".join(map(query.format, sources)), values


def _to_scan(db: Connection, project: Project) -> list[int]:
    """Starts the job if that would spare the next reader some of them."""
    blocks = _unsliced(db)
    if blocks[:-1]:
        with contextlib.suppress(store.StoreError, OSError):
            store.require_writable()
            process.detach([*process.relay_command(), "hook", "job", "shortcuts", project.root])
    return blocks


def _unsliced(db: Connection) -> list[int]:
    """The last one is the block that is still filling."""
    (filling,) = db.execute("SELECT coalesce(max(seq), 0) / ? FROM records", (BLOCK,)).fetchone()
    full = list(range(filling))
    if full and _have_tables(db):
        query = (
            "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM slices s WHERE s.id = value * ?)"
        )
        full = [block for (block,) in db.execute(query, (json.dumps(full), _BITS))]
    return [*full, filling]


def _have_tables(db: Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master WHERE name = 'slices'").fetchone() is not None


def _add(block: int, of_word: Callable[[bytes], int]) -> None:
    """The slow part is done with the store closed, so that no hook waits for it."""
    query = f"SELECT seq % {BLOCK}, CAST(text AS BLOB) FROM words WHERE seq >= ? AND seq < ?"
    span = block * BLOCK, (block + 1) * BLOCK
    with store.Reading() as db:
        texts = dict(db.execute(query, span))
    signatures = (_signature(texts.get(place, b""), of_word) for place in reversed(range(BLOCK)))
    digits = "".join(f"{signature:0{_BITS}b}" for signature in signatures)
    slices = [int(digits[_BITS - 1 - bit :: _BITS], 2).to_bytes(BLOCK // 8) for bit in range(_BITS)]
    with store.Writing() as db:
        if texts == dict(db.execute(query, span)):  # or else something was forgotten meanwhile
            _make_tables(db)
            db.executemany("REPLACE INTO slices VALUES (?, ?)", enumerate(slices, block * _BITS))
            values = {"blocks": f"[{block}]", "size": BLOCK}
            db.execute(f"REPLACE INTO branches {_BRANCHES} AND branch != ''", values)


def _make_tables(db: Connection) -> None:
    first = f"old.seq / {BLOCK} * {_BITS}"
    for definition in (
        "TABLE IF NOT EXISTS slices (id INTEGER PRIMARY KEY, members BLOB NOT NULL)",
        "TABLE IF NOT EXISTS branches (seq INTEGER PRIMARY KEY, project TEXT, branch TEXT, saved_at REAL)",
        "INDEX IF NOT EXISTS branches_by_time ON branches (branch, saved_at, seq, project)",
        # In the store itself, so that a relay which knows nothing of these tables purges them too.
        f"""TRIGGER IF NOT EXISTS purge_shortcuts AFTER DELETE ON records BEGIN
            DELETE FROM slices WHERE id >= {first} AND id < {first} + {_BITS};
            DELETE FROM branches WHERE seq = old.seq; END""",
    ):
        db.execute(f"CREATE {definition}")


def _signature(text: bytes, of_word: Callable[[bytes], int]) -> int:
    return reduce(or_, map(of_word, text.split()), 0)


def _of_word(word: bytes) -> int:
    signature = 0
    for start in range(len(word) - 2):
        hashed = zlib.crc32(word[start : start + 3])
        signature |= 1 << hashed % _BITS | 1 << hashed // _BITS % _BITS
    return signature


def _ones(number: int) -> Iterator[int]:
    """The places of its set bits."""
    while number:
        yield (place := number.bit_length() - 1)
        number ^= 1 << place
