"""Autosaves on disk: a JSON file for each session, in a folder for each worktree. They never sync."""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from relay import files, places
from relay.errors import RelayError
from relay.memory import marks
from relay.project import Project, file_key
from relay.text import clip, one_line

FORMAT = 1
LIFETIME = 30 * 86400
RUN_MARK = "run"  # on a session that relay started, whose run record tells its story
# How much a message of the user's matters to the next session. A chore has probably been done since; a
# statement or a rule probably still holds.
ASIDE, REMARK, CHORE, STATEMENT, RULE = range(5)


class Words(NamedTuple):
    text: str
    at: float
    weight: int = ASIDE
    gist: str = ""  # the sentences that matter, if the text is long


class Command(NamedTuple):
    text: str
    status: int
    output: str
    at: float


class Autosave(NamedTuple):
    agent: str
    session: str
    transcript: str
    root: str
    branch: str = ""
    workstream: str = ""
    started: float = 0
    updated: float = 0
    state: str = "working"  # or: done, interrupted, limit, error
    headless: bool = False
    ended: bool = False
    useful: bool = False  # if not, it is kept only to give a compacted session its own task back
    follows: bool = False  # it began with "go on", so its task is that of the session before it
    messages: Sequence[Words] = ()
    replies: Sequence[Words] = ()
    summary: Words | None = None
    failures: Sequence[Command] = ()
    tests: Command | None = None
    todos: Mapping[str, tuple[str, str]] = {}
    planned: float = 0
    files: Mapping[str, float] = {}  # those that changed while it ran, and when
    changed: bool = False  # some of them by its own hand
    message_times: Sequence[float] = ()
    actions: int = 0
    tokens: int = 0
    window: int = 0
    window_assumed: bool = False
    skipped: int = 0  # lines that could not be read
    torn: bool = False  # and so far, the last one
    offset: int = 0  # where reading goes on; 0 if the transcript has to be read again
    anchor: int = 0  # a checksum of the bytes before that
    pending: Mapping[str, tuple[str, str]] = {}

    @property
    def id(self) -> str:
        """The end of the session's id: Codex's begin with the time, so their starts are alike."""
        return self.session[-8:]

    @property
    def task(self) -> Words | None:
        return next((words for words in self.messages if words.weight), next(iter(self.messages), None))

    @property
    def topic(self) -> str:
        return clip(one_line(self.task.text), 160) if self.task else ""

    def is_called(self, name: str) -> bool:
        return name == self.session or (
            len(name) >= 6 and (self.id.startswith(name) or self.session.startswith(name))
        )


def folder(project: Project) -> str:
    return os.path.join(_project_folder(project), file_key(project.root))


def get(project: Project, session: str) -> Autosave | None:
    return _load(_path(folder(project), session))


def recent(project: Project, limit: int) -> list[Autosave]:
    """This worktree's useful autosaves, newest first."""
    if os.path.exists(os.path.join(folder(project), "hidden")):
        return []
    found = []
    for autosave in _newest_first(folder(project)):
        if autosave.useful:
            found.append(autosave)
        if len(found) == limit:
            break
    return sorted(found, key=lambda autosave: -autosave.updated)


def listed(project: Project) -> list[Autosave]:
    """The useful autosaves of every worktree, newest first."""
    return sorted((each for each in _every(project) if each.useful), key=lambda each: -each.updated)


def named(project: Project, name: str) -> Autosave:
    found = [autosave for autosave in listed(project) if autosave.is_called(name)]
    if len(found) != 1:
        cause = f"Several autosaves are called {name}." if found else f"There is no autosave {name}."
        raise RelayError(cause, "`relay autosaves` lists them.")
    return found[0]


def continued(autosave: Autosave, others: Iterable[Autosave]) -> list[Autosave]:
    """It, and the sessions whose work it went on with, latest first. `others` are newest first."""
    chain = [autosave]
    for other in others:
        if chain[-1].follows and other.started < chain[-1].started and other.root == autosave.root:
            chain.append(other)
    return chain


def reworded(autosave: Autosave, change: Callable[[str], str]) -> Autosave:
    """With `change` applied to all text that came from the conversation."""

    def words(old: Words) -> Words:
        text = change(old.text)
        return old if text == old.text else old._replace(text=text, gist="")

    def command(old: Command) -> Command:
        return old._replace(text=change(old.text), output=change(old.output))

    return autosave._replace(
        messages=[words(each) for each in autosave.messages],
        replies=[words(each) for each in autosave.replies],
        summary=autosave.summary and words(autosave.summary),
        failures=[command(each) for each in autosave.failures],
        tests=autosave.tests and command(autosave.tests),
        todos={key: (change(text), status) for key, (text, status) in autosave.todos.items()},
        pending={key: (kind, change(text)) for key, (kind, text) in autosave.pending.items()},
    )


def store(project: Project, autosave: Autosave, touched: float, replaced_offset: int) -> None:
    """Its text must be masked already. It expires from `touched`, when its transcript last changed."""
    places.make_home()
    with files.lock(places.home("autosaves.lock")):
        # Transcripts are read without a lock. Meanwhile another reader may have got further, or a `forget`
        # may have come in.
        stored = get(project, autosave.session)
        overtaken = stored and replaced_offset != stored.offset > autosave.offset
        if not overtaken and autosave.started >= forgotten_until(project, autosave.session):
            _write(_project_folder(project), without_forgotten(project, autosave), touched)


def discard(project: Project, session: str) -> None:
    files.remove(_path(folder(project), session))


def hide(project: Project, hidden: bool) -> None:
    """While capture is off, the last autosave would pass for the latest work."""
    if hidden:
        files.write(os.path.join(folder(project), "hidden"), "", durable=False)
    else:
        files.remove(os.path.join(folder(project), "hidden"))


def forget(
    project: Project, *, workstream: str | None = None, session: str | None = None, texts: Iterable[str] = ()
) -> int:
    """Remove whole autosaves, and these texts from the others, for good. Returns how many were touched."""
    from relay.memory import fingerprints  # late: hashlib, which hooks do not need

    places.make_home()
    with files.lock(places.home("autosaves.lock")):
        record = files.read_json(_forgotten_file(project))
        every = list(_every(project))
        doomed = [
            each
            for each in every
            if (session and each.is_called(session))
            or (
                workstream
                and workstream in (each.workstream, marks.bound_workstream(each.session, project.id))
            )
        ]
        sessions = record.get("sessions", {}) | {each.session: time.time() for each in doomed}
        prints = sorted({*record.get("texts", ()), *fingerprints.take(texts)})
        if sessions or prints:
            files.write_json(_forgotten_file(project), {"sessions": sessions, "texts": prints})
        touched = len(doomed)
        for each in every:
            path = _path(os.path.join(_project_folder(project), file_key(each.root)), each.session)
            if each in doomed:
                files.remove(path)
            elif (cleaned := without_forgotten(project, each)) != reworded(each, str):
                _write(_project_folder(project), cleaned, os.path.getmtime(path))
                touched += 1
    return touched


def inherit_forgotten(project: Project, earlier: Project) -> None:
    """When two projects become one, what either has forgotten stays forgotten."""
    with files.lock(places.home("autosaves.lock")):
        ours, theirs = (files.read_json(_forgotten_file(each)) for each in (project, earlier))
        if theirs:
            sessions = ours.get("sessions", {}) | theirs["sessions"]
            texts = sorted({*ours.get("texts", ()), *theirs["texts"]})
            files.write_json(_forgotten_file(project), {"sessions": sessions, "texts": texts})


def forgotten_until(project: Project, session: str) -> float:
    """What this session did before that time has been forgotten."""
    return float(files.read_json(_forgotten_file(project)).get("sessions", {}).get(session, 0))


def without_forgotten(project: Project, autosave: Autosave) -> Autosave:
    from relay.memory import fingerprints  # late, as above

    return reworded(autosave, fingerprints.eraser(files.read_json(_forgotten_file(project)).get("texts", ())))


def expire() -> None:
    """In every project, since one that is no longer worked on has nobody else to do it."""
    for top, lifetime in ((places.home("autosaves"), LIFETIME), (marks.folder(), LIFETIME + 2 * 86400)):
        for parent, _, names in os.walk(top):
            for name in names:
                # What keeps a transcript unread must last as long as the transcript may.
                lasting = name in ("forgotten", "watch") or name.endswith(
                    (f".{marks.DISABLED}", f".{marks.FORKED}")
                )
                if not lasting and _modified(f"{parent}/{name}") < time.time() - lifetime:
                    files.remove(f"{parent}/{name}")


def _every(project: Project) -> Iterator[Autosave]:
    for name in files.list_folder(_project_folder(project)):
        yield from _newest_first(os.path.join(_project_folder(project), name))


def _newest_first(worktree: str) -> Iterator[Autosave]:
    paths = [f"{worktree}/{name}" for name in files.list_folder(worktree) if name.endswith(".json")]
    for modified, path in sorted(((_modified(path), path) for path in paths), reverse=True):
        if modified > time.time() - LIFETIME and (autosave := _load(path)):
            yield autosave


def _modified(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except FileNotFoundError:
        return 0


def _load(path: str) -> Autosave | None:
    """A damaged file, or one of another format, is made again when its transcript is next read."""
    try:
        with open(path, "rb") as file:
            data: dict[str, Any] = json.loads(file.read())
        if data.pop("format") != FORMAT:
            return None
        for field, kind in (("messages", Words), ("replies", Words), ("failures", Command)):
            data[field] = [kind(*each) for each in data[field]]
        data["summary"] = data["summary"] and Words(*data["summary"])
        data["tests"] = data["tests"] and Command(*data["tests"])
        return Autosave(**data)
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        return None


def _write(project_folder: str, autosave: Autosave, touched: float) -> None:
    path = _path(os.path.join(project_folder, file_key(autosave.root)), autosave.session)
    text = json.dumps({"format": FORMAT, **autosave._asdict()}, ensure_ascii=False)
    files.write(path, text.encode(errors="backslashreplace"), mode=0o600)
    os.utime(path, (touched, touched))


def _path(worktree: str, session: str) -> str:
    return os.path.join(worktree, f"{file_key(session)}.json")


def _project_folder(project: Project) -> str:
    return places.home("autosaves", file_key(project.id))


def _forgotten_file(project: Project) -> str:
    return os.path.join(_project_folder(project), "forgotten")
