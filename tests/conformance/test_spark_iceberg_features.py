"""Merge-on-read, row lineage and changes on Iceberg, taking turns with Spark."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tools.harness.cli import Sandur
from tools.harness.rows import assert_same_rows
from tools.harness.spark import ICEBERG_CATALOG, SANDUR_CONF

MERGE_ON_READ = ", ".join(
    f"'write.{kind}.mode' = 'merge-on-read'" for kind in ("delete", "update", "merge")
)
ROWS = """SELECT CAST(id AS INT) AS id, concat('{}', id) AS v,
  CASE id % 3 WHEN 0 THEN 'a/b c' WHEN 1 THEN 'é' END AS p FROM range({}, {})"""
MERGE = f"""MERGE INTO $t t USING ({ROWS}) s ON t.id = s.id
  WHEN MATCHED AND s.id % 4 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET *
  WHEN NOT MATCHED THEN INSERT *"""


def create(pair, version, properties=MERGE_ON_READ):
    pair.turn(
        f"""CREATE TABLE $t USING iceberg PARTITIONED BY (p) TBLPROPERTIES (
        'format-version' = '{version}', 'write.parquet.row-group-limit' = '4', {properties})
        AS {ROWS.format("v", 0, 40)}"""
    )


def call(spark, procedure, table, arguments=""):
    spark.execute(
        f"CALL {ICEBERG_CATALOG}.system.{procedure}(table => 'default.{table.name}'{arguments})"
    )


def assert_tidy_deletes(spark, table):
    """A live data file has at most one file of deletes, filed beside it and counted rightly."""
    files = spark.arrow(
        f"""SELECT content, file_path, spec_id, partition, record_count, referenced_data_file,
        CAST(lower_bounds[2147483546] AS STRING) AS first_path,
        coalesce(content_size_in_bytes, file_size_in_bytes) AS bytes FROM {table.in_spark}.files"""
    ).to_pylist()
    data = {file["file_path"]: file for file in files if file["content"] == 0}
    deletes = [file for file in files if file["content"] == 1]
    owners = [data[file["referenced_data_file"] or file["first_path"]] for file in deletes]
    assert 0 < len({owner["file_path"] for owner in owners}) == len(deletes)
    for file, owner in zip(deletes, owners, strict=True):
        assert (file["spec_id"], file["partition"]) == (owner["spec_id"], owner["partition"])

    totals = {
        "total-delete-files": len(deletes),
        "total-position-deletes": sum(file["record_count"] for file in deletes),
        "total-records": sum(file["record_count"] for file in data.values()),
        "total-files-size": sum(file["bytes"] for file in files),
    }
    newest = f"SELECT summary FROM {table.in_spark}.snapshots ORDER BY committed_at DESC LIMIT 1"
    summary = dict(spark.arrow(newest)["summary"][0].as_py())
    assert {key: int(summary[key]) for key in totals} == totals


def lineage(spark, table):
    """By id: the row's id, the sequence number of its last change, and its values."""
    query = f"SELECT id, _row_id, _last_updated_sequence_number, v, p FROM {table.in_spark}"
    rows = [tuple(row.values()) for row in spark.arrow(query).to_pylist()]
    assert len({row[1] for row in rows} - {None}) == len(rows)
    return {row[0]: row[1:] for row in rows}


def assert_lineage_follows(before, after):
    newest = max(row[1] for row in before.values())
    for key in before.keys() & after.keys():
        row_id, sequence, *values = after[key]
        assert row_id == before[key][0]
        changed = tuple(values) != before[key][2:]
        assert sequence > newest if changed else sequence == before[key][1]
    for key in after.keys() - before.keys():
        assert after[key][0] > max(row[0] for row in before.values())


@pytest.mark.parametrize("version", [2, 3])
def test_merge_on_read(twins, spark, version):
    pair = twins("iceberg")
    create(pair, version)
    turns = [
        ["DELETE FROM $t WHERE id IN (0, 1, 2, 17)"],
        ["UPDATE $t SET v = 'new' WHERE id IN (3, 4, 5)"],
        [MERGE.format("m", 30, 50)],
        [
            "ALTER TABLE $t REPLACE PARTITION FIELD p WITH bucket(2, id)",
            "UPDATE $t SET p = 'moved' WHERE id IN (3, 6, 7, 8, 41)",
        ],
        [MERGE.format("n", 5, 12)],
        ["DELETE FROM $t WHERE p = 'é' OR id = 9"],
    ]
    for statements in turns:
        before = version == 3 and lineage(spark, pair.theirs)
        pair.turn(*statements)
        if before:
            assert_lineage_follows(before, lineage(spark, pair.ours))
        if statements in (turns[0], turns[3]):
            assert_tidy_deletes(spark, pair.ours)
        pair.other_reader_agrees()

    call(spark, "rewrite_data_files", pair.ours, ", options => map('rewrite-all', 'true')")
    assert_same_rows(pair.sandur.arrow(f"SELECT * FROM {pair.ours.in_sandur}"), pair.rows)


def test_shared_position_deletes_through_an_upgrade(twins, spark):
    """Spark's delete files span data files here, so a vector must absorb them and leave them."""
    pair = twins("iceberg")
    create(pair, 2, f"{MERGE_ON_READ}, 'write.delete.granularity' = 'partition'")
    pair.turn(f"INSERT INTO $t {ROWS.format('v', 40, 50)}", "DELETE FROM $t WHERE id % 7 = 0")
    pair.turn("DELETE FROM $t WHERE id IN (3, 43)")
    pair.other_reader_agrees()
    pair.turn(
        "ALTER TABLE $t SET TBLPROPERTIES ('format-version' = '3')",
        "DELETE FROM $t WHERE id IN (6, 46)",
    )
    pair.turn("UPDATE $t SET v = 'new' WHERE id IN (9, 10, 45)")
    pair.turn("TRUNCATE TABLE $t")
    assert not spark.arrow(f"SELECT * FROM {pair.ours.in_spark}.files").to_pylist()


def delete_by_equality(spark, table, ids):
    """As Flink would, through Iceberg's Java API. The table has no partitions."""
    path = table.location / "data/keys.parquet"
    key = pa.field("id", pa.int32(), metadata={"PARQUET:field_id": "1"})
    pq.write_table(pa.table([ids], pa.schema([key])), path)
    gateway = spark.session.sparkContext._gateway
    iceberg = gateway.jvm.org.apache.iceberg
    loaded = iceberg.spark.Spark3Util.loadIcebergTable(spark.session._jsparkSession, table.in_spark)
    key_ids = gateway.new_array(gateway.jvm.int, 1)
    key_ids[0] = 1
    file = iceberg.FileMetadata.deleteFileBuilder(loaded.spec()).ofEqualityDeletes(key_ids)
    file.withPath(str(path)).withFileSizeInBytes(path.stat().st_size).withRecordCount(len(ids))
    loaded.newRowDelta().addDeletes(file.build()).commit()


@pytest.mark.parametrize("version", [2, 3])
def test_changes_on_top_of_equality_deletes(twins, sandur, spark, version):
    pair = twins("iceberg")
    pair.turn(
        f"""CREATE TABLE $t USING iceberg TBLPROPERTIES ('format-version' = '{version}',
        'write.merge.mode' = 'merge-on-read') AS {ROWS.format("v", 0, 20)}"""
    )
    for table in (pair.ours, pair.theirs):
        delete_by_equality(spark, table, [1, 6, 15])
    changes = f"SELECT id, _change_type FROM table_changes('{pair.ours.in_sandur}', 'main')"
    assert sandur.records(f"{changes} ORDER BY id") == [
        {"id": key, "_change_type": "delete"} for key in (1, 6, 15)
    ]
    pair.turn(MERGE.format("m", 4, 10))
    pair.turn("UPDATE $t SET id = 15 WHERE id IN (1, 2)")
    assert sorted(pair.rows["id"].to_pylist()) == [0, 3, 5, 6, 7, *range(9, 20)]


def test_changes_are_sparks(twins, sandur, spark):
    pair = twins("iceberg")
    create(pair, 2, "'write.delete.mode' = 'copy-on-write'")
    pair.turn("DELETE FROM $t WHERE id IN (1, 2)", "ALTER TABLE $t RENAME COLUMN v TO w")
    pair.turn("UPDATE $t SET w = 'new' WHERE id < 5", "ALTER TABLE $t RENAME COLUMN w TO v")
    pair.turn(MERGE.format("v", 30, 50))
    for table in (pair.ours, pair.theirs):
        call(spark, "rewrite_data_files", table, ", options => map('rewrite-all', 'true')")
        call(spark, "create_changelog_view", table, ", changelog_view => 'changes'")
        query = "SELECT id, v, p, {} FROM {}"
        assert_same_rows(
            sandur.arrow(
                query.format(
                    "_change_type, _commit_version",
                    f"table_changes('{table.in_sandur}', '1970-01-01')",
                )
            ),
            spark.arrow(query.format("lower(_change_type), _commit_snapshot_id", "changes")),
        )


def test_a_job_is_remembered_after_spark_expires_its_snapshot(twins, sandur, spark):
    table = twins("iceberg").ours
    prefix = "spark.databricks.delta.write"
    job = Sandur(sandur.warehouse, SANDUR_CONF | {f"{prefix}.txnAppId": "load"})
    sandur.execute(f"CREATE TABLE {table.in_sandur} (id INT) USING iceberg")
    write = f"SET {prefix}.txnVersion = {{0}}; INSERT INTO {table.in_sandur} VALUES ({{0}})"
    job.execute(write.format(1))
    spark.execute(f"INSERT INTO {table.in_spark} VALUES (0)")
    call(spark, "expire_snapshots", table, ", older_than => TIMESTAMP '9999-01-01 00:00:00'")
    assert len(sandur.records(f"SELECT * FROM {table.in_sandur}.snapshots")) == 1

    job.execute(write.format(1))
    job.execute(write.format(2))
    assert sorted(spark.arrow(f"SELECT * FROM {table.in_spark}")["id"].to_pylist()) == [0, 1, 2]
