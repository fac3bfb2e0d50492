"""Score `relay locate` beside BM25 on "next change" cases.

    python -m benchmarks.locate_quality REPOSITORY[=in-turn|=CASES.json]...

Each cell is hit@1 / hit@5 / MRR. BM25 (bm25s) gets the same advantage as relay: it ranks source, tests
and docs apart, over paths and text with identifiers split.
"""

import functools
import re
import sys
from collections import defaultdict
from pathlib import Path

import bm25s

from benchmarks.locate_cases import LISTS, checked_out, git, label, list_of
from relay import project
from relay.index.locate import locate

DEPTH = 50
MISS = 10**6


class Baseline:
    def __init__(self, clone: Path, name: str) -> None:
        listed = git(clone, "ls-files", "-z").split("\0")
        self.paths = [path for path in listed if list_of(path) == name and (clone / path).is_file()]
        texts = [f"{path} {(clone / path).read_text(errors='replace')}" for path in self.paths]
        self.model = bm25s.BM25()
        if texts:
            self.model.index([tokens(text) for text in texts], show_progress=False)

    def rank(self, query: str) -> list[str]:
        scores = self.model.get_scores(tokens(query) or [""])
        return [self.paths[position] for position in (-scores).argsort(kind="stable")[:DEPTH]]


@functools.lru_cache(maxsize=4_000)  # issues each have a cut of their own, and share most files
def tokens(text: str) -> list[str]:
    found = []
    for word in re.findall(r"\w+", text):
        parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", word)
        found += [*parts, word] if len(parts) > 1 else parts
    return [token for token in map(str.lower, found) if len(token) > 1 and token not in STOP_WORDS]


STOP_WORDS = frozenset(bm25s.stopwords.STOPWORDS_EN)


def position(ranked: list[str], gold: list[str]) -> int:
    return next((number for number, path in enumerate(ranked, 1) if path in gold), MISS)


def cell(ranks: list[int]) -> str:
    figures = (sum(r == 1 for r in ranks), sum(r <= 5 for r in ranks), sum(1 / r for r in ranks))
    return " / ".join(f"{figure / len(ranks):.3f}" for figure in figures)


def row(title: str, pairs: list[tuple[int, int]]) -> str:
    ours, theirs = ([pair[side] for pair in pairs] for side in (0, 1))
    misses = [sum(rank > 5 for rank in ranks) for ranks in (ours, theirs)]
    return f"{title:36}{len(pairs):5}   {cell(ours)}   {cell(theirs)}   {misses[0]:4} : {misses[1]}"


def main(sources: list[str]) -> None:
    totals = defaultdict(list)
    hinted = []
    print(f"{'':36}cases   {'relay':21}   {'BM25':21}   top-5 misses")
    for source in sources:
        results = defaultdict(list)
        for clone, cases in checked_out(source):
            here = project.find(str(clone))
            baselines = {name: Baseline(clone, name) for name in LISTS if any(c.gold[name] for c in cases)}
            for case in cases:
                found = locate(here, case.query, DEPTH, now=case.time)
                asked = [(name, name, case.query, getattr(found, name)) for name in LISTS]
                if case.short:
                    by_subject = locate(here, case.short, DEPTH, now=case.time)
                    asked.append(("files, subject only", "files", case.short, by_subject.files))
                for title, name, query, matches in asked:
                    if gold := case.gold[name]:
                        ours = position([match.path for match in matches], gold)
                        results[title].append((ours, position(baselines[name].rank(query), gold)))
                if case.gold["files"] and found.is_confident:
                    hinted.append(results["files"][-1][0])
        print(row(label(source), results["files"]), flush=True)
        for title, pairs in results.items():
            totals[title] += pairs
    for title, pairs in sorted(totals.items()):
        print(row(f"All: {title}", pairs))
    if hinted:
        print(f"Confident on {len(hinted) / len(totals['files']):.0%} of tasks: {cell(hinted)}")


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
