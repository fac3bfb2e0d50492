"""Closing, pruning and forgetting. Each writes a record, so that sync spreads it instead of undoing it."""

import re
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

from relay.errors import RelayError
from relay.memory import copies, handover, ledger, scrub, store, workstreams
from relay.memory.handover import Item
from relay.memory.ledger import Author
from relay.memory.records import Record
from relay.text import clip, count, one_line

_NODES_PER_RECORD = 20_000  # keeps a forget record well under the size that sync accepts


class NotFoundError(RelayError):
    pass


class Target(NamedTuple):
    """What `forget` was pointed at."""

    description: str
    name: str
    records: Sequence[Record] = ()
    items: Sequence[Item] = ()
    whole_workstream: bool = False

    @property
    def texts(self) -> list[str]:
        found = [item.text for item in self.items]
        for record in self.records:
            if record.kind == "handover":
                found += handover.own_text(handover.from_data(record.data), record.counter)
            found += [record.data[key] for key in ("text", "task") if key in record.data]
        return found

    @property
    def run_ids(self) -> list[str]:
        return [record.data.get("run_id", "") for record in self.records if record.kind == "run"]


def close(author: Author, name: str) -> None:
    with store.Writing() as db:
        record = ledger.append(db, author, "close", name, {})
    copies.update(author.project, ledger.Outcome([record], set()))


def prunable(db: Connection, project_id: str, keep: int) -> dict[str, dict[str, list[str]]]:
    """By workstream, the nodes and parents of the user's own handovers beyond the latest `keep`."""
    query = """SELECT name, id, node, parents, origin FROM records WHERE project = ? AND kind = 'handover'
        ORDER BY name DESC, counter DESC, id DESC"""
    heads = {head for each in workstreams.every(db, project_id) for head in each.heads.split()}
    seen: dict[str, int] = {}
    found: dict[str, dict[str, list[str]]] = {}
    for name, record_id, node, parents, origin in db.execute(query, (project_id,)):
        seen[name] = seen.get(name, 0) + 1
        if seen[name] > keep and not origin and record_id not in heads:
            found.setdefault(name, {})[node] = parents.split()
    return found


def prune(author: Author, keep: int) -> dict[str, int]:
    """How many handovers each workstream lost. Their decisions live on in the later ones."""
    with store.Writing() as db:
        found = prunable(db, author.project.id, keep)
        forgets = [
            record for name, nodes in found.items() for record in _forgets(db, author, name, nodes, {})
        ]
        outcome = ledger.take(db, author, forgets)
    copies.update(author.project, outcome)
    scrub.run_if_due()
    return {name: len(nodes) for name, nodes in found.items()}


def find(db: Connection, project_id: str, wanted: str) -> Target:
    """A workstream by name; else a handover, note, run, decision or dead end by id."""
    whole = workstreams.select(
        db, "project = ? AND kind IN ('handover', 'run') AND name = ?", project_id, wanted
    )
    if wanted and whole:
        records = [stored.record for stored in whole]
        items = {item.id: item for record in records for item in items_in(record)}
        return Target(
            f"the workstream {wanted} ({count(len(records), 'record')})",
            wanted,
            records,
            [*items.values()],
            True,
        )
    wanted = wanted.strip("[]").lower()
    found = _by_id(db, project_id, wanted) if re.fullmatch(r"[0-9a-f]{4,32}", wanted) else []
    if len(found) > 1:
        raise RelayError(f"{count(len(found), 'id')} begin with {wanted}.", "Give more of the id.")
    if not found:
        raise NotFoundError(
            f"There is no workstream or id {wanted!r} in this project.",
            "`relay handovers` lists names, and `relay search WORDS` finds ids.",
        )
    return found[0]


def forget(author: Author, wanted: str) -> Target:
    with store.Writing() as db:
        target = find(db, author.project.id, wanted)
        nodes = {record.node: list(record.parents) for record in target.records}
        # The scope lets a machine that is behind tell this from a prune, and erase the text there too.
        data = {
            "items": sorted(item.id for item in target.items),
            "scope": "workstream" if target.whole_workstream else "text",
        }
        outcome = ledger.take(db, author, _forgets(db, author, target.name, nodes, data))
        if target.whole_workstream:
            query = "DELETE FROM choices WHERE project = ? AND key = ? AND kind NOT IN ('copy', 'stale')"
            db.execute(query, (author.project.id, target.name))
    copies.update(author.project, outcome)
    scrub.run_if_due()
    return target


def _by_id(db: Connection, project_id: str, prefix: str) -> list[Target]:
    found = []
    for stored in workstreams.by_id(db, project_id, prefix):
        record = stored.record
        if record.kind in ("handover", "note", "run"):
            own = [item for item in items_in(record) if item.since == record.counter]
            target = Target("", record.name, [record], own)
            summary = clip(one_line(next(iter(target.texts[len(own) :]), "")), 70)
            found.append(target._replace(description=f"the {record.kind} {record.id[:8]} ({summary})"))
    # Retired ones are no longer in `items`, but older handovers still hold their text.
    query = """SELECT name FROM items WHERE project = ?1 AND id = ?2
        UNION SELECT name FROM retired WHERE project = ?1 AND id = ?2"""
    for (name,) in db.execute(query, (project_id, prefix)).fetchall():
        holders = workstreams.latest(db, project_id, "handover", name)
        for item in [item for each in holders for item in items_in(each.record) if item.id == prefix][:1]:
            found.append(Target(f"[{item.id}] {clip(one_line(item.text), 70)}", name, [], [item]))
    return found


def items_in(record: Record) -> list[Item]:
    if record.kind != "handover":
        return []
    content = handover.from_data(record.data)
    return [*content.decisions, *content.dead_ends]


def _forgets(
    db: Connection, author: Author, name: str, nodes: dict[str, list[str]], data: dict[str, Any]
) -> list[Record]:
    pairs = list(nodes.items())
    batches = [
        pairs[start : start + _NODES_PER_RECORD] for start in range(0, len(pairs) or 1, _NODES_PER_RECORD)
    ]
    return [ledger.compose(db, author, "forget", name, {**data, "records": dict(batch)}) for batch in batches]
