"""Which files a working tree holds now, each with a stamp that changes when the file does."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator

from relay import config, globs
from relay.errors import RelayError
from relay.git import command as git
from relay.index import kinds
from relay.project import Project

MAX_FILES = 500_000
MAX_FILES_OUTSIDE_GIT = 100_000


def ask_files(project: Project) -> Callable[[], list[str]]:
    """Tracked and new files, less those that git ignores. git makes its list while the caller goes on."""
    if not project.is_git:
        return lambda: list(_walk(project.root))
    return git.ask_fields(project.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")


def scan(project: Project, listing: Callable[[], list[str]], expected: Iterable[str]) -> dict[str, int]:
    """The listed files that the settings do not leave out. Links and submodules are not followed.

    The `expected` paths are stamped before waiting for the list, which nearly halves the time.
    """
    early = stamps(project.root, expected)
    paths = listing()
    if ignored := config.load(project).index_ignore:
        paths = [path for path in paths if not globs.matches(path, *ignored)]
    if len(paths) > MAX_FILES:
        cause = f"{project.root} has over {MAX_FILES:,} files, too many to index."
        raise RelayError(
            cause, "List the folders that are not the project's own in .gitignore or index.ignore."
        )
    early |= stamps(project.root, [path for path in paths if path not in early])
    return {path: early[path] for path in paths if path in early}


def stamps(root: str, paths: Iterable[str]) -> dict[str, int]:
    found = {}
    folder = os.open(root, os.O_RDONLY)
    try:
        for path in paths:
            try:
                status = os.lstat(path, dir_fd=folder)
            except OSError:
                continue  # tracked, but deleted or outside a sparse checkout
            if stat.S_ISREG(status.st_mode):
                found[path] = abs(hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size)))
    finally:
        os.close(folder)
    return found


def _walk(root: str) -> Iterator[str]:
    seen = 0
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name[0] != "." and not kinds.is_skipped(f"{name}/")]
        seen += len(names)
        if seen > MAX_FILES_OUTSIDE_GIT:
            cause = f"{root} is not a git repository and has over {MAX_FILES_OUTSIDE_GIT:,} files."
            raise RelayError(cause, "Run relay in the project's own folder.")
        yield from (os.path.join(folder, name)[len(root) :].lstrip("/") for name in names)
