"""One self-contained file for a workstream."""

import json
from collections.abc import Sequence
from sqlite3 import Connection

from relay.handovers import inbox, listing
from relay.memory import markdown, records, store, workstreams
from relay.memory.records import Record
from relay.project import Project

FORMATS = {"markdown": ".md", "json": ".json", "bundle": ".relay"}
VERSION = 1


def latest(db: Connection, project: Project, wanted: str) -> list[Record]:
    """A workstream's heads by its name, or one handover by its id."""
    if current := workstreams.get(db, project.id, wanted):
        return [head.record for head in workstreams.heads(db, current)]
    by_id = workstreams.by_id(db, project.id, wanted) if len(wanted) >= 4 else []
    if len(by_id) != 1 or by_id[0].record.kind != "handover":
        raise listing.not_found(project, wanted)
    return [by_id[0].record]


def export(project: Project, wanted: str, form: str) -> tuple[bytes, list[Record]]:
    """The file, and the records in it."""
    project = inbox.with_hand_edits(project)
    with store.Reading() as db:
        head = latest(db, project, wanted)[0]
        if form == "bundle":
            # Its forget records keep the history joined up, and keep what was forgotten from coming back.
            clause = "project = ? AND name = ? ORDER BY counter, id"
            history = [each.record for each in workstreams.select(db, clause, project.id, head.name)]
            return _bundle(project, history), history
    if form == "markdown":
        return markdown.render(head, project.id).encode(), [head]
    envelope = json.loads(head.body)
    if envelope["data"].pop("changes", None):
        envelope["replaces"] = head.node
    document = {"relay": VERSION, "project": project.id, "id": head.id, "record": envelope}
    text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace"), [head]


def _bundle(project: Project, history: Sequence[Record]) -> bytes:
    """A header, then each record's own bytes on a line, so that ids survive."""
    header = records.encode({"relay": VERSION, "project": project.id, "records": len(history)})
    return b"\n".join([header, *(record.body.replace(b"\n", b" ") for record in history), b""])
