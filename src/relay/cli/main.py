"""The `relay` command: finds the subcommand, and turns every failure into a cause and a mend."""

import contextlib
import importlib
import io
import os
import sys
from typing import TYPE_CHECKING, NoReturn

import click

from relay import __version__
from relay.agents.clients import CLIENTS
from relay.cli import output
from relay.cli.catalogue import COMMANDS, GROUPS, SCANNING
from relay.errors import RelayError, UsageError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_TASK_FLAGS = ("--continue", "--interactive", "--agent", "--prefer", "--timeout", "--max-cost", "--wait")


def _record_yes(context: click.Context, _: click.Parameter, given: bool) -> None:
    if given:
        context.meta[output.YES] = True


def _accept_yes(command: click.Command) -> None:
    if not any("--yes" in parameter.opts for parameter in command.params):
        help_text = "Answer yes to every question."
        flags = ["--yes", "-y"]
        command.params.append(
            click.Option(flags, is_flag=True, expose_value=False, callback=_record_yes, help=help_text)
        )
    for inner in getattr(command, "commands", {}).values():
        _accept_yes(inner)


class _Relay(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        members = vars(importlib.import_module(f"relay.cli.{COMMANDS[cmd_name].module}")).values()
        command = next(each for each in members if isinstance(each, click.Command) and each.name == cmd_name)
        _accept_yes(command)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else ""
        if first == "help":
            args = [*args[1:], "--help"]
        elif first.partition("=")[0] in _TASK_FLAGS:
            args = ["run", *args]
        elif first.startswith("-") and len(first.split()) > 1:  # a task that begins with a dash
            args = ["run", *args[1:], "--", first]
        return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if ctx.resilient_parsing:  # completion
            with contextlib.suppress(UsageError):
                args = _with_command(args)
        else:
            args = _with_command(args)
            if args[0] in SCANNING and not set(ctx.help_option_names).intersection(args):
                from relay import leaks

                leaks.warm_up_in_background()
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{name:10}", entry.summary) for name, entry in commands.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        names = [name for name in COMMANDS if name.startswith(incomplete)]
        options = click.Command.shell_complete(self, ctx, incomplete)
        return [*(CompletionItem(name, help=COMMANDS[name].summary) for name in names), *options]


def _with_command(args: list[str]) -> list[str]:
    """A task is one argument of several words, so a mistyped command never starts an agent."""
    first, *rest = args
    if first in COMMANDS:
        return args
    if first.startswith("@") and len(first.split()) == 1:
        if first[1:] not in CLIENTS:
            raise UsageError(
                f"There is no agent {first}.", f"Use {' or '.join(f'@{name}' for name in CLIENTS)}."
            )
        return ["run", "--agent", first[1:], *rest]
    if len(first.split()) > 1:
        return ["run", *args]
    import difflib

    near = difflib.get_close_matches(first.lower(), [*COMMANDS, *(f"@{name}" for name in CLIENTS)], 2)
    hint = (
        f"Did you mean {' or '.join(f'`relay {name}`' for name in near)}? "
        if near
        else "`relay --help` lists them. "
    )
    raise UsageError(
        f"There is no command {first!r}.", f'{hint}A task goes in quotes: relay "fix the login test".'
    )


@click.group(
    cls=_Relay, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, message="relay %(version)s")
@click.pass_context
def relay(context: click.Context) -> None:
    """A memory for Claude Code and Codex CLI. On its own, shows where things stand.

    \b
    Examples:
      relay init                      set up this project
      relay resume fix-login          print a handover (in an agent: /resume fix-login)
      relay switch codex              go on with the current work in the other agent
      relay "add a --quiet flag"      give a task to an agent (@claude or @codex picks one)
      relay auto "fix the parser" --until "pytest passes"
    """
    if context.invoked_subcommand is None:
        from relay.cli.overview import show

        show()


_accept_yes(relay)


def run_cli(args: list[str]) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = relay.main(args, prog_name="relay", standalone_mode=False)
    except RelayError as error:
        _fail(error.cause, error.hint, error.exit_status)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        _fail("Interrupted.", "", 130)
    except OSError as error:
        place = f": {os.fsdecode(error.filename)}" if isinstance(error.filename, str | bytes) else ""
        _fail(f"{error.strerror or error}{place}", "", 1)
    sys.exit(status if isinstance(status, int) else 0)


def _fail(cause: str, hint: str, status: int) -> NoReturn:
    output.echo(output.styled("relay: ", "red", bold=True) + output.styled(cause), err=True)
    if hint:
        output.echo(output.styled(hint), err=True)
    sys.exit(status)
