"""Where a repository is, and where it stands."""

import os
from collections.abc import Callable
from typing import NamedTuple

from relay.git import command as git
from relay.process.run import Result


class Layout(NamedTuple):
    root: str
    common_dir: str


class Change(NamedTuple):
    status: str  # the two letters of `git status --porcelain`
    path: str


class Position(NamedTuple):
    branch: str | None = None
    commit: str | None = None


def ask_layout(directory: str) -> Callable[[], Layout | None]:
    """The working tree around `directory`, or None outside any repository."""
    question = ("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
    asked = git.start(directory, *question, env={"LC_ALL": "C"})
    return lambda: _layout(directory, asked())


def _layout(directory: str, result: Result) -> Layout | None:
    if b"not a git repository (or any" in result.stderr:
        return None
    if result.status != 0:
        raise git.GitError(f"git cannot work in {directory}: {result.complaint}")
    # Both are absolute, which tells the line break between them from one inside a name.
    root, _, common_dir = os.fsdecode(result.stdout).removesuffix("\n").partition("\n/")
    return Layout(root, f"/{common_dir}")


def branch(root: str) -> str | None:
    """None when HEAD is detached."""
    name = git.lookup(root, "symbolic-ref", "--quiet", "HEAD")
    return name and name.removeprefix("refs/heads/")


def resolve(root: str, revision: str = "HEAD") -> str | None:
    """A commit's hash; None if there is no such commit, as on an unborn branch."""
    return ask_commit(root, revision)()


def ask_commit(root: str, revision: str = "HEAD") -> Callable[[], str | None]:
    asked = git.start(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    return lambda: git.answer("rev-parse", asked())


def ask_position(root: str) -> Callable[[], Position]:
    """The branch and the commit in one call, since hooks ask for both."""
    asked = git.start(root, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")

    def position() -> Position:
        if (result := asked()).status != 0:
            return Position(branch(root), None)
        commit, name = os.fsdecode(result.stdout).split("\n")[:2]
        return Position(None if name == "HEAD" else name.removeprefix("refs/heads/"), commit)

    return position


def setting(root: str, key: str) -> str | None:
    return git.lookup(root, "config", "--get", key)


def remote_url(root: str) -> str | None:
    """The URL of `origin`, else of the only remote. Of several, the first: git fetches from that one."""
    listed = git.lookup(root, "config", "--local", "--get-regexp", r"^remote\..*\.url$") or ""
    urls = dict(entry.partition(" ")[::2] for entry in reversed(listed.splitlines()))
    return urls.get("remote.origin.url") or (next(iter(urls.values())) if len(urls) == 1 else None)


def root_commit(root: str) -> str | None:
    """None where it cannot be known: before the first commit, and in a shallow clone."""
    if not resolve(root) or git.line(root, "rev-parse", "--is-shallow-repository") == "true":
        return None
    return git.line(root, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")


def uncommitted(root: str) -> list[Change]:
    """Staged, unstaged and new files. A rename shows as a deletion and an addition."""
    entries = git.fields(root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    return [Change(entry[:2], entry[3:]) for entry in entries]
