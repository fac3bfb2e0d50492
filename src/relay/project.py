"""Which project a folder belongs to, and where its things live."""

import os
from collections.abc import Callable
from typing import NamedTuple

from relay import files, places
from relay.errors import RelayError
from relay.git import command as git
from relay.git import repository
from relay.process.run import Result
from relay.text import encodable

_PIN = "relay.project"


class Project(NamedTuple):
    id: str  # the same in every clone: "example.com/team/app", "root:<hash>", "folder:<path>"
    root: str  # of this worktree, or the plain folder itself
    common_dir: str | None  # git's, shared by the worktrees of one clone
    pinned: bool

    @property
    def is_git(self) -> bool:
        return self.common_dir is not None

    @property
    def clone(self) -> str:
        """Tells this clone, with all its worktrees, from other clones of the project."""
        return self.common_dir or self.root

    @property
    def label(self) -> str:
        """For people to read; never an identity."""
        if not self.id.startswith(("root:", "random:", "folder:")):
            return self.id.rpartition("/")[2]
        return encodable(os.path.basename(self.clone.removesuffix("/.git"))) or "root"

    @property
    def index_dir(self) -> str:
        if self.common_dir:
            return os.path.join(self.common_dir, "relay")
        return places.home("indexes", file_key(self.id))


def file_key(identity: str) -> str:
    """A short file name that stands for an id or a path."""
    import zlib  # hashlib would cost a hook 5 ms

    data = os.fsencode(identity)
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def find(directory: str = ".") -> Project:
    """Writes nothing."""
    return ask(directory)()


def ask(directory: str) -> Callable[[], Project]:
    """`find` in two halves, so that a hook can import what it needs while git works."""
    try:
        directory = os.path.realpath(directory, strict=True)
    except OSError as error:
        raise RelayError(f"There is no folder {directory}.") from error
    layout = repository.ask_layout(directory)
    configured = git.start(directory, "config", "--local", "--get", _PIN)
    return lambda: _identify(directory, configured(), layout())


def _identify(directory: str, configured: Result, layout: repository.Layout | None) -> Project:
    aliases = files.read_json(_aliases_file())
    if layout is None:
        root = _plain_root(directory, aliases)
        return Project(_follow(_folder_id(root), aliases), root, None, _folder_id(root) in aliases)
    pin = git.answer("config", configured)
    identity = pin or _derive(layout.root, aliases) or f"random:{os.urandom(8).hex()}"
    return Project(_follow(identity, aliases), layout.root, layout.common_dir, pin is not None)


def pin(project: Project) -> Project:
    """Fix the identity before anything is stored under it, and learn a remote that came later."""
    with files.lock(places.home("projects.lock")):
        if not project.pinned:
            project = find(project.root)  # another process may have pinned it meanwhile
        if project.is_git and not project.pinned:
            git.run(project.root, "config", "--local", _PIN, project.id)
        aliases = files.read_json(_aliases_file())
        current = _remote_id(project.root) if project.is_git else _folder_id(project.root)
        if current and current not in aliases:
            files.write_json(_aliases_file(), {**aliases, current: project.id})
    return project._replace(pinned=True)


def link(project: Project, other_id: str) -> Project:
    """From now on, everything that meant `project` means the other one."""
    with files.lock(places.home("projects.lock")):
        aliases = files.read_json(_aliases_file())
        moved = {alias: other_id if target == project.id else target for alias, target in aliases.items()}
        files.write_json(_aliases_file(), {**moved, project.id: other_id})
    return project._replace(id=other_id)


def user(project: Project) -> str:
    """Who is working here. The same address on another machine is the same person."""
    address = repository.setting(project.root, "user.email") or os.environ.get("GIT_AUTHOR_EMAIL")
    return encodable(address or f"{os.path.basename(os.path.expanduser('~'))}@{places.device()}").lower()


def branch(project: Project) -> str | None:
    return repository.branch(project.root) if project.is_git else None


def position(project: Project) -> repository.Position:
    return ask_position(project)()


def ask_position(project: Project) -> Callable[[], repository.Position]:
    return repository.ask_position(project.root) if project.is_git else repository.Position


def scratch_dir(root: str) -> str:
    """`.relay/`, made if need be and hidden from git. A sandboxed agent can write here."""
    path = os.path.join(root, ".relay")
    require_own_scratch(path)
    if not os.path.lexists(os.path.join(path, ".gitignore")):
        files.write(os.path.join(path, ".gitignore"), "*\n", durable=False)
    return path


def require_own_scratch(path: str) -> None:
    """A `.relay` that came with the checkout could aim relay's reads and writes anywhere."""
    if os.path.islink(path) or os.path.isfile(path):
        raise RelayError(f"{path} is not a plain folder, so relay will not use it.", "Remove it.")
    if git.attempt(os.path.dirname(path), "ls-files", "--", ".relay").stdout:
        hint = "Untrack it: git rm -r --cached .relay"
        raise RelayError(f"git tracks {path}, so relay will not use it.", hint)


def normalise_url(url: str) -> str:
    """One spelling for the SSH, HTTPS and scp forms of a remote, with no credentials in it."""
    scheme, has_scheme, rest = url.strip().partition("://")
    if has_scheme:
        host, _, path = rest.partition("/")
    elif ":" in scheme.partition("/")[0]:
        host, _, path = scheme.partition(":")
    else:
        host, path = "", scheme
    host = host.rpartition("@")[2].partition(":")[0]
    path = path.partition("?")[0].strip("/").removesuffix(".git").rstrip("/")
    return f"{host}/{path}".lower() if host else f"/{path}"


def _derive(root: str, aliases: dict[str, str], clones: tuple[str, ...] = ()) -> str | None:
    """`clones` are those whose origins have led here."""
    if _folder_id(root) in aliases:  # a plain folder that has since become a repository
        return _folder_id(root)
    if remote := _remote_id(root):
        if remote in aliases or remote in clones or remote[0] != "/" or not os.path.exists(f"{remote}/.git"):
            return remote
        # Another checkout on this machine, which does not go by its path.
        pinned = git.attempt(remote, "config", "--local", "--get", _PIN)
        if pinned.status == 0:
            return git.answer("config", pinned)
        return (pinned.status == 1 and _derive(remote, aliases, (*clones, root))) or remote
    commit = repository.root_commit(root)
    return commit and f"root:{commit}"


def _remote_id(root: str) -> str | None:
    url = repository.remote_url(root)
    if url and ":" not in url.partition("/")[0]:
        url = os.path.realpath(os.path.join(root, url))
    return url and encodable(normalise_url(url))


def _plain_root(directory: str, aliases: dict[str, str]) -> str:
    """The nearest folder that is a project already. The home folder does not swallow those beneath it."""
    candidate = directory
    while candidate not in ("/", os.path.realpath(os.path.expanduser("~"))):
        if _folder_id(candidate) in aliases:
            return candidate
        candidate = os.path.dirname(candidate)
    return directory


def _folder_id(root: str) -> str:
    return f"folder:{encodable(root)}"


def _follow(identity: str, aliases: dict[str, str]) -> str:
    return aliases.get(identity, identity)


def _aliases_file() -> str:
    return places.home("aliases.json")
