"""From one real client to the other, with nothing written by hand."""

import json
import os
import signal
import subprocess

import pytest

from tests.harness.box import wait_until

TASK = "Add a retry to the invoice uploader"
CORRECTION = "No, give up after three tries instead of five"
EDITING = {"claude": ("--permission-mode", "acceptEdits"), "codex": ()}
HEADLESS = {
    "claude": ("claude", "-p", "--permission-mode", "acceptEdits"),
    "codex": ("codex", "exec", "-s", "workspace-write"),
}


@pytest.fixture(params=["claude", "codex"])
def pair(request, box, claude, codex):
    """The client that works first, and the one that comes next."""
    box.repo()
    claude.subscribe()
    box.relay("init", "--yes")
    codex.trust_hooks()
    return (claude, codex) if request.param == "claude" else (codex, claude)


def begin(client, **step):
    """Gives the task. Returns the arguments that resume the session."""
    client.model.script({"text": "I will try five times.", **step})
    answer = client.ask(TASK)
    return (
        ("--resume", answer["session_id"]) if client.name == "claude" else ("resume", answer[0]["thread_id"])
    )


def edit(box):
    return {"write": box.cwd / "uploader.py", "content": "TRIES = 3\n"}


def first_request(client):
    client.model.script({"text": "Hello."})
    client.ask("Good morning")
    return client.model.seen(0)


def test_after_a_usage_limit(box, pair):
    first, second = pair
    resume = begin(first)
    first.model.script(edit(box), first.model.usage_limit())
    first.ask(CORRECTION, *EDITING[first.name], *resume, status=1)
    seen = first_request(second)
    for fact in (TASK, CORRECTION, "Files changed: uploader.py", "Automatic save", "hit its usage limit"):
        assert fact in seen


def test_running_then_killed(box, pair):
    first, second = pair
    resume = begin(first)
    first.model.script(edit(box), {"text": "Too late.", "delay": 60})
    silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    argv = [*HEADLESS[first.name], *resume, CORRECTION]
    with subprocess.Popen(argv, cwd=box.cwd, env=box.env, start_new_session=True, **silent) as process:
        try:
            wait_until(lambda: "uploader.py" in box.relay("autosaves", resume[1], status=None).stdout)
            while_running = box.briefing()
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    assert "is still running" in while_running
    assert CORRECTION not in while_running
    for saved in box.data.glob("autosaves/*/*/*"):
        saved.unlink()  # as if nobody had looked while it ran
    seen = first_request(second)
    for fact in (TASK, CORRECTION, "Files changed: uploader.py", "stopped mid-turn"):
        assert fact in seen


def test_across_a_compaction(box, pair):
    first, second = pair
    box.handover("retries", decisions=["Back off exponentially"], next_steps=["Cover the time-out"])
    resume = begin(first)
    summary = {"text": "<summary>Work on an uploader.</summary>"}
    if first.name == "claude":
        first.model.script(edit(box), {"text": "Done."}, summary, {"text": "Fine."})
        first.ask(CORRECTION, *EDITING["claude"], *resume)
        first.ask("/compact", *resume)
        steering = first.model.seen(2).partition("In the summary, keep")[2]
        for fact in (CORRECTION, "Back off exponentially", "Cover the time-out"):
            assert fact in steering
        first.ask("ok", *resume)
    else:
        first.model.script({**edit(box), "usage": [255_000, 0, 10, 0]}, summary, {"text": "Fine."})
        first.ask(CORRECTION, *resume)
    given_back = first.model.seen(-1)
    for fact in ("Work on an uploader.", "Back off exponentially", "Cover the time-out"):
        assert fact in given_back
    assert CORRECTION in given_back.partition("before its compaction")[2]
    seen = first_request(second)
    for fact in (TASK, CORRECTION, "Files changed: uploader.py", "Work on an uploader."):
        assert fact in seen


def test_coming_back_after_the_other_agent_has_worked(box, pair):
    first, second = pair
    resume = begin(first)
    second.model.script(edit(box), {"text": "Done."})
    second.ask(CORRECTION, *EDITING[second.name])
    first.ask("Where are we?", *resume)
    assert CORRECTION in first.model.seen(-1)


def test_a_heavy_context_brings_one_nudge(box, pair):
    client = pair[0]
    resume = begin(client, usage={"input_tokens": 300_000} if client.name == "claude" else [200_000, 0, 9, 0])
    wait_until(lambda: list(box.data.glob("live/*.nudge")))
    for prompt in ("And the tests", "And the docs"):
        client.ask(prompt, *resume)
    assert len(client.model.requests) == 3
    assert client.model.seen(2).count("This is said once") == 1


def test_an_agent_names_its_own_session(box, pair):
    client = pair[0]
    shell = [{"shell": "relay advise --json > advice.json"}, {"shell": "relay handover retries"}]
    client.model.script(edit(box), {"shell": "sleep 0.5"}, *shell, {"text": "Saved."})
    client.ask(TASK, *EDITING[client.name], *(("--allowedTools", "Bash") if client.name == "claude" else ()))
    resumed = box.relay("resume", "retries").stdout
    assert TASK in resumed
    assert "uploader.py" in resumed
    advice = json.loads((box.cwd / "advice.json").read_text())
    assert (advice["agent"], advice["messages_since_save"]) == (client.name, 1)
    assert advice["context"]["tokens"] >= 1000


def test_switch_opens_the_other_client_on_the_work(box, pair):
    first, second = pair
    resume = begin(first)
    first.model.script(edit(box), first.model.usage_limit())
    first.ask(CORRECTION, *EDITING[first.name], *resume, status=1)
    second.skip_dialogs()
    second.model.script({"text": "Going on."})
    controller, terminal = os.openpty()
    os.set_blocking(controller, False)
    screen = bytearray()

    def asked():
        try:
            screen.extend(shown := os.read(controller, 1 << 16))
        except BlockingIOError:
            shown = b""
        if b"\x1b[6n" in shown:  # where is the cursor?
            os.write(controller, b"\x1b[1;1R")
        return [
            seen for seen in map(second.model.seen, range(len(second.model.requests))) if CORRECTION in seen
        ]

    options = {"cwd": box.cwd, "env": box.env, "preexec_fn": lambda: os.login_tty(terminal)}
    with subprocess.Popen(["relay", "switch", second.name], **options) as process:
        try:
            seen = wait_until(asked)[0]
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            os.close(controller)
            os.close(terminal)
    assert TASK in seen
    assert seen.count("Files changed: uploader.py") == 1
    assert (b"restarts by itself" in screen) == (first.name == "claude")


def test_a_disabled_session_is_kept_only_from_where_it_is_resumed_with_relay(box, pair):
    first, _ = pair
    first.model.script(edit(box), {"text": "Done in zanzibar."})
    answer = first.ask("Something about zanzibar", *EDITING[first.name], env={"RELAY_DISABLE": "1"})
    assert (box.cwd / "uploader.py").exists()
    assert box.json("autosaves") == []
    resume = (
        ("--resume", answer["session_id"]) if first.name == "claude" else ("resume", answer[0]["thread_id"])
    )
    first.model.script({"write": box.cwd / "other.py", "content": "x\n"}, {"text": "Done."})
    first.ask(TASK, *EDITING[first.name], *resume)
    assert [entry["topic"] for entry in box.json("autosaves")] == [TASK]
    assert box.files_holding("zanzibar", box.data) == []


@pytest.mark.parametrize("origin", ["disabled", "forgotten", "ordinary"])
def test_a_fork_brings_back_nothing_that_was_kept_out(box, pair, origin):
    first, _ = pair
    first.model.script(edit(box), {"text": "Done in zanzibar."})
    env = {"RELAY_DISABLE": "1"} if origin == "disabled" else {}
    answer = first.ask("Something about zanzibar", *EDITING[first.name], env=env)
    if origin == "forgotten":
        box.relay("forget", box.json("autosaves")[0]["id"], "--yes")
    fork = (
        ("--resume", answer["session_id"], "--fork-session")
        if first.name == "claude"
        else ("fork", answer[0]["thread_id"])
    )
    first.model.script({"write": box.cwd / "other.py", "content": "x\n"}, {"text": "Done."})
    first.ask(TASK, *EDITING[first.name], *fork)
    is_whole = (origin, first.name) == ("ordinary", "claude")
    assert box.json("autosaves")[0]["topic"] == ("Something about zanzibar" if is_whole else TASK)
    assert bool(box.files_holding("zanzibar", box.data)) == (origin == "ordinary")
