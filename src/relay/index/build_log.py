"""Catch the index up with git's history. What HEAD no longer reaches drops out of the `Log`."""

import json
import os
import posixpath
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from relay import leaks
from relay.git import command as git
from relay.index import kinds, postings, store, terms
from relay.index.store import Index, Log

_FOCUSED_FILES = 30  # a commit with more is a sweep, and says little about any one file
_MESSAGE_CHARACTERS = 4_000
_SEPARATOR = "\n\0\n"


class _Entry(NamedTuple):
    hash: str
    time: int
    authored: int
    author: str
    message: str
    changes: list[list[str]]  # each a status letter and one path, or two for a rename


class Fetched(NamedTuple):
    head: str
    depth: int
    lineages: list[str]  # of the reachable commits: each a hash, then those of its parents
    ids: dict[str, int]  # of the commits in the index, by lineage
    new: dict[str, _Entry]


def fetch(index: Index, head: str, depth: int) -> Fetched:
    # A commit is keyed with its parents: deepening a shallow clone changes what its oldest commit did.
    listing = ("rev-list", "--parents", f"--max-count={depth}", head.partition(" ")[0], "--")
    lineages = git.line(index.root, *listing).splitlines() if head else []
    ids = dict(index.db.execute("SELECT lineage, id FROM commits"))
    new = [lineage for lineage in lineages if lineage not in ids]
    return Fetched(
        head, depth, lineages, ids, dict(zip(new, _read(index.root, new) if new else (), strict=True))
    )


def save(index: Index, fetched: Fetched) -> None:
    first = index.last_id("commits") + 1
    ids = fetched.ids | {lineage: commit for commit, lineage in enumerate(fetched.new, first)}
    if fetched.new:
        _add(index, first, list(fetched.new), list(fetched.new.values()))
    reachable = [ids[lineage] for lineage in fetched.lineages]
    index.log = Log(
        fetched.head, fetched.depth, reachable, _touched(index, reachable[: store.RANKED_COMMITS])
    )
    index.save(index.log)


def _add(index: Index, first_id: int, lineages: list[str], entries: list[_Entry]) -> None:
    messages = _mask_all([entry.message for entry in entries])
    rows, documents = [], []
    for commit, (lineage, entry, message) in enumerate(
        zip(lineages, entries, messages, strict=True), first_id
    ):
        subject = message.strip().partition("\n")[0].strip()[:_MESSAGE_CHARACTERS]
        folded = terms.fold(message[:_MESSAGE_CHARACTERS])
        files = os.fsencode("\0".join(["", *(path for _, *paths in entry.changes for path in paths), ""]))
        renames = _renames(entry.changes)
        facts = lineage, entry.time, entry.authored, entry.author, subject, folded
        rows.append((commit, *facts, files, store.pack(renames) if renames else None))
        if 0 < len(entry.changes) <= _FOCUSED_FILES:
            documents.append((commit, {postings.COMMIT + term: [0] for term in terms.of_text(subject)}))
    index.db.executemany("INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    postings.write(index, postings.COMMIT_BLOCK, [postings.pack(documents)])


def _read(root: str, lineages: list[str]) -> Iterator[_Entry]:
    # Plumbing ignores the user's log settings, and exact renames need no blobs from a partial clone.
    options = "--stdin -r -z --root --always --name-status -M100% --encoding=UTF-8"
    hashes = "".join(lineage.partition(" ")[0] + "\n" for lineage in lineages).encode()
    layout = "--format=%x00%H%x00%ct%x00%at%x00%an%x00%B"
    fields = git.run(root, "diff-tree", *options.split(), layout, stdin=hashes).split(b"\0")
    position = 1
    while position < len(fields):
        name, time, authored, author, message = (
            f.decode(errors="replace") for f in fields[position : position + 5]
        )
        position += 5
        changes = []
        while status := fields[position].strip():
            end = position + (3 if status.startswith(b"R") else 2)
            changes.append([chr(status[0]), *map(os.fsdecode, fields[position + 1 : end])])
            position = end
        position += 1
        yield _Entry(name, int(time or 0), int(authored or 0), author, message, changes)


def _mask_all(messages: list[str]) -> list[str]:
    """One scan is much faster than many, unless a secret's span swallows a separator."""
    masked = leaks.mask(_SEPARATOR.join(messages)).split(_SEPARATOR)
    if len(masked) == len(messages):
        return masked
    half = len(messages) // 2
    return _mask_all(messages[:half]) + _mask_all(messages[half:])


def _renames(changes: list[list[str]]) -> dict[str, str]:
    """New path by old. A file that leaves one folder as its namesake enters another has moved."""
    renames = {paths[0]: paths[1] for status, *paths in changes if status == "R"}
    if any(change[0] == "D" for change in changes):
        names = Counter((status, posixpath.basename(paths[0])) for status, *paths in changes)
        added = {posixpath.basename(paths[0]): paths[0] for status, *paths in changes if status == "A"}
        for status, path, *_ in changes:
            name = posixpath.basename(path)
            is_telling = name.partition(".")[0] not in kinds.FOLDER_FILES
            if status == "D" and is_telling and names["D", name] == names["A", name] == 1:
                renames[path] = added[name]
    return renames


def _touched(index: Index, reachable: list[int]) -> dict[int, list[str]]:
    rows = index.db.execute(
        """SELECT commits.id, files, renames FROM json_each(?) AS wanted
        CROSS JOIN commits ON commits.id = wanted.value""",
        [json.dumps(reachable)],
    )
    today: dict[str, str] = {}  # also makes equal paths one object, which marshal stores once
    touched = {}
    for commit, files, renames in rows:
        for old, new in store.unpack(renames).items() if renames else ():
            today[old] = today.setdefault(new, new)
        paths = os.fsdecode(files).split("\0")[1:-1]
        if 0 < len(paths) <= _FOCUSED_FILES:
            touched[commit] = list(dict.fromkeys(today.setdefault(path, path) for path in paths))
    return touched
