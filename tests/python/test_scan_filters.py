"""A scan that drops rows as it decodes them keeps exactly those that match, in any encoding."""

import datetime
import json
import math
import operator
import os
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = 20_000
SEEDS = range(int(os.environ.get("SANDUR_SEEDS", "1")))
DAY = datetime.date(2000, 1, 1)
# For each column: its type here and in Arrow, and the value that stands for a number.
COLUMNS = {
    "tiny": ("TINYINT", pa.int8(), lambda n: n % 200 - 100),
    "whole": ("INT", pa.int32(), lambda n: n - 5),
    "big": ("BIGINT", pa.int64(), lambda n: (n - 5) * 2**40),
    "real": ("DOUBLE", pa.float64(), lambda n: {0: math.nan, 1: -0.0, 2: 0.0}.get(n, n / 4 - 2)),
    "price": ("DECIMAL(15,2)", pa.decimal128(15, 2), lambda n: Decimal(n - 5) / 100),
    "wide": ("DECIMAL(30,0)", pa.decimal128(30, 0), lambda n: Decimal(n - 5) * 10**20),
    "day": ("DATE", pa.date32(), lambda n: DAY + datetime.timedelta(n)),
    "text": ("STRING", pa.string(), lambda n: "é" * (n % 31) + str(n) * (n % 3)),
}
OPERATORS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
LAYOUTS = {
    "dictionary": {"store_decimal_as_integer": True},
    "dictionary, then plain": {"dictionary_pagesize_limit": 2_000, "data_page_version": "2.0"},
    "deltas": {
        "use_dictionary": False,
        "column_encoding": {
            "whole": "DELTA_BINARY_PACKED",
            "real": "BYTE_STREAM_SPLIT",
            "wide": "DELTA_BYTE_ARRAY",
            "text": "DELTA_BYTE_ARRAY",
        },
    },
}


def make_rows(rng):
    def cell(row, make):
        # Stretches with no NULL, with some and with only those, and ever more distinct values.
        if rng.random() < [0, 0.1, 0, 1, 0.5][row // 1_300 % 5]:
            return None
        return make(rng.randrange(10 + row // 8))

    rows = [
        {"id": row} | {name: cell(row, make) for name, (_, _, make) in COLUMNS.items()}
        for row in range(ROWS)
    ]
    for row in rows:
        row["pair"] = None if row["day"] is None else {"a": row["whole"], "b": row["text"]}
        row["list"] = None if row["big"] is None else [row["id"]] * (row["id"] % 3)
    return rows


def create_table(sandur, rows, layout):
    kinds = {
        "id": ("INT", pa.int32()),
        **{name: column[:2] for name, column in COLUMNS.items()},
        "pair": ("STRUCT<a: INT, b: STRING>", pa.struct({"a": pa.int32(), "b": pa.string()})),
        "list": ("ARRAY<INT>", pa.list_(pa.int32())),
    }
    sandur.execute(
        f"CREATE TABLE t ({', '.join(f'{name} {kind}' for name, (kind, _) in kinds.items())}) "
        "USING delta TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')"
    )
    file = sandur.warehouse / "default/t/rows.parquet"
    table = pa.Table.from_pylist(rows, pa.schema({name: kind for name, (_, kind) in kinds.items()}))
    pq.write_table(table, file, data_page_size=1_000, write_batch_size=300, **layout)
    add = {"path": file.name, "size": file.stat().st_size, "partitionValues": {}}
    add |= {"modificationTime": 0, "dataChange": True, "stats": json.dumps({"numRecords": ROWS})}
    (file.parent / f"_delta_log/{1:020}.json").write_text(json.dumps({"add": add}))


def rank(value):
    """In Spark's order, where NaN is the greatest number."""
    return math.inf if value != value else value


def make_condition(rng, depth):
    """Its SQL, and whether a row matches."""
    if depth > 0:
        parts = [make_condition(rng, rng.randrange(depth)) for _ in range(rng.randint(2, 3))]
        word, combine = rng.choice([(" AND ", all), (" AND ", all), (" OR ", any)])
        sql = f"({word.join(sql for sql, _ in parts)})"
        return sql, lambda row: combine(matches(row) for _, matches in parts)
    name = rng.choice(list(COLUMNS))
    kind, _, make = COLUMNS[name]
    values = [make(rng.randrange(rng.choice([10, 1_500]))) for _ in range(3)]
    texts = [f"CAST('{value:f}' AS {kind})" if "DEC" in kind else "" for value in values]
    texts = [
        text or f"CAST('{value}' AS {kind})" for text, value in zip(texts, values, strict=True)
    ]
    first, *_ = ranks = list(map(rank, values))
    symbol = rng.choice(list(OPERATORS))
    tests = [(f"{symbol} {texts[0]}", lambda x: OPERATORS[symbol](x, first))] * 4 + [
        (f"IN ({', '.join(texts)})", lambda x: x in ranks),
        (f"NOT IN ({', '.join(texts)})", lambda x: x not in ranks),
        ("IS NOT NULL", lambda x: True),
        ("IS NULL", None),
    ]
    if kind == "STRING":
        tests.append((f"LIKE '{first}%'", lambda x: x.startswith(first)))
    sql, holds = rng.choice(tests)
    if holds is None:
        return f"{name} {sql}", lambda row: row[name] is None
    return f"{name} {sql}", lambda row: row[name] is not None and holds(rank(row[name]))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_rows_that_match(sandur, layout, seed):
    rng = random.Random(f"{layout} {seed}")
    rows = make_rows(rng)
    create_table(sandur, rows, LAYOUTS[layout])
    sandur.execute("DELETE FROM t WHERE id % 700 < 3")
    rows = [row for row in rows if row["id"] % 700 >= 3]
    conditions = [make_condition(rng, n % 3) for n in range(18)]
    conditions.append(("id > 19000 OR id < 5", lambda row: not 5 <= row["id"] <= 19_000))
    found = sandur.arrow(
        " UNION ALL ".join(
            f"SELECT {n} AS n, * FROM t WHERE {sql}" for n, (sql, _) in enumerate(conditions)
        )
    ).sort_by([("n", "ascending"), ("id", "ascending")])
    wanted = [
        (n, row["id"]) for n, (_, matches) in enumerate(conditions) for row in rows if matches(row)
    ]
    assert list(zip(found["n"].to_pylist(), found["id"].to_pylist(), strict=True)) == wanted

    source = pq.read_table(sandur.warehouse / "default/t/rows.parquet").take(found["id"])
    for name in source.column_names:
        actual, expected = found[name].combine_chunks(), source[name].combine_chunks()
        if name == "real":  # As bits, for the sake of NaN and -0.0.
            actual, expected = actual.view(pa.int64()), expected.view(pa.int64())
        assert actual.equals(expected), name
