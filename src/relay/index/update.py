"""The way into the index: every question is asked of one that is current, rebuilt first if need be."""

import os
import sqlite3
import threading
from collections.abc import Callable
from typing import BinaryIO, NamedTuple, TypeVar

from relay import files
from relay.errors import RelayError
from relay.git import repository
from relay.index import activity, store, worktree
from relay.index.store import Index
from relay.project import Project

_Answer = TypeVar("_Answer")
_Progress = Callable[[int, int], None]
_HOOK_PATIENCE = 0.05  # seconds to wait for a writer
_ACTIVITY_ITEMS = 10
_SPARE_ROWS = 2_000


class Summary(NamedTuple):
    files: int
    symbols: int
    commits: int


class _Need(NamedTuple):
    tree: bool
    depth: int
    progress: _Progress | None


def exists(project: Project) -> bool:
    return os.path.isfile(store.database_file(project.index_dir))


def is_read_only(project: Project) -> bool:
    folder = project.index_dir if os.path.isdir(project.index_dir) else project.common_dir
    return folder is not None and not os.access(folder, os.W_OK)


def update(project: Project, progress: _Progress | None = None) -> Summary:
    """Build the index, or check it and bring it up to date. `progress` gets files done and files to do."""

    def summarise(index: Index) -> Summary:
        if index.db.execute("PRAGMA quick_check").fetchone()[0] != "ok":
            raise sqlite3.DatabaseError("the index is damaged")
        symbols = sum(len(index.symbols(doc)) for doc in index.tree.paths)
        return Summary(len(index.tree.paths), symbols, len(index.log.ids))

    return ask(project, summarise, progress=progress)


def catch_up(project: Project) -> None:
    """For a background process: update, read older history, and start afresh if most rows are dead."""
    if ask(project, _is_mostly_dead, depth=store.MAX_COMMITS):
        _refresh(project, _Need(True, store.MAX_COMMITS, None), afresh=True).db.close()


def ask(
    project: Project,
    question: Callable[[Index], _Answer],
    *,
    build: bool = True,
    tree: bool = True,
    depth: int = store.RANKED_COMMITS,
    progress: _Progress | None = None,
) -> _Answer:
    """Answer from an index that has the latest `depth` commits and, with `tree`, the files as they are now.

    With `build=False` nothing is read from the working tree, written or waited for: the answer comes
    from the index as it stands, or from an empty one.
    """
    need = _Need(tree, depth, progress)
    try:
        return _answer(question, _current(project, need) if build else _open(project, _HOOK_PATIENCE))
    except sqlite3.DatabaseError:
        if not build:
            return _answer(question, Index(store.create(), project.root))
    try:
        return _answer(question, _refresh(project, need, afresh=True))
    except sqlite3.DatabaseError as error:
        hint = f"Check the free disk space, or delete {project.index_dir}."
        raise RelayError(f"The index cannot be rebuilt: {error}.", hint) from error


def _answer(question: Callable[[Index], _Answer], index: Index) -> _Answer:
    try:
        return question(index)
    finally:
        index.db.close()


def _open(project: Project, patience: float = 60) -> Index:
    return Index(store.connect(store.database_file(project.index_dir), patience=patience), project.root)


def _current(project: Project, need: _Need) -> Index:
    if exists(project):
        db = store.connect(store.database_file(project.index_dir))
        # git works on both questions while the index loads.
        head, listing = _ask_head(project), worktree.ask_files(project) if need.tree else None
        index = Index(db, project.root)
        has_history = index.log.covers(head(), need.depth)
        has_files = not listing or index.tree.stamps == worktree.scan(project, listing, index.tree.stamps)
        if has_history and has_files:
            return index
        db.close()
    return _refresh(project, need, afresh=False)


def _refresh(project: Project, need: _Need, *, afresh: bool) -> Index:
    path = store.database_file(project.index_dir)
    lock = _lock(project)
    if lock is None:  # a sandbox or a read-only mount: work on a copy in memory
        db = store.create()
        if exists(project) and not afresh:
            _answer(lambda saved: saved.db.backup(db), _open(project))
        return _bring_up_to_date(project, Index(db, project.root), need)
    with lock:
        if afresh or not exists(project):
            # Built beside the old one, so that readers never wait for a long build or see half of one.
            files.remove(draft := f"{path}.new")
            _bring_up_to_date(project, Index(store.create(draft), project.root), need).db.close()
            for name in files.list_folder(project.index_dir):
                if name.startswith(("activity-", "index.db-journal")):
                    files.remove(os.path.join(project.index_dir, name))
            os.replace(draft, path)
            index = _open(project)
        else:
            index = _bring_up_to_date(project, _open(project), need)
        _save_activity(project, index)
    return index


def _lock(project: Project) -> BinaryIO | None:
    """None if the index cannot be written."""
    if is_read_only(project):
        return None
    try:
        return files.lock(os.path.join(project.index_dir, "index.lock"))
    except OSError:
        return None


def _bring_up_to_date(project: Project, index: Index, need: _Need) -> Index:
    # Late: most questions find the index current, and must not pay for the builders.
    from relay import leaks
    from relay.index import build_log

    # A first build is sure to need the secret rules, which can load while git is at work.
    loading = threading.Thread(target=None if index.last_id("docs") or not need.tree else leaks.warm_up)
    loading.start()
    head, depth = _ask_head(project)(), max(need.depth, index.log.depth)
    fetched = None if index.log.covers(head, depth) else build_log.fetch(index, head, depth)
    stamps = (
        worktree.scan(project, worktree.ask_files(project), index.tree.stamps)
        if need.tree
        else index.tree.stamps
    )

    def save_log() -> None:
        if fetched:
            build_log.save(index, fetched)

    with index.db:
        if stamps == index.tree.stamps:
            loading.join()
            save_log()
        else:
            from relay.index import build_tree

            build_tree.update(index, stamps, need.progress, loading, meanwhile=save_log)
    return index


def _ask_head(project: Project) -> Callable[[], str]:
    """HEAD's hash, then a stamp of where a shallow clone ends. Empty before the first commit."""
    asked = repository.ask_commit(project.root) if project.common_dir else lambda: None
    return lambda: f"{commit} {files.stamp(f'{project.common_dir}/shallow')}" if (commit := asked()) else ""


def _save_activity(project: Project, index: Index) -> None:
    from relay.index import commit_queries

    recent = commit_queries.commits(index, limit=_ACTIVITY_ITEMS)
    recent = [commit._replace(files=commit.files[:_ACTIVITY_ITEMS]) for commit in recent]
    hot = commit_queries.hot_files(index, _ACTIVITY_ITEMS)
    latest = activity.Activity(index.log.head.partition(" ")[0], recent, hot)
    files.write_json(activity.file(project.index_dir, project.root), [project.root, latest], durable=False)


def _is_mostly_dead(index: Index) -> bool:
    """Whether old versions, rewritten commits and removed worktrees far outweigh what is in use."""
    roots = [os.fsdecode(root) for (root,) in index.db.execute("SELECT DISTINCT root FROM views")]
    live = [Index(index.db, root) for root in roots if os.path.isdir(root)]
    docs = {doc for each in live for doc in each.tree.paths}
    commits = {commit for each in live for commit in each.log.ids}
    (rows,) = index.db.execute(
        "SELECT (SELECT count(*) FROM docs) + (SELECT count(*) FROM commits)"
    ).fetchone()
    dead = rows - len(docs) - len(commits) + (len(roots) - len(live)) * len(docs) // 20
    return bool(dead > len(docs) + _SPARE_ROWS)
