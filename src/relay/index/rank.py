"""The second pass of a search: look closely at the best files of each list, and weigh every signal."""

import math
import re
from collections import defaultdict
from typing import NamedTuple

from relay.index import kinds, terms
from relay.index.evidence import Evidence, Scores, Search, best, scaled
from relay.index.weights import FIRST_PASS, SOURCE, TESTS_AND_DOCS

SOURCE_CANDIDATES = 50
_OTHER_CANDIDATES = 15
_NAMESAKES = 5
_MAIN_LANGUAGE_SHARE = 0.15
_PERIPHERY = r"(?:^|/)(?:docs?|examples?|samples?|bench\w*|scripts?|tools|extras|\.\w+)/"
_LIBRARY_COPY = r"-\d+\.\d+\.\d+\.js$"  # like jquery-3.5.1.js


class Ranking(NamedTuple):
    evidence: Evidence
    signals: dict[str, Scores]
    chances: Scores  # that each file is the one to change, best first; they add up to 1
    also_ran: list[int]


def rank(search: Search) -> tuple[Ranking, Ranking, Ranking]:
    """Source, tests and docs. They are ranked apart, because a task may be about any of them."""
    source, tests, docs = (Evidence(search, kind) for kind in (("source", "other"), ("test",), ("doc",)))
    files = _rank(source, SOURCE, SOURCE_CANDIDATES, _namesakes(source, scaled(tests.signals["text"])))
    return (
        files,
        _rank(tests, TESTS_AND_DOCS, _OTHER_CANDIDATES, _namesakes(tests, files.chances)),
        _rank(docs, TESTS_AND_DOCS, _OTHER_CANDIDATES, _namesakes(docs, files.chances)),
    )


def _rank(evidence: Evidence, weights: dict[str, float], count: int, namesakes: Scores) -> Ranking:
    evidence.signals["namesake"] = namesakes
    order = _first_pass(evidence)
    candidates = order[:count]
    signals = defaultdict(
        dict, evidence.signals | _closeness(evidence, candidates) | _standing(evidence, candidates)
    )
    scores = {
        doc: sum(weight * signals[name].get(doc, 0) for name, weight in weights.items()) for doc in candidates
    }
    top = max(scores.values(), default=0)
    odds = {doc: math.exp(score - top) for doc, score in scores.items()}
    total = sum(odds.values())
    return Ranking(
        evidence, signals, best({doc: each / total for doc, each in odds.items()}, count), order[count:]
    )


def _first_pass(evidence: Evidence) -> list[int]:
    tree, churn = evidence.search.index.tree, evidence.search.churn
    scores: Scores = defaultdict(float)
    for name, weight in FIRST_PASS.items():
        for doc, score in (
            scaled(evidence.signals[name]) if name == "text" else evidence.signals[name]
        ).items():
            scores[doc] += weight * score
    for doc in scores:
        scores[doc] += 0.3 * math.log1p(churn.get(tree.paths[doc], 0)) + 0.2 * math.log1p(tree.lengths[doc])
        scores[doc] -= 2.5 * (tree.kinds[doc] == "other")
    return sorted(sorted(scores, key=tree.paths.__getitem__), key=scores.__getitem__, reverse=True)


def _namesakes(evidence: Evidence, elsewhere: Scores) -> Scores:
    """Pass the scores of another list's best files on to those of the same name in this one."""
    found: Scores = {}
    paths = evidence.search.index.tree.paths
    stems = {doc: kinds.stem(paths[doc]) for doc in best(elsewhere, _NAMESAKES)}
    by_stem = kinds.by_stem(list(evidence.ids), set(stems.values()))
    for other, stem in stems.items():
        for path in by_stem[stem]:
            found.setdefault(evidence.ids[path], elsewhere[other])
    return found


def _closeness(evidence: Evidence, candidates: list[int]) -> dict[str, Scores]:
    """How near to each other the task's terms stand in each file."""
    search, weights = evidence.search, evidence.weights
    pairs = [
        (a, b, min(weights[a], weights[b])) for a, b in search.task.pairs if a in weights and b in weights
    ]
    found: dict[str, Scores] = {"best line": {}, "phrases": {}}
    for doc in candidates:
        lines = {term: set(search.found[term].lines(doc)) for term in weights if doc in evidence.counts[term]}
        by_line: Scores = defaultdict(float)
        for term, numbers in lines.items():
            for number in numbers:
                by_line[number] += weights[term]
        shared = [(weight, len(lines[a] & lines[b])) for a, b, weight in pairs if a in lines and b in lines]
        found["best line"][doc] = max(by_line.values(), default=0)
        found["phrases"][doc] = sum(weight * count / (count + 1) for weight, count in shared)
    return {name: scaled(scores) for name, scores in found.items()}


def _standing(evidence: Evidence, candidates: list[int]) -> dict[str, Scores]:
    """What a file's name, place and size say."""
    search, tree = evidence.search, evidence.search.index.tree
    found: dict[str, Scores] = defaultdict(dict)
    for doc in candidates:
        path = tree.paths[doc]
        is_other = tree.kinds[doc] == "other" or bool(re.search(_LIBRARY_COPY, path))
        is_minor = tree.kinds[doc] == "source" and _is_minor_language(evidence, path)
        facts = {
            "file name": min(1, search.task.weights.get(terms.stem(kinds.stem(path)), 0)),
            "folder name": min(1, search.task.weights.get(_folder_term(path), 0)),
            "scope": bool(search.task.scope) and search.task.scope in path.lower(),
            "size": math.log1p(tree.lengths[doc]) / 5,
            "not code": is_other,
            "side code": not is_other and (is_minor or bool(re.search(_PERIPHERY, path))),
        }
        for name, value in facts.items():
            found[name][doc] = float(value)
    return found


def _folder_term(path: str) -> str:
    found = terms.of_text(path.rpartition("/")[0].rpartition("/")[2])
    return found[-1] if found else ""


def _is_minor_language(evidence: Evidence, path: str) -> bool:
    """A shell script in a Go project is rarely the task; a Swift file in a Swift project is."""
    extension = path[path.rfind(".") :]
    if kinds.language(path):
        return False
    return sum(other.endswith(extension) for other in evidence.ids) < _MAIN_LANGUAGE_SHARE * len(evidence.ids)
