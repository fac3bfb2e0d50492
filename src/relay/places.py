"""The per-user folders. Paths are strings here and in every module that hooks reach: pathlib costs 4 ms."""

import os


def _xdg(variable: str, default: str) -> str:
    return os.path.join(os.environ.get(variable) or os.path.expanduser(default), "relay")


def home(*parts: str) -> str:
    chosen = os.environ.get("RELAY_HOME")
    base = os.path.abspath(os.path.expanduser(chosen)) if chosen else _xdg("XDG_DATA_HOME", "~/.local/share")
    return os.path.join(base, *parts)


def make_home(*parts: str) -> str:
    """Create a folder in relay's home, which only the user may enter."""
    os.makedirs(base := home(), mode=0o700, exist_ok=True)
    status = os.stat(base)
    is_open = status.st_mode & 0o077 and status.st_mode & 0o200 and status.st_uid == os.getuid()
    # A chosen folder that holds files may have other uses, and keeps its mode.
    if is_open and not (os.environ.get("RELAY_HOME") and os.listdir(base)):
        os.chmod(base, 0o700)
    os.makedirs(home(*parts), exist_ok=True)
    return home(*parts)


def user_settings() -> str:
    return os.path.join(_xdg("XDG_CONFIG_HOME", "~/.config"), "config.toml")


def cache(*parts: str) -> str:
    return os.path.join(_xdg("XDG_CACHE_HOME", "~/.cache"), *parts)


def asset(*parts: str) -> str:
    return os.path.join(os.path.dirname(__file__), "assets", *parts)


def device() -> str:
    return os.uname().nodename


def is_disabled() -> bool:
    return os.environ.get("RELAY_DISABLE", "0") not in ("", "0")


def is_paused() -> bool:
    return is_disabled() or os.path.exists(home("paused"))
