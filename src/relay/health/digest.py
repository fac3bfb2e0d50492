"""A project's health at a glance: activity, hot files, workstreams, and what agents achieved and cost."""

import json
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise
from sqlite3 import Connection
from typing import NamedTuple

from relay.index import history, kinds
from relay.index.activity import Commit
from relay.memory import store, workstreams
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


class _Ending(NamedTuple):
    """Of a run's record. Only the status was checked if it came from another machine."""

    id: str
    saved_at: float
    status: str
    run_id: object
    agent: object
    agents: object
    cost_usd: object
    estimated: object


class Digest(NamedTuple):
    days: int
    activity: dict[str, list[int]]  # commits, handovers and runs, a count for each day, today last
    hot_files: list[Hot]
    workstreams: list[Thread]  # the blocked ones first
    agents: list[Outcomes]
    too_little_data: list[str]  # of the fields above, those from which nothing should be concluded


def digest(project: Project, days: int) -> Digest:
    year, month, day = time.localtime()[:3]
    midnights = [time.mktime((year, month, day - age, 0, 0, 0, 0, 0, -1)) for age in reversed(range(days))]
    since = midnights[0]
    overview = history.overview(project, since, _HOT_FILES)
    handovers, threads, runs, agents = _read_store(project, since)
    moments: dict[str, Iterable[float]] = {"commits": overview.times, "handovers": handovers, "runs": runs}
    activity = {kind: _per_day(each, midnights) for kind, each in moments.items()}
    has_history = len(overview.latest) >= MIN_COMMITS
    enough = {
        "activity": sum(map(sum, activity.values())) >= MIN_COMMITS,
        "hot_files": has_history,
        "agents": len(runs) >= MIN_RUNS,
    }
    threads.sort(key=lambda thread: ("blocked", "open", "stale").index(thread.state))
    hot = [Hot(*each, _is_untested(each.path, overview)) for each in overview.hot if has_history]
    return Digest(days, activity, hot, threads, agents, [name for name, is_so in enough.items() if not is_so])


def _read_store(
    project: Project, since: float
) -> tuple[list[float], list[Thread], list[float], list[Outcomes]]:
    with store.Reading() as db:
        handovers, endings = _period(db, project, since)
        ran = workstreams.last_run_times(db, project.id)
        threads = [
            _thread(db, each, ran[each.name]) for each in workstreams.every(db, project.id) if not each.closed
        ]
    return handovers, threads, *_runs(endings)


def _per_day(moments: Iterable[float], midnights: list[float]) -> list[int]:
    """What a wrong clock put in the future counts as today."""
    ordered = sorted(moments)
    starts = [bisect_left(ordered, midnight) for midnight in midnights]
    return [end - start for start, end in pairwise([*starts, len(ordered)])]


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
        blocker = workstreams.heads(db, workstream)[0].record.data["blockers"][0]
        return Thread(workstream.name, "blocked", workstream.saved_at, blocker)
    latest = max(workstream.saved_at, last_run)
    is_stale = time.time() - latest > STALE_DAYS * _DAY
    return Thread(workstream.name, "stale" if is_stale else "open", latest, workstream.topic)


def _runs(in_order: list[_Ending]) -> tuple[list[float], list[Outcomes]]:
    """A resumed run counts once, by its last ending. Each record holds the cost since the last."""
    by_run = defaultdict(list)
    for ending in in_order:
        by_run[str(ending.run_id or ending.id)].append(ending)
    by_agent, moments = defaultdict(list), []
    for endings in by_run.values():
        # Discarding an earlier run is no work done in these days.
        if worked := [each for each in endings if each.status != "discarded" or each.cost_usd]:
            by_agent[_agent(endings[-1])].append(endings)
            moments.append(worked[-1].saved_at)
    return moments, [_outcomes(agent, runs) for agent, runs in sorted(by_agent.items())]


def _period(db: Connection, project: Project, since: float) -> tuple[list[float], list[_Ending]]:
    """When handovers were saved, and the runs' endings, earliest first.

    SQLite picks the few fields out, which is quicker than decoding whole records.
    """
    paths = ", ".join(f"'$.data.{field}'" for field in _Ending._fields[2:])
    query = f"""SELECT json_group_array(saved_at) FILTER (WHERE kind = 'handover'),
        json_group_array(json_array(counter, id, saved_at, json_extract(CAST(body AS TEXT), {paths})))
        FILTER (WHERE kind = 'run') FROM records WHERE project = ? AND saved_at >= ?"""
    handovers, runs = map(json.loads, db.execute(query, (project.id, since)).fetchone())
    runs.sort(key=lambda run: run[0])
    return handovers, [_Ending(id_, saved_at, *fields) for _, id_, saved_at, fields in runs]


def _agent(run: _Ending) -> str:
    return str(run.agent or (run.agents[-1] if run.agents and isinstance(run.agents, list) else "no agent"))


def _outcomes(agent: str, runs: list[list[_Ending]]) -> Outcomes:
    statuses = Counter(map(_status, runs))
    endings = [ending for run in runs for ending in run]
    costs = [ending.cost_usd for ending in endings if isinstance(ending.cost_usd, int | float)]
    estimated = len(costs) < len(endings) or any(ending.estimated for ending in endings)
    succeeded = sum(statuses[status] for status in _SUCCESSES)
    return Outcomes(
        agent, len(runs), succeeded, dict(statuses.most_common()), round(sum(costs), 4), estimated
    )


def _status(run: list[_Ending]) -> str:
    """Discarding a run afterwards says nothing about how the agent did."""
    for ending in reversed(run):
        if ending.status != "discarded":
            return ending.status
    return "discarded"
