"""Small facts about a live agent session, one file each, so that the prompt hook need not open the store."""

import os
import time

from relay import files, places

WORKSTREAM = "workstream"
TOLD_UNTIL = "told-until"  # the time up to which the session knows what was saved
DISABLED = "disabled"  # the time up to which it ran with RELAY_DISABLE
FORKED = "forked"  # when it was made as a copy of another session
_STILL = "inf"


def read(session: str, mark: str) -> str | None:
    try:
        return files.read_text(_path(session, mark))
    except FileNotFoundError:
        return None


def write(session: str, mark: str, text: str = "") -> None:
    places.make_home()
    files.write(_path(session, mark), text, durable=False)


def clear(session: str, mark: str) -> None:
    files.remove(_path(session, mark))


def bound_workstream(session: str, project_id: str) -> str | None:
    project, _, name = (read(session, WORKSTREAM) or "").rpartition("\n")
    return name if project == project_id else None


def bind(session: str, project_id: str, name: str) -> None:
    write(session, WORKSTREAM, f"{project_id}\n{name}")


def note_disabled(session: str) -> None:
    if read(session, DISABLED) != _STILL:
        write(session, DISABLED, _STILL)


def note_enabled(session: str) -> None:
    if read(session, DISABLED) in (_STILL, ""):
        write(session, DISABLED, str(time.time()))


def disabled_until(session: str) -> float:
    """0 if it never was. A mark that a crash left empty counts as still disabled."""
    mark = read(session, DISABLED)
    return 0 if mark is None else float(mark or _STILL)


def folder() -> str:
    return places.home("live")


def _path(session: str, mark: str) -> str:
    # The id comes from a client, and must not be able to name another folder.
    safe = "".join(char for char in session[:100] if char.isascii() and (char.isalnum() or char in "-_"))
    return os.path.join(folder(), f"{safe}.{mark}")
