"""What compaction does to the bytes of files, and beside other writers."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ledger
import pyarrow.parquet as pq
import pytest

from tools.harness.cli import Sandur, SandurError, Shell, peak_memory

CHECKSUM = "SELECT count(*), sum(id), count(DISTINCT id), count_if(v = md5(string(id))) FROM t"
TARGET = "spark.databricks.delta.optimize.maxFileSize"
# A writer looks at the size every 100 rows.
TINY_FILES = {
    "iceberg": "'write.target-file-size-bytes' = '1'",
    "delta": "'delta.targetFileSize' = '1'",
}
MERGE_ON_READ = {
    "iceberg": "'format-version' = '3', 'write.delete.mode' = 'merge-on-read'",
    "delta": "'delta.enableDeletionVectors' = 'true', 'delta.enableRowTracking' = 'true'",
}


def create(table_format, *properties, clause=""):
    listed = ", ".join(["'sandur.parquet.row-group-rows' = '1000'", *properties])
    return f"CREATE TABLE t (id BIGINT, v STRING) USING {table_format} {clause} TBLPROPERTIES ({listed});"


def insert(first, count):
    return f"INSERT INTO t SELECT id, md5(string(id)) FROM range({first}, {first + count});"


def live_files(sandur):
    rows = sandur.records("SELECT _file, min(id) AS first FROM t GROUP BY _file ORDER BY first")
    return [Path(row["_file"]) for row in rows]


def row_group_sizes(path):
    metadata = pq.read_metadata(path)
    return [metadata.row_group(i).num_rows for i in range(metadata.num_row_groups)]


def chunks(path):
    """The bytes of the column `v` in each row group."""
    metadata, contents = pq.read_metadata(path), path.read_bytes()
    for group in range(metadata.num_row_groups):
        chunk = metadata.row_group(group).column(1)
        start = chunk.dictionary_page_offset or chunk.data_page_offset
        yield contents[start : start + chunk.total_compressed_size]


def removed_by(sandur, statement):
    return sandur.records(statement)[-1]["metrics"]["numFilesRemoved"]


def test_tiny_row_groups_become_few_and_keep_their_order(sandur, table_format):
    sandur.execute(create(table_format, TINY_FILES[table_format]) + insert(0, 6700))
    assert removed_by(sandur, f"SET {TARGET} = 1g; OPTIMIZE t") == 67
    [file] = live_files(sandur)
    assert row_group_sizes(file) == [1000] * 6 + [700]
    assert pq.read_table(file)["id"].to_pylist() == list(range(6700))


def test_full_row_groups_without_deletes_are_copied_as_bytes(sandur, table_format):
    sandur.execute(create(table_format, MERGE_ON_READ[table_format]) + insert(0, 3000))
    # Under another codec, no chunk that is encoded afresh could equal an old one.
    codec = {
        "iceberg": "write.parquet.compression-codec",
        "delta": "delta.parquet.compression.codec",
    }
    sandur.execute(
        "DELETE FROM t WHERE id = 1500;"
        + insert(3000, 900)
        + insert(3900, 10)
        + insert(3910, 10)
        + f"ALTER TABLE t SET TBLPROPERTIES ('{codec[table_format]}' = 'gzip')"
    )
    before = sandur.records(CHECKSUM)
    old = [chunk for file in live_files(sandur) for chunk in chunks(file)]
    sandur.execute("OPTIMIZE t")
    [file] = live_files(sandur)
    assert row_group_sizes(file) == [1000, 999, 1000, 900, 20]
    assert [chunk in old for chunk in chunks(file)] == [True, False, True, True, False]
    assert sandur.records(CHECKSUM) == before

    sandur.execute("CALL system.rewrite_data_files('t', options => map('rewrite-all', 'true'))")
    [file] = live_files(sandur)
    assert not any(chunk in old for chunk in chunks(file))


def test_files_reach_the_target_size_and_a_second_run_does_nothing(tmp_path, table_format):
    # With enough threads the partition is shared out, and each share ends in a small file.
    target = 100_000
    sandur = Sandur(tmp_path, {TARGET: str(target), "sandur.threads": "4"})
    sandur.execute(create(table_format) + "".join(insert(i * 1400, 1400) for i in range(22)))
    before = sandur.records(CHECKSUM)
    assert removed_by(sandur, "OPTIMIZE t") == 22
    sizes = sorted(file.stat().st_size for file in live_files(sandur))
    assert 0.75 * target <= sizes[1] <= sizes[-1] <= 1.5 * target
    assert removed_by(sandur, "OPTIMIZE t") == 0
    assert sandur.records(CHECKSUM) == before
    assert len(list(tmp_path.rglob("*-*.parquet"))) == 22 + len(sizes)


def test_a_file_that_is_too_large_is_split(sandur, table_format):
    sandur.execute(create(table_format) + insert(0, 20_000))
    call = "CALL system.rewrite_data_files('t', options => map('target-file-size-bytes', '60000'))"
    before = sandur.records(CHECKSUM)
    assert sandur.records(call)[0]["added_data_files_count"] >= 5
    assert sandur.records(call)[0]["rewritten_data_files_count"] == 0
    assert sandur.records(CHECKSUM) == before


def test_zorder_lets_either_column_skip_files_whatever_its_scale(tmp_path, table_format):
    sandur = Sandur(tmp_path, {TARGET: "40000"})
    sandur.execute(
        f"""CREATE TABLE t USING {table_format} AS SELECT id, md5(string(id)) AS v,
        pow(1.1, id * 7919 % 200) AS x, concat('https://example.org/', id * 104729 % 899 + 100) AS y
        FROM range(50000)"""
    )
    before = sandur.records(CHECKSUM)
    assert removed_by(sandur, "OPTIMIZE t ZORDER BY (x, y)") == 1
    total = len(live_files(sandur))
    assert total >= 16
    for column, value in (("x", "pow(1.1, 30)"), ("y", "'https://example.org/777'")):
        [row] = sandur.records(
            f"""SELECT count(*) AS n FROM (SELECT 1 FROM t GROUP BY _file
            HAVING {value} BETWEEN min({column}) AND max({column}))"""
        )
        assert 0 < row["n"] <= total / 2
    assert sandur.records(CHECKSUM) == before
    assert removed_by(sandur, "OPTIMIZE t ZORDER BY (x, y)") == 0
    assert removed_by(sandur, "OPTIMIZE t ZORDER BY (y, x)") == total


def test_purge_removes_the_bytes_of_dropped_columns_at_any_depth(sandur, table_format):
    mapped = "TBLPROPERTIES ('delta.columnMapping.mode' = 'name')" * (table_format == "delta")
    sandur.execute(
        f"""CREATE TABLE t USING {table_format} {mapped} AS SELECT 1 AS id, 'secret' AS v,
        array(named_struct('a', 1, 'b', 'secret')) AS s"""
    )
    assert removed_by(sandur, "REORG TABLE t APPLY (PURGE)") == 0
    for column, leaves in (("s.element.b", 3), ("v", 2)):
        sandur.execute(f"ALTER TABLE t DROP COLUMN {column}")
        assert removed_by(sandur, "REORG TABLE t APPLY (PURGE)") == 1
        assert pq.read_metadata(live_files(sandur)[0]).num_columns == leaves
        assert removed_by(sandur, "REORG TABLE t APPLY (PURGE)") == 0
    [file] = live_files(sandur)
    assert b"secret" not in file.read_bytes()
    assert sandur.records("SELECT * FROM t") == [{"id": 1, "s": [{"a": 1}]}]


def test_memory_does_not_grow_with_what_the_files_expand_to(sandur):
    sandur.execute(
        "CREATE TABLE t (id BIGINT, v STRING) USING iceberg "
        "TBLPROPERTIES ('write.parquet.row-group-size-bytes' = '8000000');"
        + "INSERT INTO t SELECT id, repeat('x', 100000) FROM range(1000);"
        * 4
    )
    with Shell(Sandur(sandur.warehouse, {"sandur.threads": "2"})) as shell:
        assert "removed 4 files" in shell.execute("OPTIMIZE t").messages[-1]
        # It takes about 200 MB, and the rows are 400.
        assert peak_memory(shell.process.pid) < 300e6


@pytest.mark.parametrize("layout", ["iceberg-vectors", "delta"])
def test_writers_beside_compaction_lose_no_update_and_no_row(sandur, layout):
    sandur.execute(ledger.create("t", layout))
    statements = [
        "OPTIMIZE t",
        "CALL system.rewrite_data_files('t', sort_order => 'id', options => map("
        "'rewrite-all', 'true', 'partial-progress.enabled', 'true'))",
        "REORG TABLE t APPLY (PURGE)",
        "CALL system.rewrite_manifests('t')",
    ]
    done, compacted = threading.Event(), threading.Event()

    def compact():
        while not done.is_set():
            try:
                if "removed" in sandur.run(script=";".join(statements)).stderr:
                    compacted.set()
            except SandurError as error:
                if error.code != "CONCURRENT_MODIFICATION":
                    raise

    def entries(number):
        """The last waits, or quick writers could win every race."""
        *first, last = ledger.entries(number, 5)
        yield from first
        compacted.wait(120)
        yield last

    eager = Sandur(
        sandur.warehouse,
        {
            "spark.databricks.delta.autoCompact.enabled": "true",
            "spark.databricks.delta.autoCompact.minNumFiles": "2",
        },
    )
    with ThreadPoolExecutor(4) as pool:
        compactor = pool.submit(compact)
        writers = [
            pool.submit(ledger.write, writer, "t", entries(number))
            for number, writer in enumerate([sandur, sandur, eager], 1)
        ]
        try:
            committed = [entry for writer in writers for entry in writer.result()]
        finally:
            done.set()
    assert sandur.records("SELECT id, balance FROM t ORDER BY id") == ledger.rows_after(committed)
    compactor.result()
    assert compacted.is_set()
