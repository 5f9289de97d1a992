"""The checks behind `./dev lint` find what they claim to."""

import shutil
from pathlib import Path

import pytest

from tools import includes, tidy


@pytest.fixture
def write(tmp_path, monkeypatch):
    for name in tidy.CONFIGURATION:
        shutil.copy(name, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SANDUR_CACHE", str(tmp_path))

    def write_file(name, text=""):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        includes.included_names.cache_clear()
        return path

    yield write_file
    includes.included_names.cache_clear()


@pytest.mark.parametrize(
    ("name", "text", "finding"),
    [
        ("src/delta/a.cc", '#include "table/rows.h"', None),
        ("src/core/a.cc", '#include "iceberg/b.h"', "core may not include src/iceberg/b.h"),
        ("src/delta/a.cc", '#include "../iceberg/b.h"', "delta may not include src/iceberg/b.h"),
        ("cli/a.cc", '#include "iceberg/b.h"', "cli may not include src/iceberg/b.h"),
        ("src/analyzer/a.cc", '#include "table/rows.h"', "Arrow, as src/table/rows.h does"),
        ("src/write/a.cc", "duckdb_result result;", "only src/query may use DuckDB"),
    ],
)
def test_include_rules(write, name, text, finding):
    write("src/table/rows.h", "#include <arrow/api.h>")
    write("src/iceberg/b.h")
    found = list(includes.violations(write(name, text)))
    assert [finding in message for message in found] == ([True] if finding else [])


@pytest.mark.parametrize("thorough", [False, True])
def test_tidy_checks_again_when_a_header_changes(write, capsys, thorough):
    write("src/core/a.h", "using Number = double;")
    source = write("src/core/a.cc", '#include "core/a.h"\ndouble Half(Number n) { return n / 2; }')
    assert tidy.tidy([source], thorough)
    write("src/core/a.h", "using Number = int;")
    assert not tidy.tidy([source], thorough)
    assert "bugprone-integer-division" in capsys.readouterr().out
    assert not tidy.tidy([write("src/core/b.h", "#pragma once\nint bad_name();")], thorough)
    assert "readability-identifier-naming" in capsys.readouterr().out
