"""What the commands that start agents share: their options, their progress and their outcome card."""

import contextlib
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from relay.agents.call import Event
from relay.agents.clients import CLIENTS
from relay.agents.prices import Prices
from relay.cli import output
from relay.config import Settings
from relay.errors import UsageError
from relay.session import limits
from relay.session.job import Job
from relay.session.runs import Run
from relay.text import clip, count, dollars, one_line

_Command = TypeVar("_Command", bound=Callable[..., Any])
_AGENT = click.Choice(list(CLIENTS), case_sensitive=False)
_COLOURS = dict.fromkeys(("done", "verified", "passing"), "green") | {"failed": "red"}
_MOST_LISTED = 12

agent_option = click.option("--agent", type=_AGENT, help="Use only this agent.")
prefer_option = click.option("--prefer", type=_AGENT, help="Try this agent first; the other may take over.")


def agent_options(command: _Command) -> _Command:
    options = (
        agent_option,
        prefer_option,
        click.option("--timeout", metavar="TIME", help="Time limit for an attempt, such as 90s or 30m."),
        click.option("--max-cost", type=float, metavar="USD", help="Cap on the cost of all calls together."),
        click.option("--wait", is_flag=True, help="When no agent is left, wait for a usage limit to reset."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def job(
    settings: Settings,
    prompt: str,
    *,
    agent: str | None = None,
    prefer: str | None = None,
    timeout: str | None = None,
    max_cost: float | None = None,
    wait: bool = False,
) -> Job:
    if agent and prefer and agent != prefer:
        raise UsageError("--agent and --prefer name different agents.", "Give one of them.")
    cap = settings.run_max_cost if max_cost is None else max_cost
    if not 0 < cap < math.inf:
        raise UsageError("The cost cap must be a number of dollars above 0.")
    Prices(settings.run_prices)  # a wrong price should stop the command before any work
    spelled = (settings.run_timeout, "The setting run.timeout") if timeout is None else (timeout, "--timeout")
    seconds, wait = limits.parse_duration(*spelled), wait or settings.run_wait_for_reset
    return Job(prompt, seconds, cap, only=agent or "", prefer=prefer or "", wait=wait)


def show(event: Event) -> None:
    text = one_line(event.text)
    if event.kind == "start":
        line = output.styled(text, bold=True)
    elif event.kind == "notice":
        line = output.styled(text, "yellow")
    elif event.kind in ("say", "answer"):
        line = f"  {output.styled(clip(text, 240))}"
    else:
        colour = {"edit": "green", "run": "cyan", "denied": "yellow"}.get(event.kind)
        label = "" if event.kind == "read" else output.styled(f"{event.kind} ", colour)
        line = f"  {label}{output.styled(clip(text, 160), dim=True)}"
    with contextlib.suppress(OSError):  # a terminal that has gone must not keep the run from being saved
        output.echo(line, err=True)


def show_all_but_answer(event: Event) -> None:
    """For a command that prints the agent's last message as its result."""
    if event.kind != "answer":
        show(event)


def card(
    run: Run,
    rows: Sequence[tuple[str, str]] = (),
    next_steps: Sequence[str] = (),
    files: Sequence[str] | None = None,
) -> None:
    """`files` are lines to show in place of the bare paths."""
    agents = dict.fromkeys(CLIENTS[attempt.agent].title for attempt in run.attempts)
    denials = list(dict.fromkeys(denial for attempt in run.attempts for denial in attempt.denials))
    cost = (
        "not metered in the agent's own UI"
        if run.state.get("interactive")
        else dollars(run.cost_usd, run.estimated)
    )
    table = [
        ("Agent", [", then ".join(agents)]),
        *((label, text.splitlines()) for label, text in rows),
        (
            "Files",
            []
            if run.kind == "review"
            else _at_most(run.files if files is None else files, "file") or ["none changed"],
        ),
        ("Denied", _at_most(denials, "denial")),
        ("Cost", [cost]),
        (
            "Time",
            [
                limits.duration(
                    sum(each.seconds for each in run.attempts)
                    if run.kind == "task"
                    else max(run.ended_at - run.started_at, 0)
                )
            ],
        ),
        ("Next", list(next_steps)),
    ]
    output.echo(
        output.styled(run.status, _COLOURS.get(run.status, "yellow"), bold=True)
        + output.styled(f"  run {run.id}", dim=True)
    )
    width = max(len(label) for label, _ in table)
    for label, lines in table:
        for number, line in enumerate(filter(None, lines)):
            output.echo(
                output.styled(f"  {'' if number else label:{width}}  ", dim=True) + output.styled(line)
            )


def _at_most(lines: Sequence[str], noun: str) -> list[str]:
    more = len(lines) - _MOST_LISTED
    return [*lines[:_MOST_LISTED], *([f"and {count(more, f'more {noun}')}"] if more > 0 else [])]
