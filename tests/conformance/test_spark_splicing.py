"""Spark writes a row group of many pages, Sandur changes a few, and every reader reads the result."""

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tools.harness.parquet_pages import check_file, every_byte, row_groups
from tools.harness.readers import delta_query, iceberg_catalog
from tools.harness.rows import assert_same_rows
from tools.harness.spark import ICEBERG_CATALOG

# `city` fits a dictionary, `late` outgrows one part-way, and `email` never has one.
ROWS = """SELECT id,
    CASE WHEN id IN (250, 1250) THEN concat('secret-', id) WHEN id % 11 > 0
      THEN concat('city-', id % 13) END AS city,
    concat('late-', IF(id < 1000, id % 3, id)) AS late,
    concat('user-', id * 7919 % 2003, '@example.com') AS email,
    IF(id BETWEEN 500 AND 799, NULL, CAST(id % 50 AS INT)) AS sparse,
    id % 3 = 0 AS flag,
    CAST(id % 20 AS DOUBLE) / 4 AS ratio,
    CAST(id - 1000 AS DECIMAL(25, 2)) AS amount,
    array_repeat(concat('tag-', id % 5), CAST(id % 4 AS INT)) AS tags,
    named_struct('n', id % 9, 'm', map('k', id)) AS nested
  FROM range(0, 2000, 1, 1)"""
FLAT = "id, city, late, email, sparse, flag, ratio, amount"
UPDATES = {
    250: {"city": "Tórshavn", "email": "new@example.com"},
    640: {"sparse": 77, "tags": ["x", "y", "z"], "flag": True},
    900: {"late": "a-first", "ratio": -1.5, "city": None},
    1800: {"late": "z-last", "sparse": -5},
}
DELETED = [0, 1250, 1999, *range(295, 405)]
FILTERS = [
    *(("city", "=", value) for value in ("Tórshavn", "secret-250", "secret-1250", "city-12")),
    *(("late", "=", value) for value in ("a-first", "z-last", "late-1", "late-1251")),
    *(("email", "=", value) for value in ("new@example.com", "user-1@example.com")),
    *(("id", "=", value) for value in (0, 294, 300, 405, 1251, 1998)),
    ("id", ">", 1890),
    ("sparse", ">", 48),
    ("sparse", "<", 0),
    ("ratio", "<", 0),
]
ICEBERG_LAYOUT = """TBLPROPERTIES ('write.parquet.page-row-limit' = '100',
    'write.parquet.dict-size-bytes' = '1000', 'write.parquet.bloom-filter-max-bytes' = '4096',
    'write.parquet.bloom-filter-enabled.column.email' = 'true')"""
DELTA_LAYOUT = {
    "parquet.block.row.count.limit": "1000000",
    "parquet.page.row.count.limit": "100",
    "parquet.dictionary.page.size": "1000",
    "parquet.bloom.filter.enabled#email": "true",
    "parquet.bloom.filter.expected.ndv#email": "2000",
}


@pytest.fixture
def configure(spark):
    """Changes Spark's settings until the test ends."""
    conf, before = spark.session.conf, {}

    def change(settings):
        for key, value in settings.items():
            before.setdefault(key, conf.get(key, None))
            conf.set(key, value)

    yield change
    for key, value in before.items():
        conf.unset(key) if value is None else conf.set(key, value)


def literal(value):
    if isinstance(value, list):
        return f"array({', '.join(map(literal, value))})"
    return "NULL" if value is None else repr(value)


def edit(sandur, table, rows):
    """Gives the rows that should be left."""
    statements = [
        f"UPDATE {table} SET {', '.join(f'{name} = {literal(v)}' for name, v in changes.items())}"
        f" WHERE id = {key}"
        for key, changes in UPDATES.items()
    ]
    statements.append(f"DELETE FROM {table} WHERE id IN ({', '.join(map(str, DELETED))})")
    sandur.execute(";".join(statements))
    kept = [
        row | UPDATES.get(row["id"], {}) for row in rows.to_pylist() if row["id"] not in DELETED
    ]
    return pa.Table.from_pylist(kept, rows.schema)


def filtered(source):
    """The flat columns of the rows that pass each filter."""
    return " UNION ALL ".join(
        f"SELECT {n} AS n, {FLAT} FROM {source} WHERE {name} {op} {value!r}"
        for n, (name, op, value) in enumerate(FILTERS)
    )


@pytest.mark.parametrize("layout", ["iceberg", "delta-v1", "delta-v2"])
def test_every_reader_accepts_spliced_pages(sandur, spark, configure, layout):
    name = f"pages_{layout.replace('-', '_')}"
    location = sandur.warehouse / "default" / name
    if layout == "iceberg":
        table, in_spark = name, f"{ICEBERG_CATALOG}.default.{name}"
        spark.execute(f"CREATE TABLE {in_spark} USING iceberg {ICEBERG_LAYOUT} AS {ROWS}")
    else:
        table = in_spark = f"delta.`{location}`"
        configure(DELTA_LAYOUT | {"parquet.writer.version": layout[-2:]})
        spark.execute(f"CREATE TABLE {in_spark} USING delta AS {ROWS}")
    (source,) = location.rglob("[!.]*.parquet")
    expected = edit(sandur, table, pq.read_table(source))
    file = max(location.rglob("[!.]*.parquet"), key=lambda path: path.stat().st_mtime_ns)

    (old,), (new,) = row_groups(source), row_groups(file)
    for before, after in zip(old, new, strict=True):
        old_pages = {page.stored for page in before.pages}
        # Only `city` loses entries, whose places are taken by others that most pages use.
        copied = sum(page.stored in old_pages for page in after.pages)
        assert copied >= 10 or after.column.path == "city", after.column.path
        assert (len(after.pages), bool(after.column_index)) == (19, True)
    assert len({page.encoding for page in new[2].pages}) == 2
    check_file(file, source)
    assert b"secret-" in every_byte(source)
    assert b"secret-" not in every_byte(file)

    duck = duckdb.connect()
    duck.register("expected", expected)
    passing = duck.sql(filtered("expected")).to_arrow_table()
    for vectorised in ("true", "false"):
        keys = "spark.sql.parquet.enableVectorizedReader", "spark.sql.iceberg.vectorization.enabled"
        configure(dict.fromkeys(keys, vectorised))
        assert_same_rows(spark.arrow(f"SELECT * FROM {in_spark}"), expected)
        assert_same_rows(spark.arrow(filtered(in_spark)), passing)
    assert_same_rows(sandur.arrow(filtered(table)), passing)
    assert_same_rows(duck.sql(f"FROM '{file}'").to_arrow_table(), expected)
    assert_same_rows(duck.sql(filtered(f"'{file}'")).to_arrow_table(), passing)
    assert_same_rows(pq.read_table(file, page_checksum_verification=True), expected)
    if layout == "iceberg":
        loaded = iceberg_catalog(sandur.warehouse, ICEBERG_CATALOG).load_table(f"default.{name}")
        assert_same_rows(loaded.scan().to_arrow(), expected)
    else:
        assert_same_rows(delta_query(location), expected)
        assert_same_rows(delta_query(location, filtered("t")), passing)
    for column, op, value in FILTERS:
        wanted = expected.filter(pq.filters_to_expression([(column, op, value)]))
        assert_same_rows(pq.read_table(file, filters=[(column, op, value)]), wanted)
        if layout == "iceberg":
            assert_same_rows(loaded.scan(f"{column} {op} {value!r}").to_arrow(), wanted)

    removed = f"user-{250 * 7919 % 2003}@example.com"
    probe = "SELECT bloom_filter_excludes FROM parquet_bloom_probe(?, 'email', ?)"
    for path, email, excluded in (
        (source, removed, False),
        (file, removed, True),
        (file, "new@example.com", False),
    ):
        assert duck.execute(probe, [str(path), email]).fetchall() == [(excluded,)]
