"""Bringing a worktree's autosaves up to date, whichever hooks did or did not fire.

Session start calls this, so finding that nothing is new takes a few `stat` calls and no heavy import.
"""

import json
import os
import time
from typing import Any

from relay import faults, files, places, trust
from relay.agents import transcripts
from relay.errors import RelayError
from relay.memory import autosaves, marks
from relay.process import run as process
from relay.project import Project

WATCHED = 40  # transcripts that a hook checks for growth; commands check them all
BACKLOG = 20  # one catch-up stops after this many useful sessions
COMMAND_SECONDS = 5  # how long a typed command waits for it
_CLOCK_TICK = 0.02  # file times lag the clock by up to this


class Watch:
    """What the last catch-up saw. Each version on disk is consistent, so writers need no lock."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._path = os.path.join(autosaves.folder(project), "watch")
        try:
            self._stored: dict[str, Any] = files.read_json(self._path)
        except RelayError:
            self._stored = {}
        self.checked: dict[str, float] = dict(self._stored.get("checked", {}))  # folder: when
        self.seen: dict[str, list[str]] = dict(self._stored.get("seen", {}))  # path: agent, session, stamp
        self.swept: float = self._stored.get("swept", 0)
        self.floor: float = self._stored.get("floor", 0)
        self.capturing: bool = self._stored.get("capturing", True)
        self._settings = [files.stamp(places.user_settings()), files.stamp(f"{project.root}/relay.toml")]
        if self._settings != self._stored.get("settings", ["", ""]):
            from relay import config  # late: 30 ms where there is a settings file

            was_capturing, self.capturing = self.capturing, config.load(project).memory_capture
            if self.capturing and not was_capturing:
                self.floor = time.time()  # what was said meanwhile stays unread

    def floor_of(self, session: str, transcript: str) -> float:
        """Nothing that the session did before this time may go into its autosave."""
        floors = [self.floor, marks.disabled_until(session)]
        if forked := marks.read(session, marks.FORKED):
            for origin in transcripts.origins(transcript) - {session}:
                kept_out = max(marks.disabled_until(origin), autosaves.forgotten_until(self._project, origin))
                floors.append(min(kept_out, float(forked)))
        return max(floors)

    def save(self) -> None:
        newest = sorted(self.seen.items(), key=lambda entry: entry[1][2] or "~")[-WATCHED:]
        state = {"checked": self.checked, "seen": dict(newest), "swept": self.swept, "floor": self.floor}
        state |= {"capturing": self.capturing, "settings": self._settings}
        if state != self._stored:
            places.make_home()
            files.write(self._path, json.dumps(state), durable=False)
            self._stored = json.loads(json.dumps(state))
            autosaves.hide(self._project, not self.capturing)


def catch_up(
    project: Project,
    *,
    current_session: str | None = None,
    transcript: str | None = None,
    compacted: bool = False,
    seconds: float | None = None,
) -> list[str]:
    """Returns warnings. What is not read within `seconds` is left to a detached job.

    The current session's own transcript is watched from now on, but read only if it has just been compacted.
    """
    if not may_store(project):
        return []
    deadline = None if seconds is None else time.monotonic() + seconds
    watch = Watch(project)
    if watch.swept < time.time() - 86400:
        autosaves.expire()
        watch.swept = time.time()
    warnings = []
    if watch.capturing:
        checked = _discover(project, watch, thorough=current_session is None)
        # PreCompact's job may have seen all of it, and found too little to keep.
        if current_session and transcript and (compacted or transcript not in watch.seen):
            watch.seen[transcript] = [transcripts.agent_of(transcript), current_session, ""]
        waiting = _grown(watch, skip=None if compacted else current_session)
        if waiting:
            warnings = _read(project, watch, waiting, deadline, current_session)
        if waiting:
            process.detach([*process.relay_command(), "hook", "job", "autosaves", project.root])
        else:
            watch.checked |= checked
    try:
        watch.save()
    except OSError as error:
        warnings.append(f"Cannot note which transcripts have been read: {error}")
    return warnings


def may_store(project: Project) -> bool:
    read_only = os.path.isdir(places.home()) and not os.access(places.home(), os.W_OK)
    return trust.is_trusted(project) and not read_only


def _discover(project: Project, watch: Watch, *, thorough: bool) -> dict[str, float]:
    """Adds transcripts that changed since their folder was checked. Returns the new check times."""
    checked, now = {}, time.time() - _CLOCK_TICK
    for folder, agent in transcripts.folders(project.root, None if thorough else 31).items():
        since = watch.checked.get(folder, 0)
        try:
            # Unlike the time of modification, ctime also shows a file that was copied into place.
            if not thorough and os.stat(folder).st_ctime < since:
                continue
            with os.scandir(folder) as entries:
                unwatched = [e for e in entries if e.name.endswith(".jsonl") and e.path not in watch.seen]
        except OSError:
            continue  # the client removed it
        checked[folder] = now
        for entry in unwatched:
            try:
                status = entry.stat()
                fresh = status.st_ctime >= since and status.st_mtime > now - autosaves.LIFETIME
                if fresh and entry.is_file() and transcripts.belongs(entry.path, project.root):
                    watch.seen[entry.path] = [agent, transcripts.session_of(agent, entry.path), ""]
            except OSError:
                continue
    return checked


def _grown(watch: Watch, skip: str | None) -> list[tuple[str, str]]:
    """Stamps and paths, newest last."""
    grown = []
    for path, (_, session, seen) in list(watch.seen.items()):
        stamp = files.stamp(path)
        if not stamp:
            del watch.seen[path]
        elif stamp != seen and session != skip:
            grown.append((stamp, path))
    return sorted(grown)


def _read(
    project: Project,
    watch: Watch,
    waiting: list[tuple[str, str]],
    deadline: float | None,
    current: str | None,
) -> list[str]:
    """Takes from `waiting` what it finishes."""
    from relay.autosave.reading import Scan, Source  # late: 25 ms

    warnings, useful = [], 0
    waiting.sort(key=lambda entry: watch.seen[entry[1]][1] == current)
    while waiting:
        stamp, path = waiting[-1]
        agent, session, _ = watch.seen[path]
        if useful < BACKLOG and marks.read(session, autosaves.RUN_MARK) is None:
            try:
                scan = Scan(project, Source(agent, session, path), watch.floor_of(session, path), deadline)
                useful += scan.store(compacted=session == current).useful
            except (OSError, RelayError) as error:
                warnings.append(f"Cannot autosave {path}: {error}")
                stamp = ""  # to be tried again
            else:
                if scan.is_unreadable:
                    warnings.append(f"relay understood nothing in {path}. A newer relay may know its format.")
                if scan.hurried:
                    break
        watch.seen[path] = [agent, session, stamp]
        waiting.pop()
        if deadline is not None and time.monotonic() > deadline:
            break
    for warning in warnings[:5]:
        faults.log("autosave", warning)
    return warnings
