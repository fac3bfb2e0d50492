"""What can be done with a run that has ended: see its changes, merge them, or undo them."""

import os
import re

from relay.auto import plans, workspace
from relay.auto import state as states
from relay.auto.state import KINDS, State
from relay.errors import RelayError
from relay.git import command as git
from relay.git import objects, repository, snapshot, trees, worktrees
from relay.handovers import dead_ends
from relay.project import Project
from relay.session import runs
from relay.session.attempt import take_snapshot
from relay.session.runs import Run
from relay.text import clip, count, one_line


def ending_tree(project: Project, run: Run) -> str:
    """A run that was killed took no last snapshot, so its folder as it is now stands in."""
    if run.kind in KINDS and run.status in ("running", "interrupted") and os.path.isdir(run.directory):
        state = states.load(run)
        has_own_folder = run.directory == workspace.places_of(run, project)[0]
        if has_own_folder or (state.terms.in_place and not run.ended_at):
            return state.swapped[1] if state.swapped else workspace.tree_of(run, state)
    if run.kind != "task":
        return run.after or run.before
    _require_snapshots(project, run)
    return run.after or take_snapshot(project, run)


def _require_snapshots(project: Project, run: Run) -> None:
    """They have no ref, since `git push --mirror` would send it, untracked files and all."""
    wanted = list({run.before, run.after} - {""})
    if len(objects.sizes(project.root, wanted, runs.git_environment(project))) < len(wanted):
        raise RelayError(
            f"git has cleaned up the snapshots of run {run.id}, as `git gc` does after two weeks.",
            f"Your files are unchanged. `relay runs log {run.id}` shows what the run did.",
        )


def diff(project: Project, run: Run, *flags: str) -> bytes:
    if not run.before:
        return b""
    trees_of_run = (run.before, ending_tree(project, run))
    return git.run(
        project.root, "diff-tree", "-r", "-M", *flags, *trees_of_run, env=runs.git_environment(project)
    )


def merge(project: Project, run: Run) -> str:
    """Returns what was done."""
    _require_idle(run)
    if run.kind not in KINDS:
        raise RelayError(
            f"Run {run.id} has no branch: it worked in your checkout.", "`relay commit` commits."
        )
    if not run.commits:
        hint = f"`relay runs diff {run.id}` shows its work, and `relay runs resume {run.id}` goes on with it."
        raise RelayError(f"Run {run.id} ended {run.status}, so it has no commit to merge.", hint)
    root, state, tip = project.root, states.load(run), run.commits[-1]
    if tip in (state.applied, _merged(root, run, state)):
        return f"Run {run.id} is merged already."
    if state.holds_users_work:
        # Merging the branch would also commit whatever the user had left uncommitted.
        _change_files(project, root, state.applied or state.base, tip)
        state.applied = tip
        states.save(run, state)
        done = (
            f"The changes of run {run.id} are in your files, uncommitted like the work that it started from."
        )
    else:
        _merge_commits(root, run, state)
        done = f"Merged {count(len(run.commits), 'commit')} into {repository.branch(root) or 'HEAD'}."
    if state.tracker.startswith(f"{root}/") and os.path.relpath(state.tracker, root) not in trees.entries(
        root, tip
    ):
        plans.tick_file(project, state.tracker, [step for step in state.steps if step.is_done])
    return done


def undoing(project: Project, run: Run) -> str:
    """What `discard` would do, to ask about."""
    _require_idle(run)
    state = states.load(run) if run.kind in KINDS else None
    if state and _merged(project.root, run, state):
        return f"add a commit that reverts it, and delete the branch {run.branch}"
    if state and not (state.applied or state.terms.in_place):
        return f"delete its work and the branch {run.branch}"
    if run.before and not run.after:
        return "reverse every change since it began, yours too: it was killed before its last snapshot"
    return f"reverse its changes to {count(len(run.files), 'file')}"


def discard(project: Project, run: Run) -> None:
    """Reverses only this run's changes. On a conflict, nothing is changed."""
    _require_idle(run)
    if run.kind in KINDS:
        _discard_branch(project, run, states.load(run))
    elif run.before:
        _change_files(project, run.directory, ending_tree(project, run), run.before, run.started_at)
    runs.finish(project, run, "discarded")
    if run.kind in KINDS:
        dead_ends.close_if_made_by(project, run.workstream, run.branch)


def _discard_branch(project: Project, run: Run, state: State) -> None:
    root = project.root
    run.after = ending_tree(project, run)
    if merged := _merged(root, run, state):
        reverted = trees.replay(root, merged, state.base, "HEAD")
        message = f'Revert "{clip(one_line(run.task), 60)}"\n\nThis undoes relay run {run.id}.\n'
        if reverted != trees.of(root, "HEAD"):
            _advance(root, trees.commit(root, reverted, "HEAD", message))
    elif holders := _other_branches_with(root, run):
        raise RelayError(
            f"Run {run.id} is merged into {holders[0]}.", "Switch to that branch, and discard it there."
        )
    elif state.terms.in_place:
        _change_files(project, run.directory, state.swapped[0] if state.swapped else run.after, run.before)
    elif state.applied:
        _change_files(project, root, state.applied, state.base)
    for folder in workspace.places_of(run, project):
        worktrees.remove(root, folder)
    # A branch that the user has added commits to, or has checked out, is theirs now.
    if repository.resolve(root, f"refs/heads/{run.branch}") == states.tip(run, state) or not run.commits:
        git.attempt(root, "branch", "-D", run.branch)
    run.commits = []


def _merge_commits(root: str, run: Run, state: State) -> None:
    tip = run.commits[-1]
    merged = trees.replay(
        root, _merged(root, run, state) or state.base, tip, "HEAD"
    )  # finds a conflict while nothing has changed
    if not _is_ancestor(root, state.base, "HEAD"):
        cause = (
            f"Run {run.id} started from {state.base_branch or state.base[:10]}, which is not in this branch."
        )
        raise RelayError(cause, f"Switch to it, or use git: git cherry-pick {state.base[:10]}..{run.branch}")
    if repository.resolve(root) != state.base:
        tip = trees.commit(root, merged, "HEAD", f"Merge branch '{run.branch}'\n", also=tip)
    if (
        state.terms.in_place
        and trees.replay(root, state.base, run.commits[-1], now := snapshot.take(root)) == now
    ):
        git.run(root, "--literal-pathspecs", "reset", "--quiet", tip, "--", *run.files)
    _advance(root, tip)


def _advance(root: str, commit: str) -> None:
    result = git.attempt(
        root, "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit
    )
    if result.status != 0:
        paths = ", ".join(re.findall(r"(?m)^\t(.*)", result.complaint))
        cause = f"Uncommitted changes are in the way: {paths}" if paths else result.complaint
        raise trees.ConflictError(cause, trees.CONFLICT_HINT)


def _change_files(project: Project, root: str, before: str, after: str, since: float = 0) -> None:
    """Deletes no file older than `since`: a run that edits .gitignore seems to add files it never made."""
    env = runs.git_environment(project)
    now = snapshot.take(root, env=env)
    wanted = trees.replay(root, before, after, now, env=env)
    spared = {}
    for path, (old, new) in trees.differences(root, now, wanted, env=env).items():
        full = os.path.join(root, path)
        if not old.exists and os.path.isfile(full):
            if git.line(root, "hash-object", "--", path, env=env) != new.blob:
                raise trees.ConflictError(
                    f"{path} is in the way, and git ignores it.", "Nothing was changed."
                )
        elif not new.exists and os.lstat(full).st_ctime < since:
            spared[path] = old
    trees.write_files(root, now, trees.overlay(root, wanted, spared, env=env), env=env)


def _merged(root: str, run: Run, state: State) -> str:
    """The last of the run's commits that HEAD has. A rebase, a cherry-pick or a squash keeps the trailer."""
    marked = git.line(root, "rev-list", f"--grep=Relay-Run: {run.id}", "HEAD", f"^{state.base}", "--").split()
    copies = [commit for commit in marked if commit not in run.commits]
    return next((commit for commit in reversed(run.commits) if copies or commit in marked), "")


def _other_branches_with(root: str, run: Run) -> list[str]:
    question = ("branch", "--format=%(refname:lstrip=2)", "--contains")
    branches = git.line(root, *question, run.commits[0]).split() if run.commits else []
    return [branch for branch in branches if branch != run.branch]


def _is_ancestor(root: str, commit: str, of: str) -> bool:
    return git.lookup(root, "merge-base", "--is-ancestor", commit, of) is not None


def _require_idle(run: Run) -> None:
    if runs.is_alive(run):
        raise RelayError(
            f"Run {run.id} is still going.", "Wait for it, or stop it with Ctrl-C where it runs."
        )
    if run.status == "discarded":
        raise RelayError(f"Run {run.id} was discarded.")
