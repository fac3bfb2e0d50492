"""One timeline of commits, handovers and runs, for a project or for one path in it."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from sqlite3 import Connection
from typing import NamedTuple

from relay.errors import UsageError
from relay.index import history
from relay.memory import shortcuts, store, workstreams
from relay.memory.workstreams import Stored
from relay.project import Project
from relay.recall import events, lessons, search
from relay.recall.commit_notes import TRUNKS, Origins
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
    if workstream:
        workstream, found = _of_workstream(project, limit + 1, path, workstream)
    else:
        found = _of_all(project, limit + 1, path)
    listed = events.newest_first(found)
    behind = _lessons(project, path, listed) if path else []
    if workstream:
        names = {workstream, *(each.workstream for each in listed)}
        behind = [each for each in behind if each.workstream in names]
    return Timeline(listed[:limit], behind, len(listed) > limit)


def _of_all(project: Project, limit: int, path: str) -> list[Event]:
    commits = history.commits(project, path=path, limit=limit)
    with store.Reading() as db:
        grouper = Grouper(db, project)
        found = _about(db, project, limit, path, "", "") if path else _latest(db, project, limit)
        return grouper.commits(commits) + grouper.records(found)


def _of_workstream(project: Project, limit: int, path: str, typed: str) -> tuple[str, list[Event]]:
    """Its name, and at least its latest `limit` events."""
    with store.Reading() as db:  # closed again before the index is asked, which may have to be built
        name, branch = _meant_by(db, project, typed)
        origins = Origins(db, project) if project.is_git else None
        grouper = Grouper(db, project, origins)
        stored = (
            _about(db, project, limit, path, name, branch) if path else _within(db, project, name, branch)
        )
        told, distinct = [], set()
        for each in stored:
            (event,) = grouper.records([each])
            if event.workstream == name or _was_saved_on(each, branch):
                told.append(event)
                distinct.add((event.kind, event.id))
            if len(distinct) == limit:
                break
        told = events.newest_first(told)
        # A file's every commit is needed, to follow its renames.
        may_skip = project.is_git and os.path.isdir(os.path.join(project.root, path))
        sieve = grouper.sieve(name, branch) if may_skip else None
    since = told[limit - 1].time if may_skip and len(told) >= limit else 0
    commits = history.commits(project, path=path, since=since, limit=None, sieve=sieve)
    with store.Reading() as db:
        made = Grouper(db, project, origins).commits(commits)
    return name, [
        each for each in made if each.workstream == name or (branch and each.branch == branch)
    ] + told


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


def _meant_by(db: Connection, project: Project, typed: str) -> tuple[str, str]:
    """A workstream, in any letter case; and a branch, unless a workstream has exactly that name."""
    name = encodable(typed)
    found = workstreams.spelling(db, project.id, name)
    return found or name, "" if found == name or name in TRUNKS else name


def _about(db: Connection, project: Project, limit: int, path: str, name: str, branch: str) -> list[Stored]:
    about = (
        each
        for each in search.records_holding(db, project, [path])
        if each.record.kind in _KINDS
        and (not name or each.record.name in (name, "") or _was_saved_on(each, branch))
        and _under(project, path, each.record.data.get("files", ()))
    )
    return list(islice(about, limit))


def _within(db: Connection, project: Project, name: str, branch: str) -> Iterator[Stored]:
    """Newest first: all that may belong to the workstream or the branch."""
    # A run that has no workstream may yet be placed in one.
    unplaced = "" if workstreams.get(db, project.id, name) else name
    query = """SELECT +saved_at, seq FROM records
        WHERE project = :project AND kind IN ('handover', 'run') AND name IN (:name, :unplaced)"""
    values: dict[str, object] = {"project": project.id, "name": name, "unplaced": unplaced}
    if branch:
        on_branch, own_values = shortcuts.on_branch(db, project, branch)
        query, values = f"{query} UNION {on_branch}", values | own_values
    for _, tied in groupby(db.execute(f"{query} ORDER BY 1 DESC", values), key=lambda row: row[0]):
        listed = ", ".join(str(seq) for _, seq in tied)
        yield from workstreams.select(db, f"seq IN ({listed}) ORDER BY kind, name, counter, id")


def _latest(db: Connection, project: Project, limit: int) -> list[Stored]:
    # The plus keeps SQLite on the index by time.
    clause = "project = ? AND +kind IN ('handover', 'run') ORDER BY saved_at DESC LIMIT ?"
    return workstreams.select(db, clause, project.id, limit)


def _was_saved_on(stored: Stored, branch: str) -> bool:
    data = stored.record.data
    facts = data.get("environment", {}) if stored.record.kind == "handover" else data
    return bool(branch) and facts.get("branch") == branch


def _under(project: Project, path: str, files: Iterable[str]) -> list[str]:
    """A handover's key file may be an absolute path, and be followed by a line number or a remark."""
    pattern = re.compile(rf"`*(?:{re.escape(project.root)}/|\.?/)?{re.escape(path)}(?:$|[/:` ])")
    return [file for file in files if pattern.match(file)]


def _lessons(project: Project, path: str, listed: list[Event]) -> list[Event]:
    paths = {path, *_under(project, path, {file for event in listed for file in event.files})}
    found = lessons.about_files(project, paths)
    return events.newest_first(events.of_lesson(lesson) for each in found.values() for lesson in each)
