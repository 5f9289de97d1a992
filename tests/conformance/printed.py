"""Asks both engines for `typeof` and `CAST(... AS STRING)` of every column of many queries."""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import batched, islice

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

ZONE_KEY = "spark.sql.session.timeZone"
# Sandur names a column before it knows types and what each name refers to. These need to know.
UNNAMED = re.compile(
    r"->|array_sort|\bAS S\b|[-+] (INTERVAL|make_interval)|[lr]pad\((X'|unhex)|"
    r"to_(var)?char\((date|x'|encode)|2 > 1\.1|from_json.*'MAP<"
)

# The module is not built for the Python that has Spark.
ANSWER_EACH = """
import json, sys, sandur
session = sandur.connect()
session.sql("SET TIME ZONE '%s'" % sys.argv[1])
for query in json.load(sys.stdin):
    try:
        frame = session.sql(query)
        print(json.dumps(frame.columns if sys.argv[2] == "names" else [r[0] for r in frame.collect()]))
    except sandur.errors.SandurError as error:
        print(json.dumps(str(error).splitlines()[0]))
"""


@dataclass
class Answer:
    # For each row, each column's type and text.
    rows: list = field(default_factory=list)
    # Where both engines tell them.
    names: list | None = None
    error: str = ""

    @property
    def types(self):
        return [[kind for kind, _ in row] for row in self.rows]


def run_each(queries, zone, folder, wanted="values"):
    """For each query the values of its one column, or its column names, or else the text of its error."""
    done = subprocess.run(
        [f"{os.environ['SANDUR_ENV']}/bin/python", "-c", ANSWER_EACH, zone, wanted],
        input=json.dumps(queries),
        env=os.environ | {"PYTHONPATH": f"{os.environ['SANDUR_BUILD']}/python"},
        cwd=folder,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


@contextmanager
def settings(spark, conf):
    before = {key: spark.session.conf.get(key) for key in conf}
    try:
        for key, value in conf.items():
            spark.session.conf.set(key, value)
        yield
    finally:
        for key, value in before.items():
            spark.session.conf.set(key, value)


def printing(query, width):
    """In hexadecimal, since Spark's strings need not be UTF-8."""
    names = [f"c{i}" for i in range(width)]
    cells = (f"hex(typeof({c})) || ' ' || nvl(hex(CAST({c} AS STRING)), '-')" for c in names)
    return f"SELECT concat_ws(';', {', '.join(cells)}) FROM ({query}) t({', '.join(names)})"


def cells_of(line):
    def text(digits):
        return None if digits == "-" else bytes.fromhex(digits).decode(errors="backslashreplace")

    return [[text(part) for part in cell.split(" ")] for cell in line.split(";")]


def our_answers(queries, zone, folder):
    # A calendar interval can be printed, but is no column of a result.
    plain = run_each(queries, zone, folder, "names")
    names = [None if isinstance(result, str) else result for result in plain]
    asked = [printing(query, len(n or [0])) for query, n in zip(queries, names, strict=True)]
    return {
        query: Answer(error=result)
        if isinstance(result, str)
        else Answer([cells_of(line) for line in sorted(result)], its_names)
        for query, its_names, result in zip(
            queries, names, run_each(asked, zone, folder), strict=True
        )
    }


def is_one_row(query):
    return not re.search(r"\bFROM\s+(VALUES|\(|range)|explode|inline|stack|json_tuple", query, re.I)


def ask_as_one_row(spark, widths):
    """Spark computes a projection of VALUES without starting a job."""
    joined = f"SELECT {', '.join(query[len('SELECT') :] for query in widths)} FROM VALUES (0)"
    jvm = spark.session._jsparkSession
    cells = iter(cells_of(jvm.sql(printing(joined, sum(widths.values()))).head().getString(0)))
    names = (column["name"] for column in json.loads(jvm.sql(joined).schema().json())["fields"])
    return {q: Answer([list(islice(cells, n))], list(islice(names, n))) for q, n in widths.items()}


def ask_as_union(spark, widths):
    parts = (f"SELECT {i}, * FROM ({printing(*pair)})" for i, pair in enumerate(widths.items()))
    rows = sorted(spark.session.sql(" UNION ALL ".join(parts)).collect())
    return {
        query: Answer([cells_of(line) for number, line in rows if number == i])
        for i, query in enumerate(widths)
    }


def ask_in_halves(spark, ask, pairs):
    try:
        return ask(spark, dict(pairs))
    except (PySparkException, Py4JJavaError) as error:
        if len(pairs) == 1:
            return {pairs[0][0]: Answer(error=str(error)[:200])}
    half = len(pairs) // 2
    return ask_in_halves(spark, ask, pairs[:half]) | ask_in_halves(spark, ask, pairs[half:])


def sparks_answers(spark, widths, zone):
    """`widths` has the number of columns of each query."""
    answers = {}
    with settings(spark, {ZONE_KEY: zone, "spark.sql.codegen.factoryMode": "NO_CODEGEN"}):
        for ask, one_row in (ask_as_one_row, True), (ask_as_union, False):
            pairs = (pair for pair in widths.items() if is_one_row(pair[0]) == one_row)
            for some in batched(pairs, 32):
                answers |= ask_in_halves(spark, ask, some)
    return answers


def differences(spark, answers, zone, only_types=lambda query: False):
    """Compares those that Sandur answered."""
    widths = {query: len(ours.names or [0]) for query, ours in answers.items() if not ours.error}
    for query, its in sparks_answers(spark, widths, zone).items():
        ours = answers[query]
        if its.error or (ours.types != its.types if only_types(query) else ours.rows != its.rows):
            yield f"{query}\n Sandur: {ours.rows}\n Spark:  {its.error or its.rows}"
        elif ours.names and its.names and ours.names != its.names and not UNNAMED.search(query):
            yield f"{query}\n Sandur names it {ours.names}\n Spark names it  {its.names}"
