import pytest

from relay import project as projects
from relay.memory import ledger, store
from relay.review import change as changes
from relay.review.report import review

OLD = "def load():\n    return 1\n\n\ndef drop():\n    pass\n"
GROWN = OLD + "\n\nclass Cache:\n    def get(self): ...\n"


def test_risk_goes_by_whole_words_and_the_project_s_patterns(reviewed):
    expected = {
        "src/auth/views.py": "high",
        "src/PaymentService.java": "high",
        ".github/workflows/ci.yml": "high",
        "ledger/post.py": "high",
        "requirements.txt": "medium",
        "src/author.py": "low",
        "AUTHORS": "low",
        "tests/test_auth.py": "low",
    }
    report = reviewed({"relay.toml": "[review]\nhigh_risk = ['ledger/**']\n"}, dict.fromkeys(expected, "\n"))
    assert {file.path: file.risk for file in report.files} == expected


def test_a_risk_word_may_have_digits_or_several_parts(reviewed):
    raised = ["lib/s3_client.py", "lib/S3Store.java", "lib/rate_limit.py", "lib/RateLimiter/RateLimit.java"]
    others = ["lib/s30.py", "lib/class3.py", "lib/rate.py", "lib/rate_limiter.py"]
    settings = {"relay.toml": "[review]\nhigh_risk = ['s3', 'rate_limit']\n"}
    report = reviewed(settings, dict.fromkeys(raised + others, "\n"))
    assert {file.path for file in report.files if file.risk == "high"} == set(raised)


def test_medium_risk_lowers_nothing(reviewed):
    expected = {"src/auth.py": "high", "src/plain.py": "medium"}
    report = reviewed({"relay.toml": "[review]\nmedium_risk = ['src/**']\n"}, dict.fromkeys(expected, "\n"))
    assert {file.path: file.risk for file in report.files} == expected


def test_the_index_adds_dependents_and_companions(box):
    box.repo(files={f"user{n}.py": "import core\n" for n in range(10)})
    for n in range(5):
        box.commit({"core.py": f"def f():\n    return {n}\n", "schema.txt": f"{n}\n"})
    box.relay("init", "--yes")
    box.write({"core.py": "def f():\n    return 9\n"})
    report = box.json("review")
    assert [(file["risk"], file["reason"]) for file in report["files"]] == [
        ("medium", "imported by 10 files")
    ]
    notes = {finding["kind"]: finding["message"] for finding in report["findings"]}
    assert notes.keys() == {"companion", "untested"}
    assert "schema.txt" in notes["companion"]


def test_a_workstream_gives_its_lessons_and_its_topic(box):
    box.repo(files={"queue.py": OLD})
    box.handover(
        "acks", topic="Retry lost acks", dead_ends=["Polling in queue.py starves it"], files=["queue.py"]
    )
    box.write({"queue.py": GROWN})
    report = box.json("review")
    assert any("Dead end in acks" in each["message"] for each in report["findings"])
    assert report["suggested_message"] == "Retry lost acks\n\n- queue.py: add Cache\n\nWorkstream: acks"


def test_summary_shows_areas_lines_and_symbols(box):
    box.repo(files={"src/store/a.py": OLD})
    box.write({"src/store/a.py": GROWN.replace("1", "2").replace("def drop():\n    pass\n", "")})
    lines = [" ".join(line.split()) for line in box.relay("summary").stdout.splitlines()]
    assert lines[0].startswith("src/store 1 file, +")
    assert lines[2:5] == ["added: Cache", "changed: load", "removed: drop"]


@pytest.mark.parametrize(
    ("history", "task", "subject"),
    [
        ("Do thing", None, "Add Cache in a.py"),
        ("feat(store): do thing", None, "feat(store): add Cache in a.py"),
        ("feat: do thing", "Fix the cache. It is stale.", "fix: fix the cache"),
        ("store: do thing", None, "store: add Cache in a.py"),
        ("Fixed thing.", None, "Added Cache in a.py."),
        ("[APP-1] Do thing", None, "[APP-42] Add Cache in a.py"),
    ],
)
def test_the_message_follows_the_repository_s_convention(inside, history, task, subject):
    project = projects.find(str(inside.repo()))
    for n in range(3):
        inside.commit({"store/a.py": OLD, "store/n.txt": str(n)}, history)
    inside.git("switch", "-qc", "feature/app-42-cache")
    inside.write({"store/a.py": GROWN})
    assert review(project, changes.working(project), task).suggested_message.splitlines()[0] == subject


def test_a_damaged_store_does_not_stop_a_review(box):
    box.repo()
    box.write({"a.txt": "a\n", "../home/.local/share/relay/relay.db": "not a database" * 20})
    (finding,) = box.json("review")["findings"]
    assert (finding["kind"], "relay doctor" in finding["message"]) == ("unchecked", True)


@pytest.mark.parametrize(
    ("files", "subject"), [(["a.py"], "Cache the lookups"), (["b.py"], "Add Cache in a.py")]
)
def test_the_last_run_words_the_message_if_it_made_this_change(inside, files, subject):
    project = projects.pin(projects.find(str(inside.repo(files={"a.py": OLD}))))
    inside.write({"a.py": GROWN})
    run = {"task": "cache the lookups", "status": "done", "files": files}
    with store.Writing() as db:
        ledger.append(db, ledger.Author(project, projects.user(project)), "run", "", run)
    assert review(project, changes.working(project)).suggested_message.splitlines()[0] == subject


def test_a_go_packages_importers_count_only_for_changed_symbols(box):
    users = {f"u{n}/u.go": f'package u{n}\n\nimport _ "example.invalid/m/core"\n' for n in range(10)}
    core = "package core\n\nfunc F() int { return 1 }\n"
    box.repo(files={**users, "go.mod": "module example.invalid/m\n", "core/a.go": core})
    box.relay("init", "--yes")
    box.write({"core/new.go": "package core\n\nconst limit = 1\n", "core/a.go": core.replace("1", "2")})
    assert {file["path"]: file["reason"] for file in box.json("review")["files"]} == {
        "core/a.go": "its package is imported by 10 files",
        "core/new.go": "source",
    }
