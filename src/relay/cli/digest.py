"""`relay digest`."""

import math

import click

from relay.cli import charts, here, output
from relay.handovers import inbox
from relay.health import digest as health
from relay.health.digest import Digest
from relay.index import update
from relay.index.commit_queries import HOT_WINDOW
from relay.text import age, count, dollars, one_line

_WORKSTREAMS = 10
_COLOURS = {"blocked": "red", "stale": "yellow", "open": "green"}
_Piece = str | tuple[str, str]  # text, or text and its colour


@click.command()
@click.option(
    "--days", default=30, type=click.IntRange(1, 3650), show_default=True, help="How far to look back."
)
@output.json_option
def digest(days: int, as_json: bool) -> None:
    """Show the project's health: activity, hot files, workstreams, and agents' outcomes and spend.

    \b
    Example:
      relay digest --days 90
    """
    project = inbox.with_hand_edits(here.project())
    if project.is_git and not update.exists(project):
        output.note("Indexing this project first…")
    report = health.digest(project, days)
    if as_json:
        output.print_json(report)
        return
    for position, show in enumerate((_activity, _hot_files, _workstreams, _agents)):
        if position:
            output.say()
        show(report)


def _activity(report: Digest) -> None:
    step = math.ceil(report.days / max(min(output.columns(), 80) - 20, 5))
    _title("Activity", f"last {count(report.days, 'day')}" + f", {step} a bar" * (step > 1))
    if "activity" in report.too_little_data:
        totals = [count(sum(counts), kind[:-1]) for kind, counts in report.activity.items()]
        _remark(f"Too little data for a chart: {', '.join(totals)}. --days looks further back.")
        return
    for kind, counts in report.activity.items():
        bars = [sum(counts[max(end - step, 0) : end]) for end in range(report.days, 0, -step)][::-1]
        _line(f"  {kind:9} ", (charts.sparkline(bars), "cyan"), f" {sum(counts):,}")


def _hot_files(report: Digest) -> None:
    _title("Hot files", f"in the last {HOT_WINDOW} commits")
    if "hot_files" in report.too_little_data:
        _remark(f"Too little data: a ranking takes at least {health.MIN_COMMITS} commits.")
    elif not report.hot_files:
        _remark("No file was changed more than once.")
    for path, commits, untested in report.hot_files:
        bar = charts.meter(commits, report.hot_files[0].commits, 10 if output.columns() >= 60 else 4)
        flag = "  no tests" * untested
        room = max(output.columns() - len(bar) - len(flag) - 7, 8)
        shown = path if len(path) <= room else f"…{path[1 - room :]}"  # the end of a path says the most
        _line("  ", (bar, "cyan"), f" {commits:3} {shown}", (flag, "red"))


def _workstreams(report: Digest) -> None:
    states = [thread.state for thread in report.workstreams]
    _title("Workstreams", ", ".join(f"{states.count(each):,} {each}" for each in _COLOURS if each in states))
    if not states:
        _remark("None is open. A handover starts one.")
    shown = report.workstreams[:_WORKSTREAMS]
    width = max((len(thread.name) for thread in shown), default=0)
    for name, state, saved_at, about in shown:
        _line((f"  {state:8}", _COLOURS[state]), f"{name:{width}}  {age(saved_at):14}  {one_line(about)}")
    if more := len(states) - len(shown):
        _remark(f"And {more:,} more, which `relay handovers` lists.")


def _agents(report: Digest) -> None:
    runs, spend = sum(each.runs for each in report.agents), sum(each.cost_usd for each in report.agents)
    estimated = any(each.estimated for each in report.agents)
    _title("Agents", f"{count(runs, 'run')}, {dollars(spend, estimated)}" if runs else "")
    has_rates = "agents" not in report.too_little_data
    for each in report.agents:
        rate = (
            f"{charts.meter(each.succeeded, each.runs)} {each.succeeded / each.runs:4.0%} succeeded  "
            * has_rates
        )
        _line(f"  {each.agent:7} ", (rate, "green"), dollars(each.cost_usd, each.estimated))
        _remark(", ".join(f"{number:,} {status}" for status, number in each.statuses.items()), indent=10)
    if not has_rates:
        lack = f"a rate takes {health.MIN_RUNS} runs" if runs else "relay ran no agent in this time"
        _remark(f"Too little data: {lack}.")


def _title(name: str, detail: str) -> None:
    output.echo(output.styled(name, bold=True) + output.styled(f"  {detail}".rstrip(), dim=True))


def _remark(text: str, indent: int = 2) -> None:
    output.say("\n".join(" " * indent + line for line in output.wrapped(one_line(text), indent)), dim=True)


def _line(*pieces: _Piece) -> None:
    """Cut to the terminal's width, since a chart that wraps is unreadable."""
    room, styled = output.columns(), []
    for piece in pieces:
        text, colour = (piece, None) if isinstance(piece, str) else piece
        text = text.replace("\n", "\\n")
        if text and room > 0:
            styled.append(output.styled(text if len(text) <= room else f"{text[: room - 1]}…", colour))
        room -= len(text)
    output.echo("".join(styled))
