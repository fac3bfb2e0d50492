"""What an agent is told about one task: where to look, and what was already decided or tried."""

from relay import config
from relay import project as projects
from relay.briefing import sections
from relay.briefing.fit import BRIEFING_BYTES, Section, fit
from relay.briefing.hints import FILES, FRAME, lead
from relay.errors import RelayError
from relay.index import history
from relay.index.locate import locate
from relay.memory import store, workstreams
from relay.project import Project
from relay.recall import active, commands, lessons
from relay.review import risk
from relay.text import age, clip, one_line


def for_task(
    project: Project, task: str, workstream: str | None = None, *, session: str | None = None
) -> str:
    located = locate(project, task, FILES)
    paths = [match.path for match in located.files]
    position = projects.position(project)
    name = workstream or active.workstream(project, session)
    with store.Reading() as db:
        current = workstreams.get(db, project.id, name) if name else None
        in_hand = sections.of_tracker(db, project, name) if name and not current else []
        if current and (current.closed or not workstreams.is_accepted(db, current)):
            current = None
        if current:
            in_hand = sections.of_workstream(db, project, current, position.commit)
        elif not name:
            in_hand = [sections.of_branch(workstreams.briefable(db, project.id, 8, position.branch or ""))]
        notes = sections.of_notes(db, project)
    relevant = lessons.about_task(project, task, paths)
    elsewhere = [str(lesson) for lesson in relevant if not current or lesson.workstream != current.name]
    told = {lesson.text for lesson in relevant}
    parts = [
        Section(f"# Task\n{clip(task, 600)}\n\n{FRAME}"),
        Section("## Already decided or tried", elsewhere, 6, "decisions"),
        Section("## Likely files", [lead(match) for match in located.files], FILES),
        Section("## Related tests", [match.path for match in located.tests[:3]]),
        Section("## How to run the tests", _check_commands(project)),
        *in_hand,
        Section("## Risky areas among those files", _risks(project, paths)),
        Section("## Lately in those files", _lately(project, paths[:3])),
        *sections.of_activity(project, position.commit),
        notes._replace(items=[note for note in notes.items or () if note not in told]),
    ]
    return fit(parts, BRIEFING_BYTES, "See `relay search WORDS` and `relay locate`.")


def _check_commands(project: Project) -> list[str]:
    try:
        return [f"`{command}`" for command in commands.check_commands(project)]
    except RelayError as error:  # a broken manifest may be the very thing that the task is about
        return [f"Not known: {error.cause}"]


def _risks(project: Project, paths: list[str]) -> list[str]:
    settings = config.load(project)
    natures = {path: risk.nature(path, settings) for path in paths}
    return [f"{path}: {reason}" for path, (points, reason) in natures.items() if points]


def _lately(project: Project, paths: list[str]) -> list[str]:
    found = [(path, commit) for path in paths for commit in history.commits(project, path=path, limit=1)]
    return [f"{path}: {clip(one_line(commit.subject), 90)} ({age(commit.time)})" for path, commit in found]
