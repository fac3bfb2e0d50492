"""`relay why`: each step of the routing outranks those after it."""

import shlex

import pytest

from relay import project as projects
from relay.errors import UsageError
from relay.session import limits, runs
from tests.harness.box import wait_until
from tests.install.terminal import answer


def finish_run(agent, status, workstream=""):
    project = projects.find()
    run = runs.new(project, "auto", "an earlier task", workstream)
    run.attempts, run.files = [runs.Attempt(agent=agent, outcome="done")], ["calc.py"]
    with runs.holding(project, run):
        runs.finish(project, run, status)


def test_the_order_of_the_steps(box, app, claude, codex, settings, request, monkeypatch):
    request.getfixturevalue("inside")
    monkeypatch.chdir(app)

    def why(*flags, task="fix add in calc.py"):
        told = box.json("why", task, *flags)
        return told["agent"], told["steps"][-1]["name"]

    assert why(task="restyle the login page") == ("claude", "default")
    assert why(task="add tests for the API") == ("codex", "default")
    settings('[routing]\ndefault = "codex"\n')
    assert why() == ("codex", "default")
    finish_run("claude", "verified")
    finish_run("codex", "failed")
    assert why() == ("claude", "record")
    assert why(task="write a haiku") == ("codex", "default")
    box.handover("sums")
    finish_run("codex", "limited", "sums")
    assert why() == ("codex", "workstream")
    limits.note("codex", "limited", 4e9)
    assert why() == ("claude", "availability")
    assert why("--agent", "codex") == ("codex", "override")
    limits.note("codex", "done", None)
    for pattern in ("*.py", "ADD"):
        settings(f'[routing.rules]\n"{pattern}" = "claude"\n')
        assert why() == ("claude", "rules")
    assert why("--prefer", "codex") == ("codex", "override")
    assert claude.model.requests == codex.model.requests == []


@pytest.mark.parametrize(
    ("rule", "task", "applies"),
    [
        ("web/**/*.tsx", "fix web/App.tsx", True),
        ("web/*.tsx", "fix ./web/App.tsx", True),
        ("App.tsx", "fix web/App.tsx", True),
        ("/web/", "fix web/App.tsx", True),
        ("/api/*", "speed up /api/users", True),
        ("Node.js", "upgrade node.js", True),
        ("web/", "speed up the web crawler", False),
        ("web/*.tsx", "fix docs/App.tsx", False),
    ],
)
def test_a_rule_takes_the_patterns_that_review_takes(box, app, codex, rule, task, applies):
    box.write({"relay.toml": f'[routing.rules]\n"{rule}" = "codex"\n'})
    assert (box.json("why", task)["steps"][-1]["name"] == "rules") == applies


def test_why_shows_the_briefing_and_runs_nothing(box, app, codex):
    box.handover("sums", next_steps=["Handle negative numbers"])
    shown = box.relay("why", "fix add in calc.py").stdout
    assert "It would go to Codex" in shown and "Handle negative numbers" in shown
    assert codex.model.requests == [] and not (app / ".relay/context.md").exists()


def test_interactive_opens_the_agents_own_ui_briefed(box, app, client, need):
    need("tmux")
    client.skip_dialogs()
    box.handover("sums", next_steps=["Handle negative numbers"])
    tmux = ("tmux", "-S", "../tmux")  # relative, because a socket's path must be short
    box.run(*tmux, "new", "-d", shlex.join(["relay", "run", "--interactive", "fix add in calc.py"]))
    try:
        wait_until(lambda: client.model.requests)
    finally:
        box.run(*tmux, "kill-server")
    assert "Handle negative numbers" in client.model.seen() and "fix add in calc.py" in client.model.seen()


@pytest.mark.parametrize("command", ["switch {}", "run --interactive --agent {} mend"])
def test_with_no_terminal_no_ui_is_opened_and_the_mend_is_named(box, app, client, command):
    box.handover("sums")
    command = command.format(client.name)
    refusal = box.relay(*command.split(), status=1).stderr
    assert "needs a terminal, and standard input is not one" in refusal and "From a script" in refusal
    assert "standard output is not one" in answer(box, ["sh", "-c", f"relay {command} | cat"], {})
    assert client.model.requests == box.json("runs") == []


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("30m", 1800), (" 1H 30min ", 5400), ("1.5", 1.5)]
)
def test_lengths_of_time(text, seconds):
    assert limits.parse_duration(text) == seconds == limits.parse_duration(limits.duration(seconds))


@pytest.mark.parametrize("text", ["", "0", "-5m", "soon", "5ms", "1e9", "nan", "1.2.3"])
def test_what_is_no_length_of_time(text):
    with pytest.raises(UsageError):
        limits.parse_duration(text)
