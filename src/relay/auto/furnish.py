"""What a fresh worktree lacks: dependencies, ignored files, and an environment that points at it."""

import os
import re
import shutil
import sys

from relay import files, places
from relay.errors import RelayError
from relay.git import command as git
from relay.git import worktrees
from relay.process import run as process

_NEEDED = (
    r"(?:^|/)(?:node_modules/?|vendor/|[^/]+\.egg-info/|_?version\.py|[^/]+\.so|\.pnp\.[^/]+"
    r"|go\.work(?:\.sum)?|Cargo\.lock)$"
)
_VIRTUAL_ENVIRONMENTS = (".venv", "venv")


def copy_dependencies(checkout: str, worktree: str) -> None:
    """Copies and not links, so that nothing a run does can reach the user's own files."""
    wanted = [path for path in worktrees.ignored(checkout) if re.search(_NEEDED, path)]
    if os.path.isfile(include := os.path.join(checkout, ".worktreeinclude")):
        wanted += worktrees.ignored(checkout, include)
    for path in sorted({path.rstrip("/") for path in wanted}):
        if not os.path.lexists(target := os.path.join(worktree, path)):
            os.makedirs(os.path.dirname(target), exist_ok=True)
            _copy(os.path.realpath(os.path.join(checkout, path)), target)
            _repoint_links(target, checkout, worktree)
    for path in worktrees.submodules(worktree):
        if os.path.isdir(source := os.path.join(checkout, path)):
            no_git = shutil.ignore_patterns(".git")
            shutil.copytree(source, os.path.join(worktree, path), True, no_git, dirs_exist_ok=True)


def link_virtual_environment(checkout: str, worktree: str) -> None:
    """For commands such as `.venv/bin/pytest`. Not for uv and its like, which would reinstall into it."""
    source = _virtual_environment(checkout)
    if source and not os.path.lexists(target := os.path.join(worktree, os.path.basename(source))):
        os.symlink(source, target)


def search_path(checkout: str) -> str:
    """PATH, led by the project's own virtual environment when none is active."""
    path, own = os.environ.get("PATH", os.defpath), _virtual_environment(checkout)
    return f"{own}/bin:{path}" if own and not os.environ.get("VIRTUAL_ENV") else path


def environment(checkout: str, worktree: str) -> dict[str, str]:
    """What to add to the user's environment, for the agent and the checks alike."""
    # Cached bytecode goes by size and whole seconds, so it would survive a quick swap of trees.
    added = {"PYTHONDONTWRITEBYTECODE": "1", "PATH": search_path(checkout)}
    if worktree == checkout:
        return added
    startup = os.path.join(os.path.dirname(worktree), ".python")
    template = files.read_text(places.asset("worktree", "sitecustomize.txt"))
    source = template.replace("{{folders}}", ascii((f"{checkout}/", f"{worktree}/")))
    files.write(os.path.join(startup, "sitecustomize.py"), source, durable=False)
    added["PYTHONPATH"] = ":".join(filter(None, (startup, os.environ.get("PYTHONPATH"))))
    added["PATH"] = relocate(added["PATH"], checkout, worktree)
    if "NODE_PATH" in os.environ:
        added["NODE_PATH"] = relocate(os.environ["NODE_PATH"], checkout, worktree)
    if "CARGO_TARGET_DIR" in os.environ or os.path.exists(os.path.join(worktree, "Cargo.toml")):
        added["CARGO_TARGET_DIR"] = os.path.join(worktree, "target")  # a shared one mixes up the two copies
    return added


def relocate(text: str, checkout: str, worktree: str) -> str:
    """Absolute paths into the checkout, turned to the worktree wherever it has the same file."""

    def moved(match: re.Match[str]) -> str:
        target = worktree + (match[1] or "")
        return (
            target if os.path.exists(target) and os.path.realpath(target) == target.rstrip("/") else match[0]
        )

    return re.sub(rf"(?<![\w./-]){re.escape(checkout)}(/[^\s:;'\"]*)?(?![\w.-])", moved, text)


def verbose_runners(worktree: str, env: dict[str, str]) -> dict[str, str]:
    """Has runners name each test, even from inside a script or a Makefile."""
    added = {"NO_COLOR": "1", "PYTEST_ADDOPTS": f"{os.environ.get('PYTEST_ADDOPTS', '')} -rfEp".strip()}
    if git.run(worktree, "ls-files", "--", "go.mod", "*/go.mod") and (
        go := shutil.which("go", path=env["PATH"])
    ):
        added["GOFLAGS"] = f"{os.fsdecode(process.run([go, 'env', 'GOFLAGS']).stdout).strip()} -v".strip()
    return added


def _virtual_environment(checkout: str) -> str | None:
    folders = (os.path.join(checkout, name) for name in _VIRTUAL_ENVIRONMENTS)
    return next((folder for folder in folders if os.path.exists(os.path.join(folder, "pyvenv.cfg"))), None)


def _copy(source: str, target: str) -> None:
    clone = "-c" if sys.platform == "darwin" else "--reflink=auto"  # instant where the file system can share
    if process.run(["cp", "-pRP", clone, source, target]).status != 0:
        shutil.rmtree(target, ignore_errors=True)
        if (result := process.run(["cp", "-pRP", source, target])).status != 0:
            raise RelayError(f"Cannot copy {source} into the worktree: {result.complaint}", "Try --in-place.")


def _repoint_links(folder: str, checkout: str, worktree: str) -> None:
    """A workspace package that is linked by absolute path would load the checkout's code."""
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        if entry.is_symlink() and (link := os.readlink(entry)).startswith(f"{checkout}/"):
            os.unlink(entry)
            os.symlink(worktree + link.removeprefix(checkout), entry)
        elif entry.name.startswith("@"):
            _repoint_links(entry.path, checkout, worktree)
