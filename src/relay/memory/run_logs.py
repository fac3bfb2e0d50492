"""Forgetting, in the folders where this machine keeps its runs. They cover every clone of a project."""

import contextlib
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator

from relay import files, places
from relay.errors import RelayError
from relay.project import Project, file_key


def project_folder(project_id: str) -> str:
    return places.home("runs", file_key(project_id))


def remove(project: Project, run_ids: Collection[str]) -> None:
    """Their state and their logs; not their branches or worktrees, which hold code."""
    for folder in _ended(project):
        if os.path.basename(folder) in run_ids:
            shutil.rmtree(folder)


def erase(project: Project, texts: Iterable[str]) -> None:
    """From what the agents and the checks said. The task stays, since a run cannot go on without it."""
    from relay.memory import fingerprints  # late: listing runs has no use for hashlib

    if not (prints := list(fingerprints.take(texts))):
        return
    eraser = fingerprints.eraser(prints)
    for folder in _ended(project):
        with contextlib.suppress(FileNotFoundError):
            log = files.read_text(path := os.path.join(folder, "log"))
            if (cleaned := eraser(log)) != log:
                files.write(path, cleaned)
        with contextlib.suppress(RelayError):  # one damaged run must not stop the rest
            _erase_last_words(os.path.join(folder, "run.json"), eraser)


def _erase_last_words(path: str, eraser: Callable[[str], str]) -> None:
    run, changed = files.read_json(path), False
    tries = [each for step in run.get("state", {}).get("steps", ()) for each in step.get("tries", ())]
    for attempt in (*run.get("attempts", ()), *tries):
        for field in ("message", "approach", "problem"):
            if (text := attempt.get(field)) and (cleaned := eraser(text)) != text:
                attempt[field], changed = cleaned, True
    if changed:
        files.write_json(path, run)


def _ended(project: Project) -> Iterator[str]:
    """Each is locked while it is the current one. A run that is still going holds its own lock."""
    base = project_folder(project.id)
    for folder in filter(os.path.isdir, (os.path.join(base, name) for name in files.list_folder(base))):
        try:
            lock = files.lock(os.path.join(folder, "lock"), wait=False)
        except BlockingIOError:
            continue
        with lock:
            yield folder
