"""The working tree as a tree object, taken without touching the files, the index or the stash."""

import os
import shutil
import tempfile
from collections.abc import Mapping

from relay.git import command as git

Env = Mapping[str, str] | None


def take(root: str, *, largest_new_file: int | None = None, env: Env = None) -> str:
    """Tracked and untracked files as they are now; ignored ones are left out.

    `largest_new_file` leaves out bigger untracked files, which would otherwise be copied into the repository.
    """
    index = git.line(root, "rev-parse", "--path-format=absolute", "--git-path", "index", env=env)
    with tempfile.TemporaryDirectory(prefix="relay-") as folder:
        env = {**(env or {}), "GIT_INDEX_FILE": os.path.join(folder, "index")}
        if os.path.exists(index):
            # The copy spares hashing unchanged files. Its time tells git which entries it may not trust.
            shutil.copy2(index, env["GIT_INDEX_FILE"])
        listed = git.fields(
            root, "ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard", env=env
        )
        new = [entry[2:] for entry in listed if entry[0] == "?"]
        hidden = [entry[2:] for entry in listed if entry[0].islower()]
        _update(root, env, ["--no-assume-unchanged"], hidden)
        _git(root, env, "add", "--update")
        _update(
            root, env, ["--add", "--remove"], [path for path in new if _fits(root, path, largest_new_file)]
        )
        return _git(root, env, "write-tree")


def changed(root: str, before: str, after: str, *, env: Env = None) -> list[str]:
    """The paths that differ between two trees or commits. A rename gives both names."""
    return git.fields(root, "diff-tree", "-r", "-z", "--name-only", "--no-renames", before, after, env=env)


def private_repository(root: str, folder: str) -> dict[str, str]:
    """The `env` for a folder that is no repository: its snapshots are kept in `folder`."""
    if not os.path.exists(os.path.join(folder, "HEAD")):
        git.run(root, "init", "--quiet", "--bare", "--template=", folder)
    return {"GIT_DIR": folder, "GIT_WORK_TREE": root}


def _fits(root: str, path: str, limit: int | None) -> bool:
    if path.endswith("/"):  # another repository, which git lists as a whole
        return False
    try:
        return limit is None or os.lstat(os.path.join(root, path)).st_size <= limit
    except FileNotFoundError:
        return False


def _update(root: str, env: Env, flags: list[str], paths: list[str]) -> None:
    if paths:
        _git(root, env, "update-index", *flags, "-z", "--stdin", stdin=os.fsencode("\0".join([*paths, ""])))


def _git(root: str, env: Env, *args: str, stdin: bytes | None = None) -> str:
    # A split index would leave a shared part behind in the repository; safecrlf would refuse some files.
    settings = ("-c", "core.splitIndex=false", "-c", "core.safecrlf=false")
    result = git.attempt(root, *settings, *args, stdin=stdin, env=env)
    if result.status != 0:
        raise git.GitError(f"Cannot take a snapshot of {root}: {result.complaint}")
    return result.stdout.decode().strip()
