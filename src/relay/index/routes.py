"""HTTP routes that a file declares. Prefixes count when the same file states them."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from tree_sitter import Node

from relay.index.symbol import Symbol
from relay.index.syntax import Parsed, text

# A route as it is found: its methods, its path, and the node that declares it.
_Route = tuple[list[str], str, Node]

MAX_PER_FILE = 2_000
_VERBS = "get|post|put|patch|delete|head|options"
# One whole literal: nothing is interpolated into it, or joined to its end.
_STRING = r"""r?(?P<quote>["'`])(?P<path>(?:(?!(?P=quote)|\$\{)[^\n]){0,500})(?P=quote)(?!\s*[+%.])"""
_DECORATOR = rf"@(?P<on>[\w.]+)\.(?P<verb>{_VERBS}|route|api_route|websocket)\(\s*(?:\w+=)?{_STRING}"
_DJANGO = rf"(?<![\w.])(?:path|re_path|url)\(\s*{_STRING}\s*,"
_EXPRESS = (
    rf"\.(?P<verb>{_VERBS}|all|route)(?:<[^()]{{0,200}}>)?\(\s*(?P<list>\[\s*)?{_STRING}"
    r"(?(list)[^\]]{0,500}\])\s*(?P<next>[,)])"
)
_GO = (
    rf"\.(?P<verb>{_VERBS.upper()}|{_VERBS.title()}|Any|Handle|HandleFunc|Group)\(\s*"
    rf'(?:(?:"|http\.Method)(?P<method>(?i:{_VERBS}))"?,\s*)?{_STRING}'
    r'\s*(?:,(?!\s*")|(?=\)))'  # a second string is the content type of a client's request
)
_ARGUMENTS = rb"(?:[^()]|\((?:[^()]|\([^()]*\))*\)){0,500}?"
_PREFIX = _ARGUMENTS + rb"""prefix *= *["']([^"'\n]*)"""
_PYTHON_PREFIX = rb"(?m)^[ \t]*(\w+)(?::[^=\n]*)? *= *[\w.]+\(" + _PREFIX
_PYTHON_MOUNT = rb"\.(include_router|register_blueprint)\(\s*(\w+)\s*," + _PREFIX
_EXPRESS_MOUNT = rb"""\.(?:use|route)\(\s*["'`](/[^"'`\n]*)["'`]%s,\s*(\w+)[\s,]*\)""" % _ARGUMENTS
_SPRING = r"@(?P<verb>Get|Post|Put|Patch|Delete|Request)Mapping\b"
_HTTP_CLIENT = re.compile(r"axios|http|client|request|agent|fetch|\bky\b|\bcy\b|\$", re.IGNORECASE)
_NEXT_FILE = re.compile(r"(?:src/)?(?:app/(?P<app>(?:.+/)?)(?P<role>page|route)|pages/(?P<page>.+))\.[jt]sx?")
_RESOURCE_ACTIONS = (
    *(("index", "GET", ""), ("create", "POST", ""), ("new", "GET", "new"), ("show", "GET", ":id")),
    *(("edit", "GET", ":id/edit"), ("update", "PATCH", ":id"), ("update", "PUT", ":id")),
    ("destroy", "DELETE", ":id"),
)


def find(parsed: Parsed, data: bytes) -> list[Symbol]:
    finder = _FINDERS.get(parsed.language)
    found = (
        Symbol(f"{method} {path}", "route", node.start_point[0] + 1, node.end_point[0] + 1)
        for methods, path, node in (finder(parsed, data) if finder else ())
        for method in methods
    )
    return list(islice(found, MAX_PER_FILE))


def of_next_file(path_in_app: str, symbols: list[Symbol]) -> list[Symbol]:
    """The routes that Next.js makes of a file, given its path inside the application."""
    match = _NEXT_FILE.fullmatch(path_in_app)
    if not match:
        return []
    segments = (match["page"] or match["app"]).split("/")
    if any(segment.startswith("_") for segment in segments):
        return []
    if match["page"] and segments[-1] == "index":
        segments.pop()
    url = _join(*(segment for segment in segments if not segment.startswith(("(", "@"))))
    if match["role"] == "route":
        handlers = [s for s in symbols if s.name in _VERBS.upper().split("|")]
        if handlers:
            return [Symbol(f"{s.name} {url}", "route", s.line, s.end_line) for s in handlers]
    method = "ANY" if match["role"] == "route" or segments[:1] == ["api"] else "GET"
    return [Symbol(f"{method} {url}", "route", 1, 1)]


def _python(parsed: Parsed, data: bytes) -> Iterator[_Route]:
    prefixes: dict[bytes, bytes] = {}
    if b"prefix" in data:
        prefixes = dict(re.findall(_PYTHON_PREFIX, data))
        own = dict(prefixes)
        for how, router, prefix in re.findall(_PYTHON_MOUNT, data):
            # FastAPI puts it before the router's own; Flask uses it instead.
            prefixes[router] = prefix + (own.get(router, b"") if how == b"include_router" else b"")
    for match, node in _in_code(_DECORATOR, parsed, data):
        if match["path"][:1] not in (b"", b"/"):
            continue
        listed = re.search(r"methods\s*=\s*[\[({](.*?)[\])}]", text(node), re.DOTALL)
        default = {"route": "GET", "api_route": "GET"}.get(_group(match, "verb"), _group(match, "verb"))
        methods = re.findall(r"\w+", (listed[1] if listed else default).upper())
        yield methods, _join(_prefix(prefixes, match["on"]), _group(match, "path")), node
    if b"urlpatterns" in data:
        for match, node in _in_code(_DJANGO, parsed, data):
            outer = [re.match(_DJANGO, text(call)) for call in _ancestors(node, "call")]
            parts = [m["path"] for m in reversed(outer) if m] + [_group(match, "path")]
            yield ["ANY"], "/" + "".join(part.lstrip("^").removesuffix("$") for part in parts), node


def _express(parsed: Parsed, data: bytes) -> Iterator[_Route]:
    mounts = {router: path for path, router in re.findall(_EXPRESS_MOUNT, data)}
    for match, node in _in_code(_EXPRESS, parsed, data):
        receiver, call = node.child_by_field_name("object"), node.parent
        given = call.child_by_field_name("arguments") if call else None  # none, where the grammar went astray
        arguments = [each for each in given.named_children if not each.is_extra] if given else []
        if not (receiver and call and arguments and match["path"].startswith((b"/", b"*"))):
            continue
        listed = arguments[0].named_children if match["list"] else []
        stated = [text(each)[1:-1] for each in listed if each.type == "string"] or [_group(match, "path")]
        paths = [_join(_prefix(mounts, receiver.text), path) for path in stated]
        if match["verb"] == b"route":
            while call and call.parent and (verb := call.parent.child_by_field_name("property")):
                yield from (([_method(text(verb))], path, verb) for path in paths)
                call = call.parent.parent
        elif match["next"] == b"," and _takes_handler(call, receiver, arguments[-1]):
            yield from (([_method(_group(match, "verb"))], path, node.children[-1]) for path in paths)


def _takes_handler(call: Node, receiver: Node, last: Node) -> bool:
    """Tell `app.post("/x", handler)` from a client's `api.post("/x", body)`."""
    name = text(receiver)[:80]
    owner = name.partition(".")[0]
    is_client = _HTTP_CLIENT.search(owner) and not re.fullmatch(r"(?i)\w+(?:router|routes|server)", owner)
    if is_client or last.type == "object":
        return False
    is_router = re.search(r"app|route|server|fastify|^r$", name, re.IGNORECASE)
    is_statement = call.parent is not None and call.parent.type == "expression_statement"
    return bool(is_router) or "function" in last.type or is_statement


def _go(parsed: Parsed, data: bytes) -> Iterator[_Route]:
    groups: dict[str, str] = {}
    for match, node in _in_code(_GO, parsed, data):
        stated, _, path = _group(match, "path").rpartition(" ")
        receiver = node.child_by_field_name("operand")
        if not receiver or not (path.startswith("/") or match["verb"].isupper() or match["verb"] == b"Group"):
            continue
        path = _join(groups.get(text(receiver), ""), path)
        if match["verb"] != b"Group":
            if match[0].endswith(b","):  # with no handler, it is a client's request
                yield [stated or _method(_group(match, "method" if match["method"] else "verb"))], path, node
        elif node.parent:
            name = re.search(rb"([\w.]+)\s*:?=\s*$", data[max(0, node.start_byte - 80) : node.start_byte])
            groups[name[1].decode() if name else text(node.parent)] = path


def _spring(parsed: Parsed, data: bytes) -> Iterator[_Route]:
    prefixes: dict[int, list[str]] = {}
    for match, node in _in_code(_SPRING, parsed, data):
        owner = node.parent and node.parent.parent
        if not owner:
            continue
        stated = _spring_values(node, "value", "path")
        paths = [text(each)[1:-1] for each in stated if each.type == "string_literal"] if stated else [""]
        if owner.type != "method_declaration":
            prefixes[owner.id] = paths or [""]
            continue
        verbs = [text(each).rpartition(".")[2] for each in _spring_values(node, "method")]
        methods = [_method(verb) for verb in verbs or [_group(match, "verb")]]
        holder = owner.parent and owner.parent.parent
        for prefix in prefixes.get(holder.id if holder else 0, [""]):
            yield from ((methods, _join(prefix, path), node) for path in paths)


def _spring_values(annotation: Node, *keys: str) -> list[Node]:
    arguments = annotation.child_by_field_name("arguments")
    for argument in arguments.named_children if arguments else ():
        key, value = argument.child_by_field_name("key"), argument.child_by_field_name("value") or argument
        if (text(key) if key else "value") in keys and not argument.is_extra:
            return value.named_children if value.type == "element_value_array_initializer" else [value]
    return []


def _rails(parsed: Parsed, data: bytes) -> Iterator[_Route]:
    if b"routes.draw" not in data:
        return
    # Each entry: a node, and the path there for plain, member and collection routes.
    pending = [(parsed.tree.root_node, {"": ""})]
    while pending:
        node, paths = pending.pop()
        method = node.child_by_field_name("method") if node.type == "call" else None
        if method and text(method) == "concern":  # its routes lie wherever it is used
            continue
        if method and not node.child_by_field_name("receiver"):
            routes, paths = _rails_call(text(method), node, paths)
            yield from routes
        pending += [(child, paths) for child in reversed(node.named_children)]


def _rails_call(verb: str, node: Node, paths: dict[str, str]) -> tuple[list[_Route], dict[str, str]]:
    """The routes of one call in routes.rb, and the paths that hold inside its block."""
    argument_list = node.child_by_field_name("arguments")
    arguments = text(argument_list).strip("()") if argument_list else ""
    first = re.match(r"""\s*(?::(\w+)(?!\w|\s*=>)|["'](.*?)["'])""", arguments)
    name = first[first.lastindex or 0] if first else ""

    def option(key: str, *default: str) -> list[str]:
        value = re.search(rf"\b{key}(?::|\s*=>)\s*(?:%[iw])?(\[.*?\]|\(.*?\)|[^,]+)", arguments, re.DOTALL)
        if value and value[1][0] in "\"'":
            return [value[1].strip()[1:-1]]
        return re.findall(r"\w+", value[1]) if value else list(default)

    base = paths.get("".join(option("on")), paths[""])
    here = _join(base, *option("path", name))
    if verb in ("resources", "resource"):
        many, key = verb == "resources", "".join(option("param", "id"))
        several = re.match(r"\s*:\w+((?:,\s*:\w+\b(?!\s*=>))*)", arguments)
        others = [_join(base, each) for each in re.findall(r"\w+", several[1] if several else "")]
        singular = re.sub(r"(?:(?<=ss|ch|sh)|(?<=x)|(?<=tus))es$|s$", "", re.sub(r"ies$", "y", name))
        routes: list[_Route] = [
            ([method], _join(each, tail.replace(":id", f":{key}" if many else "").lstrip("/")), node)
            for each in (here, *others)
            for action, method, tail in _RESOURCE_ACTIONS
            if action in option("only", action) and action not in option("except")
            if many or action != "index"
        ]
        nested, member = (f"{here}/:{singular}_{key}", f"{here}/:{key}") if many else (here, here)
        return routes if first else [], {"": nested, "member": member, "collection": here}
    if verb == "root":
        return [(["GET"], _join(paths[""]), node)], paths
    if (verb == "match" or verb in _VERBS.split("|")) and first and "#{" not in here:
        return [([_method(method) for method in option("via", verb)], here, node)], paths
    if verb in ("namespace", "scope", "member", "collection"):
        return [], {"": paths.get(verb, here)}
    return [], paths


def _in_code(pattern: str, parsed: Parsed, data: bytes) -> Iterator[tuple[re.Match[bytes], Node]]:
    """Matches outside comments and strings, each with the node around its opening words."""
    for match in islice(re.finditer(pattern.encode(), data), MAX_PER_FILE):
        end = match.end("verb") if "verb" in match.re.groupindex else match.end("path")
        node = parsed.tree.root_node.named_descendant_for_byte_range(match.start(), end)
        if node and not re.search("comment|string|jsx_text", node.type):
            yield match, node


def _ancestors(node: Node, node_type: str) -> Iterator[Node]:
    outer = node.parent
    while outer:
        if outer.type == node_type:
            yield outer
        outer = outer.parent


def _group(match: re.Match[bytes], group: str) -> str:
    return match[group].decode(errors="replace")


def _prefix(prefixes: dict[bytes, bytes], router: bytes | None) -> str:
    return prefixes.get(router or b"", b"").decode(errors="replace")


def _method(verb: str) -> str:
    return verb.upper() if verb.lower() in _VERBS.split("|") else "ANY"


def _join(*parts: str) -> str:
    return re.sub("/+", "/", "/" + "/".join(part for part in parts if part))


_FINDERS: dict[str, Callable[[Parsed, bytes], Iterator[_Route]]] = {
    "python": _python,
    "javascript": _express,
    "typescript": _express,
    "tsx": _express,
    "go": _go,
    "java": _spring,
    "ruby": _rails,
}
