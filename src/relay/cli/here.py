"""The project and the agent session that a command was typed in."""

from typing import Any

import click

from relay import project as projects
from relay.agents.clients import caller
from relay.cli import output
from relay.errors import RelayError
from relay.handovers import inbox
from relay.memory import store, workstreams
from relay.project import Project


def project() -> Project:
    """With any save that a sandbox left waiting taken in."""
    if caller():
        from relay.handovers import confinement  # late: only an agent's commands need it

        confinement.require_sessions_own_project()
    return inbox.collect(projects.find(), ".")


def session() -> str | None:
    calling = caller()
    return calling.session if calling else None


def catch_up_autosaves(current: Project) -> None:
    from relay.autosave.catch_up import catch_up  # late: few commands need it

    for warning in catch_up(current, current_session=session(), seconds=5):
        output.warn(warning)


def refuse_inside_agent(what: str) -> None:
    if caller():
        raise RelayError(f"An agent may not {what}.", "Run this command yourself, in a terminal.")


def workstream_names(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    """For shell completion, where an error would only be noise."""
    try:
        with store.Reading() as db:
            return [
                each.name for each in workstreams.every(db, projects.find().id) if each.name.startswith(start)
            ]
    except RelayError:
        return []


def folders(context: click.Context, parameter: click.Parameter, start: str) -> list[Any]:
    """Completion for a value that may be a folder, without the checks that a `click.Path` would add."""
    return click.Path(file_okay=False).shell_complete(context, parameter, start)
