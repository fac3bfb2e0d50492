"""Printing and asking. Results go to stdout; progress, warnings and questions to stderr."""

import json
import os
import sys
from collections.abc import Sequence

import click

from relay.text import one_line, printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_FEWEST_COLUMNS = 24
YES = "relay.yes"  # in the context's `meta`; every command gets the flag from cli.main


def styled(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    """Safe to print, and coloured where that is wanted. Join the pieces and pass them to `echo`."""
    text = printable(text)
    if os.environ.get("NO_COLOR") or not (colour or bold or dim):
        return text
    return click.style(text, fg=colour, bold=bold or None, dim=dim or None)


def echo(styled_text: str = "", *, err: bool = False) -> None:
    """For text that went through `styled`. Colour is dropped in a pipe."""
    click.echo(styled_text, err=err)


def say(text: str = "", colour: str | None = None, *, bold: bool = False, dim: bool = False) -> None:
    echo(styled(text, colour, bold=bold, dim=dim))


def note(text: str) -> None:
    echo(styled(text, dim=True), err=True)


def warn(text: str) -> None:
    echo(styled(text, "yellow"), err=True)


def print_json(value: object) -> None:
    """NamedTuples print as objects."""
    click.echo(json.dumps(_plain(value), indent=2 if sys.stdout.isatty() else None))


def table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    """Aligned columns, one row a line. In a terminal, rows are cut to its width; in a pipe, never."""
    cells = [[printable(one_line(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    room = columns()
    lines = [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells]
    start = len(indent) + sum(widths[:-1]) + 2 * len(widths[:-1])
    if start > room - _FEWEST_COLUMNS:  # the last cell says the most, so it gets a line of its own
        parts = (part for line in lines for part in (line[:start].rstrip(), f"{indent}  {line[start:]}"))
        lines = list(filter(str.strip, parts))
    if lines:
        echo("\n".join(line if len(line) <= room else line[: room - 1] + "…" for line in lines))


def wrapped(line: str, indent: int) -> list[str]:
    """Broken between words, to fit a terminal from column `indent` on."""
    width = max(columns() - indent, _FEWEST_COLUMNS)
    if len(line) <= width:
        return [line]
    import textwrap  # late: few lines need it

    return textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False)


def columns() -> int:
    """How wide a line may be; in a pipe, there is no limit."""
    if not sys.stdout.isatty():
        return sys.maxsize
    import shutil  # late: it brings three compressors, and an agent's pipe has no width

    return shutil.get_terminal_size().columns


def said_yes() -> bool:
    return bool(click.get_current_context().meta.get(YES))


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def confirm(question: str, *, default: bool = False) -> bool:
    """`--yes` answers yes. With no terminal and no `--yes`, the answer is no."""
    if said_yes():
        return True
    if not has_terminal():
        note(f"{question} No: there is no terminal to ask on. Pass --yes to agree.")
        return False
    return click.confirm(printable(question), default=default, err=True)


def pick(question: str, number_of_choices: int) -> int | None:
    """The index that the user picks from a list numbered from 1. `--yes` never picks."""
    if not has_terminal():
        return None
    number: int = click.prompt(
        f"{question} (0 for none)", type=click.IntRange(0, number_of_choices), err=True
    )
    return number - 1 if number else None


def _plain(value: object) -> object:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: inner if isinstance(inner, str) else _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    return value
