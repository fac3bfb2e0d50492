"""A run as this machine keeps it: enough to show it, resume it and undo it. Its record is only a summary."""

import contextlib
import os
import shutil
import signal
import time
from collections.abc import Iterator
from typing import Any, BinaryIO

import msgspec

from relay import files, leaks, places
from relay import project as projects
from relay.agents.call import Outcome
from relay.errors import RelayError
from relay.git import snapshot
from relay.memory import ledger, run_logs, store
from relay.project import Project
from relay.text import clip, encodable

_RECORDED_TASK_BYTES = 2000
_RECORDED_FILES = 500


class Attempt(msgspec.Struct, kw_only=True):
    """One call of one agent. Its text is masked."""

    agent: str
    purpose: str = "code"
    session: str = ""
    model: str = ""
    outcome: Outcome = "running"
    problem: str = ""  # why the outcome is not "done"
    resets_at: float | None = None
    message: str = ""  # the agent's last one
    denials: list[str] = []
    cost_usd: float = 0.0
    estimated: bool = False
    started_at: float = 0.0
    seconds: float = 0.0

    @property
    def has_worked(self) -> bool:
        """Whether there is anything in its session to go on from."""
        return bool(self.session) and (self.cost_usd > 0 or self.outcome == "done")


class Run(msgspec.Struct, kw_only=True):
    id: str
    project: str
    clone: str
    kind: str  # task, auto, plan or review
    task: str
    directory: str
    workstream: str = ""
    status: str = "running"
    branch: str = ""
    before: str = ""  # trees
    after: str = ""
    files: list[str] = []
    commits: list[str] = []
    attempts: list[Attempt] = []
    state: dict[str, Any] = {}  # belongs to the kind of run, which masks what it puts here
    started_at: float = 0.0
    ended_at: float = 0.0
    recorded_usd: float = 0.0

    @property
    def cost_usd(self) -> float:
        return round(sum(attempt.cost_usd for attempt in self.attempts), 6)

    @property
    def estimated(self) -> bool:
        return any(attempt.estimated for attempt in self.attempts)

    @property
    def coding(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.purpose == "code"]


def new(project: Project, kind: str, task: str, workstream: str = "") -> Run:
    """Not stored until it is held. The project must be pinned."""
    return Run(
        id=os.urandom(4).hex(),
        project=project.id,
        clone=project.clone,
        kind=kind,
        task=leaks.mask(task),
        directory=project.root,
        workstream=workstream,
        started_at=time.time(),
    )


@contextlib.contextmanager
def holding(project: Project, run: Run) -> Iterator[None]:
    """Work on a new or resumed run inside this, and call `finish`. An exception finishes it too."""
    places.make_home()
    with _lock(run):
        endings = [
            each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) == signal.SIG_DFL
        ]
        for ending in endings:
            signal.signal(ending, signal.default_int_handler)
        try:
            run.status = "running"
            save(run)
            yield
        except BaseException as error:
            if run.status == "running":
                finish(project, run, "interrupted" if isinstance(error, KeyboardInterrupt) else "failed")
            raise
        finally:
            for ending in endings:
                signal.signal(ending, signal.SIG_DFL)


def save(run: Run, *, durable: bool = True) -> None:
    files.write_json(path(run, "run.json"), msgspec.to_builtins(run), durable=durable)


def finish(project: Project, run: Run, status: str) -> None:
    """Each ending writes a record that holds the cost since the last one, so records add up."""
    run.status, run.ended_at = status, time.time()
    save(run)
    data = {
        "run_id": run.id,
        "run_kind": run.kind,
        "task": clip(run.task, _RECORDED_TASK_BYTES),
        "status": status,
        "files": [encodable(file) for file in run.files[:_RECORDED_FILES]],
        "agents": list(dict.fromkeys(attempt.agent for attempt in run.attempts)),
        "agent": run.coding[-1].agent if run.coding else "",
        "cost_usd": round(run.cost_usd - run.recorded_usd, 6),
        "estimated": run.estimated,
        "branch": run.branch,
        "commits": run.commits,
    }
    author = ledger.Author(project, projects.user(project))
    with store.Writing() as db:
        record = ledger.append(db, author, "run", run.workstream, data)
    run.recorded_usd = run.cost_usd
    save(run, durable=False)
    from relay.memory import copies  # late: listing runs does not need it

    copies.update(project, ledger.Outcome([record], set()))


def every(project: Project) -> list[Run]:
    """This clone's runs, newest first. One whose process has died is `interrupted`."""
    found = []
    for run_id in files.list_folder(run_logs.project_folder(project.id)):
        # One damaged run must not hide the others; `load` names its fault.
        with contextlib.suppress(RelayError):
            found.append(_read(project, run_id))
    ours = [run for run in found if run.clone == project.clone or not os.path.exists(run.clone)]
    return sorted(ours, key=lambda run: run.started_at, reverse=True)


def load(project: Project, prefix: str) -> Run:
    matches = [
        name for name in files.list_folder(run_logs.project_folder(project.id)) if name.startswith(prefix)
    ]
    if len(matches) != 1:
        cause = f"Several runs begin with {prefix!r}." if matches else f"There is no run {prefix!r}."
        raise RelayError(cause, "`relay runs` lists them.")
    return _read(project, matches[0])


def forget(project: Project, workstream: str | None, run_ids: list[str]) -> list[str]:
    """Remove these runs, and all of a workstream. Returns what stays, because it holds code."""
    left = []
    for run in every(project):
        if run.id not in run_ids and run.workstream != workstream:
            continue
        if is_alive(run):
            left.append(f"the run {run.id}, which is still going")
            continue
        if run.directory.startswith(places.home("worktrees")) and os.path.isdir(run.directory):
            left.append(f"the worktree {run.directory}")
        if run.kind in ("auto", "plan") and run.commits:
            left.append(f"the commits of the run {run.id}")
        remove(run)
    return left


def remove(run: Run) -> None:
    """Its state and its log; not its record, branch or worktree."""
    shutil.rmtree(path(run))


def is_alive(run: Run) -> bool:
    try:
        files.lock(path(run, "lock"), wait=False).close()
    except BlockingIOError:
        return True
    except OSError:  # a read-only home, as in an agent's sandbox
        return run.status == "running"
    return False


def path(run: Run, *parts: str) -> str:
    return os.path.join(run_logs.project_folder(run.project), run.id, *parts)


def log(run: Run, text: str) -> None:
    """Add to `path(run, "log")`, masked."""
    with open(path(run, "log"), "a", encoding="utf-8") as file:
        file.write(f"{time.strftime('%H:%M:%S')} {leaks.mask(text)}\n")


def git_environment(project: Project) -> dict[str, str] | None:
    """What git needs in order to find a run's trees: a plain folder keeps them in relay's home."""
    if project.is_git:
        return None
    return snapshot.private_repository(
        project.root, os.path.join(places.make_home("snapshots"), projects.file_key(project.id))
    )


def to_json(run: Run) -> dict[str, Any]:
    shown: dict[str, Any] = msgspec.to_builtins(run)
    for private in ("state", "recorded_usd", "clone"):
        del shown[private]
    return {**shown, "cost_usd": run.cost_usd, "estimated": run.estimated}


def _read(project: Project, run_id: str) -> Run:
    file = os.path.join(run_logs.project_folder(project.id), run_id, "run.json")
    try:
        run = msgspec.convert(files.read_json(file), Run)
    except (msgspec.ValidationError, NotADirectoryError) as error:
        raise RelayError(f"{file} is damaged: {error}.", "Mend it, or remove its folder.") from error
    run.project = project.id  # `init --link` may have moved it here
    if run.status == "running" and not is_alive(run):
        run.status = "interrupted"
        for attempt in run.attempts:
            attempt.outcome = "interrupted" if attempt.outcome == "running" else attempt.outcome
    return run


def _lock(run: Run) -> BinaryIO:
    for _ in range(5):  # someone who only asks whether the run is alive holds the lock for a moment
        with contextlib.suppress(BlockingIOError):
            return files.lock(path(run, "lock"), wait=False)
        time.sleep(0.02)
    raise RelayError(f"Run {run.id} is still going, in another process.", "Wait for it, or stop it there.")
