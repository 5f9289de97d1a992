"""What statements do to a table's files, and what damaged files do to statements."""

import json
import re
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from folders import contents

from tools.harness.cli import SandurError

QUERY = "SELECT * FROM t ORDER BY id"
ROWS = [{"id": 1, "v": "a"}, {"id": 2, "v": "b"}]


@pytest.fixture
def folder(sandur, table_format):
    """The folder of the table `t`, which holds ROWS."""
    sandur.execute(
        f"CREATE TABLE t (id INT NOT NULL, v STRING) USING {table_format};"
        "INSERT INTO t VALUES (1, 'a'), (2, 'b')"
    )
    return sandur.warehouse / "default/t"


def refused(sandur, statement, code, text):
    with pytest.raises(SandurError, match=re.escape(text)) as caught:
        sandur.execute(statement)
    assert caught.value.code == code


def newest_metadata(folder):
    return max([*folder.glob("metadata/*.metadata.json"), *folder.glob("_delta_log/*.json")])


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize("statement", [QUERY, "UPDATE t SET v = 'z'", "DELETE FROM t WHERE id = 1"])
def test_a_missing_or_truncated_data_file(sandur, folder, statement):
    (data,) = folder.rglob("*.parquet")
    cut(data)
    before = contents(folder)
    refused(sandur, statement, "CORRUPT_FILE", data.name)
    assert contents(folder) == before
    data.unlink()
    refused(sandur, statement, "PATH_NOT_FOUND", data.name)


def test_truncated_metadata(sandur, folder):
    metadata = newest_metadata(folder)
    cut(metadata)
    for statement in (QUERY, "INSERT INTO t VALUES (3, 'c')"):
        refused(sandur, statement, "CORRUPT_METADATA", metadata.name)


@pytest.mark.parametrize("table_format", ["iceberg"])
@pytest.mark.parametrize("pattern", ["snap-*.avro", "*-m*.avro"])
def test_a_truncated_manifest(sandur, folder, pattern):
    (manifest,) = folder.glob(f"metadata/{pattern}")
    cut(manifest)
    refused(sandur, QUERY, "CORRUPT_FILE", manifest.name)


@pytest.mark.parametrize("table_format", ["iceberg"])
def test_an_unknown_format_version(sandur, folder):
    metadata = newest_metadata(folder)
    metadata.write_text(json.dumps(json.loads(metadata.read_text()) | {"format-version": 99}))
    refused(sandur, QUERY, "UNSUPPORTED_TABLE_FEATURE", "99")


@pytest.mark.parametrize("table_format", ["delta"])
def test_an_unknown_table_feature(sandur, folder):
    def commit(version, **protocol):
        features = {"minWriterVersion": 7, "writerFeatures": ["invariants", "teleport"]}
        action = json.dumps({"protocol": features | protocol})
        (folder / f"_delta_log/{version:020}.json").write_text(action + "\n")

    commit(2, minReaderVersion=1)
    assert sandur.records(QUERY) == ROWS
    before = contents(folder)
    refused(sandur, "INSERT INTO t VALUES (3, 'c')", "UNSUPPORTED_TABLE_FEATURE", "teleport")
    assert contents(folder) == before
    commit(3, minReaderVersion=3, readerFeatures=["teleport"])
    refused(sandur, QUERY, "UNSUPPORTED_TABLE_FEATURE", "teleport")


def test_the_checkpoint_pointer_is_only_a_hint(sandur):
    sandur.execute(
        "CREATE TABLE t (id INT) USING delta TBLPROPERTIES ('delta.checkpointInterval' = '2');"
        "INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)"
    )
    pointer = sandur.warehouse / "default/t/_delta_log/_last_checkpoint"
    stale = pointer.read_bytes()
    sandur.execute("INSERT INTO t VALUES (3); INSERT INTO t VALUES (4)")
    for damage in (lambda: pointer.write_bytes(stale), lambda: cut(pointer), pointer.unlink):
        damage()
        assert [row["id"] for row in sandur.records(QUERY)] == [1, 2, 3, 4]


def test_metadata_answers_without_the_data(sandur, folder):
    (data,) = folder.rglob("*.parquet")
    data.unlink()
    sandur.execute("ALTER TABLE t ADD COLUMN w INT FIRST; ALTER TABLE t ALTER id DROP NOT NULL")
    assert sandur.records("SELECT count(*) AS n FROM t") == [{"n": 2}]
    assert sandur.records("SELECT * FROM t WHERE id > 2") == []
    sandur.execute("DELETE FROM t WHERE id < 3")
    assert sandur.records(QUERY) == []


def test_purge_deletes_only_what_the_table_reaches(sandur, folder):
    sandur.execute("UPDATE t SET v = 'z' WHERE id = 1")
    (folder / "mine.parquet").write_text("not the table's")
    sandur.execute("DROP TABLE t PURGE")
    assert list(contents(folder)) == [folder / "mine.parquet"]


def test_a_rewritten_file_has_no_trace_of_the_old_value(sandur, table_format):
    codec = {
        "iceberg": "write.parquet.compression-codec",
        "delta": "delta.parquet.compression.codec",
    }
    sandur.execute(
        f"CREATE TABLE t USING {table_format} TBLPROPERTIES ('{codec[table_format]}' = 'uncompressed')"
        "AS SELECT id, CASE id WHEN 1 THEN 'zz-secret' WHEN 2 THEN 'aa-secret' ELSE 'plain' END AS v "
        "FROM range(100)"
    )
    for statement, gone in [
        ("UPDATE t SET v = 'plain' WHERE id = 1", b"zz-secret"),
        ("DELETE FROM t WHERE id = 2", b"aa-secret"),
    ]:
        before = contents(sandur.warehouse)
        assert any(gone in data for path, data in before.items() if path.suffix == ".parquet")
        sandur.execute(statement)
        (new,) = set(sandur.warehouse.rglob("*.parquet")) - set(before)
        assert gone not in new.read_bytes()


def test_iceberg_properties_shape_new_files(sandur):
    sandur.execute(
        """CREATE TABLE t (id BIGINT, v STRING) USING iceberg;
        ALTER TABLE t SET TBLPROPERTIES ('write.parquet.compression-codec' = 'gzip',
          'write.target-file-size-bytes' = '500000', 'write.parquet.row-group-size-bytes' = '100000');
        INSERT INTO t SELECT id, concat('v', id * 7919 % 1000003) FROM range(400000)"""
    )
    files = [pq.read_metadata(path) for path in sandur.warehouse.rglob("*.parquet")]
    assert len(files) > 2
    assert max(file.num_row_groups for file in files) > 1
    assert {file.row_group(0).column(1).compression for file in files} == {"GZIP"}


def test_delta_files_keep_physical_names_until_mapping_is_off(sandur):
    def new_files(script):
        before = set(sandur.warehouse.rglob("*.parquet"))
        sandur.execute(script)
        return [
            pq.read_schema(path).names for path in set(sandur.warehouse.rglob("*.parquet")) - before
        ]

    mode = "ALTER TABLE t SET TBLPROPERTIES ('delta.columnMapping.mode' = '{}');"
    assert new_files("CREATE TABLE t USING delta AS SELECT 1 AS a, 2 AS gone") == [["a", "gone"]]
    alter = (
        mode.format("name") + "ALTER TABLE t RENAME COLUMN a TO b; ALTER TABLE t DROP COLUMN gone"
    )
    assert new_files(alter) == []
    assert new_files("INSERT INTO t VALUES (3)") == [["a"]]
    assert new_files(mode.format("none")) == [["b"], ["b"]]


def test_show_create_table_recreates_the_table(sandur, table_format):
    layout = {
        "iceberg": "PARTITIONED BY (p, bucket(4, id), days(ts)) TBLPROPERTIES ('it\\'s' = 'a\\\\b')",
        "delta": "PARTITIONED BY (p) TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'k' = 'v')",
    }
    sandur.execute(
        f"""CREATE TABLE t (id BIGINT NOT NULL COMMENT 'it\\'s; \\n雪', `a ``b` VARCHAR(5), p STRING,
          s STRUCT<x: INT NOT NULL COMMENT 'x', m: MAP<STRING, ARRAY<DATE>>>, ts TIMESTAMP)
        USING {table_format} COMMENT 'about' {layout[table_format]}"""
    )
    if table_format == "iceberg":
        sandur.execute(
            "ALTER TABLE t WRITE ORDERED BY ts DESC; ALTER TABLE t SET IDENTIFIER FIELDS id"
        )
    views = "DESCRIBE t; SHOW TBLPROPERTIES t; SHOW CREATE TABLE t"
    before = sandur.records(views)
    sandur.execute("DROP TABLE t PURGE")
    sandur.execute(before[-1]["createtab_stmt"])
    assert sandur.records(views) == before


@pytest.mark.parametrize("source", ["parquet", "csv", "json"])
def test_loading_from_files(sandur, tmp_path, table_format, source):
    path = tmp_path / f"rows.{source}"
    if source == "parquet":
        pq.write_table(pa.Table.from_pylist(ROWS), path)
    else:
        path.write_text("id,v\n1,a\n2,b\n" if source == "csv" else "\n".join(map(json.dumps, ROWS)))
    sandur.execute(
        f"""CREATE TABLE source USING {source} LOCATION '{path}';
        CREATE TABLE t USING {table_format} AS SELECT * FROM source WHERE id = 1;
        INSERT INTO t SELECT * FROM {source}.`{path}` WHERE id = 2"""
    )
    assert sandur.records(QUERY) == ROWS
    refused(sandur, "DELETE FROM source", "UNSUPPORTED_FEATURE", "can only be read")
    sandur.execute("DROP TABLE source PURGE")
    assert path.exists()
    refused(sandur, f"SELECT * FROM {source}.`{path}.gone`", "PATH_NOT_FOUND", ".gone")


def test_writers_side_by_side_lose_no_rows(sandur, folder):
    def start(writer):
        script = "".join(f"INSERT INTO t VALUES ({writer}{n}, 'w');" for n in range(8))
        return subprocess.Popen([*sandur.command, "-e", script], stderr=subprocess.DEVNULL)

    assert [process.wait() for process in [start(writer) for writer in (1, 2, 3)]] == [0, 0, 0]
    assert sandur.records("SELECT count(DISTINCT id) AS d, count(*) AS n FROM t") == [
        {"d": 26, "n": 26}
    ]
