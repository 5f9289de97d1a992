"""Large statements work, and those past a limit are refused. bench/sizes.py times them."""

import resource
import subprocess

import pytest

from tools.harness.cli import SandurError, Shell
from tools.harness.large_statements import USING, WORKLOADS, listed

IDS = "FROM range(3)"


def nested(opening, middle, closing, depth):
    return opening * depth + middle + closing * depth


def chained(step, count, first=f"SELECT id {IDS}"):
    """WITH queries, each of which reads the one before as `{0}`."""
    steps = listed(f"q{i + 1} AS ({step.format(f'q{i}')})" for i in range(count))
    return f"WITH q0 AS ({first}), {steps} SELECT * FROM q{count}"


def joined(word, pattern, count):
    return f" {word} ".join(map(pattern.format, range(count)))


@pytest.mark.parametrize(
    ("workload", "table_format"),
    [("values", "iceberg"), ("in", "delta"), ("columns", "iceberg"), ("columns", "delta")],
)
def test_the_promised_sizes_work(sandur, workload, table_format):
    steps, size = WORKLOADS[workload]
    with Shell(sandur, "csv") as shell:
        for step in steps(size, USING[table_format]):
            assert shell.execute(step.sql).output.endswith(step.ends_with), step.sql[:80]


# Each with the sum of its one column.
GENERATED = {
    "plus": (f"SELECT id{' + 1' * 900} {IDS}", 2703),
    "concat": (f"SELECT length(id{' || id' * 300}) {IDS}", 903),
    "or": (f"SELECT id {IDS} WHERE {joined('OR', 'id = {0}2', 5000)}", 2),
    "not or": (f"SELECT id {IDS} WHERE NOT ({joined('OR', 'id = {0}2', 20)} OR id = NULL)", None),
    "and": (f"SELECT id {IDS} WHERE {joined('AND', '{0}2 <> id', 5000)} AND id > 0", 1),
    "case": (f"SELECT CASE id {joined('', 'WHEN {0} THEN {0}0', 2000)} END {IDS}", 30),
    "union": (joined("UNION ALL", "SELECT {0}", 2000), 1999000),
    "joins": (f"SELECT id {IDS} {joined('', 'JOIN range(3) t{0} USING (id)', 80)}", 3),
    "groups": (chained("SELECT id + 1 AS id FROM {0} GROUP BY id", 40), 123),
    "windows": (chained("SELECT max(id) OVER (ORDER BY id) + 1 AS id FROM {0}", 40), 123),
    "subqueries": ("SELECT " + nested("(SELECT ", "7", ")", 40), 7),
    "steps": (chained("SELECT id + 1 AS id FROM {0}", 300), 903),
    "unfolded": ("SELECT length(repeat('ab', 1000000)) + size(sequence(1, 200000))", 2200000),
    "unused": (f"SELECT if(id < 0, length(repeat('a', 1000000000 + id)), 1) {IDS}", 3),
}


def test_generated_sql_works_on_a_small_stack(sandur):
    script = "".join(
        f"SELECT '{name}', sum(x) FROM ({query}) t(x);" for name, (query, _) in GENERATED.items()
    )
    done = subprocess.run(
        [*sandur.command, "--format", "csv"],
        input=script,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, 256 << 10)),
    )
    assert done.returncode == 0, done.stderr[-500:]
    assert done.stdout.splitlines()[1::2] == [
        f"{name},{total or ''}" for name, (_, total) in GENERATED.items()
    ]


DOUBLED = "SELECT * FROM {0} UNION ALL SELECT * FROM {0}"
PAST_A_LIMIT = {
    "parentheses": ("SELECT " + nested("(", "1", ")", 5000), "200 levels"),
    "signs": ("SELECT " + "- " * 5000 + "id", "200 levels"),
    "subqueries": (nested("SELECT * FROM (", "SELECT 1", ")", 5000), "200 levels"),
    "plus": ("SELECT 1" + " + 1" * 5000, "1,000 long"),
    "joins": ("SELECT 1 FROM a" + ", a" * 5000, "1,000 long"),
    "except": (joined("EXCEPT", "SELECT {0}", 1000), "on top of one another"),
    "steps": (chained("SELECT * FROM {0}", 1500), "on top of one another"),
    "steps for the engine": (
        chained("SELECT id FROM {0} WHERE id >= 0", 950),
        "on top of one another",
    ),
    "deep steps": (
        chained("SELECT " + nested("abs(", "(SELECT * FROM {0})", ")", 150), 90),
        "on top of one another",
    ),
    "doubling queries": (chained(DOUBLED, 40), "written out"),
    "doubling aliases": (
        f"SELECT id a0, {listed(f'a{i} + a{i} a{i + 1}' for i in range(40))} {IDS}",
        "written out",
    ),
    "doubling operands": (f"SELECT {nested('nullif(', 'id', ', 1)', 40)} {IDS}", "too large"),
    "doubling types": (
        chained("SELECT struct(id AS a, id AS b) id FROM {0}", 40),
        "100,000 fields",
    ),
    "deep types": (chained("SELECT array(array(array(id))) id FROM {0}", 70), "200 levels"),
    "text": ("SELECT lpad('a', 2000000000, 'b')", "1 GiB"),
    "copies": ("SELECT array_repeat(repeat('a', 1000000), 1000000)", "1 GiB"),
    "elements": ("SELECT sequence(1, 2000000000)", "10,000,000 elements"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_statement_past_a_limit_is_refused(sandur, name):
    statement, cause = PAST_A_LIMIT[name]
    with pytest.raises(SandurError, match=cause) as refusal:
        sandur.execute(statement)
    assert refusal.value.code == "LIMIT_EXCEEDED"
