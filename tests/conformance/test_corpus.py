"""Tables that other projects published as test data give their rows, or are refused.

$SANDUR_CORPUS holds `<format>/<name>/` folders. Each has `table/`, usually `expected.parquet`, and
`case.json` with `rows` or `refuse` and, for Iceberg, the `metadata` file to open.
"""

import json
import os
from itertools import batched
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tools.harness.cli import Sandur, SandurError
from tools.harness.rows import assert_same_rows

CORPUS = Path(os.environ.get("SANDUR_CORPUS", "corpus")).resolve()
CASES = sorted(str(path.parent.relative_to(CORPUS)) for path in CORPUS.glob("*/*/case.json"))
REFUSALS = {"UNSUPPORTED_TABLE_FEATURE", "CORRUPT_METADATA"}
MOST_COLUMNS = 12


def with_uuids_as_text(array):
    """Queries give a UUID as a string, as Spark does."""
    if isinstance(array.type, pa.UuidType):
        return pa.array([value and str(value) for value in array.to_pylist()], pa.string())
    if pa.types.is_struct(array.type):
        children = [with_uuids_as_text(child) for child in array.flatten()]
        return pa.StructArray.from_arrays(children, array.type.names, mask=array.is_null())
    return array


def assert_pruning_loses_no_row(sandur, table, schema):
    """Filters on each column's extremes, where the statistics that others wrote decide."""
    names = [
        f"`{field.name.replace('`', '``')}`"
        for field in schema
        if not pa.types.is_nested(field.type) and not pa.types.is_binary(field.type)
    ][:MOST_COLUMNS]
    if not names:
        return
    extremes = ", ".join(
        f"typeof(min({name})), CAST(min({name}) AS STRING), CAST(max({name}) AS STRING)"
        for name in names
    )
    found = sandur.records(f"SELECT array({extremes}) AS found FROM {table}")[0]["found"]
    conditions = []
    for name, (type_name, *texts) in zip(names, batched(found, 3), strict=True):
        conditions += [f"{name} IS NULL", f"{name} IS NOT NULL"]
        for text in sorted(set(texts) - {None}):
            value = f"CAST(X'{text.encode().hex()}' AS STRING)"
            if not type_name.startswith("time"):  # Text is compared in those types anyway.
                value = f"CAST({value} AS {type_name})"
            conditions += [f"{name} {op} {value}" for op in ("=", "<", ">")]
    counts = ", ".join(f"count_if({condition}) AS `{i}`" for i, condition in enumerate(conditions))
    unpruned, *pruned = sandur.records(
        f"SELECT {counts} FROM {table};"
        + ";".join(f"SELECT count(*) AS n FROM {table} WHERE {test}" for test in conditions)
    )
    for condition, expected, found in zip(conditions, unpruned.values(), pruned, strict=True):
        assert found["n"] == expected, condition


@pytest.mark.parametrize("name", CASES or [None])
def test_case(name, tmp_path):
    assert name, "set SANDUR_CORPUS to a folder of test tables"
    folder = CORPUS / name
    case = json.loads((folder / "case.json").read_text())
    table = f"{folder.parent.name}.`{folder / 'table' / case.get('metadata', '')}`"
    sandur = Sandur(tmp_path)
    sandur.command.append("--read-only")
    if "refuse" in case:
        with pytest.raises(SandurError) as refusal:
            sandur.arrow(f"SELECT * FROM {table}")
        assert refusal.value.code in REFUSALS
        return

    actual = sandur.arrow(f"SELECT * FROM {table}")
    assert len(actual) == case["rows"]
    assert sandur.records(f"SELECT count(*) AS n FROM {table}") == [{"n": case["rows"]}]
    if (folder / "expected.parquet").exists():
        expected = pq.read_table(folder / "expected.parquet")
        assert actual.column_names == expected.column_names
        columns = [with_uuids_as_text(column.combine_chunks()) for column in expected.columns]
        expected = pa.table(columns, names=expected.column_names)
        if not actual.equals(expected):  # Much faster, where the order happens to agree.
            assert_same_rows(actual, expected)
    assert_pruning_loses_no_row(sandur, table, actual.schema)
