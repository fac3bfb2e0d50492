import click

from relay import trust
from relay.briefing import start
from relay.cli import here, output
from relay.handovers import inbox
from relay.memory import store, workstreams
from relay.project import Project
from relay.text import count, size


@click.command()
@click.argument("task", nargs=-1)
@output.json_option
def context(task: tuple[str, ...], as_json: bool) -> None:
    """Show what a new session would be told, or the briefing for a task.

    \b
    Examples:
      relay context
      relay context "retry uploads that time out"
    """
    project = inbox.with_hand_edits(here.project())
    if task:
        from relay.briefing.task import for_task  # late: only this form needs the index

        text = for_task(project, " ".join(task), session=here.session())
    else:
        here.catch_up_autosaves(project)
        text = start.for_session(project)
    known = _known(project)
    if as_json:
        output.print_json({**known, "briefing": text})
        return
    if not task:
        _introduce(project, known, text)
    if text:
        output.say(text)


def _known(project: Project) -> dict[str, object]:
    with store.Reading() as db:
        return {
            "project": project.label,
            "id": project.id,
            "initialised": trust.is_trusted(project),
            "open_workstreams": workstreams.count_open(db, project.id),
            "decisions": workstreams.count_lessons(db, project.id),
            "notes": workstreams.count_notes(db, project.id),
        }


def _introduce(project: Project, known: dict[str, object], text: str) -> None:
    output.say(f"{project.label} ({project.id})", bold=True)
    nouns = {"open_workstreams": "open workstream", "decisions": "recorded decision", "notes": "note"}
    output.say(", ".join(count(int(str(known[key])), noun) for key, noun in nouns.items()))
    if not known["initialised"]:
        output.say("Sessions here are told nothing until you run `relay init`.", "yellow")
    elif trust.is_paused():
        output.say("relay is paused, so sessions are told nothing until `relay pause --off`.", "yellow")
    heading = (
        f"A new session's briefing ({size(text):,} bytes):\n"
        if text
        else "There is nothing to tell a new session yet."
    )
    output.say(f"\n{heading}", bold=True)
