"""Questions about the commits in an open index."""

import json
from collections import Counter
from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from relay.index import renames, terms
from relay.index.activity import Commit, HotFile
from relay.index.store import Index

HOT_WINDOW = 200  # commits
_SIEVE = """(substr(lineage, 1, 40) IN (SELECT substr(value, 1, 40) FROM json_each(?))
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
    # instr is twice as quick on bytes as on text.
    conditions = ["time >= ?", *["instr(CAST(folded AS BLOB), ?)"] * len(folded)]
    values: list[object] = [since, *(word.encode() for word in folded)]
    if sieve:
        conditions.append(_SIEVE)
        hashes, times, branches = (
            json.dumps(list(each)) for each in (sieve.hashes, sieve.authored, sieve.merges_of)
        )
        values += [hashes, times, *sieve.authored_between, branches]
    return list(
        islice(renames.matching(index, index.log.ids, (path or "").rstrip("/"), conditions, values), limit)
    )


def times(index: Index, since: float) -> list[float]:
    recent = dict(index.db.execute("SELECT id, time FROM commits WHERE time >= ?", [since]))
    return [recent[commit] for commit in recent.keys() & index.log.ids]


def hot_files(index: Index, limit: int) -> list[HotFile]:
    """The indexed source files that the latest commits changed most often; any, if there is no source."""
    counts = Counter(path for paths in islice(index.log.touched.values(), HOT_WINDOW) for path in paths)
    kind_of = {path: index.tree.kinds[doc] for doc, path in index.tree.paths.items() if path in counts}
    repeated = [HotFile(path, count) for path, count in counts.most_common() if count > 1 and path in kind_of]
    return ([hot for hot in repeated if kind_of[hot.path] == "source"] or repeated)[:limit]
