"""Finding the current work, to go on with it in another agent."""

from typing import NamedTuple

from relay.briefing import automatic
from relay.errors import RelayError
from relay.handovers import listing
from relay.handovers.resume import resume
from relay.memory import autosaves, store, workstreams
from relay.memory.autosaves import Autosave
from relay.project import Project
from relay.recall import active
from relay.text import size

_BUDGET, _HANDOVER_BUDGET = 6000, 3000
_SIDE_BY_SIDE = 3600  # seconds


class Work(NamedTuple):
    autosave: Autosave | None
    workstream: str | None


def candidates(project: Project, name: str | None) -> list[Work]:
    """More than one only if sessions ran side by side, and nothing tells which is meant."""
    recent = autosaves.recent(project, 10)
    if name:
        return [_named(project, name, recent)]
    if not recent:
        if workstream := active.workstream(project):
            return [Work(None, workstream)]
        hint = "Name a workstream: `relay handovers` lists them."
        raise RelayError(
            "There is no work here to switch: no recent session, and no one handover on this branch.", hint
        )
    latest = recent[0]
    since = max(latest.started, latest.updated - _SIDE_BY_SIDE)
    rivals = [each for each in recent if each.updated >= since]
    rivals = [each for each in rivals if each.state == "limit"] or rivals
    return [Work(each, each.workstream or active.workstream(project, each.session)) for each in rivals]


def briefing(project: Project, work: Work) -> str:
    """The written handover, if there is one, and what came after it."""
    with store.Reading() as db:
        workstream = workstreams.get(db, project.id, work.workstream or "")
    since = workstream.saved_at if workstream else 0
    autosave = work.autosave if work.autosave and automatic.has_news(work.autosave, since) else None
    written = ""
    if workstream:
        # Told whose session it is, `resume` leaves that one's later work to the fuller account below.
        session, limit = (autosave.session, _HANDOVER_BUDGET) if autosave else (None, _BUDGET)
        written = resume(project, workstream.name, session=session, limit=limit).text
    if not autosave:
        return written
    earlier = autosaves.recent(project, 10)
    return f"{written}\n\n{automatic.describe(autosave, _BUDGET - size(written) - 2, earlier, since)}".strip()


def subject(project: Project, work: Work) -> str:
    """A session that a switch opened has no topic of its own."""
    if work.workstream or not work.autosave:
        return work.workstream or ""
    return autosaves.continued(work.autosave, autosaves.recent(project, 10))[-1].topic


def _named(project: Project, name: str, recent: list[Autosave]) -> Work:
    with store.Reading() as db:
        known = workstreams.get(db, project.id, name)
    if not known:
        if not any(each.is_called(name) for each in autosaves.listed(project)):
            raise listing.not_found(project, name)
        autosave = autosaves.named(project, name)
        return Work(autosave, autosave.workstream)
    bound = [each for each in recent if (each.workstream or active.workstream(project, each.session)) == name]
    return Work(next(iter(bound), None), name)
