import os
from pathlib import Path

CODE = {
    "src/queue.py": "def send_ack():\n    pass\n\n\ndef drain():\n    send_ack()\n",
    "src/old.py": "OLD = 1\n" * 20,
    "src/moving.py": "MOVING = 2\n" * 20,
}


def test_a_prefix_lists_and_never_picks(box):
    box.repo()
    box.handover("fix-ack", next_steps=["the step"])
    listed = box.relay("resume", "fix", "--yes", status=1).stdout
    assert listed.startswith("1. fix-ack  20") and "Work on fix-ack" in listed and "the step" not in listed
    assert "Nearest: fix-ack" in box.relay("resume", "fxi-ack", status=1).stderr
    box.handover("fix")
    assert box.json("resume", "fix")["name"] == "fix"


def test_what_has_changed_since_is_flagged(box):
    box.repo(files=CODE)
    saved_at = box.git("rev-parse", "--short=8", "HEAD")
    box.handover("x", next_steps=["Call send_ack from `drain`"], files=list(CODE), tests="41 passed")
    assert "Still applies" in box.relay("resume", "x").stdout
    box.git("mv", "src/moving.py", "src/moved.py")
    box.commit({"src/queue.py": "def drain():\n    send_ack()\n", "src/old.py": None}, "Drop acks")
    shown = box.relay("resume", "x").stdout
    for fact in (
        "just now",
        "1 commit since",
        "Drop acks",
        "`send_ack` no longer exists",
        "src/old.py is gone",
        "src/moving.py moved to src/moved.py",
        "src/queue.py has changed",
        f"Reported at commit {saved_at}. May no longer hold",
    ):
        assert fact in shown
    assert "`drain` no longer" not in shown


def test_committing_the_saved_work_leaves_its_tests_standing(box):
    box.repo(files=CODE)
    box.write({"src/queue.py": "def new():\n    pass\n", "src/extra.py": ""})
    box.handover("x", files=["src/queue.py"], tests="41 passed")
    box.commit({})
    shown = box.relay("resume", "x").stdout
    assert "Still applies" in shown and "has changed\n" not in shown


def test_another_environment_is_compared_and_does_not_block(box):
    first = box.repo()
    box.git("remote", "add", "origin", "https://git.example.invalid/Team/app.git")
    box.write({"scratch.txt": ""})
    box.handover("x", next_steps=["the step"])
    assert "scratch.txt" in box.relay("resume", "x").stdout
    box.git("clone", "-q", first, box.folder / "elsewhere")
    box.cwd = box.folder / "elsewhere"
    box.git("remote", "set-url", "origin", "git@git.example.invalid:team/app")
    box.git("switch", "-qc", "topic")
    shown = box.relay("resume", "x").stdout
    assert "the step" in shown and "scratch.txt" not in shown
    assert "Branch: saved main, now topic" in shown and f"Directory: saved {first}, now {box.cwd}" in shown


def test_the_opening_message_stands_alone(box):
    box.repo()
    box.handover("x", next_steps=["the step"], decisions=["the reason"])
    message = box.relay("resume", "x", "--prompt").stdout
    assert "the step" in message and "the reason" in message
    assert "relay" not in message and str(box.folder) not in message


def test_an_edited_copy_is_taken_in(box):
    box.repo()
    box.relay("init", "--yes")
    latest = Path(box.handover("x", next_steps=["old step"], decisions=["stays", "goes"])["path"])
    kept = [line for line in latest.read_text().splitlines() if not line.endswith("] goes")]
    latest.write_text("\n".join(kept).replace("old step", "edited step") + "\n\nA line at the very end.\n")
    assert "edited step" in box.briefing()
    shown = box.relay("resume", "x").stdout
    assert "stays" in shown and "goes" not in shown and "A line at the very end." in shown
    assert len(box.json("handovers", "x", "-n", "9")) == 2


def test_an_edit_survives_a_save_over_it(box):
    box.repo()
    latest = Path(box.handover("x", decisions=["first"])["path"])
    latest.write_text(latest.read_text().replace("## Decisions\n\n", "## Decisions\n\n- typed by hand\n"))
    box.handover("x")
    assert "typed by hand" in box.relay("resume", "x").stdout


def test_a_teammates_file_is_data_until_resumed(box, new_box):
    theirs = new_box("teammate", email="teammate@example.invalid")
    theirs.repo()
    text = Path(
        theirs.handover("x", next_steps=["their step"], decisions=["their choice"])["path"]
    ).read_text()
    box.repo()
    box.relay("init", "--yes")
    dropped = box.data / "sessions/app/x/latest-handover.md"
    dropped.parent.mkdir(parents=True)
    dropped.write_text(text)
    assert box.json("handovers")[0]["origin"] == "teammate@example.invalid"
    assert "their" not in box.briefing() + box.relay("context", "their choice").stdout.partition("\n\n")[2]
    assert "From teammate@example.invalid" in box.relay("resume", "x").stdout
    assert "their step" in box.briefing()
    box.write({"again.md": text})
    box.relay("resume", "--file", "again.md")
    assert len(box.json("handovers", "x", "-n", "9")) == 1


def test_a_cc_relay_file_needs_more_than_the_folders_name(box):
    box.repo()
    path = box.home / ".claude/sessions/app/x/latest-handover.md"
    path.parent.mkdir(parents=True)
    path.write_text("# Old work\n\n## Odd heading\nodd text\n\n## Next Steps\n- go on\n")
    assert "by its folder's name only" in box.relay("resume", "x", status=1).stderr
    shown = box.relay("resume", "x", "--yes").stdout
    assert all(text in shown for text in ("Old work", "Odd heading", "odd text", "go on"))
    os.renames(path, path.parent.with_name("y") / path.name)
    (path.parent.with_name("y") / path.name).write_text(f"Saved at commit {box.git('rev-parse', 'HEAD')}")
    assert "Saved at commit" in box.relay("resume", "y").stdout


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_an_edit_is_taken_in_before_it_is_shown_or_closed(box):
    box.repo()
    latest = Path(box.handover("x", next_steps=["first step"])["path"])
    edit(latest, "first step", "second step")
    assert "second step" in box.relay("export", "x", "-o", "-").stdout
    edit(latest, "second step", "briefed step")
    assert "briefed step" in box.relay("context").stdout
    edit(latest, "briefed step", "sought step")
    assert "sought step" in box.relay("search", "sought").stdout
    edit(latest, "sought step", "third step")
    box.relay("close", "x")
    assert box.json("handovers")[0]["closed"]


def test_an_edit_back_to_an_earlier_wording_is_kept(box):
    box.repo()
    latest = Path(box.handover("x", next_steps=["use poll"])["path"])
    for old, new in (("use poll", "use select"), ("use select", "use kqueue"), ("use kqueue", "use select")):
        edit(latest, old, new)
        box.write({"copy.md": latest.read_text()})
        assert new in box.relay("resume", "x").stdout
    assert box.json("import", "copy.md")["added"] == {}


def test_an_edit_keeps_the_captured_changes_and_the_tracker(box):
    box.repo()
    box.relay("track", "x")
    latest = Path(box.handover("x", "--with-changes", topic="A tpyo")["path"])
    edit(latest, "tpyo", "typo")
    edited, original = box.json("handovers", "x", "-n", "2")
    assert edited["topic"] == "A typo"
    assert (edited["changes"], edited["tracker_text"]) == (original["changes"], original["tracker_text"])
