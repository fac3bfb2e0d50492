"""Linked worktrees that relay owns, and what lies in a working tree besides its tracked files."""

import os

from relay.git import command as git
from relay.process import run as process

# The user's checkout hooks are written for their own checkout.
_NO_HOOKS = {"GIT_CONFIG_PARAMETERS": "'core.hooksPath=/dev/null'"}


def add(root: str, path: str, commit: str, branch: str = "") -> None:
    remove(root, path)
    place = ("-B", branch) if branch else ("--detach",)
    git.run(root, "worktree", "add", "--quiet", *place, path, commit, env=_NO_HOOKS)


def remove(root: str, path: str, *, waits: bool = True) -> None:
    """With the folder around it, which must be relay's own. It may be half made, or gone already."""
    if os.path.isdir(folder := os.path.dirname(path)):
        # Deleting thousands of files takes seconds, which need not hold up a run's outcome.
        os.rename(folder, gone := f"{folder}-gone-{os.urandom(4).hex()}")
        (process.run if waits else process.detach)(["rm", "-rf", "--", gone])
    git.attempt(root, "worktree", "remove", "--force", "--force", path)


def reset(path: str, tree: str) -> None:
    """Make the index and the tracked files exactly `tree`."""
    git.run(path, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree, env=_NO_HOOKS)


def untracked(path: str) -> list[str]:
    """Neither tracked nor ignored. A folder that holds nothing tracked is one entry, ending in a slash."""
    return _others(path, "--exclude-standard", "--no-empty-directory")


def ignored(path: str, patterns_file: str = "") -> list[str]:
    """What git ignores, or else the untracked files that a file of gitignore patterns selects."""
    patterns = f"--exclude-from={patterns_file}" if patterns_file else "--exclude-standard"
    return _others(path, "--ignored", patterns)


def submodules(path: str) -> list[str]:
    if not os.path.exists(os.path.join(path, ".gitmodules")):
        return []
    staged = git.fields(path, "ls-files", "-z", "--stage")
    return [field.partition("\t")[2] for field in staged if field.startswith("160000")]


def edits_in_submodules(path: str) -> list[str]:
    """Tracked files only: a check may leave others behind."""
    return [
        f"{folder}/{name}"
        for folder in submodules(path)
        if os.path.exists(os.path.join(path, folder, ".git"))
        for name in git.fields(os.path.join(path, folder), "diff", "-z", "--name-only", "HEAD", "--")
    ]


def _others(path: str, *flags: str) -> list[str]:
    return git.fields(path, "ls-files", "-z", "--others", "--directory", *flags)
