"""Rows that a change takes out of table-driven tests.

Only what the syntax itself marks as a table counts. Any other list in a test is as likely to be input.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from relay.review import code
from relay.review.edit import Edit
from relay.review.findings import MAX_PER_FILE

# Each ends on the bracket that opens the table, or the arguments that hold it.
_OPENING = re.compile(
    rb"\.(?:parametrize|each)\(|@(?:Csv|Value)Source\(|(?:\]struct ?\{[^{}]*(?:\{\}[^{}]*)*\})\{"
)
_LISTS = ("list", "tuple", "array", "literal_value", "element_value_array_initializer")
# Rust and C# give each row an attribute of its own.
_ATTRIBUTES = re.compile(
    rb"(?m)(?:^[ \t]*+(?:#\[(?:test_)?case(?:::\w+)?|\[(?:InlineData|TestCase|DataRow))\(.*\n)+"
)
_MAX_TABLES = 2000


class Row(NamedTuple):
    line: int
    text: bytes

    @property
    def essence(self) -> bytes:
        return self.text.translate(None, b" \t\r\n'\",")


class Loss(NamedTuple):
    edit: Edit
    rows: list[Row]  # in the old version


def losses(suites: Sequence[Edit]) -> list[Loss]:
    """None if the tables have as many rows as before, all told: rows get reworded, and move."""
    if not any(edit.lines_removed and _has_tables(edit.before) for edit in suites):
        return []
    sides = [(edit, _tables(edit.old_path, edit.before), _tables(edit.path, edit.after)) for edit in suites]
    if sum(sum(map(len, old)) - sum(map(len, new)) for _, old, new in sides) <= 0:
        return []
    kept = {row.essence for _, _, new in sides for rows in new for row in rows}
    found = []
    for edit, old, new in sides:
        found += list(_shortened(edit, old, new, kept))[:MAX_PER_FILE]
    return found


def _shortened(edit: Edit, old: list[list[Row]], new: list[list[Row]], kept: set[bytes]) -> Iterator[Loss]:
    """Tables that lost rows and gained none. One that is gone or rewritten is a matter of whole tests."""
    remaining = [{row.essence for row in rows} for rows in new]
    known = [{row.essence for row in rows} for rows in old]
    altered = [each for each in remaining if each and each not in known]
    for rows, before in zip(old, known, strict=True):
        gone = [row for row in rows if row.essence not in kept]
        if gone and any(after < before for after in altered):
            yield Loss(edit, gone)


def _has_tables(data: bytes) -> bool:
    return bool(_OPENING.search(data) or _ATTRIBUTES.search(data))


def _tables(path: str, data: bytes) -> list[list[Row]]:
    parsed = code.tree(path, data) if _has_tables(data) else None
    if parsed is None:
        return []
    root, found = parsed.root_node, []
    for match in list(_OPENING.finditer(data))[:_MAX_TABLES]:
        bracket = root.descendant_for_byte_range(match.end() - 1, match.end())
        if (
            bracket
            and bracket.type in ("(", "{")
            and bracket.parent
            and (table := _table(root, bracket.parent))
        ):
            rows = (row for row in table.named_children if row.type != "comment" and not row.is_extra)
            found.append([Row(row.start_point[0] + 1, _without_comments(row)) for row in rows])
    for match in list(_ATTRIBUTES.finditer(data))[:_MAX_TABLES]:
        first = data.count(b"\n", 0, match.start()) + 1
        found.append([Row(line, text.strip()) for line, text in enumerate(match[0].splitlines(), first)])
    return found


def _table(root: Node, arguments: Node) -> Node | None:
    if arguments.type in _LISTS:
        return arguments
    given = [each for each in arguments.named_children if not each.is_extra]
    # pytest's first argument holds the names.
    argument = next(iter(given[arguments.type == "argument_list" :]), None)
    value = argument and (argument.child_by_field_name("value") or argument)
    if value and value.type == "identifier":
        value = _assigned(root, value.text)
    return value if value and value.type in _LISTS else None


def _assigned(root: Node, name: bytes | None) -> Node | None:
    """The value of a variable at the top of the file."""
    for statement in root.named_children:
        for node in (statement, *statement.named_children[:1]):
            target = node.child_by_field_name("left") or node.child_by_field_name("name")
            if target and target.text == name:
                return node.child_by_field_name("right") or node.child_by_field_name("value")
    return None


def _without_comments(row: Node) -> bytes:
    return re.sub(rb"(?m)(?:^|\s)(?:#|//) .*", b"", row.text or b"")
