"""A CHAR that another writer left unpadded reads, prunes and changes as the padded value does."""

import json
import operator

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tools.harness.cli import Sandur, Shell

STORED = ["a", "a ", "a  ", "ab", "abc", "", "a\t", "é", "b", None]
OPERATORS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@pytest.fixture
def lake(tmp_path):
    """A file for each value, so that statistics decide whatever they can."""
    folder = tmp_path / "default" / "t"
    with Shell(Sandur(tmp_path), "jsonl") as shell:
        shell.execute("CREATE TABLE t (id BIGINT, c CHAR(3)) USING delta")
        actions = []
        for number, text in enumerate(STORED):
            file = folder / f"{number}.parquet"
            pq.write_table(pa.table({"id": [number], "c": pa.array([text], pa.string())}), file)
            bounds = {} if text is None else {"c": text}
            stats = {"numRecords": 1, "minValues": bounds, "maxValues": bounds}
            stats["nullCount"] = {"c": int(text is None)}
            add = {"path": file.name, "size": file.stat().st_size, "stats": json.dumps(stats)}
            actions.append(add | {"partitionValues": {}, "modificationTime": 0, "dataChange": True})
        log = "\n".join(json.dumps({"add": add}) for add in actions)
        (folder / f"_delta_log/{1:020}.json").write_text(log)
        yield lambda sql: list(map(json.loads, shell.execute(sql).output.splitlines()))


def ids(lake, condition="true"):
    return [row["id"] for row in lake(f"SELECT id FROM t WHERE {condition} ORDER BY id")]


def test_every_comparison_sees_the_padding(lake):
    assert [row["c"] for row in lake("SELECT c FROM t ORDER BY id")] == [
        text if text is None else text.ljust(3) for text in STORED
    ]
    for symbol, holds in OPERATORS.items():
        for literal in ["a", "ab", "abc", "", "a\t", "é", "a    "]:
            width = max(3, len(literal))
            expected = [
                number
                for number, text in enumerate(STORED)
                if text is not None and holds(text.ljust(width), literal.ljust(width))
            ]
            condition = f"c {symbol} '{literal}'"
            assert ids(lake, condition) == expected, condition
            assert lake(f"SELECT count(*) n FROM t WHERE {condition}") == [{"n": len(expected)}]
    assert ids(lake, "c LIKE 'a %'") == [0, 1, 2]


def test_an_equality_still_prunes(lake):
    assert "files: 3 read, 7 pruned" in str(lake("EXPLAIN SELECT * FROM t WHERE c = 'a'"))


def test_a_delete_keeps_every_spelling(lake):
    lake("DELETE FROM t WHERE c <> 'a'")
    assert ids(lake) == [0, 1, 2, 9]


def test_compaction_stores_what_was_stored(lake):
    lake("OPTIMIZE t")
    (file,) = lake("SELECT DISTINCT _file FROM t")
    assert pq.read_table(file["_file"]).sort_by("id")["c"].to_pylist() == STORED
