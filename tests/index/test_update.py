import os
import random
import sqlite3
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from relay import files, project
from relay.index import definitions, extract, update
from relay.index.locate import locate
from tests.harness.box import wait_until


def here(box):
    return project.find(str(box.cwd))


def lines(box, name=""):
    return [(path, symbol.name, symbol.line) for path, symbol in definitions.find(here(box), name)]


def database(box):
    return Path(here(box).index_dir, "index.db")


def many_files(count):
    return {f"pkg/m{n}.py": f"def job_{n}():\n    return {n}\n" * 20 for n in range(count)}


def test_results_follow_the_working_tree(inside):
    inside.repo(files={"a.py": "def one(): ...\n", "b.py": "def two(): ...\n", ".gitignore": "out/\n"})
    assert lines(inside) == [("a.py", "one", 1), ("b.py", "two", 1)]
    inside.write(
        {"a.py": "\ndef one():...\n", "b.py": None, "c.py": "def new(): ...\n", "out/d.py": "X = 1\n"}
    )
    assert lines(inside) == [("a.py", "one", 2), ("c.py", "new", 1)]
    inside.git("stash", "-u")
    assert lines(inside) == [("a.py", "one", 1), ("b.py", "two", 1)]
    assert inside.git("status", "--porcelain") == ""


def test_ignored_paths_leave_the_index_and_come_back(inside):
    paths = ["app.py", "gen/api.py", "lib/gen/deep.py", "lib/old_a.py", "lib/regen.py"]
    inside.repo()
    for number in range(5):
        inside.commit(dict.fromkeys(paths, f"def run(): return {number}\n"), f"Change {number}")

    def seen():
        hot = [each["path"] for each in inside.json("digest")["hot_files"]]
        assert sorted(hot) == sorted(each["path"] for each in inside.json("locate", "run")["files"])
        return [path for path, _, _ in lines(inside)]

    assert seen() == paths
    inside.write({"relay.toml": '[index]\nignore = ["gen/", "lib/old_*.py"]\n'})
    assert seen() == ["app.py", "lib/regen.py"]
    inside.write({"relay.toml": '[index]\nignore = ["lib/", "!deep.py"]\n'})
    assert seen() == ["app.py", "gen/api.py", "lib/gen/deep.py"]
    inside.write({"relay.toml": None})
    assert seen() == paths


def test_a_version_is_parsed_once_for_all_worktrees(inside, monkeypatch):
    inside.repo(files={"a.py": "def one(): ...\n", "b.py": "def two(): ...\n"})
    main = here(inside)
    update.update(main)
    inside.git("worktree", "add", "-q", "../other")
    inside.cwd = inside.folder / "other"
    inside.write({"b.py": "def three(): ...\n"})
    parsed, analyse = [], extract._analyse
    monkeypatch.setattr(extract, "_analyse", lambda job, data: parsed.append(job.path) or analyse(job, data))
    assert [name for _, name, _ in lines(inside)] == ["one", "three"]
    assert [each.symbol.name for each in definitions.find(main)] == ["one", "two"]
    assert parsed == ["b.py"]


def test_an_updated_index_answers_as_a_fresh_one(inside):
    chance, words = random.Random(1), ["cart", "price", "tax", "order", "refund", "user"]
    inside.repo()
    for _ in range(8):
        name, *body = chance.sample(words, 4)
        inside.commit({f"{name}.py": f"def {'_'.join(body)}(): ...\n"}, f"Change {body[0]}")
        update.catch_up(here(inside))
    updated = locate(here(inside), "refund the tax of an order")
    database(inside).unlink()
    assert updated.files
    assert locate(here(inside), "refund the tax of an order") == updated


def test_skip_rules(inside):
    code = "function marker() {}\n"
    inside.repo(
        files={
            "kept.js": code,
            "kept.yml": "marker: 1\n",
            "node_modules/x/a.js": code,
            "vendor/a.js": code,
            "a.min.js": code,
            "made.js": "// @generated\n" + code,
            "packed.js": code.strip() * 1000,
            "huge.js": code * 60_000,
            "binary.js": code + "\0",
            ".env": "marker=1\n",
        }
    )
    (inside.cwd / "link.js").symlink_to("kept.js")
    os.mkfifo(inside.cwd / "pipe.js")
    assert {match.path for match in locate(here(inside), "marker").files} == {"kept.js", "kept.yml"}


def test_no_secret_enters_the_index(inside):
    token, password = "ghp_" + "qzx7" * 9, "zebra" + "quokka"
    source = f'DB_PASSWORD = "{password}"\n@app.post("/hook/{token}")\ndef hook(): ...\n'
    inside.repo()
    inside.commit({"app.py": source}, f"Use {token}\n\npostgres://me:{password}@db/app")
    assert ("app.py", "POST /hook/[masked]", 2) in lines(inside)
    for piece in ("qzx", "quokk"):
        assert inside.files_holding(piece, here(inside).index_dir) == []


def scribble(path):
    data = bytearray(path.read_bytes())
    data[4096:] = random.Random(1).randbytes(len(data) - 4096)
    path.write_bytes(data)


def execute(statement):
    return lambda path: sqlite3.connect(path, isolation_level=None).execute(statement).connection.close()


@pytest.mark.parametrize(
    "damage",
    [
        scribble,
        lambda path: path.write_bytes(b""),
        lambda path: path.write_text("not a database" * 99),
        lambda path: os.truncate(path, 9000),
        execute("PRAGMA user_version = 1"),
        execute("UPDATE docs SET symbols = x'0102030405'"),
        execute("DROP TABLE postings"),
    ],
)
def test_a_damaged_index_is_rebuilt(inside, damage):
    inside.repo(files={"a.py": "def one(): ...\n"})
    update.update(here(inside))
    damage(database(inside))
    assert locate(here(inside), "def", build=False).files == []
    assert lines(inside, "one") == [("a.py", "one", 1)]


@pytest.mark.parametrize("built", [True, False])
def test_an_index_that_cannot_be_written_still_answers(box, need, built):
    need("unshare")
    box.repo(files={"a.py": "def one(): ...\n"})
    if built:
        box.relay("symbols")
    box.write({"a.py": "\ndef two(): ...\n"})
    # As in Codex's sandbox: git's folder and the home folder are read-only, even to root.
    script = (
        'for d in .git "$HOME"; do mount --bind "$d" "$d" && mount -o remount,bind,ro "$d" || exit 77; done'
    )
    result = box.run("unshare", "-rm", "sh", "-c", f"{script}; relay symbols", status=None)
    if result.returncode == 77 or "unshare:" in result.stderr:
        pytest.skip("needs a mount namespace")
    assert result.stdout.split() == ["a.py:2", "function", "two"], result.stderr


@pytest.mark.parametrize("folder", [".git", ".git/relay"])
def test_a_read_only_index_is_no_fault_of_the_hooks(box, need, folder):
    need("unshare")
    box.repo()
    box.relay("init", "--yes")
    if folder == ".git":
        box.run("rm", "-r", ".git/relay")
    script = (
        f"mount --bind {folder} {folder} && mount -o remount,bind,ro {folder} && relay hook job catch-up ."
    )
    if box.run("unshare", "-rm", "sh", "-c", script, status=None).returncode != 0:  # a hook always exits 0
        pytest.skip("needs a mount namespace")
    assert not (box.data / "hook-faults.log").exists()


def test_a_plain_folder(inside):
    inside.cwd = inside.folder / "plain"
    inside.write({"src/a.py": "def one(): ...\n", ".venv/b.py": "def two(): ...\n"})
    assert lines(inside) == [("src/a.py", "one", 1)]
    assert sorted(os.listdir(inside.cwd)) == [".venv", "src"]


def test_unborn_detached_and_submodules(inside):
    library = inside.repo("library", {"lib.py": "def inner(): ...\n"})
    inside.cwd = inside.folder / "app"
    inside.write({"a.py": "def one(): ...\n"})
    inside.git("init", "-q")
    assert update.update(here(inside)) == (1, 1, 0)
    inside.git("submodule", "add", "-q", str(library), "sub")
    inside.commit({})
    inside.git("checkout", "-q", "--detach")
    assert lines(inside) == [("a.py", "one", 1)]
    inside.cwd /= "sub"
    assert lines(inside) == [("lib.py", "inner", 1)]


def test_odd_paths_and_bytes(box):
    paths = ["new\nline.py", os.fsdecode(b"caf\xe9.py"), "app/[id]/-x y.py", "日本/语.py", "C:\\users.py"]
    box.repo(files=dict.fromkeys(paths, b"# caf\xe9\ndef odd(): ...\n"))
    assert {each["path"] for each in box.json("symbols", "odd", cwd=box.cwd / "app")} == set(paths)
    assert {each["path"] for each in box.json("locate", "odd")["files"]} == set(paths)
    assert "new\\nline.py" in box.relay("locate", "odd").stdout


def test_progress_and_workers(inside):
    inside.repo(files=many_files(70))
    seen = []
    assert update.update(here(inside), lambda *step: seen.append(step)) == (70, 1400, 1)
    assert len(seen) > 1
    assert seen == sorted(seen)
    assert seen[-1] == (70, 70)


def test_concurrent_first_builds_agree(box):
    box.repo(files=many_files(40))
    argv = ["relay", "symbols", "job_7", "--json"]
    running = [subprocess.Popen(argv, cwd=box.cwd, env=box.env, stdout=subprocess.PIPE) for _ in range(4)]
    outputs = {each.communicate()[0] for each in running}
    assert [each.returncode for each in running] == [0] * 4
    assert [output.count(b"pkg/m7.py") for output in outputs] == [20]


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs workers")
def test_a_killed_build_leaves_no_worker_and_no_lock(box):
    box.repo(files={f"m{n}.py": "def job():\n    return 1\n" * 600 for n in range(100)})
    build = psutil.Popen(["relay", "symbols"], cwd=box.cwd, env=box.env, stdout=subprocess.DEVNULL)
    workers = wait_until(lambda: len(found := build.children()) > 1 and found)
    build.kill()
    build.wait()
    wait_until(lambda: not any(each.is_running() and each.status() != "zombie" for each in workers))
    box.write({f"m{n}.py": None for n in range(1, 100)})
    assert len(box.json("symbols", "job")) == 600


def test_hooks_never_build_wait_or_give_stale_lines(inside):
    inside.repo(files={"cart.py": "def total(): ...\n", "gone.py": "total = 1\n", "same.py": "total = 2\n"})
    assert locate(here(inside), "total", build=False) == ([], [], [], 0)
    assert not os.path.exists(here(inside).index_dir)
    update.update(here(inside))
    inside.write({"cart.py": "\n\ndef total(): ...\n", "gone.py": None})
    with files.lock(str(database(inside).with_suffix(".lock"))):
        found = locate(here(inside), "total", build=False)
    assert {match.path: len(match.symbols) for match in found.files} == {"cart.py": 0, "same.py": 1}
    writer = sqlite3.connect(database(inside))
    writer.execute("BEGIN EXCLUSIVE")
    assert locate(here(inside), "total", build=False).files == []
    writer.close()


def test_dead_versions_are_cleared_in_the_background(inside, monkeypatch):
    monkeypatch.setattr(update, "_SPARE_ROWS", 10)
    inside.repo()
    for number in range(20):
        inside.write({"a.py": f"def version_{number}(): ...\n"})
        update.catch_up(here(inside))
    assert not inside.files_holding("version_0", here(inside).index_dir)
    assert lines(inside) == [("a.py", "version_19", 1)]


def test_an_edit_that_keeps_size_and_time_is_seen(inside):
    inside.repo(files={"a.py": "def one(): ...\n"})
    long_ago = (time.time() - 100,) * 2
    os.utime(inside.cwd / "a.py", long_ago)
    assert lines(inside) == [("a.py", "one", 1)]
    inside.write({"a.py": "def two(): ...\n"})
    os.utime(inside.cwd / "a.py", long_ago)
    assert lines(inside) == [("a.py", "two", 1)]
