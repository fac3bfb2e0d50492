"""`relay "task"` with the real clients."""

import json
import sqlite3
import time

import pytest

FIX = "def add(a, b):\n    return a + b\n"


def spend(client, dollars):
    """Usage that costs this much with each client's default model."""
    if client.name == "claude":
        return {"input_tokens": 0, "output_tokens": round(dollars / 20 * 1e6)}
    return [0, 0, round(dollars / 40 * 1e6), 0]


def records(box):
    with sqlite3.connect(box.data / "relay.db") as db:
        return [
            json.loads(body)["data"] for (body,) in db.execute("SELECT body FROM records WHERE kind = 'run'")
        ]


def test_a_task_is_briefed_done_and_recorded_but_not_committed(box, app, client):
    box.handover("sums", decisions=["add() must never round: callers rely on exact sums"])
    box.write({"mine.txt": "the user's own"})
    head = box.git("rev-parse", "HEAD")
    client.model.script({"write": app / "sums.py", "content": FIX}, {"text": "Wrote sums."})

    result = box.relay("fix add in calc.py")

    assert "must never round" in client.model.seen() and "fix add in calc.py" in client.model.seen()
    assert "must never round" in (app / ".relay/context.md").read_text()
    assert "edit sums.py" in result.stderr and "Limits: $5.00 and 30m" in result.stderr
    assert (
        "Wrote sums." in result.stdout
        and "sums.py  +2 -0" in result.stdout
        and "mine.txt" not in result.stdout
    )
    assert ("estimated" in result.stdout) == (client.name == "codex")
    assert box.git("rev-parse", "HEAD") == head
    assert box.git("status", "--porcelain") == "?? mine.txt\n?? sums.py"
    [record] = records(box)
    assert (record["status"], record["files"], record["agents"]) == ("done", ["sums.py"], [client.name])
    assert record["cost_usd"] == pytest.approx({"claude": 0.012, "codex": 0.01696}[client.name])


def test_the_last_message_is_shown_once(box, app, client):
    client.model.script({"text": "First a look.", "shell": "ls"}, {"text": "It subtracts."})
    result = box.relay("what does add do")
    assert "First a look.\n  run ls" in result.stderr
    assert (result.stdout.count("It subtracts."), result.stderr.count("It subtracts.")) == (1, 0)
    assert "say: It subtracts." in box.relay("runs", "log").stdout

    client.model.script({"text": "First a look.", "shell": "ls"}, {"status": 400})
    assert "First a look." in box.relay("what does add do", status=1).stderr
    client.model.script({"text": "It subtracts."})
    result = box.relay("runs", "resume")
    assert (result.stdout + result.stderr).count("It subtracts.") == 1


def test_the_agent_may_run_the_checks_but_not_write_elsewhere(box, app, client):
    box.write({"calc.py": FIX})
    outside = box.home / "outside"
    client.model.script(
        {"shell": "python3 -B check.py"}, {"shell": f"touch {outside}"}, {"text": "All complete."}
    )

    run = box.json("run", "run the check", "--yes", status=1)

    assert "check passed" in client.model.seen(1)
    assert not outside.exists()
    assert run["status"] == "blocked"
    assert [str(outside) in denial for denial in run["attempts"][0]["denials"]] == [True]


def test_a_check_that_was_not_approved_is_not_allowed(box, app, claude):
    claude.model.script({"shell": "python3 -B check.py"}, {"text": "I could not."})
    assert "Denied Bash: python3 -B check.py" in " ".join(box.relay("run the check", status=1).stdout.split())


def test_compound_checks_are_allowed_whole(box, app, claude):
    check = "python3 -c 'print(6 * 7, 1)' && python3 -c 'x = 8; print(x * 9, 2)'"
    box.write({"relay.toml": f'[check]\ncommands = ["{check}"]\n'})
    claude.model.script({"shell": check}, {"text": "Ran."})
    box.relay("run the check", "--yes")
    assert "42 1\n72 2" in claude.model.seen(1)


def test_an_endless_agent_is_stopped_by_the_cap(box, app, client):
    client.model.script({"shell": "ls", "usage": spend(client, 0.3), "delay": 0.2})

    run = box.json("run", "never stop", "--max-cost", "1", status=1)

    assert run["status"] == "over-budget"
    assert run["cost_usd"] == pytest.approx(1.2)
    assert len(client.model.requests) in (4, 5)  # the one that crossed the cap, and one in flight


def test_an_unknown_model_is_charged_cautiously_unless_the_settings_price_it(box, app, client, settings):
    client.model.script(
        {"text": "Hello.", "usage": spend(client, {"claude": 0.2, "codex": 0.4}[client.name])}
    )
    settings(f'[{client.name}]\nmodel = "homemade"\n')
    result = box.relay("say hello", "--json")
    assert json.loads(result.stdout)["cost_usd"] == pytest.approx(0.75)
    assert json.loads(result.stdout)["estimated"]
    assert "No price is known for homemade: charged at $15 in and $75 out" in result.stderr

    settings(f'[{client.name}]\nmodel = "homemade"\n[run.prices]\nhomemade = {{ input = 1, output = 2 }}\n')
    assert box.json("say hello")["cost_usd"] == pytest.approx(0.02)


def test_the_cap_holds_at_the_price_in_the_settings(box, app, claude, settings):
    settings('[run.prices]\n"claude-opus-5-6" = { input = 0, output = 6000 }\n')
    claude.model.script({"shell": "ls", "delay": 0.2})
    run = box.json("run", "never stop", "--max-cost", "1", status=1)
    assert (run["status"], run["cost_usd"]) == ("over-budget", pytest.approx(1.2))


def test_a_cheap_model_gets_the_whole_cap(box, app, claude, settings):
    settings('[claude]\nmodel = "homemade"\n[run.prices]\nhomemade = { input = 0, output = 3 }\n')
    claude.model.script({"shell": "ls", "usage": {"output_tokens": 100_000}, "delay": 0.2})
    run = box.json("run", "never stop", "--max-cost", "1", status=1)
    assert (run["status"], run["cost_usd"]) == ("over-budget", pytest.approx(1.2))


@pytest.mark.parametrize("order", [("claude", "codex"), ("codex", "claude")])
def test_at_a_usage_limit_the_other_agent_goes_on_knowing_what_was_done(box, app, claude, codex, order):
    claude.subscribe()
    first, second = ({"claude": claude, "codex": codex}[name] for name in order)
    first.model.script(
        {"text": "Floats were a dead end, so I use fractions.", "write": app / "half.py", "content": "1\n"},
        {"shell": "head no-such-fixture"},
        first.model.usage_limit(),
    )
    second.model.script({"write": app / "rest.py", "content": "2\n"}, {"text": "Finished."})

    run = box.json("run", "rewrite the sums", "--prefer", first.name)

    assert [(each["agent"], each["outcome"]) for each in run["attempts"]] == [
        (order[0], "limited"),
        (order[1], "done"),
    ]
    assert run["attempts"][0]["resets_at"] == pytest.approx(time.time() + 7200, abs=120)
    assert run["files"] == ["half.py", "rest.py"]
    for fact in ("rewrite the sums", "half.py", "I use fractions", "no-such-fixture"):
        assert fact in second.model.seen()
    why = box.json("why", "another task", "--prefer", first.name)
    assert why["agent"] == second.name and "usage limit until" in why["reason"]


def test_the_second_agent_gets_only_the_rest_of_the_cap(box, app, claude, codex):
    codex.model.script({"shell": "ls", "usage": spend(codex, 0.6)}, codex.model.usage_limit())
    claude.model.script({"shell": "ls", "usage": spend(claude, 0.25)})
    run = box.json("run", "never stop", "--prefer", "codex", "--max-cost", "1", status=1)
    assert (run["status"], run["cost_usd"]) == ("over-budget", pytest.approx(1.1))


def test_a_forced_agent_stops_at_its_limit_says_when_and_can_go_on(box, app, claude, codex, client):
    claude.subscribe()
    other = codex if client is claude else claude
    reset = time.time() + 3 * 86400
    client.model.script({"text": "First the parser.", "shell": "ls"}, client.model.usage_limit(reset))

    result = box.relay(f"@{client.name}", "rewrite the sums", status=1)

    assert result.stdout.split()[0] == "limited"
    assert time.strftime("%Y-%m-%d %H:%M", time.gmtime(reset)) in result.stdout
    client.model.script({"text": "Finished."})
    run = box.json("run", "--continue")
    assert run["id"] in result.stdout and run["attempts"][0]["session"] == run["attempts"][1]["session"]
    assert "First the parser." in client.model.seen()
    assert run["attempts"][1]["cost_usd"] == run["attempts"][0]["cost_usd"]  # the totals are cumulative
    assert sum(record["cost_usd"] for record in records(box)) == pytest.approx(run["cost_usd"])
    assert other.model.requests == []


def test_waiting_for_the_reset(box, app, codex):
    resets = []

    def limit(_):
        resets.append(int(time.time()) + 2)
        return codex.model.usage_limit(resets[0])

    codex.model.script({"shell": "ls"}, limit, lambda _: {"text": f"Late enough: {time.time() >= resets[0]}"})
    run = box.json("run", "rewrite the sums", "--wait")
    assert [each["outcome"] for each in run["attempts"]] == ["limited", "done"]
    assert run["attempts"][1]["message"] == "Late enough: True"


def test_quoting_a_limit_message_is_no_limit(box, app, client):
    quotes = "You've hit your limit. You’ve hit your usage limit. API Error: 429 rate_limit 401 Unauthorized"
    box.write(
        {"messages.txt": f'{quotes}\n{{"type":"turn.failed","error":{{"message":"Quota exceeded."}}}}\n'}
    )
    client.model.script({"text": quotes, "shell": "cat messages.txt; ls nothing"}, {"text": quotes})
    assert [each["outcome"] for each in box.json("build a rate limiter")["attempts"]] == ["done"]
    assert not (box.data / "limits.json").exists()


def test_a_refused_credential_hands_over_without_minutes_of_retries(box, app, claude, codex):
    del box.env["CLAUDE_CODE_MAX_RETRIES"]
    claude.model.script({"status": 401, "error": "authentication_error"})
    run = box.json("run", "rewrite the sums", "--prefer", "claude", timeout=30)
    assert [(each["outcome"], each["cost_usd"] > 0) for each in run["attempts"]] == [
        ("logged-out", False),
        ("done", True),
    ]


def test_a_logged_out_agent_is_passed_over_or_says_how_to_log_in(box, app, claude, codex):
    del box.env["ANTHROPIC_API_KEY"]
    assert "Claude Code is not logged in" in box.json("why", "restyle the page")["reason"]
    assert "claude auth login" in box.relay("@claude", "restyle the page", status=1).stdout
    codex.model.script({"status": 401, "error": {"message": "Incorrect API key"}})
    run = box.json("@codex", "restyle the page", status=1)
    assert run["status"] == "blocked" and "codex login" in run["problem"]


def test_an_api_failure_is_a_failure(box, app, client):
    client.model.script({"status": 500})
    run = box.json("rewrite the sums", status=1)
    assert run["status"] == "failed" and run["problem"]


def test_a_prompt_that_a_hook_blocked_is_a_failure(box, app, client):
    hooks = {
        "hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "echo no >&2; exit 2"}]}]}
    }
    (client.home / {"claude": "settings.json", "codex": "hooks.json"}[client.name]).write_text(
        json.dumps(hooks)
    )
    if client.name == "codex":
        client.trust_hooks()
    run = box.json("rewrite the sums", status=1)
    assert "made no request" in run["problem"] and run["cost_usd"] == 0


def test_big_and_odd_prompts_and_output(box, app, client):
    secret = box.home / "private.txt"
    secret.write_text("contents-of-a-private-file")
    box.write({"noise": b"\xff\xfe\x1b[2J caf\xe9\n" * 15_000, "notes.txt": "contents-of-the-notes"})
    box.write(
        {".agents/skills/deploy/SKILL.md": "---\nname: deploy\ndescription: x\n---\ncontents-of-a-skill"}
    )
    task = (
        f'/clear @{secret} @"{secret}" @notes.txt, @property $deploy '
        + "many words " * 28_000
        + "the end \udcff"
    )
    client.model.script({"shell": "cat noise"}, {"text": "Read \x1b[2J it."})

    result = box.relay("run", "-", stdin=task)

    seen = client.model.seen()
    assert "many words " * 28_000 in seen and "the end" in seen and "/clear" in seen and ", @property" in seen
    assert "contents-of" not in seen
    assert "\x1b" not in result.stdout + result.stderr
    client.model.script({"text": "ok"})
    box.relay("run", "--verbose is ignored")
    assert "--verbose is ignored" in client.model.seen()


def test_continue_resumes_relays_own_session_and_not_the_users_newer_one(box, app, client):
    box.relay("remember the word heron")
    client.ask("my own private session")
    client.model.script({"write": app / "bird.txt", "content": "heron\n"}, {"text": "ok"})

    run = box.json("run", "--continue", "write the word down")

    assert "remember the word heron" in client.model.seen() and "private session" not in client.model.seen()
    assert run["files"] == ["bird.txt"]  # so the resumed session may still write


def test_continue_does_not_redo_a_discarded_task(box, app, codex):
    codex.model.script({"write": app / "sums.py", "content": FIX}, {"text": "Wrote sums."})
    box.relay("write the sums")
    box.relay("runs", "discard", "--yes")
    codex.model.script({"text": "Again."})
    assert "was discarded" in box.relay("--continue", status=1).stderr
    assert codex.model.requests == []


def test_a_session_that_is_gone_is_begun_again(box, app, client):
    session = box.json("remember the word heron")["attempts"][0]["session"]
    for transcript in client.home.rglob(f"*{session}.jsonl"):
        transcript.unlink()
    run = box.json("run", "--continue", "write the word down")
    assert [each["session"] != session for each in run["attempts"]] == [True]


def test_secrets_reach_neither_the_log_nor_the_store(box, app, client):
    token = "ghp_" + "Zq3" * 12
    client.model.script(
        {"text": f"Using {token}", "shell": f"curl -H {token}"}, {"text": f"Done with {token}"}
    )
    result = box.relay(f"rotate the token {token}", status=None)
    assert "[masked]" in next(box.data.glob("runs/*/*/log")).read_text()
    assert token not in result.stdout + result.stderr
    assert box.files_holding(token, box.data, app) == []


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[run]\nmax_cost = = 1\n", "line 2"),
        ("[run]\n\nmax_cots = 1\n", "line 3"),
        ('[run]\ntimeout = "soon"\n', "run.timeout"),
        ("[run.prices]\nmine = { inptu = 1, output = 1 }\n", "run.prices"),
        ('[routing]\ndefault = "gemini"\n', "gemini"),
    ],
)
def test_bad_settings_stop_the_run(box, app, claude, settings, text, complaint):
    settings(text)
    result = box.relay("rewrite the sums", status=None)
    assert result.returncode and complaint in result.stderr
    assert claude.model.requests == []


def test_no_agent_starts_without_consent_or_from_inside_a_run(box, app, claude):
    assert "escape the cap" in box.relay("do the thing", env={"RELAY_RUN": "1"}, status=1).stderr
    assert "Cannot find Codex" in box.relay("@codex", "do the thing", status=1).stderr
    box.relay("init", "--yes", "--agent", "codex")
    assert "not allowed Claude Code" in box.relay("do the thing", status=1).stderr
    box.repo("stranger")
    assert "relay init" in box.relay("do the thing", status=1).stderr
    assert claude.model.requests == []


def test_a_plain_folder(box, client):
    box.cwd = box.folder / "notes"
    box.write({"old.txt": "1"})
    box.relay("init", "--yes")
    client.model.script({"write": box.cwd / "new.txt", "content": "2\n"}, {"text": "ok"})
    assert box.json("write a note")["files"] == ["new.txt"]


def test_a_client_that_crashes_or_tells_no_cost(box, app, fake):
    fake("claude", "echo 'error: unknown option' >&2; exit 1")
    run = box.json("do the thing", status=1)
    assert "unknown option" in run["problem"] and run["cost_usd"] == 0
    fake("claude", """printf '{"type":"result","subtype":"success","result":"ok"}'""")
    run = box.json("do the thing")
    assert run["cost_usd"] > 0 and run["estimated"]
    fake("claude", "exit 0")
    assert box.json("do the thing", status=1)["status"] == "failed"


def test_a_codex_that_leaves_no_rollout_still_meets_the_cap(box, app, fake):
    step = '{"type":"item.completed","item":{"type":"command_execution"}}'
    fake("codex", f"while :; do echo '{step}'; sleep 0.05; done")
    assert box.json("never stop", "--max-cost", "1", status=1)["status"] == "over-budget"


def test_snapshots_have_no_ref_and_their_loss_is_explained(box, app, codex):
    codex.model.script({"write": app / "sums.py", "content": FIX}, {"text": "Wrote sums."})
    box.relay("write the sums")
    assert box.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    box.git("gc", "--quiet", "--prune=now")
    for command in (("diff",), ("discard", "--yes")):
        assert "cleaned up the snapshots" in box.relay("runs", *command, status=1).stderr
    assert (app / "sums.py").read_text() == FIX
