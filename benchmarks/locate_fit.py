"""Fit the weights in relay/index/weights.py, and show what each signal adds.

    python -m benchmarks.locate_fit REPOSITORY[=in-turn|=CASES.json]...

Figures are cross-validated: each repository is scored with weights fitted on the others. A signal is
left out of the final weighing only; it may still help to choose the candidates.
"""

import json
import sys
import time
from typing import NamedTuple

import numpy as np

from benchmarks.locate_cases import LISTS, Case, checked_out
from benchmarks.locate_quality import MISS, cell
from relay import project
from relay.index import rank, task, update, weights
from relay.index.evidence import Search
from relay.index.locate import CONFIDENT, confidence_signals
from relay.index.store import Index

# Cases name no paths and change only code, so they cannot say what these two are worth.
FIXED = {name: weights.SOURCE[name] for name in ("file named", "not code")}
SHRINK = 0.001
WIDTH = rank.SOURCE_CANDIDATES
# Model-written prompts that are about no file, to teach the confidence when to keep quiet.
SMALL_TALK = """thanks, that works|go on|yes please do that|commit this and push|run the tests again|undo that
|what did you just change?|explain that in more detail|looks good to me, continue with the next step|hello
|why did that fail?|try again|write a summary of what we did today|open a pull request for this branch
|what time is it in Tokyo?|no, use the other approach|can you make it shorter|what does this project do?
|stop and wait for me|I am back, where were we?|is everything finished now?
|rebase onto main and fix conflicts"""


class Sample(NamedTuple):
    group: str
    list: str
    signals: list[dict[str, float]]  # of each candidate, best first
    gold: list[bool]
    confidence: dict[str, float]


def samples_of(index: Index, group: str, cases: list[Case]) -> list[Sample]:
    chatter = SMALL_TALK.split("|") if len(cases) > 10 else []
    asked = [(text, case.gold, case.time) for case in cases for text in (case.query, case.short) if text]
    found = []
    for text, gold, then in asked + [(text, {"files": [""]}, 0) for text in chatter]:
        search = Search(index, task.parse(text), then or time.time())
        for name, ranking in zip(LISTS, rank.rank(search), strict=True):
            if gold.get(name):
                signals = [
                    {s: ranking.signals[s].get(doc, 0) for s in ranking.signals} for doc in ranking.chances
                ]
                hits = [index.tree.paths[doc] in gold[name] for doc in ranking.chances]
                kind = "talk" if text in chatter else name
                found.append(Sample(group, kind, signals, hits, confidence_signals(ranking)))
    return found


class Table:
    """Samples as arrays, padded to one width."""

    def __init__(self, samples: list[Sample], names: list[str]) -> None:
        self.names, self.groups = names, np.array([sample.group for sample in samples])
        self.values = np.zeros((len(samples), WIDTH, len(names)))
        self.gold, self.offset = np.zeros((len(samples), WIDTH)), np.full((len(samples), WIDTH), -1e9)
        for row, sample in enumerate(samples):
            for column, signals in enumerate(sample.signals):
                self.values[row, column] = [signals.get(name, 0) for name in names]
                self.offset[row, column] = sum(weight * signals[name] for name, weight in FIXED.items())
                self.gold[row, column] = sample.gold[column]

    def fit(self, rows: np.ndarray, without: str = "") -> np.ndarray:
        rows = rows & self.gold.any(1)
        values = self.values[rows] * [name != without for name in self.names]
        return softmax_fit(values, self.offset[rows], self.gold[rows] / self.gold[rows].sum(1, keepdims=True))

    def cross_validate(self, without: str = "") -> list[int]:
        scores = self.offset.copy()
        for group in set(self.groups):
            held = self.groups == group
            scores[held] += self.values[held] @ self.fit(~held, without)
        ordered = np.take_along_axis(self.gold, np.argsort(-scores, 1), 1)
        return np.where(ordered.any(1), ordered.argmax(1) + 1, MISS).tolist()


def softmax_fit(values: np.ndarray, offset: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Newton's method on the cross-entropy, halving any step that does not help."""

    def log_chances(fitted: np.ndarray) -> np.ndarray:
        scores = values @ fitted + offset
        return scores - np.logaddexp.reduce(scores, 1, keepdims=True)

    def loss(fitted: np.ndarray) -> float:
        return -(log_chances(fitted) * target).sum(1).mean() + SHRINK / 2 * fitted @ fitted

    flat, fitted = values.reshape(-1, values.shape[2]), np.zeros(values.shape[2])
    for _ in range(8):
        chances = np.exp(log_chances(fitted))
        means = np.einsum("ij,ijk->ik", chances, values)
        slope = (chances - target).ravel() @ flat / len(values) + SHRINK * fitted
        curve = ((flat * chances.reshape(-1, 1)).T @ flat - means.T @ means) / len(values)
        step = np.linalg.solve(curve + SHRINK * np.eye(len(fitted)), slope)
        while loss(fitted - step) > loss(fitted) + 1e-9:
            step /= 2
        fitted -= step
    return fitted


def show(title: str, names: list[str], fitted: np.ndarray, fixed: dict[str, float]) -> None:
    print(title, "=", json.dumps(fixed | dict(zip(names, fitted.round(2).tolist(), strict=True))))


def report_ranking(title: str, samples: list[Sample]) -> None:
    table = Table(samples, [name for name in getattr(weights, title) if name not in FIXED])
    fixed = {name: weight for name, weight in FIXED.items() if name in getattr(weights, title)}
    show(title, table.names, table.fit(np.full(len(samples), True)), fixed)
    print(f"  {'all signals':26}{cell(table.cross_validate())}   ({len(samples)} tasks)")
    for name in table.names:
        print(f"  without {name:18}{cell(table.cross_validate(name))}")


def report_confidence(samples: list[Sample]) -> None:
    """Logistic regression is a softmax over two choices. It needs the ranking weights to be current."""
    names = list(weights.CONFIDENCE)
    values = np.array([[[s.confidence[name] for name in names], [0] * len(names)] for s in samples])
    right = np.array([any(sample.gold[:5]) for sample in samples])
    fitted = softmax_fit(values, np.zeros((len(samples), 2)), np.stack([right, ~right], 1).astype(float))
    show("CONFIDENCE", names, fitted, {})
    speaks = 1 / (1 + np.exp(-values[:, 0] @ fitted)) >= CONFIDENT
    talk = np.array([sample.list == "talk" for sample in samples])
    print(f"  speaks on {speaks[~talk].mean():.0%} of tasks, with hit@5 {right[speaks & ~talk].mean():.3f},")
    print(f"  and on {speaks[talk].mean():.0%} of small talk")


def report(samples: list[Sample]) -> None:
    report_ranking("SOURCE", [sample for sample in samples if sample.list == "files"])
    report_ranking("TESTS_AND_DOCS", [sample for sample in samples if sample.list in ("tests", "docs")])
    report_confidence([sample for sample in samples if sample.list in ("files", "talk") and sample.signals])


def main(sources: list[str]) -> None:
    samples = []
    for source in sources:
        group = source.partition("=")[0]
        for clone, cases in checked_out(source):
            here = project.find(str(clone))
            samples += update.ask(here, lambda index: samples_of(index, group, cases))  # noqa: B023
    report(samples)


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
