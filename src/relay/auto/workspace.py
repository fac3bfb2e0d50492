"""Where a run works, and where its checks run.

The agent has one worktree. Checks run in a second one that the agent never sees, on exactly the tree
that would be committed, so nothing ignored, hidden or left behind can help them pass.
"""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from typing import NamedTuple

from relay import files, leaks, places
from relay.agents.call import Event
from relay.auto import furnish, state, tally
from relay.auto.state import State
from relay.errors import RelayError
from relay.git import command as git
from relay.git import snapshot, trees, worktrees
from relay.process import supervise
from relay.project import Project
from relay.session import limits, runs
from relay.session.runs import Run

Progress = Callable[[Event], None]
_OUTPUT_BYTES = 16_000_000
_LITTER = r"(?:^|/)(?:__pycache__/|\.\w+_cache/|\.hypothesis/|\.relay/|\.DS_Store$|\.coverage$)"
_WORTH_KEEPING = r"(?:^|/)(?:target|_?build|\.gradle|\.mypy_cache|\.venv|\.tox|node_modules)/$"


class Result(NamedTuple):
    command: str
    status: int
    timed_out: bool
    output: str  # not masked
    tally: tally.Tally | None
    rewrote: Sequence[str] = ()  # files of the tree that running the checks altered

    @property
    def ran_nothing(self) -> bool:
        return self.tally is not None and self.tally.ran == 0 and not self.timed_out

    @property
    def passed(self) -> bool:
        hides_failures = self.tally and self.tally.failed and not self.command.startswith("!")
        return self.status == 0 and not self.ran_nothing and not hides_failures


class Workspace:
    def __init__(self, project: Project, run: Run, current: State, progress: Progress) -> None:
        self.project, self.run, self.state, self.progress = project, run, current, progress
        self.root, self.in_place = project.root, current.terms.in_place
        self.folder, self.proof = (self.root,) * 2 if self.in_place else places_of(run, project)
        self.is_open = False
        self._kept: set[str] = set()
        self._pristine = ""  # the tree in the checks' worktree, until a check has run there
        self._check_env: dict[str, str] = {}

    def open(self) -> None:
        """Makes whatever is missing, so it serves a new run and a resumed one."""
        if self.in_place:
            self.put_back()
            if not self.run.attempts:
                self._leave_out(worktrees.ignored(self.root) + worktrees.edits_in_submodules(self.root))
            if self.state.tracker.startswith(f"{self.root}/"):
                # An untracked one would pass for the run's own file, to be committed or discarded.
                self._leave_out([os.path.relpath(self.state.tracker, self.root)])
        else:
            if self.run.directory != self.folder or not os.path.isdir(self.folder):
                self._make(self.folder, self.run.branch)
                trees.write_files(self.folder, self.tip, self.run.after or self.tip)
            self._make(self.proof, "")
            self._pristine = trees.of(self.root, self.tip)
        self.run.directory = self.folder
        self.settle()
        env = furnish.environment(self.root, self.proof)
        self._check_env = {**git.environment(), **env, **furnish.verbose_runners(self.proof, env)}
        self.is_open = True

    @property
    def tip(self) -> str:
        return state.tip(self.run, self.state)

    def save(self) -> None:
        state.save(self.run, self.state)

    def report(self, text: str) -> None:
        runs.log(self.run, text)
        self.progress(Event("notice", leaks.mask(text)))

    def tree(self) -> str:
        """The agent's work as it would be committed."""
        return tree_of(self.run, self.state)

    def is_clean(self) -> bool:
        return self.run.after == trees.of(self.root, self.tip)

    def strays(self) -> list[str]:
        """Ignored files that the agent made."""
        return [path for path in worktrees.ignored(self.folder) if not _is_extra(path, self.state)]

    def edits_in_submodules(self) -> list[str]:
        """The agent's, in a run in place. No commit of this repository can hold them."""
        edited = worktrees.edits_in_submodules(self.root) if self.in_place else []
        return [path for path in edited if path not in self.state.extras]

    def check(self, tree: str, commands: Sequence[str], *, is_untouched: bool = False) -> list[Result]:
        """`is_untouched` says that no agent wrote this tree, so whatever appears is a by-product."""
        self._lay_out(tree)
        try:
            earlier = set(_others(self.proof)) if self.in_place or is_untouched else set()
            folder = os.path.join(self.proof, self.state.terms.folder)
            results = [self._run(command, folder) for command in commands]
            if self.in_place or is_untouched:
                self._leave_out(sorted(set(_others(self.proof)) - earlier))
            changes = trees.differences(
                self.root, tree, snapshot.take(self.proof, largest_new_file=None if self.in_place else 0)
            )
            rewrote = [path for path, change in changes.items() if change.old.exists]
        finally:
            self.put_back()
        return [result._replace(rewrote=rewrote) for result in results]

    def commit(self, tree: str, message: str) -> None:
        trees.write_files(self.folder, self.run.after, tree)  # they differ by a tracker's tick at most
        self.run.commits.append(trees.commit(self.root, tree, self.tip, message))

    def settle(self) -> None:
        """The branch holds what was accepted, and no commit that an agent made by itself."""
        self.save()
        git.run(self.root, "update-ref", f"refs/heads/{self.run.branch}", self.tip)
        if not self.in_place:
            git.run(self.folder, "symbolic-ref", "HEAD", f"refs/heads/{self.run.branch}")
            git.run(self.folder, "read-tree", "--reset", self.tip)

    def close(self, *, keep_work: bool) -> None:
        if not self.in_place:
            worktrees.remove(self.root, self.proof, waits=False)
            if not keep_work:
                worktrees.remove(self.root, self.folder, waits=False)
        if not (keep_work or self.run.commits):
            git.attempt(self.root, "branch", "-D", self.run.branch)

    def put_back(self) -> None:
        if self.state.swapped:
            trees.write_files(self.root, *self.state.swapped)
            self.state.swapped = []
            self.save()

    def _make(self, folder: str, branch: str) -> None:
        places.make_home()
        worktrees.add(self.root, folder, self.tip, branch)
        furnish.copy_dependencies(self.root, folder)
        setup = self.state.terms.setup
        if setup:
            self.report(f"Setting up: {setup}")
            env = {**git.environment(), **furnish.environment(self.root, folder)}
            done = supervise.run(
                ["/bin/sh", "-c", setup], cwd=folder, seconds=self.state.terms.seconds, env=env
            )
            if done.timed_out:
                took = limits.duration(self.state.terms.seconds)
                cause = leaks.mask(f"The setup command `{setup}` was stopped after {took}.")
                raise RelayError(cause, f"Give it longer: relay runs resume {self.run.id} --timeout TIME")
            if done.status != 0:
                raise RelayError(leaks.mask(f"The setup command `{setup}` failed:\n{done.output[-2000:]}"))
            worktrees.reset(folder, self.tip)
        elif not re.search(
            r"\b(?:uv|poetry|pdm)\b", " ".join([*self.state.terms.checks, *files.list_folder(folder)])
        ):
            furnish.link_virtual_environment(self.root, folder)
        self._kept = set(_others(folder))
        self._leave_out(sorted(self._kept))

    def _leave_out(self, paths: list[str]) -> None:
        self.state.extras = sorted({*self.state.extras, *paths})

    def _lay_out(self, tree: str) -> None:
        if self.in_place:
            if (current := self.tree()) != tree:
                self.state.swapped = [tree, current]
                self.save()
                trees.write_files(self.root, current, tree)
            return
        is_laid_out, self._pristine = tree == self._pristine, ""
        if is_laid_out:
            return
        worktrees.reset(self.proof, tree)
        kept = {path.rstrip("/") for path in self._kept}
        for path in _others(self.proof):
            is_needed = any(f"{each}/".startswith(path) or f"{path}/".startswith(f"{each}/") for each in kept)
            if not is_needed and not re.search(_WORTH_KEEPING, path):
                full = os.path.join(self.proof, path)
                shutil.rmtree(full, ignore_errors=True) if path.endswith("/") else files.remove(full)

    def _run(self, command: str, folder: str) -> Result:
        line = command if self.in_place else furnish.relocate(command, self.root, self.proof)
        os.makedirs(folder, exist_ok=True)
        shell = shutil.which("bash") or "/bin/sh"
        seconds = self.state.terms.seconds
        done = supervise.run(
            [shell, "-c", line], cwd=folder, seconds=seconds, env=self._check_env, limit=_OUTPUT_BYTES
        )
        # The agent is shown this output, and knows the files by their place in its own worktree.
        output = done.output.replace(self.proof, self.folder)
        return Result(command, done.status, done.timed_out, output, tally.read(output, command, done.status))


def places_of(run: Run, project: Project) -> tuple[str, str]:
    """The agent's worktree and the checks'. Both have the checkout's name, which some tools go by."""
    home, name = os.path.realpath(places.home("worktrees")), os.path.basename(project.root)
    return os.path.join(home, run.id, name), os.path.join(home, f"{run.id}-check", name)


def tree_of(run: Run, current: State) -> str:
    taken = snapshot.take(run.directory)
    changes = trees.differences(run.directory, state.tip(run, current), taken)
    unwanted = {
        path: old for path, (old, _) in changes.items() if not old.exists and _is_extra(path, current)
    }
    return trees.overlay(run.directory, taken, unwanted)


def _is_extra(path: str, current: State) -> bool:
    folders = tuple(extra for extra in current.extras if extra.endswith("/"))
    return path in current.extras or path.startswith(folders) or bool(re.search(_LITTER, path))


def _others(folder: str) -> list[str]:
    return worktrees.untracked(folder) + worktrees.ignored(folder)
