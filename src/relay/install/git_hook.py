"""The post-commit hook. It only makes relay quicker and better informed: without it, no commit is missed."""

import os
import re
import shlex
from typing import NamedTuple

from relay import files
from relay.agents.clients import CLAUDE, CODEX
from relay.git import repository
from relay.install import program
from relay.project import Project
from relay.recall.commit_notes import JOURNAL

INSTALLED, MISSING, OUTDATED, UNAVAILABLE = "installed", "missing", "outdated", "unavailable"
_MARK = "# Installed by relay. `relay uninstall` removes it."
_KEPT = "post-commit.before-relay"
_STILL_LEARNED = "Commits are learned from git's log instead."
# A hook that goes by its own name would break under another, and a hook manager expects to find its own.
_UNMOVABLE = re.compile(
    rb"(?i)\$\{?0|argv\[[01]\]|args\[0\]|__file|BASH_SOURCE|PROGRAM_NAME|git.lfs|lefthook|\x00"
    rb"|FindBin|status (?:base|file|current-file)name"
    rb"|\A#!.*\b(?:node|deno|bun|tsx)\b"  # these choose a loader by the name's ending
)
# git never waits for Python. A rebase starts nothing, and a burst of commits starts relay once.
_SCRIPT = """#!/bin/sh
{mark}
hooks=${{0%/*}} git_dir=${{GIT_DIR:-.git}}
if [ -x {program} ] && [ "${{RELAY_DISABLE:-0}}" = 0 ] &&
    [ ! -d "$git_dir/rebase-merge" ] && [ ! -d "$git_dir/rebase-apply" ]; then
    session=${{{codex}:-${claude}}}
    [ -z "$session" ] || echo "$(git rev-parse HEAD) $session" 2>/dev/null >>"$hooks/../relay/{journal}"
    (
        echo $$ >"$hooks/../relay/latest-hook"
        sleep 1
        read -r latest <"$hooks/../relay/latest-hook"
        [ "${{latest:-$$}}" != $$ ] || exec nice {program} hook git
    ) </dev/null >/dev/null 2>&1 &
fi
[ ! -x "$hooks/{kept}" ] || exec "$hooks/{kept}" "$@"
"""


class State(NamedTuple):
    status: str  # installed, missing, outdated (`install` mends these two) or unavailable (no fault)
    detail: str  # a sentence for the user


def state(project: Project) -> State:
    if obstacle := _obstacle(project):
        return State(UNAVAILABLE, obstacle)
    hook = _hook(project)
    if not _is_ours(hook):
        return State(MISSING, "The post-commit hook is not installed.")
    if _read(hook) != _script() or not os.access(hook, os.X_OK):
        return State(OUTDATED, "The post-commit hook is from another installation of relay.")
    return State(INSTALLED, "The post-commit hook is installed.")


def install(project: Project) -> str:
    """Says what happened. A hook that was there is kept beside relay's, which runs it."""
    if not project.is_git:
        return state(project).detail
    try:
        with files.lock(os.path.join(project.index_dir, "hook.lock")):
            before, hook = state(project), _hook(project)
            if before.status in (INSTALLED, UNAVAILABLE):
                return before.detail
            draft = _hook(project, "post-commit.relay-new")
            files.write(draft, _script(), mode=0o755)
            if os.path.lexists(hook) and not _is_ours(hook):
                os.rename(hook, _hook(project, _KEPT))
            os.replace(draft, hook)
    except OSError as error:
        return f"The post-commit hook cannot be written: {error.strerror}. {_STILL_LEARNED}"
    kept = f" Yours is now {_KEPT}, and still runs." if os.path.lexists(_hook(project, _KEPT)) else ""
    return f"{'Updated' if before.status == OUTDATED else 'Added'} the post-commit hook.{kept}"


def uninstall(project: Project) -> str:
    """Says what happened; empty if relay had no hook here."""
    hook, kept = _hook(project), _hook(project, _KEPT)
    if not project.is_git or (os.path.lexists(hook) and not _is_ours(hook)):
        stranded = project.is_git and os.path.lexists(kept)
        return f"Another program replaced relay's hook. Your earlier one is at {kept}." if stranded else ""
    if os.path.lexists(kept):
        os.replace(kept, hook)
        return "Removed the post-commit hook, and put yours back."
    if os.path.lexists(hook):
        files.remove(hook)
        return "Removed the post-commit hook."
    return ""


def _obstacle(project: Project) -> str:
    if not project.is_git:
        return "This folder is not a git repository, so it needs no post-commit hook."
    hook = _hook(project)
    folder = os.path.dirname(hook)
    chosen = repository.setting(project.root, "core.hooksPath")
    if chosen is not None:
        return f"core.hooksPath is set, so relay adds no hook. {_STILL_LEARNED}"
    if os.path.islink(folder):
        return f"{folder} is a link, so relay adds no hook. {_STILL_LEARNED}"
    if os.path.lexists(hook) and not _is_ours(hook):
        movable = os.path.isfile(hook) and not _UNMOVABLE.search(_read(hook))
        if not movable or os.path.lexists(_hook(project, _KEPT)):
            return f"Your post-commit hook cannot be moved safely, so relay adds none. {_STILL_LEARNED}"
    return ""


def _script() -> bytes:
    script = _SCRIPT.format(
        mark=_MARK,
        program=shlex.quote(program.path()),
        codex=CODEX.session_variable,
        claude=CLAUDE.session_variable,
        journal=JOURNAL,
        kept=_KEPT,
    )
    return os.fsencode(script)


def _hook(project: Project, name: str = "post-commit") -> str:
    return os.path.join(project.clone, "hooks", name)


def _is_ours(hook: str) -> bool:
    return os.path.isfile(hook) and not os.path.islink(hook) and _MARK.encode() in _read(hook)


def _read(hook: str) -> bytes:
    with open(hook, "rb") as file:
        return file.read(1_000_000)
