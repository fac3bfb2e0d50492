"""Which files will this task touch, and which symbols in them?"""

import math
import time
from bisect import bisect_right
from collections import defaultdict
from functools import cache
from itertools import islice
from typing import NamedTuple

from relay.index import rank, task, terms, worktree
from relay.index.evidence import Evidence, Scores, Search, best
from relay.index.postings import DEFINES, NAMED, PATH
from relay.index.rank import Ranking
from relay.index.store import Index
from relay.index.symbol import Symbol
from relay.index.update import ask
from relay.index.weights import CONFIDENCE
from relay.project import Project
from relay.text import clip

CONFIDENT = 0.8
_FULL_STRENGTH = 1.8  # past a few words, a longer task matches more without being any clearer
_SYMBOLS_SHOWN = 3
_WORDS_SHOWN = 4


class Match(NamedTuple):
    path: str
    score: float  # its share of its list's chances, from 0 to 1
    why: str
    symbols: list[Symbol]


class Located(NamedTuple):
    files: list[Match]
    tests: list[Match]
    docs: list[Match]
    confidence: float  # the estimated chance that the first five files hold one that will change

    @property
    def is_confident(self) -> bool:
        """Whether the files are worth offering to someone who did not ask."""
        return self.confidence >= CONFIDENT


def locate(project: Project, text: str, limit: int = 10, *, build: bool = True, now: float = 0) -> Located:
    """With `build=False`, for hooks, the index is used as it stands; changed files then list no symbols.

    `now` is for a task of the past.
    """

    def question(index: Index) -> Located:
        rankings = rank.rank(Search(index, task.parse(text), now or time.time()))
        files, tests, docs = (_matches(ranking, limit) for ranking in rankings)
        if not build:
            files, tests, docs = (_still_true(index, matches) for matches in (files, tests, docs))
        return Located(files, tests, docs, round(_confidence(rankings[0]), 3) if files else 0)

    return ask(project, question, build=build)


def _confidence(ranking: Ranking) -> float:
    """A file that the task names outright needs no words in common with it."""
    odds = sum(CONFIDENCE[name] * value for name, value in confidence_signals(ranking).items())
    top, chance = next(iter(ranking.chances.items()))
    return max(1 / (1 + math.exp(-odds)), chance * ranking.signals["file named"].get(top, 0))


def confidence_signals(ranking: Ranking) -> dict[str, float]:
    """A lead over the other files is not enough: in small talk, one stray match leads by far."""
    if not ranking.chances:
        return {}
    evidence, top = ranking.evidence, next(iter(ranking.chances))
    search, signals = evidence.search, ranking.signals
    words = {term: weight for term, weight in search.task.weights.items() if term in search.task.spellings}
    matched = sum(weight for term, weight in words.items() if top in evidence.counts[term])
    return {
        "base": 1,
        "lead": sum(islice(ranking.chances.values(), 3)),
        "strength": min(_FULL_STRENGTH, math.log1p(matched)),
        "known": matched / (sum(words.values()) or 1),
        "named": max(
            signals[name].get(top, 0)
            for name in ("file named", "module named", "defines a name", "file name")
        ),
    }


def _matches(ranking: Ranking, limit: int) -> list[Match]:
    paths = ranking.evidence.search.index.tree.paths
    matches = []
    for doc in [*ranking.chances, *ranking.also_ran][:limit]:
        symbols = _relevant_symbols(ranking.evidence, doc)
        matches.append(Match(paths[doc], round(ranking.chances.get(doc, 0), 4), _why(ranking, doc), symbols))
    return matches


def _still_true(index: Index, matches: list[Match]) -> list[Match]:
    now = worktree.stamps(index.root, (match.path for match in matches))
    return [
        match if now[match.path] == abs(index.tree.stamps[match.path]) else match._replace(symbols=[])
        for match in matches
        if match.path in now
    ]


def _relevant_symbols(evidence: Evidence, doc: int) -> list[Symbol]:
    search = evidence.search
    symbols = search.index.symbols(doc)
    starts = [symbol.line for symbol in symbols]

    @cache
    def around(line: int) -> int:
        """The position of the innermost symbol that holds a line, or -1."""
        position = bisect_right(starts, line) - 1
        while position >= 0 and symbols[position].end_line < line:
            position -= 1
        return position

    scores: Scores = defaultdict(float)
    for term, weight in islice(evidence.weights.items(), 8) if symbols else ():
        for position in {around(line) for line in search.found[term].lines(doc)[:20]}:
            scores[position] += weight / evidence.norm
        for position in {around(line) for line in search.found[DEFINES + term].lines(doc)[:200]}:
            scores[position] += weight / evidence.norm
    for name in search.task.identifiers:
        for line in search.found[NAMED + name.lower()].lines(doc):
            scores[around(line)] += 1
    for depth, line in enumerate(search.named.lines.get(doc, ())):
        scores[around(line)] += 10 / (depth + 1)
    scores.pop(-1, None)
    top = max(scores.values(), default=0)
    return [symbols[position] for position, score in best(scores, _SYMBOLS_SHOWN).items() if score >= top / 2]


def _why(ranking: Ranking, doc: int) -> str:
    evidence, search = ranking.evidence, ranking.evidence.search
    path = search.index.tree.paths[doc]
    reasons = []
    if lines := search.named.lines.get(doc):
        reasons.append(f"the task points at line {lines[0]}")
    elif doc in search.named.files or doc in search.named.modules:
        reasons.append("named in the task")
    if defined := [name for name in search.task.identifiers if search.found[NAMED + name.lower()].lines(doc)]:
        reasons.append(f"defines {', '.join(defined[:_WORDS_SHOWN])}")
    spellings = search.task.spellings
    in_path = [spellings[t] for t in evidence.weights if t in spellings and search.found[PATH + t].lines(doc)]
    in_text = [spellings[t] for t in evidence.weights if t in spellings and doc in evidence.counts[t]]
    said = set(defined)
    for label, words in (("path has", in_path), ("mentions", in_text)):
        covered = said | {part for word in (*said, *words) for part in terms.parts(word) if part != word}
        if new := [word for word in words if word not in covered][:_WORDS_SHOWN]:
            reasons.append(f"{label} {', '.join(new)}")
            said.update(new)
    if ranking.signals["namesake"].get(doc, 0) >= 0.3:
        is_source = search.index.tree.kinds[doc] in ("source", "other")
        reasons.append("its test matches" if is_source else "named after a likely file")
    if ranking.signals["changed lately"].get(doc, 0) >= 0.4:
        reasons.append("changed lately")
    commits = [*islice(search.similar, 5 if reasons else None)]
    if commit := next((commit for commit in commits if path in search.touched[commit]), None):
        (subject,) = search.index.db.execute("SELECT subject FROM commits WHERE id = ?", [commit]).fetchone()
        reasons.append(f'changed by "{clip(subject, 60)}"')
    return "; ".join(reasons[:3]) or "loosely related"
