"""`relay plan`."""

import os
from typing import Any

import click

from relay import project as projects
from relay.auto import engine, plans, start
from relay.cli import auto, outcome, output, progress
from relay.cli.run import TaskCommand
from relay.errors import RelayError, UsageError


@click.command(cls=TaskCommand)
@click.argument("goal", default="")
@click.option(
    "--from", "source", type=click.Path(exists=True, dir_okay=False), help="Run a tracker's open items."
)
@auto.loop_options
def plan(
    goal: str, source: str | None, origin: str | None, dry_run: bool, as_json: bool, **options: Any
) -> None:
    """Have an agent split a goal into checked steps, then run them: one commit each, under one budget.

    The plan is a tracker that you can edit before you agree. --until is the overall check, which runs at
    the end and serves any step that has none of its own.

    \b
    Examples:
      relay plan "move the settings to TOML" --until "pytest passes"
      relay plan "add CSV export" --dry-run
      relay plan --from projects/export/README.md
    """
    if not (goal.strip() or source):
        raise UsageError("Give a goal, or a tracker with --from.", 'For example: relay plan "add CSV export"')
    project, tracker = projects.find(), os.path.realpath(source) if source else ""
    terms = auto.agree_terms(project, options, asks=not dry_run)
    auto.show_terms(terms)
    steps = plans.open_steps(project, tracker, terms) if tracker else []
    if tracker and not steps:
        raise RelayError(f"{source} has no open items.", "A step is a line such as: - [ ] Add the parser")
    if tracker and dry_run:
        auto.require_startable(project, terms, origin, tracker)
        auto.show_steps(steps)
        if as_json:
            shown = [{"task": step.task, "checks": step.checks} for step in steps]
            output.print_json({**outcome.NOT_STARTED, "steps": shown})
        return
    from_worktree = auto.takes_work_along(project, terms, origin, tracker)
    run, state = start.new_run(
        project, "plan", goal.strip() or plans.title(project, tracker), terms, from_worktree=from_worktree
    )
    state.tracker = tracker
    if not dry_run:
        auto.drive(project, run, state, as_json)
    engine.plan_only(project, run, state, progress.show)
    outcome.show(run, as_json)
