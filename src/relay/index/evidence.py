"""The first pass of a search: score every file of a list that shares a term with the task."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, islice
from typing import TypeVar

from relay.index import mentions, postings
from relay.index.postings import COMMIT, DEFINES, NAMED, PATH
from relay.index.store import Index
from relay.index.task import Task

_TERMS_USED = 32
_SIMILAR_COMMITS = 20
_LATE_COMMITS, _LATE_DAYS = 100, 30
# BM25F: a term's counts in all fields are summed, each at its own weight, and then saturate together.
_SATURATION = 3.0
_LENGTH_EFFECT = 0.6
_PATH_COUNT = 12.0
_DEFINITION_COUNT = 1.5
_USUAL_HIT_RATE = 0.7
_PROSE_WEIGHT = 0.65  # of a word that is in no path and no definition's name

Scores = dict[int, float]
_Key = TypeVar("_Key")


class Search:
    """One task's postings and history, shared by the three lists."""

    def __init__(self, index: Index, task: Task, now: float) -> None:
        self.index, self.task = index, task
        fields = [field + term for term in task.weights for field in ("", PATH, DEFINES, COMMIT)]
        self.found = postings.read(index, [*fields, *(NAMED + name.lower() for name in task.identifiers)])
        self.named = mentions.resolve(task.mentions, index.tree.paths)
        self.touched = touched = index.log.touched
        self.churn = Counter(chain.from_iterable(touched.values()))
        self.commits = {
            term: [c for c in self.found[COMMIT + term].ids if c in touched] for term in task.weights
        }
        similarity: Scores = defaultdict(float)
        for term, commits in self.commits.items():
            weight = task.weights[term] * idf(len(commits), len(touched))
            for commit in commits:
                similarity[commit] += weight
        # Ties go to the newer commit, whatever order the index learned them in.
        self.similar = best({c: similarity[c] for c in touched if c in similarity}, _SIMILAR_COMMITS)
        # By the clock, not by place in the log: the last commit of a resting project says little.
        query = (
            "SELECT id, abs(? - authored) / 86400.0 FROM commits WHERE id IN (SELECT value FROM json_each(?))"
        )
        ages = index.db.execute(query, [now, json.dumps([*islice(touched, _LATE_COMMITS)])])
        self.late = {commit: days for commit, days in ages if days < _LATE_DAYS}


class Evidence:
    """What a search finds in one list of files. `signals` holds scores by signal and file id."""

    def __init__(self, search: Search, kinds: Iterable[str]) -> None:
        self.search, tree = search, search.index.tree
        self.ids = {tree.paths[doc]: doc for doc, kind in tree.kinds.items() if kind in kinds}
        mean = sum(tree.lengths[doc] for doc in self.ids.values()) / (len(self.ids) or 1) or 1
        self._scale = {
            doc: 1 / (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * tree.lengths[doc] / mean)
            for doc in self.ids.values()
        }
        self._changed: dict[int, list[int]] = {}
        self.counts = {term: self._counts(term) for term in search.task.weights}
        self.weights = best({term: self._weight(term) for term in self.counts}, _TERMS_USED)
        self.norm = math.hypot(*self.weights.values()) or 1
        self.signals: dict[str, Scores] = defaultdict(lambda: defaultdict(float))
        for term, weight in self.weights.items():
            self._add_term(term, weight)
        self._add_names()
        for commit, similarity in search.similar.items():
            changed = self._changed_by(commit)
            for doc in changed:
                self.signals["similar commits"][doc] += similarity**2 / len(changed) ** 0.5
        self.signals["similar commits"] = scaled(self.signals["similar commits"])
        self._add_late_commits()

    def _counts(self, term: str) -> dict[int, int]:
        found, scale = self.search.found[term], self._scale
        return {doc: count for doc, count in zip(found.ids, found.counts, strict=True) if doc in scale}

    def _changed_by(self, commit: int) -> list[int]:
        if commit not in self._changed:
            self._changed[commit] = [
                self.ids[path] for path in self.search.touched[commit] if path in self.ids
            ]
        return self._changed[commit]

    def _weight(self, term: str) -> float:
        """Rare words count most, and history says which of this project's words point at code."""
        search, counts = self.search, self.counts[term]
        docs = self._scale.keys()
        in_a_path = not docs.isdisjoint(search.found[PATH + term].ids)
        if not counts and not in_a_path:
            return 0
        is_code = (
            in_a_path or term in search.task.code or not docs.isdisjoint(search.found[DEFINES + term].ids)
        )
        commits = search.commits[term]
        sample = [changed for commit in commits[:60] if (changed := self._changed_by(commit))]
        hits = sum(not counts.keys().isdisjoint(changed) for changed in sample)
        hit_rate = (hits + 3 * _USUAL_HIT_RATE) / (len(sample) + 3)
        novelty = idf(len(commits), len(search.touched)) / idf(0, len(search.touched))
        trust = (hit_rate / _USUAL_HIT_RATE * novelty) ** 0.5 * (1 if is_code else _PROSE_WEIGHT)
        return float(search.task.weights[term] * trust * idf(len(counts), len(self.ids)))

    def _add_term(self, term: str, weight: float) -> None:
        search, scale, paths = self.search, self._scale, self.search.index.tree.paths
        total = defaultdict(float, {doc: count * scale[doc] for doc, count in self.counts[term].items()})
        for doc in scale.keys() & search.found[PATH + term].ids:
            total[doc] += _PATH_COUNT
        for doc, count in self._counts(DEFINES + term).items():
            total[doc] += _DEFINITION_COUNT * count**0.5
        for changed in map(self._changed_by, search.commits[term]):
            for doc in changed:
                total[doc] += (len(changed) * (0.5 + search.churn[paths[doc]] / 40)) ** -0.5
        scores, share = self.signals["text"], weight / self.norm
        for doc, amount in total.items():
            scores[doc] += share * amount / (amount + _SATURATION)

    def _add_late_commits(self) -> None:
        """Work goes on where it was last. That lifts a file which matches, and brings in no other."""
        lately = self.signals["changed lately"]
        for commit, days in self.search.late.items():
            score = 1 / (1 + days) / len(self.search.touched[commit]) ** 0.5
            for doc in self.signals["text"].keys() & self._changed_by(commit):
                lately[doc] = max(lately[doc], score)

    def _add_names(self) -> None:
        search, defines = self.search, self.signals["defines a name"]
        for name in search.task.identifiers:
            docs = self._counts(NAMED + name.lower())
            for doc in docs:
                defines[doc] = min(1.5, defines[doc] + 1 / len(docs))
        for name, scores in (("file named", search.named.files), ("module named", search.named.modules)):
            self.signals[name] = {doc: score for doc, score in scores.items() if doc in self._scale}


def idf(holding: int, total: int) -> float:
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


def scaled(scores: Scores) -> Scores:
    top = max(scores.values(), default=0)
    return {doc: score / top for doc, score in scores.items()} if top else {}


def best(scores: Mapping[_Key, float], count: int) -> dict[_Key, float]:
    return {
        key: scores[key]
        for key in sorted(scores, key=scores.__getitem__, reverse=True)[:count]
        if scores[key]
    }
