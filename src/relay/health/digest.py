"""A project's health at a glance: activity, hot files, workstreams, and what agents achieved and cost."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import date
from sqlite3 import Connection
from typing import Any, NamedTuple

from relay.index import history, kinds
from relay.index.activity import Commit
from relay.memory import handover, store, workstreams
from relay.memory.records import Record
from relay.memory.workstreams import Workstream
from relay.project import Project

STALE_DAYS = 14
MIN_COMMITS, MIN_RUNS = 5, 5  # with fewer, a ranking or a rate is mostly chance
_SUCCESSES = ("done", "verified", "passing", "planned")
_HOT_FILES = 8
_DAY = 86_400


class Hot(NamedTuple):
    path: str
    commits: int
    untested: bool  # source code that no test is named after, imports or often changes with


class Thread(NamedTuple):
    name: str
    state: str  # blocked, stale or open
    saved_at: float
    about: str  # the first blocker, else the topic


class Outcomes(NamedTuple):
    agent: str  # the one that worked last in these runs
    runs: int
    succeeded: int
    statuses: dict[str, int]
    cost_usd: float
    estimated: bool


class Digest(NamedTuple):
    days: int
    activity: dict[str, list[int]]  # commits, handovers and runs, a count for each day, today last
    hot_files: list[Hot]
    workstreams: list[Thread]  # the blocked ones first
    agents: list[Outcomes]
    too_little_data: list[str]  # of the fields above, those from which nothing should be concluded


def digest(project: Project, days: int) -> Digest:
    today = time.localtime()
    since = time.mktime((today.tm_year, today.tm_mon, today.tm_mday - days + 1, 0, 0, 0, 0, 0, -1))
    overview = history.overview(project, since, _HOT_FILES)
    with store.Reading() as db:
        query = "SELECT saved_at FROM records WHERE project = ? AND +kind = 'handover' AND saved_at >= ?"
        handovers = [moment for (moment,) in db.execute(query, (project.id, since))]
        ran = workstreams.last_run_times(db, project.id)
        threads = [
            _thread(db, each, ran.get(each.name, 0))
            for each in workstreams.every(db, project.id)
            if not each.closed
        ]
        runs, agents = _runs(db, project, since)
    moments: dict[str, Iterable[float]] = {"commits": overview.times, "handovers": handovers, "runs": runs}
    activity = {kind: _per_day(each, days) for kind, each in moments.items()}
    has_history = len(overview.latest) >= MIN_COMMITS
    enough = {
        "activity": sum(map(sum, activity.values())) >= MIN_COMMITS,
        "hot_files": has_history,
        "agents": len(runs) >= MIN_RUNS,
    }
    threads.sort(key=lambda thread: ("blocked", "open", "stale").index(thread.state))
    hot = [Hot(*each, _is_untested(each.path, overview)) for each in overview.hot if has_history]
    return Digest(days, activity, hot, threads, agents, [name for name, is_so in enough.items() if not is_so])


def _per_day(moments: Iterable[float], days: int) -> list[int]:
    """What a wrong clock put in the future counts as today."""
    today, now = date.today(), time.time()
    ages = Counter((today - date.fromtimestamp(min(moment, now))).days for moment in moments)
    return [ages[age] for age in reversed(range(days))]


def _is_untested(path: str, overview: history.Overview) -> bool:
    is_code = kinds.kind(path) == "source" and kinds.is_code(path)
    return is_code and not overview.tests[path] and not _changes_with_tests(path, overview.latest)


def _changes_with_tests(path: str, latest: list[Commit]) -> bool:
    """Tests that reach a file from outside, through a command or a plug-in, neither name nor import it."""
    changes = [commit.files for commit in latest if path in commit.files]
    with_tests = sum(any(kinds.kind(other) == "test" for other in files) for files in changes)
    return with_tests >= max(2, len(changes) / 4)


def _thread(db: Connection, workstream: Workstream, last_run: float) -> Thread:
    if workstream.blocked:
        blockers = handover.from_data(workstreams.heads(db, workstream)[0].record.data).blockers
        return Thread(workstream.name, "blocked", workstream.saved_at, blockers[0])
    latest = max(workstream.saved_at, last_run)
    is_stale = time.time() - latest > STALE_DAYS * _DAY
    return Thread(workstream.name, "stale" if is_stale else "open", latest, workstream.topic)


def _runs(db: Connection, project: Project, since: float) -> tuple[list[float], list[Outcomes]]:
    """A resumed run counts once, by its last ending. Each record holds the cost since the last."""
    endings = defaultdict(list)
    for stored in workstreams.select(
        db, "project = ? AND +kind = 'run' AND saved_at >= ?", project.id, since
    ):
        endings[str(stored.record.data.get("run_id") or stored.record.id)].append(stored.record)
    by_agent, moments = defaultdict(list), []
    for records in endings.values():
        records.sort(key=lambda record: record.counter)
        # Discarding an earlier run is no work done in these days.
        if worked := [
            each for each in records if each.data["status"] != "discarded" or each.data.get("cost_usd")
        ]:
            by_agent[_agent(records[-1].data)].append(records)
            moments.append(worked[-1].saved_at)
    return moments, [_outcomes(agent, runs) for agent, runs in sorted(by_agent.items())]


def _agent(run: Mapping[str, Any]) -> str:
    called = run.get("agents")
    return str(run.get("agent") or (called[-1] if called and isinstance(called, list) else "no agent"))


def _outcomes(agent: str, runs: list[list[Record]]) -> Outcomes:
    # Discarding a run afterwards says nothing about how the agent did.
    endings_of = ([record.data["status"] for record in records] for records in runs)
    statuses = Counter(next((s for s in reversed(each) if s != "discarded"), each[-1]) for each in endings_of)
    endings = [record.data for records in runs for record in records]
    costs = [cost for ending in endings if isinstance(cost := ending.get("cost_usd"), int | float)]
    estimated = len(costs) < len(endings) or any(ending.get("estimated") for ending in endings)
    succeeded = sum(statuses[status] for status in _SUCCESSES)
    return Outcomes(
        agent, len(runs), succeeded, dict(statuses.most_common()), round(sum(costs), 4), estimated
    )
