"""What git's history says: commits by path and words, hot files, and files that change together."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from relay.index import commit_queries, relations
from relay.index.activity import Commit, HotFile
from relay.index.store import MAX_COMMITS, RANKED_COMMITS, Index
from relay.index.update import ask
from relay.project import Project

_MIN_TOGETHER = 4
_MIN_SHARE = 0.8


class Companion(NamedTuple):
    path: str
    together: int  # commits that changed both files
    total: int  # commits that changed the file asked about


class Overview(NamedTuple):
    times: list[float]  # of the commits in the period
    latest: list[Commit]  # those that the hot files are counted over
    hot: list[HotFile]
    tests: dict[str, list[str]]  # of each hot file


def commits(
    project: Project,
    *,
    path: str | None = None,
    words: str | None = None,
    since: float = 0,
    limit: int | None = 50,
    sieve: commit_queries.Sieve | None = None,
    build: bool = True,
) -> list[Commit]:
    """The commits that HEAD reaches, newest first.

    `path` is a file, followed through renames, or a folder. Each of `words` must be in the message.
    """

    def question(index: Index) -> list[Commit]:
        return commit_queries.commits(
            index, path=path, words=words or "", since=since, limit=limit, sieve=sieve
        )

    recent_will_do = not (path or words or sieve) and limit is not None and limit <= RANKED_COMMITS
    return ask(
        project, question, build=build, tree=False, depth=RANKED_COMMITS if recent_will_do else MAX_COMMITS
    )


def overview(project: Project, since: float, hot_limit: int) -> Overview:
    def question(index: Index) -> Overview:
        hot = commit_queries.hot_files(index, hot_limit)
        return Overview(
            commit_queries.times(index, since),
            commit_queries.commits(index, limit=commit_queries.HOT_WINDOW),
            hot,
            relations.tests_in(index, [path for path, _ in hot]),
        )

    return ask(project, question, tree=project.is_git, depth=MAX_COMMITS)


def companions(project: Project, paths: Iterable[str], *, build: bool = True) -> dict[str, list[Companion]]:
    """For each path, the files that nearly always changed with it. They may since have been deleted."""
    touched = ask(project, lambda index: index.log.touched, build=build, tree=False)
    counts: dict[str, Counter[str]] = {path: Counter() for path in paths}
    for changed in touched.values():
        for path in counts.keys() & changed:
            counts[path].update(changed)
    return {
        path: [
            Companion(other, together, count[path])
            for other, together in count.most_common()
            if other != path and together >= max(_MIN_TOGETHER, _MIN_SHARE * count[path])
        ]
        for path, count in counts.items()
    }
