"""Rewrites the list that ends docs/functions.md, from what `sandur` says of its functions."""

import json
import os
import subprocess
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/functions.md"
MARK = "<!-- `python3 tools/function_list.py` writes the rest of this page. -->\n"


def first_column(script: str) -> list[str]:
    program = os.environ.get("SANDUR_BIN", ROOT / "build/bin/sandur")
    done = subprocess.run(
        [program, "--format", "jsonl"],
        input=script,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    return [next(iter(json.loads(line).values())) for line in done.stdout.splitlines()]


def forms_by_kind(names: list[str]) -> dict[str, dict[str, list[str]]]:
    kinds: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    latest: dict[str, str] = {}
    for line in first_column("".join(f"DESCRIBE FUNCTION `{name}`;" for name in names)):
        label, latest[label] = line.split(": ", 1)
        if label == "Usage":
            name = latest["Function"]
            kinds[latest["Kind"]][name].append(latest["Usage"].removeprefix(name))
    return kinds


def fresh_page() -> str:
    names = [name for name in first_column("SHOW FUNCTIONS") if name.isidentifier()]
    lines = [PAGE.read_text().split(MARK)[0] + MARK, f"There are {len(names)} functions."]
    for kind, functions in sorted(forms_by_kind(names).items()):
        # Those that take and give the same share a row.
        rows = defaultdict(list)
        for name, forms in functions.items():
            rows[", ".join(f"`{form}`" for form in forms)].append(f"`{name}`")
        lines += ["", f"### {kind}", "", "| Names | Forms |", "| --- | --- |"]
        lines += [f"| {' '.join(shared)} | {forms} |" for forms, shared in rows.items()]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(fresh_page())
