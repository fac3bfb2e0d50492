"""Questions about the commits in an open index."""

import json
import os
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from relay.git import command as git
from relay.index import store, terms
from relay.index.activity import Commit, HotFile
from relay.index.store import Index

HOT_WINDOW = 200  # commits
_SIEVE = """(substr(lineage, 1, instr(lineage || ' ', ' ') - 1) IN (SELECT value FROM json_each(?))
    OR authored IN (SELECT value FROM json_each(?)) OR authored BETWEEN ? AND ?
    OR subject GLOB 'Merge *' AND EXISTS (SELECT 1 FROM json_each(?) WHERE instr(subject, value)))"""


class Sieve(NamedTuple):
    """Keeps a commit that meets any one of these. Not for a file: it would hide the file's renames."""

    hashes: Collection[str]
    authored: Collection[int]
    authored_between: tuple[float, float]
    merges_of: Collection[str]  # branches


def commits(
    index: Index,
    *,
    path: str | None = None,
    words: str = "",
    since: float = 0,
    limit: int | None = None,
    sieve: Sieve | None = None,
) -> list[Commit]:
    folded = terms.fold(words).encode(errors="replace").decode().split()
    conditions = ["time >= ?", *["instr(folded, ?)"] * len(folded)]
    values: list[object] = [since, *folded]
    # The list of ids is the slow part of a short query.
    ids = index.log.ids if path or folded or since or sieve else index.log.ids[:limit]
    if sieve:
        conditions.append(_SIEVE)
        hashes, times, branches = (
            json.dumps(list(each)) for each in (sieve.hashes, sieve.authored, sieve.merges_of)
        )
        values += [hashes, times, *sieve.authored_between, branches]
    return list(islice(_matching(index, ids, (path or "").rstrip("/"), conditions, values), limit))


def _matching(
    index: Index, ids: list[int], path: str, conditions: list[str], values: list[object]
) -> Iterator[Commit]:
    """At a rename of the file, the search goes on under its old name."""
    has_path = path not in ("", ".")
    conditions = conditions + ["(instr(files, ?) OR instr(files, ?))"] * has_path
    query = f"""SELECT commits.id, lineage, time, author, subject, files, authored, renames
        FROM json_each(?) AS wanted CROSS JOIN commits ON commits.id = wanted.value
        WHERE {" AND ".join(conditions)}"""
    listed, latest = set(), ids
    while True:
        places = [os.fsencode(f"\0{path}\0"), os.fsencode(f"\0{path}/")] * has_path
        former = oldest = None
        for id_, lineage, time, author, subject, files, authored, renames in index.db.execute(
            query, [json.dumps(latest), *values, *places]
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
    query = """SELECT commits.id, lineage FROM json_each(?) AS wanted
        CROSS JOIN commits ON commits.id = wanted.value"""
    descendants, beside = {commit}, []
    for newer, lineage in index.db.execute(query, [json.dumps(ids[:position][::-1])]):
        own, *parents = lineage.split()
        if descendants.isdisjoint(parents):
            beside.append(newer)
        else:
            descendants.add(own)
    return beside[::-1] + ids[position + 1 :]


def times(index: Index, since: float) -> list[float]:
    recent = dict(index.db.execute("SELECT id, time FROM commits WHERE time >= ?", [since]))
    return [recent[commit] for commit in recent.keys() & index.log.ids]


def hot_files(index: Index, limit: int) -> list[HotFile]:
    """The indexed source files that the latest commits changed most often; any, if there is no source."""
    counts = Counter(path for paths in islice(index.log.touched.values(), HOT_WINDOW) for path in paths)
    kind_of = {path: index.tree.kinds[doc] for doc, path in index.tree.paths.items() if path in counts}
    repeated = [HotFile(path, count) for path, count in counts.most_common() if count > 1 and path in kind_of]
    return ([hot for hot in repeated if kind_of[hot.path] == "source"] or repeated)[:limit]
