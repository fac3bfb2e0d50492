"""Saving one session, at the moments that its client announces."""

from relay import config, files
from relay.agents import transcripts
from relay.autosave import advice, catch_up
from relay.autosave.reading import Scan, Source
from relay.errors import RelayError
from relay.memory import autosaves, marks
from relay.memory.autosaves import Autosave
from relay.project import Project


def capture(project: Project, agent: str, session: str, transcript: str, *, ended: bool = False) -> None:
    if not catch_up.may_store(project) or marks.read(session, autosaves.RUN_MARK) is not None:
        return
    watch = catch_up.Watch(project)
    # A session that was closed before its first prompt has no transcript.
    if watch.capturing and (stamp := files.stamp(transcript)):
        scan = Scan(project, Source(agent, session, transcript), watch.floor_of(session, transcript))
        autosave = scan.store(ended=ended)
        advice.nudge_once(autosave, config.load(project).memory_heavy_percent)
        watch.seen[transcript] = [agent, session, "" if scan.is_unreadable else stamp]
        watch.save()
    # Nobody waits for this process, so it does the looking that the next session's start would have to.
    catch_up.catch_up(project)


def read(project: Project, agent: str, session: str, transcript: str | None = None) -> Autosave:
    """The session so far, masked. Stores nothing."""
    found = (agent, transcript) if transcript else transcripts.find(project.root, session)
    if not found:
        raise RelayError(f"There is no transcript of session {session}.")
    scan = Scan(project, Source(found[0], session, found[1]), catch_up.Watch(project).floor)
    return autosaves.without_forgotten(project, scan.autosave(even_if_trivial=True))


def read_if_allowed(project: Project, session: str) -> Autosave | None:
    """None if capture is off, or the session has no transcript."""
    found = transcripts.find(project.root, session)
    return read(project, found[0], session, found[1]) if found and catch_up.Watch(project).capturing else None
