"""Questions about the commits in an open index."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from relay import globs
from relay.index import kinds, store, terms
from relay.index.activity import Commit, HotFile
from relay.index.store import Index

HOT_WINDOW = 200  # commits


def commits(
    index: Index, *, path: str | None = None, words: str = "", since: float = 0, limit: int | None = None
) -> list[Commit]:
    folded = terms.fold(words).encode(errors="replace").decode().split()
    conditions = ["time >= ?", *["instr(folded, ?)"] * len(folded)]
    rows = index.db.execute(
        f"""SELECT lineage, time, author, subject, files, authored, renames
        FROM json_each(?) AS wanted CROSS JOIN commits ON commits.id = wanted.value
        WHERE {" AND ".join(conditions)}""",
        [json.dumps(index.log.ids), since, *folded],
    )
    name = (path or "").rstrip("/")
    file, folder = os.fsencode(f"\0{name}\0"), os.fsencode(f"\0{name}/")
    found: list[Commit] = []
    for lineage, time, author, subject, files, authored, renames in rows:
        if len(found) == limit:
            break
        if name not in ("", ".") and file not in files and folder not in files:
            continue
        paths = os.fsdecode(files).split("\0")[1:-1]
        found.append(Commit(lineage.partition(" ")[0], time, author, subject, paths, authored))
        for old, new in store.unpack(renames).items() if renames and name else ():
            if new == name:
                name, file = old, os.fsencode(f"\0{old}\0")
                break
    return found


def hot_files(index: Index, limit: int, ignored: Sequence[str]) -> list[HotFile]:
    """The source files that the latest commits changed most often; any files, if there is no source."""
    counts = Counter(path for paths in islice(index.log.touched.values(), HOT_WINDOW) for path in paths)
    repeated = [
        HotFile(path, count)
        for path, count in counts.most_common()
        if count > 1 and not globs.matches(path, *ignored)
    ]

    def first(candidates: Iterable[HotFile]) -> list[HotFile]:
        return list(islice((hot for hot in candidates if _is_written_by_hand(index.root, hot.path)), limit))

    return first(hot for hot in repeated if kinds.kind(hot.path) == "source") or first(repeated)


def _is_written_by_hand(root: str, path: str) -> bool:
    full = os.path.join(root, path)
    if kinds.is_skipped(path) or not os.path.isfile(full):
        return False
    with open(full, "rb") as file:
        return not kinds.is_generated(path, file.read(1000))
