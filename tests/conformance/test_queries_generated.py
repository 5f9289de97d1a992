"""A generated expression gives Spark's type and value, or an error.

$SANDUR_SEEDS, such as 1000-50000, chooses other expressions than the usual ones.
"""

import os
import re
from itertools import batched

import pytest
from printed import ZONE_KEY, run_each, settings
from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException
from random_expressions import Expression

FIRST, END = map(int, os.environ.get("SANDUR_SEEDS", "0-2400").split("-"))
ZONES = ["UTC", "America/Los_Angeles"]
FAILED, ILL_TYPED = "an error", "no such expression"


def query_of(seeds):
    """Half read columns, since constants are computed by other code."""
    items, columns = [], {}
    for seed in seeds:
        expression = Expression(seed)
        text = expression.over_columns if seed % 4 < 2 else expression.constant
        items.append(f"typeof({text}) || ' ' || nvl(hex(CAST({text} AS STRING)), 'NULL')")
        columns |= expression.columns if seed % 4 < 2 else {"unused": "0"}
    row = f"VALUES ({', '.join(columns.values())}) AS t({', '.join(columns)})"
    return f"SELECT concat_ws(';', {', '.join(items)}) FROM {row}"


def readable(answer):
    kind, _, digits = answer.rpartition(" ")
    if not re.fullmatch("[0-9A-F]*", digits):
        return answer
    return f"{kind} {bytes.fromhex(digits).decode(errors='backslashreplace')!r}"


def our_answer(result):
    if not isinstance(result, str):
        return result[0]
    return result if "INTERNAL_ERROR" in result else FAILED


def sparks_answers(spark, seeds):
    try:
        return spark.session._jsparkSession.sql(query_of(seeds)).head().getString(0).split(";")
    except (PySparkException, Py4JJavaError) as error:
        if len(seeds) == 1:
            return [ILL_TYPED if isinstance(error, AnalysisException) else FAILED]
    half = len(seeds) // 2
    return sparks_answers(spark, seeds[:half]) + sparks_answers(spark, seeds[half:])


@pytest.mark.parametrize("zone", ZONES)
def test_expressions(spark, tmp_path, zone):
    seeds = range(FIRST + ZONES.index(zone), END, len(ZONES))
    answers = map(our_answer, run_each([query_of([seed]) for seed in seeds], zone, tmp_path))
    answered = {seed: ours for seed, ours in zip(seeds, answers, strict=True) if ours != FAILED}
    with settings(spark, {ZONE_KEY: zone}):
        expected = [its for some in batched(answered, 16) for its in sparks_answers(spark, some)]
    wrong = [
        f"{seed}: {Expression(seed).constant}\n Sandur: {readable(ours)}\n Spark:  {readable(its)}"
        for (seed, ours), its in zip(answered.items(), expected, strict=True)
        if readable(its) not in (readable(ours), ILL_TYPED)
    ]
    assert not wrong, "\n".join(wrong)
    # Refusing is allowed, but must not be how the test passes.
    compared = len(answered) - expected.count(ILL_TYPED)
    print(f"{compared} of {len(seeds)} compared, {expected.count(ILL_TYPED)} taken only by Sandur")
    assert compared > 0.7 * len(seeds)
