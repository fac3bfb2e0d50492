import pytest

from relay.project import normalise_url


def names_here(box, **options):
    listed = box.relay("resume", status=1, **options).stdout
    return sorted(line.split()[1] for line in listed.splitlines())


@pytest.mark.parametrize(
    "url",
    [
        "https://git.example.invalid/team/app",
        "https://me:p@ss@git.example.invalid/Team/app.git/",
        "git@git.example.invalid:team/app.git",
        "ssh://git@git.example.invalid:2222/team/app.git",
    ],
)
def test_every_spelling_of_a_remote_is_one_project(url):
    assert normalise_url(url) == "git.example.invalid/team/app"


def test_namesakes_share_nothing(box):
    box.repo("alpha/app")
    box.handover("x", next_steps=["alpha step"])
    box.repo("beta/app")
    assert "alpha step" not in box.relay("resume", "x", status=1).stdout
    box.handover("x", next_steps=["beta step"])
    assert len({entry["path"] for entry in box.json("handovers")}) == 2
    assert "beta step" not in box.relay("resume", "x", cwd=box.folder / "alpha/app").stdout


def test_a_removed_worktrees_decision_is_in_the_main_checkout(box):
    box.repo()
    box.git("worktree", "add", "-q", "../side")
    box.handover("x", decisions=["made in the worktree"], cwd=box.folder / "side")
    box.git("worktree", "remove", "../side")
    assert "made in the worktree" in box.relay("resume", "x").stdout


def test_a_remote_added_later_becomes_an_alias(box):
    box.repo()
    box.handover("before")
    box.git("remote", "add", "origin", "https://git.example.invalid/team/app")
    box.handover("after")
    box.repo("clone")
    box.git("remote", "add", "origin", "git@git.example.invalid:team/app")
    assert names_here(box) == ["after", "before"]


def test_a_plain_folder_keeps_its_memory_when_it_becomes_a_repository(box):
    box.cwd = box.folder / "notes"
    box.write({"deep/file.txt": ""})
    box.handover("x")
    assert names_here(box, cwd=box.cwd / "deep") == ["x"]
    box.git("init", "-q")
    assert names_here(box) == ["x"]


def test_linking_joins_a_fork(box):
    upstream = box.repo("upstream")
    box.handover("theirs")
    box.repo("fork")
    box.handover("mine")
    box.relay("init", "--link", upstream, "--yes")
    assert names_here(box) == names_here(box, cwd=upstream) == ["mine", "theirs"]
    assert len(box.json("handovers")) == 2


@pytest.mark.parametrize("kind", ["unborn", "detached", "shallow", "submodule", "subfolder"])
def test_every_kind_of_checkout_saves_and_briefs(box, kind):
    first = box.repo(files={"src/a.py": ""})
    box.commit({"b.txt": ""})
    if kind == "unborn":
        box.git("init", "-q", "../empty")
        box.cwd = box.folder / "empty"
    elif kind == "detached":
        box.git("switch", "-q", "--detach")
    elif kind == "shallow":
        box.git("clone", "-q", "--depth=1", f"file://{first}", "../shallow")
        box.cwd = box.folder / "shallow"
    elif kind == "submodule":
        box.repo("outer")
        box.git("submodule", "add", "-q", first, "inner")
        box.cwd /= "inner"
    else:
        box.cwd /= "src"
    box.relay("init", "--yes")
    box.handover("x", next_steps=["the step"], tests="3 passed")
    assert "the step" in box.briefing()
    assert "the step" in box.relay("resume", "x").stdout
    assert box.git("status", "--porcelain") == ""


def test_linking_keeps_runs_and_what_was_forgotten(box, claude):
    upstream = box.repo("upstream")
    box.repo("fork")
    box.relay("init", "--yes")
    box.relay("say something brief")
    claude.model.script({"write": box.cwd / "a.txt", "content": "x"}, {"text": "Done."})
    claude.ask("write the zanzibar file", "--permission-mode", "acceptEdits")
    box.relay("forget", box.json("autosaves")[0]["id"], "--yes")
    box.relay("init", "--link", upstream, "--yes")
    assert [run["task"] for run in box.json("runs")] == ["say something brief"]
    assert box.json("autosaves") == []


def test_a_mirror_added_to_origin_does_not_rename_the_project(box):
    for name in ("app", "clone"):
        box.repo(name)
        box.git("remote", "add", "origin", "https://git.example.invalid/team/app")
        if name == "app":
            box.handover("x")
    box.git("remote", "set-url", "--add", "origin", "https://mirror.example.invalid/app")
    assert names_here(box) == ["x"]


@pytest.mark.parametrize("remote", [None, "https://git.example.invalid/team/app"])
def test_a_clone_of_a_local_checkout_shares_its_memory(box, remote):
    box.repo()
    if remote:
        box.git("remote", "add", "origin", remote)
    box.git("clone", "-q", ".", "../copy")
    box.git("clone", "-q", "../copy", "../third")
    box.handover("from-a-copy", cwd=box.folder / "third")
    box.handover("from-the-first")
    for name in ("app", "copy", "third"):
        assert names_here(box, cwd=box.folder / name) == ["from-a-copy", "from-the-first"]


def test_checkouts_that_are_each_others_origin_can_save(box):
    box.repo()
    box.git("clone", "-q", ".", "../copy")
    box.git("remote", "add", "origin", "../copy")
    box.handover("x")
    assert names_here(box, cwd=box.folder / "copy") == ["x"]
