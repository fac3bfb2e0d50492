import random

from relay import project
from relay.recall import lessons


def test_key_files_are_matched_line_by_line_as_they_would_be_whole():
    chance = random.Random(1)
    pieces = ["a.py", "src", "/", "./", ".", " ", "\n", "\n", "`", ":12", "é", "-", "(b)"]
    lists = {"".join(chance.choices(pieces, k=chance.randint(0, 6))) for _ in range(3_000)}
    wanted = {"a.py", "src/a.py", "src", "src a.py", "é", "./a.py", "a.py."}
    expected = {text: found for text in lists if (found := lessons._mentions(text) & wanted)}
    assert len(expected) > 300 and lessons._wanted_in(lists, wanted) == expected


def test_many_files_get_the_lessons_that_each_gets_alone(inside):
    inside.repo()
    inside.handover("listed", decisions=["Stay small"], files=["`src/jobs/f1.py`: the entry"])
    inside.handover("named", decisions=["Keep f2.py.", "Never run src/jobs/start"], files=["README.md"])
    inside.handover("other", decisions=["Stay quick."], files=["src/f3.py"])
    here, paths = project.find(inside.cwd), ["src/jobs/start", *(f"src/jobs/f{n}.py" for n in range(12))]
    alone = {path: found for each in paths for path, found in lessons.about_files(here, [each]).items()}
    assert len(alone) == 3 and lessons.about_files(here, paths) == alone
