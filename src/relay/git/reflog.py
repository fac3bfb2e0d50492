"""On which branch commits were made. A commit does not say, but the reflog remembers for a while."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from relay.git import command as git

_CHECKOUT = re.compile(r"checkout: moving from (?:[0-9a-f]{40,}|(\S+)) to ")
_MOST_OWN_COMMITS = 500


class Made(NamedTuple):
    hash: str
    authored: int
    subject: str
    branch: str


def ask_made_here(root: str, limit: int) -> Callable[[str | None], list[Made]]:
    """The commits among the newest `limit` entries, newest first, given the branch that is checked out."""
    layout = "--format=%gD%x00%gs%x00%H%x00%at"
    options = ("-g", "-z", "--no-show-signature", f"--max-count={limit}", "--ignore-missing", layout)
    asked = git.ask_fields(root, "log", *options, "HEAD", "--branches", "--")
    return lambda branch: _made(asked(), branch)


def _made(fields: list[str], branch: str | None) -> list[Made]:
    found: dict[str, Made] = {}
    for selector, action, commit, authored in zip(*[iter(fields)] * 4, strict=True):
        ref = selector.rpartition("@{")[0].removeprefix("refs/heads/")
        if moved := _CHECKOUT.match(action):
            branch = moved[1]
        # A branch's own log is exact. HEAD's is read too, since it outlives a deleted branch.
        elif action.startswith("commit") and (ref != "HEAD" or (branch and commit not in found)):
            made_on = branch if ref == "HEAD" else ref
            found[commit] = Made(commit, int(authored or 0), action.partition(": ")[2], made_on or "")
    return list(found.values())


def only_on(root: str, branch: str) -> list[str]:
    """The commits that no other branch has. None where this branch is the whole history."""
    others = (f"--exclude={branch}", "--branches", f"--exclude=*/{branch}", "--exclude=*/HEAD", "--remotes")
    options = ("--parents", f"--max-count={_MOST_OWN_COMMITS}", "--ignore-missing")
    lines = os.fsdecode(git.run(root, "rev-list", *options, "HEAD", "--not", *others, "--")).splitlines()
    is_whole = len(lines) == _MOST_OWN_COMMITS or not all(" " in line for line in lines)
    return [] if is_whole else [line.partition(" ")[0] for line in lines]
