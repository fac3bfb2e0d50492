import json
import os

import pytest

from tests.sync.machines import TOKEN, checkout


def history(box, name):
    return box.relay("handovers", name, "-n", "20").stdout


def contents(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


@pytest.mark.parametrize("ending", ["md", "json", "relay"])
def test_an_export_reads_back_once(pair, tmp_path, ending):
    laptop, desktop, path = pair.laptop, pair.desktop, tmp_path / f"out.{ending}"
    laptop.handover("x", topic="first topic", decisions=["Keep [/api] \u2028 as it is: clients need it"])
    laptop.write({"new.txt": "new"})
    laptop.handover("x", "--with-changes", next_steps=["Run `make é`"])
    laptop.handover("unrelated")
    assert ("Left out" in laptop.relay("export", "x", "-o", path).stderr) == (ending != "relay")
    assert b"unrelated" not in path.read_bytes()

    assert desktop.json("import", path)["added"] == {"handover": 2 if ending == "relay" else 1}
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    for box in (desktop, laptop):
        assert box.json("import", path)["added"] == {}
    resumed = desktop.relay("resume", "x").stdout
    assert "clients need it" in resumed and "Run `make é`" in resumed
    assert ("first topic" in history(desktop, "x")) == (ending == "relay")
    if ending == "relay":
        desktop.relay("apply", "x", "--yes")
        assert checkout(desktop) == checkout(laptop)


def test_export_does_not_replace_a_file_unasked(box):
    box.repo(files={"x.md": "mine"})
    box.handover("x")
    box.relay("export", "x", status=1)
    assert (box.cwd / "x.md").read_text() == "mine"
    assert box.relay("export", "x", "-o", "-").stdout.startswith("# Handover: x")
    box.write({"main.py": "print()"})
    assert "not Markdown" in box.relay("import", "main.py", status=1).stderr
    assert "no handover 'y'" in box.relay("export", "y", status=1).stderr


@pytest.mark.parametrize("ending", ["md", "json", "relay"])
def test_secrets_are_masked_on_import(pair, tmp_path, ending):
    path = tmp_path / f"out.{ending}"
    pair.laptop.handover("x", next_steps=["Log in with PLACEHOLDER"])
    pair.laptop.relay("export", "x", "-o", path)
    path.write_text(path.read_text().replace("PLACEHOLDER", TOKEN))
    assert [pair.desktop.json("import", path)["added"] for _ in range(2)] == [{"handover": 1}, {}]
    assert "Log in with [masked]" in pair.desktop.relay("resume", "x").stdout
    assert not pair.desktop.files_holding(TOKEN)


def test_an_import_does_not_bring_back_what_was_forgotten(box):
    box.repo()
    box.handover("x", topic="best forgotten")
    for ending in ("md", "json", "relay"):
        box.relay("export", "x", "-o", f"out.{ending}")
    box.relay("forget", "x", "--yes")
    for ending in ("md", "json", "relay"):
        assert box.json("import", f"out.{ending}")["added"] == {}
    assert not box.files_holding("best forgotten")


def test_another_projects_file_needs_a_yes(box):
    box.repo("first")
    box.handover("x")
    box.relay("export", "x", "-o", "../x.relay")
    box.repo("second")
    assert "Nothing was imported" in box.relay("import", "../x.relay", status=1).stderr
    assert box.json("import", "../x.relay", "--yes")["names"] == ["x"]


def test_a_damaged_bundle_gives_what_it_can(pair, tmp_path):
    path = tmp_path / "x.relay"
    for topic in ("one", "two", "three"):
        pair.laptop.handover("x", topic=topic)
    pair.laptop.relay("export", "x", "-o", path)
    header, first, second, _ = path.read_text().splitlines()
    path.write_text("\n".join([header, first, second[:60]]))
    result = pair.desktop.relay("import", path, status=1)
    assert "line 3" in result.stderr and "cut off after 2 of 3" in result.stderr
    assert "Imported 1 handover" in result.stdout
    path.write_text(f"```\n{header}\n{first}\n```")
    assert "does not begin with a JSON object" in pair.desktop.relay("import", path, status=1).stderr


def test_a_cc_relay_sessions_folder(box):
    box.repo("app")
    sessions = {
        "app/fix-ack/handover-2026-03-02T09-00-00.md": "## Topic\nsecond\n## Decisions\n- Use NATS\n",
        "app/fix-ack/archive/20260301_090000.md": "## Topic\nfirst\n",
        "app/fix-ack/handover-2026-03-03T09-00-00.md": f"## Topic\nthird\n## Odd heading\nkey {TOKEN}\n",
        "app/fix-ack/latest-handover.md": f"## Topic\nthird\n## Odd heading\nkey {TOKEN}\n",
        "app/Docs rewrite/latest-handover.md": "Just a line.\n",
        "website/other/latest-handover.md": "## Topic\nnot ours\n",
    }
    box.write({f"../sessions/{path}": text for path, text in sessions.items()})
    before = contents(box.folder / "sessions")

    assert "Nothing was imported" in box.relay("import", "../sessions", status=1).stderr
    report = box.json("import", "../sessions", "--yes")
    assert (report["added"], report["names"]) == ({"handover": 4}, ["docs-rewrite", "fix-ack"])
    assert report["left"] == ["website"]
    assert box.json("import", "../sessions/app")["added"] == {}

    resumed = box.relay("resume", "fix-ack").stdout
    assert "third" in resumed and "Use NATS" in resumed and "key [masked]" in resumed
    assert "2026-03-01" in history(box, "fix-ack")
    assert contents(box.folder / "sessions") == before and not box.files_holding(TOKEN)


def test_old_archives_do_not_displace_newer_work(box):
    box.repo("app")
    box.handover("x", topic="newer work")
    box.write({"../s/app/x/2020-01-01.md": "older", "../s/app/x/latest-handover.md": "old"})
    os.utime(box.folder / "s/app/x/latest-handover.md", (1.6e9, 1.6e9))
    assert [box.json("import", "../s/app")["added"] for _ in range(2)] == [{"handover": 2}, {}]
    assert [entry["topic"] for entry in box.json("handovers")] == ["newer work"]
    assert "older" in history(box, "x")


def test_a_tedevh_relay_folder(box):
    box.repo()
    task = {
        "command_type": "task",
        "timestamp": "2026-05-01T10:00:00.123456+00:00",
        "selected_agent": "codex",
    }
    tasks = [
        task | {"original_task": f"add a limiter with {TOKEN}", "success": True, "changed_files": ["api.py"]},
        task
        | {"original_task": "add a limiter again", "success": False, "timestamp": "2026-05-02T10:00:00Z"},
        task | {"command_type": "commit", "original_task": "add a limiter"},
        task | {"original_task": "undated", "timestamp": "last week"},
    ]
    decisions = "# Decisions\n\nUse Redis for the limiter\n\n- Keep the old endpoint\n"
    box.write({".relay/tasks.json": json.dumps(tasks), ".relay/decisions.md": decisions})
    before = contents(box.cwd / ".relay")

    result = box.relay("import", ".relay", status=1)
    assert "2 notes, 2 run records" in result.stdout and "tasks.json, entry 4" in result.stderr
    assert contents(box.cwd / ".relay") == before and not box.files_holding(TOKEN)
    os.utime(box.cwd / ".relay/decisions.md", (5, 5))
    assert box.json("import", ".", status=1)["added"] == {}
    found = {(each["kind"], each["summary"]) for each in box.json("search", "limiter")}
    assert found == {
        ("note", "Use Redis for the limiter"),
        ("run", "add a limiter with [masked]"),
        ("run", "add a limiter again"),
    }


@pytest.mark.parametrize("line_end", [b"\r", b"\r\n"])
@pytest.mark.parametrize("command", [("import",), ("resume", "--file")])
def test_line_ends_make_no_difference(pair, tmp_path, line_end, command):
    path = tmp_path / "mailed.md"
    original = pair.laptop.handover(
        "x", next_steps=["one", "two\nlines"], decisions=["a choice"], other="a\nb"
    )
    pair.laptop.relay("export", "x", "-o", path)
    path.write_bytes(path.read_bytes().replace(b"\n", line_end))
    pair.desktop.relay(*command, path)
    assert [(entry["name"], entry["id"]) for entry in pair.desktop.json("handovers")] == [
        ("x", original["id"])
    ]
