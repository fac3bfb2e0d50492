"""`relay track` and `relay status`, and what handovers and briefings do with a tracker."""

import sys

import pytest

from relay import project
from relay.memory import ledger, store, tracker_summary, trackers
from tests.memory.test_tracker import PLAN, READING

PATH = "projects/billing/README.md"


def phases(box, name="billing"):
    return [tuple(phase.values()) for phase in box.json("status", name)["phases"]]


def summary(box):
    with store.Reading() as db:
        return tracker_summary.current(db, project.find(box.cwd), "billing")


def log(box):
    return trackers.log_session(
        project.find(box.cwd), "billing", done=["the job"], next_steps=["run it"], new_decisions=["Batch"]
    )


def arrive(box, **data):
    """A handover from elsewhere."""
    author = ledger.Author(project.pin(project.find(box.cwd)), "test@example.invalid")
    with store.Writing() as db:
        ledger.append(db, author, "handover", "billing", {"topic": "Billing", **data})


@pytest.fixture
def tracked(inside):
    inside.repo(files={PATH: PLAN})
    assert inside.json("track", "billing")["action"] == "adopted"
    return inside


def test_a_plain_folder_gets_a_tracker_that_is_found_from_inside_it(box):
    assert "Created projects/thesis/README.md" in box.relay("track", "thesis").stdout
    box.cwd /= "projects/thesis"
    assert phases(box, "thesis") == [("Phase 1: Plan", "current", 0, 2)]
    assert "Write the overview" in box.relay("status").stdout


def test_adopting_changes_nothing_and_the_folder_is_remembered(box):
    box.repo(files={"docs/plan/Readme.md": PLAN})
    box.relay("track", "billing", "--dir", "plan", cwd=box.cwd / "docs")
    assert box.json("track", "billing")["path"] == "docs/plan/Readme.md"
    assert (phases(box), box.json("status", "billing")["decisions"]) == READING
    assert box.git("status", "--porcelain") == ""


@pytest.mark.parametrize("folder", ["..", ".git", "README.md", "linked"])
def test_a_tracker_stays_among_the_projects_documents(box, folder):
    box.repo(files={"README.md": "x", "linked/keep": ""})
    (box.cwd / "linked/README.md").symlink_to(box.home / ".gitconfig")
    assert folder in box.relay("track", "billing", "--dir", folder, status=2).stderr


def test_status_of_an_unknown_name_lists_the_known_ones(tracked):
    assert "Tracked here: billing" in tracked.relay("status", "biling", status=1).stderr


@pytest.mark.parametrize(
    ("data", "cause"), [(PLAN.encode("utf-16"), "UTF-8"), (b"x" * 2_000_001, "2 MB")], ids=["utf-16", "huge"]
)
def test_a_file_that_cannot_be_read_is_refused_by_name(tracked, data, cause):
    tracked.write({PATH: data})
    complaint = tracked.relay("status", "billing", status=1).stderr
    assert PATH in complaint and cause in complaint
    assert PATH in summary(tracked)


def test_logging_keeps_the_bytes_and_the_mode(tracked):
    before = b"\xef\xbb\xbf" + PLAN.replace("\n", "\r\n").encode().replace(b"ledger", b"caf\xe9")
    tracked.write({PATH: before})
    (tracked.cwd / PATH).chmod(0o640)
    assert log(tracked)[0] == PATH
    after = (tracked.cwd / PATH).read_bytes()
    assert after.replace(b"3. Batch\r\n\r\n", b"").startswith(before + b"\r\n### Session 2")
    assert (tracked.cwd / PATH).stat().st_mode & 0o777 == 0o640


def test_the_summary_follows_the_file_and_parses_it_only_when_it_changed(tracked):
    assert summary(tracked).endswith("(2 of 3, 1/2 items done): Phase 2: Backfill\n- [ ] Run it")
    script = """import sys; from relay import project; from relay.memory import store, tracker_summary
with store.Reading() as db:
    print(tracker_summary.current(db, project.find(), "billing"), "markdown_it" in sys.modules)"""
    assert tracked.run(sys.executable, "-c", script).stdout.endswith("Run it False\n")
    password = "hunter" + "2-Xq81zzLm"
    tracked.write({PATH: PLAN.replace("Run it", f"Run it on postgres://app:{password}@db.example.invalid/x")})
    assert "Run it on postgres" in summary(tracked)
    assert password not in summary(tracked) and not tracked.files_holding(password, tracked.cwd / ".git")


def test_a_tracker_that_came_in_a_handover_is_shown_and_can_be_restored(inside):
    inside.repo()
    arrive(inside, tracker_path="plans/README.md", tracker_text=PLAN)
    assert phases(inside) == READING[0]
    assert log(inside) is None
    assert inside.json("track", "billing")["action"] == "restored"
    assert (inside.cwd / "plans/README.md").read_text() == PLAN


@pytest.mark.parametrize("path", ["../README.md", "AGENTS.md", ".git/README.md", "a\0/README.md"])
def test_a_handover_cannot_aim_the_log_at_another_file(inside, path):
    inside.repo()
    inside.write({"../README.md": PLAN, "AGENTS.md": PLAN, ".git/README.md": PLAN})
    arrive(inside, tracker_path=path, tracker_text=PLAN)
    assert log(inside) is None
    assert inside.json("track", "billing")["path"] == PATH


def test_tracking_works_where_the_store_cannot_be_written(inside):
    inside.repo()
    (inside.data / "projects.lock").mkdir(parents=True)  # permissions would not stop root
    inside.relay("track", "billing", "--dir", "plan")
    assert log(inside)[0] == "plan/README.md"
    assert inside.git("status", "--porcelain") == "?? plan/"


def test_a_handover_is_logged_and_the_briefing_has_the_current_phase(tracked):
    tracked.relay("init", "--yes")
    assert "Run it" in tracked.briefing()  # before there is any handover
    for _ in range(2):
        tracked.handover(
            "billing", done=["The job"], next_steps=["Go on"], decisions=["Store cents", "Batch"]
        )
    assert tracked.json("status", "billing")["decisions"] == ["Store cents", "No triggers", "Batch"]
    assert (tracked.cwd / PATH).read_text().count("**Completed:** The job") == 1
    assert "Phase 2: Backfill\n- [ ] Run it" in tracked.briefing(session="session-2")
    tracked.write({PATH: None})
    assert phases(tracked) == READING[0]


def test_a_real_client_gets_the_skill_starts_a_tracker_and_is_briefed_from_it(box, client):
    box.repo()
    box.relay("install", "--yes")
    box.relay("init", "--yes")
    flags = ["--allowedTools", "Bash"] if client.name == "claude" else []
    if client.name == "codex":
        client.trust_hooks()
    client.model.script({"shell": "relay track billing --dir plan"}, {"text": "Done"})
    client.ask(f"{client.skill_prefix}long-work", *flags)
    assert "could a colleague go on from the files alone" in client.model.seen()
    assert "{{relay}}" not in client.model.seen()
    assert "Created plan/README.md" in client.model.seen(1)
    box.write({"plan/README.md": PLAN})
    client.model.script({"text": "Hello"})
    client.ask("Where were we?")
    assert "Phase 2: Backfill\n- [ ] Run it" in client.model.seen()


def test_a_tracker_that_cannot_be_read_does_not_hide_the_others(tracked):
    tracked.relay("track", "thesis")
    tracked.write({PATH: PLAN.encode("utf-16")})
    result = tracked.relay("status", status=1)
    assert "Write the overview" in result.stdout and PATH in result.stderr
    assert [each["name"] for each in tracked.json("status", status=1)] == ["thesis"]


@pytest.mark.parametrize("has_handover", [False, True])
def test_letter_case_does_not_part_a_tracker_from_its_workstream(box, has_handover):
    box.repo()
    if has_handover:
        box.handover("billing")
    path = box.json("track", "Billing")["path"]
    assert box.json("track", "BILLING")["path"] == path
    box.handover("billing", done=["The job"])
    assert "The job" in (box.cwd / path).read_text()
    assert [each["name"] for each in box.json("status")] == ["billing"]
    assert box.json("status", "BILLING")["path"] == path


def test_closing_a_tracker_that_has_no_handover_lasts_until_the_next_save(tracked):
    tracked.relay("close", "billing")
    assert tracked.json("status") == [] and "Run it" not in tracked.relay("context").stdout
    tracked.handover("billing")
    assert [each["name"] for each in tracked.json("status")] == ["billing"]


def test_restoring_a_tracker_that_was_too_long_for_its_handover_says_so(tracked):
    for filler, is_cut in ((0, False), (300, True)):
        tracked.write({PATH: PLAN + ("text " * 200 + "\n\n") * filler})
        tracked.handover("billing")
        tracked.write({PATH: None})
        assert ("is missing" in tracked.relay("track", "billing").stderr) == is_cut


def test_a_save_says_when_it_holds_only_the_start_of_the_tracker(tracked):
    for filler, is_cut in ((0, False), (300, True)):
        tracked.write({PATH: PLAN + ("text " * 200 + "\n\n") * filler})
        said = tracked.relay("handover", "billing", "--file", "-", stdin='{"topic": "Backfill"}').stderr
        assert (f"only the first 200 kB of {PATH}" in said) == is_cut


def test_advice_does_without_a_tracker_that_cannot_be_read(tracked):
    tracked.write({PATH: PLAN.encode("utf-16")})
    assert "Save it as UTF-8" in tracked.relay("advise").stdout
    advice = tracked.json("advise")
    assert (advice["recommendation"], advice["phase"]) == ("continue", None)
    assert PATH in advice["tracker_fault"]
