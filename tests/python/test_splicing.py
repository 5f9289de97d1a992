"""Edits files in every layout that PyArrow writes, and checks each page of the result.

$SANDUR_SEEDS, such as 16-2000, chooses other layouts and edits than the usual ones.
"""

import json
import os
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tools.harness.cli import Sandur, SandurError, Shell
from tools.harness.parquet_pages import check_file, every_byte, row_groups

SEEDS = range(*map(int, os.environ.get("SANDUR_SEEDS", "0-16").split("-")))
PAIR = pa.struct([("n", pa.int32()), ("s", pa.string())])
# By column: its type in SQL and in Arrow, and the encodings of its leaves besides the dictionary.
TEXT = ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"]
WHOLE = ["PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]
REAL = ["PLAIN", "BYTE_STREAM_SPLIT"]
COLUMNS = {
    "flag": ("BOOLEAN", pa.bool_(), {"": ["PLAIN", "RLE"]}),
    "small": ("INT", pa.int32(), {"": WHOLE}),
    "big": ("BIGINT", pa.int64(), {"": WHOLE}),
    "single": ("FLOAT", pa.float32(), {"": REAL}),
    "real": ("DOUBLE", pa.float64(), {"": REAL}),
    "money": ("DECIMAL(30, 2)", pa.decimal128(30, 2), {"": [*REAL, "DELTA_BYTE_ARRAY"]}),
    "text": ("STRING", pa.string(), {"": TEXT}),
    "blob": ("BINARY", pa.binary(), {"": TEXT}),
    "pair": ("STRUCT<n: INT, s: STRING>", PAIR, {".n": WHOLE, ".s": TEXT}),
    "tags": ("ARRAY<STRING>", pa.list_(pa.string()), {".list.element": TEXT}),
    "grid": ("ARRAY<ARRAY<BIGINT>>", pa.list_(pa.list_(pa.int64())), {}),
    "notes": ("MAP<STRING, STRUCT<n: INT, s: STRING>>", pa.map_(pa.string(), PAIR), {}),
}


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    with Shell(Sandur(tmp_path_factory.mktemp("warehouse")), "jsonl") as running:
        yield running


class Table:
    """A Delta table of one file, which PyArrow wrote."""

    def __init__(self, shell, folder, rows, **options):
        self.shell, self.folder, self.name = shell, folder, f"delta.`{folder}`"
        columns = "".join(f", {name} {COLUMNS[name][0]}" for name in rows.column_names[1:])
        shell.execute(f"CREATE TABLE {self.name} (id INT{columns}) USING delta")
        self.first = folder / "first.parquet"
        pq.write_table(rows, self.first, **options)
        size = self.first.stat().st_size
        add = {"path": self.first.name, "size": size, "partitionValues": {}}
        add |= {"modificationTime": 0, "dataChange": True}
        (folder / f"_delta_log/{1:020}.json").write_text(json.dumps({"add": add}))

    def execute(self, statement):
        output = self.shell.execute(statement.replace("$t", self.name)).output
        return [json.loads(line) for line in output.splitlines()]

    @property
    def added(self):
        lines = max(self.folder.glob("_delta_log/0*.json")).read_text().splitlines()
        (add,) = (action["add"] for action in map(json.loads, lines) if "add" in action)
        return add

    @property
    def file(self):
        return self.folder / self.added["path"]


class Values:
    """A column's values, which may be sorted, mostly NULL, all different or nearly all the same."""

    def __init__(self, rng, kind):
        self.rng, self.kind = rng, kind
        self.null_share = rng.choice([0, 0, 0.1, 0.1, 0.97, 1])
        self.spread = rng.choice([1, 5, 100, 2**23])
        self.slope = rng.choice([0, 0, 100, -100])
        self.odd_share = rng.choice([0, 0.01])
        self.padding = rng.choice(["", "", "é" * 40, "p" * 300])

    def make(self, row, kind=None, fresh=False):
        rng, kind = self.rng, kind or self.kind
        if rng.random() < (0.2 if fresh else self.null_share):
            return None
        if pa.types.is_struct(kind):
            return {field.name: self.make(row, field.type, fresh) for field in kind}
        length = range(rng.choice([0, 1, 2, 3, 3, 12]))
        if pa.types.is_map(kind):
            return [(f"key{i}", self.make(row, kind.item_type, fresh)) for i in length]
        if pa.types.is_list(kind):
            return [self.make(row, kind.value_type, fresh) for _ in length]
        spread = 2**23 if fresh and rng.random() < 0.5 else self.spread
        return self.leaf(kind, row * self.slope + rng.randrange(spread) - spread // 2)

    def leaf(self, kind, number):
        if pa.types.is_floating(kind) and self.rng.random() < self.odd_share:
            return self.rng.choice([float("nan"), float("inf"), -0.0])
        text = f"<{number + 2**24:09}{self.padding}>"
        made = {"bool": number % 2 == 0, "string": text, "binary": text.encode()}
        made |= {"float": float(number), "double": number / 4}
        return (
            Decimal(number).scaleb(-2) if pa.types.is_decimal(kind) else made.get(str(kind), number)
        )


def writer_options(rng, names):
    options = {
        "compression": rng.choice(["none", "snappy", "gzip", "zstd", "lz4", "brotli"]),
        "data_page_version": rng.choice(["1.0", "2.0"]),
        "version": rng.choice(["1.0", "2.6"]),
        "row_group_size": rng.choice([150, 1000]),
        "write_batch_size": rng.choice([1, 7, 40]),
        "data_page_size": rng.choice([1, 100, 1000]),
        "dictionary_pagesize_limit": rng.choice([200, 2**20, 2**20]),
        "write_page_index": rng.random() < 0.6,
        "write_page_checksum": rng.random() < 0.5,
        "write_statistics": rng.random() < 0.85,
        "store_schema": False,
    }
    if rng.random() < 0.3:
        options["bloom_filter_options"] = {name: {"ndv": 300} for name in ("id", "text", "real")}
    if rng.random() < 0.35:
        options["use_dictionary"] = False
        options["column_encoding"] = {
            name + leaf: rng.choice(encodings)
            for name in names
            for leaf, encodings in COLUMNS[name][2].items()
        }
    return options


def pick_rows(rng, rows, names):
    """A few scattered rows, a run of them, or those that hold a column's extremes."""
    ids = [row["id"] for row in rows]
    start = rng.randrange(len(ids))
    name = rng.choice(names)
    ranked = sorted((row for row in rows if row[name]), key=lambda row: repr(row[name]))
    return rng.choice(
        [
            [ids[start]],
            [ids[0], ids[-1]],
            rng.sample(ids, 10),
            ids[start : start + 45],
            [row["id"] for row in ranked[:2] + ranked[-2:]] or ids[:1],
        ]
    )


def markers(rows):
    return {part[:9] for part in repr(rows).split("<")[1:]}


def check_table_statistics(add, rows, names):
    stats = json.loads(add["stats"])
    assert stats["numRecords"] == len(rows)
    for name in {"id", "small", "big"} & {"id", *names}:
        values = [row[name] for row in rows if row[name] is not None]
        assert stats["nullCount"][name] == len(rows) - len(values)
        assert stats["minValues"].get(name) == min(values, default=None)
        assert stats["maxValues"].get(name) == max(values, default=None)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_edits_give_the_right_rows_and_leave_no_trace(shell, tmp_path, seed):
    rng = random.Random(seed)
    names = rng.sample(sorted(COLUMNS), 4)
    values = {name: Values(rng, COLUMNS[name][1]) for name in names}
    key = pa.field("id", pa.int32(), nullable=rng.random() < 0.5)
    schema = pa.schema([key, *((name, COLUMNS[name][1]) for name in names)])
    rows = [{"id": i} | {name: values[name].make(i) for name in names} for i in range(300)]
    table = Table(
        shell, tmp_path / "t", pa.Table.from_pylist(rows, schema), **writer_options(rng, names)
    )
    for turn in range(4):
        before = markers(rows)
        delete_share = rng.choice([0, 0.5, 1])
        changed = rng.sample(names, rng.randint(1, 4))
        edits = {
            i: {"id": i, "gone": rng.random() < delete_share}
            | {name: values[name].make(i, fresh=True) for name in changed}
            for i in pick_rows(rng, rows, names)
        }
        source = tmp_path / f"edits{turn}.parquet"
        with_flag = schema.append(pa.field("gone", pa.bool_()))
        pq.write_table(pa.Table.from_pylist(list(edits.values()), with_flag), source)
        table.execute(
            f"""MERGE INTO $t t USING parquet.`{source}` s ON t.id = s.id
            WHEN MATCHED AND s.gone THEN DELETE
            WHEN MATCHED THEN UPDATE SET {", ".join(f"{name} = s.{name}" for name in changed)}"""
        )
        rows = [row | edits.get(row["id"], {}) for row in rows]
        rows = [row for row in rows if not row.pop("gone", False)]

        assert repr(pq.read_table(table.file).to_pylist()) == repr(rows)
        check_file(table.file, table.first)
        check_table_statistics(table.added, rows, names)
        stored = every_byte(table.file)
        assert [gone for gone in before - markers(rows) if f"<{gone}".encode() in stored] == []
        wanted = rng.choice(rows)["id"]
        assert table.execute(f"SELECT id FROM $t WHERE id = {wanted}") == [{"id": wanted}]


def people(count=400):
    rows = range(count)
    return pa.table(
        {
            "id": pa.array(rows, pa.int32()),
            "flag": [i % 3 == 0 for i in rows],
            "real": [i % 7 / 2 for i in rows],
            "text": [f"name-{i}-end" for i in rows],
            "tags": [[f"tag-{i % 5}"] * (i % 4) for i in rows],
        }
    )


def new_pages(before, after):
    """By column, how many data pages the first file does not have."""
    (old,), (new,) = row_groups(before), row_groups(after)
    return {
        chunk.column.path.split(".")[0]: len(
            {page.stored for page in chunk.pages} - {page.stored for page in source.pages}
        )
        for source, chunk in zip(old, new, strict=True)
    }


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"write_page_index": True, "data_page_version": "2.0", "compression": "zstd"},
        {"write_page_index": True, "dictionary_pagesize_limit": 1000, "compression": "gzip"},
        {"write_statistics": False, "use_dictionary": False, "compression": "lz4"},
        {"use_dictionary": False, "column_encoding": {"id": WHOLE[1], "text": TEXT[2]}},
    ],
    ids=str,
)
def test_only_the_pages_of_an_edited_row_are_encoded(shell, tmp_path, options):
    table = Table(shell, tmp_path / "t", people(), max_rows_per_page=40, **options)
    first = table.file
    table.execute("UPDATE $t SET text = 'new' WHERE id = 50")
    second = table.file
    assert new_pages(first, second).items() >= {"id": 0, "flag": 0, "real": 0, "tags": 0}.items()
    table.execute("DELETE FROM $t WHERE id = 61")
    # The dictionary's last entry moves to the place of the removed one, which changes its page too.
    assert max(new_pages(first, table.file).values()) <= 2
    assert all(len(chunk.pages) == 10 for chunk in row_groups(table.file)[0])
    check_file(table.file, table.first)
    stored = every_byte(table.file)
    assert b"name-50-end" not in stored
    assert b"name-61-end" not in stored


def test_a_column_stored_as_required_stays_so_until_it_is_set(shell, tmp_path):
    rows = people()
    rows = rows.cast(pa.schema(field.with_nullable(False) for field in rows.schema))
    table = Table(shell, tmp_path / "t", rows, max_rows_per_page=40, use_dictionary=False)
    table.execute("DELETE FROM $t WHERE id = 0")
    # The new page of flags happens to have the bytes of another.
    assert new_pages(table.first, table.file) == dict.fromkeys(rows.column_names, 1) | {"flag": 0}
    table.execute("UPDATE $t SET tags = NULL, text = NULL WHERE id = 1")
    found = pq.read_table(table.file)
    assert [field.name for field in found.schema if field.nullable] == ["text", "tags"]
    assert found.to_pylist()[0] == rows.to_pylist()[1] | {"text": None, "tags": None}
    check_file(table.file, table.first)


def test_an_entry_that_no_page_used_goes_with_the_value(shell, tmp_path):
    text = pa.DictionaryArray.from_arrays([0, 1, 0, 3], ["kept", "secret", "unused", "last"])
    rows = pa.table({"id": pa.array(range(4), pa.int32()), "text": text})
    table = Table(shell, tmp_path / "t", rows, store_schema=False)
    table.execute("DELETE FROM $t WHERE id = 1")
    assert sorted(row_groups(table.file)[0][1].dictionary_values()) == [b"kept", b"last"]
    assert pq.read_table(table.file)["text"].to_pylist() == ["kept", "kept", "last"]


def test_updates_do_not_make_a_page_or_a_dictionary_huge(shell, tmp_path):
    for name, use_dictionary in (("plain", False), ("indexed", True)):
        table = Table(shell, tmp_path / name, people(), use_dictionary=use_dictionary)
        table.execute("UPDATE $t SET text = repeat(text, 20000) WHERE id < 40")
        pages = row_groups(table.file)[0][3].all_pages
        assert max(page.header[2] for page in pages) < 4 * 2**20
        assert pq.read_table(table.file)["text"][39].as_py() == "name-39-end" * 20000


def test_a_damaged_page_is_reported_and_a_damaged_index_is_not_believed(shell, sandur, tmp_path):
    options = {"write_page_index": True, "write_page_checksum": True, "compression": "none"}
    table = Table(
        shell, tmp_path / "t", people(), max_rows_per_page=20, use_dictionary=False, **options
    )
    sound = table.file.read_bytes()
    table.file.write_bytes(sound.replace(b"name-25-end", b"name-XX-end"))
    with pytest.raises(SandurError, match=r"first\.parquet") as refusal:
        sandur.execute(f"DELETE FROM {table.name} WHERE id = 26")
    assert refusal.value.code == "CORRUPT_FILE"

    # The text's second page is said to start at row 21. Thrift doubles these numbers.
    start = -1
    for _ in range(4):
        start = sound.index(bytes([0x16, 2 * 20, 0, 0x16]), start + 1)
    table.file.write_bytes(sound[: start + 1] + bytes([2 * 21]) + sound[start + 2 :])
    assert row_groups(table.file)[0][3].offset_index[1][1][3] == 21
    sandur.execute(f"UPDATE {table.name} SET text = 'new' WHERE id = 26")
    assert pq.read_table(table.file)["text"].to_pylist()[25:28] == [
        "name-25-end",
        "new",
        "name-27-end",
    ]
    check_file(table.file, table.first)
