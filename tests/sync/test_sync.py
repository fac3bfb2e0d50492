import json
import os
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest import mock

import pytest

from relay.errors import RelayError
from relay.handovers import dead_ends
from relay.handovers.save import save
from relay.memory import autosaves, copies, notes, records
from relay.memory.handover import Draft, Environment
from relay.sync import exchange, remote, transport
from tests.harness.box import wait_until
from tests.install.terminal import answer
from tests.sync.machines import TOKEN, acting_as, clone, git_folder, shared_bytes


def join(via, *boxes):
    return [box.json("sync", "--via", via, "--yes") for box in boxes]


def saved(box, name, topic, source="written", **fields):
    with acting_as(box) as user:
        return save(user.project, name, Draft(topic, **fields), source=source).record


def synced(box):
    with acting_as(box) as user:
        return exchange.sync(user.project, exchange.remembered_target(user.project))


def test_nothing_is_sent_before_the_user_agrees(pair, via):
    saved(pair.laptop, "fix-ack", "the topic")
    assert "not set up" in pair.laptop.relay("sync", "--yes", status=1).stderr
    terms = pair.laptop.relay("sync", "--via", via, status=1).stderr
    assert "1 handover" in terms and "fix-ack" in terms and "Readable by: everyone" in terms
    assert b"the topic" not in shared_bytes(pair) and not list(pair.folder.iterdir())
    join(via, pair.laptop)
    assert b"the topic" in shared_bytes(pair)
    assert "Up to date" in pair.laptop.relay("sync").stdout
    pair.laptop.relay("sync", "--off")
    pair.laptop.relay("sync", status=1)


def test_consent_is_for_one_project_and_one_place(pair, tmp_path):
    box = pair.laptop
    join("origin", box)
    box.git("remote", "set-url", "origin", tmp_path / "elsewhere.git")
    assert "no longer points to" in box.relay("sync", "--yes", status=1).stderr
    box.repo("second")
    assert "not set up" in box.relay("sync", status=1).stderr


def test_namesakes_in_one_folder_do_not_mix(pair, new_box):
    saved(pair.laptop, "x", "ours")
    join(str(pair.folder), pair.laptop)
    stranger = new_box("stranger")
    stranger.repo("app", {"other.txt": "unrelated"})
    result = stranger.relay("sync", "--via", pair.folder, "--yes")
    assert stranger.json("handovers") == []
    offered = result.stderr.partition("use instead: --via ")[2].splitlines()[0]
    assert join(offered, stranger)[0]["received"] == {"handover": 1}


def test_the_users_repository_is_untouched(pair):
    saved(pair.laptop, "x", "t")
    with acting_as(pair.desktop):
        before = git_folder(pair.desktop)
    join("origin", pair.laptop, pair.desktop)
    assert git_folder(pair.desktop) == before
    refs = pair.laptop.git("ls-remote", "--refs", "origin").split()[1::2]
    assert refs == ["refs/heads/main", "refs/relay/records"]


def test_an_agent_cannot_sync(pair):
    result = pair.laptop.relay("sync", "--via", "origin", "--yes", env={"CODEX_THREAD_ID": "t"}, status=1)
    assert "An agent may not sync" in result.stderr


def test_no_secret_is_sent(pair, via):
    saved(pair.laptop, "x", f"use {TOKEN}", done=["postgres://app:" + "hunter22@db/app"])
    join(via, pair.laptop)
    assert b"[masked]" in shared_bytes(pair)
    assert TOKEN.encode() not in shared_bytes(pair) and b"hunter22" not in shared_bytes(pair)


def test_two_people_go_on_from_one_handover(pair, new_box):
    mine, theirs = pair.laptop, clone(new_box("teammate", email="mate@example.invalid"), pair.remote)
    saved(mine, "x", "start")
    join("origin", mine, theirs)
    saved(mine, "x", "mine", next_steps=["my step"], decisions=["my decision"])
    saved(theirs, "x", "theirs", next_steps=["their step"], decisions=["their decision"])
    for box in (mine, theirs, mine):
        synced(box)
    both = mine.relay("resume", "x").stdout
    assert "my step" in both and "their step" in both and "mate@example.invalid" in both
    saved(mine, "x", "joined")
    assert mine.json("prune", "--keep", "1")["removed"] == {"x": 2}
    for box in (mine, theirs):
        synced(box)
    joined = theirs.relay("resume", "x").stdout
    assert "my decision" in joined and "their decision" in joined and "their step" not in joined
    assert b"their step" in shared_bytes(pair) and b"my step" not in shared_bytes(pair)


def test_simultaneous_pushes_all_arrive(pair, new_box):
    boxes = [pair.laptop, pair.desktop, *(clone(new_box(f"m{n}"), pair.remote) for n in range(2))]
    for number, box in enumerate(boxes):
        saved(box, f"w{number}", "t")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda box: join("origin", box), boxes))
    synced(pair.laptop)
    assert len(pair.laptop.json("handovers")) == 4


def test_a_handover_from_an_autosave_is_shown_first(pair, via):
    join(via, pair.laptop, pair.desktop)
    saved(pair.laptop, "x", "first", next_steps=["an old step"])
    saved(pair.laptop, "x", "second", "autosave", user_said=["my private words"])
    saved(pair.laptop, "x", "third")
    assert len(synced(pair.laptop).withheld) == 1
    assert "my private words" in pair.laptop.relay("sync").stderr
    assert b"my private words" not in shared_bytes(pair)
    synced(pair.desktop)
    resumed = pair.desktop.relay("resume", "x").stdout
    assert "third" in resumed and "an old step" not in resumed
    assert "my private words" in pair.laptop.relay("sync", "--yes").stderr
    assert b"my private words" in shared_bytes(pair)
    assert "my private words" not in pair.laptop.relay("sync").stderr


def test_background_sync_follows_saves_and_session_starts(pair):
    laptop, desktop = pair.laptop, pair.desktop
    join("origin", laptop, desktop)
    saved(laptop, "quoted", "from an autosave", "autosave")
    for box in (laptop, desktop):
        box.relay("init", "--yes")
        box.relay("config", "set", "sync.auto", "true")
    laptop.handover("x", topic="typed by the user")
    wait_until(lambda: b"typed by the user" in shared_bytes(pair))
    desktop.briefing()
    assert [entry["name"] for entry in wait_until(lambda: desktop.json("handovers"))] == ["x"]

    agent = {"CLAUDE_CODE_SESSION_ID": "session-1"}
    laptop.relay("remember", "said by an agent", env=agent)
    assert len(list(laptop.data.glob("sync/due/*"))) == 1 and b"by an agent" not in shared_bytes(pair)
    laptop.hook("Stop", env=agent)
    wait_until(lambda: b"said by an agent" in shared_bytes(pair))
    assert b"from an autosave" not in shared_bytes(pair)


def test_background_sync_is_off_by_default(pair):
    join("origin", pair.laptop)
    saved(pair.laptop, "x", "stays here")
    pair.laptop.relay("hook", "job", "sync", pair.laptop.cwd)
    assert b"stays here" not in shared_bytes(pair)


def test_offline_fails_clearly_and_loses_nothing(pair, via):
    join(via, pair.laptop, pair.desktop)
    saved(pair.laptop, "x", "t")
    place = pair.remote if via == "origin" else pair.folder
    away = place.rename(place.with_name("away"))
    assert "Nothing is lost" in pair.laptop.relay("sync", status=1).stderr
    assert not place.exists()
    away.rename(place)
    assert synced(pair.laptop).sent == synced(pair.desktop).received == {"handover": 1}


@pytest.fixture
def locked_server():
    """A git host that wants a password. Under /silent it says nothing until the test ends."""
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.headers_seen.append(dict(self.headers))
            if self.path.startswith("/silent"):
                over.wait(60)
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.headers_seen = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        over.set()
        server.shutdown()


def agree_to_server(box, url):
    box.env["GIT_ALLOW_PROTOCOL"] = "http"
    box.git("remote", "add", "host", url)
    with acting_as(box) as user:
        exchange.agree(user.project, exchange.resolve(user.project, "host"))


def test_the_background_never_asks_for_a_password(pair, locked_server):
    box = pair.laptop
    agree_to_server(box, f"http://127.0.0.1:{locked_server.server_port}/app.git")
    box.write({"ask.sh": f"#!/bin/sh\ntouch {box.folder}/asked\n"})
    (box.cwd / "ask.sh").chmod(0o755)
    box.git("config", "core.askPass", box.cwd / "ask.sh")
    box.git("config", "http.extraHeader", "X-Project: only-here")
    box.relay("config", "set", "sync.auto", "true")
    box.relay("hook", "job", "sync", box.cwd, env={"SSH_ASKPASS": str(box.cwd / "ask.sh")})
    assert "Cannot reach host" in (box.data / "hook-faults.log").read_text()
    assert not (box.folder / "asked").exists()
    assert locked_server.headers_seen[0]["X-Project"] == "only-here"


def test_a_silent_server_is_given_up_on(pair, locked_server, monkeypatch):
    agree_to_server(pair.laptop, f"http://127.0.0.1:{locked_server.server_port}/silent.git")
    monkeypatch.setattr(remote, "UNATTENDED_SECONDS", 0.3)
    with acting_as(pair.laptop) as user, pytest.raises(RelayError, match="no answer"):
        exchange.sync(user.project, exchange.remembered_target(user.project), unattended=True)


def test_a_password_in_the_remotes_url_is_not_kept_or_shown(pair, locked_server):
    agree_to_server(pair.laptop, f"http://me:{TOKEN}@127.0.0.1:{locked_server.server_port}/app.git")
    assert TOKEN not in pair.laptop.relay("sync", status=1).stderr
    assert not pair.laptop.files_holding(TOKEN)


def test_a_refused_push_gives_the_hosts_reason(pair):
    hook = pair.remote / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho only branches here >&2\nexit 1\n")
    hook.chmod(0o755)
    saved(pair.laptop, "x", "t")
    assert "only branches here" in pair.laptop.relay("sync", "--via", "origin", "--yes", status=1).stderr
    hook.unlink()
    assert synced(pair.laptop).sent == {"handover": 1}


def test_a_locked_or_damaged_cache_mends_itself(pair):
    saved(pair.laptop, "x", "t")
    join("origin", pair.laptop)
    (cache,) = pair.laptop.data.glob("sync/*.git")
    damages = [
        lambda: [(cache / name).touch() for name in ("busy", "refs/relay/records.lock")],
        lambda: [pack.unlink() for pack in cache.glob("objects/pack/*.pack")],
        lambda: shutil.rmtree(cache / "objects"),
    ]
    for damage in damages:
        saved(pair.laptop, "x", "t")
        damage()
        assert synced(pair.laptop).sent == {"handover": 1}
    assert join("origin", pair.desktop)[0]["received"] == {"handover": 4}


def test_a_sync_that_is_killed_loses_nothing(pair):
    join("origin", pair.laptop, pair.desktop)
    for step in range(8):
        with acting_as(pair.laptop) as user:
            notes.remember(user.project, f"fact {step}")
        options = {"cwd": pair.laptop.cwd, "env": pair.laptop.env, "stdout": subprocess.DEVNULL}
        with subprocess.Popen(["relay", "sync"], start_new_session=True, **options) as process:
            time.sleep(0.1 + step * 0.02)
            os.killpg(process.pid, 9)
    (pair.remote / "refs/relay/records.lock").unlink(missing_ok=True)  # a real host is not killed with us
    synced(pair.laptop)
    assert synced(pair.desktop).received == {"note": 8}


def test_copies_that_a_killed_sync_left_are_removed_whatever_runs_next(pair):
    first = saved(pair.laptop, "x", "best forgotten")
    saved(pair.laptop, "x", "second")
    join("origin", pair.laptop, pair.desktop)
    pair.laptop.relay("forget", first.id, "--yes")
    synced(pair.laptop)
    with mock.patch.object(copies, "update", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        synced(pair.desktop)
    with acting_as(pair.desktop) as user:
        copies.take_in(user, "x", "## Topic\nthird\n")
    synced(pair.desktop)
    assert not pair.desktop.files_holding("best forgotten")


def test_a_conflicted_copy_and_a_half_copied_file(pair):
    first, second = saved(pair.laptop, "a", "one"), saved(pair.laptop, "b", "two")
    saved(pair.desktop, "c", "three")
    join(str(pair.folder), pair.laptop)
    (conflicted,), (partial,) = (pair.folder.rglob(f"{record.id}.json") for record in (first, second))
    conflicted.rename(conflicted.with_name(f"{first.id} (laptop's conflicted copy 2027-01-04).json"))
    partial.write_bytes(second.body[:50])
    (partial.parent / ".syncthing.x.tmp").write_text("on its way")

    (report,) = join(str(pair.folder), pair.desktop)
    assert [each["name"] for each in report["skipped"]] == [transport.file_name(second.id)]
    assert partial.read_bytes() == second.body[:50]
    partial.write_bytes(second.body)
    for box in (pair.desktop, pair.laptop):
        assert synced(box).skipped == []
        assert sorted(entry["name"] for entry in box.json("handovers")) == ["a", "b", "c"]
    pair.laptop.relay("forget", "a", "--yes")
    synced(pair.laptop)
    assert not list(pair.folder.rglob("*conflicted*"))


def test_bad_files_are_skipped_by_name_and_left_alone(pair, via):
    box = pair.laptop
    saved(box, "old", "to be forgotten")
    join(via, box)
    envelope = {"v": 1, "kind": "handover", "name": "x", "counter": 1, "saved_at": 0}
    bad = [b"{not json", b" " * (records.MAX_BYTES + 1), json.dumps(envelope | {"name": "../x"}).encode()]
    future = json.dumps(envelope | {"v": 9, "news": 1}).encode()
    planted = {transport.file_name(records.identify(body)): body for body in (*bad, future)}
    planted["README.txt"] = b"hello"
    with acting_as(box) as user:
        place = exchange.connect(user.project, exchange.remembered_target(user.project))
        place.names()
        place.write(planted, [])
    box.relay("forget", "old", "--yes")
    saved(box, "new", "good")
    synced(box)

    result = pair.desktop.relay("sync", "--via", via, "--yes", "--json")
    report = json.loads(result.stdout)
    assert report["received"] == {"handover": 1, "forget": 1, "unknown": 1}
    assert len(report["skipped"]) == 4 and "larger than 8 MB" in result.stderr
    assert all(each["name"] in planted and each["name"] in result.stderr for each in report["skipped"])
    assert all(body in shared_bytes(pair) for body in planted.values())


def test_a_markdown_copy_gives_way_to_its_original(pair, via):
    pair.laptop.write({"new.txt": "new"})
    path = pair.laptop.handover("x", "--with-changes")["path"]
    pair.desktop.relay("import", path)
    join(via, pair.desktop, pair.laptop, pair.desktop)
    pair.desktop.relay("apply", "x", "--yes")
    assert (pair.desktop.cwd / "new.txt").read_text() == "new"


def test_cc_relays_folder_is_offered_and_its_file_is_not_opened(pair):
    os.mkfifo(database := pair.folder / "handovers.db")  # opening it would hang
    box = pair.laptop
    box.env["CLAUDE_HANDOVER_DB"] = str(database)
    saved(box, "x", "the topic")
    assert f"points into {pair.folder}" in box.relay("init", "--yes").stderr
    assert f"points into {pair.folder}" in box.relay("sync", status=1).stderr
    assert list(pair.folder.iterdir()) == [database]
    assert box.json("sync", "--yes")["sent"] == {"handover": 1}


def test_init_offers_cc_relays_folder_in_a_terminal(pair):
    box = pair.laptop
    saved(box, "x", "the topic")
    box.relay("init", "--yes")
    box.env["CLAUDE_HANDOVER_DB"] = str(pair.folder / "handovers.db")
    assert "sent 1 handover" in answer(
        box, ["relay", "init", "--agent", "claude"], {"through the folder": "y"}
    )


def test_forgetting_reaches_the_users_other_autosaves_and_pruning_does_not(pair):
    laptop, desktop = pair.laptop, pair.desktop
    saved(laptop, "x", "rotate the zebra certificates")
    join("origin", laptop, desktop)
    with acting_as(desktop) as user:
        session = autosaves.Autosave("claude", "s1", "", user.project.root, workstream="x", useful=True)
        autosaves.store(user.project, session, time.time(), 0)
    saved(laptop, "x", "later")
    for command, left in ((("prune", "--keep", "1"), 1), (("forget", "x"), 0)):
        laptop.relay(*command, "--yes")
        synced(laptop)
        synced(desktop)
        assert len(list(desktop.data.glob("autosaves/*/*/*.json"))) == left


def test_wrong_targets_are_named(pair):
    for via, cause in [
        ("orign", "Its remotes: origin"),
        ("src", "inside the project"),
        (pair.remote, "git rep"),
    ]:
        assert cause in pair.laptop.relay("sync", "--via", via, "--yes", status=2).stderr


def test_a_runs_dead_ends_do_not_take_the_users_words_along_unseen(pair):
    join("origin", pair.laptop)
    saved(pair.laptop, "x", "t", "autosave", user_said=["my private words"])
    with acting_as(pair.laptop) as user:
        dead_ends.add(user.project, "x", ["A longer timeout"], Draft("a task"), Environment())
    assert "A longer timeout" in pair.laptop.relay("resume", "x").stdout
    synced(pair.laptop)
    assert b"my private words" not in shared_bytes(pair)


@pytest.mark.parametrize("way", ["sync", "import"])
def test_forgetting_reaches_the_run_logs_of_the_users_other_machines(pair, new_client, tmp_path, way):
    laptop, desktop = pair.laptop, pair.desktop
    claude = new_client("claude", desktop)
    desktop.relay("init", "--yes")
    desktop.handover("x", decisions=["the codename is zanzibar"])
    claude.model.script({"text": "Nothing to do in zanzibar."})
    desktop.relay("look into zanzibar")
    join("origin", desktop, laptop)
    assert desktop.files_holding("zanzibar", desktop.data / "runs")
    laptop.relay("forget", "x", "--yes")
    if way == "sync":
        synced(laptop)
        synced(desktop)
    else:
        laptop.handover("x")
        laptop.relay("export", "x", "-o", tmp_path / "x.relay")
        desktop.relay("import", tmp_path / "x.relay")
    assert desktop.files_holding("zanzibar", desktop.data, desktop.cwd) == []


@pytest.mark.parametrize("keeps_footer", [True, False])
def test_editing_a_handover_from_an_autosave_is_no_consent_to_send_it(pair, keeps_footer):
    laptop = pair.laptop
    join("origin", laptop)
    saved(laptop, "x", "a tpyo", "autosave", user_said=["my private words"])
    [path] = laptop.data.glob("sessions/*/x/latest-handover.md")
    for old, new in (("tpyo", "typo"), ("typo", "mended topic")):
        text = path.read_text().replace(old, new)
        path.write_text(text if keeps_footer else text.partition("<!-- relay")[0])
        synced(laptop)
    with acting_as(laptop) as user:
        dead_ends.add(user.project, "x", ["A longer timeout"], Draft("a task"), Environment())
    laptop.relay("handover", "x")
    synced(laptop)
    assert b"my private words" not in shared_bytes(pair)
    assert "quotes you" in laptop.relay("export", "x", "-o", laptop.folder / "x.md").stderr
    assert "my private words" in laptop.relay("sync", "--yes").stderr
    assert b"mended topic" in shared_bytes(pair)
