"""The post-commit hook: it leaves the user's own alone, and no commit depends on it."""

import os
import time

import pytest

from relay import project, trust
from relay.index import activity
from relay.install import git_hook
from tests.harness.box import wait_until

SHELL_HOOK = "#!/bin/sh\necho ran >> .git/ran\nexit 0\n"
PYTHON_HOOK = "#!/usr/bin/env python3\nprint('ran', file=open('.git/ran', 'a'))\n"


@pytest.fixture
def here(inside):
    inside.repo()
    pinned = project.pin(project.find(inside.cwd))
    trust.grant(pinned, [])
    return pinned


def executable(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def contents(folder):
    return {
        path.name: (path.is_symlink() and os.readlink(path), path.read_bytes(), path.lstat().st_mode)
        for path in folder.iterdir()
    }


def indexed_head(here):
    latest = activity.read(here.index_dir, here.root)
    return latest and latest.head


def spy(box):
    """Stands in for relay, to count how often the hook starts it."""
    log = box.folder / "started"
    (box.bin / "relay").unlink()
    executable(box.bin / "relay", f'#!/bin/sh\necho "$@" >> {log}\n')
    return log


def test_a_commit_is_silent_and_is_indexed_in_the_background(inside, here):
    assert git_hook.state(here).status == git_hook.MISSING
    assert git_hook.install(here) == "Added the post-commit hook."
    assert git_hook.state(here).status == git_hook.INSTALLED
    result = inside.run("git", "commit", "-q", "--allow-empty", "-m", "Second")
    assert (result.stdout, result.stderr) == ("", "")
    wait_until(lambda: indexed_head(here) == inside.git("rev-parse", "HEAD"))
    assert inside.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize("kind", ["exit 0", "python", "link", "no shebang"])
def test_an_existing_hook_runs_once_unedited_and_comes_back(inside, here, kind):
    hooks = inside.cwd / ".git/hooks"
    if kind == "link":
        executable(inside.cwd / "tools/hook", SHELL_HOOK)
        inside.commit({})
        (hooks / "post-commit").symlink_to("../../tools/hook")
    else:
        text = {"exit 0": SHELL_HOOK, "python": PYTHON_HOOK, "no shebang": SHELL_HOOK.partition("\n")[2]}
        executable(hooks / "post-commit", text[kind])
    before = contents(hooks)
    assert "still runs" in git_hook.install(here)
    git_hook.install(here)
    commit = inside.commit({"a.py": ""})
    assert (inside.cwd / ".git/ran").read_text() == "ran\n"
    wait_until(lambda: indexed_head(here) == commit)
    assert inside.git("status", "--porcelain") == ""
    git_hook.uninstall(here)
    assert contents(hooks) == before


@pytest.mark.parametrize("text", ['basename "$0" >> .git/ran', "echo post-commit >> .git/ran # git lfs"])
def test_a_hook_that_depends_on_its_name_keeps_it(inside, here, text):
    executable(inside.cwd / ".git/hooks/post-commit", f"#!/bin/sh\n{text}\n")
    assert "cannot be moved" in git_hook.install(here)
    commit = inside.commit({})
    assert (inside.cwd / ".git/ran").read_text() == "post-commit\n"
    assert inside.json("history")[0]["id"] == commit


@pytest.mark.parametrize(
    ("program", "text"),
    [
        ("node", 'import fs from "fs"; fs.writeFileSync(".git/ran", "post-commit")'),
        ("perl", 'use FindBin qw($Script); open F, ">.git/ran"; print F $Script'),
        ("fish", "printf (status basename) > .git/ran"),
    ],
)
def test_a_hook_in_another_language_keeps_the_name_that_it_needs(need, inside, here, program, text):
    need(program)
    inside.write({"package.json": '{"type": "module"}'})
    executable(inside.cwd / ".git/hooks/post-commit", f"#!/usr/bin/env {program}\n{text}\n")
    git_hook.install(here)
    inside.commit({})
    assert (inside.cwd / ".git/ran").read_text() == "post-commit"


def test_a_hook_that_replaced_relays_is_never_overwritten(inside, here):
    hooks = inside.cwd / ".git/hooks"
    executable(hooks / "post-commit", SHELL_HOOK)
    git_hook.install(here)
    executable(hooks / "post-commit", PYTHON_HOOK)
    before = contents(hooks)
    git_hook.install(here)
    assert "post-commit.before-relay" in git_hook.uninstall(here)
    assert contents(hooks) == before


@pytest.mark.parametrize("scope", ["--local", "--global", "link"])
def test_a_hooks_folder_elsewhere_is_untouched_and_commits_are_still_learned(inside, here, scope):
    folder = inside.folder / "husky"
    executable(folder / "pre-commit", SHELL_HOOK)
    if scope == "link":
        (inside.cwd / ".git/hooks").rename(inside.folder / "samples")
        (inside.cwd / ".git/hooks").symlink_to(folder)
    else:
        inside.git("config", scope, "core.hooksPath", folder)
    before = contents(folder), inside.git("config", "--list")
    assert "adds no hook" in git_hook.install(here)
    assert git_hook.state(here).status == git_hook.UNAVAILABLE
    assert (contents(folder), inside.git("config", "--list")) == before
    assert inside.commit({"a.py": ""}) == inside.json("history")[0]["id"]


def test_once_relay_is_deleted_the_hook_is_silent_and_still_runs_the_users(inside, here):
    executable(inside.cwd / ".git/hooks/post-commit", SHELL_HOOK)
    git_hook.install(here)
    (inside.bin / "relay").unlink()
    result = inside.run("git", "commit", "-q", "--allow-empty", "-m", "Second")
    assert (result.stdout, result.stderr, (inside.cwd / ".git/ran").read_text()) == ("", "", "ran\n")
    assert git_hook.state(here).status == git_hook.OUTDATED
    assert git_hook.install(here).startswith("Updated")


def test_the_hook_is_silent_without_an_index_folder(inside, here):
    git_hook.install(here)
    os.rename(here.index_dir, inside.folder / "elsewhere")
    result = inside.run("git", "commit", "-q", "--allow-empty", "-m", "x", env={"CODEX_THREAD_ID": "1"})
    assert (result.stdout, result.stderr) == ("", "")
    wait_until(lambda: indexed_head(here))


def test_a_burst_starts_relay_once_and_a_rebase_in_a_worktree_never(inside, here):
    git_hook.install(here)
    inside.git("worktree", "add", "-q", inside.folder / "linked")
    inside.cwd = inside.folder / "linked"
    assert git_hook.state(project.find(inside.cwd)).status == git_hook.INSTALLED
    log = spy(inside)
    inside.run("sh", "-c", "for n in 1 2 3; do git commit -q --allow-empty -m $n; done")
    wait_until(log.exists)
    inside.git("rebase", "-q", "--force-rebase", "main")
    inside.git("commit", "-q", "--allow-empty", "-m", "Paused", env={"RELAY_DISABLE": "1"})
    time.sleep(1.5)
    assert log.read_text() == "hook git\n"


def test_a_submodule_and_an_unborn_branch_get_the_hook(inside):
    library = inside.repo("library")
    inside.cwd = inside.folder / "fresh"
    inside.cwd.mkdir()
    inside.git("init", "-q")
    inside.git("submodule", "add", "-q", library, "library")
    for folder in (inside.cwd, inside.cwd / "library"):
        here = project.pin(project.find(folder))
        trust.grant(here, [])
        git_hook.install(here)
        inside.git("commit", "-q", "--allow-empty", "-m", "First", cwd=folder)
        wait_until(lambda here=here: indexed_head(here) == inside.git("rev-parse", "HEAD", cwd=here.root))


def test_a_plain_folder_needs_none(inside):
    here = project.find(inside.cwd)
    assert "not a git repository" in git_hook.install(here)
    assert git_hook.uninstall(here) == ""
