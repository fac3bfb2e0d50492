"""`relay history` and `relay search`."""

import os
import unicodedata
from pathlib import Path

import pytest

from relay import project
from relay.index import history, renames
from relay.memory import ledger, store


def record_run(box, task, name="", saved_at=None, **data):
    author = ledger.Author(project.pin(project.find(box.cwd)), "test@example.invalid")
    with store.Writing() as db:
        data = {"task": task, "status": "done", "run_id": os.urandom(4).hex(), **data}
        ledger.take(db, author, [ledger.compose(db, author, "run", name, data, saved_at=saved_at)])


def listed(box, *args, **options):
    return [(each["kind"], each["summary"]) for each in box.json(*args, **options)]


def commits(box):
    return [each["id"] for each in box.json("history") if each["kind"] == "commit"]


def test_one_timeline_newest_first_with_a_resumed_run_once(inside):
    inside.repo()
    inside.handover("ack")
    record_run(inside, "Fix it", run_id="0000beef", status="limited")
    record_run(inside, "Fix it", run_id="0000beef")
    assert listed(inside, "history") == [
        ("run", "Fix it"),
        ("handover", "Work on ack"),
        ("commit", "Start app"),
    ]
    result = inside.relay("history", "-n", "1")
    assert "0000beef" in result.stdout and "[done] Fix it" in result.stdout and "more" in result.stderr


def test_rewritten_history_leaves_no_dead_or_duplicate_commit(box):
    origin = box.repo("origin")
    box.git("clone", "-q", origin, box.folder / "clone")
    box.commit({"upstream": ""}, "Upstream")
    box.cwd = box.folder / "clone"
    box.relay("init", "--yes")
    for step in (
        "switch -qc topic",
        "commit -q --allow-empty -m doomed",
        "commit -q --allow-empty --amend -m amended",
        "switch -q main",
        "pull -q",
        "rebase -q main topic",
        "switch -q main",
        "merge -q --no-ff -m merged topic",
        "reset -q --hard HEAD~1",
        "switch -q --detach topic",
    ):
        box.git(*step.split())
        assert sorted(commits(box)) == sorted(box.git("rev-list", "HEAD").split()), step
    assert listed(box, "search", "doomed") == []


def test_a_path_shows_the_workstreams_and_decisions_behind_it(inside):
    inside.repo(files={"old.py": "x = 1\n", "other.py": ""})
    (inside.cwd / "app/[id]").mkdir(parents=True)
    inside.git("mv", "old.py", "app/[id]/queue.py")
    inside.commit({}, "Move it")
    inside.commit({"other.py": "1"}, "Unrelated")
    inside.handover("ack", files=["app/[id]/queue.py"], decisions=["Ack after the write"])
    inside.handover("else", files=["app/[id]/queue.pyi"], decisions=["Not about it"])
    record_run(inside, "Touch it", files=["app/[id]/queue.py"])
    expected = [
        ("decision", "Ack after the write"),
        ("run", "Touch it"),
        ("handover", "Work on ack"),
        ("commit", "Move it"),
        ("commit", "Start app"),
    ]
    assert listed(inside, "history", "app/[id]/queue.py") == expected
    assert listed(inside, "history", "queue.py", cwd=inside.cwd / "app/[id]") == expected
    assert ("decision", "Not about it") in listed(inside, "history", "app/")
    assert inside.relay("history", "app/[id]/queue.py").stdout.startswith("Workstreams: ack\n")
    first_line = inside.relay("history", "app/", "-n", "1").stdout.partition("\n")[0]
    assert first_line in ("Workstreams: ack and 1 more", "Workstreams: else and 1 more")
    assert "outside this project" in inside.relay("history", "../x", status=2).stderr


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Retry after the Timeout", "timeout RETRY"),
        ("修复登录页面的错误", "登录"),
        ("Исправить ОШИБКУ", "ошибку"),
        ("Die Straße", "STRASSE"),
        (unicodedata.normalize("NFD", "Le café"), "CAFÉ"),
        ('Route "[/api]" OR 100%_*?', '"[/api]" OR %_*?'),
        (r"Look in C:\users", r"c:\users"),
    ],
)
def test_search_finds_every_kind_in_any_script(inside, text, query):
    inside.repo()
    inside.commit({}, text)
    inside.handover("ack", dead_ends=[text])
    inside.relay("remember", text)
    record_run(inside, text)
    record_run(inside, "A decoy: timeout or a")
    expected = [("run", text), ("note", text), ("handover", f"Dead end: {text}"), ("commit", text)]
    assert listed(inside, "search", query) == expected


def test_search_tells_a_retired_decision_and_finds_one_whose_handover_was_pruned(box):
    box.repo()
    box.handover("ack", decisions=["Use Redis streams", "Use a lease"])
    box.handover("ack", retires=["Use a lease"])
    assert listed(box, "search", "lease") == [("handover", "Retired decision: Use a lease")]
    box.relay("prune", "--keep", "1", "--yes")
    assert listed(box, "search", "redis") == [("handover", "Decision: Use Redis streams")]


def test_a_forgotten_note_and_another_projects_are_not_found(box):
    box.repo("alpha")
    box.relay("remember", "The zebra is in alpha")
    box.repo("beta")
    box.relay("remember", "The zebra is in beta")
    (note,) = box.json("search", "zebra")
    box.relay("forget", note["id"], "--yes")
    assert box.json("search", "zebra") == []


def test_odd_bytes_are_shown_as_text(box):
    box.repo()
    box.commit({"caf\udce9\nx.py": ""}, "Clear \x1b[2J it")
    assert "Clear \\x1b[2J it" in box.relay("history", "caf\udce9\nx.py").stdout
    assert box.json("search", "\udce9") == []
    assert "1 to 50 words" in box.relay("search", " ", status=2).stderr


@pytest.mark.parametrize("is_git", [False, True])
def test_without_commits_there_are_still_handovers(box, is_git):
    if is_git:
        box.git("init", "-q")
    assert "yet" in box.relay("history").stderr
    box.handover("thesis")
    assert listed(box, "history") == listed(box, "search", "thesis") == [("handover", "Work on thesis")]


CODE = "".join(f"line_{number} = {number}\n" for number in range(50))


def test_a_file_is_followed_through_a_rename_that_also_edits_it(box):
    box.repo(files={"queue.js": CODE, "old.js": "1"})
    box.git("switch", "-qc", "topic")
    box.commit({"queue.js": CODE + "a = 1\n"}, "Edit")
    box.git("switch", "-q", "main")
    box.git("merge", "-q", "topic")
    box.commit({"queue.js": None, "jobs.ts": CODE + "b = 2\n", "old.js": None, "new.js": "2"}, "Port")
    assert [text for _, text in listed(box, "history", "jobs.ts")] == ["Port", "Edit", "Start app"]
    assert listed(box, "history", "jobs.ts", "-w", "topic") == [("commit", "Edit")]
    assert listed(box, "history", "new.js") == [("commit", "Port")]


def test_a_later_edit_under_the_old_name_counts_only_if_it_had_not_seen_the_rename(box):
    def commit(minute, files, message):
        box.env["GIT_COMMITTER_DATE"] = f"2026-01-01T00:{minute:02}:00Z"
        box.commit(files, message)

    box.env["GIT_COMMITTER_DATE"] = "2026-01-01T00:00:00Z"
    box.repo(files={"a.py": CODE})
    box.git("branch", "side")
    commit(1, {"a.py": None, "b.py": CODE}, "Rename")
    box.git("switch", "-q", "side")
    commit(2, {"a.py": CODE + "x = 1\n"}, "Edit beside it")
    box.git("switch", "-q", "main")
    box.git("merge", "-q", "--no-edit", "side")
    commit(3, {"a.py": "other"}, "Use the name again")
    assert [text for _, text in listed(box, "history", "b.py")] == ["Edit beside it", "Rename", "Start app"]


@pytest.mark.parametrize("batch", [1, 2, 3])
def test_a_file_is_followed_across_batches_of_commits(inside, monkeypatch, batch):
    inside.repo(files={"a.py": "first\n"})
    inside.commit({"other": ""}, "Elsewhere")
    inside.commit({"a.py": None, "b.py": "first\n"}, "Rename")
    inside.commit({"a.py": "another file\n"}, "Reuse the name")
    inside.commit({"b.py": "second\n"}, "Edit")
    monkeypatch.setattr(renames, "_BATCH", batch)
    found = history.commits(project.find(inside.cwd), path="b.py")
    assert [each.subject for each in found] == ["Edit", "Rename", "Start app"]


def test_a_pruned_decision_is_found_by_words_that_are_not_plain(box):
    box.repo()
    box.handover("fix-ack", decisions=["Keep MAX_SIZE", "One ﬁle_name", "Über alles"])
    box.handover("fix-ack")
    box.relay("prune", "--keep", "1")
    for words, text in (("max_size", "Keep MAX_SIZE"), ("FILE_NAME", "One ﬁle_name"), ("über", "Über alles")):
        assert listed(box, "search", words) == [("handover", f"Decision: {text}")]
    assert listed(box, "search", "fix-ack x_s") == [("handover", "Decision: Keep MAX_SIZE")]


def test_a_deleted_file_is_found_from_a_subfolder_by_either_path(box):
    root = box.repo(files={"src/gone.py": "1", "src/kept.py": ""})
    box.commit({"src/gone.py": None}, "Remove it")
    for typed in ("gone.py", "src/gone.py"):
        assert listed(box, "history", typed, cwd=root / "src")[0] == ("commit", "Remove it")


def test_a_key_file_may_be_absolute_and_a_leading_dot_is_part_of_its_name(box):
    root = box.repo(files={"src/login.py": "def check_password(): ...\n", "github/ci.py": ""})
    box.handover("ack", files=[f"{root}/src/login.py", ".github/ci.py"], decisions=["Stay stateless"])
    box.relay("close", "ack")
    assert listed(box, "history", "src/login.py")[:2] == [
        ("decision", "Stay stateless"),
        ("handover", "Work on ack"),
    ]
    assert "Stay stateless" in box.relay("context", "speed up check_password").stdout
    assert listed(box, "history", "github/ci.py") == [("commit", "Start app")]


@pytest.mark.parametrize("command", [["history"], ["digest"], []])
def test_a_handover_that_was_edited_by_hand_is_listed_as_edited(box, command):
    box.repo()
    copy = Path(box.handover("ack")["path"])
    copy.write_text(copy.read_text().replace("Work on ack", "Edited topic"))
    assert "Edited topic" in box.relay(*command).stdout


def test_search_gives_the_whole_of_a_note_that_a_briefing_cuts(box):
    box.repo()
    note = "To deploy: " + "wait, " * 300 + "then push"
    box.relay("remember", note)
    assert "`relay search WORDS`" in box.relay("context").stdout
    assert note in box.relay("search", "deploy").stdout


def test_history_and_search_work_where_the_index_folder_cannot_be_used(box):
    box.repo(files={"a.py": "x = 1\n"})
    box.commit({"a.py": "x = 2\n"}, "Raise the quota")
    (box.cwd / ".git" / "relay").write_text("in the way")
    for command in (("history",), ("search", "quota")):
        assert ("commit", "Raise the quota") in listed(box, *command)
