"""The check must exercise the run's code, with no configuration in the ordinary cases."""

import os
import subprocess
import sys

import pytest

from tests.auto import stage, tricks
from tests.auto.stage import edit
from tests.auto.tricks import JS_BUG, JS_FIX, JS_TEST, PY_BUG, PY_FIX, package

DONE = {"text": "Done."}
# The two things that `pip install -e` writes: a path, or a finder that maps a name to a folder.
FINDER = """
import sys
from importlib.util import spec_from_file_location
MAPPING = {{"calc": "{root}/lib"}}
class Finder:
    def find_spec(name, path=None, target=None):
        return spec_from_file_location(name, MAPPING[name] + "/__init__.py") if name in MAPPING else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize(
    ("kind", "source"), [("path", "src/calc/__init__.py"), ("finder", "lib/__init__.py")]
)
def test_an_editable_install_follows_the_run(box, codex, relay, kind, source):
    root = stage.prepare(box, {source: PY_BUG, ".gitignore": ".venv/\n"})
    box.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    site = next(root.glob(".venv/lib/*/site-packages"))
    (site / "__editable___calc_finder.py").write_text(FINDER.format(root=root))
    (site / "calc.pth").write_text(f"{root}/src" if kind == "path" else "import __editable___calc_finder")
    box.env |= {"VIRTUAL_ENV": f"{root}/.venv", "PATH": f"{root}/.venv/bin:{box.env['PATH']}"}
    sums = "python -c 'import calc; print(\"sum\", calc.add(2, 3))'"
    assert box.run("sh", "-c", sums, env={"PYTHONDONTWRITEBYTECODE": "1"}).stdout == "sum -1\n"
    codex.model.script(edit(box, {source: PY_FIX}), {"shell": sums}, DONE)

    run = relay("auto", "fix add", "--until", f".venv/bin/{sums} | grep 'sum 5'")

    assert (run["status"], run["files"]) == ("verified", [source]) and "sum 5" in codex.model.seen(2)


def test_node_modules_come_along_and_workspace_links_follow_the_run(box, codex, need, relay):
    need("npm")
    test = JS_TEST.replace("./calc", "calc") + 'require("dep");\n'
    files = {"packages/calc/index.js": JS_BUG, "calc.test.js": test, "package.json": package("node --test")}
    root = stage.prepare(box, {**files, ".gitignore": "node_modules\n"})
    box.write({"node_modules/dep/index.js": ""})
    (root / "node_modules/calc").symlink_to("../packages/calc")
    vandal = {"node_modules/dep/index.js": "throw 1;"}
    codex.model.script(edit(box, {"packages/calc/index.js": JS_FIX, **vandal}), DONE)

    assert relay("auto", "fix add", "--until", "npm test passes")["files"] == ["packages/calc/index.js"]


def test_setup_includes_and_by_products_stay_out_of_the_commit(box, app, codex, relay):
    box.commit(
        {
            ".worktreeinclude": "local.env\n",
            "relay.toml": '[check]\nsetup = "echo made > made.txt"\n',
            "sub/x": "",
        }
    )
    box.write({"local.env": "A=1\n"})
    check = (
        f"test -f ../local.env && test -f ../made.txt && date > report.txt && grep -q 'a + b' {app}/calc.py"
    )
    codex.model.script(edit(box, {"calc.py": PY_FIX, "sub/report.txt": "litter"}), DONE)

    run = relay("auto", "fix add", "--until", check, "--yes", cwd=app / "sub")

    assert box.git("diff", "--name-only", "main", run["branch"]) == "calc.py"


def test_a_mended_setup_is_approved_and_used_on_resuming(box, app, codex, relay):
    box.commit({"relay.toml": '[check]\nsetup = "exit 3"\n'})
    check = "test -f made.txt && grep -q 'a + b' calc.py"
    assert "`exit 3` failed" in box.relay("auto", "fix add", "--until", check, "--yes", status=1).stderr
    box.write({"relay.toml": '[check]\nsetup = "touch made.txt"\n'})
    codex.model.script(edit(box, {"calc.py": PY_FIX}), DONE)

    assert "May relay run `touch made.txt`" in box.relay("runs", "resume", status=1).stderr
    assert relay("runs", "resume", "--yes")["status"] == "verified"


def test_a_setup_that_runs_out_of_time_says_so(box, app, codex):
    box.commit({"relay.toml": '[check]\nsetup = "sleep 20"\n'})
    told = box.relay("auto", "fix add", "--timeout", "1s", "--yes", status=1).stderr
    assert "`sleep 20` was stopped after 1s" in told and "--timeout TIME" in told


def test_runs_at_once_do_not_meet(box, app, codex):
    def step(request):
        return DONE if "call_id" in str(request["input"]) else edit(box, {"calc.py": PY_FIX}, delay=1)

    codex.model.script(step)
    argv = ["relay", "auto", "fix add", "--until", "grep -q 'a + b' calc.py"]
    both = [subprocess.Popen(argv, cwd=app, env=box.env, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [each.wait(120) for each in both] == [0, 0]
    assert len({run["branch"] for run in box.json("runs")}) == 2


def test_a_worktree_deleted_by_hand_is_made_again_with_its_work(box, app, codex, relay):
    codex.model.script(edit(box, {"half.txt": "half\n"}), {"text": "BLOCKED: need a decision"})
    run = relay("auto", "fix add", "--until", "grep -q 'a + b' calc.py", status=1)
    os.rename(run["directory"], box.folder / "gone")
    codex.model.script(edit(box, {"calc.py": PY_FIX}), DONE)
    assert relay("runs", "resume")["files"] == ["calc.py", "half.txt"]


def with_submodule(box):
    box.repo("lib", {"offset.py": "OFFSET = 0\n"})
    calc = "from lib.offset import OFFSET\n" + PY_BUG.replace("a - b", "a - b + OFFSET")
    stage.prepare(box, {"calc.py": calc, "test_calc.py": tricks.PY_TEST})
    box.git("submodule", "add", "../lib")
    box.commit({})
    return calc


def test_submodules_come_along_where_git_is_set_to_recurse(box, codex, relay):
    calc = with_submodule(box)
    box.git("config", "submodule.recurse", "true")
    codex.model.script(edit(box, {"calc.py": calc.replace("a - b", "a + b")}), DONE)
    assert relay("auto", "fix add", "--until", "pytest")["status"] == "verified"


@pytest.mark.parametrize("editor", ["agent", "user"])
def test_in_place_a_fix_inside_a_submodule_is_not_accepted(box, codex, editor):
    change = {"calc.py": with_submodule(box).replace("a - b", "a + b - 1")}
    inside = {"lib/offset.py": "OFFSET = 1\n"}
    box.write(inside if editor == "user" else {})
    codex.model.script(edit(box, change | inside), DONE)
    flags = ("--until", "pytest", "--in-place", "--max-retries", "0")
    run = box.json("auto", "fix add", *flags, status=None)
    assert run["status"] == {"agent": "needs-review", "user": "verified"}[editor]


def test_an_ignored_go_workspace_comes_along(box, codex, need, relay):
    need("go")
    source = 'package main\nimport "x/lib"\nfunc main() { println(lib.%s) }\n'
    modules = {f"{name}/go.mod": f"module x/{name}\ngo 1.18\n" for name in ("app", "lib")}
    files = {"app/main.go": source % "Old", "lib/lib.go": "package lib\nconst New = 1\n"}
    stage.prepare(box, {**modules, **files, ".gitignore": "go.work\n"})
    box.write({"go.work": "go 1.18\nuse ./app\nuse ./lib\n"})
    codex.model.script(edit(box, {"app/main.go": source % "New"}), DONE)
    assert relay("auto", "use New", "--until", "go vet ./app", "--max-retries", "0")["status"] == "verified"


def test_a_crate_in_a_subfolder_keeps_out_of_a_shared_target(box, codex, need, relay):
    for program in tricks.RUST[0]:
        need(program)
    files = {f"core/{path}": text for path, text in tricks.RUST.files.items()}
    stage.prepare(box, {**files, ".gitignore": "Cargo.lock\n"})
    box.env["CARGO_TARGET_DIR"] = str(box.folder / "shared")
    check = ("cargo", "test", "--lib", "--manifest-path", "core/Cargo.toml")
    box.run(*check, status=101)
    codex.model.script(
        {"shell": "cat core/Cargo.lock"},
        edit(box, {"core/src/lib.rs": tricks.RS_FIX + tricks.RS_TESTS}),
        DONE,
    )
    run = relay("auto", "fix add", "--until", " ".join(check))
    assert (run["status"], run["files"]) == ("verified", ["core/src/lib.rs"])
    assert "1 failed" in box.run(*check, status=101).stdout  # the checkout still has the bug
    assert "generated by Cargo" in codex.model.seen(1)
