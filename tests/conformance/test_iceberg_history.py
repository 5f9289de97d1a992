"""Iceberg's metadata tables, time travel and row lineage, judged by Spark."""

import pytest

from tools.harness.rows import assert_same_rows, assert_same_table
from tools.harness.spark import ICEBERG_CATALOG

METADATA_TABLES = [
    "snapshots",
    "history",
    "refs",
    "metadata_log_entries",
    "manifests",
    "files",
    "data_files",
    "delete_files",
    "partitions",
]
MERGE_ON_READ = "'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read'"
ROWS = """SELECT CAST(id AS INT) AS id, concat('v', id) AS v,
  CAST(concat('2024-01-0', id % 2 + 1, ' 10:00:00.5') AS TIMESTAMP) AS ts,
  named_struct('x', id / 2, 'tags', array('a')) AS s FROM range({}, {})"""


def ours(name):
    return f"default.{name}"


def theirs(name):
    return f"{ICEBERG_CATALOG}.default.{name}"


def assert_same_metadata_tables(sandur, spark, name):
    for table in METADATA_TABLES:
        expected = spark.arrow(f"SELECT * FROM {theirs(name)}.{table}")
        assert_same_table(sandur.arrow(f"SELECT * FROM {ours(name)}.{table}"), expected)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_metadata_tables(sandur, spark, version):
    name = f"listed_v{version}"
    sandur.execute(
        f"""CREATE TABLE {name} (id INT, v STRING, ts TIMESTAMP, s STRUCT<x: DOUBLE, tags: ARRAY<STRING>>)
        USING iceberg TBLPROPERTIES ('format-version' = '{version}');
        INSERT INTO {name} {ROWS.format(0, 10)}"""
    )
    assert_same_metadata_tables(sandur, spark, name)

    sandur.execute(
        f"""ALTER TABLE {name} ADD PARTITION FIELD hours(ts);
        ALTER TABLE {name} ADD PARTITION FIELD ts;
        INSERT INTO {name} {ROWS.format(10, 20)}"""
    )
    if version > 1:
        spark.execute(f"ALTER TABLE {theirs(name)} SET TBLPROPERTIES ({MERGE_ON_READ})")
    spark.execute(f"DELETE FROM {theirs(name)} WHERE id IN (1, 11, 12)")
    spark.execute(
        f"ALTER TABLE {theirs(name)} CREATE BRANCH b RETAIN 9 DAYS WITH SNAPSHOT RETENTION 2 SNAPSHOTS"
    )
    sandur.execute(
        f"""ALTER TABLE {name} REPLACE PARTITION FIELD hours(ts) WITH bucket(2, id);
        UPDATE {name} SET v = 'new' WHERE id IN (2, 13);
        INSERT INTO {name} {ROWS.format(20, 30)}"""
    )
    assert_same_metadata_tables(sandur, spark, name)
    assert_same_table(
        sandur.arrow(f"SELECT * FROM {name}"), spark.arrow(f"SELECT * FROM {theirs(name)}")
    )

    # The totals that Sandur recorded agree with the files that Spark finds.
    totals = spark.arrow(
        f"""SELECT count_if(content = 0) AS `total-data-files`, count_if(content > 0) AS `total-delete-files`,
        sum(if(content = 0, record_count, 0)) AS `total-records`,
        sum(if(content = 1, record_count, 0)) AS `total-position-deletes`,
        sum(coalesce(content_size_in_bytes, file_size_in_bytes)) AS `total-files-size`
        FROM {theirs(name)}.files"""
    ).to_pylist()[0]
    metrics = dict(sandur.arrow(f"DESCRIBE HISTORY {name} LIMIT 1")["operationMetrics"][0].as_py())
    assert {key: int(metrics[key]) for key in totals} == totals


def test_time_travel_through_a_rollback_and_a_replacement(sandur, spark):
    name = "travelled"
    sandur.execute(f"CREATE TABLE {name} USING iceberg AS {ROWS.format(0, 3)}")
    first = sandur.records(f"DESCRIBE HISTORY {name}")[0]["version"]
    spark.execute(f"ALTER TABLE {theirs(name)} CREATE TAG t")
    spark.execute(f"ALTER TABLE {theirs(name)} CREATE BRANCH b")
    spark.execute(f"INSERT INTO {theirs(name)}.branch_b {ROWS.format(3, 5)}")
    sandur.execute(f"ALTER TABLE {name} RENAME COLUMN v TO w; DELETE FROM {name} WHERE id = 0")
    spark.execute(f"CALL {ICEBERG_CATALOG}.system.rollback_to_snapshot('{ours(name)}', {first})")
    sandur.execute(f"UPDATE {name} SET w = 'new' WHERE id = 1")

    history = sandur.records(f"DESCRIBE HISTORY {name}")
    ancestors = spark.arrow(f"CALL {ICEBERG_CATALOG}.system.ancestors_of('{ours(name)}')")
    assert [row["version"] for row in history] == ancestors["snapshot_id"].to_pylist()
    assert [(row["operation"], row.get("readVersion")) for row in history] == [
        ("overwrite", first),
        ("append", None),
    ]

    sandur.execute(
        f"CREATE OR REPLACE TABLE {name} USING iceberg AS SELECT 'x' AS w, 7 AS id, 1 AS n"
    )
    assert_same_metadata_tables(sandur, spark, name)
    log = spark.arrow(
        f"SELECT CAST(made_current_at AS STRING) AS at, snapshot_id FROM {theirs(name)}.history"
    ).to_pylist()
    assert len(log) == 5
    clauses = [f"VERSION AS OF '{ref}'" for ref in ("t", "b", "main")]
    clauses += [f"VERSION AS OF {entry['snapshot_id']}" for entry in log]
    clauses += [f"TIMESTAMP AS OF '{entry['at']}'" for entry in log]
    for clause in clauses:
        expected = spark.arrow(f"SELECT * FROM {theirs(name)} {clause}")
        assert_same_table(sandur.arrow(f"SELECT * FROM {name} {clause}"), expected)


@pytest.mark.parametrize("born_as", [2, 3])
def test_rows_keep_their_lineage(sandur, spark, born_as):
    name = f"lineage_v{born_as}"

    def lineage():
        query = f"SELECT id, _row_id AS r, _last_updated_sequence_number AS n FROM {theirs(name)}"
        rows = spark.arrow(query).to_pylist()
        assert len({row["r"] for row in rows} - {None}) == len(rows)
        return {row["id"]: (row["r"], row["n"]) for row in rows}

    sandur.execute(
        f"""CREATE TABLE {name} USING iceberg PARTITIONED BY (days(ts))
        TBLPROPERTIES ('format-version' = '{born_as}', 'commit.manifest.min-count-to-merge' = '2',
          'sandur.parquet.row-group-rows' = '4', {MERGE_ON_READ}) AS {ROWS.format(0, 20)};
        ALTER TABLE {name} SET TBLPROPERTIES ('format-version' = '3');
        INSERT INTO {name} {ROWS.format(20, 30)}"""
    )
    expected = lineage()
    steps = [
        (sandur, "UPDATE {} SET v = 'a' WHERE id IN (4, 21)", [4, 21], []),
        (spark, "DELETE FROM {} WHERE id IN (0, 7)", [], [0, 7]),
        (spark, "UPDATE {} SET v = 'b' WHERE id = 8", [8], []),
        (sandur, "DELETE FROM {} WHERE id IN (2, 23)", [], [2, 23]),
        (
            sandur,
            "UPDATE {} SET ts = TIMESTAMP '2030-01-01 00:00:00' WHERE id IN (8, 9)",
            [8, 9],
            [],
        ),
    ]
    for sequence, (engine, statement, updated, deleted) in enumerate(steps, start=3):
        engine.execute(statement.format(theirs(name) if engine is spark else name))
        expected |= {key: (expected[key][0], sequence) for key in updated}
        expected = {key: value for key, value in expected.items() if key not in deleted}
        assert lineage() == expected, statement

    sandur.execute(f"INSERT INTO {name} {ROWS.format(30, 35)}")
    assert lineage().items() > expected.items()
    assert_same_rows(
        sandur.arrow(f"SELECT * FROM {name}"), spark.arrow(f"SELECT * FROM {theirs(name)}")
    )
