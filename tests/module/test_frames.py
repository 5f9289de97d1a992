import datetime as dt
import pickle
import re
from decimal import Decimal
from pathlib import Path

import pytest
import sandur
from sandur import Row, errors
from sandur.functions import col, expr, lit

AWKWARD = [
    "it's",
    'a "b"',
    "back\\slash\\",
    "' OR true --",
    "${x}",
    "{0}",
    "a\nb\0c",
    "`",
    "\\u0041%",
]
VALUES = [
    *AWKWARD, None, True, -7, 2**62, 0.1, 1e300, float("-inf"), Decimal("-1.50"), b"\0\xff",
    dt.date(1, 2, 3), dt.datetime(2025, 6, 1, 8, 0, 0, 5), dt.timedelta(-2, 3, 4),
]  # fmt: skip


@pytest.fixture
def people(spark):
    return spark.createDataFrame(
        [(1, "Ada", 36), (2, "Bo", None), (3, "Cy", 9)], ["id", "name", "age"]
    )


def test_a_query_is_lazy_and_anything_else_is_not(spark, table_format):
    spark.sql(f"CREATE TABLE t (id INT) USING {table_format}")
    inverses = spark.sql("SELECT 1 / id AS x FROM t")
    done = spark.sql("INSERT INTO t VALUES (2)")
    assert (done.writeSummary.rows_inserted, done.collect()) == (1, [])
    assert inverses.collect() == [Row(x=0.5)]
    spark.sql("INSERT INTO t VALUES (0)")
    with pytest.raises(errors.ArithmeticException, match="DIVIDE_BY_ZERO"):
        inverses.collect()
    with pytest.raises(errors.ArithmeticException, match="DIVIDE_BY_ZERO"):
        list(inverses.toLocalIterator())
    assert spark.sql("SHOW TABLES").where("NOT isTemporary").first().tableName == "t"


def test_transformations(people):
    older = people.withColumn("age", people.age + 1).where(col("age").isNotNull())
    assert older.orderBy("age").drop("id").collect() == [("Cy", 10), ("Ada", 37)]
    assert people.orderBy("age", ascending=False).select("id").take(2) == [(1,), (3,)]
    assert people.filter(~people.name.isin("Ada", "Bo") | (people["age"] > 30)).count() == 2
    assert people.selectExpr("*", "id * 2 AS twice -- why not").columns == [
        "id",
        "name",
        "age",
        "twice",
    ]
    assert people.select(people.id + 1, expr("upper(name)"), lit(1).cast("string").alias("a.b")).dtypes == [
        ("(id + 1)", "bigint"), ("upper(name)", "string"), ("a.b", "string"),
    ]  # fmt: skip
    assert people.withColumnRenamed("ID", "n").head().asDict() == {"n": 1, "name": "Ada", "age": 36}
    assert people.select(lit(1)).distinct().count() == 1
    assert people.limit(0).isEmpty()
    assert people[people.id.alias("x") > 1][["name"]].orderBy(col("name").desc()).first() == ("Cy",)
    assert people.withColumn("n", people.id.alias("x")).columns[-1] == "n"
    assert people.selectExpr("struct(id) s").select(col("s").getField("id")).first() == (1,)
    with pytest.raises(errors.IllegalArgumentException, match="only in orderBy"):
        people.select(people.id.desc())


def test_order_survives_later_steps_on_many_threads(spark):
    ordered = (
        spark.range(300_000).orderBy(col("id").desc()).where("id % 2 = 0").selectExpr("id + 1 AS n")
    )
    assert ordered.take(2) == [(299_999,), (299_997,)]
    assert ordered.toArrow()["n"].to_pylist() == list(range(299_999, 0, -2))


def test_a_column_that_was_replaced_is_not_mistaken_for_its_successor(people):
    doubled = people.withColumn("age", people.age * 2)
    assert doubled.where(people.id == 3).first().age == 18
    with pytest.raises(errors.AnalysisException, match="another data frame"):
        doubled.where(people.age > 10)


def test_values_stay_values(spark):
    names = {f"p{i}": value for i, value in enumerate(VALUES)}
    assert list(spark.sql("SELECT " + ", ".join("?" * len(VALUES)), VALUES).first()) == VALUES
    assert list(spark.sql("SELECT " + ", ".join(f":{n}" for n in names), names).first()) == VALUES
    assert list(spark.range(1).select([lit(value) for value in VALUES]).first()) == VALUES
    assert (
        spark.sql("SELECT date_add(DATE '2025-01-01', :n) LIMIT :n", {"n": 1}).first()[0].day == 2
    )
    with pytest.raises(errors.IllegalArgumentException, match="list cannot be a value"):
        spark.sql("SELECT ?", [[1]])


def test_a_parameter_in_identifier_is_only_a_name(spark):
    spark.range(2).createOrReplaceTempView("v1")
    query = "SELECT max(IDENTIFIER(?)) + ? FROM IDENTIFIER('v' || ?)"
    assert spark.sql(query, ["id", 10, "1"]).first()[0] == 11
    with pytest.raises(errors.ParseException, match="is not a name"):
        spark.sql("SELECT * FROM IDENTIFIER(:t)", {"t": "v1 WHERE true"})


def test_names_stay_names_and_conditions_stay_conditions(spark, people):
    assert spark.createDataFrame([AWKWARD], AWKWARD).drop("x").columns == AWKWARD
    with pytest.raises(errors.AnalysisException, match="UNRESOLVED_COLUMN"):
        people.select("id + 1")
    with pytest.raises(errors.AnalysisException, match="TABLE_OR_VIEW_NOT_FOUND"):
        spark.table("range(3)")
    for text in ["false) UNION (SELECT 1, 'x', 2", "true LIMIT 1", "true; DROP TABLE t", "true /*"]:
        with pytest.raises(errors.ParseException):
            people.where(text)
    assert people.where(expr("id = 1 -- note") & (col("id") == 2)).count() == 0


def test_a_frame_keeps_the_views_and_parameters_that_it_saw(spark, people):
    people.createOrReplaceTempView("v")
    for least in (2, 3):
        spark.sql("SELECT * FROM v WHERE v.id >= ?", [least]).createOrReplaceTempView("v")
    last = spark.sql("SELECT name, ? FROM v", ["!"])
    spark.sql("DROP VIEW v")
    assert last.collect() == [("Cy", "!")]
    people.createTempView("v")
    with pytest.raises(errors.AnalysisException, match="already exists"):
        people.createTempView("V")


def test_show(spark, capsys):
    rows = [(1, "東京", [1, None]), (None, "a\tb\x1b[0m and a long tail", None), (3, "", [])]
    frame = spark.createDataFrame(rows, "n INT, text STRING, xs ARRAY<INT>")
    frame.show(2)
    frame.limit(1).show(truncate=False)
    frame.show(1, truncate=3, vertical=True)
    assert capsys.readouterr().out.splitlines() == [
        "+----+--------------------+---------+",
        "|   n|                text|       xs|",
        "+----+--------------------+---------+",
        "|   1|                東京|[1, NULL]|",
        r"|NULL|a\tb\u001B[0m and...|     NULL|",
        "+----+--------------------+---------+",
        "only showing top 2 rows",
        "+---+----+---------+",
        "|n  |text|xs       |",
        "+---+----+---------+",
        "|1  |東京|[1, NULL]|",
        "+---+----+---------+",
        "",
        "-RECORD 0----",
        " n    | 1    ",
        " text | 東京 ",
        " xs   | [1,  ",
        "only showing top 1 row",
    ]


def test_errors_carry_code_place_and_cure(spark, people):
    with pytest.raises(errors.AnalysisException) as caught:
        spark.sql("SELECT * FROM nowhere")
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.code == error.getCondition() == "TABLE_OR_VIEW_NOT_FOUND"
    assert "^^^^^^^" in str(error)
    assert "SHOW TABLES" in error.hint
    for attempt, cure in [
        (lambda: people.groupBy, "write SQL"),
        (lambda: people.write.parquet, "Iceberg and Delta"),
        (lambda: spark.sparkContext, "It has sql"),
        (lambda: sandur.functions.upper, "expr"),
    ]:
        with pytest.raises(AttributeError, match=cure):
            attempt()
    spark.stop()
    with pytest.raises(sandur.SandurError, match="stopped"):
        people.count()


def test_every_code_has_a_kind():
    header = (Path(__file__).parents[2] / "include/sandur/error_code.h").read_text()
    assert set(re.findall(r'\{"(\w+)"\}', header)) == {*errors._KINDS, "INTERNAL_ERROR"}


@pytest.mark.parametrize(("zone", "hour"), [("Europe/Oslo", 6), ("-03:30", 11), ("UTC", 8)])
def test_naive_times_are_in_the_sessions_zone(spark, zone, hour):
    spark.conf.set("spark.sql.session.timeZone", zone)
    morning = dt.datetime(2025, 6, 1, 8)
    frame = spark.createDataFrame([(morning,)], ["at"])
    assert frame.first().at == frame.toPandas()["at"][0] == morning
    assert frame.toArrow()["at"][0].as_py().hour == hour
    assert spark.createDataFrame(frame.toPandas()).where(col("at") == morning).dtypes == [
        ("at", "timestamp")
    ]


def test_conf(spark):
    spark.conf.set("my.key", "a; b = 'c'")
    assert spark.sql("SET my.key").first().value == spark.conf.get("my.key") == "a; b = 'c'"
    spark.conf.unset("my.key")
    assert spark.conf.get("my.key", None) is None
    with pytest.raises(errors.IllegalArgumentException, match="INVALID_SETTING"):
        spark.conf.set("spark.sql.session.timeZone", "Mars/Olympus")
