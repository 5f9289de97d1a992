"""Spark and DuckDB find every key through our bloom filters, and we find every key through theirs.

Each row has a row group of its own, so a wrong hash of any value loses that row.
"""

import duckdb
import pyarrow.parquet as pq

# By column: its type, and its values as text.
COLUMNS = {
    "i": ("INT", ["0", "-1", "2147483647", "7"]),
    "l": ("BIGINT", ["0", "-9223372036854775807", "9007199254740993", "7"]),
    "f": ("FLOAT", ["-0.0", "0.0", "0.1", "NaN"]),
    "d": ("DOUBLE", ["-0.0", "0.0", "0.1", "NaN"]),
    "small": ("DECIMAL(5,2)", ["-99.99", "0.00", "1.28", "-0.01"]),
    "medium": ("DECIMAL(18,0)", ["987654321987654321", "-1", "0", "128"]),
    "large": ("DECIMAL(25,3)", ["-1.001", "0.000", "9" * 22, "0.128"]),
    "s": ("STRING", ["", "Åsa ", "😀" * 40, "x" * 300]),
    "bin": ("BINARY", ["", "a", "ab", "b" * 33]),
    "day": ("DATE", ["1969-12-31", "1970-01-01", "1500-03-01", "9999-12-31"]),
    "ts": ("TIMESTAMP", ["1969-12-31 23:59:59.999999", "1970-01-01", "2024-02-29", "1901-01-01"]),
    "ntz": ("TIMESTAMP_NTZ", ["1969-12-31 23:59:59.5", "1970-01-01", "2024-02-29", "1901-01-01"]),
}
IDS = range(4)
DUCKDB_TYPES = {"TIMESTAMP": "TIMESTAMPTZ", "TIMESTAMP_NTZ": "TIMESTAMP"}
PROPERTIES = ", ".join(
    [
        *(f"'write.parquet.bloom-filter-enabled.column.{name}' = 'true'" for name in COLUMNS),
        "'write.parquet.bloom-filter-max-bytes' = '1024'",
    ]
)


def constant(name, row, types=None):
    kind, texts = COLUMNS[name]
    return f"CAST('{texts[row]}' AS {(types or {}).get(kind, kind)})"


def select(row, types=None):
    values = ", ".join(f"{constant(name, row, types)} AS {name}" for name in COLUMNS)
    return f"SELECT {row} AS id, {values}"


ROWS = " UNION ALL ".join(map(select, IDS))


def ids_equal_to(name, row):
    return [0, 1] if name in ("f", "d") and row < 2 else [row]


def filtered_columns(folder):
    """Those that have a filter in every row group."""
    names = set(COLUMNS)
    for footer in map(pq.read_metadata, folder.rglob("*.parquet")):
        for group in map(footer.row_group, range(footer.num_row_groups)):
            chunks = map(group.column, range(group.num_columns))
            names &= {chunk.path_in_schema for chunk in chunks if chunk.bloom_filter_offset}
    return names


def assert_we_find_every_key(sandur, table):
    probes = [(name, row) for name in COLUMNS for row in IDS]
    found = sandur.records(
        ";".join(
            f"SELECT DISTINCT '{name}' AS name, {row} AS row, id FROM {table} "
            f"WHERE {name} = {constant(name, row)} ORDER BY id"
            for name, row in probes
        )
    )
    expected = [(name, row, n) for name, row in probes for n in ids_equal_to(name, row)]
    assert [tuple(record.values()) for record in found] == expected


def test_spark_and_duckdb_find_every_key_in_our_files(twins, sandur, spark):
    table = twins("iceberg").ours
    sandur.execute(
        f"CREATE TABLE {table.in_sandur} USING iceberg TBLPROPERTIES ({PROPERTIES}, "
        f"'write.parquet.row-group-limit' = '1') AS {ROWS}"
    )
    assert filtered_columns(table.location) == set(COLUMNS)
    [file] = table.location.rglob("*.parquet")

    # Iceberg's reader and Spark's own each probe in their own way. A row is left only if every
    # column's filter admits it. Iceberg's bounds already tell the two zeros apart.
    def conditions(row):
        return " AND ".join(f"{name} = {constant(name, row)}" for name in COLUMNS)

    for source in (table.in_spark, f"parquet.`{file}`"):
        query = " UNION ALL ".join(f"SELECT id FROM {source} WHERE {conditions(n)}" for n in IDS)
        assert sorted(spark.arrow(query)["id"].to_pylist()) == list(IDS), source

    with duckdb.connect() as database:
        database.execute("SET TimeZone = 'UTC'")
        for name in COLUMNS:
            for row in IDS:
                key = constant(name, row, DUCKDB_TYPES)
                found = database.sql(f"SELECT id FROM '{file}' WHERE {name} = {key} ORDER BY id")
                assert [n for (n,) in found.fetchall()] == ids_equal_to(name, row), key
        for name, key, excluded in [
            ("i", "7", [True, True, True, False]),
            ("d", "0.0::DOUBLE", [False, False, True, True]),
            ("d", "'-0.0'::DOUBLE", [False, False, True, True]),
        ]:
            probe = (
                f"SELECT bloom_filter_excludes FROM parquet_bloom_probe('{file}', '{name}', {key})"
            )
            assert [answer for (answer,) in database.sql(probe).fetchall()] == excluded
    assert_we_find_every_key(sandur, table.in_sandur)


def test_we_find_every_key_in_sparks_iceberg_files(twins, sandur, spark):
    table = twins("iceberg").ours
    spark.execute(
        f"CREATE TABLE {table.in_spark} USING iceberg TBLPROPERTIES ({PROPERTIES}) AS {ROWS}"
    )
    assert filtered_columns(table.location) == set(COLUMNS)
    assert_we_find_every_key(sandur, table.in_sandur)
    sandur.execute(
        f"""ALTER TABLE {table.in_sandur} ALTER COLUMN i TYPE BIGINT;
        ALTER TABLE {table.in_sandur} ALTER COLUMN f TYPE DOUBLE;
        ALTER TABLE {table.in_sandur} ALTER COLUMN small TYPE DECIMAL(30,2)"""
    )
    assert_we_find_every_key(sandur, table.in_sandur)


def test_we_find_every_key_in_sparks_legacy_files(sandur, spark, tmp_path):
    """With INT96 timestamps, and dates in the Julian calendar."""
    options = {
        "parquet.bloom.filter.enabled": "true",
        "parquet.bloom.filter.max.bytes": "1024",
        "parquet.enable.dictionary": "false",
    }
    rebase = "spark.sql.parquet.datetimeRebaseModeInWrite"
    spark.session.conf.set(rebase, "LEGACY")
    try:
        spark.session.sql(ROWS).write.options(**options).parquet(str(tmp_path / "rows"))
    finally:
        spark.session.conf.unset(rebase)
    assert filtered_columns(tmp_path) == set(COLUMNS)
    assert_we_find_every_key(sandur, f"parquet.`{tmp_path}/rows`")


def test_we_find_every_key_in_duckdbs_files(sandur, tmp_path):
    with duckdb.connect() as database:
        database.execute("SET TimeZone = 'UTC'")
        for row in IDS:
            # It writes a filter only beside a dictionary.
            repeated = f"{select(row, DUCKDB_TYPES)} FROM range(100)"
            database.execute(f"COPY ({repeated}) TO '{tmp_path}/{row}.parquet'")
    assert filtered_columns(tmp_path) >= set(COLUMNS) - {"large"}
    assert_we_find_every_key(sandur, f"parquet.`{tmp_path}`")
