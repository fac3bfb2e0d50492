"""Which agent gets a task, and why."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from relay import trust
from relay.agents import clients
from relay.agents.adapters import ADAPTERS
from relay.agents.clients import CLIENTS
from relay.autosave.catch_up import catch_up
from relay.config import Settings
from relay.errors import RelayError
from relay.globs import matches
from relay.index.locate import locate
from relay.memory import autosaves, store, workstreams
from relay.memory.records import Record
from relay.project import Project
from relay.session import limits
from relay.session.job import Job
from relay.text import age

_INTERFACE = re.compile(
    r"\b(?:ui|ux|css|html|front[- ]?end|layout|styl(?:e|ing|esheet)|button|modal|dialog|page|screen"
    r"|theme|dark mode|component|responsive|animation|navbar|sidebar|font|colou?r|react|vue|svelte"
    r"|tailwind|accessibility)s?\b"
)
_BACK_END = re.compile(
    r"\b(?:api|back[- ]?end|server|endpoint|database|db|sql|query|migration|schema|queue|worker|cache|cron"
    r"|test|pytest|coverage|auth|middleware|webhook)s?\b"
)
_INTERFACE_FILES = (".css", ".scss", ".html", ".jsx", ".tsx", ".vue", ".svelte")
_JUDGED = ("verified", "failed", "needs-review")
_RECENT_RUNS = 200


class Step(NamedTuple):
    name: str
    finding: str
    agent: str = ""  # whom it speaks for


class Route(NamedTuple):
    agents: list[str]  # to try, in this order
    reason: str
    steps: list[Step]


def require_agents(project: Project, only: str = "") -> list[str]:
    """The agents that may work here and are installed."""
    if os.environ.get("RELAY_RUN"):
        raise RelayError("An agent that relay started may not start another: its cost would escape the cap.")
    trust.require_trusted(project)
    wanted = [only] if only else list(CLIENTS)
    titles = " or ".join(CLIENTS[name].title for name in wanted)
    installed = [client.name for client in clients.installed() if client.name in wanted]
    if not installed:
        raise RelayError(f"Cannot find {titles} on PATH.", f"Install {titles}, and log in.")
    if allowed := [name for name in installed if name in trust.allowed_agents(project)]:
        return allowed
    cause = f"You have not allowed {CLIENTS[installed[0]].title} to work on this project."
    raise RelayError(cause, f"To allow it: relay init --agent {installed[0]}")


def route(project: Project, settings: Settings, task: str, workstream: str, job: Job) -> Route:
    """The first step that speaks for a usable agent decides."""
    agents = require_agents(project, job.only)
    for name in (settings.routing_default, *settings.routing_rules.values()):
        if name and name not in CLIENTS:
            raise RelayError(
                f"The routing settings name {name!r}, which is no agent.", f"Use {' or '.join(CLIENTS)}."
            )
    resting = _limited_in_own_sessions(project) | {
        name: rest.reason for name, rest in limits.resting().items()
    }
    unusable = {name: reason for name, reason in resting.items() if name in agents}
    if len(agents) > 1:  # a lone agent is tried whatever is thought of it
        unusable |= {name: "is not logged in" for name in agents if not ADAPTERS[name].is_logged_in()}
    # If none seems usable, all are tried: a refused request is free, and a limit may have been lifted.
    usable = [name for name in agents if name not in unusable] or agents
    steps = []
    for step in _Evidence(project, settings, task, workstream).steps(job, agents, usable, unusable):
        steps.append(step)
        if step.agent in usable:
            break
    return Route(sorted(usable, key=lambda name: name != steps[-1].agent), steps[-1].finding, steps)


def _limited_in_own_sessions(project: Project) -> dict[str, str]:
    """The user may have just met the limit themselves, which is why they turn to relay."""
    catch_up(project, seconds=1)
    latest = {each.agent: each for each in reversed(autosaves.recent(project, 5))}
    return {
        name: f"hit its usage limit {age(each.updated)}"
        for name, each in latest.items()
        if each.state == "limit" and each.updated > time.time() - limits.UNKNOWN_RESET_SECONDS
    }


class _Evidence:
    """Gathered only as far as the decision needs it."""

    def __init__(self, project: Project, settings: Settings, task: str, workstream: str) -> None:
        self.project, self.settings, self.workstream = project, settings, workstream
        self.task = task[:20_000]

    def steps(
        self, job: Job, agents: list[str], usable: list[str], unusable: dict[str, str]
    ) -> Iterator[Step]:
        if chosen := job.only or job.prefer:
            yield Step("override", "as asked" if job.only else "as preferred", chosen)
        elif job.avoid:
            other = next(name for name in CLIENTS if name != job.avoid)
            yield Step("override", f"a second opinion on the work of {CLIENTS[job.avoid].title}", other)
        elif job.follows:
            yield Step("override", "it was on this task last", job.follows[-1].agent)
        else:
            yield Step("override", "none")
        yield Step("rules", *self._rule())
        states = dict.fromkeys(CLIENTS.keys() - agents, "is not installed, or not allowed here") | unusable
        told = "; ".join(f"{CLIENTS[name].title} {state}" for name, state in states.items())
        yield Step("availability", told or "both are ready", usable[0] if len(usable) == 1 else "")
        yield Step("workstream", *self._on_workstream())
        yield Step("record", *self._record())
        yield Step("default", *self._default())

    @cached_property
    def _files(self) -> list[str]:
        located = locate(self.project, self.task, 5, build=False)
        return [match.path for match in located.files] if located.is_confident else []

    @cached_property
    def _runs(self) -> list[Record]:
        clause = "project = ? AND kind = 'run' AND origin = '' ORDER BY counter DESC LIMIT ?"
        with store.Reading() as db:
            found = workstreams.select(db, clause, self.project.id, _RECENT_RUNS)
        return [each.record for each in found if str(each.record.data.get("agent")) in CLIENTS]

    def _rule(self) -> tuple[str, str]:
        for pattern, agent in self.settings.routing_rules.items():
            # "Node.js" and "CI/CD" look like paths, and are words.
            is_said = re.search(rf"(?i)(?<!\w){re.escape(pattern)}s?(?!\w)", self.task)
            if is_said or (re.search(r"[*?/]|\.\w", pattern) and self._touches(pattern)):
                return f'the rule "{pattern}" names {CLIENTS[agent].title}', agent
        return "none matches" if self.settings.routing_rules else "none are set", ""

    def _touches(self, pattern: str) -> bool:
        glob = f"{pattern}*" if pattern.endswith("/") else pattern  # or the word "web" would match web/
        named = (path.removeprefix("./").lstrip("/") for path in re.findall(r"[\w./-]*\w", self.task))
        return any(matches(path, glob) for path in (*named, *self._files))

    def _on_workstream(self) -> tuple[str, str]:
        if not self.workstream:
            return "none is active", ""
        seen = [(each.saved_at, each.data["agent"]) for each in self._runs if each.name == self.workstream]
        seen += [
            (each.updated, each.agent)
            for each in autosaves.listed(self.project)
            if each.workstream == self.workstream
        ]
        if not seen:
            return f"no agent is known to be on {self.workstream}", ""
        agent = max(seen)[1]
        return f"{CLIENTS[agent].title} was last on {self.workstream}", agent

    def _record(self) -> tuple[str, str]:
        judged = [
            each.data
            for each in self._runs
            if each.data["status"] in _JUDGED and each.data.get("run_kind") != "task"
        ]
        here = [data for data in judged if set(self._files).intersection(data.get("files", ()))]
        tries = Counter(data["agent"] for data in here)
        wins = Counter(data["agent"] for data in here if data["status"] == "verified")
        if not here:
            return "no checked runs on these files", ""
        # With Laplace's rule an agent that has no record here counts as even odds.
        odds = {name: (wins[name] + 1) / (tries[name] + 2) for name in CLIENTS}
        best = max(odds, key=odds.__getitem__) if len(set(odds.values())) > 1 else ""
        tally = ", ".join(f"{CLIENTS[name].title} {wins[name]} of {tries[name]}" for name in CLIENTS)
        return f"verified runs on these files: {tally}", best

    def _default(self) -> tuple[str, str]:
        if self.settings.routing_default:
            return "routing.default in the settings", self.settings.routing_default
        words = self.task.lower()
        lean: float = len(_INTERFACE.findall(words)) - len(_BACK_END.findall(words))
        if not lean and self._files and self._files[0].endswith(_INTERFACE_FILES):
            lean = 1
        if lean < 0:
            return "back-end work and tests go to Codex", "codex"
        return "interface work goes to Claude Code" if lean else "nothing speaks for either", "claude"
