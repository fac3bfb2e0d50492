import sys

import pytest

from relay import project
from relay.index import activity, history, relations, store, update


def here(box):
    return project.find(str(box.cwd))


def subjects(box, **filters):
    return [commit.subject for commit in history.commits(here(box), **filters)]


def test_rewritten_history_leaves_no_duplicate_or_dead_commit(inside):
    inside.repo()
    inside.git("switch", "-qc", "topic")
    inside.commit({"a.py": "A = 1\n"}, "Add a")
    for step in (
        ["commit", "-q", "--amend", "-m", "Add the letter a"],
        ["switch", "-q", "main"],
        ["commit", "-q", "--allow-empty", "-m", "Move main on"],
        ["rebase", "-q", "main", "topic"],
        ["switch", "-q", "main"],
        ["merge", "-q", "--no-ff", "topic"],
        ["reset", "-q", "--hard", "HEAD~"],
    ):
        update.catch_up(here(inside))
        inside.git(*step)
        assert [c.hash for c in history.commits(here(inside))] == inside.git("rev-list", "HEAD").split()
    assert subjects(inside, words="letter") == []


def test_by_path_words_and_time(inside):
    inside.repo()
    inside.git("config", "log.showSignature", "true")
    inside.commit({"old/cart.py": "A = 1\n"}, "Füge den WARENKORB hinzu\n\n修复下载失败 100%")
    inside.commit({"old/cart.py": None, "shop/cart.py": "A = 2\n"}, "Move and edit")
    inside.commit({"shop/cart.py": None, "shop/basket.py": "A = 2\n"}, "Rename")
    inside.commit({"shopping.py": ""}, "Unrelated")
    assert subjects(inside, path="shop/basket.py") == ["Rename", "Move and edit", "Füge den WARENKORB hinzu"]
    assert subjects(inside, path="shop/") == ["Rename", "Move and edit"]
    for words in ("warenkorb FÜGE", "下载", "100%"):
        assert subjects(inside, words=words) == ["Füge den WARENKORB hinzu"]
    assert subjects(inside, words='" OR 1 \udce9') == []
    assert [len(history.overview(here(inside), since, 0).times) for since in (0, 2**40)] == [5, 0]
    (latest,) = history.commits(here(inside), limit=1)
    assert (latest.author, latest.files) == ("Test User", ["shopping.py"])


def test_a_shallow_clone_that_is_deepened(inside):
    origin = inside.repo("origin")
    inside.commit({"a.py": ""}, "Add a")
    inside.git("clone", "-q", "--depth=1", f"file://{origin}", "../shallow")
    inside.cwd = inside.folder / "shallow"
    assert subjects(inside) == ["Add a"]
    inside.git("fetch", "-q", "--unshallow")
    assert [commit.files for commit in history.commits(here(inside))] == [["a.py"], ["README.md"]]


def test_older_history_is_read_when_asked_for(inside):
    inside.repo()
    commit = "commit refs/heads/long\ncommitter T <test@example.invalid> {0} +0000\ndata <<E\nStep {0}.\nE\n"
    inside.git("fast-import", "--quiet", stdin="".join(map(commit.format, range(store.RANKED_COMMITS + 5))))
    inside.git("switch", "-q", "long")
    assert update.update(here(inside)).commits == store.RANKED_COMMITS
    assert subjects(inside, words="step 1.", limit=None)[-1] == "Step 1."


def test_hot_files_companions_and_the_hook_summary(inside):
    inside.repo()
    for n in range(5):
        inside.commit({"model.py": f"A = {n}\n", "schema.sql": f"-- {n}\n", "CHANGES.md": f"{n}\n"})
    head = inside.commit({"model.py": "A = 9\n", "schema.sql": "-- 9\n", "once.py": ""}, "Last")
    for n in range(4):
        head = inside.commit({"CHANGES.md": f"notes {n}\n"}, "Notes")
    app = here(inside)
    assert activity.read(app.index_dir, app.root) is None
    assert history.overview(app, 0, 10).hot == [("model.py", 6), ("schema.sql", 6)]
    found = history.companions(app, ["schema.sql", "CHANGES.md", "once.py"])
    assert found == {
        "schema.sql": [("model.py", 6, 6), ("CHANGES.md", 5, 6)],
        "CHANGES.md": [],
        "once.py": [],
    }
    summary = activity.read(app.index_dir, app.root)
    assert (summary.head, summary.recent[0].subject, summary.hot[0].path) == (head, "Notes", "model.py")


def test_the_hook_summary_imports_no_other_part_of_relay(box):
    code = "import sys, relay.index.activity; print(*sorted(m for m in sys.modules if m.startswith('relay')))"
    assert box.run(sys.executable, "-c", code).stdout.split() == [
        "relay",
        "relay.index",
        "relay.index.activity",
    ]


IMPORTS = {
    "src/shop/json.py": {
        "src/shop/__init__.py": "",
        "src/shop/yes.py": "from . import json",
        "tests/yes.py": "from shop.json import load",
        "src/shop/no.py": "import json",
    },
    "src/cart/index.ts": {
        "src/yes.ts": "import { a } from './cart';",
        "src/ui/yes.tsx": "import a from '@/cart';",
        "src/ui/yes.js": "require('../cart/index.js');",
        "src/no.ts": "import a from 'cart';",
    },
    "store/db.go": {
        "go.mod": "module example.invalid/app",
        "yes.go": 'package main\nimport "example.invalid/app/store"',
        "no.go": 'package main\nimport "example.invalid/other/store"',
    },
    "src/net/retry.rs": {
        "src/yes.rs": "use crate::{fs, net::{dns, retry::Policy}};",
        "src/net/yes.rs": "use super::retry;",
        "src/no.rs": "use crate::{net::dns, retry};",
    },
    "src/main/java/shop/Cart.java": {"yes.java": "import shop.Cart;", "no.java": "import other.Cart;"},
    "lib/shop/cart.rb": {"yes.rb": "require 'shop/cart'", "lib/shop/yes.rb": "require_relative 'cart'"},
    "include/cart.h": {"src/yes.c": '#include "cart.h"\n', "src/no.c": "#include <stdio.h>\n"},
    "app/Models/User.php": {"yes.php": "<?php use App\\Models\\User;"},
    "Shop/Billing/Invoice.cs": {"yes.cs": "using Shop.Billing;", "no.cs": "using System.Text;"},
}


@pytest.mark.parametrize("path", IMPORTS)
def test_dependents(inside, path):
    inside.repo(files={path: "", **IMPORTS[path]})
    expected = sorted(other for other in IMPORTS[path] if "yes." in other)
    assert relations.dependents(here(inside), [path]) == {path: expected}


def test_tests_of(inside):
    tests = {"tests/test_cart.py": "", "tests/test_flow.py": "import tax", "b/db_test.go": ""}
    inline = "#[cfg(test)]\nmod tests {}\n"
    sources = {"cart.py": "", "tax.py": "", "lonely.py": "", "a/db.go": "", "b/db.go": "", "lib.rs": inline}
    inside.repo(files=sources | tests)
    assert relations.tests_of(here(inside), sources) == {
        "cart.py": ["tests/test_cart.py"],
        "tax.py": ["tests/test_flow.py"],
        "lonely.py": [],
        "a/db.go": [],
        "b/db.go": ["b/db_test.go"],
        "lib.rs": ["lib.rs"],
    }


def test_one_packages_init_file_is_not_taken_for_anothers(inside):
    inside.repo(files={"mail/__init__.py": "def send(): ...\n"})
    inside.commit({"mail/__init__.py": None, "tax/__init__.py": "RATE = 0.2\n"}, "Drop mail, add tax")
    found = history.commits(here(inside), path="tax/__init__.py")
    assert [commit.subject for commit in found] == ["Drop mail, add tax"]
