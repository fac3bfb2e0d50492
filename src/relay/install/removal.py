"""Undoing `relay init`, and deleting relay's data."""

import contextlib
import os
import re
import shutil

from relay import files, places
from relay import project as projects
from relay.errors import RelayError
from relay.git import command as git
from relay.git import worktrees
from relay.install import git_hook, instructions
from relay.project import Project

_HOME_ENTRY = re.compile(
    r"(relay\.db|hook-faults\.log).*|(aliases|trust|install|limits)\.json|paused"
    r"|(autosaves|copies|doctor|inbox|install|limits|projects|settings|trackers|trust)\.lock"
    r"|autosaves|doctor|indexes|live|pauses|runs|sessions|snapshots|sync|worktrees"
)


def leave(root: str, *, purge: bool) -> list[str]:
    """Take relay out of one worktree, and say what happened. Saved memory and unsaved drafts stay."""
    project = projects.find(root)
    if project.root != root:  # it has stopped being a project of its own
        return []
    said = [
        git_hook.uninstall(project),
        *(f"Removed the pointer from {name}." for name in instructions.remove(root)),
    ]
    if purge and project.is_git:
        said.append(_remove_run_worktrees(root))
    _delete(project.index_dir)
    _clear_scratch(os.path.join(root, ".relay"), purge)
    if project.is_git and project.pinned:
        _unpin(project, purge)
    return list(filter(None, said))


def delete_data() -> list[str]:
    """Delete all of relay's data. Returns what it left in a home that may be someone else's folder too."""
    home = places.home()
    may_be_shared = os.environ.get("RELAY_HOME") or os.path.islink(home)
    for name in files.list_folder(home):
        if not may_be_shared or _HOME_ENTRY.fullmatch(name):
            _delete(os.path.join(home, name))
    _delete(places.cache())
    with contextlib.suppress(OSError):
        os.rmdir(home)
    return files.list_folder(home)


def _remove_run_worktrees(root: str) -> str:
    """git must forget them before their folders go. The branches hold commits, and so are the user's."""
    ours = os.path.join(os.path.realpath(places.home("worktrees")), "")
    for line in git.line(root, "worktree", "list", "--porcelain").splitlines():
        if (path := line.removeprefix("worktree ")).startswith(ours) and path != root:
            worktrees.remove(root, path)
    branches = git.line(root, "branch", "--list", "--format=%(refname:lstrip=2)", "relay/*").split()
    return f"These branches of its runs stay: {', '.join(branches)}." if branches else ""


def _delete(path: str) -> None:
    shutil.rmtree(path) if os.path.isdir(path) and not os.path.islink(path) else files.remove(path)


def _clear_scratch(folder: str, purge: bool) -> None:
    """Another tool may keep files in `.relay` too."""
    try:
        projects.require_own_scratch(folder)
    except RelayError:
        return
    if os.path.exists(os.path.join(folder, ".gitignore")):  # else relay never wrote here
        files.remove(os.path.join(folder, "context.md"))
    for name in ("drafts", "inbox"):
        with contextlib.suppress(OSError):
            (shutil.rmtree if purge else os.rmdir)(os.path.join(folder, name))
    if files.list_folder(folder) == [".gitignore"]:
        shutil.rmtree(folder)


def _unpin(project: Project, purge: bool) -> None:
    """The pin stays only where the memory could not be found again without it."""
    git.run(project.root, "config", "--local", "--unset-all", "relay.project")
    if not purge and projects.find(project.root).id != project.id:
        git.run(project.root, "config", "--local", "relay.project", project.id)
