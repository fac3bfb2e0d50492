"""One timeline of commits, handovers and runs, for a project or for one path in it."""

import os
import re
from collections.abc import Iterable
from itertools import islice
from sqlite3 import Connection
from typing import NamedTuple

from relay.errors import UsageError
from relay.index import history
from relay.memory import store, workstreams
from relay.project import Project
from relay.recall import events, lessons, search
from relay.recall.commit_notes import TRUNKS
from relay.recall.events import Event
from relay.recall.grouping import Grouper
from relay.text import encodable

_KINDS = ("handover", "run")


class Timeline(NamedTuple):
    events: list[Event]  # newest first
    lessons: list[Event]  # the decisions and dead ends behind the path
    has_more: bool


def of_project(project: Project, limit: int, *, path: str = "", workstream: str = "") -> Timeline:
    """`path` is a file, followed through renames, or a folder. `workstream` may name a branch."""
    if workstream and project.is_git:
        sieve = None
        if os.path.isdir(os.path.join(project.root, path)):
            with store.Reading() as db:  # closed again before the index is asked, which may have to be built
                sieve = Grouper(db, project).sieve(workstream)
        commits = history.commits(project, path=path, limit=None, sieve=sieve)
    else:
        commits = history.commits(project, path=path, limit=limit + 1)
    with store.Reading() as db:
        grouper = Grouper(db, project)
        is_branch = workstream not in TRUNKS and not workstreams.get(db, project.id, encodable(workstream))
        stored = _records(db, project, limit + 1, path, workstream, is_branch)
        found = grouper.commits(commits) + grouper.records(stored)
    saved_there = {each.record.id for each in stored if _branch_of(each) == workstream}
    listed = events.newest_first(
        each
        for each in found
        if workstream in ("", each.workstream)
        or (is_branch and (each.branch == workstream or each.id in saved_there))
    )
    names = {workstream, *(each.workstream for each in listed)}
    behind = _lessons(project, path, listed) if path else []
    return Timeline(
        listed[:limit],
        [each for each in behind if not workstream or each.workstream in names],
        len(listed) > limit,
    )


def path_in(project: Project, typed: str) -> str:
    """Relative to the root. A typed path starts from the current folder, or else from the root."""
    folder, name = os.path.split(os.path.abspath(typed))
    location = os.path.join(os.path.realpath(folder), name)  # a link has a history of its own
    from_root = os.path.normpath(os.path.join(project.root, typed))
    if not os.path.lexists(location) and os.path.lexists(from_root):
        location = from_root
    elif not os.path.isdir(folder) and os.path.isdir(os.path.dirname(from_root)):
        location = from_root  # a deleted file, told by its folder
    path = os.path.relpath(location, project.root)
    if path.split("/")[0] == "..":
        raise UsageError(f"{typed} is outside this project, {project.root}.")
    return "" if path == "." else path


def _records(
    db: Connection, project: Project, limit: int, path: str, name: str, is_branch: bool
) -> list[workstreams.Stored]:
    if path:
        matching = search.records_holding(db, project, [path])
        about = (
            each for each in matching if each.record.kind in _KINDS and _is_about(each, path, name, is_branch)
        )
        return list(islice(about, limit))
    if is_branch:
        clause = """project = ? AND kind IN ('handover', 'run') AND (name IN (?, '') OR ? IN (
            json_extract(CAST(body AS TEXT), '$.data.branch'),
            json_extract(CAST(body AS TEXT), '$.data.environment.branch')))"""
        return workstreams.select(db, clause, project.id, *[encodable(name)] * 2)
    if name:  # a run that has no workstream may yet be placed in this one
        clause = "project = ? AND kind IN ('handover', 'run') AND name IN (?, '')"
        return workstreams.select(db, clause, project.id, name)
    # The plus keeps SQLite on the index by time.
    clause = "project = ? AND +kind IN ('handover', 'run') ORDER BY saved_at DESC LIMIT ?"
    return workstreams.select(db, clause, project.id, limit)


def _is_about(stored: workstreams.Stored, path: str, name: str, is_branch: bool) -> bool:
    record = stored.record
    is_wanted = not name or record.name in (name, "") or (is_branch and _branch_of(stored) == name)
    return is_wanted and bool(_under(path, record.data.get("files", ())))


def _branch_of(stored: workstreams.Stored) -> object:
    data = stored.record.data
    return (data.get("environment", {}) if stored.record.kind == "handover" else data).get("branch")


def _under(path: str, files: Iterable[str]) -> list[str]:
    """A handover's key file may be followed by a line number or a remark."""
    pattern = re.compile(rf"[`./]*{re.escape(path.lstrip('.'))}(?:$|[/:` ])")
    return [file for file in files if pattern.match(file)]


def _lessons(project: Project, path: str, listed: list[Event]) -> list[Event]:
    paths = {path, *_under(path, {file for event in listed for file in event.files})}
    found = lessons.about_files(project, paths)
    return events.newest_first(events.of_lesson(lesson) for each in found.values() for lesson in each)
