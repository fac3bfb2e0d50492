"""The work that hooks leave to a detached process: `relay hook job NAME ROOT [ARGS]`."""

import os

from relay import project as projects
from relay import trust


def run(args: list[str]) -> None:
    name, root, *rest = args
    if trust.is_paused() or not os.path.isdir(root):
        return
    os.nice(10)
    project = projects.find(root)
    # Each job imports only its own work.
    if name == "sync":
        from relay.sync import background

        background.run(project)
    elif name == "shortcuts":
        _make_shortcuts()
    elif not trust.is_trusted(project):
        return
    elif name == "catch-up":
        from relay.index import update
        from relay.recall import commit_notes

        if not update.is_read_only(project):  # nothing could be kept
            update.catch_up(project)
            commit_notes.note_commits(project)
        _make_shortcuts()
    elif name == "autosaves":
        from relay.autosave.catch_up import catch_up

        catch_up(project)
    elif name == "capture":
        from relay.autosave.capture import capture

        capture(project, *rest[:3], ended=rest[3:] == ["ended"])


def _make_shortcuts() -> None:
    from relay.memory import shortcuts, store

    store.busy_seconds = 0.2  # a writer that waits for one reader keeps the others out, hooks too
    shortcuts.catch_up()
