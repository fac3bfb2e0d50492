import pytest

from relay.review.weakening import weakened_tests

SUITES = {
    "tests/test_a.py": (
        "def test_sum():\n    assert add(1, 2) == 3\n    assert add(0, 0) == 0\n\n\n"
        "def test_text():\n    assert shout('a') == {\n        'A': 1,\n    }\n"
    ),
    "a.test.js": "it('sums', () => {\n  expect(add(1, 2)).toBe(3);\n});\n",
    "a_test.go": "package a\nfunc TestSum(t *testing.T) {\n\tif add(1, 2) != 3 {\n\t\tt.Fatal()\n\t}\n}\n",
    "src/lib.rs": "#[cfg(test)]\nmod tests {\n    #[test]\n    fn sums() {\n"
    "        assert_eq!(add(1, 2), 3);\n    }\n}\n",
    "ATest.java": "class ATest {\n  @Test\n  void sums() {\n    assertEquals(3, add(1, 2));\n  }\n}\n",
    "spec/a_spec.rb": "it 'sums' do\n  expect(add(1, 2)).to eq(3)\nend\n",
    "tests/test_c.py": "class TestC:\n    def test_c(self):\n        assert c()\n",
    "pytest.ini": "[pytest]\n",
}
PYTHON = "tests/test_a.py"
SUM = SUITES[PYTHON].partition("def test_text")[0]


@pytest.fixture
def after_edit(changed):
    def make(path, old, new):
        assert old in SUITES[path]
        found = weakened_tests(changed(SUITES, {path: SUITES[path].replace(old, new, 1)}))
        return [f"{each.severity} {each.kind} {each.line}" for each in found]

    return make


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        (PYTHON, SUM, "", "warn test-deleted 1"),
        (PYTHON, "test_sum", "check_sum", "warn test-deleted 1"),
        (PYTHON, SUM, "def test_other():\n    assert ok\n", "note test-deleted 1"),
        (PYTHON, "def test_text", "@pytest.mark.skip\ndef test_text", "warn test-skipped 6"),
        (PYTHON, "def test_text", "@pytest.mark.skipif(X, reason='')\ndef test_text", "warn test-skipped 6"),
        (PYTHON, "def test_sum", "pytestmark = pytest.mark.xfail\ndef test_sum", "warn test-skipped 1"),
        (PYTHON, "():\n", "():\n    return\n", "warn test-skipped 2"),
        (PYTHON, "    assert add(0", "    # assert add(0", "warn test-weakened 1"),
        (PYTHON, "== 3", "is not None", "warn test-weakened 2"),
        (PYTHON, "== 3", "== 3 or True", "warn test-weakened 2"),
        (PYTHON, "== 3", "== 4", "note test-changed 2"),
        (PYTHON, "'A': 1", "'A': 2", "note test-changed 7"),
        (PYTHON, "    assert add(0", "    if False:\n        assert add(0", "warn test-weakened 3"),
        ("tests/test_c.py", "TestC", "OldC", "warn test-skipped 1"),
        ("pytest.ini", "]\n", "]\naddopts = -k 'not sum'\n", "warn test-skipped 2"),
        ("a.test.js", "it(", "it.skip(", "warn test-skipped 1"),
        ("a.test.js", "it(", "it.only(", "warn test-skipped 1"),
        ("a.test.js", "toBe(3)", "toBeDefined()", "warn test-weakened 2"),
        ("a_test.go", "\tif", '\tt.Skip("later")\n\tif', "warn test-skipped 3"),
        ("a_test.go", "!= 3", "!= 4", "note test-changed 3"),
        ("a_test.go", "package", "//go:build ignore\npackage", "warn test-skipped 1"),
        ("src/lib.rs", "    #[test]\n", "    #[test]\n    #[ignore]\n", "warn test-skipped 4"),
        ("src/lib.rs", "    #[test]\n", "", "warn test-deleted 3"),
        ("ATest.java", "  @Test", "  @Disabled\n  @Test", "warn test-skipped 2"),
        ("spec/a_spec.rb", "it ", "xit ", "warn test-skipped 1"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_asking_less_is_found(after_edit, path, old, new, expected):
    assert after_edit(path, old, new) == [expected]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (PYTHON, "test_sum", "test_addition"),
        (PYTHON, "== 3\n", "== 3\n    assert add(2, 2) == 4\n"),
        (PYTHON, "add(1, 2) == 3", "add(1,2)==3"),
        (PYTHON, "== {\n        'A': 1,\n    }", '== {"A": 1}'),
        (
            PYTHON,
            "def test_text",
            "@pytest.mark.skipif(WINDOWS, reason='')\ndef test_new():\n    assert x\n\ndef test_text",
        ),
        (PYTHON, "def test_text", "SAMPLE = '@pytest.mark.skip'\ndef test_text"),
        ("src/lib.rs", "#[cfg", "fn add() { assert!(true) }\n#[cfg"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_asking_as_much_or_more_is_not(after_edit, path, old, new):
    assert after_edit(path, old, new) == []


ROW = {"py": "(2, 4), ", "js": "[2, 4], ", "go": "\t\t{2, 4},\n", "rs": "#[case(2, 4)]\n"}
ROW |= {"cs": "  [InlineData(2, 4)]\n", "java": '"2, 4", '}
PARAMETRIZED = (
    "@pytest.mark.parametrize(('n', 'want'), %s)\ndef test_twice(n, want):\n    assert twice(n) == want\n"
)
TABLES = {
    "tests/test_inline.py": PARAMETRIZED % "[(1, 2), (2, 4), (3, 6)]",
    "tests/test_named.py": "CASES = [(1, 2), (2, 4), (3, 6)]\n" + PARAMETRIZED % "CASES",
    "a.test.js": "it.each([[1, 2], [2, 4], [3, 6]])('doubles', (n, want) => {});\n",
    "b.test.js": "const cases = [[1, 2], [2, 4], [3, 6]];\nit.each(cases)('doubles', (n, want) => {});\n",
    "a_test.go": "package a\nfunc TestTwice(t *testing.T) {\n\tcases := []struct{ n, want int }{\n"
    "\t\t{2, 4},\n\t\t{3, 6},\n\t}\n}\n",
    "tests/a.rs": "#[rstest]\n#[case(2, 4)]\n#[case(3, 6)]\nfn doubles(#[case] n: u8, #[case] want: u8) {}\n",
    "tests/ATests.cs": "class ATests {\n  [Theory]\n  [InlineData(2, 4)]\n  [InlineData(3, 6)]\n"
    "  public void Doubles(int n, int want) {}\n}\n",
    "ATest.java": 'class ATest {\n  @ParameterizedTest\n  @CsvSource({"2, 4", "3, 6"})\n'
    "  void doubles() {}\n}\n",
}


@pytest.mark.parametrize("path", TABLES)
def test_a_row_taken_out_of_a_table_is_found(changed, path):
    before, row = TABLES[path], ROW[path.rpartition(".")[2]]
    (found,) = weakened_tests(changed({path: before}, {path: before.replace(row, "")}))
    line = before.partition(row)[0].count("\n") + 1
    assert (found.severity, found.kind, found.line) == ("warn", "test-deleted", line)
    assert row.strip(", \t\n") in found.message


@pytest.mark.parametrize(
    ("rows", "elsewhere"),
    [
        ("[(3, 6), (1, 2), (2, 4)]", ""),
        ("[\n    (1, 2),  # the least\n    (2,4),\n    (3, 6),\n]", ""),
        ("[(1, 2), (4, 8), (3, 6)]", ""),
        ("[(n, 2 * n) for n in range(9)]", ""),
        ("[(1, 2), (3, 6)]", PARAMETRIZED % "[(2, 4)]"),
    ],
    ids=["reordered", "reformatted", "replaced", "computed", "moved"],
)
def test_a_table_that_asks_as_much_is_not(changed, rows, elsewhere):
    path = "tests/test_inline.py"
    after = {path: PARAMETRIZED % rows, "tests/test_other.py": elsewhere}
    assert weakened_tests(changed({path: TABLES[path]}, after)) == []


def test_a_row_that_goes_with_its_code_is_no_warning(reviewed):
    before = {"a.py": "def gone(): ...\n", PYTHON: PARAMETRIZED % "[(1, 2), (gone, 4)]"}
    found = reviewed(before, {"a.py": "", PYTHON: PARAMETRIZED % "[(1, 2)]"}).findings
    assert [(each.kind, each.severity) for each in found] == [("test-deleted", "note")]


@pytest.mark.parametrize(("name", "kinds"), [("tests/test_b.py", []), ("tests/a_old.py", ["test-deleted"])])
def test_a_moved_file_must_still_be_collected(changed, name, kinds):
    found = weakened_tests(changed(SUITES, {PYTHON: None, name: SUITES[PYTHON]}))
    assert [each.kind for each in found] == kinds


def test_tests_that_go_with_their_code_are_no_warning(flagged):
    assert (
        flagged({**SUITES, "a.py": "def add(): ...\n"}, {"a.py": "", PYTHON: SUITES[PYTHON].replace(SUM, "")})
        == []
    )
