"""The change under review. Whatever was asked for, it is the difference between two git trees.

Trees that git does not have yet are written to a temporary object store, so a review leaves nothing
in the repository, and works where that is read-only.
"""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from relay.errors import RelayError, UsageError
from relay.git import command as git
from relay.git import repository
from relay.project import Project
from relay.review import trees
from relay.review.edit import Edit
from relay.text import encodable


class Change(NamedTuple):
    root: str
    source: Literal["worktree", "index", "tree"]  # where the new side comes from
    old: str
    new: str
    files: list[Edit]
    env: Mapping[str, str]  # lets git find `new`
    # Versions that are staged but differ from the working tree's: `git commit` would take these.
    staged_otherwise: Sequence[Edit] = ()
    left_out: Sequence[str] = ()  # files of the working tree that are too large to be copied into `new`

    def diff(self, paths: Iterable[str] | None = None) -> str:
        """A unified diff of every file, or of these. Secrets in it are not masked."""
        wanted = None if paths is None else set(paths)
        chosen = [edit for edit in self.files if wanted is None or edit.path in wanted]
        texts = [edit for edit in chosen if edit.is_text]
        patches = trees.patches(self.root, self.old, self.new, self.env, texts)
        others = [f"{edit.path}: {edit.status}, not shown\n" for edit in chosen if not edit.is_text]
        return b"".join(patches).decode(errors="replace") + encodable("".join(others))

    def paths(self) -> list[str]:
        """Every file on the new side, changed or not."""
        return git.fields(self.root, "ls-tree", "-r", "-z", "--name-only", self.new, env=self.env)

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        """The new side's text, for those of these paths that exist."""
        known = {edit.path: edit.after for edit in self.files if edit.after}
        wanted = set(paths)
        others = trees.read(self.root, self.new, sorted(wanted - known.keys()), self.env)
        return others | {path: known[path] for path in wanted & known.keys()}


def working(project: Project, base: str | None = None) -> Change:
    """Staged, unstaged and new files; with `base`, also every commit since the branch left it."""
    root, old = project.root, _start(project, base)
    env = scratch_index(project, scratch_objects=True)
    dirty = trees.uncommitted(root, env)
    twice = {path for status, path in dirty if status[0] in "AM" and status[1] in "MD"}
    hidden = []
    if twice and not any("U" in status or status in ("AA", "DD") for status, _ in dirty):
        hidden = [edit for edit in trees.edits(root, old, _write_tree(root, env), env) if edit.path in twice]
    paths = [path for status, path in dirty if status[1] != " "]
    huge = _huge_files(root, paths, {path for status, path in dirty if status[0] in "?A"})
    new = stage(root, sorted(set(paths) - huge.keys()), env)
    files = {edit.path: edit for edit in trees.edits(root, old, new, env)} | huge
    return Change(root, "worktree", old, new, [files[path] for path in sorted(files)], env, hidden, [*huge])


def staged(project: Project) -> Change:
    """What `git commit` would record."""
    old = _start(project, None)
    env = scratch_index(project, scratch_objects=True)
    new = _write_tree(project.root, env)
    return Change(project.root, "index", old, new, trees.edits(project.root, old, new, env), env)


def chosen(project: Project, only_staged: bool, base: str | None) -> Change:
    """What the flags `--staged` and `--base` ask for."""
    if only_staged and base:
        raise UsageError("--staged and --base choose different changes.", "Give one of them.")
    return staged(project) if only_staged else working(project, base)


def between(root: str, old: str | None, new: str, env: Mapping[str, str] | None = None) -> Change:
    """From one commit or tree to another. With no `old`, from nothing."""
    old = old or _empty_tree(root)
    return Change(root, "tree", old, new, trees.edits(root, old, new, env or {}), env or {})


def scratch_index(project: Project, *, scratch_objects: bool) -> dict[str, str]:
    """The environment in which git works on a copy of the index. The copy lasts until relay exits."""
    question = ("rev-parse", "--path-format=absolute", "--git-path")
    index = git.line(project.root, *question, "index")
    # `git commit -a` and `git commit PATH` give their hooks an index of their own.
    given = os.path.realpath(os.path.join(project.root, os.environ.get("GIT_INDEX_FILE") or index))
    beside = os.path.dirname(given)
    # One that lies in another repository was meant for that one.
    if beside == os.path.dirname(os.path.realpath(index)) or not os.path.exists(os.path.join(beside, "HEAD")):
        index = given
    folder = tempfile.mkdtemp(prefix="relay-review-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
    if os.path.exists(index):
        shutil.copy2(index, env["GIT_INDEX_FILE"])  # with its time, by which git spots a racy edit
    if scratch_objects:
        env["GIT_OBJECT_DIRECTORY"] = os.path.join(folder, "objects")
        os.makedirs(os.path.join(folder, "objects", "info"))
        os.symlink(os.path.join(project.clone, "objects"), os.path.join(folder, "real"))
        with open(os.path.join(folder, "objects", "info", "alternates"), "w") as alternates:
            alternates.write("../real\n")
    return env


def stage(root: str, paths: Iterable[str], env: Mapping[str, str]) -> str:
    """Put these paths, as they are in the working tree, into the index of `env`. Returns its tree."""
    listing = b"".join(os.fsencode(path) + b"\0" for path in paths)
    update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
    git.run(root, *update, stdin=listing, env=_writing(env))
    return _write_tree(root, env)


def _writing(env: Mapping[str, str]) -> dict[str, str]:
    """A split index would put its shared half in the repository, and scratch objects need no care."""
    settings = ["core.splitIndex=false"]
    if "GIT_OBJECT_DIRECTORY" in env:
        settings += ["core.looseCompression=0", "core.fsync=none", "core.safecrlf=false"]
    given = os.environ.get("GIT_CONFIG_PARAMETERS", "")
    return {**env, "GIT_CONFIG_PARAMETERS": " ".join([given, *(f"'{each}'" for each in settings)]).strip()}


def _write_tree(root: str, env: Mapping[str, str]) -> str:
    try:
        return git.line(root, "write-tree", env=_writing(env))
    except git.GitError:
        conflicted = git.fields(root, "ls-files", "--unmerged", "-z", env=env)
        if not conflicted:
            raise
        path = conflicted[0].partition("\t")[2]
        raise RelayError(f"{path} has an unresolved conflict.", "Resolve it, then `git add` it.") from None


def _huge_files(root: str, paths: list[str], new: set[str]) -> dict[str, Edit]:
    """Files too large to read, known by their size alone. Git LFS stores its own as short pointers."""
    huge = {}
    for path in paths:
        full = os.path.join(root, path)
        if os.path.lexists(full) and (size := os.lstat(full).st_size) > trees.MAX_READ_BYTES:
            in_lfs = git.fields(root, "check-attr", "-z", "filter", "--", path)[2] == "lfs"
            status: Literal["added", "modified"] = "added" if path in new else "modified"
            huge[path] = Edit(path, path, status, size=0 if in_lfs else size, is_text=False)
    return huge


def _start(project: Project, base: str | None) -> str:
    root = project.root
    if not project.is_git:
        raise RelayError(f"{root} is not in a git repository, so it has no changes.", "Run `git init` first.")
    head = repository.resolve(root)
    if base is None:
        return head or _empty_tree(root)
    commit = repository.resolve(root, base)
    if commit is None:
        raise UsageError(f"There is no commit or branch {base!r}.", "If it is on a remote, fetch it first.")
    fork = head and git.lookup(root, "merge-base", commit, head)
    if not fork:
        hint = "In a shallow clone, fetch the rest: git fetch --unshallow"
        raise RelayError(f"HEAD and {base} have no commit in common.", hint)
    return fork


def _empty_tree(root: str) -> str:
    return git.line(root, "hash-object", "-t", "tree", os.devnull)
