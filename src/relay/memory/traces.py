"""What a forgotten record leaves outside the store: in autosaves, run logs and the last task's briefing."""

import contextlib
import os
from collections.abc import Iterable

from relay import files
from relay import project as projects
from relay.errors import RelayError
from relay.memory import autosaves, removal, run_logs, store, workstreams
from relay.memory.ledger import Author
from relay.memory.records import Record
from relay.project import Project


def erase(project: Project, gone: removal.Target) -> None:
    autosaves.forget(project, workstream=gone.name if gone.whole_workstream else None, texts=gone.texts)
    run_logs.erase(project, gone.texts)
    scratch = os.path.join(project.root, ".relay")
    with contextlib.suppress(RelayError):
        projects.require_own_scratch(scratch)
        files.remove(os.path.join(scratch, "context.md"))


def erase_for_arrivals(user: Author, arrivals: Iterable[Record]) -> None:
    """For what the user forgot on another machine; pruning erases nothing.

    Call it before the arrivals are stored, while the text is still there to be recognised.
    """
    for forget in arrivals:
        is_own = forget.kind == "forget" and forget.author == user.address
        if is_own and forget.data.get("scope") and (gone := _target(user.project, forget)):
            run_logs.remove(user.project, gone.run_ids)
            erase(user.project, gone)


def _target(project: Project, forget: Record) -> removal.Target | None:
    """None if it has been carried out before: its name may be another workstream's by now."""
    with store.Reading() as db:
        if workstreams.by_id(db, project.id, forget.id):
            return None
        held = [
            each.record
            for each in workstreams.select(db, "project = ? AND name = ?", project.id, forget.name)
        ]
    records = [record for record in held if record.node in forget.data.get("records", ())]
    items = [
        item
        for record in held
        for item in removal.items_in(record)
        if item.id in forget.data.get("items", ())
    ]
    return removal.Target("", forget.name, records, items, forget.data["scope"] == "workstream")
