"""Saving a handover."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from relay import project as projects
from relay.errors import RelayError
from relay.handovers import advice, environment
from relay.memory import copies, drafts, ledger, marks, names, store, succession, trackers, workstreams
from relay.memory.handover import Draft
from relay.memory.records import Record
from relay.project import Project
from relay.sync import background
from relay.text import clip, size


class Saved(NamedTuple):
    record: Record
    path: str
    missing: Sequence[str]  # what would make it more useful
    warnings: Sequence[str]
    tracker: str  # the tracker that it was logged in, if any


def save(
    project: Project,
    name: str,
    draft: Draft,
    *,
    source: str = "written",
    changes: Mapping[str, Any] | None = None,
    session: str | None = None,
) -> Saved:
    """Raises `store.ReadOnlyError`, with nothing changed, where the store cannot be written."""
    name = names.require_valid(name)
    draft = drafts.tidy(draft)
    store.require_writable()
    project = projects.pin(project)
    author = ledger.Author(project, projects.user(project))
    with store.Reading() as db:
        name = succession.existing_spelling(db, project.id, name)
    copies.take_in_edits(project, [name])
    warnings: list[str] = []
    tracker_path, tracker_text = _log_in_tracker(project, name, draft, warnings)
    tracker_text = drafts.tidy_text(tracker_text)
    if size(tracker_text) > trackers.COPY_BYTES:
        warnings.append(
            f"The handover holds only the first {trackers.COPY_BYTES // 1000} kB of {tracker_path}, "
            "so sync and export leave the rest behind. Commit the file, or move its old sessions to another."
        )
    rest: dict[str, Any] = {
        "environment": environment.capture(project, draft),
        "source": source,
        "changes": changes or {},
        "tracker_path": tracker_path,
        "tracker_text": clip(tracker_text, trackers.COPY_BYTES),
    }
    with store.Writing() as db:
        record, unknown = succession.compose(db, author, name, draft, **rest)
        outcome = ledger.take(db, author, [record])
        path = workstreams.latest_copy(workstreams.project_folder(db, project.id) or "", name)
    warnings += [f"Nothing was retired for {entry!r}: no decision has that id or text." for entry in unknown]
    try:
        copies.update(project, outcome)
        if session:
            marks.bind(session, project.id, name)
            marks.write(session, marks.TOLD_UNTIL, str(time.time()))
        background.request(project)
    except (OSError, RelayError) as error:  # the record is safe, so the save stands
        warnings.append(f"It is in the store, but its Markdown copy may be out of date: {error}")
    missing = advice.missing(draft) if source == "written" else []
    return Saved(record, path, missing, warnings, trackers.path_of(project, name) or "")


def _log_in_tracker(project: Project, name: str, draft: Draft, warnings: list[str]) -> tuple[str, str]:
    with store.Reading() as db:
        decisions = succession.new_decisions(db, project.id, name, draft)
    try:
        logged = trackers.log_session(
            project, name, done=draft.done, next_steps=draft.next_steps, new_decisions=decisions
        )
    except (OSError, RelayError) as error:  # a tracker in a bad way must not cost the handover
        warnings.append(f"The tracker was not updated: {error}")
        return "", ""
    return logged or _inherited_tracker(project, name)


def _inherited_tracker(project: Project, name: str) -> tuple[str, str]:
    """On a machine without the tracker's file, the embedded copy still travels on."""
    with store.Reading() as db:
        latest = [stored.record.data for stored in workstreams.latest(db, project.id, "handover", name, 1)]
    return next(((data.get("tracker_path", ""), data.get("tracker_text", "")) for data in latest), ("", ""))
