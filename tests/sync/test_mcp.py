import json
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from relay.handovers import inbox
from relay.memory.handover import Draft
from tests.autosave import scripted
from tests.sync.machines import TOKEN

CALLS = [
    ("save_handover", {"name": "fix-ack", "topic": "Acks get lost", "next_steps": ["Retry in send_ack"]}),
    ("remember", {"fact": "staging needs the VPN"}),
    ("list_handovers", {}),
    ("resume", {"name": "fix-ack"}),
    ("search", {"words": "vpn"}),
    ("locate", {"task": "send_ack is slow"}),
    ("context", {"task": "send_ack is slow"}),
]
ANSWERS = ["Saved fix-ack", "Remembered as", "latest-handover.md", "Retry in send_ack", "needs the VPN"]
ANSWERS += ["queueing.py", "Likely files"]


def test_a_real_client_calls_every_tool(client):
    box = client.box
    box.repo(files={"queueing.py": "def send_ack():\n    pass\n"})
    box.run(client.name, "mcp", "add", "relay", "--", box.bin / "relay", "mcp")
    if client.name == "claude":
        steps = [{"tool": f"mcp__relay__{tool}", "input": arguments} for tool, arguments in CALLS]
        flags = ["--allowedTools", "mcp__relay"]
    else:
        steps = [
            {"js": f"text(await tools.mcp__relay__{tool}({json.dumps(given)}));"} for tool, given in CALLS
        ]
        flags = []
        client.configure("required = true")  # in relay's table, which is last: wait for it to start
    client.model.script(*steps, {"text": "done"})
    client.ask("go", *flags)

    for number, expected in enumerate(ANSWERS):
        before, after = client.model.seen(number), client.model.seen(number + 1)
        assert after.count(expected) > before.count(expected), (CALLS[number], after[-2000:])
    assert [entry["topic"] for entry in box.json("handovers")] == ["Acks get lost"]
    assert list(box.data.glob("live/*.workstream"))


def test_mistakes_are_tool_errors_and_secrets_are_masked(box):
    root = box.repo()
    box.write({"settings.py": f"KEY = '{TOKEN}'\n"})
    arguments = ["mcp", "--project", str(root)]
    server = StdioServerParameters(
        command=str(box.bin / "relay"), args=arguments, env=box.env, cwd=box.folder
    )

    async def session():
        async with Client(server) as client:

            async def call(tool, **given):
                result = await client.call_tool(tool, given)
                return result.is_error, result.content[0].text

            failed, text = await call("save_handover", name="../x", topic="t")
            assert failed and "cannot be a workstream's name" in text
            failed, text = await call("save_handover", name="x", topic="t" * 1_100_000)
            assert failed and "over 1 MB" in text
            failed, text = await call("save_handover", name="fix", topic=TOKEN, with_changes=True)
            assert not failed and "NOT captured" in text and "settings.py, line 1" in text
            assert "Ask the user" in (await call("resume", name="f"))[1]
            assert "Nearest: fix" in (await call("resume", name="fox"))[1]
            assert "[masked]" in (await call("context"))[1]

    anyio.run(session)
    assert not box.files_holding(TOKEN)


def test_the_tools_see_what_the_commands_see(inside, monkeypatch):
    box = inside
    monkeypatch.chdir(box.repo())
    box.relay("init", "--yes")
    server = StdioServerParameters(command=str(box.bin / "relay"), args=["mcp"], env=box.env, cwd=box.cwd)

    async def session():
        async with Client(server) as client:

            async def call(tool, **given):
                return (await client.call_tool(tool, given)).content[0].text

            await call("save_handover", name="x", topic="A tpyo", other="Staging is slow on Mondays")
            assert "slow on Mondays" in await call("resume", name="x")
            latest = Path(json.loads(await call("list_handovers"))[0]["path"])
            latest.write_text(latest.read_text().replace("tpyo", "typo"))
            assert "A typo" in await call("list_handovers")
            # No hook fires on a usage limit, which is when people turn to another agent.
            for task, tool, given in (("Mend dates", "context", {}), ("Mend times", "resume", {"name": "x"})):
                scripted.Claude(box).say(task).edit("dates.py", task).hit_limit()
                assert task in await call(tool, **given)
            inbox.put("y", Draft("Saved in a sandbox"), "written", {}, None)
            assert "Saved in a sandbox" in await call("list_handovers")

    anyio.run(session)


def test_a_task_is_briefed_on_the_workstream_that_the_session_resumed(box):
    box.repo()
    for name in ("dates", "times"):
        box.handover(name, next_steps=[f"Parse the {name}"])
    server = StdioServerParameters(command=str(box.bin / "relay"), args=["mcp"], env=box.env, cwd=box.cwd)

    async def session():
        async with Client(server) as client:
            await client.call_tool("resume", {"name": "dates"}, meta={"threadId": "t1"})
            briefed = await client.call_tool("context", {"task": "go on"}, meta={"threadId": "t1"})
            assert "Parse the dates" in briefed.content[0].text

    anyio.run(session)
