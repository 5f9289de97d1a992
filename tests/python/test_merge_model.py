"""Random MERGE statements agree with a list of rows, in every way that a table can store changes."""

import json
import os
import random
from collections import Counter

import pytest

from tools.harness.cli import SandurError, Shell

SEEDS = range(int(os.environ.get("SANDUR_MODEL_SEEDS", "1")))
COLUMNS = ("id", "p", "n", "v")
MERGE_ON_READ = {"write.merge.mode": "merge-on-read"}
SMALL_GROUPS = {"sandur.parquet.row-group-rows": "40"}
LAYOUTS = {
    "iceberg": ("iceberg", {}),
    "iceberg position deletes": ("iceberg", MERGE_ON_READ),
    "iceberg row lineage": ("iceberg", {"format-version": "3"}),
    "iceberg vectors": ("iceberg", {"format-version": "3"} | MERGE_ON_READ),
    "delta": ("delta", {}),
    "delta change feed": ("delta", {"delta.enableChangeDataFeed": "true"}),
    "delta vectors": (
        "delta",
        {"delta.enableDeletionVectors": "true", "delta.enableRowTracking": "true"},
    ),
}


def less(a, b):
    return a is not None and b is not None and a < b


def plus(a, b):
    return None if a is None or b is None else a + b


# Each is SQL, and the same as a function of the target's row and the source's.
ON = {
    "t.id = s.id": lambda t, s: t["id"] is not None and t["id"] == s["id"],
    "s.id <=> t.id AND t.p = s.p": lambda t, s: t["id"] == s["id"] and t["p"] == s["p"],
    "t.id = s.id + 1L AND t.n < 7": lambda t, s: (
        t["id"] is not None and t["id"] == plus(s["id"], 1) and less(t["n"], 7)
    ),
}
OF_TARGET = {"t.n < 5": lambda t, s: less(t["n"], 5), "t.p = 'a'": lambda t, s: t["p"] == "a"}
OF_SOURCE = {"s.n < 4": lambda t, s: less(s["n"], 4), "s.n IS NULL": lambda t, s: s["n"] is None}
OF_BOTH = OF_TARGET | OF_SOURCE | {"t.n < s.n": lambda t, s: less(t["n"], s["n"])}
ON_TARGET = {
    "DELETE": lambda t, s: None,
    "UPDATE SET p = 'b'": lambda t, s: t | {"p": "b"},
    "UPDATE SET n = t.n + 1, v = NULL": lambda t, s: t | {"n": plus(t["n"], 1), "v": None},
}
CLAUSES = {
    "MATCHED": (
        OF_BOTH,
        ON_TARGET
        | {"UPDATE SET *": lambda t, s: s, "UPDATE SET v = s.v": lambda t, s: t | {"v": s["v"]}},
    ),
    "NOT MATCHED": (
        OF_SOURCE,
        {
            "INSERT *": lambda t, s: s,
            "INSERT (p, id) VALUES ('c', s.id)": lambda t, s: s | {"p": "c", "n": None, "v": None},
        },
    ),
    "NOT MATCHED BY SOURCE": (OF_TARGET, ON_TARGET),
}


def random_rows(rng, ids):
    counts = [None, *range(10)]
    return [
        {"id": key, "p": rng.choice("abc"), "n": rng.choice(counts), "v": f"{rng.random():.6}"}
        for key in ids
    ]


def values(rows):
    return ", ".join(str(tuple(row.values())).replace("None", "NULL") for row in rows)


class Merge:
    def __init__(self, rng):
        self.on = rng.choice(list(ON))
        self.clauses = []
        while not self.clauses:
            for when, (conditions, actions) in CLAUSES.items():
                count = rng.randint(0, 2)
                for i in range(count):
                    always = i == count - 1 and "SOURCE" not in when and rng.random() < 0.6
                    condition = None if always else rng.choice(list(conditions))
                    self.clauses.append((when, condition, rng.choice(list(actions))))

    def sql(self, source):
        clauses = " ".join(
            f"WHEN {when} {f'AND {condition} ' if condition else ''}THEN {action}"
            for when, condition, action in self.clauses
        )
        return f"MERGE INTO t USING VALUES {values(source)} s(id, p, n, v) ON {self.on} {clauses}"

    def outcome(self, when, target, source):
        conditions, actions = CLAUSES[when]
        for its_when, condition, action in self.clauses:
            if its_when == when and (not condition or conditions[condition](target, source)):
                return actions[action](target, source)
        return target

    def apply(self, table, source):
        """The new rows, or None if a row is matched twice where that matters."""
        on, first = ON[self.on], self.clauses[0]
        repeats_matter = first[0] == "MATCHED" and first[1:] != (None, "DELETE")
        rows = []
        for target in table:
            matches = [row for row in source if on(target, row)]
            if len(matches) > 1 and repeats_matter:
                return None
            when = "MATCHED" if matches else "NOT MATCHED BY SOURCE"
            rows.append(self.outcome(when, target, matches[0] if matches else None))
        unmatched = (row for row in source if not any(on(target, row) for target in table))
        rows += [self.outcome("NOT MATCHED", None, row) for row in unmatched]
        return [row for row in rows if row]


def counted(rows):
    return Counter(tuple(row[column] for column in COLUMNS) for row in rows)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_merge_agrees_with_a_model(sandur, layout, seed):
    rng = random.Random(f"{layout} {seed}")
    table_format, properties = LAYOUTS[layout]
    listed = ", ".join(f"'{key}' = '{value}'" for key, value in (properties | SMALL_GROUPS).items())
    table = random_rows(rng, [None, *range(600)])
    with Shell(sandur, "jsonl") as shell:
        shell.execute(
            f"CREATE TABLE t (id INT, p STRING, n INT, v STRING) USING {table_format} "
            f"{rng.choice(['', 'PARTITIONED BY (p)'])} TBLPROPERTIES ({listed})"
        )
        for start in range(0, len(table), 301):
            shell.execute(f"INSERT INTO t VALUES {values(table[start : start + 301])}")
        for _ in range(12):
            start = rng.randrange(650)
            ids = [start, *rng.sample([None, *range(start + 1, start + rng.choice([30, 400]))], 20)]
            source = random_rows(rng, ids + ids[:3] * (rng.random() < 0.2))
            merge = Merge(rng)
            statement, expected = merge.sql(source), merge.apply(table, source)
            if expected is None:
                with pytest.raises(SandurError, match="MERGE_CARDINALITY_VIOLATION"):
                    sandur.execute(statement)
            else:
                shell.execute(statement)
                table = expected
            found = map(json.loads, shell.execute("SELECT * FROM t").output.splitlines())
            assert counted(found) == counted(table), statement
