"""Execute, verify, diagnose, retry."""

import re

from relay import files, leaks, places
from relay.auto import diagnosis, furnish, plans, yardstick
from relay.auto.judge import Judge, Verdict
from relay.auto.state import ACCEPTED, Step, Try
from relay.auto.workspace import Workspace
from relay.git import snapshot, trees
from relay.review import change as changes
from relay.review import report
from relay.session.attempt import Job, attempt
from relay.session.runs import Attempt
from relay.text import clip, one_line

_STOPS = {"limited": "limited", "logged-out": "limited", "over-budget": "over-budget"}
_KEEP_TESTS = (
    "Do not delete, skip or weaken a test, or change the check's scripts, fixtures or settings. "
    "The original ones are run on your code."
)
_MAY_CHANGE_TESTS = "You may change existing tests where the task calls for it."


def carry_out(space: Workspace, step: Step, judge: Judge) -> None:
    """Leaves the outcome in `step`, and commits if that is accepted."""
    if not space.state.terms.allow_test_changes:
        for path in yardstick.scripts(space.root, judge.base, judge.commands):
            space.report(
                f"{path} counts as part of the check. To have it changed, pass --allow-test-changes."
            )
    verdict = _work(space, step, judge)
    step.status, step.evidence = verdict.status, list(verdict.reasons)
    step.is_done = verdict.status in ACCEPTED
    if step.is_done and verdict.tree != trees.of(space.root, space.tip):
        space.commit(verdict.tree, _message(space, step, verdict))
    space.settle()


def _work(space: Workspace, step: Step, judge: Judge) -> Verdict:
    terms, feedback = space.state.terms, ""
    if step.has_begun or step.is_overall:
        # The user may have mended it meanwhile, or allowed what was refused.
        verdict = _judge(space, step, judge)
        if verdict.status in ACCEPTED or (step.is_overall and verdict.status == "no-change"):
            return verdict
        feedback = _explain(space, step, judge, verdict)
    elif failures := [result for result in judge.baseline if not result.passed]:
        feedback = _explain(
            space, step, judge, Verdict("failed", [*map(diagnosis.headline, failures)], failures)
        )
    for number in range(1, terms.max_retries + 2):
        space.report(f"Attempt {number} of at most {terms.max_retries + 1}")
        before = space.tree()
        turn = _ask_agent(space, step, judge, feedback)
        stop = _STOPS.get(turn.outcome)
        if stop == "limited":
            return Verdict(stop, [turn.problem])
        if said := re.search(r"(?m)^\W*BLOCKED\b\W*(.*)|\A\W*(?i:blocked):\W*(.*)", turn.message):
            return Verdict("blocked", [f"The agent says: {clip(said[1] or said[2] or turn.message, 1000)}"])
        verdict = _judge(space, step, judge)
        if verdict.status in (*ACCEPTED, "no-change"):
            return verdict
        if turn.problem:
            verdict = verdict._replace(reasons=[turn.problem, *verdict.reasons])
        if stop:
            return verdict._replace(status=stop)
        step.tries.append(_remember(space, turn, before, verdict))
        space.save()
        space.report(f"Not accepted: {' '.join(verdict.reasons[:3])}")
        feedback = _explain(space, step, judge, verdict)
    return verdict


def _judge(space: Workspace, step: Step, judge: Judge) -> Verdict:
    tree = space.run.after = space.tree()
    if tree != judge.base:
        tree = plans.with_tick(space, step, tree)
    verdict = judge.judge(tree)._replace(tree=tree)
    if (
        step.was_cut_off
        and verdict.status != "needs-review"
        and not (verdict.failures or judge.failed_before)
    ):
        # With a check that passed all along, only the agent's ending says that the work is whole.
        return Verdict("failed", ["The agent was stopped before it had finished."])
    return verdict


def _ask_agent(space: Workspace, step: Step, judge: Judge, feedback: str) -> Attempt:
    terms, is_stuck = space.state.terms, diagnosis.is_repeat(step.tries)
    fields = {
        "task": plans.briefing(space, step),
        "folder": f", in {terms.folder}/" if terms.folder else "",
        "checks": leaks.mask("\n".join(f"    {command}" for command in judge.commands)),
        "tests": _MAY_CHANGE_TESTS if terms.allow_test_changes else _KEEP_TESTS,
    }
    template = files.read_text(places.asset("prompts", "auto.md"))
    job = Job(
        prompt=re.sub(r"\{\{(\w+)\}\}", lambda field: fields[field[1]], template) + f"\n{feedback}",
        seconds=terms.seconds,
        max_cost=terms.max_cost,
        checks=list(dict.fromkeys([*judge.commands, *terms.checks])),
        env=furnish.environment(space.root, space.folder),
        only=terms.only,
        prefer=step.prefer if step.tries else terms.prefer,
        avoid=step.tries[-1].agent if is_stuck else "",
        resume=step.has_begun and not is_stuck,
        wait=terms.wait,
    )
    calls, was_cut_off = len(space.run.attempts), step.was_cut_off
    step.has_begun = step.was_cut_off = True
    step.prefer = ""
    space.save()
    turn = attempt(space.project, space.run, job, space.progress)
    step.was_cut_off = (
        turn.outcome != "done" if len(space.run.attempts) > calls else was_cut_off or not step.tries
    )
    return turn


def _remember(space: Workspace, turn: Attempt, before: str, verdict: Verdict) -> Try:
    return Try(
        agent=turn.agent,
        approach=clip(one_line(turn.message.strip().rpartition("\n\n")[2]), 300),
        files=snapshot.changed(space.root, before, space.run.after)[:20],
        problem=clip(" ".join(verdict.reasons[:3]), 500),
        signature=diagnosis.signature(verdict.reasons, verdict.failures),
    )


def _explain(space: Workspace, step: Step, judge: Judge, verdict: Verdict) -> str:
    strays = space.strays() if step.has_begun else []
    return diagnosis.explain(verdict.reasons, verdict.failures, judge.baseline, step.tries, strays)


def _message(space: Workspace, step: Step, verdict: Verdict) -> str:
    change = changes.between(space.root, space.tip, verdict.tree)
    subject = report.review(space.project, change, step.task).suggested_message.partition("\n")[0]
    task = "" if one_line(step.task).lower() in subject.lower() else clip(step.task, 2000)
    evidence = "\n- ".join([f"{verdict.status.capitalize()}:", *verdict.reasons])
    return leaks.mask("\n\n".join(filter(None, [subject, task, evidence, f"Relay-Run: {space.run.id}\n"])))
