"""--format and --output."""

import datetime
import json
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

VALUES = r"""SELECT 1 AS n, 1.50 AS d, double('NaN') AS f, 'a,"b"\n\u001b' AS s, '' AS e,
  CAST(NULL AS STRING) AS z, X'00FF' AS b, DATE '2020-02-29' AS day,
  named_struct('l', array(1, NULL), 'm', map(1, true)) AS o"""
FAILS_LATE = "SELECT 1 DIV (id - 300000) AS q FROM range(400000)"


def test_table(cli):
    query = r"SELECT * FROM VALUES (1, '雪だるま', array('a', NULL)), (NULL, 'x\ny', NULL) AS t(n, s, l)"
    assert cli("-e", query).stdout.splitlines() == [
        "+----+--------+---------+",
        "|n   |s       |l        |",
        "+----+--------+---------+",
        "|1   |雪だるま|[a, null]|",
        "|NULL|x\\ny    |NULL     |",
        "+----+--------+---------+",
    ]
    assert cli("-e", "SELECT 1 AS n WHERE false").stdout == "+---+\n|n  |\n+---+\n+---+\n"
    assert "\x1b" not in cli("-e", VALUES).stdout
    assert f"|{'x' * 5000}|" in cli("-e", "SELECT repeat('x', 5000)").stdout


def test_a_long_table_stays_aligned(cli):
    lines = cli("-e", "SELECT id * id AS n FROM range(500000) ORDER BY id").stdout.splitlines()
    rows = [int(line[1:-1]) for line in lines if line[1].isdigit()]
    assert rows == [n * n for n in range(500000)]
    width = 0
    for line in lines:
        width = len(line) if line.startswith("+") else width
        assert len(line) == width


def test_csv(cli):
    assert cli("--format", "csv", "-e", VALUES).stdout == (
        "n,d,f,s,e,z,b,day,o\n"
        '1,1.50,NaN,"a,""b""\n\x1b","",,AP8=,2020-02-29,"{""l"":[1,null],""m"":{""1"":true}}"\n'
    )


def test_jsonl(cli):
    (line,) = cli("--format", "jsonl", "-e", VALUES).stdout.splitlines()
    assert json.loads(line, parse_float=str) == {
        "n": 1,
        "d": "1.50",
        "f": "NaN",
        "s": 'a,"b"\n\x1b',
        "e": "",
        "z": None,
        "b": "AP8=",
        "day": "2020-02-29",
        "o": {"l": [1, None], "m": {"1": True}},
    }


def test_parquet_holds_the_last_query(cli, tmp_path):
    script = f"SELECT * FROM range(100000); {VALUES}; CREATE NAMESPACE n"
    assert cli("--format", "parquet", "--output", "out.parquet", "-e", script).stdout == ""
    (row,) = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert (row["d"], row["b"], row["day"]) == (
        Decimal("1.50"),
        b"\0\xff",
        datetime.date(2020, 2, 29),
    )
    assert row["o"] == {"l": [1, None], "m": [(1, True)]}


def test_text_output_holds_every_query(cli, tmp_path):
    (tmp_path / "link").symlink_to("out")
    (tmp_path / "out").write_text("a longer, older result")
    (tmp_path / "out").chmod(0o600)
    cli("--format", "csv", "--output", "link", "-e", "SELECT 1 AS a; SELECT 2 AS b")
    assert (tmp_path / "out").read_text() == "a\n1\nb\n2\n"
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("output_format", ["table", "csv", "jsonl", "parquet"])
def test_a_failed_query_leaves_the_output_as_it_was(cli, tmp_path, output_format):
    (tmp_path / "old").write_text("kept")
    for name in ("old", "new"):
        done = cli("--format", output_format, "--output", name, "-e", FAILS_LATE, status=1)
        assert "[DIVIDE_BY_ZERO]" in done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "kept"}


def test_an_unwritable_output_fails_before_any_statement(cli, tmp_path):
    done = cli("--output", "missing/out", "-e", "CREATE NAMESPACE n", status=1)
    assert "[PATH_NOT_FOUND] cannot write missing/out" in done.stderr
    assert not any(tmp_path.iterdir())
