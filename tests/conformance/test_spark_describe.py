"""DESCRIBE and SHOW give what Spark gives for the same table."""

import pytest

from tools.harness.rows import assert_same_table, columns
from tools.harness.spark import ICEBERG_CATALOG

COLUMNS = (
    "id BIGINT NOT NULL COMMENT 'the \\'key\\'', p STRING, ts TIMESTAMP, n DECIMAL(10,2), "
    "point STRUCT<x: DOUBLE COMMENT 'east', y: DOUBLE NOT NULL>, m MAP<STRING, ARRAY<INT>>"
)


def section(table, title):
    """The rows of a DESCRIBE EXTENDED from `title` on, by name."""
    names = table["col_name"].to_pylist()
    return dict(list(zip(names, table["data_type"].to_pylist(), strict=True))[names.index(title) :])


@pytest.mark.parametrize(
    ("table_format", "partitioning"),
    [("iceberg", "p"), ("iceberg", "p, days(ts), bucket(4, id), truncate(2, n)"), ("delta", "p")],
)
def test_descriptions(twins, sandur, spark, table_format, partitioning):
    t = twins(table_format)
    t.turn(
        f"CREATE TABLE $t ({COLUMNS}) USING $format PARTITIONED BY ({partitioning}) "
        "COMMENT 'about' TBLPROPERTIES ('team' = 'geo')"
    )

    def both(query, table):
        return sandur.arrow(t.sql(query, table.in_sandur)), spark.arrow(
            t.sql(query, table.in_spark)
        )

    for table in (t.ours, t.theirs):
        assert_same_table(*both("DESCRIBE $t", table), ordered=True)
        assert_same_table(*both("SHOW COLUMNS IN $t", table), ordered=True)
        assert_same_table(*both("SHOW TBLPROPERTIES $t", table), ordered=True)
        ours, sparks = (
            section(rows, "# Detailed Table Information")
            for rows in both("DESCRIBE EXTENDED $t", table)
        )
        for name in ("Comment", "Location", "Provider", "Table Properties"):
            assert ours[name] == sparks[name]
        assert ours.get("Owner") == sparks.get("Owner")

    # Nullability and nested comments, which DESCRIBE leaves out.
    schema = spark.session.table(t.theirs.in_spark).schema
    assert spark.session.table(t.ours.in_spark).schema == schema
    (statement,) = sandur.records(f"SHOW CREATE TABLE {t.theirs.in_sandur}")[0].values()
    assert spark.session._jsparkSession.sessionState().sqlParser().parsePlan(statement)

    if table_format == "delta":
        ours, sparks = both("DESCRIBE DETAIL $t", t.ours)
        assert columns(ours) == columns(sparks)
        varying = ["name", "location", "lastModified"]
        assert_same_table(ours.drop_columns(varying), sparks.drop_columns(varying))


def test_catalog_listings(sandur, spark):
    sandur.execute("CREATE NAMESPACE ours; CREATE TABLE ours.a (id INT) USING iceberg")
    spark.execute(f"CREATE NAMESPACE {ICEBERG_CATALOG}.theirs")
    spark.execute(f"CREATE TABLE {ICEBERG_CATALOG}.ours.b (id INT) USING iceberg")
    sandur.execute("ALTER TABLE ours.b RENAME TO ours.c; CREATE TABLE IF NOT EXISTS d (id INT)")
    assert_same_table(
        sandur.arrow("SHOW NAMESPACES"), spark.arrow(f"SHOW NAMESPACES IN {ICEBERG_CATALOG}")
    )
    assert_same_table(
        sandur.arrow("SHOW TABLES IN ours"), spark.arrow(f"SHOW TABLES IN {ICEBERG_CATALOG}.ours")
    )
