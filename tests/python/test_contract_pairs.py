"""For random A and B, apply(plan(A to B)) is B with A's rows. $SANDUR_PAIR_BATCHES adds seeds."""

import json
import os
import re
from decimal import Decimal

import pytest
from contract_pairs import Pair
from evolution_model import plain

BATCHES = int(os.environ.get("SANDUR_PAIR_BATCHES", "1"))
PAIRS_IN_A_BATCH = 30


def records(text):
    return [json.loads(line, parse_float=Decimal) for line in text.split("\n") if line]


def write_project(folder, contracts):
    folder.mkdir()
    for table, text in contracts.items():
        (folder / f"{table}.sql").write_text(text)


def definitions(cli, warehouse, tables):
    """Each table's SHOW CREATE TABLE as a set of constraints and a list of its other lines.

    Properties are left out, since a change may need one that a new table does not.
    """
    script = "".join(f"SHOW CREATE TABLE {table};" for table in tables)
    shown = records(cli("--warehouse", warehouse, "--format", "jsonl", stdin=script).stdout)
    found = {}
    for table, row in zip(tables, shown, strict=True):
        text = re.sub(r"(?s)\nTBLPROPERTIES \(.*?'\)", "", row["createtab_stmt"])
        lines = [line.rstrip(",)") for line in text.split("\n")]
        checks = {line for line in lines if line.startswith("  CONSTRAINT")}
        found[table] = (checks, [line for line in lines if line not in checks])
    return found


@pytest.mark.parametrize("batch", range(BATCHES))
def test_applying_a_plan_reaches_the_contract(cli, tmp_path, table_format, batch):
    seeds = range(batch * PAIRS_IN_A_BATCH, (batch + 1) * PAIRS_IN_A_BATCH)
    pairs = {f"seed{seed}": Pair(seed, table_format) for seed in seeds}
    first = {table: pair.contract(table, pair.before) for table, pair in pairs.items()}
    second = {table: pair.contract(table, pair.after) for table, pair in pairs.items()}
    write_project(tmp_path / "a", first)
    write_project(tmp_path / "b", second)
    cli("contract", "apply", "a")
    cli(stdin="".join(pair.insert(table) for table, pair in pairs.items()))

    plan = records(cli("contract", "plan", "b", "--format", "jsonl", status=3).stdout)
    assert [change for change in plan if "obstacle" in change] == []
    assert records(cli("contract", "diff", "a", "b", "--format", "jsonl", status=3).stdout) == plan
    cli("contract", "apply", "b", "--allow-breaking", "--allow-destructive")
    assert cli("contract", "plan", "b", "--format", "jsonl").stdout == ""

    cli("--warehouse", "fresh", stdin=re.sub(r" RENAMED FROM \w+", "", "".join(second.values())))
    assert definitions(cli, "sandur-warehouse", pairs) == definitions(cli, "fresh", pairs)
    script = "".join(f"SELECT '{table}' AS t, * FROM {table} ORDER BY id;" for table in pairs)
    rows = records(cli("--format", "jsonl", stdin=script).stdout)
    for table, pair in pairs.items():
        expected = [{"t": table} | row for row in plain(pair.rows_after)]
        assert [row for row in rows if row["t"] == table] == expected, first[table] + second[table]
