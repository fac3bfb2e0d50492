"""Turn a SWE-bench data set into cases for `locate_quality`, one file for each repository.

    python -m benchmarks.locate_issues DATA.jsonl FOLDER

The task is the issue's text less its links, which can give the answer away: the files that the fix edited.
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path


def case_of(row: dict[str, str]) -> dict[str, object]:
    return {
        "id": row["instance_id"],
        "cut": row["base_commit"],
        "query": re.sub(r"https?://\S+", "", row["problem_statement"]),
        "gold": re.findall(r"(?m)^--- a/(\S+)", row["patch"]),
    }


def main(data: Path, folder: Path) -> None:
    by_repository = defaultdict(list)
    with data.open(encoding="utf-8-sig") as lines:
        for row in sorted(map(json.loads, lines), key=lambda row: row["created_at"]):
            by_repository[row["repo"]].append(case_of(row))
    folder.mkdir(parents=True, exist_ok=True)
    for repository, cases in by_repository.items():
        path = folder / f"{repository.partition('/')[2]}.json"
        path.write_text(json.dumps({"repo": repository, "cases": cases}))
        print(f"{path}: {len(cases)} issues of {repository}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) == 3 else sys.exit(__doc__)
