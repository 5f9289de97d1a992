"""Deletion vectors, the change feed, idempotent writes and Databricks' usual features."""

import shutil
from datetime import timedelta

import pytest
from twins import verify_checksum

from tools.harness.cli import SandurError
from tools.harness.rows import assert_same_rows, assert_same_table

ROWS = """SELECT CAST(id AS INT) AS id, concat('v', id) AS v, CAST(id % 2 AS INT) AS p
    FROM range({}, {})"""
FEED = "'delta.enableChangeDataFeed' = 'true'"
VECTORS = "'delta.enableDeletionVectors' = 'true'"
TRACKING = "'delta.enableRowTracking' = 'true'"
KINDS = {
    "vectors": ("PARTITIONED BY (p)", [VECTORS, "'delta.columnMapping.mode' = 'name'"]),
    "copying": ("PARTITIONED BY (p)", [TRACKING, "'delta.columnMapping.mode' = 'id'"]),
    "databricks": (
        "CLUSTER BY (id)",
        [
            VECTORS,
            TRACKING,
            "'delta.enableInCommitTimestamps' = 'true'",
            "'delta.checkpointPolicy' = 'v2'",
            "'delta.checkpointInterval' = '4'",
        ],
    ),
}


def edits(n):
    """Touches the first and last of three row groups, and rows that `edits(n - 1)` wrote."""
    return [
        f"UPDATE $t SET v = 'u{n}', p = {n} WHERE id IN (4, {200 + n})",
        f"DELETE FROM $t WHERE id IN ({10 + n}, {240 + n}, {299 + n})",
        f"""MERGE INTO $t t USING (SELECT * FROM VALUES (4), ({20 + n}), ({30 + n}), ({300 + n}) AS k(id)) s
        ON t.id = s.id
        WHEN MATCHED AND s.id > 30 THEN DELETE
        WHEN MATCHED THEN UPDATE SET v = concat(t.v, 'm')
        WHEN NOT MATCHED THEN INSERT (id, v, p) VALUES (s.id, 'new', NULL)""",
    ]


def changes(table, *bounds):
    return f'SELECT * FROM table_changes("{table}", {", ".join(map(repr, bounds))})'


def lineage(spark, table):
    columns = "id, _metadata.row_id AS row_id, _metadata.row_commit_version AS version"
    rows = spark.arrow(f"SELECT {columns} FROM {table.in_spark}").to_pylist()
    assert len({row["row_id"] for row in rows} - {None}) == len(rows)
    return {key: {row["id"]: row[key] for row in rows} for key in ("row_id", "version")}


def row_metrics(engine, table):
    history = engine.arrow(f"DESCRIBE HISTORY {table.in_spark}").to_pylist()
    counted = ("numUpdatedRows", "numDeletedRows", "numTargetRowsInserted", "numTargetRowsUpdated")
    return [
        (entry["operation"], [dict(entry["operationMetrics"]).get(name) for name in counted])
        for entry in history
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_engines_take_turns(sandur, spark, twins, kind):
    layout, properties = KINDS[kind]
    pair = twins("delta")
    spark.execute(
        f"""CREATE TABLE {pair.ours.in_spark} (id INT, v STRING, p INT) USING delta {layout}
        TBLPROPERTIES ({", ".join([FEED, *properties])})"""
    )
    spark.execute(f"INSERT INTO {pair.ours.in_spark} {ROWS.format(0, 250)}")
    shutil.copytree(pair.ours.location, pair.theirs.location)
    tracked = TRACKING in properties
    first_ids = lineage(spark, pair.ours)["row_id"] if tracked else {}

    pair.turn(*edits(1))
    assert any(pair.ours.location.glob("deletion_vector_*.bin")) == (VECTORS in properties)
    pair.turn(*edits(2))
    pair.other_reader_agrees()
    pair.filters("id = 4", "id > 240", "v = 'u2m'", "p IS NULL")
    pair.expect("SELECT count(*), min(id), max(id) FROM $t", [(245, 0, 302)])

    feeds = []
    for table in (pair.ours, pair.theirs):
        feed = spark.arrow(changes(table.in_spark, 0))
        assert_same_table(sandur.arrow(changes(table.in_sandur, 0)), feed)
        feeds.append(feed.drop_columns("_commit_timestamp"))
    assert_same_rows(*feeds)
    assert row_metrics(spark, pair.ours) == row_metrics(sandur, pair.theirs)
    if tracked:
        ours, theirs = lineage(spark, pair.ours), lineage(spark, pair.theirs)
        assert ours["version"] == theirs["version"]
        for ids in (ours["row_id"], theirs["row_id"]):
            assert [key for key in ids if ids[key] != first_ids.get(key)] == [302]


def test_changes_without_change_files(sandur, spark, tmp_path):
    table = f"delta.`{tmp_path}`"
    sandur.execute(
        f"""CREATE TABLE {table} USING delta PARTITIONED BY (p) TBLPROPERTIES ({FEED}, {VECTORS},
          'delta.columnMapping.mode' = 'name', 'delta.enableInCommitTimestamps' = 'true')
        AS {ROWS.format(0, 12)};
        DELETE FROM {table} WHERE id IN (2, 3)"""
    )
    spark.execute(f"DELETE FROM {table} WHERE id IN (4, 5)")
    spark.execute(f"RESTORE TABLE {table} TO VERSION AS OF 1")  # Rows come back out of a vector.
    sandur.execute(
        f"""DELETE FROM {table} WHERE p = 0;
        ALTER TABLE {table} ADD COLUMN n INT FIRST;
        INSERT OVERWRITE {table} VALUES (7, 20, 'x', 1), (8, 21, 'y', NULL)"""
    )
    feed = spark.arrow(changes(table, 0))
    assert_same_table(sandur.arrow(changes(table, 0)), feed)
    times = sorted(set(feed["_commit_timestamp"].to_pylist()))
    period = [
        f"{at:%Y-%m-%d %H:%M:%S.%f}" for at in (times[1] + timedelta(milliseconds=1), times[3])
    ]
    for bounds in [(3, 4), period]:
        assert_same_table(
            sandur.arrow(changes(table, *bounds)), spark.arrow(changes(table, *bounds))
        )

    # Spark refuses a range across these.
    sandur.execute(
        f"""ALTER TABLE {table} RENAME COLUMN p TO q;
        ALTER TABLE {table} DROP COLUMN n;
        ALTER TABLE {table} RENAME COLUMN v TO n"""
    )
    expected = feed.drop_columns("n").rename_columns({"p": "q", "v": "n"})
    assert_same_table(sandur.arrow(changes(table, 0)), expected)

    sandur.execute(f"ALTER TABLE {table} UNSET TBLPROPERTIES ('delta.enableChangeDataFeed')")
    with pytest.raises(SandurError) as refusal:
        sandur.arrow(changes(table, 0))
    assert refusal.value.code == "CHANGES_NOT_RECORDED"


def test_a_retried_job_writes_once_whichever_engine_ran_it(sandur, spark, tmp_path):
    table = f"delta.`{tmp_path}`"
    sandur.execute(
        f"CREATE TABLE {table} (n INT) USING delta TBLPROPERTIES ('delta.checkpointInterval' = '2')"
    )
    prefix = "spark.databricks.delta.write"

    def write(engine, version, value):
        settings = {f"{prefix}.txnAppId": "job", f"{prefix}.txnVersion": str(version)}
        statements = [f"SET {key} = {setting}" for key, setting in settings.items()]
        statements += [f"INSERT INTO {table} VALUES ({value})", *(f"RESET {k}" for k in settings)]
        for script in [";".join(statements)] if engine is sandur else statements:
            engine.execute(script)

    write(spark, 1, 1)
    write(sandur, 1, -1)
    write(sandur, 2, 2)
    verify_checksum(spark, tmp_path)
    write(spark, 2, -2)
    write(sandur, 1, -3)
    assert sandur.records(f"SELECT n FROM {table} ORDER BY n") == [{"n": 1}, {"n": 2}]
