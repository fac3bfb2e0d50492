import json
import subprocess
from pathlib import Path

import pytest

from relay.auto import plans
from relay.auto.state import Terms
from relay.project import Project
from tests.auto.stage import costing, edit
from tests.auto.tricks import PY_FIX
from tests.harness.box import wait_until

DONE = {"text": "Done."}
STEPS = [
    {"task": "Mend add", "check": "pytest test_calc.py"},
    {
        "task": "Write total, with add",
        "check": "python -c 'import total; assert total.total([1, 2, 3]) == 6'",
    },
    {"task": "Write mean, with total", "check": "pytest test_mean.py"},
]
WORK = [
    {"calc.py": PY_FIX},
    {"total.py": "import calc, functools\n\n\ndef total(xs):\n    return functools.reduce(calc.add, xs)\n"},
    {
        "mean.py": "from total import total\n\n\ndef mean(xs):\n    return total(xs) / len(xs)\n",
        "test_mean.py": "from mean import mean\n\n\ndef test_mean():\n    assert mean([2, 4]) == 3\n",
    },
]
TRACKER = "# Sums\n\n## Status Tracker\n\n### Phase 1: Core\n- [x] Start\n- [ ] Mend add\n- [ ] Write total\n"


def proposal(client, steps=STEPS, **more):
    if client.name == "claude":
        return {"tool": "StructuredOutput", "input": {"steps": steps}, **more}
    return {"text": json.dumps({"steps": steps}), **more}


def test_a_plan_killed_midway_resumes_and_each_step_builds_on_the_last(box, app, client, relay):
    client.model.script(proposal(client), edit(box, WORK[0]), DONE, edit(box, WORK[1]), {**DONE, "delay": 20})
    argv = ["relay", "plan", "add statistics", "--until", "pytest", "--yes"]
    with subprocess.Popen(argv, cwd=app, env=box.env, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: len(client.model.requests) == 5, 90)
        process.kill()
    assert box.json("runs", "show")["status"] == "interrupted"
    client.model.script(edit(box, WORK[2]), DONE)

    run = relay("runs", "resume")

    assert [run["status"], *(step["status"] for step in run["steps"])] == ["verified"] * 4
    made = [box.git("show", "--name-only", "--format=", commit).split() for commit in run["commits"]]
    assert made == [list(change) for change in WORK]
    assert box.git("rev-parse", run["branch"]) == run["commits"][-1]
    assert Path(run["tracker"]).read_text().count("- [x]") == 3


def test_a_dry_run_writes_a_plan_that_can_be_edited_and_then_run(box, app, codex, relay):
    codex.model.script(proposal(codex, usage=costing(codex, 0.5)))
    plan = relay("plan", "add statistics", "--until", "pytest", "--dry-run")
    assert (plan["status"], len(codex.model.requests), box.git("branch", "--list", "relay/*")) == (
        "planned",
        1,
        "",
    )
    tracker = Path(plan["tracker"])
    tracker.write_text("".join(line for line in tracker.read_text().splitlines(True) if "Write" not in line))
    codex.model.script(edit(box, WORK[0]), DONE)
    box.relay("runs", "resume", status=1)
    assert not codex.model.requests

    run = relay("runs", "resume", "--yes")

    assert (run["status"], len(run["commits"])) == ("verified", 1) and run["cost_usd"] > 0.5


def test_a_failed_step_stops_the_plan_and_a_tracked_tracker_is_ticked_on_the_branch(box, app, codex, relay):
    box.commit({"docs/README.md": TRACKER + f"  - Check: `{STEPS[1]['check']}`\n"})
    codex.model.script(edit(box, WORK[0]), DONE)

    run = relay("plan", "--from", "docs/README.md", "--yes", "--max-retries", "0", status=1)

    assert [step["status"] for step in run["steps"]] == ["verified", "failed"] and len(run["commits"]) == 1
    codex.model.script(edit(box, WORK[1]), DONE)
    assert len(relay("runs", "resume")["commits"]) == 2
    box.relay("runs", "merge")
    assert (app / "docs/README.md").read_text().count("- [x]") == 3


@pytest.mark.parametrize("is_tracked", [False, True])
def test_a_plan_in_place_does_not_take_the_users_tracker_for_its_own_work(box, app, codex, is_tracked):
    if is_tracked:
        box.commit({"plan.md": "# Sums\n"})
    written = TRACKER.replace("- [ ] Write total\n", "")
    box.write({"plan.md": written})
    codex.model.script(edit(box, WORK[0]), DONE)
    box.relay("plan", "--from", "plan.md", "--in-place", "--until", "grep -q 'a + b' calc.py", "--yes")
    box.relay("runs", "merge")
    assert "- [x] Mend add" in (app / "plan.md").read_text()

    box.relay("runs", "discard", "--yes")

    assert (app / "plan.md").read_text().replace("[x] Mend", "[ ] Mend") == written
    assert box.git("status", "--porcelain") == ("M plan.md" if is_tracked else "?? plan.md")


def test_steps_that_pass_do_not_excuse_the_overall_check(box, app, codex, relay):
    codex.model.script(
        proposal(codex, [{"task": "Add notes", "check": "test -f notes"}]), edit(box, {"notes": ""}), DONE
    )
    run = relay("plan", "add notes", "--until", "pytest", "--yes", "--max-retries", "0", status=1)
    assert (run["status"], run["steps"][0]["status"]) == ("failed", "verified")


def test_an_idle_step_counts_only_if_an_earlier_one_made_its_check_pass(box, app, codex, relay):
    checks = ["test -f notes", "test -e notes", "test -f calc.py"]
    steps = [{"task": f"Step {number}", "check": check} for number, check in enumerate(checks)]
    codex.model.script(proposal(codex, steps), edit(box, {"notes": ""}), DONE)
    run = relay("plan", "add notes", "--until", "ls", "--yes", status=1)
    assert run["status"] == "no-change" and Path(run["tracker"]).read_text().count("- [x]") == 2


def test_planning_counts_against_the_cap_and_nonsense_is_no_plan(app, codex, relay):
    codex.model.script(proposal(codex, usage=costing(codex, 2)))
    run = relay("plan", "add statistics", "--yes", "--max-cost", "1", status=1)
    assert (run["status"], len(codex.model.requests)) == ("over-budget", 1)
    codex.model.script({"text": "Gladly!"})
    assert relay("plan", "add statistics", "--yes", status=1)["status"] == "failed"


@pytest.mark.parametrize(
    "item",
    [
        "Write total — check: `test -f  x`",
        "Write total (Check: `test -f  x`)",
        "Write total, until: `test -f  x passes`.",
        "Write total\n  - **Check:** `test -f  x`",
        "Write total\n      check: `` test -f  x ``",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_check_is_read_as_people_write_it(tmp_path, item, newline):
    text = "\ufeff" + TRACKER.replace("Write total", item) + "- [ ] Last\n"
    (tmp_path / "README.md").write_text(text, newline=newline)
    terms = Terms(checks=["true"], max_retries=0, max_cost=1, seconds=1)
    steps = plans.open_steps(Project("x", str(tmp_path), None, False), "README.md", terms)
    assert [(step.task, step.checks) for step in steps] == [
        ("Mend add", []),
        ("Write total", ["test -f  x"]),
        ("Last", []),
    ]
