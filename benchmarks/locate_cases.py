"""Build "next change" cases from a git repository: the tree at a cut, and what later commits edited.

Files are sorted into lists by the plain rules here, not by relay's, so relay does not mark its own work.
"""

import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

LISTS = ("files", "tests", "docs")
IN_TURN = "in-turn"
_CODE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|java|rb|c|h|cc|cpp|hpp|cs|php)$")
_TEST = re.compile(r"(^|/)(tests?|specs?|__tests__|testdata)/|(^|/)test_|[._](test|spec)\.|Tests?\.\w+$")
_DOC = re.compile(r"\.(md|rst|adoc|markdown)$")
_CHANGELOG = re.compile(r"change|history|news|release|authors", re.IGNORECASE)
_CHORE = re.compile(r"^(merge|revert|release|bump|v?\d+\.\d+)|\(deps|\(release|\[pre-commit", re.IGNORECASE)
_GIVEAWAY = re.compile(
    r"https?://\S+|^[\w-]+-by:.*$|\(#\d+\)|\S*\w\.(py|[cm]?[jt]sx?|go|rs|java|rb|c|h|cpp|cs|php|md|rst)\b\S*",
    re.IGNORECASE | re.MULTILINE,
)


class Case(NamedTuple):
    cut: str
    query: str
    short: str
    gold: dict[str, list[str]]  # by list; empty where the commit changed none, or more than five
    time: float = 0  # when the task is set, if not today


def git(repository: Path, *args: str) -> str:
    return subprocess.check_output(["git", "-C", repository, *args]).decode(errors="replace")


def list_of(path: str) -> str | None:
    if _CODE.search(path):
        return "tests" if _TEST.search(path) else "files"
    return "docs" if _DOC.search(path) and not _TEST.search(path) and not _CHANGELOG.search(path) else None


def from_history(repository: Path, count: int = 150, *, in_turn: bool = False) -> list[Case]:
    """Move the cut back until the commits after it give `count` cases, or half the history is used.

    With `in_turn`, each of those commits is asked about as its author met it: at its parent, on its day.
    """
    line = git(repository, "rev-list", "--first-parent", "HEAD").split()
    cases: list[Case] = []
    for cut in line[min(50, len(line) // 2) : len(line) // 2 + 1 : 50]:
        cases = list(_after(repository, cut))
        if sum(bool(case.gold["files"]) for case in cases) >= count:
            break
    return list(_after(repository, cut, in_turn=True)) if cases and in_turn else cases


def from_file(repository: Path, path: Path) -> list[Case]:
    """Read `{"cut", "cases": [{"query", "short", "gold"}]}`. A case may have a cut of its own."""
    saved = json.loads(path.read_text(encoding="utf-8-sig"))
    cases = []
    for case in saved["cases"]:
        cut = case.get("cut") or saved["cut"]
        gold = {"tests": [], "docs": []}
        if re.fullmatch(r"[0-9a-f]{40}", case.get("id", "")):
            gold = _gold(repository, case["id"], _tree(repository, cut))
        cases.append(Case(cut, case["query"], case.get("short", ""), {**gold, "files": case["gold"]}))
    return cases


def checked_out(source: str) -> Iterator[tuple[Path, list[Case]]]:
    """For `REPOSITORY`, `REPOSITORY=in-turn` or `REPOSITORY=CASES.json`: each cut in a clone, with its cases.

    relay reads history from HEAD, so checking out a cut hides every later commit.
    """
    name, _, saved = source.partition("=")
    repository = Path(name)
    if saved in ("", IN_TURN):
        cases = from_history(repository, in_turn=bool(saved))
    else:
        cases = from_file(repository, Path(saved))
    with scratch_clone(repository) as clone:
        for cut in dict.fromkeys(case.cut for case in cases):
            git(clone, "checkout", "--quiet", "--detach", cut)
            yield clone, [case for case in cases if case.cut == cut]


@contextmanager
def scratch_clone(repository: Path) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        git(repository, "clone", "--quiet", "--shared", "--no-checkout", ".", folder)
        yield Path(folder)


def label(source: str) -> str:
    path = Path(source.removesuffix(f"={IN_TURN}").rpartition("=")[2]).resolve()
    return (path.parent if path.name in ("repo", ".git") else path).name.removesuffix(".json")


def _after(repository: Path, cut: str, *, in_turn: bool = False) -> Iterator[Case]:
    tree = _tree(repository, cut)
    log = git(repository, "log", "-z", "--no-merges", "--reverse", "--format=%H,%P,%at,%B", f"{cut}..HEAD")
    for entry in log.split("\0")[:-1]:
        commit, parent, authored, message = entry.split(",", 3)
        query = _GIVEAWAY.sub("", message).strip()
        short = re.sub(r"^\S+: ", "", query.partition("\n")[0])
        if len(short.split()) >= 3 and not _CHORE.search(query.partition("\n")[0]):
            if in_turn and parent:
                gold = _gold(repository, commit, _tree(repository, parent))
                case = Case(parent, query, short, gold, int(authored))
            else:
                case = Case(cut, query, short, _gold(repository, commit, tree))
            if any(case.gold.values()):
                yield case


def _tree(repository: Path, cut: str) -> set[str]:
    return set(git(repository, "ls-tree", "-rz", "--name-only", cut).split("\0"))


def _gold(repository: Path, commit: str, tree: set[str]) -> dict[str, list[str]]:
    changed = git(repository, "diff-tree", "-r", "-z", "--no-commit-id", "--name-only", commit).split("\0")
    by_list = {name: [path for path in changed if list_of(path) == name] for name in LISTS}
    return {
        name: [p for p in paths if p in tree] if len(paths) <= 5 else [] for name, paths in by_list.items()
    }
