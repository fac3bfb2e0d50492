"""Removing something from every place that relay keeps it, and naming the places that it cannot reach."""

import os
import re
from typing import NamedTuple

from relay import files
from relay import project as projects
from relay.errors import RelayError
from relay.handovers import listing
from relay.memory import autosaves, copies, ledger, removal, store, traces, trackers, workstreams
from relay.project import Project
from relay.sync import background, target

_TRANSCRIPTS = "the agents' own transcripts"


class Forgotten(NamedTuple):
    description: str
    name: str
    whole_workstream: bool
    run_ids: list[str]
    out_of_reach: list[str]


def describe(project: Project, wanted: str) -> str:
    """What `forget` would remove; an error if nothing."""
    project = copies.take_in_edits(project)
    if autosave := _autosave(project, wanted):
        return f"the autosave {autosave.id}"
    try:
        with store.Reading() as db:
            return removal.find(db, project.id, wanted).description
    except removal.NotFoundError:
        if re.fullmatch(r"\[?[0-9a-f]{4,}\]?", wanted):
            raise
        raise listing.not_found(project, wanted) from None


def forget(project: Project, wanted: str) -> Forgotten:
    if autosave := _autosave(project, wanted):
        autosaves.forget(project, session=autosave.session)
        return Forgotten(f"the autosave {autosave.id}", "", False, [], [_TRANSCRIPTS])
    with store.Reading() as db:
        name = removal.find(db, project.id, wanted).name
    tracker = trackers.path_of(project, name) if name else None
    gone = removal.forget(_author(project), wanted)
    traces.erase(project, gone)
    _remove_drafts(project, name)
    _tell_other_machines(project)
    elsewhere = [f"your tracker {tracker}"] if tracker else []
    elsewhere += _set_aside(project, name)
    if synced := target.describe(project):
        elsewhere.append(f"{synced}, and other machines, until each has run `relay sync`")
    elsewhere += [_TRANSCRIPTS, "files that you exported"]
    return Forgotten(gone.description, name, gone.whole_workstream, gone.run_ids, elsewhere)


def prune(project: Project, keep: int) -> dict[str, int]:
    with store.Reading() as db:
        if not removal.prunable(db, project.id, keep):
            return {}
    pruned = removal.prune(_author(copies.take_in_edits(project)), keep)
    _tell_other_machines(project)
    return pruned


def close(project: Project, name: str) -> None:
    # An edit that was taken in after the closing would open it again.
    removal.close(_author(copies.take_in_edits(project, [name])), name)
    background.request(project)


def _author(project: Project) -> ledger.Author:
    return ledger.Author(projects.pin(project), projects.user(project))


def _autosave(project: Project, wanted: str) -> autosaves.Autosave | None:
    return next((each for each in autosaves.listed(project) if wanted in (each.id, each.session)), None)


def _set_aside(project: Project, name: str) -> list[str]:
    """Copies that relay could not read, so that it cannot tell what else they hold."""
    with store.Reading() as db:
        folder = os.path.join(workstreams.project_folder(db, project.id) or os.devnull, name)
    return [
        os.path.join(folder, each) for each in files.list_folder(folder) if each.startswith("unreadable-")
    ]


def _remove_drafts(project: Project, name: str) -> None:
    scratch = os.path.join(project.root, ".relay")
    try:
        projects.require_own_scratch(scratch)
    except RelayError:
        return
    for entry in (f"drafts/{name}.json", f"drafts/{name}.md"):
        files.remove(os.path.join(scratch, entry))


def _tell_other_machines(project: Project) -> None:
    target.drop_cache(project)
    background.request(project)
