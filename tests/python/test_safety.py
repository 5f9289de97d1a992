"""Processes that race, and that are stopped. $SANDUR_SAFETY_ROUNDS makes the runs longer."""

import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import ledger
import pytest

from tools.harness.cli import Shell

ROUNDS = int(os.environ.get("SANDUR_SAFETY_ROUNDS", "6"))
QUERY = "SELECT id, balance FROM t ORDER BY id"


@pytest.mark.parametrize("layout", ledger.LAYOUTS)
def test_eight_writers_lose_no_update_and_no_row(sandur, layout):
    sandur.execute(ledger.create("t", layout))
    with ThreadPoolExecutor(8) as pool:
        writers = [
            pool.submit(ledger.write, sandur, "t", ledger.entries(writer, ROUNDS))
            for writer in range(1, 9)
        ]
    committed = [entry for writer in writers for entry in writer.result()]
    assert sandur.records(QUERY) == ledger.rows_after(committed)
    assert len(committed) > 4 * ROUNDS


@pytest.mark.parametrize(
    ("layout", "stop"),
    [(layout, signal.SIGKILL) for layout in ledger.LAYOUTS]
    + [("iceberg", signal.SIGINT), ("delta", signal.SIGINT)],
)
def test_a_stopped_writer_leaves_the_old_or_the_new_version(sandur, layout, stop):
    rng = random.Random(layout)
    sandur.execute(ledger.create("t", layout))
    entries = ledger.entries(1, 2 * ROUNDS)
    committed = []
    for timed, stopped in zip(entries, entries, strict=True):
        with Shell(sandur) as shell:
            shell.execute(QUERY)  # Loads the query engine, which would take most of the time.
            seconds = shell.execute(timed.sql.format(table="t")).seconds
            committed.append(timed)
            print(stopped.sql.format(table="t"), end=";\n", file=shell.process.stdin, flush=True)
            time.sleep(rng.uniform(0, 1.2 * seconds))
            shell.process.send_signal(stop)
            said = shell.process.communicate()[1]

        rows = sandur.records(QUERY)
        if rows != ledger.rows_after(committed):
            committed.append(stopped)
            assert rows == ledger.rows_after(committed)
            assert stop == signal.SIGKILL or "Version" in said
        else:
            assert "Version" not in said
            assert stop == signal.SIGKILL or said.startswith("[CANCELLED]")
