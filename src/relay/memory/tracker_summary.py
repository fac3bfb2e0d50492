"""Which workstreams have a tracker, and where each stands. The session-start hook reads this module."""

import os
from sqlite3 import Connection

from relay import files
from relay.errors import RelayError
from relay.memory import workstreams
from relay.project import Project, file_key, require_own_scratch
from relay.text import clip, count

CHOICE = "tracker"
_OPEN_ITEMS = 8
_ITEM_BYTES = 200


def tracked(db: Connection, project: Project) -> list[str]:
    """The open workstreams tracked on this machine whose file is in this worktree. Some have no handover."""
    present = [name for name, path in _chosen(db, project).items() if is_usable(project, path)]
    spelled = (spelling(db, project, name) for name in present)
    return [name for name in dict.fromkeys(spelled) if not _is_closed(db, project, name)]


def spelling(db: Connection, project: Project, name: str) -> str:
    """`Billing` means `billing` if a workstream, or else a tracker, has that name."""
    return workstreams.spelling(db, project.id, name) or _key_for(name, _chosen(db, project))


def current(db: Connection, project: Project, name: str) -> str:
    """A few lines for a briefing: the current phase and its open items. Empty without a tracker's file."""
    path = path_of(db, project, name)
    if path is None:
        return ""
    location = os.path.join(project.root, path)
    cache, stamp = os.path.join(project.index_dir, "trackers", file_key(location)), files.stamp(location)
    try:
        saved_stamp, _, summary = files.read_text(cache).partition("\n")
        if saved_stamp == stamp:
            return summary
    except OSError:
        pass
    summary = _summarise(project, path)
    try:  # noqa: SIM105 - a sandbox works without the cache; contextlib is not imported on the hook path
        files.write(cache, f"{stamp}\n{summary}", durable=False)
    except OSError:
        pass
    return summary


def path_of(db: Connection, project: Project, name: str) -> str | None:
    """Relative to the root; None unless the file is there."""
    choices = _chosen(db, project)
    chosen = choices.get(_key_for(name, choices))
    if chosen and is_usable(project, chosen):
        return chosen
    path = embedded(db, project, name)[0]
    return path if is_usable(project, path) else None


def embedded(db: Connection, project: Project, name: str) -> tuple[str, str]:
    """The path and text of the tracker in the latest handover; empty if it has none."""
    latest = workstreams.latest(db, project.id, "handover", name, 1)
    data = latest[0].record.data if latest else {}
    return data.get("tracker_path", ""), data.get("tracker_text", "")


def carried(db: Connection, project: Project) -> list[str]:
    """The open workstreams whose latest handover holds a tracker, newest first."""
    query = """SELECT name FROM workstreams w WHERE project = ? AND closed = 0 AND (
        SELECT CAST(body AS TEXT) GLOB '*tracker_path*' FROM records
        WHERE project = w.project AND kind = 'handover' AND name = w.name
        ORDER BY counter DESC, id DESC LIMIT 1
    ) ORDER BY saved_at DESC"""
    return [name for (name,) in db.execute(query, (project.id,)) if embedded(db, project, name)[0]]


def is_usable(project: Project, path: str) -> bool:
    return is_allowed(project, path) and os.path.isfile(os.path.join(project.root, path))


def is_allowed(project: Project, path: str) -> bool:
    """A path may come from someone else's handover, and a link from their commit. relay writes to it."""
    if "\0" in path or os.path.isabs(path) or os.path.basename(path).lower() != "readme.md":
        return False
    real = os.path.relpath(os.path.realpath(os.path.join(project.root, path)), project.root).lower()
    return real.endswith(".md") and not {"..", ".git", ".relay"} & {*real.split("/")}


def waiting_file(project: Project) -> str:
    """Where `track` leaves its choice when the store is read-only. The next handover makes it last."""
    return os.path.join(project.root, ".relay", "trackers.json")


def _chosen(db: Connection, project: Project) -> dict[str, str]:
    return {**workstreams.choices(db, project.id, CHOICE), **_waiting(project)}


def _key_for(name: str, chosen: dict[str, str]) -> str:
    """Bytes fold only ASCII letters, as the store does."""
    folded = name.encode(errors="replace").lower()
    alike = (key for key in chosen if key.encode(errors="replace").lower() == folded)
    return name if name in chosen else next(alike, name)


def _is_closed(db: Connection, project: Project, name: str) -> bool:
    found = workstreams.get(db, project.id, name)
    return bool(found.closed if found else workstreams.latest(db, project.id, "close", name, 1))


def _waiting(project: Project) -> dict[str, str]:
    if not os.path.isfile(waiting_file(project)):
        return {}
    try:
        require_own_scratch(os.path.dirname(waiting_file(project)))
    except RelayError:
        return {}
    return {name: str(path) for name, path in files.read_json(waiting_file(project)).items()}


def _summarise(project: Project, path: str) -> str:
    # Late: the Markdown parser and the secret scanner are needed only when the file has changed.
    from relay import leaks
    from relay.memory import tracker_file

    try:
        plan = tracker_file.parse(tracker_file.read(project, path), path)
    except RelayError as error:
        return error.cause
    phase = plan.current
    if phase is None:
        return f"Tracker {path}: {'every phase is completed' if plan.phases else 'no phases yet'}."
    texts = [phase.title, *(item.text for item in phase.open_items[:_OPEN_ITEMS])]
    title, *items = (clip(leaks.mask(text), _ITEM_BYTES) for text in texts)
    place = f"{plan.phases.index(phase) + 1} of {len(plan.phases)}, {phase.done}/{phase.total} items done"
    lines = [f"Tracker {path}, current phase ({place}): {title}", *(f"- [ ] {item}" for item in items)]
    if more := len(phase.open_items) - len(items):
        lines.append(f"({count(more, 'more open item')} in the file)")
    return clip("\n".join(lines), 4_000)
