"""`relay history` and `relay search`."""

from collections import Counter

import click

from relay.cli import here, output
from relay.handovers import inbox
from relay.recall import search, timeline
from relay.recall.commit_notes import TRUNKS
from relay.recall.events import Event
from relay.recall.grouping import INFERRED
from relay.text import clip, iso_time, local_time

_SHOWN, _SHOWN_AS_JSON, _SHOWN_LESSONS, _NAME_BYTES = 30, 300, 15, 28
_limit_option = click.option(
    "-n",
    "limit",
    type=click.IntRange(0, 1_000_000),
    help=f"How many to show; 0 for all.  [default: {_SHOWN}, or {_SHOWN_AS_JSON} with --json]",
)


@click.command()
@click.argument("path", default="")
@click.option(
    "--workstream",
    "-w",
    default="",
    metavar="NAME",
    shell_complete=here.workstream_names,
    help="Only this workstream, or this branch.",
)
@_limit_option
@output.json_option
def history(path: str, workstream: str, limit: int | None, as_json: bool) -> None:
    """Show one timeline of commits, handovers and runs, each with its workstream.

    With a file or folder, also shows the workstreams and decisions behind it. A workstream that relay
    inferred from shared files and words is marked with `?`.

    \b
    Examples:
      relay history
      relay history src/queue.py
    """
    project = inbox.with_hand_edits(here.project())
    path = timeline.path_in(project, path) if path else ""
    found = timeline.of_project(project, _limit(limit, as_json), path=path, workstream=workstream)
    if as_json:
        _print_json([*found.lessons, *found.events])
    elif workstream in TRUNKS[1:] and not found.events:
        output.note(f"{workstream} groups nothing, since all kinds of work land there. Leave -w out.")
    elif not (found.events or found.lessons):
        subject = " in ".join(filter(None, (path, workstream))) or "this project"
        output.note(f"No commit, handover or run concerns {subject} yet.")
    else:
        if path:
            _show_background(found, _SHOWN_LESSONS if limit is None else _limit(limit, False))
        _show(found.events)
    _say_if_more(found.has_more)


@click.command("search")
@click.argument("words", nargs=-1, required=True)
@_limit_option
@output.json_option
def search_command(words: tuple[str, ...], limit: int | None, as_json: bool) -> None:
    """Search handovers, notes, runs and commit messages.

    Every word must be there, whole or as part of a longer one, in any letter case and any script.
    No character has a special meaning.

    \b
    Examples:
      relay search retry timeout
      relay search -- --no-verify
    """
    found = search.search(inbox.with_hand_edits(here.project()), " ".join(words), _limit(limit, as_json))
    if as_json:
        _print_json(found.events)
    elif found.events:
        _show(found.events)
    else:
        output.note(
            "No handover, note, run or commit holds all those words. `relay locate` searches the code."
        )
    _say_if_more(found.has_more)


def _limit(given: int | None, as_json: bool) -> int:
    return (_SHOWN_AS_JSON if as_json else _SHOWN) if given is None else given or 1_000_000_000


def _say_if_more(has_more: bool) -> None:
    if has_more:
        output.note("There are more: -n 0 shows them all.")


def _print_json(events: list[Event]) -> None:
    output.print_json(
        [{**e._asdict(), "time": iso_time(e.time), "inferred": e.grouped_by == INFERRED} for e in events]
    )


def _show_background(found: timeline.Timeline, limit: int) -> None:
    certain = {event.workstream for event in (*found.events, *found.lessons) if event.grouped_by != INFERRED}
    names = Counter(event.workstream for event in (*found.events, *found.lessons) if event.workstream)
    if names:
        listed = ", ".join(name + "?" * (name not in certain) for name, _ in names.most_common(limit))
        listed += f" and {len(names) - limit:,} more" if len(names) > limit else ""
        output.echo(output.styled("Workstreams: ", bold=True) + output.styled(listed))
    if found.lessons:
        output.say("Decisions and dead ends", bold=True)
        for lesson in found.lessons[:limit]:
            output.say(f"  [{lesson.id}] {lesson.kind.capitalize()} ({lesson.workstream}): {lesson.summary}")
        if left := len(found.lessons[limit:]):
            output.say(f"  and {left:,} more", dim=True)
    if names and found.events:
        output.say()


def _show(events: list[Event]) -> None:
    rows = []
    for event in events:
        name = clip(event.workstream, _NAME_BYTES) + "?" * (event.grouped_by == INFERRED)
        status = f"[{event.status}] " if event.status else ""
        origin = f"(from {event.author}) " if event.author and event.kind != "commit" else ""
        rows.append([local_time(event.time), event.kind, event.id[:8], name, origin + status + event.summary])
    has_names = any(event.workstream for event in events)
    output.table(rows if has_names else [[*row[:3], row[4]] for row in rows])
    if any(event.grouped_by == INFERRED for event in events):
        output.note("? marks a workstream inferred from shared files and words.")
