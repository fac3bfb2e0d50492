"""Reading a tracker, and splicing into it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from relay.errors import RelayError
from relay.memory import tracker, tracker_edit
from relay.text import one_line, printable

PLAN = """# Billing
## Overview
Move billing to the ledger.
## Status Tracker
### Phase 1: Schema ← COMPLETED
- [x] Draw it
### Phase 2: Backfill ← CURRENT
- [x] Write the job
- [ ] Run it
### Phase 3: Switch
- [ ] Flip the flag
## Decisions Made
1. Store cents
2. No triggers
## Session Log
### Session 1 — 2026-04-15
**Completed:** the schema
**Next:** the job
"""
READING = (
    [
        ("Phase 1: Schema", "completed", 1, 1),
        ("Phase 2: Backfill", "current", 1, 2),
        ("Phase 3: Switch", "pending", 0, 1),
    ],
    ["Store cents", "No triggers"],
)


def reading(text):
    plan = tracker.parse(text)
    return [(phase.title, phase.state, phase.done, phase.total) for phase in plan.phases], plan.decisions


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"\n": "\r\n"},
        {"\n": "\r"},
        {"\n": "  \n\n"},
        {"# Billing": "\ufeff# Billing"},
        {"# Billing": "---\ntags: [a]\n---\n# Billing"},
        {
            "# Billing": "---\nid: 1\n# a remark\n\ndecisions made:\n---\n# Billing",
            "Decisions Made": "Decisions",
        },
        {
            "Made": "Made <!-- omit in toc -->",
            "← COMPLETED": "(done) <!-- May -->",
            "cents": "cents <!-- ? -->",
        },
        {"# Billing": "# Decisions", "Decisions Made": "Decisions"},
        {"## Status Tracker": "## Status\nOn track.\n### Notes\nNone.\n## Work"},
        {
            "## Status Tracker\n": "",
            "### Phase": "# Phase",
            "## Decisions": "# Decisions",
            "## Session L": "# Session L",
        },
        {"Status Tracker": "STATUS TRACKER", "Decisions Made": "decisions made:", "CURRENT": "Current"},
        {"Status Tracker": "📋 2. Status", "Decisions Made": "**Key decisions**"},
        {"←": "<-"},
        {" ": "\xa0"},
        {"← CURRENT": "← CURRENT, waiting for review", "← COMPLETED": "← _done_ at last"},
        {"← CURRENT": "(current)", "← COMPLETED": "[done]"},
        {"← CURRENT": "— **in progress**", "← COMPLETED": "✅"},
        {"← CURRENT": "← **CURRENT**", "← COMPLETED": "← COMPLETED (2026-04-15)"},
        {" ← CURRENT": "", " ← COMPLETED": ""},
        {"- [": "* [", "[x]": "[X]", "1. ": "- ", "2. ": "- "},
        {"- [ ] Run": "  - [ ] Run"},
        {"- [ ] Run it": "- [ ] Run it\n- a remark\n- [a link](x)\n#### Details"},
        {"### Phase": "## Phase"},
        {"## Status Tracker\n": ""},
        {"\n#": "\n##"},
        {"### Phase 3: Switch": "\n**Phase 3: Switch**", "### Phase": "\n**Phase", " ←": "** ←"},
        {"## Status Tracker": "\nStatus Tracker\n---"},
        {"## Decisions": "### Notes\nSome.\n## Risks\n- [ ] Not an item\n## Decisions"},
        {"Move billing": "```\n## Status Tracker\n### Phase 9: No\n- [ ] no\n```\n<!--\n## Decisions\n-->\n"},
        {"No triggers": "No\n   triggers\n   - a detail"},
    ],
)
def test_ordinary_variations_read_the_same(changes):
    text = PLAN
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    assert reading(text) == READING


def test_a_marker_outranks_the_boxes():
    text = PLAN.replace(" ← CURRENT", " ← COMPLETED").replace("Schema ← COMPLETED", "Schema ← CURRENT")
    assert [state for _, state, *_ in reading(text)[0]] == ["current", "completed", "pending"]


@pytest.mark.parametrize(
    ("title", "before"),
    [
        ("Status", "## Status\n"),
        ("Plan", "## Status\nOn track.\n## Plan\n"),
        ("Plan", "# Plan\n"),
        ("Checklist", "# Billing\n## Tasks\n"),
        ("Checklist", ""),
    ],
)
def test_a_plain_checklist_is_one_phase_before_and_after_a_session_is_logged(title, before):
    text = f"{before}- [x] a\n- [ ] b\n### Notes\nSome.\n"
    logged = tracker_edit.add_session(tracker_edit.add_decisions(text, ["Batch"]), "2026-04-16", ["a"], ["b"])
    assert reading(text) == ([(title, "current", 1, 2)], [])
    assert reading(logged) == ([(title, "current", 1, 2)], ["Batch"])


def test_lists_that_nest_too_deep_are_refused_rather_than_misread():
    with pytest.raises(RelayError, match="nest more than 40"):
        tracker.parse("- " * 60 + "deep\n\n" + PLAN)


def test_a_session_and_decisions_land_in_their_sections():
    text = tracker_edit.add_decisions(PLAN + "\n---\n\n## Links\n", ["store cents.", "Batch", "Batch"])
    text = tracker_edit.add_session(text, "2026-04-16", ["the job", "its test"], ["run it"])
    entry = "\n### Session 2 — 2026-04-16\n**Completed:** the job; its test\n\n**Next:** run it\n"
    assert text == PLAN.replace("triggers\n", "triggers\n3. Batch\n\n") + entry + "\n---\n\n## Links\n"
    assert tracker_edit.add_session(text, "2026-04-16", ["the job", "its test"], ["run it"]) == text


def test_ticking_changes_one_box_and_closes_a_finished_phase():
    first = tracker_edit.tick(PLAN, tracker.parse(PLAN).items[3])
    assert first == PLAN.replace("[ ] Flip", "[x] Flip")
    second = tracker_edit.tick(PLAN, tracker.parse(PLAN).items[2])
    assert second == PLAN.replace("[ ] Run", "[x] Run").replace("CURRENT", "COMPLETED")
    assert tracker.parse(second).current.title == "Phase 3: Switch"


ODD_LINES = [
    *(b"", b"```", b"~~~", b"<!--", b"-->", b"<div>", b"---", b"===", b"> quote", b"    code", b"  - inner"),
    *(b"caf\xe9", b"\xff\xfe", b"a\x0cb\xc2\x85c\xe2\x80\xa8d", b"7) seven", b"* star", b"-", b"[a]: b"),
]
FILES = st.builds(
    lambda bom, lines, newline, last: bom + newline.join(lines) + (newline if last else b""),
    st.sampled_from([b"", b"\xef\xbb\xbf"]),
    st.lists(st.sampled_from([*PLAN.encode().splitlines(), *ODD_LINES]), max_size=25),
    st.sampled_from([b"\n", b"\r\n", b"\r"]),
    st.booleans(),
)
MARKUP = [
    "# ",
    "## Session Log",
    "- ",
    "[x] ",
    "1. ",
    "```",
    "`",
    "~~~",
    "<!--",
    "<b>",
    "![a](b)",
    "[a]: b",
    "\n",
]
TEXTS = st.lists(
    st.sampled_from([*MARKUP, "\\", "---", "> ", " #", "word"]) | st.text(max_size=3), min_size=1
)
TEXTS = TEXTS.map("".join).filter(lambda text: text.strip().strip(".* "))


def inserted(before, after):
    """What was added, given that it is one run of bytes and that every other byte is as it was."""
    start = next(
        (n for n, (old, new) in enumerate(zip(before, after, strict=False)) if old != new), len(before)
    )
    end = start + len(after) - len(before)
    assert after[:start] + after[end:] == before
    return after[start:end]


@settings(max_examples=400)
@given(FILES)
def test_appending_never_changes_other_bytes(data):
    text = data.decode(errors="surrogateescape")
    decided = tracker_edit.add_decisions(text, ["A new one"])
    logged = tracker_edit.add_session(decided, "2026-05-01", ["this"], ["that"])
    middle, last = (each.encode(errors="surrogateescape") for each in (decided, logged))
    added = inserted(data, middle) + inserted(middle, last)
    assert last.startswith(b"\xef\xbb\xbf") == data.startswith(b"\xef\xbb\xbf")
    if b"\r\n" in data:
        assert last.count(b"\n") == last.count(b"\r\n") == last.count(b"\r")
    assert len(added) < 160
    (phases, decisions), (phases_before, decisions_before) = reading(logged), reading(text)
    assert (phases, decisions) == (phases_before, [*decisions_before, "A new one"])
    assert "— 2026-05-01</h" in MarkdownIt().render(logged.removeprefix("\ufeff"))


@settings(max_examples=300)
@given(TEXTS)
def test_users_text_stays_text(words):
    text = tracker_edit.create("Title", words, {"Steps": [words]})
    text = tracker_edit.add_session(tracker_edit.add_decisions(text, [words]), "2026-05-01", [words], [words])
    plan, expected = tracker.parse(text), printable(one_line(words))
    assert ([item[:2] for item in plan.items], plan.decisions) == ([(expected, False)], [expected])
    tokens = MarkdownIt().parse(text)
    kinds = [token.type for token in tokens] + [
        inner.type for token in tokens for inner in token.children or ()
    ]
    assert (kinds.count("heading_open"), kinds.count("list_item_open")) == (7, 2)
    assert not {"fence", "html_block", "html_inline", "image", "blockquote_open", "hr"} & {*kinds}
