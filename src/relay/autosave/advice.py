"""Whether to go on, compact or hand off, and the evidence for it."""

from typing import NamedTuple

from relay import config
from relay.agents import transcripts
from relay.agents.clients import caller
from relay.autosave import catch_up
from relay.errors import RelayError
from relay.git import repository
from relay.memory import autosaves, marks, store, trackers, workstreams
from relay.memory.autosaves import Autosave
from relay.project import Project
from relay.recall import active
from relay.text import count

_MANY_MESSAGES = 15


class Context(NamedTuple):
    tokens: int
    window: int
    percent: int
    window_assumed: bool


class Position(NamedTuple):
    title: str
    done: int
    total: int
    at_boundary: bool  # a phase has ended, and the next has not begun


class Evidence(NamedTuple):
    agent: str | None
    session: str | None
    workstream: str | None
    context: Context | None  # None is unknown, never empty
    heavy: bool
    messages_since_save: int | None
    uncommitted: list[str] | None  # None outside git
    phase: Position | None
    at_limit: bool = False
    tracker_fault: str | None = None  # why there is no phase, if the tracker cannot be read


class Advice(NamedTuple):
    recommendation: str  # continue, compact or handoff
    reason: str


def gather(project: Project) -> Evidence:
    """About the calling session, else this worktree's latest."""
    session = _session(project)
    name = active.workstream(project, session and session.session)
    if name is None and len(tracked := trackers.names(project)) == 1:
        name = tracked[0]
    with store.Reading() as db:
        workstream = workstreams.get(db, project.id, name or "")
    saved_at = workstream.saved_at if workstream else 0
    context = _context(session) if session else None
    phase, fault = None, None
    try:
        phase = _position(project, name) if name else None
    except (RelayError, OSError) as error:  # the other evidence still makes a recommendation
        fault = f"{error.cause} {error.hint}" if isinstance(error, RelayError) else str(error)
    return Evidence(
        agent=session.agent if session else None,
        session=session.session if session else None,
        workstream=name,
        context=context,
        heavy=context is not None and context.percent >= config.load(project).memory_heavy_percent,
        messages_since_save=sum(at > saved_at for at in session.message_times) if session else None,
        uncommitted=[each.path for each in repository.uncommitted(project.root)] if project.is_git else None,
        phase=phase,
        at_limit=session is not None and session.state == "limit",
        tracker_fault=fault,
    )


def recommend(evidence: Evidence) -> Advice:
    messages, phase = evidence.messages_since_save or 0, evidence.phase
    if evidence.at_limit:
        return Advice("handoff", "The agent is at its usage limit. `relay switch` goes on in the other one.")
    # Ticking off the phase is itself an edit, so a boundary counts whatever is uncommitted.
    if phase and phase.at_boundary and (evidence.heavy or messages > 1):
        first = "Commit, update the tracker" if evidence.uncommitted else "Update the tracker"
        return Advice("handoff", f"A phase has ended. {first}, save a handover and start afresh.")
    if evidence.heavy:
        if messages > 1 and (evidence.uncommitted or (phase and phase.done)):
            reason = "Context is heavy in mid-work, and the next step may need this conversation."
            return Advice("compact", f"{reason} Write down decisions and feedback first.")
        return Advice(
            "handoff", "Context is heavy, and no edit is half done. Save a handover and start afresh."
        )
    reason = (
        "There is room in the context."
        if evidence.context
        else "Nothing that relay can see calls for a break."
    )
    if messages >= _MANY_MESSAGES:
        reason += f" But {count(messages, 'message')} are in no handover: save one soon."
    return Advice("continue", reason)


def nudge_once(autosave: Autosave, heavy_percent: int) -> None:
    """Leaves a line for the next prompt's hook to pass on."""
    context = _context(autosave)
    if not context or context.percent < heavy_percent:
        marks.clear(autosave.session, "nudge")  # a compaction has overtaken it
    elif marks.read(autosave.session, "nudged") is None:
        marks.write(autosave.session, "nudged")
        text = (
            f"relay: this session's context is about {context.percent}% full. At a natural pause, "
            "`relay advise` says whether to compact or hand off. This is said once, and asks for nothing now."
        )
        marks.write(autosave.session, "nudge", text)


def _session(project: Project) -> Autosave | None:
    if calling := caller():
        from relay.autosave.reading import Scan, Source  # late: a terminal's user often has nothing to read

        found = transcripts.find(project.root, calling.session)
        return Scan(project, Source(found[0], calling.session, found[1])).counts() if found else None
    catch_up.catch_up(project, seconds=catch_up.COMMAND_SECONDS)
    return next(iter(autosaves.recent(project, 5)), None)


def _context(autosave: Autosave) -> Context | None:
    if autosave.tokens <= 0 or autosave.window <= 0:
        return None
    percent = min(100 * autosave.tokens // autosave.window, 100)
    return Context(autosave.tokens, autosave.window, percent, autosave.window_assumed)


def _position(project: Project, name: str) -> Position | None:
    found = trackers.find(project, name)
    if not found or not found.tracker.phases:
        return None
    phases = found.tracker.phases
    phase = found.tracker.current or phases[-1]
    finished = phase.state == "completed" or 0 < phase.total == phase.done
    unbegun = phase.done == 0 and any(each.state == "completed" for each in phases[: phases.index(phase)])
    return Position(phase.title, phase.done, phase.total, finished or unbegun)
