"""What waits to be taken in: hand edits, and saves in `.relay/inbox/` that a sandbox kept from the store."""

import os
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from relay import files
from relay import project as projects
from relay.project import Project

if TYPE_CHECKING:
    from relay.memory.handover import Draft


def put(name: str, draft: "Draft", source: str, changes: Mapping[str, Any], session: str | None) -> str:
    """Under the current folder, which is all that a sandbox lets an agent write to. `draft` must be tidy."""
    folder = os.path.join(projects.scratch_dir(os.getcwd()), "inbox")
    os.makedirs(folder, exist_ok=True)
    entry = {"name": name, "draft": draft._asdict(), "source": source, "changes": changes, "session": session}
    path = os.path.join(folder, f"{time.time_ns()}.json")
    # No archive or checkout can know this number, so none can bring a handover in as the user's own.
    files.write_json(path, {**entry, "inode": os.stat(folder).st_ino})
    return path


def collect(project: Project, directory: str) -> Project:
    """Take in what waits under the project's root and under `directory`. Nearly always there is nothing."""
    for base in {project.root, os.path.realpath(directory)}:
        folder = os.path.join(base, ".relay", "inbox")
        if files.list_folder(folder):
            project = _take_in(project, folder)
    return project


def with_hand_edits(project: Project) -> Project:
    """For whatever shows handovers."""
    from relay.memory import store, workstreams  # late: hooks pass through `collect` on every turn

    try:
        with store.Reading() as db:
            changed = workstreams.edited_copies(db, project)
        if not changed:
            return project
        from relay.memory import copies  # late: there is nearly never anything to take in

        return copies.take_in_edits(project, changed)
    except (store.ReadOnlyError, OSError):  # a sandbox can still read what is stored
        return project


def _take_in(project: Project, folder: str) -> Project:
    # Late: hooks pass through `collect` on every turn.
    import json

    from relay import places
    from relay.errors import RelayError
    from relay.handovers.save import save
    from relay.memory import drafts, store

    try:
        store.require_writable()
        projects.require_own_scratch(os.path.dirname(folder))
    except RelayError:
        return project
    with files.lock(places.home("inbox.lock")):
        for path in (
            os.path.join(folder, name) for name in files.list_folder(folder) if name.endswith(".json")
        ):
            try:
                entry = files.read_json(path)
                if entry["inode"] != os.lstat(folder).st_ino:
                    continue
                draft = drafts.parse(json.dumps(entry["draft"]))
                options = {key: entry[key] for key in ("source", "changes", "session")}
                save(project, entry["name"], draft, **options)
            except store.StoreError:
                raise
            except (RelayError, KeyError):
                os.replace(path, f"{path}.unreadable")
            else:
                files.remove(path)
    return projects.find(project.root)
