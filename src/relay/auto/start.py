"""Making a new autonomous run: what it starts from, its branch and its workstream."""

import os
import shutil

from relay.auto.state import State, Terms
from relay.errors import RelayError, UsageError
from relay.git import command as git
from relay.git import repository, snapshot, trees
from relay.memory import names, store, workstreams
from relay.project import Project
from relay.session import runs
from relay.session.runs import Run
from relay.session.task import workstream


def require_commit(project: Project) -> str:
    head = project.is_git and repository.resolve(project.root)
    if not head:
        hint = 'Make a first commit, or use relay "task", which needs none.'
        raise RelayError(f"{project.root} has no git commit for a run to branch from.", hint)
    return head


def uncommitted(project: Project, tracker: str = "", *, in_place: bool = False) -> list[str]:
    """The tracker does not count, unless a run in place would take the user's edits to it for its own."""
    paths = [change.path for change in repository.uncommitted(project.root)]
    if in_place and tracker and os.path.relpath(tracker, project.root) in trees.entries(project.root, "HEAD"):
        return paths
    return [path for path in paths if os.path.join(project.root, path) != tracker]


def new_run(
    project: Project, kind: str, task: str, terms: Terms, *, from_worktree: bool
) -> tuple[Run, State]:
    base = require_commit(project)
    require_publishable(project, terms, from_worktree)
    if from_worktree:
        message = "Uncommitted work that a relay run started from"
        base = trees.commit(project.root, snapshot.take(project.root), base, message)
    run = runs.new(project, kind, task)
    slug = names.suggest(run.task)
    run.workstream = workstream(project) or (f"{slug}-{run.id}" if _is_taken(project, slug) else slug)
    # git cannot have both a branch `relay` and branches beneath it.
    prefix = "relay-" if repository.resolve(project.root, "refs/heads/relay") else "relay/"
    run.branch = f"{prefix}{slug}-{run.id}"
    run.before = trees.of(project.root, base)
    branch = repository.branch(project.root) or ""
    return run, State(terms=terms, base=base, base_branch=branch, holds_users_work=from_worktree)


def remote(project: Project) -> str:
    known = git.line(project.root, "remote").split()
    if "origin" not in known and len(known) != 1:
        raise RelayError("--mode pr needs a remote to push to.", "Add one: git remote add origin URL")
    return "origin" if "origin" in known else known[0]


def _is_taken(project: Project, name: str) -> bool:
    """Dead ends must not reopen a closed workstream, or pass off someone else's as the user's own."""
    with store.Reading() as db:
        found = workstreams.get(db, project.id, name)
    return found is not None and bool(found.origin or found.closed)


def require_publishable(project: Project, terms: Terms, from_worktree: bool) -> None:
    if terms.mode != "pr":
        return
    if from_worktree:
        raise UsageError("--mode pr would push your uncommitted work.", "Commit it, or pass --start head.")
    remote(project)
    if not shutil.which("gh"):
        raise RelayError("--mode pr needs GitHub's `gh`, which is not on PATH.", "Install it, and log in.")
