"""Bring a worktree's files into the index, reading only those that changed."""

import functools
import itertools
import os
import re
from collections.abc import Callable, Iterator
from threading import Thread

from relay.index import extract, kinds, postings, workers
from relay.index.extract import Job, Version
from relay.index.store import Index, Tree

_SMALLEST_BATCH, _LARGEST_BATCH = 16, 128  # files
_NEXT_MARKER = re.compile(r"(.*/)?(?:next\.config\.\w+|next-env\.d\.ts)")
_NEXT_SHELL = re.compile(r"(.*?/)??(?:src/)?(?:pages/_app|app/layout)\.[jt]sx?")

Progress = Callable[[int, int], None]


def update(
    index: Index,
    stamps: dict[str, int],
    progress: Progress | None,
    loading: Thread,
    meanwhile: Callable[[], None],
) -> None:
    """The workers start once `loading` has the secret rules. `meanwhile` runs here while they read."""
    old, apps = index.tree, _next_apps(stamps)
    unchanged = (
        {path for path, _ in stamps.items() & old.stamps.items()} if apps == _next_apps(old.stamps) else set()
    )
    kept = [doc for doc, path in old.paths.items() if path in unchanged]
    tree = Tree(
        dict(stamps),
        {doc: old.paths[doc] for doc in kept},
        {doc: old.kinds[doc] for doc in kept},
        {doc: old.lengths[doc] for doc in kept},
    )
    changed = [path for path in stamps if path not in unchanged and not kinds.is_skipped(path)]
    jobs = [_job(index, doc, path, apps) for doc, path in enumerate(changed, index.last_id("docs") + 1)]
    jobs = [extract.head_start(index.root, job) if loading.is_alive() else job for job in jobs]
    loading.join()
    batches = list(_batches(jobs))
    with workers.mapped(functools.partial(extract.run, index.root), batches) as results:

        def collect(batch: list[Job]) -> postings.Packed:
            versions, packed = next(results)
            for job, version in zip(batch, versions, strict=True):
                _add(index, tree, job, version)
            if progress:
                progress(batch[-1].doc - jobs[0].doc + 1, len(jobs))
            return packed

        meanwhile()
        for block, group in itertools.groupby(batches, lambda batch: batch[0].doc // postings.BLOCK):
            postings.write(index, block, map(collect, group))
    index.save(tree)
    index.tree = tree


def _batches(jobs: list[Job]) -> Iterator[list[Job]]:
    """Large ones share the most work between files, and small last ones let all cores finish together."""
    start = 0
    while (left := len(jobs) - start) > 0:
        size = min(max(left // (2 * workers.cores()), _SMALLEST_BATCH), _LARGEST_BATCH)
        yield jobs[start : start + size]
        start += size


def _job(index: Index, doc: int, path: str, next_apps: list[str]) -> Job:
    known = index.db.execute("SELECT blob FROM docs WHERE path = ?", [os.fsencode(path)])
    app = next((app for app in next_apps if path.startswith(app)), None)
    return Job(doc, path, frozenset(blob for (blob,) in known), app)


def _add(index: Index, tree: Tree, job: Job, version: Version) -> None:
    if not version.settled:
        tree.stamps[job.path] *= -1  # matches no file, so the next update reads this one again
    if not version.blob:
        return
    key = os.fsencode(job.path), version.blob
    if version.row:
        index.db.execute("INSERT INTO docs VALUES (?, ?, ?, ?, ?, ?)", (job.doc, *key, *version.row))
    query = "SELECT id, kind, length FROM docs WHERE path = ? AND blob = ?"
    doc, kind, length = index.db.execute(query, key).fetchone()
    tree.paths[doc], tree.kinds[doc], tree.lengths[doc] = job.path, kind, length


def _next_apps(paths: dict[str, int]) -> list[str]:
    """The folders of Next.js applications, innermost first. Elsewhere `pages/` is just a folder."""
    likely = (path for path in paths if "next" in path or "_app." in path or "layout." in path)
    matches = (_NEXT_MARKER.fullmatch(path) or _NEXT_SHELL.fullmatch(path) for path in likely)
    return sorted({match[1] or "" for match in matches if match}, reverse=True)
