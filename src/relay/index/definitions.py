"""Look symbols up by name, in the working tree as it is now."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from relay.index import postings
from relay.index.store import Index
from relay.index.symbol import Symbol
from relay.index.update import ask
from relay.project import Project
from relay.text import encodable

_QUALIFIER = re.compile(r"\.|::|#|->|\\")


class Definition(NamedTuple):
    path: str
    symbol: Symbol


def find(project: Project, name: str = "", *, build: bool = True) -> list[Definition]:
    """Definitions called `name` or `Parent.name`; failing that, those whose names contain it.

    Letter case decides only the order. With no name, every definition.
    """
    name = encodable(name).strip().removesuffix("()")

    def question(index: Index) -> list[Definition]:
        if not name:
            return _in_files(index, index.tree.paths)
        found = _exactly(index, name) or _containing(index, name.lower())
        in_tests = {path for doc, path in index.tree.paths.items() if index.tree.kinds[doc] == "test"}
        return sorted(found, key=lambda each: (not name.endswith(each.symbol.name), each.path in in_tests))

    return ask(project, question, build=build)


def _exactly(index: Index, name: str) -> list[Definition]:
    *qualifiers, leaf = [name.lower()] if "/" in name else _QUALIFIER.split(name.lower())
    found = _named(index, [postings.NAMED + leaf])
    if not qualifiers:
        return found
    members = [each for each in found if each.symbol.parent.lower() == qualifiers[-1]]
    return members or [each for each in found if qualifiers[-1] in re.split("[/.]", each.path.lower())]


def _containing(index: Index, text: str) -> list[Definition]:
    found = _named(index, postings.terms_containing(index, postings.NAMED, text))
    *qualifiers, leaf = _QUALIFIER.split(text)
    if found or not qualifiers or not qualifiers[-1] or "/" in text:
        return found
    members = _named(index, postings.terms_containing(index, postings.NAMED, leaf)) if leaf else []
    return [each for each in members if each.symbol.parent.lower() == qualifiers[-1]]


def _named(index: Index, name_terms: list[str]) -> list[Definition]:
    found = postings.read(index, name_terms)
    docs = {doc for each in found.values() for doc in each.ids if doc in index.tree.paths}
    return [each for each in _in_files(index, docs) if postings.NAMED + each.symbol.name.lower() in found]


def _in_files(index: Index, docs: Iterable[int]) -> list[Definition]:
    paths = index.tree.paths
    return [
        Definition(paths[doc], s) for doc in sorted(docs, key=paths.__getitem__) for s in index.symbols(doc)
    ]
