"""Random changes to nested tables agree with a model. $SANDUR_MODEL_SEEDS makes the run longer."""

import json
import os
from decimal import Decimal

import pytest
from evolution_model import steps

from tools.harness.cli import Shell

SEEDS = int(os.environ.get("SANDUR_MODEL_SEEDS", "4"))


def records(shell, query):
    lines = shell.execute(query).output.split("\n")
    return [json.loads(line, parse_float=Decimal) for line in lines if line]


def check(shell, step):
    shell.execute(step.sql)
    described = [(row["col_name"], row["data_type"]) for row in records(shell, "DESCRIBE t")]
    columns = described[: len(step.schema)]
    assert columns == step.schema
    assert all(name[:1] in ("", "#") for name, _ in described[len(columns) :][:1])
    assert records(shell, "SELECT * FROM t ORDER BY id") == step.rows
    for probe in step.probes:
        assert [row["id"] for row in records(shell, probe.sql)] == probe.ids, probe.sql


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_changes(sandur, table_format, seed):
    script = []
    with Shell(sandur, "jsonl") as shell:
        for step in steps(seed, "t", table_format, count=40):
            script.append(f"{step.sql};")
            try:
                check(shell, step)
            except Exception as error:
                error.add_note("\n".join(["After:", *script]))
                raise
