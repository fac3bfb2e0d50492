"""`relay runs`. Its subcommands import late, so that the plain list starts quickly."""

import os
import sys
from typing import Any

import click

from relay import files
from relay import project as projects
from relay.cli import output, progress
from relay.errors import RelayError, UsageError
from relay.project import Project
from relay.session import runs
from relay.session.runs import Run
from relay.text import age, clip, dollars, one_line

_optional_id = click.argument("run_id", metavar="[ID]", default="")
_AUTONOMOUS_ONLY = ("until", "max_retries", "allow_test_changes")


@click.group("runs", invoke_without_command=True)
@click.option("-n", "limit", type=click.IntRange(min=1), default=20, help="How many to list.")
@output.json_option
@click.pass_context
def runs_command(context: click.Context, limit: int, as_json: bool) -> None:
    """List the times that relay ran an agent here; show, merge, resume or undo one.

    The start of an id is enough. Without an id, the last run is meant.

    \b
    Examples:
      relay runs
      relay runs diff
      relay runs merge 3fa9
    """
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"as_json": as_json}}
        return
    found = runs.every(projects.find())
    if as_json:
        output.print_json([runs.to_json(run) for run in found[:limit]])
    else:
        output.table([_row(run) for run in found[:limit]])
    if len(found) > limit:
        output.note(f"{len(found) - limit} older ones are left out: pass -n {len(found)}.")
    elif not found:
        output.note('No runs yet. Start one: relay auto "task"')


@runs_command.command()
@_optional_id
@output.json_option
def show(run_id: str, as_json: bool) -> None:
    """Show a run's outcome, evidence and cost. Example: relay runs show 3fa9"""
    from relay.cli import outcome

    outcome.show(_find(run_id)[1], as_json)


@runs_command.command()
@_optional_id
@output.json_option
def log(run_id: str, as_json: bool) -> None:
    """Print what the agent did and what the checks said. Example: relay runs log 3fa9"""
    run = _find(run_id)[1]
    text = files.read_text(path) if os.path.exists(path := runs.path(run, "log")) else ""
    output.print_json({"id": run.id, "log": text}) if as_json else output.say(text.rstrip("\n"))


@runs_command.command()
@_optional_id
@click.option("--stat", is_flag=True, help="Only the files, and how much each changed.")
@output.json_option
def diff(run_id: str, stat: bool, as_json: bool) -> None:
    """Print a run's own changes, apart from yours. Example: relay runs diff | git apply --check"""
    from relay.auto import afterwards

    project, run = _find(run_id)
    patch = afterwards.diff(
        project, run, "--stat" if stat else "--patch" if sys.stdout.isatty() else "--binary"
    )
    if as_json:
        output.print_json({"id": run.id, "diff": patch.decode(errors="replace")})
    elif not patch:
        output.note(f"Run {run.id} changed nothing.")
    elif sys.stdout.isatty():
        for line in patch.decode(errors="replace").split("\n")[:-1]:
            output.say(line.removesuffix("\r"), {"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))
    else:
        sys.stdout.buffer.write(patch)


@runs_command.command()
@_optional_id
def merge(run_id: str) -> None:
    """Merge what a run committed into your branch. Example: relay runs merge 3fa9"""
    from relay.auto import afterwards

    project, run = _find(run_id)
    is_partial = run.commits and run.status not in ("verified", "passing", "running")
    if is_partial and not output.confirm(f"Run {run.id} ended {run.status}. Merge the steps that passed?"):
        raise RelayError("Nothing was merged.")
    output.say(afterwards.merge(project, run))


@runs_command.command()
@_optional_id
def discard(run_id: str) -> None:
    """Undo a run, merged or not, and nothing else. Example: relay runs discard 3fa9"""
    from relay.auto import afterwards
    from relay.cli import here

    here.refuse_inside_agent("discard a run")
    project, run = _find(run_id)
    plan = afterwards.undoing(project, run)
    if not output.confirm(f"Discard run {run.id}, “{clip(one_line(run.task), 60)}”? This will {plan}."):
        raise RelayError("Nothing was discarded.")
    afterwards.discard(project, run)
    output.say(f"Discarded run {run.id}.")


@runs_command.command()
@_optional_id
@click.option("--until", multiple=True, metavar="COMMAND", help="Use this check from now on.")
@click.option("--max-retries", type=click.IntRange(0, 100), metavar="N", help="Attempts after the first.")
@progress.agent_options
@click.option("--allow-test-changes", is_flag=True, help="Accept changes to existing tests.")
@output.json_option
def resume(run_id: str, as_json: bool, **options: Any) -> None:
    """Go on with a run that stopped. Example: relay runs resume 3fa9 --max-cost 10"""
    from relay import config
    from relay.cli import auto
    from relay.cli.run import approved_checks, conclude
    from relay.session import routing, task

    project, run = _find(run_id)
    if run.kind == "review" or run.status in ("discarded", "running"):
        raise RelayError(
            f"Run {run.id} cannot be resumed: it is {'a review' if run.kind == 'review' else run.status}."
        )
    own = {name: options.pop(name) for name in _AUTONOMOUS_ONLY}
    job = progress.job(config.load(project), "", **options)
    routing.require_agents(project, job.only)
    if run.kind != "task":
        auto.resume(project, run, job, options | own, as_json)
    if any(own.values()):
        raise UsageError(f"Run {run.id} is a plain task: it has no check and no retries.")
    job = job._replace(checks=approved_checks(project))
    conclude(project, task.resume(project, run, job, progress.show_all_but_answer), as_json)


def _find(run_id: str) -> tuple[Project, Run]:
    project = projects.find()
    if run_id:
        run = runs.load(project, run_id)
    elif found := [run for run in runs.every(project) if run.kind != "review"]:
        run = found[0]
    else:
        raise RelayError("There are no runs in this project yet.", 'Start one: relay auto "task"')
    if run.clone != project.clone and os.path.exists(run.clone):
        raise RelayError(f"Run {run.id} belongs to another clone: {run.clone.removesuffix('/.git')}")
    return project, run


def _row(run: Run) -> list[str]:
    agents = "+".join(dict.fromkeys(attempt.agent for attempt in run.attempts))
    cost = "~" * run.estimated + dollars(run.cost_usd)
    return [run.id, run.status, run.kind, agents, cost, age(run.started_at), clip(one_line(run.task), 200)]
