"""`relay digest`."""

import contextlib
import os
import pty
import re
import subprocess
import time

import pytest

from relay import project
from relay.memory import ledger, store
from tests.recall.test_timeline import record_run

DAY = 86_400
LONG_PATH = "src/a/very/long/way/down/in/the/tree/billing.py"


@pytest.fixture
def busy(inside):
    inside.repo(files={"tests/test_queue.py": "import queue\n"})
    for number in range(6):
        inside.commit({"queue.py": f"a = {number}\n", LONG_PATH: f"b = {number // 2}\n"})
    inside.handover("ack", blockers=["No staging key"])
    inside.handover("docs")
    author = ledger.Author(project.find(inside.cwd), "test@example.invalid")
    with store.Writing() as db:
        old = ledger.compose(db, author, "handover", "old", {"topic": "Old"}, saved_at=time.time() - 20 * DAY)
        ledger.take(db, author, [old])
    for status in ("done", "verified", "failed"):
        record_run(inside, "Task", agent="claude", status=status, cost_usd=0.5)
    record_run(inside, "Task", agent="claude", run_id="1", status="limited", cost_usd=0.25)
    record_run(inside, "Task", agent="claude", run_id="1", cost_usd=0.25)
    record_run(inside, "Task", agent="claude", run_id="1", status="discarded", cost_usd=0)
    record_run(inside, "Task", agent="codex", cost_usd=1, estimated=True)
    record_run(inside, "Long ago", agent="codex", cost_usd=9, saved_at=time.time() - 40 * DAY)
    return inside


def in_terminal(box, **env):
    master, slave = pty.openpty()
    with subprocess.Popen(["relay", "digest"], cwd=box.cwd, env={**box.env, **env}, stdout=slave):
        os.close(slave)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux reports the end
            while chunk := os.read(master, 4096):
                shown += chunk
    os.close(master)
    return shown.decode()


def test_the_figures(busy):
    report = busy.json("digest")
    assert {kind: sum(days) for kind, days in report["activity"].items()} == {
        "commits": 7,
        "handovers": 3,
        "runs": 5,
    }
    assert report["activity"]["handovers"][-21] == 1
    assert [tuple(hot.values()) for hot in report["hot_files"]] == [
        ("queue.py", 6, False),
        (LONG_PATH, 3, True),
    ]
    threads = [(each["name"], each["state"], each["about"]) for each in report["workstreams"]]
    assert threads == [
        ("ack", "blocked", "No staging key"),
        ("docs", "open", "Work on docs"),
        ("old", "stale", "Old"),
    ]
    assert [tuple(each.values()) for each in report["agents"]] == [
        ("claude", 4, 3, {"done": 2, "verified": 1, "failed": 1}, 2.0, False),
        ("codex", 1, 1, {"done": 1}, 1, True),
    ]
    assert report["too_little_data"] == []


def test_a_file_that_changes_along_with_tests_is_not_called_untested(busy):
    for number in range(2):
        busy.commit({LONG_PATH: f"c = {number}\n", "tests/test_commands.py": f"d = {number}\n"})
    assert [hot["untested"] for hot in busy.json("digest")["hot_files"]] == [False, False]


def test_it_suits_a_pipe_a_narrow_terminal_and_no_color(busy):
    piped = busy.relay("digest").stdout
    assert f"{LONG_PATH}  no tests" in piped and "75% succeeded" in piped and "\x1b" not in piped
    coloured = in_terminal(busy, COLUMNS="40")
    plain = in_terminal(busy, COLUMNS="40", NO_COLOR="1")
    assert plain != coloured and plain == re.sub(r"\x1b\[\d+m", "", coloured)
    assert max(map(len, plain.splitlines())) <= 40
    assert "billing.py  no tests" in plain


@pytest.mark.parametrize("is_git", [False, True])
def test_it_says_when_there_is_too_little_data(inside, is_git):
    if is_git:
        inside.repo()
    record_run(inside, "Task", agent="claude", cost_usd=0.5)
    shown = inside.relay("digest").stdout
    assert shown.count("Too little data") == 3 and "%" not in shown and "$0.50" in shown


def test_discarding_an_old_run_is_not_a_new_run(inside):
    inside.repo()
    for run_id, days in (("1", 40), ("2", 3)):
        record_run(
            inside, "Task", agent="claude", run_id=run_id, cost_usd=1, saved_at=time.time() - days * DAY
        )
        record_run(inside, "Task", agent="claude", run_id=run_id, status="discarded", cost_usd=0)
    report = inside.json("digest", "--days", "5")
    assert report["activity"]["runs"] == [0, 1, 0, 0, 0]
    assert [each["statuses"] for each in report["agents"]] == [{"done": 1}]
