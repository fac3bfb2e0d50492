"""`relay switch` and `relay autosaves`."""

import os

import click

from relay import project as projects
from relay import trust
from relay.agents.clients import CLAUDE, CLIENTS, caller
from relay.autosave.catch_up import COMMAND_SECONDS, catch_up
from relay.briefing import automatic
from relay.cli import output
from relay.errors import RelayError
from relay.memory import autosaves
from relay.memory.autosaves import Autosave
from relay.text import age, iso_time


def _workstream_names(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    from relay.cli import here  # late: `relay autosaves` is a listing command, and does not need it

    return here.workstream_names(context, parameter, start)


@click.command()
@click.argument("agent", type=click.Choice(list(CLIENTS)))
@click.argument("name", required=False, shell_complete=_workstream_names)
def switch(agent: str, name: str | None) -> None:
    """Go on with the current work in another agent.

    Opens AGENT here, briefed from the latest session and its handover. NAME picks a workstream, or an
    autosave by its id.

    \b
    Examples:
      relay switch codex
      relay switch claude fix-login
    """
    # Late: `relay autosaves` is a listing command, and needs none of these.
    from relay.autosave.wording import SWITCH_PROMPT
    from relay.session import interactive, routing, switching

    project = projects.find()
    routing.require_agents(project, agent)
    if caller() and not output.has_terminal():
        raise RelayError("An agent cannot open another.", f"Run `relay switch {agent}` in a terminal.")
    _warn(catch_up(project, seconds=COMMAND_SECONDS))
    found = switching.candidates(project, name)
    work = found[_pick([each.autosave for each in found if each.autosave], agent) if len(found) > 1 else 0]
    interactive.require_terminal(f'From a script: relay @{agent} "what to do next"')
    briefing = switching.briefing(project, work)
    output.note(f"Opening {CLIENTS[agent].title} on: {switching.subject(project, work)}")
    if work.autosave:
        _warn_of_second_writer(work.autosave)
    raise SystemExit(interactive.open_client(project, agent, briefing, SWITCH_PROMPT))


@click.command("autosaves")
@click.argument("name", metavar="[ID]", required=False)
@output.json_option
def list_autosaves(name: str | None, as_json: bool) -> None:
    """List what relay has kept of recent sessions, or show one in full.

    \b
    Examples:
      relay autosaves
      relay autosaves 16fcc5f0
    """
    project = projects.find()
    _warn(catch_up(project, seconds=COMMAND_SECONDS))
    if name:
        _show(autosaves.named(project, name), as_json)
        return
    listed = autosaves.listed(project)
    if as_json:
        output.print_json([_entry(each) for each in listed])
    elif listed:
        places = {each.root: f"[{os.path.basename(each.root)}] " for each in listed} | {project.root: ""}
        output.table([(*session_row(each), places[each.root] + each.topic) for each in listed])
    else:
        hint = (
            "A session that does some work here leaves one."
            if trust.is_trusted(project)
            else "Run `relay init` first."
        )
        output.note(f"No autosaves. {hint}")


def _show(autosave: Autosave, as_json: bool) -> None:
    if as_json:
        fields = ("messages", "replies", "summary", "failures", "tests", "transcript")
        content = {field: getattr(autosave, field) for field in fields}
        todos = [{"text": text, "status": status} for text, status in autosave.todos.values()]
        output.print_json(_entry(autosave) | content | {"todos": todos, "files": list(autosave.files)})
    else:
        output.say(automatic.describe(autosave, 10_000_000))


def _entry(autosave: Autosave) -> dict[str, object]:
    fields = ("id", "session", "agent", "topic", "state", "branch", "workstream", "root")
    return {field: getattr(autosave, field) for field in fields} | {
        "updated_at": iso_time(autosave.updated),
        "running": automatic.is_running(autosave),
        "skipped_lines": autosave.skipped + autosave.torn,
    }


def session_row(autosave: Autosave) -> tuple[str, ...]:
    standing = automatic.standing(autosave, automatic.is_running(autosave))
    return autosave.id, CLIENTS[autosave.agent].title, age(autosave.updated), standing


def _pick(choices: list[Autosave], agent: str) -> int:
    output.table([(f"{number}.", *session_row(each), each.topic) for number, each in enumerate(choices, 1)])
    picked = output.pick("Which one?", len(choices))
    if picked is None:
        raise RelayError("Several sessions were at work here.", f"Name one: relay switch {agent} ID")
    return picked


def _warn_of_second_writer(autosave: Autosave) -> None:
    """The client about to open takes over the screen, so the user is given time to read this."""
    running = automatic.is_running(autosave)
    if autosave.agent == CLAUDE.name and autosave.state == "limit":
        output.warn(
            "If that Claude Code session is still open, it restarts by itself when its limit resets. "
            "Cancel that there (Esc) or quit it, or two agents will edit these files."
        )
    elif running and autosave.state == "working":
        output.warn(f"That {CLIENTS[autosave.agent].title} session is still at work on these files. Stop it.")
    else:
        return
    if running and output.has_terminal() and not output.said_yes():
        click.pause("Press any key to go on.", err=True)


def _warn(warnings: list[str]) -> None:
    for warning in warnings[:5]:
        output.warn(warning)
