import random

from relay.recall import lessons


def test_key_files_are_matched_line_by_line_as_they_would_be_whole():
    chance = random.Random(1)
    pieces = ["a.py", "src", "/", "./", ".", " ", "\n", "\n", "`", ":12", "é", "-", "(b)"]
    lists = {"".join(chance.choices(pieces, k=chance.randint(0, 6))) for _ in range(3_000)}
    wanted = {"a.py", "src/a.py", "src", "src a.py", "é", "./a.py", "a.py."}
    expected = {text: found for text in lists if (found := lessons._mentions(text) & wanted)}
    assert len(expected) > 300 and lessons._wanted_in(lists, wanted) == expected
