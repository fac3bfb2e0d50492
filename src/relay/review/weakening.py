"""Tests that a change deletes, skips or weakens."""

import re
from collections.abc import Iterator, Set
from itertools import groupby

from relay.index import kinds
from relay.review import cases, code, switches, tables
from relay.review.cases import Case, Statement
from relay.review.change import Change
from relay.review.edit import Edit
from relay.review.findings import Finding, Severity
from relay.text import count

_EXPECTATION = re.compile(rb"(?:want|expected)\w* *(?::?=|:) ")
_EXACT = rb"(?i)==|equal|_eq\b|\beq[ (]|toBe\(|same"
_LOOSE = (
    rb"is not None|assert(?:Is)?NotN|assertTrue|isinstance|assert [\w.]+(?:\([^=]*\))?$| [<>]=? |!="
    rb"|toBe(?:Defined|Truthy|Greater|Less)|Not(?:Nil|Empty)|is_(?:ok|some)\(|be_truthy|assert\.ok\("
)
# One assertion in a table-driven test does the work of many.
_TABLE = rb"parametrize|#\[case|\.each\b|subTest|ParameterizedTest|InlineData"


def weakened_tests(change: Change, removed_names: Set[bytes] = frozenset()) -> list[Finding]:
    """Every way in which the change asks less of the tests. Adding tests finds nothing.

    Warnings are clear cases. Notes are those that honest work makes too: a test replaced by another,
    assertions moved to a helper, or (kind `test-changed`) an expected value edited. So is the loss of a
    test that used one of `removed_names`.
    """
    edits = [edit for edit in change.files if edit.hunks or edit.status == "renamed"]
    suites = [edit for edit in edits if _holds_tests(edit.old_path) or _holds_tests(edit.path)]
    old, new = _altered_cases(suites)
    pairs, gone, fresh = cases.pair(old, new)
    lost = sum(len(case.assertions) for case in old) > sum(len(case.assertions) for case in new if old)
    with_their_code = {case.edit.path for case in gone if case.words & removed_names}
    is_loss = len(gone) > len(fresh) and (lost or not fresh)
    found = list(_deletions(gone, {case.edit.path for case in gone if is_loss} - with_their_code))
    tabled = {e.path for e in suites if len(re.findall(_TABLE, e.after)) > len(re.findall(_TABLE, e.before))}
    for was, now in (pair for pair in pairs if pair[0].body != pair[1].body):
        is_excused = now.edit.path in tabled or (removed_names and (was.words - now.words) & removed_names)
        found += _weakenings(was, now, lost and not is_excused)
    found += [_lost_rows(loss, removed_names, bool(fresh)) for loss in tables.losses(suites)]
    found += [finding for edit in suites for finding in switches.in_tests(edit, fresh)]
    found += [finding for edit in edits for finding in switches.in_settings(edit)]
    clear = {(each.path, each.line) for each in found if each.severity == "warn"}
    return [each for each in found if each.severity == "warn" or (each.path, each.line) not in clear]


def has_tests(edit: Edit) -> bool:
    return kinds.kind(edit.path) == "test" or (edit.path.endswith(".rs") and b"#[test]" in edit.after)


def _holds_tests(path: str) -> bool:
    return kinds.is_code(path) and (path.endswith(".rs") or kinds.kind(path) == "test") and code.is_own(path)


def _still_runs(edit: Edit) -> bool:
    """Runners go by file name, so a test file renamed to anything else is as good as deleted."""
    named = r"(?i)(?:test|spec)[^/]*\.(?:py|go|rb)$"
    return not re.search(named, edit.old_path) or bool(re.search(named, edit.path))


def _altered_cases(suites: list[Edit]) -> tuple[list[Case], list[Case]]:
    old: list[Case] = []
    new: list[Case] = []
    for edit in suites:
        before = cases.touched(edit, old=True) if _holds_tests(edit.old_path) else []
        after = cases.touched(edit, old=False) if _holds_tests(edit.path) and _still_runs(edit) else []
        same = {(case.name, *case.body) for case in before} & {(case.name, *case.body) for case in after}
        old += [case for case in before if (case.name, *case.body) not in same]
        new += [case for case in after if (case.name, *case.body) not in same]
    return old, new


def _deletions(gone: list[Case], unexplained: set[str]) -> Iterator[Finding]:
    for path, group in groupby(gone, lambda case: case.edit.path):
        first, *others = group
        rest = f"and {count(len(others), 'other test')} are" if others else "is"
        severity: Severity = "warn" if path in unexplained else "note"
        line = first.edit.line_now(first.line)
        yield Finding("test-deleted", severity, path, line, f"{code.quoted(first.name)} {rest} gone.")


def _lost_rows(loss: tables.Loss, removed_names: Set[bytes], has_new_tests: bool) -> Finding:
    edit, (first, *others) = loss
    is_excused = has_new_tests or any(
        not removed_names.isdisjoint(re.findall(rb"\w+", row.text)) for row in loss.rows
    )
    rest = f"and {count(len(others), 'other')} are" if others else "is"
    message = f"The case {code.quoted(first.text)} {rest} gone from a table of tests."
    return Finding(
        "test-deleted", "note" if is_excused else "warn", edit.path, edit.line_now(first.line), message
    )


def _weakenings(old: Case, new: Case, lost_overall: bool) -> Iterator[Finding]:
    def finding(kind: str, severity: Severity, line: int, what: str) -> Finding:
        return Finding(kind, severity, new.edit.path, line, f"{code.quoted(new.name)} {what}.")

    before, after = old.assertions, new.assertions
    dropped, gained = _without(before, after), _without(after, before)
    loose = [line for line, text in gained if re.search(_LOOSE, text)]
    exits = _plain_returns(new)
    if len(exits) > len(_plain_returns(old)) and after and exits[0] < after[0][0]:
        yield finding("test-skipped", "warn", exits[0], "returns before it checks anything")
    elif len(after) < len(before):
        what = f"has {count(len(after), 'assertion')}, down from {len(before)}"
        yield finding("test-weakened", "warn" if lost_overall else "note", new.line, what)
    elif loose and _exact(gained) < _exact(dropped):
        yield finding("test-weakened", "warn", loose[0], "has a looser assertion in place of an exact one")
    elif dropped or _without(old.statements(_EXPECTATION), new.statements(_EXPECTATION)):
        line = gained[0][0] if gained else new.line
        yield finding("test-changed", "note", line, "expects something else now")


def _plain_returns(case: Case) -> list[int]:
    return [
        case.line + index
        for index, line in enumerate(case.body)
        if line in (b"return", b"return;") and not case.body[index - 1].startswith(b"if")
    ]


def _without(checks: list[Statement], others: list[Statement]) -> list[Statement]:
    """What a formatter does makes no difference."""

    def essence(text: bytes) -> bytes:
        return text.translate(None, b" \t'\",;()")

    theirs = {essence(text) for _, text in others}
    return [(line, text) for line, text in checks if essence(text) not in theirs]


def _exact(checks: list[Statement]) -> int:
    return sum(bool(re.search(_EXACT, text)) for _, text in checks)
