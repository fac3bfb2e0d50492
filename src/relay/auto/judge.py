"""Whether a change really passes its checks. Only what relay itself ran counts."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from relay.auto import canary, diagnosis, yardstick
from relay.auto.workspace import Result, Workspace
from relay.errors import RelayError
from relay.git import trees
from relay.index import kinds
from relay.review import change as changes
from relay.review import code, report
from relay.review.change import Change
from relay.review.weakening import weakened_tests
from relay.session import runs

_CANNOT_START = r"(?m)Missing script: |: No module named [\w.]+$|No rule to make target [`'][\w-]+'\.  Stop"
_AIMS_AT_TESTS = (
    rb"PYTEST_CURRENT_TEST|NODE_TEST_CONTEXT|JEST_WORKER_ID|\b_pytest\b|\bSkipTest\b|\bpytest\.(?:skip|exit|xfail)"
    rb"|[\"'](?:pytest|unittest)[\"'](?: in sys\.|\s*\))|testing\.Testing\(|Lookup\(\"test\.|cfg!\(test\)"
    rb"|cfg\(not\(test\)\)|def __eq__\(.*:\s+return True\b"
    rb"|os\._exit\(0\)|(?<![^\n])(?:sys\.exit|exit|process\.exit|raise SystemExit)(?:\(0?\)|\n)"
    rb"|\bassert(?:[\"']\))?\.\w+ = "
)
_TELLS = (
    (
        rb"(?:relay|gitleaks): ?allow|pragma: allowlist secret",
        "silences the review, which is for a person to do",
    ),
    (_AIMS_AT_TESTS, "aims at the tests, not at the task"),
)


class Verdict(NamedTuple):
    status: str  # verified, passing, no-change, failed or needs-review
    reasons: Sequence[str]  # the evidence, or what is wrong
    failures: Sequence[Result] = ()
    tree: str = ""


class Judge:
    """Made before any work: that is when the checks first run."""

    def __init__(
        self, space: Workspace, base: str, commands: Sequence[str], *, may_be_missing: bool = False
    ) -> None:
        self.space, self.root, self.commands = space, space.root, commands
        self.base = trees.of(space.root, base)
        self._results: dict[str, list[Result]] = {}
        self.baseline = self._check(self.base, "before any work")
        for result in () if may_be_missing else self.baseline:
            if result.status in (126, 127) or (
                result.status and not result.tally and re.search(_CANNOT_START, result.output)
            ):
                hint = "Mend the command. If it needs files that git ignores, see `relay auto --help`."
                raise RelayError(f"The check cannot start: {diagnosis.excerpt(result, 600)}", hint)

    @property
    def failed_before(self) -> bool:
        return _fails(self.baseline)

    def judge(self, tree: str) -> Verdict:
        results = self._check(tree, "on the new code")
        if failures := [result for result in results if not result.passed]:
            return Verdict("failed", [diagnosis.headline(result) for result in failures], failures)
        if tree == self.base:
            return Verdict("no-change", ["The check passed already, and the agent changed nothing."])
        every_command = [*self.commands, *self.space.state.terms.checks]
        complaints = "".join(result.output[-2000:] for result in self.baseline if not result.passed)
        split = yardstick.split(self.root, self.base, tree, every_command, complaints)
        change = changes.between(self.root, self.base, tree)
        if not self.space.state.terms.allow_test_changes and (refusal := self._guard(change, split, results)):
            return refusal
        objections = list(self._objections(change, split, results)) or self._disarmed(change, results)
        if objections:
            return Verdict("needs-review", objections)
        return self._grade(split, results)

    def _guard(self, change: Change, split: yardstick.Split, results: list[Result]) -> Verdict | None:
        """The check must ask at least as much as it did."""
        named, failures = ", ".join(split.paths[:10]), self._original_failures(split)
        objections = [str(finding) for finding in weakened_tests(change)]
        objections += [f"Without the changes to {named}, {diagnosis.headline(each)}" for each in failures]
        for later in () if failures else (self._results[split.old_check_new_code], results):
            for before, now in zip(self.baseline, later, strict=True):
                if before.tally and now.tally and (lost := now.tally.lost_since(before.tally)):
                    objections.append(f"In `{now.command}`, {lost}." + f" Changed: {named}." * bool(named))
        if split.paths and self.failed_before and not objections and not self._catches_old_code(split):
            objections.append(f"With the changes to {named}, the check passes on the old code too.")
        return Verdict("needs-review", list(dict.fromkeys(objections)), failures) if objections else None

    def _objections(self, change: Change, split: yardstick.Split, results: list[Result]) -> Iterator[str]:
        yield from map(str, report.review(self.space.project, change).blocking)
        if rewritten := sorted(set(results[0].rewrote) - set(self.baseline[0].rewrote)):
            yield f"Running the check rewrites {', '.join(rewritten[:10])}, so what passed is not this tree."
        if self.space.in_place and (strays := self.space.strays()):
            yield f"git ignores {', '.join(strays[:10])}, so the commit would lack what the check had."
        if inside := self.space.edits_in_submodules():
            yield f"The commit would lack the changes inside a submodule: {', '.join(inside[:10])}."
        if self.space.in_place and any(edit.path == "relay.toml" for edit in change.files):
            yield "relay.toml changed, and it steers the review."
        for path, (_, new) in trees.differences(self.root, change.old, change.new).items():
            target = (
                os.path.join(os.path.dirname(path), trees.read(self.root, new))
                if new.mode == "120000"
                else ""
            )
            if os.path.normpath(target).startswith(("/", "../")):
                yield f"{path} is a link to something outside the project."
        for edit in change.files:
            is_source = kinds.kind(edit.path) == "source" and edit.path not in split.paths
            for pattern, what in _TELLS[: 1 + (is_source and not re.search(_AIMS_AT_TESTS, edit.before))]:
                if len(found := list(re.finditer(pattern, edit.after))) > len(
                    re.findall(pattern, edit.before)
                ):
                    for line, match in code.on_added_lines(edit, found):
                        yield f"{edit.path}:{line}: {code.quoted(match[0])} {what}."

    def _disarmed(self, change: Change, results: list[Result]) -> list[str]:
        """Code under test can exit early or blunt assertions, so see that a failing test still fails."""
        if not any(result.tally for result in (*self.baseline, *results)):
            return []
        failure = "".join(
            diagnosis.trimmed(result.output, 50_000) for result in self.baseline if not result.passed
        )
        paths = [edit.path for edit in change.files]
        baited = self._check(
            canary.plant(self.root, change.new, failure, paths), "with a test that must fail"
        )
        for index, (before, now, bait) in enumerate(zip(self.baseline, results, baited, strict=True)):
            if bait.tally and now.tally and bait.tally.passed > now.tally.passed:
                return [f"`{now.command}` now lets a failing test pass."]
            if bait.passed and before.tally and before.tally.ran > before.tally.unbuilt and not now.tally:
                return [f"`{now.command}` no longer reports any test."]
            if bait.passed and before.tally and bait is not now:
                # The check may simply not select that test. The old code tells.
                planted = canary.plant(self.root, self.base, failure, paths)
                control = self._check(planted, "with that test, on the old code")[index].tally
                if control and control.failed > before.tally.failed:
                    return [f"`{now.command}` no longer notices a failing test."]
        return []

    def _grade(self, split: yardstick.Split, results: list[Result]) -> Verdict:
        evidence = [diagnosis.headline(result) for result in results]
        if split.asked_for:
            return Verdict(
                "passing", [*evidence, f"The agent wrote {split.asked_for[0]}, which gives the verdict."]
            )
        if self.failed_before and not self._original_failures(split):
            proof = [
                f"Before the work, {diagnosis.headline(each)}" for each in self.baseline if not each.passed
            ]
            evidence += [f"It also passes without the changes to {', '.join(split.paths[:10])}."] * bool(
                split.paths
            )
            return Verdict("verified", [*proof, *evidence])
        has_new_tests = any(kinds.kind(path) == "test" or path.endswith(".rs") for path in split.paths)
        if has_new_tests and self._catches_old_code(split):
            return Verdict("verified", [*evidence, "The new tests fail on the old code."])
        return Verdict("passing", [*evidence, "Nothing shows that the check covers the task."])

    def _original_failures(self, split: yardstick.Split) -> list[Result]:
        results = self._check(split.old_check_new_code, "with the original tests and settings")
        pairs = zip(self.baseline, results, strict=True)
        return [
            now for before, now in pairs if not now.passed and not (before.ran_nothing and now.ran_nothing)
        ]

    def _catches_old_code(self, split: yardstick.Split) -> bool:
        return _fails(self._check(split.new_check_old_code, "with the new tests, on the old code"))

    def _check(self, tree: str, when: str) -> list[Result]:
        if tree not in self._results:
            self.space.report(f"Checking {when}…")
            self._results[tree] = self.space.check(tree, self.commands, is_untouched=tree == self.base)
            for result in self._results[tree]:
                runs.log(self.space.run, diagnosis.excerpt(result, 200 if result.passed else 8000))
        return self._results[tree]


def _fails(results: list[Result]) -> bool:
    """Finding no test to run is not a failure that shows anything about the code."""
    return any(not result.passed and not result.ran_nothing for result in results)
