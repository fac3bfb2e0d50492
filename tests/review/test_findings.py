import json

import pytest

from relay.errors import RelayError
from tests.review.samples import CONFLICT, KEY_BODY, PRIVATE_KEY, TOKEN, noise

START = {"README.md": "# app\n"}


def package(**dependencies):
    return json.dumps({"name": "app", "dependencies": dependencies}, indent=2)


def crate(wanted, locked=None):
    lock = {"Cargo.lock": f'name = "Inflector"\nversion = "{locked}"\n'} if locked else {}
    return {"Cargo.toml": f"[dependencies]\nInflector = {wanted}\n", **lock}


CASES = {
    "token": ({"a.py": "x = 1\n"}, {"a.py": f"x = 1\ny = '{TOKEN}'\n"}, "block secret a.py:2"),
    "token with CRLF": (START, {"a.txt": f"\ufeffx\r\n{TOKEN}\r\n"}, "block secret a.txt:2"),
    "token in UTF-16": (START, {"a.ps1": f"x\n{TOKEN}\n".encode("utf-16")}, "block secret a.ps1:2"),
    "key between old lines": (
        {"k.txt": PRIVATE_KEY},
        {"k.txt": PRIVATE_KEY.replace(KEY_BODY, KEY_BODY[::-1])},
        "block secret k.txt:1",
    ),
    "random password": (START, {"s.py": f"DB_PASSWORD = '{noise(24)}'\n"}, "block secret s.py:1"),
    "database URL": (
        START,
        {"s.yml": f"url: mysql://a:{noise(11)}9@db.corp.net/x\n"},
        "block secret s.yml:1",
    ),
    "punctuation": (START, {"s.py": f"SECRET_KEY = 'k$!{noise(30)}'\n"}, "block secret s.py:1"),
    "short password": (START, {"s.py": "DB_PASSWORD = 'tr0ub4dor'\n"}, "warn possible-secret s.py:1"),
    "env file": (START, {"web/.env.local": "A=1\n"}, "block key-file web/.env.local:1"),
    "key store": (START, {"a.p12": b"\0\1"}, "block key-file a.p12:1"),
    "conflict": ({"a.py": "x = 1\n"}, {"a.py": f"x = 1\n{CONFLICT}"}, "block conflict-marker a.py:2"),
    "binary": (START, {"a.bin": bytes(6_000_000)}, "block large-file a.bin:1"),
    "python": ({"a.py": "x = 1\ny = f(2)\n"}, {"a.py": "x = 1\ny = f(2\n"}, "block syntax-error a.py:2"),
    "indentation": ({"a.py": "x = 1\ny = 2\n"}, {"a.py": "x = 1\n  y = 2\n"}, "block syntax-error a.py:2"),
    "typescript": (
        {"a.ts": "let a = 1;\n"},
        {"a.ts": "let a = 1;\nlet b = ;\n"},
        "block syntax-error a.ts:2",
    ),
    "c": ({"a.c": "int f() {\n  g();\n}\n"}, {"a.c": "int f() {\n  g(;\n}\n"}, "block syntax-error a.c:2"),
    "json": ({"a.json": "[\n1]"}, {"a.json": "[\n1,,]"}, "block syntax-error a.json:2"),
    "toml": ({"a.toml": "a = 1\n"}, {"a.toml": "a = 1\nb =\n"}, "block syntax-error a.toml:2"),
    "new broken file": (START, {"a.py": "def f(:\n"}, "warn syntax-error a.py:1"),
    "breakpoint": ({"a.py": "x = 1\n"}, {"a.py": "x = 1\nbreakpoint()\n"}, "warn debugger a.py:2"),
    "debugger": (START, {"a.js": "f();\r\ndebugger\r\n"}, "warn debugger a.js:2"),
    "drop": (
        START,
        {"migrations/2.sql": "-- x\ndrop table a;\n"},
        "warn destructive-migration migrations/2.sql:2",
    ),
    "alembic": (
        START,
        {"alembic/2.py": "def upgrade():\n    op.drop_column()\ndef downgrade():\n    op.drop_table()\n"},
        "warn destructive-migration alembic/2.py:2",
    ),
    "npm lock": (
        {"package.json": package(a="1"), "package-lock.json": "{}"},
        {"package.json": package(a="1", b="2")},
        "warn stale-lock package.json:5",
    ),
    "uv lock": (
        {"pyproject.toml": '[project]\ndependencies = ["a"]\n', "uv.lock": "a"},
        {"pyproject.toml": '\ufeff[project]\r\ndependencies = ["a>=2"]\r\n'},
        "warn stale-lock pyproject.toml:2",
    ),
    "workspace lock": (
        {"c/Cargo.toml": '[dependencies]\nserde = "1"\n', "Cargo.lock": 'name = "serde"'},
        {"c/Cargo.toml": '[dependencies]\nserde = "1"\nrand = "1"\n'},
        "warn stale-lock c/Cargo.toml:3",
    ),
    "Bun's binary lock": (
        {"package.json": package(a="1"), "bun.lockb": b"\0a"},
        {"package.json": package(a="2")},
        "warn stale-lock package.json:4",
    ),
    "an override": (
        {"package.json": "{}", "yarn.lock": "a"},
        {"package.json": '{"resolutions": {"a": "2"}}'},
        "warn stale-lock package.json:1",
    ),
    "a crate's tag": (
        crate('{ git = "u", tag = "v1" }', "1.0.0"),
        crate('{ git = "u", tag = "v2" }'),
        "warn stale-lock Cargo.toml:2",
    ),
    "an older crate": (crate('"0.12"', "0.12.2"), crate('"0.1"'), "warn stale-lock Cargo.toml:2"),
    "a newer crate": (crate('"1.2"', "1.4.2"), crate('"1.10"'), "warn stale-lock Cargo.toml:2"),
    "a pinned crate": (crate('"1.2"', "1.4.2"), crate('"~1.2"'), "warn stale-lock Cargo.toml:2"),
    "go.sum": (
        {"go.mod": "module m\nrequire a.io/b v1.0.0\n", "go.sum": "a.io/b v1.0.0 h1:x\n"},
        {"go.mod": "module m\nrequire a.io/b v1.1.0\n"},
        "warn stale-lock go.mod:2",
    ),
}
HARMLESS = {
    "a parameter gains a default": (
        {"a.py": "def f(x):\n    pass\n", "b.py": "from a import f\n"},
        {"a.py": "def f(x=1):\n    pass\n"},
    ),
    "Blueprint": (START, {"a.py": "bp = Blueprint('a', __name__)\n"}),
    "password in a comment": (START, {"a.py": "# check the password: never log it\n"}),
    "AUTHORS": ({"AUTHORS": "Test User\n"}, {"AUTHORS": "Test User\nOther User\n"}),
    "stand-ins": (START, {".env.example": "API_KEY=your-key-here\nURL=postgres://a:pass1234@localhost/a\n"}),
    "names": (START, {"a.js": "token = theOAuth2V3AccessToken\nconst TOKEN = 'useAuthTokenForApiCall'\n"}),
    "a certificate": (START, {"a.pem": PRIVATE_KEY.replace("PRIVATE KEY", "CERTIFICATE")}),
    "an old secret moves": ({"a.txt": f"{TOKEN}\nx\ny\n"}, {"a.txt": f"x\ny\n{TOKEN}\n"}),
    "a secret is removed": ({".env": f"A={TOKEN}\n"}, {".env": None}),
    "a marked line": (START, {"a.py": f"x = '{TOKEN}'  # relay:allow\n"}),
    "a heading's underline": (START, {"a.rst": "Changes\n=======\n"}),
    "already broken": ({"a.py": "print 1\n"}, {"a.py": "print 2\n"}),
    "newer Python": ({"a.py": "x = 1\n"}, {"a.py": "type X = int\ndef f[T](x: T): ...\n"}),
    "tsconfig comments": ({"tsconfig.json": "{}"}, {"tsconfig.json": "// x\n{}"}),
    "debugger in a string": (START, {"a.py": "x = 'breakpoint()'\n# breakpoint()\n"}),
    "a down migration": (START, {"migrations/2.down.sql": "DROP TABLE a;\n"}),
    "a version bump": (
        {"package.json": package(a="1"), "yarn.lock": "a"},
        {"package.json": package(a="1").replace("app", "shop")},
    ),
    "lock updated": (
        {"package.json": package(), "yarn.lock": ""},
        {"package.json": package(a="1"), "yarn.lock": "a"},
    ),
    "a crate's lock still fits": (crate('"1.0"', "1.4.2"), crate('"1.2"')),
    "a Gemfile is tidied": (
        {"Gemfile": 'gem "a",    "~> 1"\n', "Gemfile.lock": "a"},
        {"Gemfile": "gem 'a', '~> 1'\n"},
    ),
    "Go modules that need no sum": (
        {"go.mod": "module m\n", "go.sum": "a"},
        {"go.mod": "module m\nrequire a.io/b v0.0.0\nreplace a.io/b => ./b\nexclude (\n\ta.io/c v1.0.0\n)\n"},
    ),
    "an odd manifest": ({"pyproject.toml": "tool = 1\n", "uv.lock": "a"}, {"pyproject.toml": "tool = 2\n"}),
}


@pytest.mark.parametrize("case", CASES)
def test_a_fault_is_found_at_its_line(flagged, case):
    before, after, expected = CASES[case]
    assert flagged(before, after) == [expected]


@pytest.mark.parametrize("case", HARMLESS)
def test_an_ordinary_change_is_not_flagged(flagged, case):
    assert flagged(*HARMLESS[case]) == []


@pytest.mark.parametrize(
    ("rule", "left"),
    [("debugger", []), ("debugger:tools/**", ["a.py"]), ("tools/", ["a.py"]), ("**/a.py", ["tools/x/b.py"])],
)
def test_a_project_silences_findings(reviewed, rule, left):
    edits = dict.fromkeys(["a.py", "tools/x/b.py"], "breakpoint()\n")
    report = reviewed({"relay.toml": f"[review]\nignore = ['{rule}']\n"}, edits)
    assert [finding.path for finding in report.findings] == left


def test_a_mistyped_kind_is_an_error(reviewed):
    with pytest.raises(RelayError, match="'debuger', which is no kind"):
        reviewed({"relay.toml": "[review]\nignore = ['debuger']\n"}, {"a.txt": "x"})
