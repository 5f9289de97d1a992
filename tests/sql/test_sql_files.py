"""Runs every case of every .test file on its formats."""

import re
from pathlib import Path

import pytest
from folders import contents
from sql_cases import read_cases

from tools.harness.cli import Sandur, SandurError, Shell

MAPPED = {
    "iceberg": "TBLPROPERTIES ('format-version' = '2')",
    "delta": "TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true')",
}
CASES = [
    pytest.param(case, table_format, id=f"{path.stem}: {case.name} ({table_format})")
    for path in sorted(Path(__file__).parent.glob("*.test"))
    for case in read_cases(path)
    for table_format in case.formats
]


def tidy(row):
    return " | ".join(cell.strip() for cell in row.split("|"))


def matches(expected, row):
    return re.fullmatch(".*".join(map(re.escape, expected.split("${any}"))), row) is not None


class Run:
    """One process for as long as statements succeed; a new one gets the same USE and SET."""

    def __init__(self, folder, table_format):
        self.folder = folder
        self.variables = {
            "format": table_format,
            "dir": str(folder / "dir"),
            "mapped": MAPPED[table_format],
        }
        (folder / "dir").mkdir()
        self.sandur = Sandur(folder / "warehouse")
        self.shell = None
        self.session_statements = []

    def fill(self, text):
        return re.sub(r"\$\{(format|dir|mapped)\}", lambda name: self.variables[name[1]], text)

    def execute(self, sql):
        if not self.shell:
            self.shell = Shell(self.sandur)
            for earlier in self.session_statements:
                self.shell.execute(earlier)
        outcome = self.shell.execute(sql)
        if re.match(r"(USE|SET|RESET)\b", sql):
            self.session_statements.append(sql)
        return outcome

    def close(self):
        if self.shell:
            self.shell.close()
        self.shell = None

    def check(self, statement):
        sql = self.fill(statement.sql)
        expected = {
            mark: [self.fill(line) for line in lines] for mark, lines in statement.expected.items()
        }
        if "!" in expected:
            self.check_failure(sql, expected["!"])
            return
        outcome = self.execute(sql)
        for text in expected.get("~", []):
            assert text in "\n".join(outcome.messages)
        lines = [tidy(line[1:-1]) for line in outcome.output.split("\n") if line.startswith("|")]
        if ":" in expected:
            assert lines[:1] == expected[":"]
        self.check_rows(sql, lines[1:], expected)

    def check_failure(self, sql, expected):
        before = contents(self.folder)
        with pytest.raises(SandurError) as caught:
            self.execute(sql)
        self.close()
        # The statement is quoted in the error, which must not count as naming the cause.
        message = re.sub(r"(?m)^ *\d* \| .*$", "", str(caught.value))
        for line in expected:
            code, _, text = line.partition(" ")
            assert caught.value.code == code, message
            assert text in message
        assert contents(self.folder) == before

    @staticmethod
    def check_rows(sql, rows, expected):
        for wanted in map(tidy, expected.get("+", [])):
            assert any(matches(wanted, row) for row in rows), f"no row {wanted} in {rows}"
        if "+" in expected:
            return
        wanted = [tidy(row) for row in expected.get(">", [])]
        if re.match(r"(SELECT|WITH)\b", sql) and "ORDER BY" not in sql:
            rows, wanted = sorted(rows), sorted(wanted)
        if len(rows) != len(wanted) or not all(map(matches, wanted, rows)):
            assert rows == wanted


@pytest.mark.parametrize(("case", "table_format"), CASES)
def test_sql(case, table_format, tmp_path):
    run = Run(tmp_path, table_format)
    try:
        for statement in case.statements:
            if table_format in statement.formats:
                try:
                    run.check(statement)
                except BaseException as error:
                    error.add_note(f"at {statement.where}: {statement.sql}")
                    raise
    finally:
        run.close()
