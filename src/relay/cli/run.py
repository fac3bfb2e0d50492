"""`relay run` (also `relay "task"` and `relay @codex "task"`) and `relay why`."""

import re
import sys
from typing import Any

import click

from relay import config, trust
from relay.agents.clients import CLIENTS
from relay.briefing.task import for_task
from relay.cli import here, output, progress
from relay.errors import RelayError, UsageError
from relay.project import Project
from relay.recall.commands import check_commands
from relay.review import change, report
from relay.session import limits, routing, runs, task
from relay.session.call import MAX_PROMPT_CHARACTERS
from relay.session.runs import Run
from relay.text import dollars

_RISKS = ("high", "medium", "low")


class TaskCommand(click.Command):
    """Takes "--verbose is ignored" for a task, and not for a flag."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        tasks = [] if "--" in args else [arg for arg in args if re.match(r"-[^=\s]*\s", arg)]
        return super().parse_args(
            ctx, [*(arg for arg in args if arg not in tasks), "--", *tasks] if tasks else args
        )


@click.command("run", cls=TaskCommand)
@click.argument("text", metavar="TASK", default="")
@progress.agent_options
@click.option(
    "--continue", "go_on", is_flag=True, help="Go on with relay's own last session in this checkout."
)
@click.option("--interactive", is_flag=True, help="Open the agent's own UI, briefed, with no limits.")
@output.json_option
def run_command(text: str, go_on: bool, interactive: bool, as_json: bool, **options: Any) -> None:
    """Give a task to an agent, in this checkout. Nothing is committed.

    The word `run` can be left out. A TASK of - is read from standard input.

    \b
    Examples:
      relay "add a --quiet flag"
      relay @codex "test the parser" --max-cost 2
      relay run --continue "now update the docs"
    """
    prompt = _read(text)
    if not prompt and not go_on:
        raise UsageError("There is no task.", 'For example: relay "fix the login test"')
    project = here.project()
    job = progress.job(config.load(project), prompt, **options)
    routing.require_agents(project, job.only)
    earlier = task.last(project) if go_on else None
    if interactive:
        run = task.start_interactive(project, job, earlier)
    else:
        job = job._replace(checks=approved_checks(project))
        output.note(f"Limits: {dollars(job.max_cost)} and {limits.duration(job.seconds)}.")
        if earlier:
            run = task.resume(project, earlier, job, progress.show_all_but_answer)
        else:
            run = task.start(project, task.new(project, prompt), job, progress.show_all_but_answer)
    conclude(project, run, as_json)


@click.command("why", cls=TaskCommand)
@click.argument("text", metavar="TASK")
@progress.agent_option
@progress.prefer_option
@output.json_option
def why(text: str, agent: str | None, prefer: str | None, as_json: bool) -> None:
    """Show which agent a task would go to, why, and what it would be told. Runs nothing.

    \b
    Example:
      relay why "restyle the login page"
    """
    project, prompt = here.project(), _read(text)
    if not prompt:
        raise UsageError("There is no task.", 'For example: relay why "fix the login test"')
    settings, workstream = config.load(project), task.workstream(project)
    job = progress.job(settings, prompt, agent=agent, prefer=prefer)
    briefing = for_task(project, prompt, workstream or None)
    route = routing.route(project, settings, prompt, workstream, job)
    if as_json:
        chosen = {"agent": route.agents[0], "failover": route.agents[1:], "reason": route.reason}
        output.print_json({**chosen, "steps": route.steps, "workstream": workstream, "briefing": briefing})
        return
    first, *others = (CLIENTS[name].title for name in route.agents)
    output.say(f"It would go to {first} ({route.reason}).", bold=True)
    output.table(
        [(f"{number}. {step.name}", step.finding) for number, step in enumerate(route.steps, 1)], "  "
    )
    output.say(
        f"At a usage limit, {f'{others[0]} takes over' if others else 'the run stops and can be continued'}."
    )
    output.say("\nBriefing", bold=True)
    output.say(briefing or "None: relay knows nothing that bears on this task.")


def approved_checks(project: Project) -> list[str]:
    """The project's checks that the user lets an agent run. Each is asked about once."""
    checks = check_commands(project)
    if new := [check for check in checks if not trust.is_approved(project, check)]:
        if not output.confirm(
            f"May the agent run {', '.join(f'`{check}`' for check in new)} here?", default=True
        ):
            return [check for check in checks if check not in new]
        for check in new:
            trust.approve(project, check)
    return checks


def conclude(project: Project, run: Run, as_json: bool) -> None:
    """Print how a task ended, and exit accordingly."""
    review = _review(project, run)
    risks = sorted(review.files, key=lambda file: _RISKS.index(file.risk)) if review else []
    findings = [finding for finding in review.findings if finding.severity != "note"] if review else []
    problem = run.state.get("problem", "")
    if as_json:
        output.print_json({**runs.to_json(run), "problem": problem, "risks": risks, "findings": findings})
    else:
        if run.attempts and run.attempts[-1].outcome == "done" and run.attempts[-1].message:
            output.say(f"\n{run.attempts[-1].message.strip()}")
        output.say()
        width = max((len(file.path) for file in risks[:12]), default=0)
        lines = [f"{file.path:{width}}  +{file.added} -{file.removed}  {_risk(file)}" for file in risks]
        rows = [("Why", problem), ("Findings", "\n".join(map(str, findings[:8])))]
        progress.card(run, rows, _next_steps(project, run), lines or None)
    if run.status not in task.FINISHED:
        raise SystemExit(130 if run.state.get("outcome") == "interrupted" else 1)


def _risk(file: report.FileReport) -> str:
    return f"{file.risk} risk: {file.reason}" if file.reason and file.risk != "low" else f"{file.risk} risk"


def _review(project: Project, run: Run) -> report.Report | None:
    if not run.files:
        return None
    try:
        return report.review(
            project,
            change.between(run.directory, run.before, run.after, runs.git_environment(project)),
            run.task,
        )
    except RelayError as error:  # the agent may have broken relay.toml, and the outcome must still be told
        output.warn(f"The risk of the change is not known: {error.cause}")
        return None


def _next_steps(project: Project, run: Run) -> list[str]:
    steps = []
    if run.status == "blocked" and run.state.get("outcome") == "done":
        steps.append(
            ("relay run --continue --interactive", "go on in the agent's UI, where you can allow more")
        )
    elif run.status not in task.FINISHED and not run.state.get("interactive"):
        steps.append(("relay run --continue", "go on from here"))
        steps += [("relay run --continue --wait", "the same, as soon as the limit resets")] * (
            run.status == "limited"
        )
    if run.files:
        steps.append(("relay runs diff", "see what it changed"))
        steps += [("relay commit", "review and commit")] * (run.status == "done" and project.is_git)
        steps.append((f"relay runs discard {run.id}", "undo it"))
    elif run.status == "no-change":
        steps.append(('relay run --continue "..."', "say more in the same session"))
    width = max((len(command) for command, _ in steps), default=0)
    return [f"{command:{width}}  {effect}" for command, effect in steps]


def _read(text: str) -> str:
    if text == "-":
        text = sys.stdin.buffer.read(4 * MAX_PROMPT_CHARACTERS + 1).decode("utf-8-sig", "backslashreplace")
    if len(text) > MAX_PROMPT_CHARACTERS:
        raise UsageError(
            f"The task is longer than {MAX_PROMPT_CHARACTERS:,} characters.",
            "Put the bulk in a file, and name that file.",
        )
    return text.replace("\r\n", "\n").strip()
