"""COPY INTO gives the clean file's rows however the file was saved, or says what is unclear."""

import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from folders import contents

from tools.harness.cli import SandurError

COLUMNS = """id INT NOT NULL, zip_code STRING, born DATE, total DECIMAL(8,2),
    state STRING DEFAULT 'new', CONSTRAINT paid CHECK (total IS NULL OR total >= 0)"""
CSV = "id,zip_code,born,total\n1,007,2001-02-03,1234.5\n2,Å;b,,\n"
JSON = '{"id":1,"zip_code":"007","born":"2001-02-03","total":1234.5}\n{"id":2,"zip_code":"Å;b"}\n'
ROWS = [
    {"id": 1, "zip_code": "007", "born": "2001-02-03", "total": 1234.5, "state": "new"},
    {"id": 2, "zip_code": "Å;b", "born": None, "total": None, "state": "new"},
]
SAVED = {
    "clean.csv": CSV.encode(),
    "bom and crlf.csv": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "unicode text.csv": CSV.replace(",", "\t").encode("utf-16"),
    "semicolons.csv": CSV.replace("Å;b", '"Å|b"').replace(",", ";").replace("|", ";").encode(),
    "labels.csv": CSV.replace("id,zip_code,born", " ID ,Zip Code, Born").encode(),
    "blank lines.csv": ("\n" + CSV.replace("\n", "\n\n")).encode(),
    "title.csv": ("Customers, as of May\n\n" + CSV).encode(),
    "padded title.csv": ("Customers,,,\n,,,\n" + CSV + ",,,\n").encode(),
    "reordered.csv": "total,id,born,zip_code\n1234.50,1.0,3 Feb 2001,007\n,2,,Å;b".encode(),
    "spaced.csv": CSV.replace(",", ", ").replace(", ,", ",,").encode(),
    "gzip.csv": gzip.compress(CSV.encode()),
    "clean.json": JSON.encode(),
    "array.json": ("[" + JSON.strip().replace("\n", ",\r\n") + "]").encode("utf-8-sig"),
    "labels.json": JSON.replace("zip_code", "Zip Code").encode("utf-16"),
    "gzip.json": gzip.compress(JSON.encode()),
}


@pytest.fixture
def load(sandur, table_format, tmp_path):
    """Replaces the rows of `t` with those of a file, and gives them."""
    sandur.execute(f"CREATE TABLE t ({COLUMNS}) USING {table_format}")

    def run(name, data, clauses=""):
        path = tmp_path / name
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        copy = f"COPY INTO t FROM '{path}' FILEFORMAT = {path.suffix[1:]} {clauses}"
        return sandur.records(f"{copy}; SELECT * FROM t ORDER BY id; TRUNCATE TABLE t")

    return run


def refusal(load, sandur, *arguments):
    before = contents(sandur.warehouse)
    with pytest.raises(SandurError) as caught:
        load(*arguments)
    assert contents(sandur.warehouse) == before
    return str(caught.value)


def test_files_as_people_save_them(load):
    for name, data in SAVED.items():
        assert load(name, data) == ROWS, name


def test_doubtful_text_names_the_option_that_settles_it(load, sandur):
    for text, place, option, value in [
        (CSV.replace("2001-02-03", "03/02/2001"), "line 2: '03/02/2001'", "dateFormat", "d/M/yyyy"),
        (CSV.replace("1234.5", '"1.234,5"'), "line 2: '1.234,5'", "decimalSeparator", ","),
        (CSV.encode("cp1252"), "line 3", "encoding", "windows-1252"),
        (CSV.replace(",,", ",NA,NA"), "line 3: 'NA'", "nullValue", "NA"),
    ]:
        message = refusal(load, sandur, "a.csv", text)
        assert place in message
        assert f"'{option}'" in message
        assert load("a.csv", text, f"FORMAT_OPTIONS ('{option}' = '{value}')") == ROWS


def test_rows_are_held_to_the_table(load, sandur):
    for name, text, expected in [
        ("a.csv", "id,total\n1,1\n,2\n", "[NOT_NULL_CONSTRAINT_VIOLATION]"),
        ("a.csv", "id,total\n1,-1\n", "[CHECK_CONSTRAINT_VIOLATION]"),
        ("a.csv", "id,totl\n1,1\n", "did you mean `total`"),
        ("a.csv", "id,total\n1,1\n1.5,1\n", "line 3: '1.5' is not a valid int"),
        ("a.csv", "id,total\n1,1234567\n", "line 2: '1234567' is not a valid decimal(8,2)"),
        ("a.csv", "id,total\n1,1\n2\n", "line 3: 1 value"),
        ("a.json", '{"id":1}\n{"id":[2]}\n', "line 2: '[2]' is not a valid int"),
        ("a.json", '{"id":1,"extra":2}', "'mergeSchema'"),
    ]:
        assert expected in refusal(load, sandur, name, text)


def test_quotes_mark_an_empty_string_unless_everything_has_them(load):
    for text, options, expected in [
        ('id,zip_code\n1,""\n', "", ""),
        ('"id","zip_code"\n"1",""\n', "", None),
        ('"id","zip_code"\n"1",""\n', "FORMAT_OPTIONS ('nullValue' = 'NA')", ""),
        ('"id","zip_code"\n"1","NA"\n', "FORMAT_OPTIONS ('nullValue' = 'NA')", None),
    ]:
        assert load("a.csv", text, options)[0]["zip_code"] == expected


def test_merge_schema_adds_text_columns(load):
    rows = load("a.csv", "id,note\n1,007\n", "COPY_OPTIONS ('mergeSchema' = 'true')")
    assert [(row["id"], row["note"]) for row in rows] == [(1, "007")]


def test_parquet_keeps_its_types(load, sandur):
    def parquet(**columns):
        buffer = pa.BufferOutputStream()
        pq.write_table(pa.table(columns), buffer)
        return buffer.getvalue().to_pybytes()

    [row] = load("a.parquet", parquet(ZIP_CODE=["007"], id=[1]))
    assert row == ROWS[0] | {"born": None, "total": None}
    assert "[INCOMPATIBLE_DATA_FOR_TABLE]" in refusal(load, sandur, "a.parquet", parquet(id=["1"]))


def test_a_folder_is_one_commit(sandur, table_format, tmp_path):
    for day, text in [("01", "id\n1\n"), ("02", "id\nx\n")]:
        (tmp_path / "in" / f"day={day}").mkdir(parents=True)
        (tmp_path / "in" / f"day={day}" / "a.csv").write_text(text)
    sandur.execute(f"CREATE TABLE t (id INT, day STRING) USING {table_format}")
    copy = f"COPY INTO t FROM '{tmp_path}/in' FILEFORMAT = CSV"
    with pytest.raises(SandurError, match=r"day=02/a\.csv, line 2"):
        sandur.execute(copy)
    (tmp_path / "in" / "day=02" / "a.csv").write_text("ID\n2\n")
    assert sandur.records(f"{copy}; SELECT * FROM t ORDER BY id") == [
        {"id": 1, "day": "01"},
        {"id": 2, "day": "02"},
    ]


def test_paths_detect_what_copy_into_is_told(sandur, tmp_path):
    expected = [{"id": 1, "zip_code": "007"}, {"id": 2, "zip_code": "Å;b"}]
    names = [name for name in SAVED if not name.startswith(("labels", "reordered"))]
    for name in names:
        (tmp_path / name).write_bytes(SAVED[name])
    script = "".join(
        f"SELECT id, zip_code FROM {name.split('.')[1]}.`{tmp_path / name}` ORDER BY id;"
        for name in names
    )
    assert sandur.records(script) == expected * len(names)
