"""Rows of every type, with the values that engines get wrong."""

import datetime as dt
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

NAN, INFINITY = float("nan"), float("inf")
LONG_TEXTS = ["x" * 15 + "é" * 30, "z" * 100, "\U0010ffff" * 40, "a" * 31 + "😀😀"]
TIMES = [
    dt.datetime(1969, 12, 31, 23, 59, 59, 999999),
    dt.datetime(1970, 1, 1),
    dt.datetime(1901, 3, 4, 5, 6, 7),
    dt.datetime(2024, 2, 29, 12, 0, 0, 123456),
    dt.datetime(9999, 12, 31, 23, 59, 59, 999999),
]
POINT = pa.struct([("x", pa.float64()), ("tag", pa.string())])

# Name: Spark's type, Arrow's type, values.
COLUMNS = {
    "flag": ("BOOLEAN", pa.bool_(), [True, False]),
    "i": ("INT", pa.int32(), [0, -1, 7, 2**31 - 1, -(2**31)]),
    "l": ("BIGINT", pa.int64(), [0, 2**53 + 1, 2**63 - 1, -(2**63)]),
    "f": ("FLOAT", pa.float32(), [0.1, -0.0, 3.4e38, NAN]),
    "d": ("DOUBLE", pa.float64(), [0.0, -2.5, 1e-300, NAN, INFINITY, -INFINITY]),
    "small": ("DECIMAL(5,2)", pa.decimal128(5, 2), [Decimal("-99.99"), Decimal("0.10")]),
    "medium": ("DECIMAL(18,0)", pa.decimal128(18, 0), [Decimal(987654321987654321), Decimal(-1)]),
    "large": (
        "DECIMAL(38,12)",
        pa.decimal128(38, 12),
        [Decimal(0), Decimal("-1e25"), Decimal("1e-12")],
    ),
    "s": ("STRING", pa.string(), ["", "it's", "Åsa", *LONG_TEXTS]),
    "bin": ("BINARY", pa.binary(), [b"", b"\x00", b"\xff" * 40]),
    "day": ("DATE", pa.date32(), [time.date() for time in TIMES]),
    # Spark stores these as INT96, which delta-rs misreads after the year 2262.
    "ts": ("TIMESTAMP", pa.timestamp("us", "UTC"), TIMES[:-1]),
    "ntz": ("TIMESTAMP_NTZ", pa.timestamp("us"), TIMES),
    "point": ("STRUCT<x: DOUBLE, tag: STRING>", POINT, [{"x": 1.5, "tag": "p"}, {}, {"x": -4.0}]),
    "points": (
        "ARRAY<STRUCT<x: DOUBLE, tag: STRING>>",
        pa.list_(POINT),
        [[], [None, {"x": NAN}], [{"tag": "q"}] * 3],
    ),
    "m": (
        "MAP<STRING, ARRAY<INT>>",
        pa.map_(pa.string(), pa.list_(pa.int32())),
        [{}, {"a": None, "b": [1, None]}, {"": []}],
    ),
}
DEFINITIONS = ", ".join(
    ["id INT NOT NULL", *(f"{name} {column[0]}" for name, column in COLUMNS.items())]
)


def every_type(folder, ids):
    """A query for a row of DEFINITIONS for each id."""
    rng = random.Random(ids.start)
    arrays = {"id": pa.array(ids, pa.int32())}
    for name, (_, arrow_type, values) in COLUMNS.items():
        arrays[name] = pa.array(rng.choices([None, *values], k=len(ids)), arrow_type)
    path = folder / f"rows-{ids.start}.parquet"
    pq.write_table(pa.table(arrays), path)
    return f"SELECT * FROM parquet.`{path}`"
