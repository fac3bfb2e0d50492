import time

import pytest

from tests.autosave import scripted

WRITTEN = {
    "topic": "Evict LRU",
    "next_steps": ["Write evict()"],
    "blockers": ["Needs a review"],
    "tests": "40 passed",
}


def work(claude, prompt, name):
    claude.model.script({"write": claude.box.cwd / name, "content": "x\n"}, {"text": "Done."})
    claude.ask(prompt, "--permission-mode", "acceptEdits")


def test_an_autosave_never_displaces_written_text(box, claude):
    box.repo()
    box.relay("init", "--yes")
    work(claude, "an earlier, unrelated task", "old.txt")
    box.handover("evict", **WRITTEN)
    box.relay("handover", "evict", "--with-changes")
    [stored] = box.json("handovers", "evict")
    assert {field: stored[field] for field in WRITTEN} == WRITTEN
    assert stored["changes"] and "unrelated" not in str(stored)

    work(claude, "now add the eviction counter", "new.txt")
    box.relay("handover", "evict")
    [stored] = box.json("handovers", "evict")
    assert (stored["topic"], stored["blockers"]) == ("Evict LRU", ["Needs a review"])
    assert stored["user_said"] == ["now add the eviction counter"] and "tests" not in stored


def test_a_repeat_drops_a_test_result_that_the_code_has_outrun(box):
    box.repo()
    box.handover("evict", **WRITTEN)
    box.write({"README.md": "changed"})
    box.relay("handover", "evict")
    [stored] = box.json("handovers", "evict")
    assert stored["next_steps"] == ["Write evict()"] and "tests" not in stored


def test_after_a_limit_everything_points_to_the_other_agent(box, claude, codex):
    box.repo()
    box.relay("init", "--yes")
    claude.subscribe()
    claude.model.script({"write": box.cwd / "a.css", "content": "x\n"}, claude.model.usage_limit())
    claude.ask("restyle the login page", "--permission-mode", "acceptEdits", status=1)
    overview = box.relay().stdout
    assert "usage limit" in overview and "relay switch codex" in overview
    assert "relay switch" in box.relay("advise").stdout
    assert box.json("why", "restyle the login page")["agent"] == "codex"


@pytest.mark.parametrize("keep", ["30", "1"])
def test_written_text_outlasts_several_autosaves(box, keep):
    box.repo()
    box.relay("init", "--yes")
    box.handover("evict", **WRITTEN)
    for task in ("Add the eviction counter", "Log each eviction"):
        time.sleep(0.02)
        scripted.Claude(box).say(task).edit("cache.py", task).reply("Done.")
        box.relay("handover", "evict")
        box.relay("prune", "--keep", keep)
    [stored] = box.json("handovers", "evict")
    assert (stored["topic"], stored["next_steps"]) == ("Evict LRU", ["Write evict()"])
    assert stored["user_said"][-1] == "Log each eviction"


def test_a_name_in_another_case_is_the_same_workstream(box):
    box.repo()
    box.relay("init", "--yes")
    box.handover("evict", **WRITTEN)
    scripted.Claude(box).say("Add the eviction counter").edit("cache.py").reply("Done.")
    box.relay("handover", "Evict")
    assert box.json("handovers", "evict")[0]["next_steps"] == ["Write evict()"]
    box.write({"EVICT.md": "Next steps: Measure it"})
    box.relay("resume", "--file", "EVICT.md")
    assert [entry["name"] for entry in box.json("handovers")] == ["evict"]
