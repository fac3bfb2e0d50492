"""What the next session, `relay switch` and `relay advise` make of autosaves."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay.autosave import advice, capture
from relay.autosave.wording import SWITCH_PROMPT
from relay.briefing import automatic
from relay.memory import autosaves, marks
from relay.memory.autosaves import Autosave, Command, Words
from relay.session import switching
from tests.autosave import scripted
from tests.install.terminal import answer

# From here on an autosave is the same whichever client it came from.
one_client = pytest.mark.parametrize("new_session", [scripted.Codex], ids=["codex"], indirect=True)


@one_client
def test_a_written_handover_and_what_came_after_it(box, new_session):
    session = (
        new_session().say("Mend the date parser").edit("dates.py").reply("Mended.").say("/handover dates")
    )
    box.handover("dates", next_steps=["Cover leap years"])
    session.reply("Saved.").say("thanks")
    assert "Automatic" not in box.briefing()
    session.say("Use UTC everywhere").edit("zones.py").hit_limit()
    written, _, later = box.briefing(session="next").partition("Automatic save")
    assert "Cover leap years" in written
    assert "Use UTC everywhere" in later
    assert "Files changed: zones.py\n" in later + "\n"
    assert "date parser" not in later


@one_client
def test_several_sessions_are_listed(box, new_session):
    older = new_session(ago=600).say("Mend the date parser").edit("dates.py").say("Never import dateutil")
    new_session().say("Write the changelog").edit("CHANGES")
    latest, _, others = box.briefing().partition("Other recent sessions")
    assert "Write the changelog" in latest
    assert "Mend the date parser" in others
    assert older.id[-8:] in others
    assert "dateutil" not in others
    assert "dateutil" in box.relay("autosaves", older.id[-8:]).stdout


def test_the_task_survives_a_chain_of_sessions(box, project):
    scripted.Claude(box, ago=60).say("Mend the date parser").say("Never import dateutil").edit(
        "a.py"
    ).hit_limit()
    scripted.Codex(box).say("continue").edit("b.py").hit_limit()
    briefing = box.briefing()
    assert "Never import dateutil" in briefing
    assert "Files changed: b.py, a.py" in briefing
    assert box.json("handover", "dates")["topic"] == "Mend the date parser"


def test_each_of_two_sessions_gets_its_own_task_back(box, new_session):
    mine = new_session(headless=True).say("Explain the date parser").say("No, only the lexer")
    new_session().say("Write the changelog").edit("CHANGES")
    box.relay("autosaves")
    briefing = box.briefing(
        agent=mine.agent, session=mine.id, source="compact", transcript_path=str(mine.path)
    )
    assert "only the lexer" in briefing
    assert "changelog" not in briefing
    assert "lexer" not in box.briefing()
    assert len(box.json("autosaves")) == 1


def test_a_resumed_session_hears_what_another_did_meanwhile(box, project):
    mine = scripted.Claude(box).say("Mend the date parser").edit("dates.py").hit_limit()
    options = {"session": mine.id, "handover_time": None, "budget": 3000}
    box.relay("autosaves")
    assert automatic.sections(project, source="resume", **options) == ""
    scripted.Codex(box).say("continue").say("Use UTC everywhere").edit("zones.py")
    box.relay("autosaves")
    news = automatic.sections(project, source="resume", **options)
    assert "Use UTC everywhere" in news
    assert "date parser" not in news
    assert automatic.sections(project, source="clear", **options).count("\n") == 0


def test_a_test_result_is_marked_once_files_have_changed(box, new_session):
    session = new_session().say("Mend the date parser").edit("dates.py").run("pytest", "3 passed")
    assert box.briefing().endswith("`pytest` passed: 3 passed")
    session.edit("zones.py")
    assert "3 passed (files have changed since)" in box.briefing()


def test_an_early_correction_outlasts_hundreds_of_messages(box, new_session):
    session = new_session().say("Port the reports").edit("a.py").reply("Yes.")
    for number in range(400):
        session.say(f"Port report number {number} as well").reply("Done.")
        if number == 20:
            session.say("Never round the totals").reply("Right.")
    briefing = box.briefing()
    assert len(briefing.encode()) <= 6000
    for fact in ("Port the reports", "Never round the totals", "number 399", "Left out", session.id[-8:]):
        assert fact in briefing


@given(st.lists(st.text(), min_size=1, max_size=30), st.integers(0, 3000))
def test_any_text_fits_and_stays_text(texts, budget):
    words = [Words(f"{text}\n# {text}\x1b[2J", 1, number % 5) for number, text in enumerate(texts)]
    failure = Command(words[0].text, 1, words[-1].text, 1)
    saved = Autosave("codex", "id", "", "", texts[0], ended=True, messages=words, replies=words[:2])
    saved = saved._replace(failures=[failure], files={each.text: 1 for each in words}, summary=words[0])
    text = automatic.describe(saved, budget)
    assert len(text.encode()) <= budget
    assert "\x1b" not in text
    assert "\n#" not in text


@one_client
def test_handover_from_the_calling_session_else_the_latest(box, new_session):
    assert "no autosave" in box.relay("handover", "x", status=1).stderr
    mine = new_session().replay()
    new_session(ago=-5).say("Write the changelog").edit("CHANGES")
    variable = {"claude": "CLAUDE_CODE_SESSION_ID", "codex": "CODEX_THREAD_ID"}[mine.agent]
    assert box.json("handover", "calc", env={variable: mine.id})["topic"] == "Add add() to calc.py"
    assert box.json("handover", "log")["topic"] == "Write the changelog"
    resumed = box.relay("resume", "calc").stdout
    for fact in ("Keep it free of dependencies", "Make the test pass", "-1 != 3", "calc.py", "sign is wrong"):
        assert fact in resumed


@one_client
def test_switch_does_not_guess(box, project, new_session):
    box.add_program("/bin/echo", "codex")  # shows what the client would be opened with
    assert "no work here" in box.relay("switch", "codex", status=1).stderr
    one = new_session().say("Mend the date parser").edit("dates.py")
    other = new_session().say("Write the changelog").edit("CHANGES")
    one.reply("Mended.")
    other.reply("Written.")
    assert "Several sessions" in box.relay("switch", "codex", "--yes", status=1).stderr
    assert "Write the changelog" in answer(box, ["relay", "switch", "codex", other.id[-8:]], {})
    one.hit_limit()
    assert "Mend the date parser" in answer(box, ["relay", "switch", "codex"], {})
    assert "has no handover" in box.relay("switch", "codex", "nothing", status=1).stderr


@one_client
def test_switch_gives_the_handover_and_what_came_after_once(box, project, new_session):
    box.handover("dates", next_steps=["Cover leap years"])
    time.sleep(0.01)
    new_session().say("Use UTC everywhere").edit("zones.py").hit_limit()
    box.relay("autosaves")
    (work,) = switching.candidates(project, "dates")
    briefing = switching.briefing(project, work)
    assert briefing.count("Cover leap years") == briefing.count("Use UTC everywhere") == 1


def test_a_second_switch_keeps_the_task_and_the_commands_that_still_fail(box, project):
    box.add_program("/bin/echo", "claude")
    first = scripted.Claude(box, ago=60).say("Mend the date parser").edit("a.py")
    first.run("make lint", "a.py:1: error: unused", 2).run("pytest", "FAILED test_leap", 1).hit_limit()
    second = scripted.Codex(box).say(SWITCH_PROMPT).edit("b.py").hit_limit()

    def switch():
        return answer(box, ["relay", "switch", "claude"], {})

    screen = switch()
    assert "Opening Claude Code on: Mend the date parser" in screen
    assert screen.count("`pytest` failed: FAILED test_leap") == screen.count("`make lint` failed") == 1
    second.run("pytest", "3 passed").run("make lint", "b.py:1: error: unused", 2).hit_limit()
    screen = switch()
    assert "test_leap" not in screen
    assert screen.count("`make lint` failed") == screen.count("b.py:1: error") == 1


def test_a_session_that_only_ran_commands_after_a_switch_hides_nothing(box, project):
    first = scripted.Claude(box, ago=60).say("Mend the date parser").edit("a.py")
    first.run("make lint", "a.py:1: error: unused", 2).hit_limit()
    scripted.Codex(box).say(SWITCH_PROMPT).run("make docs", "no such page", 2).hit_limit()
    briefing = box.relay("context").stdout
    box.relay("handover", "dates")
    for text in (briefing, box.relay("resume", "dates").stdout):
        assert text.count("`make lint` failed") == text.count("`make docs` failed") == 1


@one_client
def test_advise_gives_its_evidence(box, new_session):
    assert box.json("advise")["context"] is None
    assert "unknown" in box.relay("advise").stdout
    box.write(
        {"projects/dates/README.md": "# Dates\n## Status Tracker\n### Phase 1: Lexer\n- [x] a\n- [ ] b\n"}
    )
    box.relay("track", "dates")
    session = new_session().say("Mend the date parser").edit("dates.py").reply("Yes.")
    box.handover("dates")
    session.say("Use UTC").reply("Yes.").say("And leap years").reply("Yes.", tokens=390_000)
    advised = box.json("advise")
    assert (advised["recommendation"], advised["messages_since_save"]) == ("compact", 2)
    assert "dates.py" in advised["uncommitted"]
    assert (advised["context"]["tokens"], advised["phase"]["done"], advised["phase"]["total"]) == (
        390_000,
        1,
        2,
    )
    session.compact("Dates.")
    assert box.json("advise")["context"] is None


@pytest.mark.parametrize(
    ("heavy", "uncommitted", "phase", "expected"),
    [
        (False, ["a.py"], None, "continue"),
        (True, ["a.py"], None, "compact"),
        (True, [], None, "handoff"),
        (True, [], advice.Position("Lexer", 1, 3, False), "compact"),
        (False, ["README.md"], advice.Position("Lexer", 3, 3, True), "handoff"),
    ],
)
def test_recommendation(heavy, uncommitted, phase, expected):
    evidence = advice.Evidence("claude", "id", None, None, heavy, 5, uncommitted, phase)
    assert advice.recommend(evidence).recommendation == expected


def test_the_nudge_is_written_once_and_only_when_heavy(project, new_session):
    session = new_session().say("Explain the date parser")

    def nudge_after(tokens):
        session.reply("Well.", tokens)
        capture.capture(project, session.agent, session.id, str(session.path))
        nudge = marks.read(session.id, "nudge")
        marks.clear(session.id, "nudge")
        return nudge

    assert nudge_after(100_000) is None
    assert "relay advise" in nudge_after(300_000)
    assert nudge_after(310_000) is None
    assert autosaves.listed(project) == []
