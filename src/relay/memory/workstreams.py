"""Questions to the store. Hooks ask these, so each is answered from an index."""

import os
from collections.abc import Sequence
from sqlite3 import Connection
from typing import NamedTuple

from relay import files, places
from relay.memory import records
from relay.memory.records import Record
from relay.project import Project
from relay.text import age, iso_time

_COLUMNS = "project, name, heads, topic, branch, saved_at, origin, blocked, closed"
_LATEST_FIRST = "ORDER BY counter DESC, id DESC"
# Someone else's words stay out of briefings and hints until the user has resumed that workstream.
_ACCEPTED = """(origin = '' OR EXISTS (
    SELECT 1 FROM choices c WHERE c.project = t.project AND c.kind = 'resumed' AND c.key = t.name))"""


class Workstream(NamedTuple):
    project: str
    name: str
    heads: str  # record ids, latest first; several when two people went on from the same handover
    topic: str
    branch: str
    saved_at: float
    origin: str  # whose the latest handover is; empty for the user's own
    blocked: bool
    closed: bool


class Stored(NamedTuple):
    record: Record
    origin: str
    seq: int  # the order of arrival on this machine


class Lesson(NamedTuple):
    """A decision, dead end or note that still holds."""

    workstream: str
    id: str
    kind: str  # "decision", "dead end" or "note"
    text: str
    files: str  # the key files of the handover that brought it in, one a line
    saved_at: float

    def __str__(self) -> str:
        source = f"{self.workstream}, " if self.workstream else ""
        return f"[{self.id}] {self.kind.capitalize()} ({source}{age(self.saved_at)}): {self.text}"


def get(db: Connection, project_id: str, name: str) -> Workstream | None:
    query = f"SELECT {_COLUMNS} FROM workstreams WHERE project = ? AND name = ?"
    row = db.execute(query, (project_id, name)).fetchone()
    return Workstream(*row) if row else None


def spelling(db: Connection, project_id: str, name: str) -> str | None:
    """The workstream that has this name: exactly, or else in another letter case."""
    query = "SELECT name FROM workstreams WHERE project = ? AND name = ? COLLATE NOCASE ORDER BY name != ?"
    row = db.execute(query, (project_id, name, name)).fetchone()
    return row[0] if row else None


def every(db: Connection, project_id: str | None = None) -> list[Workstream]:
    """Open and closed, of one project or of all, newest first."""
    where, values = ("WHERE project = ?", [project_id]) if project_id else ("", [])
    rows = db.execute(f"SELECT {_COLUMNS} FROM workstreams {where} ORDER BY saved_at DESC", values)
    return list(map(Workstream._make, rows))


def briefable(db: Connection, project_id: str, limit: int, branch: str | None = None) -> list[Workstream]:
    """Open and accepted, newest first."""
    where, values = ("", []) if branch is None else ("AND branch = ?", [branch])
    query = f"""SELECT {_COLUMNS} FROM workstreams t WHERE project = ? AND closed = 0 {where} AND {_ACCEPTED}
        ORDER BY saved_at DESC LIMIT ?"""
    return list(map(Workstream._make, db.execute(query, (project_id, *values, limit))))


def is_accepted(db: Connection, workstream: Workstream) -> bool:
    return not workstream.origin or choice(db, workstream.project, "resumed", workstream.name) is not None


def count_open(db: Connection, project_id: str) -> int:
    query = "SELECT count(*) FROM workstreams WHERE project = ? AND closed = 0"
    return int(db.execute(query, (project_id,)).fetchone()[0])


def heads(db: Connection, workstream: Workstream) -> list[Stored]:
    return [found for head in workstream.heads.split() for found in by_id(db, workstream.project, head)]


def by_id(db: Connection, project_id: str, prefix: str) -> list[Stored]:
    return select(db, "project = ? AND id >= ? AND id < ?", project_id, prefix, f"{prefix}~")


def latest(db: Connection, project_id: str, kind: str, name: str, limit: int = -1) -> list[Stored]:
    """One workstream's records of one kind, latest first. Notes have the empty name."""
    clause = f"project = ? AND kind = ? AND name = ? {_LATEST_FIRST} LIMIT ?"
    return select(db, clause, project_id, kind, name, limit)


def last_run_times(db: Connection, project_id: str) -> dict[str, float]:
    """By open workstream; 0 if it has had no run."""
    query = f"""SELECT name, coalesce((
        SELECT saved_at FROM records WHERE project = w.project AND kind = 'run' AND name = w.name
        {_LATEST_FIRST} LIMIT 1), 0) FROM workstreams w WHERE project = ? AND closed = 0"""
    return dict(db.execute(query, (project_id,)))


def select(db: Connection, clause: str, *values: object) -> list[Stored]:
    rows = db.execute(f"SELECT id, body, origin, seq FROM records WHERE {clause}", values)
    return [Stored(records.decode(record_id, body), origin, seq) for record_id, body, origin, seq in rows]


def lessons(
    db: Connection, project_id: str, name: str | None = None, *, holding: Sequence[str] = (), under: str = ""
) -> list[Lesson]:
    """Accepted and not retired, newest first, from one workstream or from all, closed ones too.

    With `holding`, only those that have one of these strings in their text or key files. With `under`, only
    those that have it in their key files, or may have a path in their text.
    """
    where, values = ("", []) if name is None else ("AND name = ?", [name])
    if holding:
        where += f" AND ({' OR '.join(['instr(text || files, ?)'] * len(holding))})"
        values += holding
    if under:
        where += " AND (instr(files, ?) OR instr(rtrim(text, '.'), '.') OR instr(text, '/'))"
        values.append(under)
    query = f"""SELECT name, id, kind, text, files, saved_at FROM items t WHERE project = ? {where}
        AND {_ACCEPTED} AND NOT EXISTS (SELECT 1 FROM retired r WHERE r.project = t.project AND r.id = t.id)
        ORDER BY saved_at DESC, rowid"""
    return list(map(Lesson._make, db.execute(query, (project_id, *values))))


def notes(db: Connection, project_id: str, limit: int) -> list[Lesson]:
    """The user's own, newest first. A teammate's are data: `search` finds them, briefings leave them out."""
    # Most notes are one line that fits their summary whole, which saves decoding thousands of them.
    query = r"""SELECT id, summary, saved_at,
        CASE WHEN summary LIKE '%…' OR instr(body, CAST('\n' AS BLOB)) THEN body END FROM records
        WHERE project = ? AND kind = 'note' AND name = '' AND origin = '' ORDER BY counter DESC LIMIT ?"""
    return [
        Lesson("", id_[:8], "note", _note_text(id_, body) if body else summary, "", saved_at)
        for id_, summary, saved_at, body in db.execute(query, (project_id, limit))
    ]


def _note_text(record_id: str, body: bytes) -> str:
    """With one kind of line break, the one after which a briefing indents."""
    return "\n".join(records.decode(record_id, body).data["text"].splitlines())


def count_lessons(db: Connection, project_id: str) -> int:
    return int(db.execute("SELECT count(*) FROM items WHERE project = ?", (project_id,)).fetchone()[0])


def count_notes(db: Connection, project_id: str) -> int:
    query = "SELECT count(*) FROM records WHERE project = ? AND kind = 'note' AND name = ''"
    return int(db.execute(query, (project_id,)).fetchone()[0])


def choice(db: Connection, project_id: str, kind: str, key: str) -> str | None:
    """Something that holds on this machine only, such as which workstreams the user has resumed."""
    query = "SELECT value FROM choices WHERE project = ? AND kind = ? AND key = ?"
    row = db.execute(query, (project_id, kind, key)).fetchone()
    return row[0] if row else None


def choices(db: Connection, project_id: str, kind: str) -> dict[str, str]:
    return dict(
        db.execute("SELECT key, value FROM choices WHERE project = ? AND kind = ?", (project_id, kind))
    )


def choose(db: Connection, project_id: str, kind: str, key: str, value: str | None) -> None:
    if value is None:
        db.execute("DELETE FROM choices WHERE project = ? AND kind = ? AND key = ?", (project_id, kind, key))
    else:
        db.execute("REPLACE INTO choices VALUES (?, ?, ?, ?)", (project_id, kind, key, value))


def project_folder(db: Connection, project_id: str) -> str | None:
    """Where a project's Markdown copies are; None until something is saved."""
    row = db.execute("SELECT folder FROM projects WHERE id = ?", (project_id,)).fetchone()
    return places.home("sessions", row[0]) if row else None


def latest_copy(folder: str, name: str) -> str:
    return f"{folder}/{name}/latest-handover.md"


def archive_name(record_id: str, saved_at: float) -> str:
    return f"{iso_time(saved_at).replace(':', '')}-{record_id[:8]}.md"


def edited_copies(db: Connection, project: Project, only: Sequence[str] | None = None) -> list[str]:
    """The workstreams whose latest copy is not as relay left it, or whose copies it never finished."""
    folder = _folder_for(db, project)
    if only is None:
        only, stamps = files.list_folder(folder), choices(db, project.id, "copy")
    else:
        stamps = {name: choice(db, project.id, "copy", name) or "" for name in only}
    edited = [name for name in only if files.stamp(latest_copy(folder, name)) not in ("", stamps.get(name))]
    return [*edited, *choices(db, project.id, "stale")]


def _folder_for(db: Connection, project: Project) -> str:
    """Where the project's copies are, or would be; a folder that belongs to its namesake is never it."""
    if folder := project_folder(db, project.id):
        return folder
    taken = db.execute("SELECT 1 FROM projects WHERE folder = ?", (project.label,)).fetchone()
    return os.devnull if taken else places.home("sessions", project.label)
