"""Finding rows by key reads little, and finds what a full scan does.

$SANDUR_SEEDS makes the comparison longer.
"""

import datetime as dt
import json
import os
import random
import uuid
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tools.harness.cli import SandurError, Shell

SEEDS = int(os.environ.get("SANDUR_SEEDS", "3"))
GROUP_ROWS = 65_536
KEY_FILTER = "write.parquet.bloom-filter-enabled.column.key"
ROWS_PROPERTY = "sandur.parquet.row-group-rows"


def key_of(n):
    return f"k{n * 2654435761 % 2**32:08x}"


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    """A query for three row groups, with a sorted key and a scattered one."""
    rng = random.Random(0)
    ids = range(3 * GROUP_ROWS)
    path = tmp_path_factory.mktemp("people") / "people.parquet"
    columns = {
        "id": pa.array(ids, pa.int64()),
        "team": [f"t{n % 50}" for n in ids],
        "key": [key_of(n) for n in ids],
        "photo": [rng.randbytes(32) for _ in ids],
    }
    pq.write_table(pa.table(columns), path, compression="none", use_dictionary=False)
    return f"SELECT * FROM parquet.`{path}`"


def create(table_format, query, properties=()):
    pairs = {ROWS_PROPERTY: GROUP_ROWS, **dict(properties)}
    listed = ", ".join(f"'{key}' = '{value}'" for key, value in pairs.items())
    return f"""DROP TABLE IF EXISTS t;
        CREATE TABLE t USING {table_format} TBLPROPERTIES ({listed}) AS {query}"""


def live_files(sandur):
    return [row["f"] for row in sandur.records("SELECT DISTINCT _file AS f FROM t")]


def filters(path):
    """By row group and column: the bloom filter's offset and bytes."""
    footer, data = pq.read_metadata(path), Path(path).read_bytes()
    found = {}
    for group in range(footer.num_row_groups):
        for chunk in map(footer.row_group(group).column, range(footer.num_columns)):
            if start := chunk.bloom_filter_offset:
                end = start + chunk.bloom_filter_length
                found[group, chunk.path_in_schema] = start, data[start:end]
    return found


def measure(shell, statement):
    """Its rows, and the bytes that the process read for it."""

    def bytes_read():
        return int(Path(f"/proc/{shell.process.pid}/io").read_text().split()[1])

    before = bytes_read()
    output = shell.execute(statement).output
    return [json.loads(line) for line in output.splitlines()], bytes_read() - before


def test_a_lookup_reads_a_few_pages(sandur, table_format, people):
    merge_on_read = {"write.delete.mode": "merge-on-read"}
    if table_format == "delta":
        merge_on_read = {"delta.enableDeletionVectors": "true"}
    sandur.execute(create(table_format, people, merge_on_read))
    [path] = live_files(sandur)
    size = Path(path).stat().st_size
    assert set(filters(path)) == {(group, "key") for group in range(3)}
    assert sum(len(data) for _, data in filters(path).values()) < size * 0.06
    with Shell(sandur, "jsonl") as shell:
        shell.execute("SELECT count(*) FROM t")
        for condition, ids, share in [
            (f"key = '{key_of(100_000)}'", [100_000], 0.15),
            ("key = 'k7'", [], 0.02),
            ("id = 100000", [100_000], 0.06),
            ("id IN (5, 60000) AND team = 't5'", [5], 0.12),
        ]:
            rows, read = measure(shell, f"SELECT * FROM t WHERE {condition}")
            assert [(row["id"], row["key"]) for row in rows] == [(n, key_of(n)) for n in ids]
            assert read < size * share, condition
        _, read = measure(shell, f"DELETE FROM t WHERE key = '{key_of(7)}'")
        assert read < size * 0.12
        assert "duckdb" not in Path(f"/proc/{shell.process.pid}/maps").read_text()
        # The first query of its kind loads DuckDB.
        for _ in range(2):
            rows, read = measure(shell, "SELECT * FROM t WHERE id BETWEEN 6 AND 8")
        assert [row["id"] for row in rows] == [6, 8]
        assert read < size * 0.06


def test_properties_choose_the_filters(sandur, table_format, people):
    one_group = f"{people} WHERE id < {GROUP_ROWS}"

    def sizes(properties):
        sandur.execute(create(table_format, one_group, properties))
        found = filters(*live_files(sandur))
        return {column: len(data) // 32 * 32 for (_, column), (_, data) in found.items()}

    assert sizes({"sandur.parquet.key-filters": "false"}) == {}
    with pytest.raises(SandurError, match="INVALID_PROPERTY"):
        sizes({"sandur.parquet.key-filters": "sometimes"})
    if table_format == "delta":
        return
    assert set(sizes({KEY_FILTER: "false"})) == {"photo"}
    asked = {
        "sandur.parquet.key-filters": "false",
        KEY_FILTER: "true",
        "write.parquet.bloom-filter-fpp.column.key": "0.0001",
        "write.parquet.bloom-filter-enabled.column.team": "true",
    }
    found = sizes(asked)
    assert (set(found), found["key"]) == ({"key", "team"}, 2**18)
    assert found["team"] <= 256
    assert sizes(asked | {"write.parquet.bloom-filter-max-bytes": "5000"})["key"] == 4096
    with pytest.raises(SandurError, match="above 0 and below 1"):
        sizes({"write.parquet.bloom-filter-fpp.column.key": "1"})


@pytest.mark.parametrize(
    ("statement", "keys"),
    [
        ("DELETE FROM t", "SELECT key FROM p WHERE id <> 7"),
        ("ERASE FROM t", "SELECT key FROM p WHERE id <> 7"),
        ("UPDATE t SET key = 'new'", "SELECT if(id = 7, 'new', key) AS key FROM p"),
        ("UPDATE t SET team = 'new'", "SELECT key FROM p"),
    ],
)
def test_a_changed_filter_is_that_of_the_values_left(sandur, people, statement, keys):
    rows = f"{people} WHERE id < 18000"
    sandur.execute(f"{create('iceberg', rows)}; {statement} WHERE key = '{key_of(7)}'")
    _, changed = filters(*live_files(sandur))[0, "key"]
    same_size = {KEY_FILTER: "true", "write.parquet.bloom-filter-max-bytes": len(changed)}
    sandur.execute(create("iceberg", f"WITH p AS ({rows}) {keys}", same_size))
    assert changed == filters(*live_files(sandur))[0, "key"][1]


def test_compaction_keeps_and_makes_filters(sandur, table_format, people):
    ends = [GROUP_ROWS, GROUP_ROWS + 9000, GROUP_ROWS + 18_000]
    sandur.execute(
        f"""{create(table_format, f"{people} WHERE id < {ends[0]}")};
        INSERT INTO t {people} WHERE id >= {ends[0]} AND id < {ends[1]};
        INSERT INTO t {people} WHERE id >= {ends[1]} AND id < {ends[2]};
        OPTIMIZE t"""
    )
    assert set(filters(*live_files(sandur))) == {(0, "key"), (1, "key")}
    ids = [0, *(end - 1 for end in ends)]
    script = ";".join(f"SELECT id FROM t WHERE key = '{key_of(n)}'" for n in ids)
    assert sandur.records(script) == [{"id": n} for n in ids]


def test_a_filter_or_index_that_is_not_understood_skips_nothing(sandur, people):
    sandur.execute(create("iceberg", f"{people} WHERE id < 18000"))
    path = Path(*live_files(sandur))
    start, stored = filters(path)[0, "key"]
    script = f"SELECT id FROM t WHERE key = '{key_of(9)}'; SELECT id FROM t WHERE id = 17999"
    data = bytearray(path.read_bytes())
    header = len(stored) % 32
    data[start + header : start + len(stored)] = bytes(len(stored) - header)
    path.write_bytes(data)
    # An empty filter is believed, unless it names an algorithm that is yet to be invented.
    assert sandur.records(script) == [{"id": 17999}]
    data[data.index(b"\x1c\x1c", start) + 1] = 0x2C
    footer = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    data[start + len(stored) : footer] = b"\xff" * (footer - start - len(stored))
    path.write_bytes(data)
    assert sandur.records(script) == [{"id": 9}, {"id": 17999}]


def test_compaction_leaves_the_files_that_a_load_filled(sandur, table_format):
    codec = {"iceberg": "write.parquet.compression-codec"}.get(
        table_format, "delta.parquet.compression.codec"
    )
    wide = "SELECT concat(id, repeat('x', 4000)) AS s FROM range(19000)"
    sandur.execute(create(table_format, wide, {codec: "uncompressed", ROWS_PROPERTY: 1000}))
    files = sorted(live_files(sandur))
    small, large = sorted(Path(file).stat().st_size / 2**20 for file in files)
    assert small < 48 < large < 72
    sandur.execute("OPTIMIZE t")
    assert sorted(live_files(sandur)) == files


EPOCH = dt.datetime(1970, 1, 1)
FLOATS = {0: 0.0, 1: -0.0, 2: float("nan"), 3: -float("nan")}
# By column: the type in the table, the type in the file, and the value for a number.
COLUMNS = {
    "tiny": ("integer", pa.int8(), lambda n: n % 200 - 100),
    "i": ("integer", pa.int32(), lambda n: n * 7 - 900),
    "widened": ("long", pa.int32(), lambda n: n * 7 - 900),
    "unsigned": ("long", pa.uint32(), lambda n: 2**32 - 1 - n),
    "l": ("long", pa.int64(), lambda n: (n - 50) * 2**40),
    "f": ("float", pa.float32(), lambda n: FLOATS.get(n, n / 4)),
    "was_float": ("double", pa.float32(), lambda n: FLOATS.get(n, n / 4)),
    "was_int": ("double", pa.int32(), lambda n: n - 2),
    "d": ("double", pa.float64(), lambda n: FLOATS.get(n, n / 10)),
    "money": ("decimal(9,2)", pa.decimal128(9, 2), lambda n: Decimal(n - 200) / 100),
    "rescaled": ("decimal(20,4)", pa.decimal128(12, 1), lambda n: Decimal(n - 200) / 10),
    "huge": ("decimal(30,0)", pa.decimal128(30, 0), lambda n: Decimal((n - 9) * 10**21)),
    "s": ("string", pa.string(), lambda n: f"{n:x}"[::-1] * (n % 7) + "é" * (n % 2)),
    "same_ends": ("string", pa.string(), lambda n: f"{'a' * 70}{n:05}{'z' * 9}"),
    "u": ("string", pa.uuid(), lambda n: uuid.UUID(int=n * 3**70).bytes),
    "bin": ("binary", pa.binary(3), lambda n: n.to_bytes(3)),
    "day": ("date", pa.date32(), lambda n: EPOCH.date() + dt.timedelta(n - 50)),
    "was_day": ("timestamp_ntz", pa.date32(), lambda n: EPOCH.date() + dt.timedelta(n - 50)),
    "ts": ("timestamp", pa.timestamp("us", "UTC"), lambda n: n * 1001 - 5000),
    "millis": ("timestamp", pa.timestamp("ms", "UTC"), lambda n: n - 50),
    "nanos": ("timestamp", pa.timestamp("ns", "UTC"), lambda n: n * 400),
}
SQL_TYPES = {"integer": "int", "long": "bigint"}


def foreign_table(rng, folder, rows):
    """A Delta table of one file, which PyArrow writes in a random way."""
    arrays = {"n": pa.array(range(rows), pa.int32())}
    for name, (_, stored, value_of) in COLUMNS.items():
        distinct = rng.choice([4, 300, 3000])
        numbers = pa.array(rng.choices([*range(distinct), None], k=rows), pa.int32())
        values = pa.array([value_of(n) for n in range(distinct)], stored)
        arrays[name] = values.take(numbers.sort() if rng.random() < 0.3 else numbers)
    arrays["box"] = pa.StructArray.from_arrays(
        [arrays["i"], arrays["nanos"]], ["i", "nanos"], mask=arrays["tiny"].is_null()
    )
    arrays["list"] = pa.array([[n] * (n % 3) if n % 5 else None for n in range(rows)])
    (folder / "_delta_log").mkdir(parents=True)
    dictionary = rng.random() < 0.5
    encodings = {"s": "DELTA_BYTE_ARRAY", "l": "DELTA_BINARY_PACKED", "d": "BYTE_STREAM_SPLIT"}
    pq.write_table(
        pa.table(arrays),
        folder / "rows.parquet",
        row_group_size=rng.choice([rows // 7, rows]),
        data_page_size=rng.choice([300, 5000]),
        write_batch_size=rng.choice([37, 500]),
        data_page_version=rng.choice(["1.0", "2.0"]),
        use_dictionary=dictionary,
        dictionary_pagesize_limit=2000,
        column_encoding=None if dictionary else encodings,
        write_page_index=rng.random() < 0.8,
        store_decimal_as_integer=rng.random() < 0.5,
        bloom_filter_options={name: {"ndv": 3000} for name in COLUMNS if rng.random() < 0.8},
    )

    def struct(types):
        fields = [
            {"name": n, "type": t, "nullable": True, "metadata": {}} for n, t in types.items()
        ]
        return {"type": "struct", "fields": fields}

    schema = struct(
        {"n": "integer"}
        | {name: column[0] for name, column in COLUMNS.items()}
        | {"box": struct({"i": "long", "nanos": "timestamp"})}
        | {"list": {"type": "array", "elementType": "long", "containsNull": True}}
    )
    features = ["deletionVectors", "timestampNtz"]
    protocol = {"minReaderVersion": 3, "minWriterVersion": 7}
    metadata = {
        "id": str(uuid.uuid4()),
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps(schema),
        "partitionColumns": [],
        "configuration": {"delta.enableDeletionVectors": "true"},
    }
    file = {"path": "rows.parquet", "size": (folder / "rows.parquet").stat().st_size}
    actions = [
        {"protocol": protocol | {"readerFeatures": features, "writerFeatures": features}},
        {"metaData": metadata},
        {"add": file | {"partitionValues": {}, "modificationTime": 0, "dataChange": True}},
    ]
    (folder / f"_delta_log/{0:020}.json").write_text("\n".join(map(json.dumps, actions)))
    return f"delta.`{folder}`"


def random_conditions(rng, shell, table, rows):
    """Keys come from the table's own rows, as text."""
    types = {name: SQL_TYPES.get(column[0], column[0]) for name, column in COLUMNS.items()}
    types |= {"n": "int", "box.i": "bigint", "box.nanos": "timestamp"}
    texts = ", ".join(
        f"{f'hex({name})' if kind == 'binary' else f'string({name})'} AS `{name}`"
        for name, kind in types.items()
    )
    query = f"SELECT {texts} FROM {table} WHERE (n + 0) % {rows // 40} = 0"
    sample = measure(shell, query)[0]

    def constant(name, row):
        if row[name] is None:
            return "NULL"
        return f"X'{row[name]}'" if name == "bin" else f"CAST('{row[name]}' AS {types[name]})"

    def test(name, row):
        others = [constant(name, other) for other in rng.sample(sample, rng.choice([1, 3, 35]))]
        return rng.choice(
            [
                *[f"{name} = {constant(name, row)}"] * 3,
                f"{name} IN ({', '.join(others)})",
                f"{name} BETWEEN {constant(name, row)} AND {others[0]}",
            ]
        )

    conditions = ["d = 0.0D", "f = -0.0F", "was_float = 0.1D", "d = double('NaN')", "s = ''"]
    conditions += ["widened IN (-900, 4294966396)", "rescaled IN (-20, -19.95)", "u = 'no'"]
    for name in types:
        row = rng.choice(sample)
        conditions += [test(name, row), f"{test(name, row)} AND {test(rng.choice([*types]), row)}"]
    return conditions


@pytest.mark.parametrize("seed", range(SEEDS))
def test_lookups_find_what_a_full_scan_does(sandur, tmp_path, seed):
    rng = random.Random(seed)
    rows = 70_000 if seed % 10 == 9 else 3000
    table = foreign_table(rng, tmp_path / "foreign", rows)
    with Shell(sandur, "jsonl") as shell:
        conditions = random_conditions(rng, shell, table, rows)
        shell.execute(f"DELETE FROM {table} WHERE n % 11 = 3")
        if seed % 3 == 2:
            asked = {f"write.parquet.bloom-filter-enabled.column.{c}": "true" for c in COLUMNS}
            asked |= {"write.parquet.page-size-bytes": 400, ROWS_PROPERTY: rows // 3}
            sandur.execute(create("iceberg", f"SELECT * FROM {table}", asked))
            table = "t"
        tests = ", ".join(f"({condition})" for condition in conditions)
        shown = "n, s, list, box, tiny, money, day, _pos AS position"
        everything = measure(shell, f"SELECT {shown}, array({tests}) AS passes FROM {table}")[0]
        passes = {row["n"]: row.pop("passes") for row in everything}

        def by_number(found):
            return sorted(found, key=lambda row: row["n"])

        for i, condition in enumerate(conditions):
            found = measure(shell, f"SELECT {shown} FROM {table} WHERE {condition}")[0]
            expected = [row for row in everything if passes[row["n"]][i]]
            assert by_number(found) == by_number(expected), condition
        left = set(passes)
        for i in rng.sample(range(len(conditions)), 3):
            shell.execute(f"DELETE FROM {table} WHERE {conditions[i]}")
            left -= {n for n in left if passes[n][i]}
        assert {row["n"] for row in measure(shell, f"SELECT n FROM {table}")[0]} == left
