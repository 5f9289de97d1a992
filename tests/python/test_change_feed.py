"""After random statements, each commit's changes lead from the version before it to its own."""

import json
import random
from collections import Counter

import pytest

from tools.harness.cli import Sandur, Shell

MERGE_ON_READ = ", ".join(
    f"'write.{kind}.mode' = 'merge-on-read'" for kind in ("delete", "update", "merge")
)
FEED = "'delta.enableChangeDataFeed' = 'true'"
TABLES = {
    "iceberg copy-on-write": ("iceberg", "'format-version' = '1'"),
    "iceberg position deletes": ("iceberg", MERGE_ON_READ),
    "iceberg vectors": ("iceberg", f"'format-version' = '3', {MERGE_ON_READ}"),
    "delta copy-on-write": ("delta", FEED),
    "delta vectors": ("delta", f"{FEED}, 'delta.enableDeletionVectors' = 'true'"),
}
SIGNS = {"insert": 1, "update_postimage": 1, "delete": -1, "update_preimage": -1}


def records(shell, query):
    return [json.loads(line) for line in shell.execute(query).output.split("\n") if line]


def random_statement(rng):
    start = rng.randrange(40)
    rows = f"""SELECT CAST(id AS INT) AS id, CAST(id % 3 AS INT) AS p,
      named_struct('n', {rng.randrange(2)}, 'tags', array('a')) AS s FROM range({start}, {start + 12})"""
    where = rng.choice(
        [f"id % 5 = {start % 5}", f"id BETWEEN {start} AND {start + 6}", f"p = {start % 3}"]
    )
    return rng.choice(
        [
            f"INSERT INTO t {rows}",
            f"INSERT INTO t {rows}",
            f"DELETE FROM t WHERE {where}",
            f"UPDATE t SET s.n = s.n + id % 2 WHERE {where}",
            f"UPDATE t SET p = (p + 1) % 3 WHERE {where}",
            f"""MERGE INTO t USING ({rows}) u ON t.id = u.id WHEN MATCHED AND t.id % 4 = 0 THEN DELETE
            WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *""",
        ]
    )


def key(row):
    return json.dumps([row["id"], row["p"], row["s"]])


@pytest.mark.parametrize("kind", TABLES)
def test_changes_lead_from_version_to_version(sandur, kind):
    table_format, properties = TABLES[kind]
    rng = random.Random(kind)
    differences = {}
    with Shell(sandur, "jsonl") as shell:
        shell.execute(
            f"""CREATE TABLE t (id INT, p INT, s STRUCT<n: INT, tags: ARRAY<STRING>>) USING {table_format}
            PARTITIONED BY (p) TBLPROPERTIES ('sandur.parquet.row-group-rows' = '2', {properties})"""
        )
        before = Counter()
        for _ in range(20):
            shell.execute(random_statement(rng))
            after = Counter(map(key, records(shell, "SELECT * FROM t")))
            for commit in records(shell, "DESCRIBE HISTORY t LIMIT 1"):
                differences.setdefault(commit["version"], (after - before, before - after))
            before = after

        versions = list(differences)
        assert sum(bool(deleted) for _, deleted in differences.values()) > 3
        for first, last in [(0, len(versions) - 1), (3, 7), (5, 5)]:
            feed = records(
                shell, f"SELECT * FROM table_changes('t', {versions[first]}, {versions[last]})"
            )
            assert {row["_commit_version"] for row in feed} <= set(versions[first : last + 1])
            for version in versions[first : last + 1]:
                rows = {1: Counter(), -1: Counter()}
                for row in feed:
                    if row["_commit_version"] == version:
                        rows[SIGNS[row["_change_type"]]][key(row)] += 1
                # Delta also records an update that left a row as it was.
                same = rows[1] & rows[-1] if table_format == "delta" else Counter()
                assert (rows[1] - same, rows[-1] - same) == differences[version]


def test_copied_rows_are_found_in_several_passes(tmp_path):
    sandur = Sandur(tmp_path, {"sandur.memory": "128mb"})
    sandur.execute(
        """CREATE TABLE t USING iceberg AS SELECT id, 0 AS n FROM range(600000);
        UPDATE t SET n = 1 WHERE id % 100000 = 99999"""
    )
    query = "SELECT id, n, _change_type AS kind FROM table_changes('t', 'main') ORDER BY id, n"
    assert sandur.records(query) == [
        {"id": id, "n": n, "kind": kind}
        for id in range(99999, 600000, 100000)
        for n, kind in enumerate(["delete", "insert"])
    ]
