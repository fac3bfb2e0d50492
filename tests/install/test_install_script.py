"""install.sh's own logic, with a tiny archive. tests/packaging installs the real one."""

import hashlib
import os
import tarfile
from pathlib import Path

import pytest

from tests.install.trees import put

SCRIPT = Path(__file__).parents[2] / "install.sh"
NAME = f"relay-{os.uname().sysname.lower()}-{os.uname().machine}.tar.gz"


def release(box, version, ending="exit 0"):
    program = put(box.folder / version / "relay/relay", f"#!/bin/sh\necho relay {version}\n{ending}\n")
    program.chmod(0o755)
    archive = box.folder / version / NAME
    with tarfile.open(archive, "w:gz") as packed:
        packed.add(program.parent, "relay")
    put(Path(f"{archive}.sha256"), f"{hashlib.sha256(archive.read_bytes()).hexdigest()}  {NAME}\n")
    return archive


def installed(box):
    return box.run(box.home / ".local/bin/relay").stdout.split()[1]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("archive", "does not match"),
        ("empty", "does not match"),
        ("missing", "Could not get"),
        ("program", "does not start"),
    ],
)
def test_a_bad_release_leaves_the_installed_one(box, damage, cause):
    box.run(SCRIPT, "--from", release(box, "1").parent)
    archive = release(box, "2", f"exit {int(damage == 'program')}")
    if damage == "archive":
        put(archive, archive.read_bytes() + b"\0")
    elif damage == "empty":
        put(Path(f"{archive}.sha256"), "")
    elif damage == "missing":
        Path(f"{archive}.sha256").unlink()
    assert cause in box.run(SCRIPT, "--from", archive, status=1).stderr
    assert installed(box) == "1"
    assert len(list(box.home.glob(".local/lib/relay/*"))) == 1


def test_another_program_named_relay_is_left_alone(box):
    theirs = put(box.home / ".local/bin/relay", "theirs")
    assert "left alone" in box.run(SCRIPT, release(box, "1"), status=1).stderr
    assert theirs.read_text() == "theirs"


def test_a_published_copy_knows_its_release_and_a_plain_one_asks(box):
    assert "--from" in box.run("sh", stdin=SCRIPT.read_text(), status=2).stderr
    published = SCRIPT.read_text().replace("RELEASE_URL=''", f"RELEASE_URL='{release(box, '1').parent}'")
    box.run("sh", stdin=published)
    assert installed(box) == "1"


@pytest.mark.parametrize("argument", ["--frm", "no-such-project"])
def test_wrong_usage_installs_nothing(box, argument):
    assert argument in box.run(SCRIPT, argument, status=2).stderr
    assert not (box.home / ".local").exists()


def test_a_chosen_python_that_will_not_do_is_not_replaced_by_another(box):
    env = {"PYTHON": "/no/such/python", "PIP_NO_INDEX": "1"}
    assert "/no/such/python is not Python 3.11" in box.run(SCRIPT, env=env, status=1).stderr


def test_an_archive_may_have_any_name_but_needs_its_checksum(box):
    archive = release(box, "1")
    renamed = archive.rename(box.folder / "download.tgz")
    assert "checksum file beside it" in box.run(SCRIPT, "--from", renamed, status=1).stderr
    Path(f"{archive}.sha256").rename(f"{renamed}.sha256")
    box.run(SCRIPT, "--from", renamed)
    assert installed(box) == "1"
