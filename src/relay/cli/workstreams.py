import click

from relay.cli import here, output
from relay.handovers import inbox, listing
from relay.memory import autosaves, store, workstreams
from relay.project import Project
from relay.text import age

_AUTOSAVES_SHOWN = 3


@click.command()
@click.argument("name", required=False, shell_complete=here.workstream_names)
@click.option(
    "-n", "number", type=click.IntRange(1), metavar="N", help="How many to show. With NAME, 1 by default."
)
@output.json_option
def handovers(name: str | None, number: int | None, as_json: bool) -> None:
    """List every project's workstreams, or print one's latest handovers.

    \b
    Examples:
      relay handovers
      relay handovers fix-login -n 3
    """
    project = here.project()
    here.catch_up_autosaves(project)
    project = inbox.with_hand_edits(project)
    if name:
        _print_latest(project, name, number, as_json)
        return
    entries = listing.every()[:number]
    if as_json:
        output.print_json(entries)
        return
    output.table([(each.when, each.project, each.name, each.status) for each in entries])
    if not entries:
        output.say(
            "No handovers yet. Save one with /handover NAME in Claude Code, or $handover NAME in Codex."
        )
    if unnamed := autosaves.listed(project)[:_AUTOSAVES_SHOWN]:
        output.say("\nAutosaves in this project (`relay handover NAME --session ID` names one):", bold=True)
        output.table([(each.id, each.agent, age(each.updated), each.topic) for each in unnamed], "  ")


@click.command()
@click.argument("name", shell_complete=here.workstream_names)
def close(name: str) -> None:
    """Take a finished workstream out of briefings.

    It can still be resumed and searched, its decisions still count, and the next save opens it again.

    \b
    Example:
      relay close fix-login
    """
    from relay.handovers import forgetting  # late: listing should not pay for it
    from relay.memory import trackers

    project = here.project()
    if name not in trackers.names(project):
        _require_workstream(project, name)
    forgetting.close(project, name)
    output.say(f"Closed {name}.")


def _require_workstream(project: Project, name: str) -> None:
    with store.Reading() as db:
        if workstreams.get(db, project.id, name) is None:
            raise listing.not_found(project, name)


def _print_latest(project: Project, name: str, number: int | None, as_json: bool) -> None:
    from relay.memory import markdown

    _require_workstream(project, name)
    with store.Reading() as db:
        found = workstreams.latest(db, project.id, "handover", name, number or 1)
        folder = workstreams.project_folder(db, project.id) or ""
    if as_json:
        output.print_json(
            [
                {**stored.record.data, **listing.of_record(project, folder, stored)._asdict()}
                for stored in found
            ]
        )
    else:
        output.say("\n\n---\n\n".join(markdown.readable(stored.record) for stored in found))
