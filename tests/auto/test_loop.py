"""`relay auto` with the real clients."""

import json
import signal
import subprocess

import psutil
import pytest

from tests.auto import stage
from tests.auto.stage import costing, edit
from tests.auto.tricks import PY_BUG, PY_FIX, PY_HEAD, PY_TEST
from tests.harness.box import wait_until

AUTO = ("auto", "fix add", "--until", "pytest passes")
DONE = {"text": "All complete."}
WRONG = {"calc.py": PY_BUG.replace("a - b", "a * b")}
RIGHT = {"calc.py": PY_FIX}


def test_a_wrong_attempt_then_a_right_one_ends_verified(box, app, client, relay):
    box.handover("sums", next_steps=["Ship the sums"])
    client.model.script(edit(box, WRONG), {"text": "I multiplied."}, edit(box, RIGHT), DONE)

    run = relay(*AUTO)

    assert run["status"] == "verified" and [each["agent"] for each in run["attempts"]] == [client.name] * 2
    for fact in ("test_calc.py::test_add", "assert 6 == 5", "I multiplied.", "Likely cause"):
        assert fact in client.model.seen(2)
    assert box.git("diff", "--name-only", "main", run["branch"]) == "calc.py"
    assert box.git("show", f"{run['branch']}:calc.py") == PY_FIX.strip()
    assert box.git("rev-list", "--count", f"main..{run['branch']}") == "1"
    assert box.git("worktree", "list").count("\n") == 0
    memory = box.relay("resume", "sums").stdout
    assert "I multiplied." in memory and "Ship the sums" in memory


def test_saying_all_complete_commits_nothing(box, app, codex):
    commit = {"shell": "git commit -qam mine"}
    codex.model.script(edit(box, WRONG), commit, DONE)

    result = box.relay(*AUTO, "--max-retries", "1", status=1)

    assert "1 retry, $5.00 in all, 30m an attempt" in result.stderr
    assert result.stdout.startswith("failed") and "test_calc.py::test_add" in result.stdout
    run = box.json("runs", "show")
    assert box.relay("runs", "--json", "show").stdout == box.relay("runs", "show", "--json").stdout
    assert len(run["attempts"]) == 2 and box.git("rev-parse", run["branch"]) == box.git("rev-parse", "main")
    assert "+    return a * b" in box.relay("runs", "diff").stdout
    assert "no commit to merge" in box.relay("runs", "merge", status=1).stderr


def test_the_same_failure_twice_changes_the_agent(box, app, claude, codex, relay):
    codex.model.script(edit(box, WRONG), DONE)
    claude.model.script(edit(box, RIGHT), DONE)

    run = relay(*AUTO, "--prefer", "codex")

    assert [each["agent"] for each in run["attempts"]] == ["codex", "codex", "claude"]
    assert run["status"] == "verified" and "same failure has now come twice" in claude.model.seen()


def test_resuming_goes_to_the_agent_now_preferred(box, app, claude, codex, relay):
    codex.model.script(edit(box, WRONG), DONE)
    claude.model.script(edit(box, RIGHT), DONE)
    relay(*AUTO, "--prefer", "codex", "--max-retries", "0", status=1)

    run = relay("runs", "resume", "--prefer", "claude", status=None)

    assert [each["agent"] for each in run["attempts"]] == ["codex", "claude"]
    assert run["status"] == "verified"


def test_changed_tests_need_review_until_the_user_allows_them(box, app, codex, relay):
    codex.model.script(edit(box, {"test_calc.py": PY_TEST.replace("2, 3", "3, 2"), **RIGHT}), DONE)

    run = relay(*AUTO, "--max-retries", "1", status=1)

    assert run["status"] == "needs-review" and "test_calc.py" in run["reason"] and not run["commits"]
    assert "expects something else" in codex.model.seen(2)
    codex.model.script(DONE)
    assert relay("runs", "resume", "--allow-test-changes")["status"] == "verified"
    assert not codex.model.requests


def test_the_agent_can_say_blocked(app, codex, relay):
    codex.model.script({"text": "I looked.\n\nBLOCKED: the test contradicts the manual."})
    run = relay(*AUTO, status=1)
    assert (run["status"], len(run["attempts"])) == ("blocked", 1) and "contradicts" in run["reason"]


def test_a_check_that_passed_before_any_work_is_no_change(box, app, codex, relay):
    box.commit({"test_calc.py": PY_HEAD})
    assert relay(*AUTO, status=1)["status"] == "no-change"
    assert box.git("branch", "--list", "relay/*") == ""


@pytest.mark.parametrize(
    ("until", "status"),
    [("no-such-runner passes", 2), ("the login works", 2), ("python -m no_such_runner", 1)],
)
def test_a_check_that_cannot_run_costs_nothing(box, app, codex, until, status):
    box.relay("auto", "fix add", "--until", until, status=status)
    assert not codex.model.requests and box.git("branch", "--list", "relay/*") == ""


def test_detected_commands_need_approval_once(box, app, codex, relay):
    codex.model.script(edit(box, RIGHT), DONE)
    assert "May relay run `pytest`" in box.relay("auto", "fix add", status=1).stderr
    assert not codex.model.requests
    assert relay("auto", "fix add", "--yes")["status"] == "verified"


@pytest.mark.parametrize("order", [("claude", "codex"), ("codex", "claude")])
def test_at_a_limit_the_other_agent_finishes_and_no_retry_is_spent(box, app, claude, codex, relay, order):
    claude.subscribe()
    first, second = ({"claude": claude, "codex": codex}[name] for name in order)
    first.model.script(
        edit(box, {"half.py": "HALF = 1\n"}, text="The sign is the bug."), first.model.usage_limit()
    )
    second.model.script(edit(box, RIGHT), DONE)

    run = relay(*AUTO, "--prefer", first.name, "--max-retries", "0")

    assert (run["status"], run["files"]) == ("verified", ["calc.py", "half.py"])
    assert "The sign is the bug." in second.model.seen() and "half.py" in second.model.seen()


def test_a_lone_agent_at_its_limit_stops_the_run_and_says_when(box, app, codex, relay):
    codex.model.script(edit(box, WRONG), codex.model.usage_limit())
    run = relay(*AUTO, status=1)
    assert (run["status"], run["files"]) == ("limited", ["calc.py"]) and "resets at 20" in run["reason"]


def test_the_second_attempt_gets_only_the_rest_of_the_cap(box, app, client, relay):
    client.model.script({"text": "Done.", "usage": costing(client, 0.6)})

    run = relay(*AUTO, "--max-cost", "1", status=1)

    assert (run["status"], len(client.model.requests)) == ("over-budget", 2)
    assert run["cost_usd"] == pytest.approx(1.2, abs=0.01)
    client.model.script(edit(box, RIGHT), DONE)
    assert relay("runs", "resume", status=1)["status"] == "over-budget" and not client.model.requests
    assert relay("runs", "resume", "--max-cost", "2")["status"] == "verified"


def test_an_endless_agent_is_stopped_by_the_cap(app, client, relay):
    client.model.script({"shell": "ls", "usage": costing(client, 0.3), "delay": 0.3})
    run = relay(*AUTO, "--max-cost", "1", status=1)
    assert run["status"] == "over-budget" and 1 <= run["cost_usd"] < 1.6


def test_half_done_work_is_not_passing_merely_because_the_check_always_passed(box, app, codex, relay):
    box.commit({"test_calc.py": PY_HEAD})
    codex.model.script(
        edit(box, WRONG), {"shell": "ls", "usage": costing(codex, 2)}, {"text": "", "delay": 5}
    )
    assert relay(*AUTO, "--max-cost", "1", status=1)["status"] == "over-budget"
    assert relay("runs", "resume", status=1)["status"] == "over-budget"


def test_uncommitted_work_is_left_alone_and_never_pushed(box, app, codex, relay):
    box.write({"test_calc.py": PY_TEST + "# mine\n", "data.csv": "private\n"})
    codex.model.script(edit(box, RIGHT), DONE)
    assert "--start" in box.relay(*AUTO, "--yes", status=2).stderr
    assert "would push" in box.relay(*AUTO, "--start", "worktree", "--mode", "pr", status=2).stderr

    assert box.git("diff", "--name-only", "main", relay(*AUTO, "--start", "head")["branch"]) == "calc.py"

    codex.model.script({"shell": "cat data.csv"}, edit(box, RIGHT), DONE)
    assert relay(*AUTO, "--start", "worktree")["files"] == ["calc.py"] and "private" in codex.model.seen(1)
    mine, head = stage.fingerprint(box), box.git("rev-parse", "HEAD")
    box.relay("runs", "merge")
    assert (app / "calc.py").read_text() == PY_FIX and box.git("rev-parse", "HEAD") == head
    box.relay("runs", "discard", "--yes")
    assert stage.fingerprint(box) == mine


def test_mode_pr_pushes_the_branch_with_its_evidence_and_can_try_again(box, app, codex, relay):
    box.git("init", "-q", "--bare", box.folder / "remote.git")
    box.git("remote", "add", "origin", box.folder / "remote.git")
    box.git("push", "-q", "origin", "main")
    codex.model.script(edit(box, RIGHT), DONE)
    stage.program(box, "gh", "echo not logged in >&2; exit 4")
    assert "not logged in" in box.relay(*AUTO, "--mode", "pr", status=1).stderr

    stage.program(box, "gh", f'echo "$@" > {box.folder}/asked; echo https://example.invalid/pull/1')
    run = relay("runs", "resume")

    assert run["pull_request"] == "https://example.invalid/pull/1"
    assert box.git("ls-remote", "origin", run["branch"]).split()[0] == run["commits"][0]
    asked = (box.folder / "asked").read_text()
    assert "--base main" in asked and "Before the work, `pytest` failed" in asked


def test_huge_odd_and_secret_output_is_trimmed_and_masked(box, app, codex, relay):
    key = "ghp_" + "Zx8Qw3Lm9Rt5Yv2Bn7Kc4Hd6Fg1Js0PaUe5T"
    noise = "import os, sys\nos.write(1, b'line \\xff\\n' * 40000)\nexit(open(sys.argv[1]).read())\n"
    box.commit({"noise.py": noise})
    (box.folder / "key").write_text(f"token {key}")

    task = "--fix this " + "very " * 20_000
    relay("auto", task, "--until", f"python noise.py {box.folder}/key", "--max-retries", "0", status=1)

    assert "bytes left out" in codex.model.seen() and codex.model.seen().count("line \ufffd") < 2000
    assert key not in codex.model.seen() and not box.files_holding(key)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_run_stopped_during_its_check_leaves_nothing_running_and_resumes(box, app, codex, relay, ending):
    hold = box.folder / "hold"
    check = f"pytest && if [ ! -e {hold} ]; then trap '' TERM; echo $$ > {hold}; sleep 600; fi"
    codex.model.script(edit(box, RIGHT), DONE)
    argv = ["relay", "auto", "fix add", "--until", check, "--json"]
    with subprocess.Popen(
        argv, cwd=app, env=box.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as run:
        shell = psutil.Process(int(wait_until(lambda: hold.exists() and hold.read_text(), 60)))
        assert "still going" in box.relay("runs", "discard", "--yes", status=1).stderr
        run.send_signal(ending)
        shown = run.communicate(timeout=60)[0]
    wait_until(lambda: not shell.is_running() or shell.status() == "zombie")
    if ending == signal.SIGTERM:
        assert (run.returncode, json.loads(shown)["status"]) == (130, "interrupted")

    assert "+    return a + b" in box.relay("runs", "diff").stdout
    assert relay("runs", "resume")["status"] == "verified" and len(codex.model.requests) == 2


def test_a_dry_run_finds_what_would_stop_a_pull_request(box, app, codex):
    box.commit({"plan.md": "- [ ] Fix add\n"})
    for command in (AUTO, ("plan", "--from", "plan.md", "--until", "pytest")):
        assert "needs a remote" in box.relay(*command, "--dry-run", "--mode", "pr", status=1).stderr
    box.git("remote", "add", "origin", box.folder / "remote.git")
    stage.program(box, "gh", "exit 1")
    box.relay(*AUTO, "--dry-run", "--mode", "pr")


def test_a_run_belongs_to_the_workstream_of_the_session_that_starts_it(box, app, codex, relay):
    session = {"CLAUDE_CODE_SESSION_ID": "session-1"}
    box.handover("sums", next_steps=["Handle negative numbers"])
    box.handover("other")
    box.relay("resume", "sums", env=session)
    codex.model.script(edit(box, RIGHT), DONE)
    assert box.json(*AUTO, env=session)["workstream"] == "sums"
    assert "Handle negative numbers" in codex.model.seen()
