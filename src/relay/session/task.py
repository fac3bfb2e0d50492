"""One task, done in the user's own checkout. Nothing is checked or committed."""

import contextlib
import time
from collections.abc import Iterator

from relay import config
from relay import project as projects
from relay.agents import clients
from relay.agents.call import Event
from relay.briefing.task import for_task
from relay.errors import RelayError
from relay.git import snapshot
from relay.project import Project
from relay.recall import active
from relay.session import interactive, routing, runs
from relay.session.attempt import attempt, take_snapshot
from relay.session.job import Job, Progress
from relay.session.runs import Attempt, Run

FINISHED = ("done", "no-change")
_STATUSES = {"logged-out": "blocked", "timed-out": "interrupted"}


def workstream(project: Project) -> str:
    caller = clients.caller()
    return active.workstream(project, caller.session if caller else None) or ""


def new(project: Project, task: str) -> Run:
    run = runs.new(project, "task", task, workstream(project))
    run.branch = projects.branch(project) or ""
    return run


def last(project: Project) -> Run:
    """relay's own last task in this checkout, whatever sessions the user has had here since."""
    for run in runs.every(project):
        if run.kind == "task" and run.directory == project.root and not run.state.get("interactive"):
            return run
    raise RelayError(
        "relay has run no task in this checkout, so there is none to continue.", 'Start one: relay "task"'
    )


def start(project: Project, run: Run, job: Job, progress: Progress) -> Run:
    """Ctrl-C gives a run that is `interrupted`, not an exception."""
    if any(each.status == "running" and each.directory == run.directory for each in runs.every(project)):
        progress(
            Event("notice", "Another run is at work in this checkout: their changes cannot be told apart.")
        )
    run.state["only"] = job.only
    with runs.holding(project, run):
        try:
            with _watching_files(project, run):
                result = attempt(project, run, job, progress)
        except KeyboardInterrupt:
            result = Attempt(agent="", outcome="interrupted")
        run.state["outcome"], run.state["problem"] = result.outcome, result.problem
        status = _STATUSES.get(result.outcome, result.outcome)
        if status == "done" and not run.files:
            status = "blocked" if result.denials else "no-change"
        runs.finish(project, run, status)
    return run


def resume(project: Project, earlier: Run, job: Job, progress: Progress) -> Run:
    """Go on, with a cap that starts afresh. A further task, or the user's edits since, make it a new run."""
    if runs.is_alive(earlier):
        raise RelayError(f"Run {earlier.id} is still going.", "Wait for it, or stop it where it runs.")
    if not job.prompt and earlier.status in (*FINISHED, "discarded"):
        ended = "has finished" if earlier.status in FINISHED else "was discarded"
        raise RelayError(f"Run {earlier.id} {ended}.", 'Say what comes next: relay run --continue "task"')
    if not (job.only or job.prefer):
        job = job._replace(only=earlier.state.get("only", ""))
    if not job.prompt and earlier.after in ("", take_snapshot(project, earlier)):
        job = job._replace(
            resume=True, follows=_followed(project, earlier), max_cost=job.max_cost + earlier.cost_usd
        )
        return start(project, earlier, job, progress)
    run = new(project, job.prompt or earlier.task)
    run.directory, run.workstream, run.state["follows"] = earlier.directory, earlier.workstream, earlier.id
    return start(project, run, job._replace(follows=_followed(project, run)), progress)


def start_interactive(project: Project, job: Job, earlier: Run | None = None) -> Run:
    interactive.require_terminal("From a script, leave out --interactive.")
    run = new(project, job.prompt or (earlier.task if earlier else ""))
    run.state["interactive"] = True
    sessions = [each for each in (earlier.coding if earlier else ()) if each.has_worked]
    job = job._replace(follows=sessions)
    briefing = for_task(project, run.task, run.workstream or None)
    agent = routing.route(project, config.load(project), run.task, run.workstream, job).agents[0]
    session = sessions[-1].session if sessions and sessions[-1].agent == agent else ""
    with runs.holding(project, run):
        with _watching_files(project, run):
            status = interactive.open_client(
                project, agent, "" if session else briefing, job.prompt or run.task, session
            )
        seconds = time.time() - run.started_at
        run.attempts.append(
            Attempt(agent=agent, outcome="failed" if status else "done", estimated=True, seconds=seconds)
        )
        runs.finish(project, run, "failed" if status else "done" if run.files else "no-change")
    return run


def _followed(project: Project, run: Run) -> list[Attempt]:
    """The attempts that this run goes on from. A run in which no agent got to work is looked through."""
    while "follows" in run.state:
        try:
            run = runs.load(project, run.state["follows"])
        except RelayError:  # it has been discarded or forgotten
            break
        if any(each.has_worked for each in run.coding):
            return run.coding
    return []


@contextlib.contextmanager
def _watching_files(project: Project, run: Run) -> Iterator[None]:
    run.before, run.after = run.before or take_snapshot(project, run), ""
    runs.save(run)
    try:
        yield
    finally:
        run.after = take_snapshot(project, run)
        run.files = snapshot.changed(run.directory, run.before, run.after, env=runs.git_environment(project))
