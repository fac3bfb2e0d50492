"""Which workstream a commit or a run is listed under."""

import time

import pytest

from relay import project
from relay.install import git_hook
from relay.memory import marks
from relay.recall import commit_notes
from tests.recall.test_timeline import record_run


@pytest.fixture
def app(inside):
    inside.repo(files={"queue.py": "", "billing.py": "", "docs.md": ""})
    return inside


def groups(box):
    """Also checks that asking for one workstream or branch gives just its part of the whole."""
    listed = box.json("history")
    for name in {each["workstream"] for each in listed} - {""}:
        is_branch = not any(each["kind"] == "handover" and each["workstream"] == name for each in listed)
        part = [each for each in listed if name in (each["workstream"], each["branch"] * is_branch)]
        found = box.json("history", "-w", name)
        assert [each for each in found if not (is_branch and each["kind"] == "handover")] == part
    return {each["summary"]: (each["workstream"], each["grouped_by"]) for each in listed}


def forget_the_reflog(box):
    box.git("reflog", "expire", "--expire=now", "--all")


def test_a_sessions_commit_stays_in_its_workstream_through_a_rebase(app):
    here = project.pin(project.find(app.cwd))
    git_hook.install(here)
    app.git("switch", "-qc", "topic")
    app.git("commit", "-q", "--allow-empty", "-m", "By the agent", env={"CLAUDE_CODE_SESSION_ID": "s1"})
    app.commit({"a": ""}, "By hand")
    commit_notes.note_commits(here)
    marks.bind("s1", here.id, "fix-ack")  # as the session's first handover does, after the commit
    assert groups(app)["By the agent"] == ("fix-ack", "session")
    commit_notes.note_commits(here)
    marks.bind("s1", here.id, "something-else")
    app.git("switch", "-q", "main")
    app.commit({"b": ""}, "Meanwhile")
    app.git("rebase", "-q", "main", "topic")
    found = groups(app)
    assert (found["By the agent"], found["By hand"]) == (("fix-ack", "session"), ("topic", "branch name"))
    assert found["Meanwhile"] == ("", "")


def test_a_branch_groups_its_commits_even_once_it_is_merged_and_deleted(app):
    app.git("switch", "-qc", "feature/ack")
    app.commit({"a": ""}, "One")
    assert groups(app)["One"] == ("feature/ack", "branch name")
    app.handover("fix-ack")
    app.git("switch", "-q", "main")
    app.git("merge", "-q", "--no-ff", "feature/ack", "-m", "Merge branch 'feature/ack'")
    app.git("branch", "-qd", "feature/ack")
    app.commit({"b": ""}, "Two")
    for _ in ("from the reflog", "from what was noted"):
        found = groups(app)
        assert found["One"] == found["Merge branch 'feature/ack'"] == ("fix-ack", "branch")
        assert found["Two"] == found["Start app"] == ("", "")
        commit_notes.note_commits(project.find(app.cwd))
        forget_the_reflog(app)


def test_a_colleagues_branch_needs_no_reflog_and_a_lone_branch_is_no_group(app):
    app.git("switch", "-qc", "theirs")
    app.commit({"a": ""}, "One")
    forget_the_reflog(app)
    assert groups(app) == {"One": ("theirs", "branch name"), "Start app": ("", "")}
    app.git("branch", "-qD", "main")
    assert groups(app)["One"] == ("", "")


def test_on_the_trunk_shared_files_and_words_give_a_marked_guess(app):
    app.git("commit", "-q", "--allow-empty", "-m", "Acknowledge duplicates", "--date", "2020-01-01T00:00")
    app.handover("ack", topic="Acknowledge duplicate messages", files=["queue.py", "docs.md"])
    app.handover("invoices", topic="Round invoice totals", files=["billing.py", "docs.md"])
    app.commit({"queue.py": "1"}, "Tidy")
    app.commit({"new.py": ""}, "Rounding of an invoice")
    app.commit({"docs.md": "1"}, "Reword")
    app.commit({"other.py": ""}, "Fix the totals page")
    record_run(app, "Stop duplicated messages")
    found = groups(app)
    assert found["Tidy"] == found["Stop duplicated messages"] == ("ack", "inferred")
    assert found["Rounding of an invoice"] == ("invoices", "inferred")
    assert found["Reword"] == found["Fix the totals page"] == found["Acknowledge duplicates"] == ("", "")
    assert "ack?" in app.relay("history").stdout


def test_a_closed_workstream_keeps_its_commits_and_gains_no_more(app):
    app.handover("ack", files=["queue.py"])
    app.commit({"queue.py": "1"}, "Before")
    app.relay("close", "ack", "--yes")
    app.write({"queue.py": "2"})
    app.git("commit", "-qam", "After", "--date", f"{time.time() + 60:.0f} +0000")
    found = groups(app)
    assert (found["Before"], found["After"]) == (("ack", "inferred"), ("", ""))


def test_a_workstreams_history_of_a_file_passes_a_rename_made_elsewhere(app):
    app.git("switch", "-qc", "topic")
    app.commit({"queue.py": "def ack(): ...\n"}, "Acknowledge")
    app.git("switch", "-q", "main")
    app.git("merge", "-q", "topic")
    app.git("mv", "queue.py", "jobs.py")
    app.git("commit", "-qm", "Rename", "--date", "2020-01-01T00:00")
    assert [each["summary"] for each in app.json("history", "jobs.py", "-w", "topic")] == ["Acknowledge"]


def test_a_workstream_has_a_history_before_the_first_commit(inside):
    inside.git("init", "-qb", "topic", "new")
    inside.cwd = inside.folder / "new"
    inside.handover("ack")
    assert [each["kind"] for each in inside.json("history", "-w", "ack")] == ["handover"]


def test_a_short_history_of_a_workstream_is_the_start_of_the_long_one(app):
    app.git("switch", "-qc", "topic")
    for number in range(4):
        app.handover("ack", topic=f"Step {number}")
        app.commit({"queue.py": str(number)}, f"Commit {number}")
    whole = app.json("history", "-w", "ack")
    assert len(whole) == 8
    assert app.json("history", "-w", "ack", "-n", "3") == whole[:3]


def test_a_runs_commit_goes_with_the_run(app):
    record_run(app, "Do it", name="fix-ack", commits=[app.commit({"a": ""}, "Done")])
    assert groups(app)["Done"] == ("fix-ack", "run")
    assert [each["kind"] for each in app.json("history", "-w", "fix-ack")] == ["run", "commit"]


def test_a_commit_by_the_real_claude_code_goes_to_its_sessions_workstream(box, claude):
    box.repo()
    box.relay("init", "--yes")
    claude.model.script({"shell": "relay track ack && git commit --allow-empty -m Tidy"}, {"text": "Done"})
    claude.ask("Go", "--allowedTools", "Bash")
    assert groups(box)["Tidy"] == ("ack", "session")


def test_a_branch_can_be_asked_for_when_it_has_a_workstream(app):
    app.handover("elsewhere", files=["queue.py"], decisions=["Not this"])
    app.git("switch", "-qc", "feature/ack")
    app.commit({"queue.py": "1"}, "One")
    app.handover("fix-ack", files=["queue.py"], decisions=["Ack late"])
    record_run(app, "Try it", "fix-ack", branch="feature/ack")
    app.git("switch", "-q", "main")
    app.git("merge", "-q", "feature/ack")

    def summaries(*args):
        return [each["summary"] for each in app.json("history", "-w", "feature/ack", *args)]

    assert summaries() == ["Try it", "Work on fix-ack", "One"]
    assert summaries("queue.py") == ["Ack late", "Work on fix-ack", "One"]
    assert app.json("history", "-w", "Fix-Ack") == app.json("history", "-w", "fix-ack") != []
    assert "main groups nothing" in app.relay("history", "-w", "main").stderr


def test_a_merge_of_a_remote_branch_goes_by_that_branch(app):
    for branch in ("feature/ack", "main"):
        app.commit({}, f"Merge remote-tracking branch 'origin/{branch}'")
    assert list(groups(app).values())[:2] == [("", ""), ("feature/ack", "branch name")]
