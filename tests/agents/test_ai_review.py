import base64
import hashlib
import json

import pytest

FINDING = {"path": "calc.py", "line": 2, "severity": "block", "message": "add() rounds, against the decision"}
ROUNDING = {"calc.py": "def add(a, b):\n    return round(a + b)\n"}


def answer(client, *findings):
    value = {"findings": findings, "summary": "Looked at it."}
    return (
        {"tool": "StructuredOutput", "input": value}
        if client.name == "claude"
        else {"text": json.dumps(value)}
    )


def test_the_reviewer_knows_the_decisions_sees_no_secret_and_cannot_write(box, app, client, settings):
    loose = {"claude": '["--allowedTools", "Bash,Write"]', "codex": '["-s", "danger-full-access"]'}
    settings(f"[{client.name}]\nargs = {loose[client.name]}\n")
    token = "ghp_" + "Zq3" * 12
    body = [base64.b64encode(hashlib.sha384(bytes([n])).digest()).decode() for n in range(4)]
    edge = "-----%s RSA PRIVATE" + " KEY-----"
    box.commit({"old.txt": "\n".join([edge % "BEGIN", *body, edge % "END", ""])})
    box.handover("sums", decisions=["Sums are never rounded"])
    box.write({**ROUNDING, "old.txt": None, "new.py": f'KEY = "{token}"\n', ".env": "PLAIN=swordfish\n"})
    status = box.git("status", "--porcelain")
    client.model.script(
        {"write": app / "a.txt", "content": "1"}, {"shell": "touch b.txt"}, answer(client, FINDING)
    )

    result = box.json("ai-review", status=1)

    assert result["findings"] == [{"kind": "ai-review", **FINDING}] and result["not_shown"] == [".env"]
    seen = client.model.seen()
    assert "Sums are never rounded" in seen and "2 +    return round(a + b)" in seen and "new.py" in seen
    assert not [secret for secret in (token, "swordfish", *body) if secret in seen]
    assert box.git("status", "--porcelain") == status


@pytest.mark.parametrize("fault", ["prose", "wrong shape", "server error"])
def test_a_reviewer_that_fails_is_an_error_and_never_safe(box, app, client, fault):
    box.write(ROUNDING)
    steps = {
        "prose": {"text": "Looks safe to me!"},
        "wrong shape": answer(client, {**FINDING, "line": "the second"}),
        "server error": {"status": 500},
    }
    client.model.script(steps[fault])
    result = box.relay("ai-review", "--json", status=1)
    assert result.stdout == "" and "The change was not reviewed" in result.stderr


def test_the_reviewer_is_not_the_author(box, app, claude, codex):
    for author, other in ((claude, codex), (codex, claude)):
        author.model.script({"write": app / f"{author.name}.py", "content": "x = 1\n"}, {"text": "Done."})
        box.relay(f"@{author.name}", "write a module")
        other.model.script(answer(other))
        assert box.json("ai-review")["agent"] == other.name


def test_a_large_change_is_reviewed_whole_in_parts_or_the_gap_is_named(box, app, codex):
    lines = [f"value_{number} = {number}" for number in range(16_000)]
    box.write({"table.py": "\n".join(lines) + "\n", "wide.txt": "word " * 50_000 + "last"})
    codex.model.script(answer(codex))

    assert "parts: 0 findings" in box.relay("ai-review").stdout

    seen = "\n".join(codex.model.seen(number) for number in range(len(codex.model.requests)))
    assert set(lines) <= {line.partition(" +")[2] for line in seen.splitlines()} and "word last" in seen
    codex.model.script(answer(codex, FINDING), {"status": 500})
    result = box.relay("ai-review", status=1)
    assert "Only 1 of its" in result.stderr and FINDING["message"] in result.stdout


def test_with_no_change_no_agent_is_paid(box, app, claude):
    box.write(ROUNDING)
    assert box.json("ai-review", "--staged") == {"files": [], "findings": []}
    assert claude.model.requests == []


def test_staged_reviews_only_what_is_staged(box, app, claude):
    box.write(ROUNDING)
    box.git("add", "calc.py")
    box.write({"later.py": "UNSTAGED = 1\n"})
    claude.model.script(answer(claude))
    assert box.json("ai-review", "--staged")["findings"] == []
    assert "round(a + b)" in claude.model.seen() and "UNSTAGED" not in claude.model.seen()


def test_a_key_file_is_not_sent_however_it_changed(box, app, codex):
    names = ["cut/.env", "gone/.env", "moved/.env"]
    box.commit({name: f"PLAIN=swordfish\nHOME={name}\nPORT=1\n" for name in names})
    box.write({"relay.toml": '[review]\nignore = ["new/"]\n', "new/.env": "OTHER=swordfish\n"})
    box.write({"cut/.env": "PLAIN=swordfish\n", "gone/.env": None, "moved/.env": None})
    box.write({"moved/settings": "PLAIN=swordfish\nHOME=moved/.env\nPORT=2\n"})
    codex.model.script(answer(codex))
    withheld = box.json("ai-review")["not_shown"]
    assert "swordfish" not in codex.model.seen()
    assert sorted(withheld) == ["cut/.env", "gone/.env", "moved/settings", "new/.env"]
