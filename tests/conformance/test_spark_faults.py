"""Faults that other engines have shipped, and that only a second engine can see."""

import json

import pytest

from tools.harness.readers import delta_query

both_formats = pytest.mark.parametrize("table_format", ["iceberg", "delta"])
MERGE_ON_READ = "'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read'"


def added_files(location):
    """Every `add` action of a Delta log, which must be strictly valid JSON."""

    def parse(text):
        return json.loads(text, parse_constant=pytest.fail)

    lines = [
        line
        for path in sorted(location.glob("_delta_log/*.json"))
        for line in path.read_text().splitlines()
    ]
    adds = [action["add"] for action in map(parse, lines) if "add" in action]
    return [add | {"stats": parse(add["stats"])} for add in adds]


@both_formats
def test_statistics_of_nan_infinity_decimals_and_long_text(twins, table_format):
    long_text, split_character = "warehouse-north-building-42-" + "z" * 20, "x" * 15 + "é" * 30
    t = twins(table_format)
    t.turn(
        "CREATE TABLE $t (id INT, x DOUBLE, y DOUBLE, small DECIMAL(30,12), big DECIMAL(18,0), s STRING, p STRING, n DECIMAL(8,3)) "
        "USING $format PARTITIONED BY (p, n)",
        f"""INSERT INTO $t VALUES
            (1, 1.0, 2.5, 0, 987654321987654321, '{long_text}', '{long_text}', 2.5),
            (2, double('NaN'), double('Infinity'), 0, 1, 'a', '{long_text}', 2.5),
            (3, 9.0, double('-Infinity'), NULL, NULL, '{split_character}', '{split_character}', 0)""",
    )
    t.filters(
        "y > 1000",
        "y < -1000",
        "small = 0 AND big = 987654321987654321",
        f"s = '{long_text}' AND p = '{long_text}'",
        f"s = '{split_character}' AND p = '{split_character}'",
        "x = double('NaN')",
    )
    # Iceberg's own pruning loses NaN here, whoever wrote the file.
    t.filters("x > 5", in_spark=table_format == "delta")
    t.other_reader_agrees()
    if table_format == "delta":
        assert {add["partitionValues"]["n"] for add in added_files(t.ours.location)} == {
            "2.500",
            "0.000",
        }


@pytest.mark.parametrize(
    ("transform", "before"), [("years", -1), ("months", -1), ("days", -1), ("hours", -6)]
)
def test_time_transforms_round_down_before_1970(twins, transform, before):
    t = twins("iceberg")
    t.turn(
        f"CREATE TABLE $t (id INT, ts TIMESTAMP) USING iceberg PARTITIONED BY ({transform}(ts))",
        "INSERT INTO $t VALUES (1, TIMESTAMP '1969-12-31 18:00:00'), (2, TIMESTAMP '1970-01-01 06:00:00')",
    )
    assert min(task.file.partition[0] for task in t.pyiceberg().scan().plan_files()) == before
    t.expect("SELECT id FROM $t WHERE ts < TIMESTAMP '1970-01-01 00:00:00'", [(1,)])
    t.turn("DELETE FROM $t WHERE ts >= TIMESTAMP '1970-01-01 00:00:00'")
    assert t.rows["id"].to_pylist() == [1]


@pytest.mark.parametrize("version", [2, 3])
def test_deletes_apply_after_partition_evolution(twins, version):
    t = twins("iceberg")
    t.turn(
        "CREATE TABLE $t (id INT, v STRING, d DATE) USING iceberg PARTITIONED BY (years(d)) "
        f"TBLPROPERTIES ('format-version' = '{version}', {MERGE_ON_READ})",
        "INSERT INTO $t VALUES (1, 'p', DATE '2022-02-02'), (2, 'q', DATE '2022-03-03'), (3, NULL, DATE '2022-04-04'), (4, NULL, DATE '2022-05-05')",
        "ALTER TABLE $t REPLACE PARTITION FIELD years(d) WITH months(d)",
    )
    t.turn("DELETE FROM $t WHERE id IN (1, 4)")
    t.filters("v IS NULL")
    t.turn("UPDATE $t SET v = 'z' WHERE id = 2")
    t.expect("SELECT id, v FROM $t", [(2, "z"), (3, None)])


def test_absent_null_counts_prune_nothing(twins):
    t = twins("iceberg")
    t.turn(
        "CREATE TABLE $t (id INT, tag STRING) USING iceberg",
        "INSERT INTO $t VALUES (1, 'x'), (2, NULL)",
        "ALTER TABLE $t SET TBLPROPERTIES ('write.metadata.metrics.default' = 'none')",
        "INSERT INTO $t VALUES (3, 'y'), (4, NULL)",
    )
    t.filters("tag IS NULL", "tag IS NOT NULL")
    t.turn("DELETE FROM $t WHERE tag = 'y'")
    assert sorted(t.rows["id"].to_pylist()) == [1, 2, 4]


def test_dropped_columns_stay_dropped(twins):
    t = twins("iceberg")
    t.turn(
        "CREATE TABLE $t (id INT, a STRING, b STRING, region STRING) USING iceberg PARTITIONED BY (region)",
        "INSERT INTO $t VALUES (1, 'secret', 'kept', 'east')",
    )
    t.refused("ALTER TABLE $t DROP COLUMN region", "COLUMN_IN_USE", "partition field")
    t.turn(
        "ALTER TABLE $t DROP COLUMN a",
        "ALTER TABLE $t ADD COLUMN a STRING",
        "ALTER TABLE $t RENAME COLUMN b TO c",
    )
    t.expect("SELECT id, a, c FROM $t WHERE a IS NULL", [(1, None, "kept")])
    t.other_reader_agrees()
    t.turn("ALTER TABLE $t DROP PARTITION FIELD region", "ALTER TABLE $t DROP COLUMN region")
    t.turn("INSERT INTO $t VALUES (2, 'c', 'a')", "UPDATE $t SET a = 'new' WHERE id = 1")
    t.expect("SELECT id, a FROM $t", [(1, "new"), (2, "a")])


@pytest.mark.parametrize(
    ("table_format", "properties"),
    [("iceberg", "'format-version' = '2'"), ("delta", "'delta.enableDeletionVectors' = 'true'")],
    ids=["iceberg", "delta"],
)
def test_merge_into_timestamp_partitions_with_capitals(twins, table_format, properties):
    time = "TIMESTAMP '2025-06-01 08:30:00'"
    t = twins(table_format)
    t.turn(
        "CREATE TABLE $t (Id INT, UserName STRING, ts TIMESTAMP) USING $format "
        f"PARTITIONED BY (ts) TBLPROPERTIES ({properties})",
        f"INSERT INTO $t VALUES (1, 'old', {time}), (2, 'old', {time}), (3, NULL, {time}), (4, 'gone', {time})",
        f"MERGE INTO $t t USING (SELECT 1 AS ID, 'new' AS username, {time} AS TS) s "
        f"ON t.id = s.id AND t.ts = {time} WHEN MATCHED THEN UPDATE SET *",
        "DELETE FROM $t WHERE username = 'gone'",
    )
    t.expect("SELECT id, username FROM $t", [(1, "new"), (2, "old"), (3, None)])
    t.refused(
        "MERGE INTO $t t USING (SELECT * FROM VALUES (1, 'b'), (1, 'c') AS x(id, v)) s "
        "ON t.id = s.id WHEN MATCHED THEN UPDATE SET username = s.v",
        "MERGE_CARDINALITY_VIOLATION",
        "MERGE_CARDINALITY_VIOLATION|MULTIPLE_SOURCE_ROW",
    )


def test_empty_partition_values_and_new_leaves_across_a_checkpoint(twins):
    t = twins("delta")
    t.turn(
        "CREATE TABLE $t (id INT, p STRING, m MAP<STRING, STRUCT<a: INT>>) USING delta "
        "PARTITIONED BY (p) TBLPROPERTIES ('delta.checkpointInterval' = '2')",
        "INSERT INTO $t VALUES (1, NULL, map('k', named_struct('a', 4))), (2, '', NULL)",
        "ALTER TABLE $t ADD COLUMN m.value.b STRING",
    )
    t.expect(
        "SELECT id, m['k'].a, m['k'].b FROM $t WHERE p IS NULL", [(1, 4, None), (2, None, None)]
    )
    # Without the map, since delta-rs cannot read one whose values have gained a field.
    assert len(delta_query(t.ours.location, "SELECT id FROM t WHERE p IS NULL")) == 2
