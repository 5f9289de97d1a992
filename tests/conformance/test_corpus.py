"""Tables that other projects published as test data give their rows, or are refused.

$SANDUR_CORPUS holds `<format>/<name>/` folders. Each has `table/`, usually `expected.parquet`, and
`case.json` with `rows` or `refuse` and, for Iceberg, the `metadata` file to open.
"""

import json
import os
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tools.harness.cli import Sandur, SandurError
from tools.harness.rows import assert_same_rows

CORPUS = Path(os.environ.get("SANDUR_CORPUS", "corpus")).resolve()
CASES = sorted(str(path.parent.relative_to(CORPUS)) for path in CORPUS.glob("*/*/case.json"))
REFUSALS = {"UNSUPPORTED_TABLE_FEATURE", "CORRUPT_METADATA"}


@pytest.mark.parametrize("name", CASES or [None])
def test_case(name, tmp_path):
    assert name, "set SANDUR_CORPUS to a folder of test tables"
    folder = CORPUS / name
    case = json.loads((folder / "case.json").read_text())
    table = f"{folder.parent.name}.`{folder / 'table' / case.get('metadata', '')}`"
    sandur = Sandur(tmp_path)
    sandur.command.append("--read-only")
    if "refuse" in case:
        with pytest.raises(SandurError) as refusal:
            sandur.arrow(f"SELECT * FROM {table}")
        assert refusal.value.code in REFUSALS
        return

    actual = sandur.arrow(f"SELECT * FROM {table}")
    assert len(actual) == case["rows"]
    assert sandur.records(f"SELECT count(*) AS n FROM {table}") == [{"n": case["rows"]}]
    if (folder / "expected.parquet").exists():
        expected = pq.read_table(folder / "expected.parquet")
        assert actual.column_names == expected.column_names
        if not actual.equals(expected):  # Much faster, where the order happens to agree.
            assert_same_rows(actual, expected)
