"""Runs the examples of the README, the manual and --help: each page's in order, in a new folder."""

import os
import re
import subprocess
import textwrap
from pathlib import Path

import pytest
from manual import PAGES, ROOT, blocks_of

# tests/module and the package suite run these.
PAGES_TESTED_ELSEWHERE = {"python.md", "install.md"}
# The Spark suite has PyIceberg for the first, and the package suite the wheel for the second.
BLOCKS_TESTED_ELSEWHERE = {("catalog.md", "python"), ("README.md", "python")}
NOT_EXAMPLES = {"text", "properties"}

# What a page's examples take for granted.
GIVEN = {
    "catalog.md": "sandur -e 'CREATE TABLE iceberg.`data/events` AS SELECT 1 AS id'",
    "command-line.md": """sandur -e 'CREATE TABLE events AS SELECT DATE "2025-07-01" AS day'""",
    "contracts.md": """
        mkdir contracts
        sandur -e 'CREATE NAMESPACE shop; CREATE TABLE shop.users (id BIGINT NOT NULL, zip STRING)'
    """,
    "delta.md": "sandur -e 'CREATE TABLE t (id INT, name STRING) USING delta'",
    "files.md": r"""
        mkdir -p inbox exports/orders data/2025-06/north
        printf 'id;day;total\n1;31/1/2025;9,50\n' > inbox/a.csv
        printf 'id,day,total\n2,2025-02-01,4\n' > exports/orders.csv
        printf 'id;zip;total\n3;0150;9,50\n' > exports/orders/a.csv
        sandur --format parquet --output data/2025-06/north/a.parquet -e '
            CREATE TABLE orders (id BIGINT, day DATE, total DECIMAL(10,2));
            SELECT 4 AS id, DATE "2025-06-01" AS day, 1.5 AS total'
    """,
    "history.md": """
        sandur -e '
            CREATE TABLE users USING iceberg AS SELECT 7 AS id;
            CREATE TABLE events (id INT) TBLPROPERTIES ("delta.enableChangeDataFeed" = "true")'
        printf 'INSERT INTO events VALUES (%d);' 1 2 3 4 5 | sandur
        touch -d 2025-05-01 sandur-warehouse/default/events/_delta_log/*[0-3].json
        touch -d 2025-07-01 sandur-warehouse/default/events/_delta_log/*[45].json
    """,
    "queries.md": """
        sandur -e '
            CREATE TABLE orders AS SELECT 1 AS customer_id, now() AS ts, 5 AS amount, true AS paid;
            CREATE TABLE delta.`data/customers` AS
            SELECT 1 AS customer_id, named_struct("city", "Oslo") AS address'
    """,
}


@pytest.fixture
def run(tmp_path):
    """Runs a program where both `sandur` and `build/bin/sandur` are found."""
    program = tmp_path / "build/bin/sandur"
    program.parent.mkdir(parents=True)
    program.symlink_to(Path(os.environ["SANDUR_BIN"]).resolve())
    env = {key: value for key, value in os.environ.items() if key != "SANDUR_WAREHOUSE"}
    env["PATH"] = f"{program.parent}{os.pathsep}{env['PATH']}"

    def run(place, *command):
        done = subprocess.run(
            command, cwd=tmp_path, env=env, input="", capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, f"{place}: {done.stderr}"
        return done.stdout

    return run


def bash(script):
    return "bash", "-euo", "pipefail", "-c", script


def without_builds(script):
    """CI and the package suite run `./dev` and pip themselves, so here only the verb is checked."""
    verbs = re.findall(r"^  ([a-z]+) ", (ROOT / "dev").read_text(), re.MULTILINE)
    for verb in re.findall(r"^\./dev (\S+)", script, re.MULTILINE):
        assert verb in verbs
    return re.sub(r"^(\./dev|pip) .*", "", script, flags=re.MULTILINE)


def command_for(block):
    if block.language == "sh":
        return bash(without_builds(block.text))
    assert block.language == "sql", f"{block.place}: fence what is not an example as text"
    return "sandur", "-e", block.text


def examples_of(page):
    return [
        block
        for block in blocks_of(page)
        if page.name not in PAGES_TESTED_ELSEWHERE
        and block.language not in NOT_EXAMPLES
        and (page.name, block.language) not in BLOCKS_TESTED_ELSEWHERE
    ]


@pytest.mark.parametrize("page", list(filter(examples_of, PAGES)), ids=lambda page: page.name)
def test_examples(page, run):
    run("the set-up", *bash(GIVEN.get(page.name, "")))
    for block in examples_of(page):
        if block.language == "cpp":
            # test_examples.py runs that program.
            assert textwrap.indent(block.text, "  ") in (ROOT / "examples/embed.cc").read_text()
            continue
        printed = run(block.place, *command_for(block))
        if block.output is not None:
            assert printed == block.output, block.place


def test_the_examples_of_help(run):
    given = """
        echo 'SELECT DATE "${day}"' > nightly.sql
        mkdir contracts
        echo 'CREATE TABLE t (id INT, name STRING)' > contracts/t.sql
        sandur -e 'CREATE TABLE delta.`data/t` AS SELECT 1 AS id'
    """
    examples = run("--help", "sandur", "--help").split("Examples:\n")[1].split("\n\n")[0]
    assert "|1  |Ada |" in run("--help", *bash(given + examples))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
