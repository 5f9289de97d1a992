from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sandur
from sandur import contract, errors
from sandur import types as t
from sandur.functions import bucket, col


@pytest.fixture
def rows(spark):
    return spark.createDataFrame([(1, "a"), (2, "b")], "id INT, part STRING")


def contents(frame):
    return sorted(map(tuple, frame.collect()), key=repr)


def test_an_empty_frame_makes_a_table_with_its_whole_schema(spark, table_format):
    schema = t.StructType().add("id", "bigint", False, {"comment": "key", "level": "high"})
    spark.createDataFrame([], schema.add("code", "varchar(2)")).write.saveAsTable("t", table_format)
    assert spark.table("t").schema["id"] == schema["id"]
    for row, code in [((None, "a"), "NOT_NULL"), ((1, "abc"), "EXCEED_LIMIT_LENGTH")]:
        with pytest.raises(errors.ConstraintViolationException, match=code):
            spark.createDataFrame([row], "id INT, code STRING").writeTo("t").append()


def test_modes_and_options(spark, rows, table_format):
    path = Path("it's a `${dir}`")
    first = rows.write.format(table_format).partitionBy("part").save(path)
    with pytest.raises(errors.AnalysisException, match="ALREADY_EXISTS"):
        rows.write.save(path)
    assert not rows.write.mode("ignore").save(path).committed
    with pytest.raises(errors.AnalysisException, match="not partitioned by"):
        rows.write.partitionBy("id").save(path, mode="append")
    wider = rows.where("id = 1").selectExpr("part", "id + 10 AS id", "true AS new")
    with pytest.raises(errors.AnalysisException, match="new"):
        wider.write.save(path, mode="append")
    wider.write.mode("overwrite").option("mergeSchema", True).option(
        "replaceWhere", "part = 'a'"
    ).save(path)
    assert contents(spark.read.load(path)) == [(11, "a", True), (2, "b", None)]
    rows.selectExpr("part", "'x' AS id").write.save(path, mode="overwrite", overwriteSchema=True)
    assert contents(spark.read.load(path)) == [("a", "x"), ("b", "x")]
    assert contents(
        spark.read.format(table_format).option("versionAsOf", first.version).load(path)
    ) == contents(rows)
    for options in [{"versionAsOf": 0, "timestampAsOf": "2025-01-01"}, {"versoinAsOf": 0}]:
        with pytest.raises(errors.IllegalArgumentException, match="AsOf"):
            spark.read.load(path, **options)


def test_catalog_tables(spark, rows, table_format):
    for write in (
        rows.writeTo("t").append,
        rows.writeTo("t").replace,
        lambda: rows.write.insertInto("t"),
    ):
        with pytest.raises(errors.AnalysisException, match="TABLE_OR_VIEW_NOT_FOUND"):
            write()
    rows.writeTo("t").using(table_format).partitionedBy("part").create()
    spark.createDataFrame([(3, "b")]).write.insertInto("t")
    spark.createDataFrame([("a", 4)], ["part", "id"]).writeTo("t").overwritePartitions()
    spark.createDataFrame([(5, "b")], rows.schema).writeTo("t").overwrite(col("id") >= 5)
    assert contents(spark.table("t")) == [(2, "b"), (3, "b"), (4, "a"), (5, "b")]
    spark.table("t").where("id > 3").write.saveAsTable("t", mode="overwrite")
    spark.table("t").select("id").writeTo("t").tableProperty("k", "v").createOrReplace()
    assert contents(spark.table("t")) == [(4,), (5,)]
    with pytest.raises(errors.AnalysisException, match="INCOMPATIBLE"):
        spark.createDataFrame([("6",)], ["id"]).writeTo("t").append()


def test_each_formats_own_options(spark, rows):
    rows.writeTo("ice").using("iceberg").partitionedBy(bucket(4, "id")).create()
    first = rows.write.format("iceberg").mode("append").save("default.ice")
    rows.writeTo("ice").append()
    assert (
        spark.read.format("iceberg").option("snapshot-id", first.version).load("ice").count() == 4
    )
    assert spark.read.option("as-of-timestamp", 4 * 10**12).table("ice").count() == 6
    rows.writeTo("d").using("delta").tableProperty("delta.enableChangeDataFeed", True).create()
    spark.sql("DELETE FROM d WHERE id = 2")
    changes = spark.read.options(readChangeFeed=True, startingVersion=1).table("d")
    assert changes.select("id", "_change_type").collect() == [(2, "delete")]
    with pytest.raises(errors.UnsupportedOperationException, match="writing parquet"):
        rows.write.format("parquet")


def test_loose_files(spark):
    Path("a.csv").write_text("id;zip\n1;007\n")
    assert spark.read.csv("a.csv", "id TINYINT, zip INT", sep=";", header=True).collect() == [
        (1, 7)
    ]
    assert spark.read.format("csv").load("a.csv").collect() == [(1, "007")]


def test_no_update_is_lost_when_frames_rewrite_what_they_read(spark, table_format):
    spark.range(1).write.saveAsTable("t", table_format)

    def add_one(_):
        with sandur.Session(spark.warehouse) as own:
            own.table("t").selectExpr("id + 1 AS id").write.saveAsTable("t", mode="overwrite")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(add_one, range(6)))
    assert spark.table("t").collect() == [(6,)]


def test_contracts(spark, table_format):
    spark.sql(f"CREATE TABLE t (id INT NOT NULL, note STRING) USING {table_format}")
    Path("old.sql").write_text(contract.export("t"))
    Path("new.sql").write_text("CREATE TABLE t (id INT NOT NULL)")
    assert contract.plan("old.sql")[0].changes == []
    assert "DROP COLUMN note" in str(contract.diff("old.sql", "new.sql"))
    assert contract.plan("new.sql")[0].changes[-1].impact == contract.Impact.DESTRUCTIVE
    with pytest.raises(errors.AnalysisException, match="allow_"):
        contract.apply("new.sql")
    contract.apply("new.sql", allow_breaking=True, allow_destructive=True)
    assert spark.table("t").columns == ["id"]
    assert contract.history("t")[-1].changes[-1].rule == "drop-column"
    Path("data.json").write_text('{"id": 1}\n{"id": null}\n')
    report = contract.check("new.sql", "data.json")
    assert (report.rows, [(v.rule, v.rows) for v in report.violations]) == (2, [("null-value", 1)])
