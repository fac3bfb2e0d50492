"""Finding words in handovers, notes, runs and commits. Parts of words match, so any script works."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice
from sqlite3 import Connection
from typing import NamedTuple

from relay.errors import UsageError
from relay.index import history, terms
from relay.memory import handover, shortcuts, store, workstreams
from relay.memory.workstreams import Stored
from relay.project import Project
from relay.recall import events
from relay.recall.events import Event
from relay.recall.grouping import Grouper
from relay.text import clip, encodable, one_line

MAX_WORDS, MAX_CHARACTERS = 50, 2_000
_EXCERPT_BYTES, _LEAD_IN = 400, 60


class Matches(NamedTuple):
    events: list[Event]  # what relay was told, then commits; each newest first
    has_more: bool


def search(project: Project, query: str, limit: int) -> Matches:
    """What holds every word, whatever the letter case."""
    words = encodable(query).split()
    if not 0 < len(words) <= MAX_WORDS or len(query) > MAX_CHARACTERS:
        cause = f"A search takes 1 to {MAX_WORDS} words, of up to {MAX_CHARACTERS:,} characters in all."
        raise UsageError(cause, "For example: relay search retry timeout")
    commits = history.commits(project, words=" ".join(words), limit=limit + 1)
    folded = [terms.fold(word) for word in words]
    with store.Reading() as db:
        grouper = Grouper(db, project)
        found = list(islice(records_holding(db, project, words), limit + 1))
        pairs = zip(grouper.records(found), found, strict=True)
        told = [_quoting(db, project, event, stored, folded) for event, stored in pairs]
        if len(told) <= limit:
            told += islice(_carried(db, project, folded, found), limit + 1)
        told = events.newest_first(told)
        # Neither kind crowds the other out.
        shown = told[: limit - min(len(commits), limit // 2)]
        shown += grouper.commits(commits[: limit - len(shown)])
    return Matches(shown, len(told) + len(commits) > limit)


def records_holding(db: Connection, project: Project, words: Sequence[str]) -> Iterator[Stored]:
    """The latest arrivals first."""
    # Longer words are rarer, so they are tried first. GLOB scans faster than instr or LIKE.
    spellings = [_spellings(word) for word in sorted(words, key=len, reverse=True)]
    tests = " AND ".join(f"({' OR '.join(['text GLOB ?'] * len(each))})" for each in spellings)
    patterns = ["*" + re.sub(r"[*?[]", r"[\g<0>]", form) + "*" for each in spellings for form in each]
    for among in shortcuts.may_hold(db, project, spellings):
        query = f"SELECT seq FROM words WHERE {among} AND project = ? AND {tests} ORDER BY seq DESC"
        for (seq,) in db.execute(query, [project.id, *patterns]):
            yield from workstreams.select(db, "seq = ?", seq)


def _spellings(word: str) -> set[str]:
    """An accented letter can be spelled as one character or as two."""
    word = encodable(word)
    return {word.casefold(), terms.fold(word), unicodedata.normalize("NFD", word).casefold()}


def _hits(text: str, folded: list[str]) -> int:
    return sum(map(terms.fold(text).__contains__, folded))


def _quoting(db: Connection, project: Project, event: Event, stored: Stored, folded: list[str]) -> Event:
    """The summary becomes the part that matched."""
    record = stored.record
    if record.kind == "note":  # whole: a briefing cuts a long one, and sends its reader here
        return event._replace(summary=one_line(record.data["text"]))
    if record.kind != "handover":
        return event._replace(summary=_excerpt(record.data["task"], folded))
    content = handover.from_data(record.data)
    best = max(handover.own_text(content, record.counter), key=lambda text: _hits(text, folded), default="")
    label = "Blocker: " if best in content.blockers else "Next: " if best in content.next_steps else ""
    for kind, items in (("decision", content.decisions), ("dead end", content.dead_ends)):
        for item in items:
            if item.text == best:
                query = "SELECT 1 FROM retired WHERE project = ? AND id = ?"
                is_retired = db.execute(query, (project.id, item.id)).fetchone()
                label = f"Retired {kind}: " if is_retired else f"{kind.capitalize()}: "
    return event._replace(summary=label + _excerpt(best, folded))


def _excerpt(text: str, folded: list[str]) -> str:
    line = one_line(text)
    first = min((at for word in folded if (at := line.casefold().find(word)) >= 0), default=0)
    start = line.rfind(" ", 0, first - _LEAD_IN // 2) + 1 if first > _LEAD_IN else 0
    start = max(start, first - _LEAD_IN)
    return "…" * bool(start) + clip(line[start:], _EXCERPT_BYTES)


def _carried(db: Connection, project: Project, folded: list[str], found: list[Stored]) -> Iterator[Event]:
    """Decisions and dead ends that still hold, though the handover that brought them in was pruned."""
    seen = {
        item["id"]
        for each in found
        for field in handover.ITEM_FIELDS
        for item in each.record.data.get(field, ())
    }
    plain = max((word for word in folded if word.isascii() and word.isalnum()), key=len, default="")
    # SQLite folds only ASCII, so any other text is left to `_hits`.
    query = """SELECT heads, kind, text, i.saved_at, name, i.origin, id FROM items i
        JOIN workstreams USING (project, name) WHERE project = ? AND text LIKE ?
        AND (instr(lower(name || ' ' || text), ?)
            OR length(name || text) < length(CAST(name || text AS BLOB)))
        AND id NOT IN (SELECT id FROM retired WHERE project = i.project)"""
    values = project.id, f"%{plain}%", max(folded, key=len)
    for heads, kind, text, saved_at, name, origin, item in db.execute(query, values):
        if item not in seen and _hits(f"{name} {text}", folded) == len(folded):
            summary = f"{kind.capitalize()}: {_excerpt(text, folded)}"
            yield Event("handover", heads.split()[0], summary, saved_at, name, author=origin)
