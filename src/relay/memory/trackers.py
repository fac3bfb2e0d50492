"""A project's trackers: starting one, finding it again, and logging a session in it."""

import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from relay import files, places
from relay import project as projects
from relay.errors import UsageError
from relay.memory import marks, store, tracker_edit, tracker_file, tracker_summary, workstreams
from relay.memory.tracker import Tracker
from relay.project import Project
from relay.text import encodable, size

COPY_BYTES = 200_000  # how much of a tracker a handover holds
_NEARLY_FULL_COPY = COPY_BYTES - 1_000
_OVERVIEW = "What this project is for, and what finished looks like."
_FIRST_PHASES = {"Plan": ["Write the overview", "Split the work into phases that each fit one session"]}


class Found(NamedTuple):
    name: str
    path: str  # relative to the project's root
    tracker: Tracker
    on_disk: bool  # otherwise it is the copy in the latest handover


class Tracked(NamedTuple):
    found: Found
    action: str  # created, adopted, or restored from a handover
    is_cut: bool  # a handover holds only the start of a very long tracker


def track(
    project: Project, name: str, folder: str | None = None, *, text: str = "", session: str | None = None
) -> Tracked:
    """A README.md that is there is adopted as it is. Otherwise it gets `text`, if that is given."""
    with store.Reading() as db:
        name = tracker_summary.spelling(db, project, name)
        known = tracker_summary.path_of(db, project, name)
        saved_path, saved_text = tracker_summary.embedded(db, project, name)
    if folder is None and not known and tracker_summary.is_allowed(project, saved_path):
        known = saved_path
    path = (
        known if known and folder is None else _readme_in(project, folder or _default_folder(project, name))
    )
    action = "adopted"
    if not os.path.lexists(location := os.path.join(project.root, path)):
        action = "restored" if saved_text and not text else "created"
        files.write(location, text or saved_text or tracker_edit.create(name, _OVERVIEW, _FIRST_PHASES))
    found = _on_disk(project, name, path)
    _remember(project, name, path, session)
    return Tracked(found, action, action == "restored" and _is_cut(saved_text))


def path_of(project: Project, name: str) -> str | None:
    with store.Reading() as db:
        return tracker_summary.path_of(db, project, name)


def find(project: Project, name: str) -> Found | None:
    """From its file; else from the latest handover; else from where `track` would have put it."""
    with store.Reading() as db:
        name = tracker_summary.spelling(db, project, name)
        path = tracker_summary.path_of(db, project, name)
        saved_path, saved_text = tracker_summary.embedded(db, project, name)
    if saved_text and not path:
        return Found(name, saved_path, tracker_file.parse(saved_text, saved_path), False)
    path = path or os.path.join("projects", name, "README.md")
    return _on_disk(project, name, path) if tracker_summary.is_usable(project, path) else None


def names(project: Project) -> list[str]:
    """The open workstreams that have a tracker, on disk or in a handover."""
    with store.Reading() as db:
        return list(
            dict.fromkeys(tracker_summary.carried(db, project) + tracker_summary.tracked(db, project))
        )


def log_session(
    project: Project,
    name: str,
    *,
    done: Sequence[str],
    next_steps: Sequence[str],
    new_decisions: Sequence[str],
) -> tuple[str, str] | None:
    """The tracker's path and new text; None if there is no tracker. Mask the arguments and the result."""
    path = path_of(project, name)
    if path is None:
        return None
    with files.lock(places.home("trackers.lock")):
        before = tracker_file.read(project, path)
        tracker_file.parse(before, path)  # a file that cannot be read is refused by name
        text = tracker_edit.add_decisions(before, new_decisions)
        text = tracker_edit.add_session(text, time.strftime("%Y-%m-%d"), done, next_steps)
        if text != before:
            files.write(os.path.join(project.root, path), text)
    with store.Reading() as db:
        tracker_summary.current(db, project, name)  # now, so that the next session's start need not parse it
    return path, text


def _is_cut(copy: str) -> bool:
    return copy.endswith("…") and size(copy) > _NEARLY_FULL_COPY


def _default_folder(project: Project, name: str) -> str:
    return os.path.join(project.root, "projects", name)


def _readme_in(project: Project, folder: str) -> str:
    folder = os.path.realpath(folder)
    if os.path.isfile(folder):
        raise UsageError(f"{folder} is a file.", "Name a folder: the tracker is its README.md.")
    file_name = next((each for each in files.list_folder(folder) if each.lower() == "readme.md"), "README.md")
    path = os.path.relpath(os.path.join(folder, file_name), project.root)
    if path != encodable(path):
        raise UsageError(f"The name of {folder} is not UTF-8.", "Choose another folder with --dir.")
    if not tracker_summary.is_allowed(project, path):
        cause = f"{path} leads outside this project's documents."
        raise UsageError(cause, f"Choose a folder inside {project.root} with --dir.")
    return path


def _on_disk(project: Project, name: str, path: str) -> Found:
    return Found(name, path, tracker_file.parse(tracker_file.read(project, path), path), True)


def _remember(project: Project, name: str, path: str, session: str | None) -> None:
    waiting_file = tracker_summary.waiting_file(project)
    try:
        project = projects.pin(project)
        with store.Writing() as db:
            workstreams.choose(db, project.id, tracker_summary.CHOICE, name, path)
        if session:
            marks.bind(session, project.id, name)
        if name not in files.read_json(waiting_file):
            return
    except (store.ReadOnlyError, OSError):
        pass  # as in an agent's sandbox
    projects.scratch_dir(project.root)
    files.write_json(waiting_file, {**files.read_json(waiting_file), name: path})
