"""The Markdown copies: `latest-handover.md` and an archive for each handover. An edited one is taken in."""

import contextlib
import json
import os
from collections.abc import Iterable, Sequence
from sqlite3 import Connection

from relay import files, places
from relay import project as projects
from relay.errors import RelayError
from relay.memory import drafts, ledger, markdown, names, records, store, succession, workstreams
from relay.memory.handover import ITEM_FIELDS, QUOTING
from relay.memory.ledger import Author, Outcome
from relay.memory.records import Record
from relay.project import Project

FROM_A_FILE = "a file"  # the author of a handover that does not say whose it is
OTHER_RECORDS = ".records.jsonl"
_NOT_IN_A_DRAFT = ("changes", "tracker_text")


def update(project: Project, outcome: Outcome, recheck: Iterable[str] = ()) -> None:
    """Bring the copies into line after `ledger.take`. Those named in `recheck` are gone through in full."""
    in_full = {*outcome.thinned, *recheck}
    added: dict[str, list[Record]] = {name: [] for name in in_full}
    for record in outcome.added:
        added.setdefault(record.name, []).extend([record] * (record.kind == "handover"))
    if not added:
        return
    with files.lock(places.home("copies.lock")):
        with store.Reading() as db:
            folder = workstreams.project_folder(db, project.id) or ""
            stamps = {name: workstreams.choice(db, project.id, "copy", name) for name in added}
        written: dict[str, str | None] = {"": _copy_other_records(project, folder, afresh="" in in_full)}
        for name in filter(None, added):
            _keep_edit(project, folder, name, stamps[name])
            written[name] = _write(project, folder, name, None if name in in_full else added[name])
        with store.Writing() as db:
            for name, stamp in written.items():
                workstreams.choose(db, project.id, "copy", name, stamp)
                if name or "" in in_full:
                    workstreams.choose(db, project.id, "stale", name, None)


def take_in_edits(project: Project, only: Sequence[str] | None = None) -> Project:
    """Take in each `latest-handover.md` that someone changed or dropped into place."""
    with store.Reading() as db:
        changed = [
            name for name in workstreams.edited_copies(db, project, only) if not name or names.is_valid(name)
        ]
    if changed:
        project = projects.pin(project)
        with store.Writing() as db:
            ledger.register(db, project)
        update(project, Outcome([], set()), changed)
    return project


def take_in(
    author: Author, name: str, text: str, saved_at: float | None = None, *, own: bool = True
) -> Record | None:
    """Store a Markdown file as a handover. None if it is there already, or was forgotten.

    `own` says whose a file is that does not say so itself.
    """
    outcome = _store(author, name, text, saved_at, own)
    update(author.project, outcome)
    return outcome.added[0] if outcome.added else None


def restore(text: str, footer: markdown.Footer) -> Record:
    """The record that an unedited copy was made from: the same bytes if possible, else the same node."""
    from relay.memory import markdown_reader, validate  # late: both are slow to import

    parsed = markdown_reader.parse(text)
    draft = drafts.tidy(parsed.draft)
    envelope = json.loads(footer.record.body)
    data = envelope["data"]
    data.update({field: value for field, value in draft._asdict().items() if value and field not in data})
    if parsed.tracker_text:
        data["tracker_text"] = drafts.tidy_text(parsed.tracker_text)
    for field in filter(data.get, ITEM_FIELDS):
        texts = {parsed.item_ids.get(text): text for text in getattr(draft, field)}
        data[field] = [{**item, "text": texts[item["id"]]} for item in data[field] if item["id"] in texts]
    if records.identify(records.encode(envelope)) != footer.record.id:
        envelope.setdefault("replaces", footer.record.id)
    return validate.parse(records.encode(envelope))


def _store(
    author: Author, name: str, text: str, saved_at: float | None, own: bool, in_place: bool = False
) -> Outcome:
    """`in_place` is for the workstream's own latest copy, which may have lost its footer in the edit."""
    footer = markdown.read_footer(text)
    if footer and not footer.edited and footer.record.name == name:
        record = restore(text, footer)
        with store.Writing() as db:
            return ledger.take(db, author, [record])
    draft = drafts.tidy(drafts.parse(text))
    writer = footer.record.author if footer else author.address if own else FROM_A_FILE
    if footer:
        # A decision that was deleted from the file, or reworded, no longer holds as it was.
        kept = [*draft.decisions, *draft.dead_ends]
        shown = {item["id"] for field in ITEM_FIELDS for item in footer.record.data.get(field, ())}
        with store.Reading() as db:
            known = workstreams.lessons(db, author.project.id, name)
        dropped = [lesson.id for lesson in known if lesson.id in shown and lesson.text not in kept]
        draft = draft._replace(retires=[*draft.retires, *dropped])
    earlier = footer.record.data if footer else {}
    with store.Writing() as db:
        original = _edited_head(db, author.project, name, footer)
        carried = {key: original.data[key] for key in _NOT_IN_A_DRAFT if original and key in original.data}
        latest = workstreams.latest(db, author.project.id, "handover", name, 1) if in_place else []
        edited = latest[0].record.data if latest and not footer else earlier
        source = "edited autosave" if edited.get("source") in QUOTING else "file"
        record = succession.compose(
            db, author._replace(address=writer), name, draft, saved_at, source=source, **carried
        ).record
        envelope = json.loads(record.body)
        envelope["data"].update(
            {key: earlier[key] for key in ("environment", "tracker_path") if key in earlier}
        )
        # Its place in the history is named by its text, so the same file is never taken in twice.
        identity = {"name": name, "draft": draft._replace(retires=())}
        node = records.identify(records.encode(identity))
        if original and workstreams.select(db, "project = ? AND node = ?", author.project.id, node):
            # Not that file again: the latest handover has been edited back to an earlier wording.
            node = records.identify(records.encode({**identity, "after": original.node}))
        envelope["replaces"] = node
        body = records.encode(envelope)
        return ledger.take(db, author, [records.decode(records.identify(body), body)])


def _edited_head(
    db: Connection, project: Project, name: str, footer: markdown.Footer | None
) -> Record | None:
    """The handover that this file is an edited copy of, if nothing has gone on from that one yet."""
    current = workstreams.get(db, project.id, name)
    if not footer or not current:
        return None
    heads = (head.record for head in workstreams.heads(db, current))
    return next((record for record in heads if record.id == footer.record.id), None)


def _keep_edit(project: Project, folder: str, name: str, stamp: str | None) -> None:
    """Called before a latest copy is replaced. What cannot be taken in is set aside, never overwritten."""
    path = workstreams.latest_copy(folder, name)
    if files.stamp(path) in ("", stamp):
        return
    author = Author(project, projects.user(project))
    try:
        outcome = _store(author, name, drafts.read(path, records.MAX_BYTES), None, own=False, in_place=True)
    except store.StoreError:
        raise
    except RelayError:
        os.replace(path, os.path.join(folder, name, f"unreadable-{os.urandom(3).hex()}.txt"))
    else:
        _archive(project, os.path.dirname(path), outcome.added)


def _write(project: Project, folder: str, name: str, added: Sequence[Record] | None) -> str | None:
    """With `added` as None, every archive is checked. Returns the stamp of the latest copy."""
    latest = workstreams.latest_copy(folder, name)
    directory = os.path.dirname(latest)
    with store.Reading() as db:
        current = workstreams.get(db, project.id, name)
        head = workstreams.heads(db, current)[0].record if current else None
        if added is None:
            added = _reconcile(db, project, name, directory)
    _archive(project, directory, added)
    if head is None:
        files.remove(latest)
        with contextlib.suppress(OSError):  # the user's own files may be in it
            os.rmdir(directory)
        return None
    files.write(latest, markdown.render(head, project.id), durable=False)
    return files.stamp(latest)


def _reconcile(db: Connection, project: Project, name: str, directory: str) -> list[Record]:
    """Remove the archives of handovers that are gone, and return the handovers that have none."""
    query = "SELECT id, saved_at FROM records WHERE project = ? AND kind = 'handover' AND name = ?"
    wanted = {workstreams.archive_name(*row): row[0] for row in db.execute(query, (project.id, name))}
    for entry in files.list_folder(directory):
        if wanted.pop(entry, None) is None and (is_archive(entry) or entry.endswith(".tmp")):
            files.remove(os.path.join(directory, entry))
    return [workstreams.by_id(db, project.id, record_id)[0].record for record_id in wanted.values()]


def is_archive(entry: str) -> bool:
    return len(entry) == 30 and entry[10] == "T" and entry[17:19] == "Z-" and entry.endswith(".md")


def _archive(project: Project, directory: str, added: Sequence[Record]) -> None:
    for record in added:
        path = os.path.join(directory, workstreams.archive_name(record.id, record.saved_at))
        files.write(path, markdown.render(record, project.id), durable=False)


def _copy_other_records(project: Project, folder: str, *, afresh: bool) -> str:
    """Notes, runs and closings have no Markdown, and are copied so that they too outlive a damaged store.

    Returns how far the copy has got.
    """
    path = os.path.join(folder, OTHER_RECORDS)
    with store.Reading() as db:
        afresh = afresh or not os.path.exists(path)
        done = 0 if afresh else int(workstreams.choice(db, project.id, "copy", "") or 0)
        # The plus sign makes SQLite walk the few new rows, not the project's index.
        query = "SELECT body FROM records WHERE seq > ? AND +project = ? AND kind != 'handover'"
        lines = b"".join(b"\n" + body for (body,) in db.execute(query, (done, project.id)))
        latest = db.execute("SELECT max(seq) FROM records").fetchone()[0] or 0
    if afresh:
        files.write(path, records.encode({"project": project.id}) + lines, durable=False)
    elif lines:
        with open(path, "ab") as file:
            file.write(lines)
    return str(latest)
