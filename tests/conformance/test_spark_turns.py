"""Sandur and Spark take turns on tables of both formats."""

import json

import pytest
from deltalake import DeltaTable
from py4j.protocol import Py4JJavaError
from samples import DEFINITIONS, LONG_TEXTS, every_type
from twins import verify_checksum

from tools.harness.readers import delta_query, iceberg_catalog
from tools.harness.rows import assert_same_table
from tools.harness.spark import ICEBERG_CATALOG

both_formats = pytest.mark.parametrize("table_format", ["iceberg", "delta"])
SMALL_ROW_GROUPS = (
    "'sandur.parquet.row-group-rows' = '100', 'write.parquet.row-group-size-bytes' = '2048'"
)
NUMBERS = "SELECT CAST(id AS INT) AS id, concat('v', id) AS v, CAST(id % 2 AS INT) AS p FROM range({}, {})"


@both_formats
def test_every_type_through_splices(twins, table_format, tmp_path):
    t = twins(table_format)
    t.turn(
        f"CREATE TABLE $t ({DEFINITIONS}) USING $format TBLPROPERTIES ({SMALL_ROW_GROUPS})",
        f"INSERT INTO $t {every_type(tmp_path, range(600))}",
    )
    assert t.most_row_groups() > 2
    t.other_reader_agrees()
    t.filters(
        "l = 9223372036854775807",
        "medium = 987654321987654321 AND large < 0",
        f"s = '{LONG_TEXTS[2]}'",
        "ts = TIMESTAMP '2024-02-29 12:00:00.123456' AND day < DATE '1970-01-01'",
        "ntz = TIMESTAMP_NTZ '9999-12-31 23:59:59.999999'",
        "point.x < 0 AND flag IS NULL",
        "d < -1e300",
    )
    t.turn("UPDATE $t SET s = 'new', point.x = 99, m = map('k', array(id)) WHERE id IN (3, 599)")
    assert t.most_row_groups() > 2
    t.filters("point.x > 50", "s = 'new'")
    t.turn("DELETE FROM $t WHERE id BETWEEN 90 AND 310 OR (i = 7 AND id > 500)")
    t.turn("UPDATE $t SET id = id + 1000, points = NULL, small = 5, ntz = NULL WHERE id % 97 = 1")
    t.filters("id > 1000", "small = 5")
    t.turn(
        f"MERGE INTO $t t USING ({every_type(tmp_path, range(580, 620))}) s ON t.id = s.id "
        "WHEN MATCHED AND s.flag THEN DELETE WHEN MATCHED THEN UPDATE SET * "
        "WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE AND t.id < 2 THEN DELETE"
    )
    t.other_reader_agrees()
    t.refused("UPDATE $t SET id = NULL WHERE id = 2", "NOT_NULL_CONSTRAINT_VIOLATION", "NOT_NULL")


@pytest.mark.parametrize(
    "partitioning",
    [
        "years(day), hours(ts), months(ntz), bucket(3, id)",
        "bucket(4, s), bucket(4, large), bucket(4, ts), bucket(4, day), bucket(4, bin), bucket(4, l)",
        "truncate(17, s), truncate(10, id), truncate(50, small), truncate(3, bin)",
        "flag, medium, day, ts, i, l, days(ntz)",
    ],
)
def test_iceberg_transforms(twins, partitioning, tmp_path):
    t = twins("iceberg")
    t.turn(
        f"CREATE TABLE $t ({DEFINITIONS}) USING iceberg PARTITIONED BY ({partitioning})",
        f"INSERT INTO $t {every_type(tmp_path, range(-12, 12))}",
    )
    query = "SELECT partition, record_count FROM {}.partitions"
    assert_same_table(*(t.spark.arrow(query.format(side.in_spark)) for side in (t.ours, t.theirs)))
    t.filters(
        "id = -11",
        "s = 'Åsa'",
        "ts < TIMESTAMP '1970-01-01 00:00:00'",
        "day >= DATE '2024-02-29'",
        "large = 0",
        "small < 0",
    )
    t.turn(
        "UPDATE $t SET s = 'moved', ts = TIMESTAMP '2001-01-01 00:00:00', day = NULL WHERE id % 5 = 0"
    )
    t.filters("s = 'moved'", "ts = TIMESTAMP '2001-01-01 00:00:00'", "day IS NULL")
    t.turn("DELETE FROM $t WHERE ts >= TIMESTAMP '2002-01-01 00:00:00' OR id = 1")
    t.other_reader_agrees()


@both_formats
def test_odd_partition_values(twins, table_format):
    texts = ["'a b'", "'a/b=c'", "'50%+%41'", "'..'", "'é:😀#?'", "'null'", "''", "NULL"]
    rows = ", ".join(
        f"({i}, {text}, {i}.5, TIMESTAMP '1969-12-31 23:59:5{i}.000001', DATE '196{i}-01-01', {i % 2 == 0})"
        for i, text in enumerate(texts)
    )
    t = twins(table_format)
    t.turn(
        "CREATE TABLE $t (id INT, p STRING, n DECIMAL(8,3), ts TIMESTAMP, d DATE, b BOOLEAN) "
        "USING $format PARTITIONED BY (p, n, ts, d, b)",
        f"INSERT INTO $t VALUES {rows}",
    )
    t.other_reader_agrees()
    t.filters(
        "p IS NULL",
        "p IN ('50%+%41', 'a/b=c')",
        "n = 2.5 AND ts = TIMESTAMP '1969-12-31 23:59:52.000001'",
    )
    t.turn("UPDATE $t SET p = concat(p, '*'), id = id + 10 WHERE id < 5")
    t.turn("DELETE FROM $t WHERE p = '50%+%41*' OR p IS NULL")


@pytest.mark.parametrize("version", [1, 2, 3])
def test_iceberg_versions_and_partition_evolution(twins, version):
    t = twins("iceberg")
    t.turn(
        "CREATE TABLE $t USING iceberg PARTITIONED BY (p) "
        f"TBLPROPERTIES ('format-version' = '{version}') AS {NUMBERS.format(0, 20)}"
    )
    t.turn(
        "ALTER TABLE $t ADD PARTITION FIELD bucket(2, id)",
        f"INSERT INTO $t {NUMBERS.format(20, 30)}",
    )
    t.turn("UPDATE $t SET v = 'changed' WHERE id IN (3, 23)")
    t.turn(
        "ALTER TABLE $t REPLACE PARTITION FIELD bucket(2, id) WITH truncate(10, id)",
        "ALTER TABLE $t DROP PARTITION FIELD p",
        "ALTER TABLE $t WRITE ORDERED BY v DESC",
        f"INSERT INTO $t {NUMBERS.format(30, 45)}",
    )
    t.filters("id = 23", "p = 1", "id >= 40")
    t.turn("DELETE FROM $t WHERE id % 7 = 0")
    t.other_reader_agrees()
    t.turn(
        "ALTER TABLE $t SET TBLPROPERTIES ('format-version' = '3')", "DELETE FROM $t WHERE p = 0"
    )
    t.turn("UPDATE $t SET p = 5 WHERE id < 10")


@both_formats
def test_overwrites(twins, spark, table_format):
    t = twins(table_format)
    t.turn(
        f"CREATE TABLE $t USING $format PARTITIONED BY (p) AS {NUMBERS.format(0, 6)}",
        "INSERT INTO $t VALUES (6, 'x', 2), (7, 'x', NULL)",
        "INSERT OVERWRITE $t PARTITION (p = 1) VALUES (10, 'static')",
    )
    t.turn("INSERT INTO $t REPLACE WHERE p = 0 SELECT 20, 'where', 0")
    mode = "spark.sql.sources.partitionOverwriteMode"
    try:
        t.turn(
            f"SET {mode} = dynamic",
            "INSERT OVERWRITE $t VALUES (30, 'dynamic', NULL), (31, 'dynamic', 3)",
        )
    finally:
        spark.execute(f"RESET {mode}")
    assert sorted(t.rows["id"].to_pylist()) == [6, 10, 20, 30, 31]
    t.other_reader_agrees()


def test_delta_checkpoints_and_checksums(twins):
    t = twins("delta")
    t.turn(
        "CREATE TABLE $t USING delta PARTITIONED BY (p) "
        f"TBLPROPERTIES ('delta.checkpointInterval' = '2') AS {NUMBERS.format(0, 10)}",
        "INSERT INTO $t VALUES (10, 'x', NULL)",
        "DELETE FROM $t WHERE id = 3",
    )
    for side in (t.ours, t.theirs):  # From here on, only the checkpoint knows the early versions.
        log = side.location / "_delta_log"
        assert (log / f"{2:020}.checkpoint.parquet").exists()
        for version in (0, 1):
            (log / f"{version:020}.json").unlink()
    t.spark.session._jvm.org.apache.spark.sql.delta.DeltaLog.clearCache()
    t.other_reader_agrees()
    t.filters("id = 10 AND p IS NULL", "v = 'v9'")
    pointer = t.theirs.location / "_delta_log" / "_last_checkpoint"
    stale = pointer.read_bytes()
    t.turn("INSERT INTO $t VALUES (11, 'y', 1)", "UPDATE $t SET v = 'z' WHERE id = 4")
    pointer.write_bytes(stale)
    t.expect("SELECT count(*), max(v) FROM $t", [(11, "z")])
    t.other_reader_agrees()

    # The check that every turn makes does notice a wrong checksum.
    checksum = t.ours.location / "_delta_log" / f"{4:020}.crc"
    checksum.write_text(json.dumps(json.loads(checksum.read_text()) | {"tableSizeBytes": 1}))
    t.spark.session._jvm.org.apache.spark.sql.delta.DeltaLog.clearCache()
    with pytest.raises(Py4JJavaError, match="integrity"):
        verify_checksum(t.spark, t.ours.location)


def test_delta_column_mapping_on_and_off(twins):
    t = twins("delta")
    t.turn(
        "CREATE TABLE $t (id INT, a STRUCT<x: INT, y: STRING>, secret STRING, p STRING) USING delta PARTITIONED BY (p)",
        "INSERT INTO $t VALUES (1, named_struct('x', 1, 'y', 'a'), 's', 'east'), (2, NULL, 's', 'east')",
    )
    t.refused(
        "ALTER TABLE $t RENAME COLUMN p TO region", "COLUMN_MAPPING_REQUIRED", "Column Mapping"
    )
    t.turn(
        "ALTER TABLE $t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')",
        "ALTER TABLE $t RENAME COLUMN p TO region",
        "ALTER TABLE $t RENAME COLUMN a.x TO z",
        "ALTER TABLE $t DROP COLUMN secret",
        "ALTER TABLE $t ADD COLUMN secret INT FIRST",
        "INSERT INTO $t VALUES (7, 3, named_struct('z', 3, 'y', 'c'), 'west')",
    )
    t.other_reader_agrees()
    t.turn("UPDATE $t SET secret = 8 WHERE id = 2")
    t.filters("secret = 8 AND region = 'east'", "a.z = 3")
    t.turn("ALTER TABLE $t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'none')")
    t.filters("secret = 8 AND region = 'east'", "a.z = 3")
    assert DeltaTable(t.ours.location).to_pyarrow_table().sort_by("id")["secret"].to_pylist() == [
        None,
        8,
        7,
    ]


def test_delta_id_mapping_and_type_widening(twins):
    t = twins("delta")
    t.turn(
        "CREATE TABLE $t (id INT, `a b` SMALLINT, f FLOAT, n DECIMAL(4,1), d DATE, xs ARRAY<TINYINT>) USING delta "
        "TBLPROPERTIES ('delta.columnMapping.mode' = 'id', 'delta.enableTypeWidening' = 'true', "
        "'delta.feature.timestampNtz' = 'supported')",
        "INSERT INTO $t VALUES (1, -5, 0.1, 12.5, DATE '1969-01-01', array(1Y)), (2, 7, 2, -1, NULL, NULL)",
    )
    t.turn(
        "ALTER TABLE $t ALTER COLUMN `a b` TYPE BIGINT",
        "ALTER TABLE $t ALTER COLUMN f TYPE DOUBLE",
        "ALTER TABLE $t ALTER COLUMN n TYPE DECIMAL(20,4)",
        "ALTER TABLE $t ALTER COLUMN d TYPE TIMESTAMP_NTZ",
        "ALTER TABLE $t ALTER COLUMN xs.element TYPE INT",
    )
    t.filters("`a b` = -5 AND n = 12.5", "d < TIMESTAMP_NTZ '1969-01-01 00:00:01'")
    t.turn("UPDATE $t SET `a b` = 5000000000, n = 0.0001 WHERE id = 2")


@both_formats
def test_managed_table_is_read_by_all(sandur, spark, table_format):
    """Nothing but Sandur has touched it, and it has every default."""
    name = f"plain_{table_format}"
    expected = sandur.arrow(f"""
        CREATE TABLE {name} USING {table_format} AS {NUMBERS.format(0, 300_000)};
        UPDATE {name} SET v = 'changed' WHERE id = 140000;
        DELETE FROM {name} WHERE id = 5;
        SELECT * FROM {name} ORDER BY id""")
    assert len(expected) == 299_999
    assert expected["v"][139_999].as_py() == "changed"
    location = sandur.warehouse / "default" / name
    if table_format == "delta":
        readings = [spark.arrow(f"SELECT * FROM delta.`{location}`"), delta_query(location)]
    else:
        table = iceberg_catalog(sandur.warehouse, ICEBERG_CATALOG).load_table(f"default.{name}")
        readings = [
            spark.arrow(f"SELECT * FROM {ICEBERG_CATALOG}.default.{name}"),
            table.scan().to_arrow(),
        ]
    for reading in readings:
        assert reading.cast(expected.schema).sort_by("id").equals(expected)
