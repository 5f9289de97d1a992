"""Queries give Spark's names, types and rows."""

import os
import re
import subprocess
from itertools import batched
from pathlib import Path

import pyarrow as pa
import pytest

from tools.harness.cli import Sandur, SandurError
from tools.harness.rows import assert_same_table, rows, type_name

# Each column's type and its value in five rows. A sixth row is NULL throughout.
SAMPLES = {
    "i": ("INT", "7", "-15", "0", "125", "1"),
    "j": ("INT", "2", "-4", "3", "1", "-1"),
    "y": ("TINYINT", "1", "-60", "0", "63", "5"),
    "l": ("BIGINT", "7", "-4000000000", "0", "90000000000", "-1"),
    "m": ("DECIMAL(10,3)", "2.25", "-12.355", "0", "1234567.891", "0.05"),
    "d": ("DOUBLE", "2.5", "-0.15", "0", "'NaN'", "1.25e10"),
    "f": ("FLOAT", "2.5", "-0.1", "0", "1e10", "0.25"),
    "b": ("BOOLEAN", "true", "false", "true", "false", "NULL"),
    "s": ("STRING", "'Hello World'", "' größe 雪 '", "''", "'12'", "'100%'"),
    "t": ("STRING", "'He'", "'雪'", "''", "'1_'", "'x'"),
    "n": ("STRING", "'12'", "' -3 '", "'0'", "'007'", "'41'"),
    "when": ("STRING", "'2024-3-5'", "'2024-02-30'", "'2024'", "'2024-03-05T06:07Z'", "'soon'"),
    "dt": ("DATE", "'2024-02-29'", "'1969-12-31'", "'2021-01-03'", "'2000-01-31'", "'1999-10-10'"),
    "ts": (
        "TIMESTAMP",
        *("'2024-02-29 13:14:15.678901'", "'1969-12-31 23:59:59.5'", "'2021-03-14 10:30:00Z'"),
        *("'2000-01-31'", "'2021-11-07 09:30:00Z'"),
    ),
    "ntz": (
        "TIMESTAMP_NTZ",
        *("'2024-02-27 01:02:03.4'", "'1960-01-01'", "'2021-03-14 02:30:00'"),
        *("'2000-01-31 23:59:59'", "'2021-11-07 01:30:00'"),
    ),
    "a": (
        "ARRAY<INT>",
        "array(1, 2, 3)",
        "array(2, NULL, 2)",
        "array()",
        "array(3)",
        "array(NULL)",
    ),
    "k": ("MAP<STRING, INT>", "map('a', 1, 'b', 2)", "map('b', NULL)", "map()", "NULL", "NULL"),
    "r": (
        "STRUCT<x: INT, y: STRING>",
        *("struct(1, 'one')", "struct(NULL, 'two')", "struct(3, NULL)", "NULL", "struct(0, '')"),
    ),
}
ROWS = [
    {name: f"CAST({[*values, 'NULL'][i]} AS {kind})" for name, (kind, *values) in SAMPLES.items()}
    for i in range(6)
]
ZONE_KEY = "spark.sql.session.timeZone"
COLUMN = re.compile(r"\$([a-z]+)")


def lines_of(name):
    lines = Path(__file__).with_name("queries").joinpath(name).read_text().splitlines()
    return [line for line in lines if line and not line.startswith("--")]


EXPRESSIONS = lines_of("expressions.sql")
CASES = [(batch, "UTC") for batch in batched(EXPRESSIONS, 50)] + [
    (batch, "America/Los_Angeles")
    for batch in batched((e for e in EXPRESSIONS if re.search(r"\$(ts|ntz|when)|time", e)), 50)
]


@pytest.fixture(scope="module")
def samples(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("queries") / "samples"
    selects = (
        f"SELECT {i} AS id, {', '.join(f'{value} AS `{name}`' for name, value in row.items())}"
        for i, row in enumerate(ROWS)
    )
    spark.session.sql(" UNION ALL ".join(selects)).coalesce(1).write.parquet(str(folder))
    return f"parquet.`{folder}`"


def select_list(expressions, fill):
    return ", ".join(f"{COLUMN.sub(fill, e)} AS c{i}" for i, e in enumerate(expressions))


def differences(expressions, actual, expected):
    for i, expression in enumerate(expressions):
        got, wanted = (
            (type_name(table.schema.field(f"c{i}").type), rows(table.select([f"c{i}"])))
            for table in (actual, expected)
        )
        if got != wanted:
            yield f"{expression}\n  Sandur: {got}\n  Spark:  {wanted}"


@pytest.mark.parametrize(("expressions", "zone"), CASES, ids=[f"{e[0]} {z}" for e, z in CASES])
def test_expressions(spark, samples, tmp_path, expressions, zone):
    sandur = Sandur(tmp_path, {ZONE_KEY: zone})
    query = f"SELECT {select_list(expressions, r'`\1`')} FROM {samples} ORDER BY id"
    spark.session.conf.set(ZONE_KEY, zone)
    try:
        expected = spark.arrow(query)
    finally:
        spark.session.conf.set(ZONE_KEY, "UTC")
    wrong = list(differences(expressions, sandur.arrow(query), expected))

    # Constants are computed by other code than columns are. The samples were made in UTC.
    def folded(row):
        return sandur.arrow(f"SELECT {select_list(expressions, lambda name: row[name[1]])}")

    if zone == "UTC":
        wrong += differences(expressions, pa.concat_tables(map(folded, ROWS)), expected)
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("query", lines_of("queries.sql"))
def test_queries(sandur, spark, samples, query):
    query = query.replace("$t", samples)
    ordered = re.search(r"ORDER BY [^()]*$", query) is not None
    assert_same_table(sandur.arrow(query), spark.arrow(query), ordered)


@pytest.mark.parametrize("line", lines_of("errors.sql"))
def test_errors(sandur, spark, samples, line):
    code, query = line.replace("$t", samples).split(" ", 1)
    with pytest.raises(SandurError) as refusal:
        sandur.arrow(query)
    assert refusal.value.code == code
    with pytest.raises(Exception, match=code):
        spark.session.sql(query).collect()


def test_a_data_frame_prints_as_in_spark(spark, samples, tmp_path, capsys):
    script = f"""
frame = spark.sql("SELECT *, binary(t) AS bytes, 'a\\\\tb' AS tab FROM {samples} ORDER BY id")
frame.show()
frame.show(2, truncate=False)
frame.show(1, truncate=3)
frame.limit(2).show(vertical=True)
frame.where("id < 0").show()
frame.select("m", "a", "k", "r", "ntz").printSchema()
print(frame.select("m", "a", "k", "r", "when").schema.toDDL())
"""
    exec(script, {"spark": spark.session})
    ours = subprocess.run(
        [f"{os.environ['SANDUR_ENV']}/bin/python", "-"],
        input=f"import sandur\nspark = sandur.connect()\n{script}",
        env=os.environ | {"PYTHONPATH": f"{os.environ['SANDUR_BUILD']}/python"},
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    )
    assert ours.stdout == capsys.readouterr().out
