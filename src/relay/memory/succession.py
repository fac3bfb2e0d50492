"""A workstream's next handover goes on from every head, and carries their decisions and dead ends."""

import time
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

from relay.memory import handover, ledger, records, workstreams
from relay.memory.handover import Draft, Handover, Item
from relay.memory.ledger import Author
from relay.memory.records import Record
from relay.text import encodable, one_line


class Successor(NamedTuple):
    record: Record
    unknown_retires: list[str]


def compose(
    db: Connection, author: Author, name: str, draft: Draft, saved_at: float | None = None, **rest: Any
) -> Successor:
    """`draft` must be tidy. `rest` gives the fields of a handover that a draft has not."""
    current = workstreams.get(db, author.project.id, name)
    parents = [head.record for head in workstreams.heads(db, current)] if current else []
    earlier = [handover.from_data(parent.data) for parent in parents]
    retiring, unknown = _resolve(db, author.project.id, draft.retires)
    retired = {*retiring, *(item_id for content in earlier for item_id in content.retires)}
    counter = ledger.next_counter(db, author.project.id)
    fields = {**draft._asdict(), **rest, "retires": sorted(retired)}
    for field in handover.ITEM_FIELDS:
        inherited = [item for content in earlier for item in getattr(content, field)]
        # Something that is retired and repeated in one breath was copied over without thought.
        just_retired = {_key(item.text) for item in inherited if item.id in retiring}
        carried = {_key(item.text): item for item in inherited if item.id not in retired}
        new = {
            _key(text): _new_item(text, name, counter, author.address, saved_at or time.time())
            for text in getattr(draft, field)
            if _key(text) not in carried and _key(text) not in just_retired
        }
        fields[field] = [*new.values(), *carried.values()]
    data = handover.to_data(Handover(**fields))
    nodes = [parent.node for parent in parents]
    return Successor(ledger.compose(db, author, "handover", name, data, nodes, saved_at), unknown)


def new_decisions(db: Connection, project_id: str, name: str, draft: Draft) -> list[str]:
    known = {_key(lesson.text) for lesson in workstreams.lessons(db, project_id, name)}
    return [text for text in draft.decisions if _key(text) not in known]


def existing_spelling(db: Connection, project_id: str, name: str) -> str:
    """`Fix-Login` means `fix-login` if that exists: on macOS the two would share a folder."""
    return workstreams.spelling(db, project_id, name) or name


def _resolve(db: Connection, project_id: str, wanted: Sequence[str]) -> tuple[set[str], list[str]]:
    """Each of `wanted` is an item's id, with or without its text after it, or its exact text."""
    if not wanted:
        return set(), []
    rows = db.execute("SELECT id, text FROM items WHERE project = ?", (project_id,)).fetchall()
    ids = {_key(text): item_id for item_id, text in rows} | {item_id: item_id for item_id, _ in rows}
    found = {entry: ids.get(_key(entry)) or ids.get(entry.lstrip("[#` ")[:8].lower()) for entry in wanted}
    return set(filter(None, found.values())), [entry for entry, item_id in found.items() if not item_id]


def _new_item(text: str, name: str, counter: int, author: str, at: float) -> Item:
    item_id = records.identify(encodable(f"{name}\n{counter}\n{text}").encode())[:8]
    return Item(item_id, text, counter, author, round(at))


def _key(text: str) -> str:
    """Agents repeat a decision as resume showed it, id and all."""
    words = one_line(text).casefold().rstrip(".")
    return words[11:] if words[:1] == "[" and words[9:11] == "] " else words
