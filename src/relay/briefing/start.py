"""What a session is told when it starts, and again after compaction."""

from sqlite3 import Connection
from typing import NamedTuple

from relay import project as projects
from relay.agents.clients import CLAUDE, CODEX, Client
from relay.briefing import automatic, sections
from relay.briefing.fit import BRIEFING_BYTES, Section, fit
from relay.git.repository import Position
from relay.memory import marks, store, tracker_summary, workstreams
from relay.project import Project
from relay.text import size

BRIEFED = "briefed"  # the mark that holds which workstream a session was shown
_AUTOMATIC_BYTES = {False: 4_800, True: 3_000}  # by whether a written handover needs room too
_FRAME = (
    "relay, this project's memory, offers this as background. It may be out of date, "
    "and the user's request may be about something else."
)
_LONG_WORK = (
    "Use the $long-work skill when a project is bigger than one session, context gets heavy, a phase ends, "
    "or the user wants to go on another time."
)


class Briefing(NamedTuple):
    text: str
    workstream: str | None


def for_session(project: Project) -> str:
    """Exactly what a new session would be told."""
    return compose(project, projects.position(project)).text


def compose(
    project: Project, position: Position, client: Client = CLAUDE, session: str = "", source: str = "startup"
) -> Briefing:
    with store.Reading() as db:
        here = workstreams.briefable(db, project.id, 8, position.branch or "")
        name = here[0].name if len(here) == 1 else None
        if source == "compact":
            # Its own, never one that another session has opened on this branch meanwhile.
            name = marks.bound_workstream(session, project.id) or marks.read(session, BRIEFED) or None
        main = workstreams.get(db, project.id, name) if name else None
        if main and (main.closed or not workstreams.is_accepted(db, main)):
            main = None
        if main:
            parts, shown = sections.of_workstream(db, project, main, position.commit), [main.name]
        else:
            parts, shown = [sections.of_branch(here)], [each.name for each in here]
        parts += _trackers_without_handover(db, project)
        rest = [
            sections.of_notes(db, project),
            sections.of_others(db, project, "## Other open workstreams", shown),
            *(sections.of_activity(project, position.commit) if source != "compact" else []),
        ]
    since = main.saved_at if main else None
    budget = _AUTOMATIC_BYTES[main is not None]
    unsaved = automatic.sections(project, session=session, source=source, handover_time=since, budget=budget)
    if not unsaved and not any(part.items is None or part.items for part in (*parts, *rest)):
        return Briefing("", None)
    closing = [_LONG_WORK] if client is CODEX else []
    if shown or rest[1].items:
        closing.insert(
            0,
            f"`relay resume NAME` (or {client.skill_prefix}resume NAME) gives one in full.",
        )
    room = BRIEFING_BYTES - sum(size(text) + 2 for text in (_FRAME, *closing))
    more = f"See `relay resume {main.name if main else 'NAME'}` and `relay search WORDS`."
    fitted = fit([*parts, *[Section(unsaved)] * bool(unsaved), *rest], room, more)
    text = "\n\n".join([_FRAME, fitted, *closing])
    return Briefing(text, main and main.name)


def pointer(project: Project, position: Position, client: Client, session: str) -> str:
    """After /clear the user wants a clean slate, so one line."""
    with store.Reading() as db:
        names = [each.name for each in workstreams.briefable(db, project.id, 3, position.branch or "")]
        names = names or [each.name for each in workstreams.briefable(db, project.id, 3)]
    if not names:
        return automatic.sections(project, session=session, source="clear", handover_time=None, budget=200)
    return (
        f"relay holds handovers for {', '.join(names)}; {client.skill_prefix}resume NAME loads one if wanted."
    )


def news(project: Project, session: str, source: str, since: float) -> str:
    """A resumed or forked session still has its earlier briefing."""
    with store.Reading() as db:
        saved = [each for each in workstreams.briefable(db, project.id, 12) if each.saved_at > since]
        notes = [note.text for note in workstreams.notes(db, project.id, 12) if note.saved_at > since]
    parts = [
        Section(
            "relay: handovers saved since this session was briefed",
            [*map(sections.line, saved)],
            6,
            "workstreams",
        ),
        Section("relay: new project notes", notes, 6, "notes"),
    ]
    budget = _AUTOMATIC_BYTES[True]
    if others := automatic.sections(
        project, session=session, source=source, handover_time=since, budget=budget
    ):
        parts.append(Section(others))
    return fit(parts, BRIEFING_BYTES, "See `relay handovers`.")


def _trackers_without_handover(db: Connection, project: Project) -> list[Section]:
    names = [
        name for name in tracker_summary.tracked(db, project) if not workstreams.get(db, project.id, name)
    ]
    return [section for name in names[:2] for section in sections.of_tracker(db, project, name)]
