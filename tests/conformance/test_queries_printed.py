"""Values of every type, and functions at their edges, have Spark's type, text and column name.

$SANDUR_SEEDS, such as 0-1000000, chooses other floating-point numbers than the usual ones.
"""

import os
import re
from itertools import product
from pathlib import Path

import pytest
from printed import differences, our_answers

FIRST, END = map(int, os.environ.get("SANDUR_SEEDS", "0-5000").split("-"))
CHOICE = re.compile(r"<<(.*?)>>")


def queries_of(line):
    """One for each way of choosing from every `<<a|b>>`."""
    parts = [part.split("|") if i % 2 else [part] for i, part in enumerate(CHOICE.split(line))]
    return ["SELECT " + "".join(chosen) for chosen in product(*parts)]


def lines_of(name):
    lines = Path(__file__).with_name("queries").joinpath(name).read_text().splitlines()
    return [line for line in lines if line and not line.startswith("--")]


@pytest.mark.parametrize(
    ("name", "zone"),
    [("types.sql", "UTC"), ("edges.sql", "UTC"), ("zoned.sql", "America/Los_Angeles")],
)
def test_values(spark, tmp_path, name, zone):
    queries = {line: queries_of(line) for line in lines_of(name)}
    answers = our_answers([query for some in queries.values() for query in some], zone, tmp_path)
    wrong = list(differences(spark, answers, zone))
    for line, some in queries.items():
        errors = [answers[query].error for query in some]
        # A line may cross arguments that do not go together, but must not test nothing.
        if all(errors) or any("INTERNAL_ERROR" in error for error in errors):
            wrong.append(f"{line}\n {max(errors)}")
    assert not wrong, "\n".join(wrong)


def test_declared_lengths_are_not_part_of_the_type(sandur, spark):
    query = """SELECT typeof(c), CAST(c AS STRING), typeof(v), CAST(v AS STRING), typeof(n),
        CAST(n AS STRING) FROM lengths"""
    answers = []
    for engine in sandur, spark:
        engine.execute(
            "CREATE TABLE lengths (c CHAR(4), v VARCHAR(4), n STRUCT<c: ARRAY<CHAR(2)>>) USING delta"
        )
        engine.execute("INSERT INTO lengths VALUES ('é', 'a ', struct(array('x', NULL)))")
        answers.append([column.to_pylist() for column in engine.arrow(query).columns])
        engine.execute("DROP TABLE lengths")
    assert answers[0] == answers[1]


# Powers of two, every size, and the sizes that are usual, with few digits and with many.
NUMBERS = f"""
    SELECT id, double(xxhash64(id, 2) % 1000000 / 50000) AS y, CASE id % 4
      WHEN 0 THEN pow(2, id DIV 4 % 2098 - 1074)
      WHEN 1 THEN double(digits || 'e' || (pmod(hash(id), 640) - 330))
      WHEN 2 THEN double('0.' || digits || 'e' || (pmod(hash(id), 30) - 5))
      ELSE double('0.' || digits) * (hash(id) % 4) END AS x
    FROM (SELECT id, left(string(abs(xxhash64(id))), 1 + pmod(hash(id, 1), 17)) AS digits
          FROM range({FIRST}, {END}))"""
EXACT = """x; float(x); try_cast(x AS DECIMAL(38, 10)); round(x, 3); exp(x); exp(y); expm1(x); ln(x)
    log1p(x); log2(x); log10(x); log(y, x); pow(x, y); pow(y, x); pow(x, int(y)); cbrt(x); asin(x)
    acos(x); atan(x); atan2(x, y); sinh(x); cosh(x); tanh(x); sinh(y); asinh(x); acosh(x); atanh(x)
    hypot(x, y); degrees(x); radians(x)"""


def test_floating_point_numbers_agree_to_the_last_digit(sandur, spark):
    expressions = re.split(r"; |\n\s*", EXACT)
    columns = ", ".join(f"string({e}) AS `{e} `" for e in expressions)
    query = f"SELECT string(y), {columns} FROM ({NUMBERS}) ORDER BY id"
    ours, its = sandur.arrow(query), spark.arrow(query)
    wrong = []
    for i, expression in enumerate(expressions, 1):
        if not ours[i].equals(its[i]):
            rows = zip(*(c.to_pylist() for c in (its[1], its[0], ours[i], its[i])), strict=True)
            unequal = [row for row in rows if row[2] != row[3]]
            wrong.append(f"{expression}: {len(unequal)}, as (x, y, Sandur, Spark) {unequal[:3]}")
    assert not wrong, "\n".join(wrong)
