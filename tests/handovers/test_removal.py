import json
from pathlib import Path

from relay import project
from relay.handovers.save import save
from relay.memory.handover import Draft


def test_prune_keeps_thirty_and_every_decision(inside):
    here = project.find(str(inside.repo()))
    for number in range(33):
        save(here, "x", Draft(f"topic-{number:02}", decisions=[f"decision-{number:02}"]))
    inside.handover("y")
    assert inside.json("prune")["removed"] == {"x": 3}
    assert len(inside.json("handovers", "x", "-n", "99")) == 30
    assert len(list((inside.data / "sessions/app/x").iterdir())) == 31
    assert inside.files_holding("topic-02") == []
    shown = inside.relay("resume", "x").stdout
    assert "decision-00" in shown and "Also continued" not in shown
    assert inside.relay("handovers", "x", "-n", "3").stdout.count("# Handover: x") == 3


def test_forgetting_a_workstream_leaves_no_byte(box):
    box.repo()
    box.relay("init", "--yes")
    box.handover("x", done=["zanzibar " * 2000], decisions=["zanzibar is the codename"])
    box.handover("y", done=["stays"])
    box.relay("forget", "x", status=1)
    assert box.files_holding("zanzibar")
    box.relay("forget", "x", "--yes")
    assert box.files_holding("zanzibar", box.folder) == []
    assert [entry["name"] for entry in box.json("handovers")] == ["y"]
    box.handover("x", decisions=["a fresh start"])
    assert "a fresh start" in box.relay("resume", "x").stdout


def test_forgetting_one_handover_clears_its_decisions_from_later_ones(box):
    box.repo()
    box.handover("x", decisions=["the first"])
    middle = box.handover("x", decisions=["zanzibar"])["id"]
    box.handover("x", decisions=["the last"])
    box.relay("forget", middle[:8], "--yes")
    assert box.files_holding("zanzibar") == []
    shown = box.relay("resume", "x").stdout
    assert "the first" in shown and "the last" in shown and "Also continued" not in shown


def test_forgetting_the_latest_brings_back_the_one_before(box):
    box.repo()
    box.handover("x", next_steps=["earlier"])
    box.relay("forget", box.handover("x", next_steps=["later"])["id"], "--yes")
    assert "earlier" in (box.data / "sessions/app/x/latest-handover.md").read_text()


def test_notes_and_decisions_are_forgotten_by_id(box):
    box.repo()
    box.relay("init", "--yes")
    note = box.json("remember", "zanzibar needs the VPN")
    assert box.json("remember", "zanzibar needs the VPN") == note
    box.handover("x", decisions=["zanzibar over the rest", "another"])
    assert "zanzibar needs the VPN" in box.briefing()
    box.relay("forget", note["id"][:8], "--yes")
    box.relay("forget", box.json("handovers", "x")[0]["decisions"][0]["id"], "--yes")
    assert box.files_holding("zanzibar", box.folder) == []
    assert "another" in box.briefing()


def test_a_closed_workstream_leaves_briefings_until_the_next_save(box):
    box.repo()
    box.relay("init", "--yes")
    box.handover("x", next_steps=["the step"])
    box.relay("close", "x")
    assert box.briefing() == ""
    assert "the step" in box.relay("resume", "x").stdout
    box.handover("x", next_steps=["again"])
    assert "again" in box.briefing()


def test_forgetting_a_workstream_takes_its_runs(box, claude):
    box.repo()
    box.relay("init", "--yes")
    box.handover("x")
    box.relay("look into zanzibar")
    assert box.files_holding("zanzibar", box.data)
    box.relay("forget", "x", "--yes")
    assert box.files_holding("zanzibar", box.data, box.cwd) == []


def test_forgotten_text_leaves_run_logs(box, claude):
    box.repo()
    box.relay("init", "--yes")
    note = box.json("remember", "the staging codename is zanzibar")["id"]
    claude.model.script({"text": "I know that the staging codename is zanzibar."})
    box.relay("look into the deployment")
    box.relay("forget", note, "--yes")
    assert box.files_holding("zanzibar", box.data, box.cwd) == []
    assert "I know that [forgotten]." in box.relay("runs", "log").stdout
    assert box.json("runs", "show")["attempts"][0]["message"] == "I know that [forgotten]."


def test_forgetting_reaches_the_run_logs_of_another_clone(box, claude):
    first = box.repo()
    box.relay("init", "--yes")
    box.handover("x")
    box.relay("look into zanzibar")
    box.git("clone", "-q", first, box.folder / "second")
    box.relay("init", "--yes", "--link", first, cwd=box.folder / "second")
    box.relay("forget", "x", "--yes", cwd=box.folder / "second")
    assert box.files_holding("zanzibar", box.data) == []


def test_forgetting_names_a_copy_that_was_set_aside(box):
    box.repo()
    Path(box.handover("x")["path"]).write_text("zanzibar", encoding="utf-16")
    left = box.json("forget", "x", "--yes")["out_of_reach"]
    [unreadable] = box.data.glob("sessions/app/x/unreadable-*.txt")
    assert str(unreadable) in left


def test_forgotten_text_leaves_a_runs_failed_attempts(box, claude):
    box.repo()
    box.relay("init", "--yes")
    note = box.json("remember", "the staging codename is zanzibar")["id"]
    claude.model.script({"shell": "echo x > new.txt"}, {"text": "The staging codename is zanzibar."})
    box.relay("auto", "make it pass", "--until", "test -f other.txt", "--max-retries", "0", "--yes", status=1)
    [state] = box.data.glob("runs/*/*/run.json")
    assert "zanzibar" in str(json.loads(state.read_text())["state"])
    box.relay("forget", note, "--yes")
    assert box.files_holding("zanzibar", box.data / "runs") == []
    assert box.json("runs", "show")["task"] == "make it pass"
