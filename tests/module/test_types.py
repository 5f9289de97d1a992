import ast
import dataclasses
import datetime as dt
import json
import pickle
from decimal import Decimal
from pathlib import Path

import pytest
from sandur import Row, _native, errors
from sandur import types as t

SCHEMA = t.StructType(
    [
        t.StructField("id", t.LongType(), False, {"comment": "it\\s"}),
        t.StructField("a b", t.ArrayType(t.DecimalType(5, 2))),
        t.StructField("m", t.MapType(t.StringType(), t.StructType().add("x", "int", False))),
    ]
)
EVERY_TYPE = """b BOOLEAN, t TINYINT, s SMALLINT, i INT, l BIGINT, f FLOAT, d DOUBLE, n DECIMAL(38,2),
    v VARCHAR(3), y BINARY, day DATE, at TIMESTAMP, wall TIMESTAMP_NTZ, span INTERVAL DAY TO SECOND,
    xs ARRAY<ARRAY<STRING>>, m MAP<STRING, INT>, r STRUCT<x: INT NOT NULL, z: STRUCT<w: BOOLEAN>>"""
EVERY_VALUE = (
    True, -128, 300, 2**31 - 1, -(2**63), 0.5, 0.1, Decimal("-" + "9" * 36 + ".25"), "é東", b"\0",
    dt.date(1, 1, 1), dt.datetime(1969, 12, 31, 23, 59, 59, 1), dt.datetime(9999, 1, 1),
    dt.timedelta(-1, 0, 1), [["a", None], None, []], {"k": None, "": 1}, (1, (False,)),
)  # fmt: skip


def test_forms():
    assert (
        SCHEMA.simpleString()
        == "struct<id:bigint,a b:array<decimal(5,2)>,m:map<string,struct<x:int>>>"
    )
    assert (
        SCHEMA.toDDL()
        == r"id BIGINT NOT NULL COMMENT 'it\\s',`a b` ARRAY<DECIMAL(5,2)>,m MAP<STRING, STRUCT<x: INT NOT NULL>>"
    )
    assert (
        SCHEMA["a b"].json()
        == '{"metadata":{},"name":"a b","nullable":true,"type":{"containsNull":true,"elementType":"decimal(5,2)","type":"array"}}'
    )
    assert (
        t.StructType.fromDDL(SCHEMA.toDDL())
        == t.StructType.fromJson(json.loads(SCHEMA.json()))
        == SCHEMA
    )
    assert repr(SCHEMA[1]) == "StructField('a b', ArrayType(DecimalType(5,2), True), True)"
    assert SCHEMA.treeString().splitlines() == [
        "root",
        " |-- id: long (nullable = false)",
        " |-- a b: array (nullable = true)",
        " |    |-- element: decimal(5,2) (containsNull = true)",
        " |-- m: map (nullable = true)",
        " |    |-- key: string",
        " |    |-- value: struct (valueContainsNull = true)",
        " |    |    |-- x: integer (nullable = false)",
    ]


def test_the_stub_names_what_the_extension_has():
    def declared(body):
        nodes = {}
        for node in body:
            targets = getattr(node, "targets", [getattr(node, "target", None)])
            nodes[getattr(node, "name", None) or getattr(targets[0], "id", "_")] = node
        return {name: node for name, node in nodes.items() if name[0] != "_"}

    def public(owner):
        return {name for name in vars(owner) if name[0] not in "_@"}

    stub = declared(ast.parse(Path(_native.__file__).with_name("_native.pyi").read_text()).body)
    assert set(stub) == public(_native)
    for name, node in stub.items():
        if isinstance(node, ast.ClassDef):
            assert set(declared(node.body)) == public(getattr(_native, name)), name


def test_rows():
    row = pickle.loads(pickle.dumps(Row(id=1, at=Row("x", "y")(2, 3))))
    assert (row.id, row["at"].y, row[0], "id" in row) == (1, 3, 1, True)
    assert repr(row) == "Row(id=1, at=Row(x=2, y=3))"
    assert row.asDict(recursive=True) == {"id": 1, "at": {"x": 2, "y": 3}}


def test_every_type_goes_in_and_comes_out(spark):
    rows = [EVERY_VALUE, (None,) * len(EVERY_VALUE), EVERY_VALUE] * 7
    frame = spark.createDataFrame(rows, EVERY_TYPE)
    assert frame.schema == t.StructType.fromDDL(EVERY_TYPE)
    assert frame.collect() == frame.where("b OR b IS NULL").collect() == rows
    assert spark.createDataFrame(frame.toArrow().slice(10)).collect() == rows[10:]


def test_inference(spark):
    point = dataclasses.make_dataclass("Point", ["x", "y"])
    frame = spark.createDataFrame(
        [Row(a=None, p=point(1.5, [b""]), m={}), Row(a=True, p=None, m={"k": Decimal(1)})]
    )
    assert (
        frame.schema.simpleString()
        == "struct<a:boolean,p:struct<x:double,y:array<binary>>,m:map<string,decimal(38,18)>>"
    )
    assert spark.createDataFrame([{"b": 1, "a": "x"}, {"c": 2}]).collect() == [
        ("x", 1, None),
        (None, None, 2),
    ]
    assert spark.createDataFrame([(1, 2)], ["a"]).columns == ["a", "_2"]
    assert spark.createDataFrame([1], "int").dtypes == [("value", "int")]


@pytest.mark.parametrize(
    ("rows", "schema", "message"),
    [
        ([], None, "no rows"),
        ([(None,)], None, "`_1` has no value"),
        ([(1,), ("a",)], ["x"], "holds int and str"),
        ([(1,), (1, 2)], None, "different fields"),
        ([Row(a=1, b=2), Row(b=1, a=2)], None, "different fields"),
        ([1], None, "a row cannot be a int"),
        ([(1, 2)], "a INT", "does not fit a row"),
        ([(128,)], "a TINYINT", "128 does not fit the column `a`"),
        ([(1.5,)], "a INT", "does not fit"),
        ([(True,)], "a INT", "does not fit"),
        ([(1,)], "a STRING", "does not fit"),
        ([(2**53 + 1,)], "a DOUBLE", "does not fit"),
        ([(Decimal("0.125"),)], "a DECIMAL(5,2)", "does not fit"),
        ([(Decimal(1000),)], "a DECIMAL(5,2)", "does not fit"),
        ([(dt.datetime(2025, 1, 1, 8),)], "a DATE", "does not fit"),
        ([((None,),)], "a STRUCT<b: INT NOT NULL>", "`a.b` is not nullable"),
        ([({None: 1},)], "a MAP<INT, INT>", "`a.key` is not nullable"),
        ([], t.StructType().add("a", "int", metadata={"pii": True}), "not text"),
    ],
)
def test_rows_that_would_change_are_refused(spark, rows, schema, message):
    with pytest.raises(errors.SandurError, match=message):
        spark.createDataFrame(rows, schema)
