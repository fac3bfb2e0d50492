import time
from unittest.mock import ANY

import pytest

from relay import project
from relay.index import task
from relay.index.locate import locate
from relay.index.mentions import resolve

SHOP = {
    "shop/__init__.py": "",
    "shop/cart.py": (
        "class Cart:\n    def add_item(self, item):\n        self.items.append(item)\n\n"
        "    def total(self):\n        return sum(item.price for item in self.items)\n"
    ),
    "shop/download.py": (
        "MAX_ATTEMPTS = 3\n\ndef fetch(url):\n    return requests_session.get(url)\n\n"
        "def retry_download(url):\n    '''Retry a failed download after a timeout.'''\n"
    ),
    "shop/decoder.py": "def decode(text): ...\n",
    "shop/config.py": "def load(): ...\n",
    "shop/mail.py": "def send(message): ...\n",
    "tests/test_download.py": "def test_gives_up(): ...\n",
    "tests/test_cart.py": "def test_total(): ...\n",
    "docs/network.md": "# Network\nA download is retried three times. See old_function.\n",
    "deploy.yml": "replicas: 3\n",
}


@pytest.fixture
def shop(inside):
    inside.repo(files=SHOP)
    return project.find(str(inside.cwd))


def test_source_tests_and_docs_are_ranked_apart(inside, shop):
    found = inside.json("locate", "retry failed downloads with a longer timeout")
    best = found["files"][0]
    assert (best["path"], best["symbols"][0]["name"], best["symbols"][0]["line"]) == (
        "shop/download.py",
        "retry_download",
        6,
    )
    assert "path has downloads" in best["why"]
    assert [found[name][0]["path"] for name in ("tests", "docs")] == [
        "tests/test_download.py",
        "docs/network.md",
    ]
    assert len(inside.json("locate", "def", "-n", "2")["files"]) == 2


def test_a_file_with_a_one_letter_name_is_found_by_it(inside, shop):
    inside.write({f"languages/{name}.py": "def install(): ...\n" for name in ("a", "go", "r", "s")})
    best = locate(shop, "a user's install of R fails").files[0]
    assert (best.path, best.why.partition(";")[0]) == ("languages/r.py", "path has R")


@pytest.mark.parametrize(
    "trace",
    [
        'File "/srv/shop/mail.py", line 1, in send\nFile "/srv/shop/cart.py", line 6, in x\n'
        'File "/usr/lib/python3.11/json/decoder.py", line 1, in y\nTypeError: bad operand',
        "Error: boom\n    at x (C:\\work\\shop\\cart.py:6:12)\n    at send (C:\\work\\shop\\mail.py:1:1)",
    ],
)
def test_a_traceback_points_at_its_innermost_frame_in_the_project(shop, trace):
    first, second, *_ = locate(shop, f"It crashes:\n{trace}").files
    assert (first.path, first.symbols[0].qualified_name, second.path) == (
        "shop/cart.py",
        "Cart.total",
        "shop/mail.py",
    )
    assert "line 6" in first.why


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("retry the download from shop/mail.py", "shop/mail.py"),
        ("look at @shop/config.py.", "shop/config.py"),
        ("shop.config.missing is slow", "shop/config.py"),
        ("raise MAX_ATTEMPTS", "shop/download.py"),
        ("download\xa0failed\r\x1b[31mshop/mail.py\x1b[0m:1: ValueError", "shop/mail.py"),
        ("scale the cart up in deploy.yml", "deploy.yml"),
        ("more replicas", "deploy.yml"),
    ],
)
def test_paths_modules_and_identifiers_count(shop, text, path):
    assert locate(shop, text).files[0].path == path


def test_history_links_words_to_files(inside, shop):
    inside.commit({"shop/mail.py": "def send(message, to): ...\n"}, "Stop newsletters from bouncing")
    best = locate(shop, "the newsletter bounces").files[0]
    assert (best.path, best.why) == ("shop/mail.py", 'changed by "Stop newsletters from bouncing"')


def test_of_two_files_that_match_alike_the_one_changed_lately_leads(inside, shop):
    for name, days in (("a", 9), ("b", 0), ("c", 9)):
        inside.write({f"shop/{name}.py": "def refund(): ...\n"})
        inside.git("add", ".")
        inside.git("commit", "-m", "More", f"--date={int(time.time()) - days * 86_400}")
    found = locate(shop, "refund twice").files
    assert [(each.path, "lately" in each.why) for each in found][:2] == [("shop/b.py", True), (ANY, False)]
    assert {each.path for each in found} == {"shop/a.py", "shop/b.py", "shop/c.py"}
    a_year_on = locate(shop, "refund twice", now=time.time() + 365 * 86_400).files
    assert len({each.score for each in a_year_on}) == 1


def test_talk_around_a_task_does_not_outweigh_it(inside, shop):
    inside.write({"shop/config.py": "# Unfortunately slow, and probably unused.\ndef load(): ...\n"})
    assert locate(shop, "Unfortunately the price is probably wrong").files[0].path == "shop/cart.py"


@pytest.mark.parametrize(
    "noise",
    [
        "<!--\nSend a message to the mail list first.\n-->",
        "### Send a message by mail",
        "**Send a message by mail**",
        "- Mail: send-message 3.1",
        "```\n$ mail --send message\n```",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_reports_form_and_setup_do_not_outweigh_what_it_says(shop, noise, newline):
    report = f"It is broken\n{noise}\nThe total price of the items is too high.".replace("\n", newline)
    assert locate(shop, report).files[0].path == "shop/cart.py"


def test_a_request_after_pasted_code_counts_as_much_as_one_before_it():
    code = "```\n" + "alpha beta gamma\n" * 200 + "```"
    before, after = (task.parse(f"Help\n{a}\n{b}") for a, b in ((code, "the cart"), ("the cart", code)))
    assert before.weights["cart"] == after.weights["cart"]
    assert task.parse("Help\n" + "alpha beta\n" * 200 + "the cart").weights["cart"] < after.weights["cart"]


def test_a_module_in_the_title_beats_those_that_the_report_only_imports():
    mentions = task.parse("shop.config is slow\nimport shop.mail").mentions
    found = resolve(mentions, {1: "shop/config.py", 2: "shop/mail.py"}).modules
    assert found[1] > found[2] > 0


def test_a_copied_library_comes_after_the_projects_own_code_unless_named(inside, shop):
    inside.write({"static/grid-3.5.1.js": "var x = sum(total, price, items)\n" * 20})
    assert locate(shop, "total price of the items").files[0].path == "shop/cart.py"
    assert locate(shop, "total price in static/grid-3.5.1.js").files[0].path == "static/grid-3.5.1.js"


def test_confidence(shop):
    assert locate(shop, "tidy mail.py").is_confident
    assert locate(shop, "retry a failed download after a timeout").is_confident
    for talk in ("thanks, go on", "what is the total cost of this session so far?", "send it"):
        assert not locate(shop, talk).is_confident


def test_the_command_takes_any_text(inside, shop):
    assert "shop/cart.py" in inside.relay("locate", "-", stdin="noise\n" * 500_000 + "add_item").stdout
    assert "No file shares" in inside.relay("locate", '"* NEAR( \udcff').stderr
    assert "empty" in inside.relay("locate", " ", status=2).stderr


def test_symbols_by_name_parent_or_part(inside, shop):
    expected = {"name": "total", "kind": "method", "path": "shop/cart.py", "line": 5}
    for name in ("total", "Cart.total()", "cart::TOTAL"):
        (found,) = inside.json("symbols", name)
        assert found.items() >= expected.items()
    assert [each["name"] for each in inside.json("symbols", "tota")] == ["total", "test_total"]
    assert inside.json("symbols", "Mail.total") == []
    assert "No definition" in inside.relay("symbols", "nothing", status=1).stderr


def test_symbols_takes_part_of_a_members_name(box):
    box.repo(files={"a.py": "class Session:\n    def send_all(self): ...\n\ndef send_one(): ...\n"})
    assert [each["name"] for each in box.json("symbols", "session.send")] == ["send_all"]
