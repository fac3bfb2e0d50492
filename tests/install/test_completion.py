import pytest

from relay.cli.catalogue import COMMANDS
from tests.install.terminal import answer

BASH = """
eval "$(relay completion bash)"
COMP_WORDS=(relay "$@") COMP_CWORD=$#
_relay_completion relay
echo "${COMPREPLY[@]}"
"""


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        (["hand"], "handover handovers"),
        (["resume", "fix"], "fix-ack"),
        (["switch", "codex", "fix"], "fix-ack"),
        (["status", "fix"], "fix-ack"),
        (["track", "fix"], "fix-ack"),
        (["@codex", "--max-c"], "--max-cost"),
        (["config", "get", "sync.a"], "sync.auto"),
    ],
)
def test_bash_completes(box, typed, offered):
    box.repo()
    box.handover("fix-ack")
    assert box.run("bash", "-c", BASH, "bash", *typed).stdout.strip() == offered


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("resume fix", "fix-ack"),
        ("resum", f"resume\t{COMMANDS['resume'].summary}"),
        ('"fix the parser" --prefer co', "codex"),
        ("import notes/a,", "notes/a,b.md"),
        ("export fix-ack -o notes/", "notes/a,b.md"),
        ("track x --dir no", "notes/\tDirectory"),
        ("sync --via no", "notes/\tDirectory"),
        ("init --link no", "notes/\tDirectory"),
    ],
)
def test_fish_completes(box, need, typed, offered):
    need("fish")
    box.repo(files={"notes/a,b.md": ""})
    box.handover("fix-ack")
    script = "relay completion fish | source; complete -C $argv[1]"
    assert box.run("fish", "-c", script, f"relay {typed}").stdout.strip() == offered


def test_zsh_completes(box, need):
    need("zsh")
    box.repo()
    box.handover("fix-ack", next_steps=["Raise the time limit"])
    start = 'autoload -U compinit; compinit -u; eval "$(relay completion zsh)"; PS1="ready> "\n'
    (box.home / ".zshrc").write_text(start)
    assert "Raise the time limit" in answer(box, ["zsh"], {"ready> ": "relay resu\tfix\t; exit"})
