"""Which workstream a commit or a run belongs to. Facts come first, and a guess is marked as one."""

import re
from collections.abc import Sequence
from functools import cached_property
from sqlite3 import Connection

from relay.index import terms
from relay.index.activity import Commit
from relay.index.commit_queries import Sieve
from relay.memory import workstreams
from relay.memory.workstreams import Stored, Workstream
from relay.project import Project
from relay.recall import events
from relay.recall.commit_notes import TRUNKS, Origins
from relay.recall.events import Event
from relay.text import encodable

INFERRED = "inferred"
_MERGED = re.compile(
    r"Merge (?:(?:branch '|remote-tracking branch '[^/']+/)([^']+)'|pull request #\d+ from [^/]+/(\S+))"
)
_DAY = 86_400
_LEAD_TIME, _LINGER = 7 * _DAY, 30 * _DAY  # before a workstream's first handover, and after its last
_CANDIDATES, _RECENT_RECORDS, _SWEEP_FILES = 20, 500, 30
_EVERYDAY = "add fix update remove change make use new test work wip feat chore docs refactor merge bug run"


class _Candidate:
    """A workstream that an event may be inferred to belong to."""

    def __init__(self, db: Connection, workstream: Workstream) -> None:
        key = self.project, self.name = workstream.project, workstream.name
        query = """SELECT saved_at FROM records WHERE project = ? AND kind = 'handover' AND name = ?
            ORDER BY counter LIMIT 1"""
        self.since: float = db.execute(query, key).fetchone()[0] - _LEAD_TIME
        closing = workstreams.latest(db, self.project, "close", self.name, 1) if workstream.closed else []
        self.until = closing[0].record.saved_at if closing else workstream.saved_at + _LINGER
        self._db, self._workstream = db, workstream

    def score(self, files: Sequence[str], words: set[str]) -> int:
        """Two for half of the files, else one for any of them; and one for each word."""
        own_files, own_words = self._files_and_words
        shared = len(own_files.intersection(files))
        return (shared > 0) + (0 < len(files) <= 2 * shared) + len(words & own_words)

    @cached_property
    def _files_and_words(self) -> tuple[set[str], set[str]]:
        data = workstreams.heads(self._db, self._workstream)[0].record.data
        text = " ".join([self.name, self._workstream.topic, *data.get("next_steps", ())[:3]])[:600]
        paths = {*data.get("files", ()), *data.get("environment", {}).get("uncommitted", ())}
        return paths, set(terms.of_text(text)).difference(terms.of_text(_EVERYDAY))


class Grouper:
    """Asks the store and git only what the events in hand need."""

    def __init__(self, db: Connection, project: Project, origins: Origins | None = None) -> None:
        self._db, self._project, self._given_origins = db, project, origins

    def sieve(self, name: str, branch: str) -> Sieve:
        """Keeps every commit that can be a workstream's or a branch's, so that no other is placed."""
        hashes, authored = self._origins.known()
        span = next(((each.since, each.until) for each in self._candidates if each.name == name), (0, 0))
        branches = {name, branch, *(each for each, names in self._bound.items() if name in names)}
        return Sieve(hashes | self._made_by_runs.keys(), authored, span, branches.difference(TRUNKS))

    def commits(self, commits: Sequence[Commit]) -> list[Event]:
        grouped = []
        for commit in commits:
            workstream, branch = self._origins.of(commit)
            if (merged := _MERGED.match(commit.subject)) and (merged[1] or merged[2]) not in TRUNKS:
                branch = merged[1] or merged[2]
            event = events.of_commit(commit, branch)
            if workstream:
                grouped.append(event._replace(workstream=workstream, grouped_by="session"))
            elif workstream := self._made_by_runs.get(commit.hash, ""):
                grouped.append(event._replace(workstream=workstream, grouped_by="run"))
            else:
                grouped.append(self._place(event, commit.authored))
        return grouped

    def records(self, found: Sequence[Stored]) -> list[Event]:
        listed = map(events.of_record, found)
        return [self._place(e, e.time) if e.kind == "run" and not e.workstream else e for e in listed]

    def _place(self, event: Event, moment: float) -> Event:
        on_trunk = event.branch in TRUNKS
        bound = [] if on_trunk else self._bound.get(encodable(event.branch), [])
        if len(bound) == 1:
            return event._replace(workstream=bound[0], grouped_by="branch")
        if (on_trunk or bound) and (guess := self._infer(event, moment, bound)):
            return event._replace(workstream=guess, grouped_by=INFERRED)
        return event if on_trunk else event._replace(workstream=event.branch, grouped_by="branch name")

    def _infer(self, event: Event, moment: float, among: list[str]) -> str:
        """It takes half of the files, or a file and a word, or two words; and no rival as good."""
        open_then = [each for each in self._candidates if each.since <= moment <= each.until]
        if not open_then or len(event.files) > _SWEEP_FILES:
            return ""
        words = set(terms.of_text(event.summary))
        scores = {
            each.name: each.score(event.files, words) for each in open_then if not among or each.name in among
        }
        needed = max([2, *scores.values()])
        best = [name for name, score in scores.items() if score == needed]
        return best[0] if len(best) == 1 else ""

    @cached_property
    def _origins(self) -> Origins:
        return self._given_origins or Origins(self._db, self._project)

    @cached_property
    def _bound(self) -> dict[str, list[str]]:
        """The workstreams on each branch."""
        found: dict[str, list[str]] = {}
        query = "SELECT branch, name FROM workstreams WHERE project = ?"
        for branch, name in self._db.execute(query, (self._project.id,)):
            found.setdefault(branch, []).append(name)
        return found

    @cached_property
    def _candidates(self) -> list[_Candidate]:
        query = "SELECT name FROM workstreams WHERE project = ? AND closed = ? ORDER BY saved_at DESC LIMIT ?"
        rows = (self._db.execute(query, (self._project.id, closed, _CANDIDATES)) for closed in (False, True))
        found = [workstreams.get(self._db, self._project.id, name) for each in rows for (name,) in each]
        return [_Candidate(self._db, workstream) for workstream in found if workstream]

    @cached_property
    def _made_by_runs(self) -> dict[str, str]:
        query = """SELECT value, name FROM (
            SELECT kind, name, body FROM records WHERE project = ? ORDER BY saved_at DESC LIMIT ?
        ), json_each(CAST(body AS TEXT), '$.data.commits') WHERE kind = 'run'"""
        return dict(self._db.execute(query, (self._project.id, _RECENT_RECORDS)))
