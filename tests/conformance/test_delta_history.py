"""Delta's history, checkpoints and writer features, judged by Spark."""

import os
import shutil
from contextlib import contextmanager

import pyarrow.parquet as pq
import pytest
from pyspark.sql.functions import map_filter
from twins import verify_checksum

from tools.harness.cli import SandurError
from tools.harness.rows import assert_same_table

ROWS = "SELECT CAST(id AS INT) AS id, concat('v', id) AS v, CAST(id % 2 AS INT) AS p FROM range({}, {})"


def forget_logs(spark):
    spark.session._jvm.org.apache.spark.sql.delta.DeltaLog.clearCache()


@contextmanager
def configured(spark, settings):
    before = {key: spark.session.conf.get(key, None) for key in settings}
    for key, value in settings.items():
        spark.session.conf.set(key, value)
    try:
        yield
    finally:
        for key, value in before.items():
            if value is None:
                spark.session.conf.unset(key)
            else:
                spark.session.conf.set(key, value)


def assert_both_give(sandur, spark, query):
    assert_same_table(sandur.arrow(query), spark.arrow(query))


def remove_commits(location, versions):
    for version in versions:
        (location / "_delta_log" / f"{version:020}.json").unlink()


def test_history_and_time_travel(sandur, spark, tmp_path):
    table = f"delta.`{tmp_path}`"
    # Spark travels no further back than the retention.
    spark.execute(
        f"CREATE TABLE {table} USING delta TBLPROPERTIES "
        f"('delta.deletedFileRetentionDuration' = '36500 days', "
        f"'delta.logRetentionDuration' = '36500 days') AS {ROWS.format(0, 4)}"
    )
    sandur.execute(f"ALTER TABLE {table} ADD COLUMN n INT; DELETE FROM {table} WHERE id = 1")
    # A file that is older than the one before it, as after a copy.
    for version, seconds in enumerate([1_700_000_000, 1_700_000_100, 1_700_000_050]):
        os.utime(tmp_path / "_delta_log" / f"{version:020}.json", (seconds, seconds))
    sandur.execute(
        f"ALTER TABLE {table} SET TBLPROPERTIES ('delta.enableInCommitTimestamps' = 'true')"
    )
    forget_logs(spark)
    spark.execute(f"UPDATE {table} SET n = 7 WHERE id = 2")
    sandur.execute(f"INSERT OVERWRITE {table} VALUES (9, 'x', 1, 1)")

    # Sandur leaves out parameters that are NULL.
    history = (
        spark.session.sql(f"DESCRIBE HISTORY {table}")
        .withColumn(
            "operationParameters", map_filter("operationParameters", lambda _, v: v.isNotNull())
        )
        .toArrow()
    )
    assert_same_table(sandur.arrow(f"DESCRIBE HISTORY {table}"), history, ordered=True)
    times = [f"{time:%Y-%m-%d %H:%M:%S.%f}" for time in history["timestamp"].to_pylist()]
    assert len(times) == 6
    for clause in [
        "VERSION AS OF 1",
        *(f"TIMESTAMP AS OF '{at}'" for at in [*times, "2023-11-14 22:14:00"]),
    ]:
        assert_both_give(sandur, spark, f"SELECT * FROM {table} {clause}")
    for clause in [
        "VERSION AS OF 6",
        "TIMESTAMP AS OF '2020-01-01'",
        "TIMESTAMP AS OF '2999-01-01'",
    ]:
        with pytest.raises(SandurError, match="has no version"):
            sandur.execute(f"SELECT * FROM {table} {clause}")


CHECKPOINTS = {
    # Table properties, Spark's settings, and the file to damage.
    "parsed-statistics": (
        "'delta.checkpoint.writeStatsAsJson' = 'false', 'delta.checkpoint.writeStatsAsStruct' = 'true'",
        {},
        "*.checkpoint.parquet",
    ),
    "multi-part": ("'a' = 'b'", {"checkpoint.partSize": "2"}, "*.checkpoint.0000000002.*.parquet"),
    "v2-json": ("'delta.checkpointPolicy' = 'v2'", {}, "_sidecars/*.parquet"),
    "v2-parquet": (
        "'delta.checkpointPolicy' = 'v2'",
        {"checkpointV2.topLevelFileFormat": "parquet"},
        "*.checkpoint.*.parquet",
    ),
}


@pytest.mark.parametrize("kind", CHECKPOINTS)
def test_checkpoints(sandur, spark, tmp_path, kind):
    properties, settings, pattern = CHECKPOINTS[kind]
    location, copy = tmp_path / "table", tmp_path / "copy"
    table = f"delta.`{location}`"
    sandur.execute(
        f"""CREATE TABLE {table} USING delta PARTITIONED BY (p)
        TBLPROPERTIES ('delta.checkpointInterval' = '2', {properties}) AS {ROWS.format(0, 6)};
        DELETE FROM {table} WHERE id = 1"""
    )
    with configured(spark, {f"spark.databricks.delta.{k}": v for k, v in settings.items()}):
        spark.execute(f"INSERT INTO {table} {ROWS.format(6, 8)}")
    expected = spark.arrow(f"SELECT * FROM {table}")

    shutil.copytree(location, copy)
    damaged = next((copy / "_delta_log").glob(pattern))
    damaged.write_bytes(damaged.read_bytes()[:-9])
    query = f"SELECT * FROM delta.`{copy}`"
    assert "damaged checkpoint" in sandur.run(script=query).stderr
    assert_same_table(sandur.arrow(query), expected)
    remove_commits(copy, [1])
    with pytest.raises(SandurError, match="version 1 is missing"):
        sandur.execute(query)

    # Sandur builds its checkpoint on Spark's alone, and Spark continues from that alone.
    remove_commits(location, [0, 1])
    assert_same_table(sandur.arrow(f"SELECT * FROM {table}"), expected)
    sandur.execute(f"UPDATE {table} SET v = 'new' WHERE id = 2; DELETE FROM {table} WHERE id = 4")
    for path in (location / "_delta_log").glob(f"{2:020}.*"):
        path.unlink()
    remove_commits(location, [3])
    forget_logs(spark)
    verify_checksum(spark, location)
    spark.execute(f"INSERT INTO {table} VALUES (8, 'last', 0)")
    assert_both_give(sandur, spark, f"SELECT * FROM {table} WHERE id > 1")
    assert sandur.records(f"SELECT count(*) AS n FROM {table}") == [{"n": 7}]


@pytest.mark.parametrize(
    ("layout", "properties"),
    [
        (
            "CLUSTER BY (id)",
            "'delta.enableRowTracking' = 'true', 'delta.enableInCommitTimestamps' = 'true'",
        ),
        (
            "PARTITIONED BY (p)",
            "'delta.columnMapping.mode' = 'id', 'delta.enableDeletionVectors' = 'true'",
        ),
    ],
    ids=["clustered", "enabled-later"],
)
def test_rows_keep_their_ids(sandur, spark, tmp_path, layout, properties):
    table = f"delta.`{tmp_path}`"

    def lineage():
        query = f"SELECT id, _metadata.row_id AS r, _metadata.row_commit_version AS n FROM {table}"
        rows = spark.arrow(query).to_pylist()
        assert len({row["r"] for row in rows} - {None}) == len(rows)
        return {row["id"]: (row["r"], row["n"]) for row in rows}

    spark.execute(
        f"CREATE TABLE {table} USING delta {layout} TBLPROPERTIES ({properties}) AS {ROWS.format(0, 250)}"
    )
    sandur.execute(
        f"""ALTER TABLE {table} SET TBLPROPERTIES ('delta.enableRowTracking' = 'true',
          'delta.checkpointInterval' = '4', 'delta.checkpointPolicy' = 'v2');
        INSERT INTO {table} {ROWS.format(250, 260)}"""
    )
    expected = lineage()
    steps = [
        (spark, "UPDATE {} SET v = 'a' WHERE id IN (4, 6)", [4, 6], []),
        (sandur, "UPDATE {} SET v = 'b' WHERE id IN (4, 220, 251)", [4, 220, 251], []),
        (sandur, "DELETE FROM {} WHERE id IN (2, 23)", [], [2, 23]),
        (sandur, "UPDATE {} SET p = 5 WHERE id IN (6, 9)", [6, 9], []),
        (spark, "OPTIMIZE {}", [], []),
        (sandur, "ALTER TABLE {} SET TBLPROPERTIES ('delta.columnMapping.mode' = 'none')", [], []),
    ]
    for version, (engine, statement, updated, deleted) in enumerate(steps, start=3):
        engine.execute(statement.format(table))
        expected |= {key: (expected[key][0], version) for key in updated}
        expected = {key: value for key, value in expected.items() if key not in deleted}
        assert lineage() == expected, statement

    forget_logs(spark)
    verify_checksum(spark, tmp_path)
    spark.execute(f"INSERT INTO {table} {ROWS.format(260, 262)}")
    assert lineage().items() > expected.items()
    assert_both_give(sandur, spark, f"SELECT * FROM {table}")
    ours, sparks = (engine.arrow(f"DESCRIBE DETAIL {table}") for engine in (sandur, spark))
    assert ours["clusteringColumns"].to_pylist() == sparks["clusteringColumns"].to_pylist()


@pytest.mark.parametrize("zone", ["UTC", "America/Los_Angeles", "Europe/Oslo", "Australia/Sydney"])
def test_legacy_calendar_and_lists(sandur, spark, tmp_path, zone):
    days = ["0001-01-01", "1000-03-01", "1582-10-04", "1582-10-15", "1890-06-01", "1960-07-01"]
    rows = ", ".join(f"(DATE '{day}', TIMESTAMP '{day} 01:02:03.000004')" for day in days)
    query = f"SELECT d, t, array(t, NULL) AS ts, map(d, array(1.5)) AS m FROM VALUES {rows} v(d, t)"
    settings = {
        "spark.sql.session.timeZone": zone,
        "spark.sql.parquet.writeLegacyFormat": "true",
        "spark.sql.parquet.datetimeRebaseModeInWrite": "LEGACY",
        "spark.sql.parquet.int96RebaseModeInWrite": "LEGACY",
    }
    with configured(spark, settings):
        spark.session.sql(query).write.parquet(str(tmp_path / "old"))
    assert_both_give(sandur, spark, f"SELECT * FROM parquet.`{tmp_path / 'old'}`")


def test_shredded_variants_survive_an_update(sandur, spark, tmp_path):
    table = f"delta.`{tmp_path}`"
    documents = [
        """{"a": 1, "b": "x", "c": [1.25, null, "y"], "d": {"e": true, "z": 2}, "rare": []}""",
        """{"a": "text", "b": null, "c": [], "d": 7}""",
        """[1, 2]""",
        """null""",
    ]
    rows = ", ".join(f"({i}, parse_json('{text}'))" for i, text in enumerate(documents))
    spark.execute(
        f"CREATE TABLE {table} (id INT, v VARIANT) USING delta "
        "TBLPROPERTIES ('delta.enableVariantShredding' = 'true')"
    )
    shredding = "a BIGINT, b STRING, c ARRAY<DECIMAL(9, 2)>, d STRUCT<e: BOOLEAN>"
    with configured(spark, {"spark.sql.variant.forceShreddingSchemaForTest": shredding}):
        spark.execute(f"INSERT INTO {table} VALUES {rows}, (9, NULL)")
    (file,) = tmp_path.glob("*.parquet")
    assert "typed_value" in str(pq.read_metadata(file).schema)

    query = f"SELECT id % 100 AS id, to_json(v) AS v FROM {table}"
    expected = spark.arrow(query)
    sandur.execute(f"UPDATE {table} SET id = id + 100 WHERE id = 1")
    assert_same_table(spark.arrow(query), expected)


def test_another_writer_feature_is_refused_by_name(sandur, spark, tmp_path):
    table = f"delta.`{tmp_path}`"
    spark.execute(
        f"CREATE TABLE {table} USING delta TBLPROPERTIES ('delta.enableIcebergCompatV2' = 'true', "
        f"'delta.columnMapping.mode' = 'name') AS {ROWS.format(0, 3)}"
    )
    assert_both_give(sandur, spark, f"SELECT * FROM {table}")
    before = set(tmp_path.rglob("*"))
    for statement in [
        "INSERT INTO {} VALUES (1, 'a', 1)",
        "DELETE FROM {}",
        "ALTER TABLE {} ADD COLUMN n INT",
    ]:
        with pytest.raises(SandurError, match="icebergCompatV2"):
            sandur.execute(statement.format(table))
    assert set(tmp_path.rglob("*")) == before
