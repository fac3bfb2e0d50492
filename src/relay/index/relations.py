"""How files depend on each other: who imports a file, and what tests it."""

from collections.abc import Iterable

from relay.index import imports, kinds, postings
from relay.index.store import Index
from relay.index.update import ask
from relay.project import Project


def dependents(project: Project, paths: Iterable[str], *, build: bool = True) -> dict[str, list[str]]:
    """For each path, the files that import it, tests included. In Go and C#, its package."""
    wanted = list(paths)
    return ask(project, lambda index: {path: _importers(index, path) for path in wanted}, build=build)


def tests_of(project: Project, paths: Iterable[str], *, build: bool = True) -> dict[str, list[str]]:
    """For each path, the tests named after it, then those that import it. Rust's may be in the file."""
    wanted = list(paths)
    return ask(project, lambda index: tests_in(index, wanted), build=build)


def tests_in(index: Index, paths: list[str]) -> dict[str, list[str]]:
    tests = [path for doc, path in index.tree.paths.items() if index.tree.kinds[doc] == "test"]
    by_stem = kinds.by_stem(tests, set(map(kinds.stem, paths)))
    return {
        path: _tests(index, path, sorted(filter(kinds.is_code, by_stem[kinds.stem(path)]))) for path in paths
    }


def _importers(index: Index, path: str) -> list[str]:
    keys = imports.keys_offered(index.root, path, index.tree.stamps)
    found = postings.read(index, (postings.IMPORTS + key for key in keys))
    importers = {index.tree.paths.get(doc, path) for each in found.values() for doc in each.ids}
    return sorted(importers - {path})


def _tests(index: Index, path: str, namesakes: list[str]) -> list[str]:
    language = kinds.language(path)
    if language == "go":  # a Go test sits beside its file; one that imports the package tests something else
        return [test for test in namesakes if test.rpartition("/")[0] == path.rpartition("/")[0]]
    found = namesakes + [other for other in _importers(index, path) if kinds.kind(other) == "test"]
    if language == "rust":
        (with_tests,) = postings.read(index, [postings.NAMED + "tests"]).values()
        found += [path for doc in with_tests.ids if index.tree.paths.get(doc) == path]
    return list(dict.fromkeys(found))
