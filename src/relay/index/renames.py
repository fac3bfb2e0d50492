"""Going back through the commits of an open index, and following a file through its renames."""

import json
import os
from collections.abc import Collection, Iterator
from typing import Any

from relay.git import command as git
from relay.index import store
from relay.index.activity import Commit
from relay.index.store import Index

_BATCH = 1_000  # commits


def matching(
    index: Index, ids: list[int], path: str, conditions: list[str], values: list[object]
) -> Iterator[Commit]:
    """At a rename of the file, the search goes on under its old name."""
    has_path = path not in ("", ".")
    conditions = conditions + ["instr(files, ?) AND (instr(files, ?) OR instr(files, ?))"] * has_path
    query = f"""SELECT commits.id, lineage, time, author, subject, files, authored, renames
        FROM json_each(?) AS wanted CROSS JOIN commits ON commits.id = wanted.value
        WHERE {" AND ".join(conditions)}"""
    listed, latest = set(), ids
    while True:
        # The first test turns most commits away, in one pass over their files instead of two.
        places = [os.fsencode(f"\0{path}{end}") for end in ("", "\0", "/")] * has_path
        former = oldest = None
        for id_, lineage, time, author, subject, files, authored, renames in _rows(
            index, query, latest, [*values, *places]
        ):
            paths = os.fsdecode(files).split("\0")[1:-1]
            oldest = Commit(lineage.partition(" ")[0], time, author, subject, paths, authored)
            if id_ not in listed:
                listed.add(id_)
                yield oldest
            moves = store.unpack(renames) if renames and has_path else {}
            if former := next((old for old, new in moves.items() if new == path), None):
                break
        if not former and oldest and " " in lineage and path in oldest.files:
            former = _edited_from(index.root, oldest, path, moves)
        if not (former and oldest):
            return
        path, latest = former, _without_descendants(index, latest, id_, oldest.hash)


def _rows(index: Index, query: str, ids: list[int], values: list[object]) -> Iterator[Any]:
    """In batches: a cursor looks for its next row before it gives one, which can take the rest of history."""
    for start in range(0, len(ids), _BATCH):
        yield from index.db.execute(query, [json.dumps(ids[start : start + _BATCH]), *values])


def _edited_from(root: str, first: Commit, path: str, known: Collection[str]) -> str | None:
    """The index knows only exact renames. git is asked about a file that began as another one vanished."""
    others = (each for each in first.files if each != path and each not in known)
    if all(os.path.lexists(os.path.join(root, each)) for each in others):
        return None
    offline = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}  # a partial clone may lack the blobs
    options = "-r -z -M --diff-filter=R --name-status --no-commit-id"
    answer = git.attempt(root, "diff-tree", *options.split(), first.hash, env=offline)
    fields = os.fsdecode(answer.stdout).split("\0")
    return dict(zip(fields[2::3], fields[1::3], strict=False)).get(path)


def _without_descendants(index: Index, ids: list[int], id_: int, commit: str) -> list[int]:
    """A branch that had not seen a rename goes on using the old name, so newer commits can count too."""
    position = ids.index(id_)
    newer_ids = ids[:position][::-1]
    query = """SELECT group_concat(lineage) FROM json_each(?) AS wanted
        CROSS JOIN commits ON commits.id = wanted.value"""
    (lineages,) = index.db.execute(query, [json.dumps(newer_ids)]).fetchone()  # quicker than a row for each
    descendants, beside = {commit}, []
    for newer, lineage in zip(newer_ids, (lineages or "").split(","), strict=False):
        own, *parents = lineage.split()
        if descendants.isdisjoint(parents):
            beside.append(newer)
        else:
            descendants.add(own)
    return beside[::-1] + ids[position + 1 :]
