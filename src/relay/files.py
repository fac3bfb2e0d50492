"""Writes that leave the old file or the new one, never half of either, and locks between processes."""

import fcntl
import json
import os
from typing import Any, BinaryIO

from relay import places
from relay.errors import RelayError


def read_text(path: str) -> str:
    """A text file as people save it: a BOM and CRLF are dropped, and stray bytes are spelled out."""
    with open(path, encoding="utf-8-sig", errors="backslashreplace") as file:
        return file.read()


def read_json(path: str) -> dict[str, Any]:
    """A JSON object. A missing or blank file is an empty one; a broken file is an error, never empty."""
    try:
        value = json.loads(read_text(path).strip() or "{}")
    except FileNotFoundError:
        return {}
    except (ValueError, RecursionError) as error:
        raise RelayError(f"{path} is not valid JSON: {error}", "Mend or remove it, and try again.") from error
    if not isinstance(value, dict):
        raise RelayError(f"{path} does not hold a JSON object.", "Mend or remove it, and try again.")
    return value


def write(path: str, content: str | bytes, *, mode: int | None = None, durable: bool = True) -> None:
    """Replace a file in one step, keeping its permissions and any link to it.

    `durable=False` skips the flush to disk, for files that can be made again.
    """
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    os.makedirs(folder, exist_ok=True)
    if mode is None and os.path.exists(target):
        mode = os.stat(target).st_mode & 0o7777
    temporary = os.path.join(folder, f".{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(content.encode(errors="surrogateescape") if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(temporary, target)
    except BaseException:
        remove(temporary)
        raise


def write_json(path: str, value: object, *, durable: bool = True) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False) + "\n"
    # A lone surrogate becomes the JSON escape that reads back as itself.
    write(path, text.encode(errors="backslashreplace"), durable=durable)


def remove(path: str) -> None:
    try:  # noqa: SIM105 - contextlib is not imported on the hook path
        os.unlink(path)
    except FileNotFoundError:
        pass


def list_folder(path: str) -> list[str]:
    """The names in a folder, sorted; none if it is not there."""
    try:
        return sorted(os.listdir(path))
    except (FileNotFoundError, NotADirectoryError):
        return []


def stamp(path: str) -> str:
    """Changes whenever the file does; empty if it is not there."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    return f"{status.st_mtime_ns}:{status.st_size}"


def lock(path: str, *, wait: bool = True) -> BinaryIO:
    """Use as `with lock(path):`. The system drops the lock when its holder dies, however it dies.

    Raises BlockingIOError if `wait` is false and another process holds it.
    """
    if path.startswith(places.home("")):  # a lock is often the first thing there
        places.make_home()
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    file = open(path, "ab")  # noqa: SIM115 - closing it is what releases the lock
    try:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BaseException:
        file.close()
        raise
    return file
