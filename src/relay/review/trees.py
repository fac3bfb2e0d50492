"""Asking git how two trees differ, in a fixed number of calls however many files do."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from relay.errors import RelayError
from relay.git import command as git
from relay.review.edit import Edit, Hunk, Status, whole

MAX_READ_BYTES = 10_000_000
MAX_FILES = 50_000
MAX_TOTAL_BYTES = 1_000_000_000
_BATCH_BYTES = 32_000_000
_PATHS_A_CALL = 500
_DIFF = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
_STATUSES: dict[str, Status] = {"A": "added", "D": "deleted", "R": "renamed"}
_HUNK = re.compile(rb"\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_TOO_MUCH = "List generated and downloaded folders in .gitignore, or review a part with --staged."


class _Entry(NamedTuple):
    letter: str
    old_path: str
    path: str
    old_blob: str  # empty unless that side is an ordinary file
    blob: str


def uncommitted(root: str, env: Mapping[str, str]) -> list[tuple[str, str]]:
    """git's two status letters and the path. A repository inside this one is not a file of it."""
    question = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    entries = git.fields(root, *question, "--ignore-submodules=dirty", env=env)
    _require_few(len(entries))
    return [(entry[:2], entry[3:]) for entry in entries if not entry.endswith("/")]


def edits(root: str, old: str, new: str, env: Mapping[str, str]) -> list[Edit]:
    entries = list(_entries(git.fields(root, *_DIFF, "-z", "-M", old, new, "--", env=env)))
    _require_few(len(entries))
    found = _load(root, entries, env)
    compared = [edit for edit in found if edit.before and edit.after and edit.before != edit.after]
    hunks = {
        path: tuple(Hunk(_lines(*hunk[:2]), _lines(*hunk[2:])) for hunk in _HUNK.findall(patch))
        for path, patch in _patches_by_path(root, old, new, env, compared, "-U0")
    }
    return [edit._replace(hunks=hunks.get(edit.path) or whole(edit.before, edit.after)) for edit in found]


def edits_of_commits(root: str, commits: list[str]) -> Iterator[tuple[str, Edit]]:
    """What each commit brings that no parent had. Hunks are not worked out: a file counts as all new."""
    question = ("--no-replace-objects", *_DIFF, "--stdin", "-z", "--root", "-c", "-M")
    remaining = iter(git.fields(root, *question, stdin="".join(f"{each}\n" for each in commits).encode()))
    commit, entries = "", []
    for field in remaining:
        if not field.startswith(":"):
            commit = field
            continue
        facts, path = field.lstrip(":").split(), next(remaining)
        old_path, path = path, next(remaining) if re.fullmatch(r"R\d+", facts[-1]) else path
        sides = len(facts) // 2  # a mode and a blob for each parent, and for the result
        blobs = [_file_blob(facts[side], facts[sides + side]) for side in (0, sides - 1)]
        if blobs[1]:
            entries.append((commit, _Entry(facts[-1][0], old_path, path, *blobs)))
    for start in range(0, len(entries), _PATHS_A_CALL):
        owners, batch = zip(*entries[start : start + _PATHS_A_CALL], strict=True)
        for commit, edit in zip(owners, _load(root, batch, {}), strict=True):
            yield commit, edit._replace(hunks=whole(edit.before, edit.after))


def patches(root: str, old: str, new: str, env: Mapping[str, str], chosen: list[Edit]) -> list[bytes]:
    return [patch for _, patch in _patches_by_path(root, old, new, env, chosen, "-U3")]


def read(root: str, tree: str, paths: list[str], env: Mapping[str, str]) -> dict[str, bytes]:
    """The files among these paths. One that is binary or too large reads as empty."""
    blobs = {}
    for start in range(0, len(paths), _PATHS_A_CALL):
        listing = ("ls-tree", "-z", tree, "--", *paths[start : start + _PATHS_A_CALL])
        for entry in git.fields(root, *listing, env={**env, "GIT_LITERAL_PATHSPECS": "1"}):
            facts, _, path = entry.partition("\t")
            if facts.startswith("100"):
                blobs[path] = facts.split()[2]
    texts = _texts(root, _sizes(root, blobs.values(), env), env)
    return {path: texts.get(blob, b"") for path, blob in blobs.items()}


def _load(root: str, entries: Sequence[_Entry], env: Mapping[str, str]) -> list[Edit]:
    sizes = _sizes(root, {blob for entry in entries for blob in (entry.old_blob, entry.blob) if blob}, env)
    texts = {"": b"", **_texts(root, sizes, env)}
    found = []
    for letter, old_path, path, old_blob, blob in entries:
        size, old_size = sizes.get(blob, 0), sizes.get(old_blob, 0)
        edit = Edit(path, old_path, _STATUSES.get(letter, "modified"), size=size, old_size=old_size)
        if (old_blob if letter == "D" else blob) in texts and (blob or (letter == "D" and old_blob)):
            found.append(edit._replace(before=texts.get(old_blob, b""), after=texts[blob]))
        else:
            found.append(edit._replace(is_text=False))
    return found


def _file_blob(mode: str, blob: str) -> str:
    return blob if mode.startswith("100") else ""


def _require_few(files: int) -> None:
    if files > MAX_FILES:
        raise RelayError(f"{files:,} files changed; relay reviews at most {MAX_FILES:,}.", _TOO_MUCH)


def _entries(fields: list[str]) -> Iterator[_Entry]:
    remaining = iter(fields)
    for facts in remaining:
        old_mode, mode, old_blob, blob, status = facts[1:].split()
        old_path = next(remaining)
        path = next(remaining) if status[0] == "R" else old_path
        yield _Entry(status[0], old_path, path, _file_blob(old_mode, old_blob), _file_blob(mode, blob))


def _sizes(root: str, blobs: Iterable[str], env: Mapping[str, str]) -> dict[str, int]:
    wanted = "\n".join(blobs).encode()
    answer = wanted and git.run(root, "cat-file", "--batch-check", "--buffer", stdin=wanted, env=env)
    if b" missing\n" in answer:
        raise RelayError("A changed file is missing from the repository.", "`git fsck` says which.")
    return {blob: int(size) for blob, _, size in map(str.split, answer.decode().splitlines())}


def _texts(root: str, sizes: dict[str, int], env: Mapping[str, str]) -> dict[str, bytes]:
    """Read in batches, so that binary files never pile up in memory."""
    batches: dict[int, list[str]] = {}
    total = 0
    for blob, size in sizes.items():
        if size <= MAX_READ_BYTES:
            total += size
            batches.setdefault(total // _BATCH_BYTES, []).append(blob)
    if total > MAX_TOTAL_BYTES:
        raise RelayError(f"The changed files hold over {MAX_TOTAL_BYTES // 10**9} GB.", _TOO_MUCH)
    texts = {}
    for batch in batches.values():
        answer = git.run(root, "cat-file", "--batch=", "--buffer", stdin="\n".join(batch).encode(), env=env)
        start = 1
        for blob in batch:
            data = answer[start : start + sizes[blob]]
            start += sizes[blob] + 2
            if data[:2] in (b"\xff\xfe", b"\xfe\xff"):  # PowerShell writes UTF-16, secrets included
                data = data.decode("utf-16", errors="replace").encode()
            if b"\0" not in data[:8000]:
                texts[blob] = data
    return texts


def _patches_by_path(
    root: str, old: str, new: str, env: Mapping[str, str], chosen: list[Edit], context: str
) -> Iterator[tuple[str, bytes]]:
    for start in range(0, len(chosen), _PATHS_A_CALL):
        paths = {path for edit in chosen[start : start + _PATHS_A_CALL] for path in edit[:2]}
        # --text, because an attribute can call any file binary.
        question = (*_DIFF, "-z", "-M", "--raw", "--text", context, old, new, "--", *paths)
        answer = git.run(root, *question, env={**env, "GIT_LITERAL_PATHSPECS": "1"})
        listing, _, patch = answer.partition(b"\0\0")
        pieces = iter(re.split(rb"(?<=\n)(?=diff --git )", patch))
        for entry in _entries(os.fsdecode(listing).split("\0") if listing else []):
            # A file that became a link, or the reverse, is shown as a deletion and an addition.
            yield entry.path, next(pieces) + (next(pieces) if entry.letter == "T" else b"")


def _lines(start: bytes, count: bytes) -> range:
    first = int(start) + (count == b"0")
    return range(first, first + int(count or 1))
