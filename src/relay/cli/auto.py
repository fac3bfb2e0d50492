"""`relay auto`, and what `relay plan` and `relay runs resume` share with it."""

import contextlib
import os
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

import click

from relay import config, leaks, trust
from relay import project as projects
from relay.auto import conditions, engine, furnish, publish, start
from relay.auto import state as states
from relay.auto.state import ACCEPTED, State, Step, Terms
from relay.cli import outcome, output, progress
from relay.cli.run import TaskCommand
from relay.errors import RelayError, UsageError
from relay.project import Project
from relay.recall.commands import check_commands
from relay.session import limits, routing
from relay.session.job import Job
from relay.session.runs import Run
from relay.text import count, dollars

_Command = TypeVar("_Command", bound=Callable[..., Any])
_MOST_RETRIES = 100
_OPTIONS = (
    click.option(
        "--until", multiple=True, metavar="COMMAND", help='The check, such as "pytest passes". Repeatable.'
    ),
    click.option(
        "--max-retries", type=click.IntRange(0, _MOST_RETRIES), metavar="N", help="Attempts after the first."
    ),
    progress.agent_options,
    click.option(
        "--mode",
        type=click.Choice(["commit", "pr"]),
        default="commit",
        help="pr also pushes and opens a pull request.",
    ),
    click.option(
        "--start",
        "origin",
        type=click.Choice(["head", "worktree"]),
        help="Whether to take uncommitted work along.",
    ),
    click.option("--in-place", is_flag=True, help="Work in this checkout, not in a worktree."),
    click.option("--allow-test-changes", is_flag=True, help="Let the agent change existing tests."),
    click.option("--dry-run", is_flag=True, help="Show what would be done, and stop there."),
    output.json_option,
)


def loop_options(command: _Command) -> _Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@click.command(cls=TaskCommand)
@click.argument("task")
@loop_options
def auto(task: str, origin: str | None, dry_run: bool, as_json: bool, **options: Any) -> None:
    """Run an agent until a check proves the task done, then commit on a branch of its own.

    The run has its own worktree, so your checkout is left alone. Without --until, the project's tests and
    build are the check. Ignored files that the check needs go in .worktreeinclude; the setting check.setup
    names a command that prepares a worktree.

    \b
    Examples:
      relay auto "fix the date parser" --until "pytest passes"
      relay auto "add a --quiet flag" --max-retries 2 --max-cost 3 --mode pr
    """
    if not task.strip():
        raise UsageError("The task is empty.", 'Describe it: relay auto "fix the date parser"')
    project = projects.find()
    terms = agree_terms(project, options, asks=not dry_run)
    if not terms.checks:
        raise UsageError(
            "This project has no tests or build that relay knows.", 'Name a check: --until "make test"'
        )
    show_terms(terms)
    if dry_run:
        require_startable(project, terms, origin)
        output.note("This was a dry run: nothing was started.")
        if as_json:
            output.print_json({**outcome.NOT_STARTED, "checks": terms.checks})
        return
    run, state = start.new_run(
        project, "auto", task, terms, from_worktree=takes_work_along(project, terms, origin)
    )
    state.steps = [Step(task=task)]
    drive(project, run, state, as_json)


def agree_terms(project: Project, options: dict[str, Any], *, asks: bool = True) -> Terms:
    settings = config.load(project)
    job = progress.job(
        settings, "", **{name: options[name] for name in ("agent", "prefer", "timeout", "max_cost", "wait")}
    )
    typed = typed_checks(project, options["until"], os.getcwd(), settings.check_setup)
    routing.require_agents(project, job.only)
    start.require_commit(project)
    checks = typed or check_commands(project)
    if asks:
        approve(project, [settings.check_setup] * (not options["in_place"]) + ([] if typed else checks))
    folder = os.path.relpath(os.getcwd(), project.root)
    return Terms(
        checks=checks,
        folder=folder if typed and folder != "." else "",
        setup=settings.check_setup,
        max_retries=settings.run_max_retries if options["max_retries"] is None else options["max_retries"],
        max_cost=job.max_cost,
        seconds=job.seconds,
        only=job.only,
        prefer=job.prefer,
        wait=job.wait,
        allow_test_changes=options["allow_test_changes"],
        mode=options["mode"],
        in_place=options["in_place"],
    )


def typed_checks(project: Project, until: Sequence[str], folder: str, setup: str) -> list[str]:
    path, known = furnish.search_path(project.root), []
    with contextlib.suppress(RelayError):  # mending a broken package.json may be the very task
        known = check_commands(project)
    return [conditions.parse(each, folder, path, known, has_setup=bool(setup)) for each in until]


def approve(project: Project, commands: Sequence[str]) -> None:
    """Commands that came from the repository run only once the user has seen them."""
    new = [
        command for command in dict.fromkeys(commands) if command and not trust.is_approved(project, command)
    ]
    if new and not output.confirm(
        f"May relay run {' and '.join(f'`{each}`' for each in new)} in this project?"
    ):
        raise RelayError("Nothing was started.", "Agree with --yes, or name a check with --until.")
    for command in new:
        trust.approve(project, command)


def takes_work_along(project: Project, terms: Terms, origin: str | None, tracker: str = "") -> bool:
    dirty = start.uncommitted(project, tracker, in_place=terms.in_place)
    if dirty and terms.in_place and origin == "head":
        raise UsageError(
            "--in-place cannot start from HEAD while there is uncommitted work.", "Commit or stash it."
        )
    if dirty and not (origin or terms.in_place):
        have = f"You have uncommitted work in {count(len(dirty), 'file')}."
        if not output.has_terminal():
            raise UsageError(have, "Pass --start head to leave it out, or --start worktree to build on it.")
        choices = click.Choice(["head", "worktree"])
        origin = click.prompt(f"{have} Start without it, or with it?", type=choices, err=True)
    return bool(dirty) and origin != "head"


def require_startable(project: Project, terms: Terms, origin: str | None, tracker: str = "") -> None:
    """For a dry run, which refuses what a run would, but asks nothing."""
    start.require_publishable(
        project, terms, bool(origin) and takes_work_along(project, terms, origin, tracker)
    )


def show_terms(terms: Terms) -> None:
    cap, each = dollars(terms.max_cost), limits.duration(terms.seconds)
    retries = f"{terms.max_retries} {'retry' if terms.max_retries == 1 else 'retries'}"
    output.note(f"Limits: {retries}, {cap} in all, {each} an attempt")
    for check in terms.checks:
        output.note(f"Check: {leaks.mask(check)}")


def resume(project: Project, run: Run, job: Job, given: dict[str, Any], as_json: bool) -> NoReturn:
    """The run keeps its terms, except for those that are `given` anew."""
    state = states.load(run)
    terms = state.terms
    if run.status in ACCEPTED and (terms.mode != "pr" or state.pull_request):
        raise RelayError(f"Run {run.id} has finished.", f"relay runs merge {run.id}")
    if terms.in_place and run.directory != project.root:
        raise RelayError(f"Run {run.id} worked in {run.directory}.", "Resume it there.")
    if not terms.in_place and run.status not in ACCEPTED:
        # No flag names the setup, and mending it may be the very reason for resuming.
        terms.setup = config.load(project).check_setup
        approve(project, [terms.setup])
    if given["until"]:
        terms.checks = typed_checks(
            project, given["until"], os.path.join(project.root, terms.folder), terms.setup
        )
        state.lost_secret = False
    elif state.lost_secret:
        raise UsageError(
            "This run's check holds a secret, which relay did not store.", "Give it again with --until."
        )
    if not any(step.has_begun for step in state.steps):  # a dry run asked for no approval
        approve(project, [terms.setup, *terms.checks])
    if job.only or job.prefer:
        terms.only, terms.prefer = job.only, job.prefer
        for step in state.steps:
            step.prefer = job.prefer
    terms.max_cost = job.max_cost if given["max_cost"] else terms.max_cost
    terms.seconds = job.seconds if given["timeout"] else terms.seconds
    terms.max_retries = terms.max_retries if given["max_retries"] is None else given["max_retries"]
    terms.wait |= job.wait
    terms.allow_test_changes |= given["allow_test_changes"]
    show_terms(terms)
    drive(project, run, state, as_json)


def drive(project: Project, run: Run, state: State, as_json: bool) -> NoReturn:
    def agree(steps: list[Step]) -> bool:
        return _agree_to_plan(project, state, steps, is_new)

    is_new = not any(step.has_begun for step in state.steps)
    output.note(f"Run {run.id}, on the branch {run.branch}")
    if state.terms.mode == "pr" and (own := publish.unpushed(project, state.base)):
        output.warn(f"The branch builds on {count(len(own), 'commit')} of yours that the push will publish.")
    try:
        engine.execute(project, run, state, progress.show, agree)
    except KeyboardInterrupt:
        outcome.show(run, as_json)
        raise SystemExit(130) from None
    except RelayError:
        if run.attempts and run.status != "running":
            outcome.show(run, as_json)
        raise
    outcome.show(run, as_json)
    raise SystemExit(0 if run.status in ACCEPTED else 1)


def show_steps(steps: Sequence[Step]) -> None:
    for number, step in enumerate(steps, 1):
        output.echo(output.styled(f"{number:3}. {step.task}"), err=True)
        output.note(f"     check: {leaks.mask('; '.join(step.checks)) or 'the overall one'}")


def _agree_to_plan(project: Project, state: State, steps: list[Step], is_new: bool) -> bool:
    checks = [check for step in steps for check in step.checks]
    if is_new or not all(trust.is_approved(project, check) for check in checks):
        show_steps(steps)
        output.note(f"The plan is {state.tracker}. You can edit it before you answer.")
        if not output.confirm(f"Run {count(len(steps), 'step')}, with these checks?"):
            return False
    for check in checks:
        trust.approve(project, check)
    return True
