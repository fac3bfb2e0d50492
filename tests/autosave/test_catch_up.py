"""Which sessions are kept, with which files, and for how long."""

import os
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay import project as projects
from relay import trust
from relay.autosave import capture, reading
from relay.autosave.catch_up import BACKLOG, catch_up
from relay.memory import autosaves, fingerprints, marks
from tests.autosave import scripted
from tests.harness.box import wait_until


def topics(project):
    return [each.topic for each in autosaves.listed(project)]


def worked(session, task="Mend the date parser"):
    return session.say(task).edit("dates.py").reply("Mended.")


def test_trivial_sessions_leave_nothing(box, project, new_session):
    worked(new_session())
    time.sleep(0.02)
    new_session().say("hi").reply("Hello.")
    new_session().say("What does dates.py do?").run("cat dates.py").reply("Dates.").say("thanks").reply(
        "Sure."
    )
    new_session(headless=True).say("Write a summary of the diff").run("git diff").say(
        "No, shorter"
    ).hit_limit()
    new_session()
    assert catch_up(project) == []
    assert topics(project) == ["Mend the date parser"]
    assert box.files_holding("summary of the diff", box.data) == []


def test_a_task_that_was_cut_short_is_kept_without_edits(project, new_session):
    new_session().say("Move the billing job to the queue").hit_limit()
    catch_up(project)
    assert topics(project) == ["Move the billing job to the queue"]


def test_only_this_worktree_s_sessions(box, project, new_session):
    box.git("worktree", "add", "-q", "trees/other")
    for folder in ("src/é 🙂", "../app-2", "../app-src"):
        (box.cwd / folder).mkdir(parents=True)
    for folder in ("src/é 🙂", "../app-2", "../app-src", "trees/other"):
        worked(new_session(cwd=(box.cwd / folder).resolve()), f"Work in {folder}")
    catch_up(project)
    assert topics(project) == ["Work in src/é 🙂"]
    catch_up(projects.find(box.cwd / "trees/other"))
    assert len(topics(project)) == 2
    assert len(autosaves.recent(project, 5)) == 1


def test_subagents_and_relay_s_own_runs_are_left_out(box, project):
    marks.write(worked(scripted.Claude(box)).id, autosaves.RUN_MARK)
    child = worked(scripted.Codex(box))
    child.path.write_text(child.path.read_text().replace('"source":"cli"', '"source":{"subagent":{}}'))
    catch_up(project)
    assert topics(project) == []


def test_changed_files_come_from_git(box, project, new_session):
    box.env["GIT_COMMITTER_DATE"] = "2020-01-01T00:00:00Z"
    box.commit({"old.py": "1", "reverted.py": "1", ".gitignore": "build\n"})
    del box.env["GIT_COMMITTER_DATE"]
    box.write({"users-own.txt": "from before"})
    time.sleep(0.02)
    session = new_session().say("Tidy the modules").edit("committed.py")
    box.git("add", "committed.py")
    box.git("commit", "-qm", "Add")
    box.write({"app/[id]/by shell.py": "1", "old.py": None})
    session.edit("reverted.py", "1").edit("build/out").edit(".relay/drafts/x.json").edit("../outside")
    session.run("./generate").reply("Done.")
    time.sleep(0.02)
    box.write({"app/afterwards.txt": "the user's"})
    catch_up(project)
    assert set(autosaves.get(project, session.id).files) == {"committed.py", "app/[id]/by shell.py", "old.py"}


def test_someone_else_s_edit_does_not_make_a_session_useful(box, project, new_session):
    bystander = new_session(headless=True, ago=30).say("Describe the last commit").run("git show")
    worker = new_session(headless=True).say("Generate the client")
    time.sleep(0.02)
    box.write({"client.py": "generated"})
    worker.run("./generate").reply("Done.")
    bystander.ago = 0
    bystander.reply("It starts the app.")
    catch_up(project)
    assert topics(project) == ["Generate the client"]


@pytest.mark.parametrize("start", [(), ("git", "init", "-q")], ids=["plain-folder", "no-commit-yet"])
def test_without_history(inside, start):
    inside.cwd = inside.folder / "novel"
    inside.cwd.mkdir()
    if start:
        inside.run(*start)
    project = projects.pin(projects.find(inside.cwd))
    trust.grant(project, [])
    session = worked(scripted.Claude(inside))
    catch_up(project)
    assert list(autosaves.get(project, session.id).files) == ["dates.py"]


def test_nothing_before_init_and_recent_sessions_at_init(box):
    box.repo()
    worked(scripted.Codex(box))
    assert box.json("autosaves") == []
    assert not (box.data / "autosaves").exists()
    assert "Mend the date parser" in box.relay("init", "--yes").stdout


def test_what_is_said_while_capture_is_off_is_never_kept(box, project, new_session):
    earlier = worked(new_session())
    catch_up(project)
    box.write({"relay.toml": "[memory]\ncapture = false\n"})
    private = worked(new_session(), "Something confidential")
    capture.capture(project, private.agent, private.id, str(private.path))
    assert box.briefing() == ""
    assert "memory.capture is off" in box.relay("handover", "x", status=1).stderr
    box.write({"relay.toml": None})
    catch_up(project)
    earlier.say("Take leap years into account")
    assert "leap years" in box.briefing()
    assert box.files_holding("confidential", box.data) == []


def test_what_is_said_during_a_pause_is_never_kept(box, project, new_session):
    session = worked(new_session())
    time.sleep(0.02)
    trust.set_paused(True)
    session.say("Something confidential")
    catch_up(project)
    session.say("More that is confidential")
    trust.set_paused(False)
    session.say("Take leap years into account")
    catch_up(project)
    assert box.files_holding("leap years", box.data)
    assert box.files_holding("confidential", box.data) == []


def test_expiry(box, project, new_session, monkeypatch):
    session = worked(new_session())
    marks.write(session.id, "nudged")
    catch_up(project)
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + 29 * 86400)
    catch_up(project)
    assert topics(project) == ["Mend the date parser"]
    monkeypatch.setattr(time, "time", lambda: now + 33 * 86400)
    catch_up(project)
    assert box.files_holding("date parser", box.data) == []
    assert marks.read(session.id, "nudged") is None


def test_an_old_session_that_is_taken_up_again(project, new_session):
    session = worked(new_session(ago=40 * 86400))
    os.utime(session.path, (time.time() - 40 * 86400,) * 2)
    catch_up(project)
    assert topics(project) == []
    catch_up(project, current_session=session.id, transcript=str(session.path), seconds=2)
    session.say("Take leap years into account")
    catch_up(project, current_session="next", seconds=2)
    assert topics(project) == ["Mend the date parser"]


def test_out_of_time_keeps_the_end_and_leaves_the_rest_to_a_job(project, new_session):
    older = worked(new_session(), "An older task, left to the job")
    time.sleep(0.02)
    session = worked(new_session()).say("Said in the middle")
    for _ in range(15):
        session.run("cat log", "line\n" * 20_000)
    worked(session, "Said at the end")
    catch_up(project, seconds=0)
    assert autosaves.get(project, session.id).messages[-1].text == "Said at the end"
    wait_until(lambda: autosaves.get(project, older.id))
    assert len(autosaves.get(project, session.id).messages) == 3


def test_a_slow_reader_undoes_neither_a_newer_save_nor_a_forget(project, new_session):
    session = worked(new_session())
    source = reading.Source(session.agent, session.id, str(session.path))
    slow, slower = reading.Scan(project, source), reading.Scan(project, source)
    session.say("Take leap years into account")
    catch_up(project)
    slow.store()
    assert len(autosaves.get(project, session.id).messages) == 2
    autosaves.forget(project, session=session.id)
    slower.store()
    assert topics(project) == []


def test_a_failure_is_a_warning_and_is_tried_again(box, project, new_session):
    worked(new_session())
    (index := box.cwd / ".git/index").write_text("damaged")
    assert "git status failed" in catch_up(project)[0]
    index.unlink()
    assert catch_up(project) == []
    assert topics(project) == ["Mend the date parser"]


def test_a_backlog_is_bounded_and_keeps_the_newest(box, project):
    for number in range(BACKLOG + 3):
        os.utime(worked(scripted.Claude(box), f"Task {number}").path, (time.time() - 99 + number,) * 2)
    catch_up(project)
    catch_up(project)
    assert set(topics(project)) == {f"Task {number + 3}" for number in range(BACKLOG)}


def test_nothing_new_loads_nothing_heavy(box, project, new_session):
    worked(new_session())
    box.write({"relay.toml": '[index]\nignore = ["build"]\n'})
    catch_up(project)
    code = """if True:
        import sys
        from relay import project
        from relay.autosave.catch_up import catch_up
        from relay.briefing.automatic import sections
        catch_up(project.find(), current_session="s", seconds=2)
        print(sections(project.find(), session="s", source="startup", handover_time=None, budget=3000))
        print(*sys.modules)"""
    printed = box.run(sys.executable, "-c", code).stdout
    assert "date parser" in printed
    assert not {"msgspec", "tomllib", "hashlib", "subprocess", "relay.leaks"} & set(printed.split())


def test_damaged_files_of_relay_s_own_are_made_again(box, project, new_session):
    worked(new_session())
    catch_up(project)
    for path in box.data.glob("autosaves/*/*/*"):
        path.write_text("{")
    catch_up(project)
    assert topics(project) == ["Mend the date parser"]


def test_a_forgotten_autosave_does_not_come_back(box, project, new_session):
    session = worked(new_session())
    box.relay("forget", box.json("autosaves")[0]["id"], "--yes")
    session.say("Now write the changelog").edit("CHANGES")
    catch_up(project)
    assert topics(project) == ["Now write the changelog"]
    assert box.files_holding("date parser", box.data) == []


def test_forgetting_a_workstream_reaches_the_autosave_that_it_came_from(box, project, new_session):
    session = worked(new_session())
    box.relay("handover", "dates")
    box.relay("forget", "dates", "--yes")
    session.append({"type": "mode"})
    assert box.briefing() == ""
    assert box.files_holding("date parser", box.data) == []


def test_forgotten_text_leaves_autosaves_for_good(box, project, new_session):
    note = "The buyer is Example Holdings"
    session = worked(new_session(), f"Draft the letter. {note.upper()}, so be formal. " + "And so on. " * 40)
    catch_up(project)
    assert autosaves.forget(project, texts=[note]) == 1
    assert topics(project)[0].startswith("Draft the letter. [forgotten], so be formal.")
    session.reply("Noted: the buyer  is\nExample Holdings.")
    catch_up(project)
    assert box.files_holding("Holdings", box.data) + box.files_holding("HOLDINGS", box.data) == []


@given(st.text(), st.text())
def test_a_forgotten_text_is_found_in_any_surroundings(before, after):
    erase = fingerprints.eraser(fingerprints.take(["zq7 goes to 東京"]))
    assert erase(f"{before} ZQ7 goes to 東京 {after}") == f"{before} [forgotten] {after}"


def test_a_session_that_goes_on_disabled_keeps_what_it_had(box, project, new_session, monkeypatch):
    session = worked(new_session())
    catch_up(project)
    box.briefing(session=session.id, source="resume", env={"RELAY_DISABLE": "1"})
    session.say("Something confidential")
    capture.capture(project, session.agent, session.id, str(session.path))
    assert topics(project) == ["Mend the date parser"]
    assert box.files_holding("confidential", box.data) == []

    # Both clients can resume a session whose autosave and other marks have long expired.
    later = time.time() + 40 * 86400
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        autosaves.expire()
    box.briefing(session=session.id, source="resume")
    worked(session, "Take leap years into account")
    catch_up(project)
    assert topics(project) == ["Take leap years into account"]
    assert box.files_holding("confidential", box.data) == []


def test_a_disabled_session_can_still_be_named(box, new_session):
    session = new_session()
    box.briefing(session=session.id, env={"RELAY_DISABLE": "1"})
    worked(session)
    assert box.json("autosaves") == []
    assert box.json("handover", "x", "--session", session.id)["topic"] == "Mend the date parser"


def test_what_was_said_with_capture_off_stays_unread_after_a_month(box, project, new_session, monkeypatch):
    box.write({"relay.toml": "[memory]\ncapture = false\n"})
    session = worked(new_session(), "Something confidential")
    catch_up(project)
    box.write({"relay.toml": None})
    catch_up(project)
    later = time.time() + 40 * 86400
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        autosaves.expire()  # as a catch-up in any other project does
    worked(session, "Take leap years into account")
    catch_up(project)
    assert topics(project) == ["Take leap years into account"]
