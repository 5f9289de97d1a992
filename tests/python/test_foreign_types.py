"""Iceberg's types that Spark's DDL lacks, in tables whose schema is edited into the metadata."""

import json
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tools.harness.cli import SandurError

UUID = "550e8400-e29b-41d4-a716-446655440000"
MOMENT = "2024-01-01 00:00:00.123456"


def table_with(sandur, folder, iceberg_type, partitioning=""):
    table = f"iceberg.`{folder}`"
    sandur.execute(
        f"""CREATE TABLE {table} (id INT, v INT) USING iceberg {partitioning}
        TBLPROPERTIES ('format-version' = '3')"""
    )
    file = folder / "metadata/v1.metadata.json"
    metadata = json.loads(file.read_text())
    metadata["schemas"][0]["fields"][1]["type"] = iceberg_type
    file.write_text(json.dumps(metadata))
    return table


@pytest.mark.parametrize("partitioning", ["", "PARTITIONED BY (v)"])
@pytest.mark.parametrize(
    ("iceberg_type", "low", "high", "between"),
    [
        ("uuid", UUID, f"f{UUID[1:]}", "'6'"),
        ("time", "08:00:00.5", "23:59:59.999999", "'09:00:00'"),
        ("timestamp_ns", "1969-12-31 23:59:59.999999999", f"{MOMENT}001", "DATE '1970-01-01'"),
        (
            "timestamptz_ns",
            "2024-01-01 00:00:00.123455999",
            f"{MOMENT}001",
            f"TIMESTAMP '{MOMENT}'",
        ),
    ],
)
def test_values_are_written_and_compared(
    sandur, tmp_path, iceberg_type, low, high, between, partitioning
):
    table = table_with(sandur, tmp_path / "t", iceberg_type, partitioning)
    rows = sandur.records(
        f"""INSERT INTO {table} VALUES (1, '{low}');
        INSERT INTO {table} VALUES (2, '{high}');
        UPDATE {table} SET id = 3 WHERE v = '{high}';
        SELECT * FROM {table} WHERE v < {between};
        SELECT * FROM {table} WHERE v > {between}"""
    )
    assert rows == [{"id": 1, "v": low}, {"id": 3, "v": high}]


def variant_file(path, value):
    """With the field names a and b. A table's reader takes the struct as a variant."""
    parts = pa.struct([("metadata", pa.binary()), ("value", pa.binary())])
    fields = [("id", pa.int32()), ("v", parts)]
    schema = pa.schema(
        pa.field(*field, metadata={"PARQUET:field_id": str(i + 1)})
        for i, field in enumerate(fields)
    )
    row = {"id": 1, "v": {"metadata": b"\x01\x02\x00\x01\x02ab", "value": value}}
    pq.write_table(pa.Table.from_pylist([row], schema), path)


def array(*elements):
    offsets = [sum(map(len, elements[:i])) for i in range(len(elements) + 1)]
    return bytes([3, len(elements), *offsets]) + b"".join(elements)


@pytest.fixture
def print_variant(sandur, tmp_path):
    table = table_with(sandur, tmp_path / "t", "variant")
    sandur.execute(f"INSERT INTO {table} VALUES (1, NULL)")
    (file,) = (tmp_path / "t/data").iterdir()

    def run(value, output_format="jsonl"):
        variant_file(file, value)
        return sandur.run("--format", output_format, script=f"SELECT v FROM {table}").stdout

    return run


def test_a_variant_is_printed_as_json(print_variant):
    scalars = {
        b"\x00": None,
        b"\x04": True,
        b"\x0c\xff": -1,
        b"\x18" + struct.pack("<q", -(2**40)): -(2**40),
        b"\x1c" + struct.pack("<d", 0.5): 0.5,
        b"\x20\x02" + struct.pack("<i", -125): -1.25,
        b"\x2c" + struct.pack("<i", -1): "1969-12-31",
        b"\x3c\x01\x00\x00\x00\xff": "/w==",
        b'\x09"x': '"x',
        b"\x50" + bytes.fromhex(UUID.replace("-", "")): UUID,
    }
    elements = array(*scalars)
    value = bytes([2, 2, 0, 1, len(elements), 0, len(elements) + 1]) + elements + b"\x08"
    assert json.loads(print_variant(value)) == {"v": {"a": False, "b": list(scalars.values())}}
    assert '{"a":false,"b":[null,true,-1,' in print_variant(value, "table")


def test_a_damaged_variant_is_an_error(print_variant):
    endless = b"\x00"
    for _ in range(40):  # Both elements of each array are the same bytes.
        endless = bytes([3, 2, 0, 0, len(endless)]) + endless
    unknown_name = bytes([2, 1, 9, 0, 1, 0])
    for value in (b"", b"\x18\x01", b"\xfc", b"\x03\x05\x00", unknown_name, endless):
        with pytest.raises(SandurError, match="variant is malformed"):
            print_variant(value)
