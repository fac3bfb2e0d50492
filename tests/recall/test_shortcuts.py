"""The tables that speed up a large store change no answer, and keep nothing that was forgotten."""

import contextlib
import random
import sqlite3
import unicodedata

import pytest

from relay import project
from relay.memory import ledger, shortcuts, store, workstreams
from relay.recall import search, timeline
from tests.harness.box import wait_until

WORDS = ["retry", "Straße", "café", "cafe\u0301s", "日本語の", "a[b]*c?", "src/a b.py", "x", "한국어", "ﬁle"]


@pytest.fixture
def author(inside):
    inside.repo()
    return ledger.Author(project.pin(project.find(inside.cwd)), "test@example.invalid")


@pytest.fixture
def small_blocks(monkeypatch):
    """Only for this process, which therefore starts no job."""
    monkeypatch.setattr(shortcuts, "BLOCK", 16)
    monkeypatch.setattr(shortcuts.process, "detach", lambda argv: None)


def save(author, records):
    with store.Writing() as db:
        for kind, name, data, *saved_at in records:
            ledger.take(db, author, [ledger.compose(db, author, kind, name, data, (), *saved_at)])


def notes(count):
    return [("note", "", {"text": f"filler {number}"}) for number in range(count)]


def rows(query):
    with store.Reading() as db:
        made = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'slices'").fetchone()
        return db.execute(query).fetchall() if made else []


def sliced_blocks():
    return [block for (block,) in rows(f"SELECT DISTINCT id / {shortcuts._BITS} FROM slices ORDER BY 1")]


def test_any_part_of_any_text_is_found_as_a_scan_finds_it(author, small_blocks):
    chance = random.Random(1)
    words = WORDS + ["".join(chance.choices("abcdef", k=chance.randint(2, 20))) for _ in range(150)]
    save(author, [("note", "", {"text": " ".join(chance.sample(words, 4))}) for _ in range(150)])
    parts = [word[chance.randint(0, 1) :][: chance.randint(1, 20)] or word for word in words * 2]
    queries = [[each] for each in (*parts, *WORDS, "STRASSE", unicodedata.normalize("NFD", "한국어"))]
    queries += [chance.sample(parts, 2) for _ in range(200)]

    def answers():
        with store.Reading() as db:
            return [[each.seq for each in search.records_holding(db, author.project, q)] for q in queries]

    scanned = answers()
    shortcuts.catch_up()
    assert sliced_blocks() == list(range(9)) and sum(map(bool, scanned)) > 300
    assert answers() == scanned
    with store.Reading() as db:
        assert list(shortcuts.may_hold(db, author.project, [["absent"]])) == ["seq BETWEEN 144 AND 159"]


def test_a_branch_or_workstream_lists_what_grouping_the_whole_history_gives(author, small_blocks):
    chance, made = random.Random(2), []
    for number in range(120):
        name, branch = (
            chance.choice(["ack", "login", "queue"]),
            chance.choice(["main", "topic", "ack", "b/c"]),
        )
        at = 1_000 + chance.randrange(60)  # many ties, in no order
        run = {"task": f"Task {number}", "status": "done", "branch": branch}
        handover = {"topic": f"Topic {number}", "environment": {"branch": branch}}
        made += [
            chance.choice([("run", "", run, at), ("run", name, run, at), ("handover", name, handover, at)])
        ]
    save(author, made)
    whole = [each for each in timeline.of_project(author.project, 999).events if each.kind != "commit"]
    branches = {data.get("topic"): data.get("environment", {}).get("branch") for _, _, data, _ in made}
    for _ in ("scanned", "with the tables"):
        for name, is_branch in (("ack", False), ("topic", True), ("b/c", True)):
            expected = [
                each
                for each in whole
                if each.workstream == name
                or (is_branch and name in (each.branch, branches.get(each.summary)))
            ]
            found = timeline.of_project(author.project, 999, workstream=name).events
            assert sorted(found) == sorted(expected) and len(found) > 10
            for limit in (1, 4, 10):
                assert timeline.of_project(author.project, limit, workstream=name) == (
                    found[:limit],
                    [],
                    True,
                )
        shortcuts.catch_up()
    assert rows("SELECT 1 FROM branches")


@pytest.mark.parametrize("command", [("forget", "ack", "--yes"), ("prune", "--keep", "1")])
def test_a_search_starts_the_job_and_removal_purges_what_it_made(inside, author, command):
    inside.git("switch", "-qc", "zebra-branch")
    inside.handover("ack", topic="The zebra password")
    inside.git("switch", "-q", "--detach")
    save(author, notes(2 * shortcuts.BLOCK))
    inside.handover("ack")
    assert sliced_blocks() == []
    assert len(inside.json("search", "zebra")) == 1
    wait_until(lambda: sliced_blocks() == [0, 1])
    assert len(inside.json("search", "zebra")) == len(inside.json("history", "-w", "zebra-branch")) == 1
    assert rows("SELECT branch FROM branches") == [("zebra-branch",)]
    # Slices that have the first record as a member, and enough others to be told from any other bytes.
    slices = [each for (each,) in rows(f"SELECT members FROM slices WHERE id < {shortcuts._BITS}")]
    telling = [each for each in slices if each[-1] & 2 and 2 < int.from_bytes(each).bit_count() < 99]
    assert telling and all(each in (inside.data / "relay.db").read_bytes() for each in telling)
    inside.relay(*command)
    assert not any(each in (inside.data / "relay.db").read_bytes() for each in telling)
    assert sliced_blocks() == [1] and not rows("SELECT 1 FROM branches")
    assert not inside.files_holding("zebra")
    assert inside.json("search", "zebra") == []
    assert len(inside.json("search", "filler", "-n", "0")) == 2 * shortcuts.BLOCK
    wait_until(lambda: sliced_blocks() == [0, 1])


def test_what_is_removed_while_a_block_is_worked_out_is_not_written(author, small_blocks, monkeypatch):
    save(author, notes(20))
    of_word = shortcuts._of_word

    def forget_meanwhile(word):
        with store.Writing() as db:
            for each in workstreams.select(db, "seq = 3"):
                ledger.append(db, author, "forget", "", {"records": {each.record.node: []}})
        return of_word(word)

    monkeypatch.setattr(shortcuts, "_of_word", forget_meanwhile)
    shortcuts.catch_up()
    assert sliced_blocks() == []
    shortcuts.catch_up()
    assert sliced_blocks() == [0]


def test_the_job_gives_way_to_a_reader_and_a_small_store_gains_nothing(inside, author):
    save(author, notes(5))
    inside.relay("hook", "job", "shortcuts", inside.cwd)
    assert sliced_blocks() == []
    save(author, notes(shortcuts.BLOCK))
    with contextlib.closing(sqlite3.connect(store.path())) as db:
        db.execute("BEGIN")
        db.execute("SELECT 1 FROM records").fetchone()
        inside.relay("hook", "job", "shortcuts", inside.cwd, timeout=30)
    assert sliced_blocks() == [] and not (inside.data / "hook-faults.log").exists()
    inside.relay("hook", "job", "shortcuts", inside.cwd)
    assert sliced_blocks() == [0]
