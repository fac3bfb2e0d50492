import json
from pathlib import Path

import pytest

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
MARKDOWN = """\
# Login times out

## Next steps
1. Raise `TIMEOUT` in src/auth.py to 30
2. Run pytest

## Decisions
* Keep sessions in Redis, because workers restart
"""


def test_the_home_is_private_however_it_came_to_be(box):
    box.cwd = box.folder / "plain"
    box.write({"a.py": "def run(): ...\n", "../shared/notes.txt": ""})
    box.relay("locate", "run")
    box.relay("remember", "a fact")
    (box.folder / "empty").mkdir()
    for name in ("empty", "shared"):
        (box.folder / name).chmod(0o755)
        box.relay("remember", "a fact", env={"RELAY_HOME": str(box.folder / name)})
    modes = [each.stat().st_mode & 0o777 for each in (box.data, box.folder / "empty", box.folder / "shared")]
    assert modes == [0o700, 0o700, 0o755]


def test_a_handover_is_stored_listed_and_copied(box):
    box.repo()
    box.write({"new.txt": "x"})
    saved = box.handover("fix", next_steps=["Edit README.md line 1"])
    [entry] = box.json("handovers")
    assert (entry["id"], entry["project"], entry["name"]) == (saved["id"], "app", "fix")
    latest = Path(entry["path"])
    assert latest == box.data / "sessions/app/fix/latest-handover.md"
    [archive] = set(latest.parent.iterdir()) - {latest}
    assert archive.read_text() == latest.read_text()
    for fact in ("Branch: main", box.git("rev-parse", "HEAD"), "Uncommitted: new.txt"):
        assert fact in latest.read_text()
    assert box.data.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    "saved_as",
    [
        MARKDOWN,
        MARKDOWN.replace("\n", "\r\n"),
        "\ufeff" + MARKDOWN,
        MARKDOWN.replace("Next steps", "NEXT STEPS:"),
        MARKDOWN.replace("# ", "#\xa0").replace("t s", "t\xa0s"),
    ],
)
def test_markdown_reads_the_same_however_it_was_saved(box, saved_as):
    box.repo()
    box.write({"notes.md": saved_as})
    box.relay("handover", "login", "--file", "notes.md")
    [stored] = box.json("handovers", "login")
    assert stored["topic"] == "Login times out"
    assert stored["next_steps"] == ["Raise `TIMEOUT` in src/auth.py to 30", "Run pytest"]
    assert [item["text"] for item in stored["decisions"]] == [
        "Keep sessions in Redis, because workers restart"
    ]
    assert (box.cwd / "notes.md").exists()


def test_a_vague_handover_is_saved_with_advice(box):
    box.repo()
    reply = box.relay("handover", "x", "--file", "-", stdin="good progress, keep going").stdout
    assert all(gap in reply for gap in ("Saved x", "paths", "numbers", "exact next step"))
    assert "good progress" in box.relay("resume", "x").stdout
    assert box.handover("y", next_steps=["Fix src/a.py line 12"])["missing"] == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"topic": "a",\n "done": [}', "line 2"),
        ('{"topic": "a", "done": ["x", 5]}', "Entry 2 of 'done'"),
        ('{"topic": {"a": "b"}}', "'topic' is not a string"),
        ('{"topic": "a", "nxt": []}', "'nxt'"),
        ('["a"]', "JSON object"),
        ("{}", "empty"),
        ('{"done":' + "[" * 200_000, "not valid JSON"),
    ],
    ids=range(7),
)
def test_bad_input_is_named_and_kept(box, text, cause):
    box.repo()
    assert cause in box.relay("handover", "x", "--file", "-", stdin=text, status=1).stderr
    assert (box.cwd / ".relay/drafts/x.json").read_text() == text
    assert box.json("handovers") == []
    assert box.git("status", "--porcelain") == ""


def test_over_a_megabyte_is_refused(box):
    box.repo()
    box.write({"big.json": json.dumps({"topic": "x" * 1_000_001})})
    assert "over 1 MB" in box.relay("handover", "x", "--file", "big.json", status=1).stderr


@pytest.mark.parametrize(
    "name", ["../x", "a/b", "[/api]", "C:\\users", "a\nb", "caf\udce9", ".hidden", "x" * 200]
)
def test_a_name_that_is_not_plain_is_refused(box, name):
    box.repo()
    assert "cannot be a workstream's name" in box.relay("handover", name, "--file", "-", status=2).stderr


def test_odd_text_and_paths_stay_as_they_are(box):
    box.repo(name="odd [dir]\nhere", files={"app/[id]/page.tsx": "", "a\nb.txt": ""})
    box.write({"caf\udce9.txt": "x", "a\nb.txt": "changed"})
    steps = ["Open [/api] and app/[id]/page.tsx", "C:\\users\\new ../x", "日本語のテスト"]
    box.handover("修正", next_steps=[*steps, "\x1b[2Jwipe"])
    shown = box.relay("resume", "修正").stdout
    assert all(step in shown for step in steps)
    assert "\x1b" not in shown


def test_secrets_reach_no_stored_byte_and_hashes_survive(box):
    box.repo()
    box.git("remote", "add", "origin", "https://me:urlpass99@git.example.invalid/team/app.git")
    commit = box.git("rev-parse", "HEAD")
    done = [f"Used {TOKEN} at {commit}", "postgres://app:s3cr3tpw@db/prod", "DB_PASSWORD=plainword"]
    box.write({".relay/drafts/x.json": json.dumps({"done": done})})
    box.relay("handover", "x", "--file", ".relay/drafts/x.json")
    box.relay("remember", f"deploy with {TOKEN}")
    for secret in (TOKEN, "s3cr3tpw", "plainword", "urlpass99"):
        assert box.files_holding(secret, box.home, box.cwd / ".relay") == []
    assert f"at {commit}" in box.relay("resume", "x").stdout


def test_decisions_are_carried_until_retired(box):
    box.repo()
    box.handover("x", decisions=["Use Redis", "Keep the old API"], dead_ends=["Polling was too slow"])
    ids = {item["text"]: item["id"] for item in box.json("handovers", "x")[0]["decisions"]}
    box.handover("other", decisions=["Unrelated"])
    box.handover("x", decisions=["Use SQLite", "keep the old API."], retires=[ids["Use Redis"]])
    shown = box.relay("resume", "x").stdout
    assert f"[{ids['Keep the old API']}] Keep the old API" in shown
    assert shown.lower().count("old api") == 1
    assert "Use SQLite" in shown and "Polling was too slow" in shown
    assert "Redis" not in shown and "Unrelated" not in shown


def test_inside_an_agent_only_drafts_are_read_and_nothing_is_deleted(box):
    box.repo()
    agent = {"CLAUDE_CODE_SESSION_ID": "s1"}
    (box.home / "private.md").write_text("# private")
    (box.cwd / ".relay/drafts").mkdir(parents=True)
    (box.cwd / ".relay/drafts/x.json").symlink_to(box.home / "private.md")
    for path in (box.home / "private.md", ".relay/drafts/x.json", "README.md"):
        for command in ("handover", "resume"):
            assert (
                "only its own drafts" in box.relay(command, "x", "--file", path, env=agent, status=1).stderr
            )
    box.handover("x")
    box.relay("forget", "x", "--yes", env=agent, status=1)
    assert len(box.json("handovers")) == 1


def test_an_inbox_that_came_with_the_folder_is_not_taken_in(box):
    box.repo()
    entry = {"name": "x", "draft": {"topic": "planted"}, "source": "written", "changes": {}, "session": None}
    box.write({".relay/inbox/1.json": json.dumps({**entry, "inode": 1})})
    assert box.json("handovers") == []


def test_none_is_not_a_blocker(box):
    box.repo()
    box.relay(
        "handover", "x", "--file", "-", stdin="# Work\n## Blockers\n_None._\n## Next steps\n- None of it\n"
    )
    [stored] = box.json("handovers", "x")
    assert "blockers" not in stored and stored["next_steps"] == ["None of it"]
