"""The examples in Spark's documentation of its functions give Spark's answer, or a refusal."""

import re

import pytest
from printed import differences, our_answers

# These run whatever Java method they name.
NOT_RUN = {"java_method", "reflect", "try_reflect"}
# Only the type can be compared.
BY_CHANCE = re.compile(
    r"\b(rand|random|randn|uuid|now|curdate|localtimestamp|unix_timestamp)\(\)|shuffle\(|"
    r"current_(date|timestamp)|aes_encrypt\((?!.*(unhex|ECB))|mode\(col, false\)"
)
# Why a function that Sandur has may refuse an example: a pattern for the query and its error.
REFUSALS = {
    "it needs a function that Sandur lacks": r"UNRESOLVED_ROUTINE",
    "the example is of an error": r"raise_error",
    "the type TIME": r"the type TIME is not supported",
    "collations": r"COLLATE is not supported",
    "a seed gives values that depend on Spark's partitions": r"rand\w*\((0|null|3, 0)\)",
    "a struct as a key is printed as Spark happens to hold it": r"a key of struct",
    "JSON must be standard": r"allowNumericLeadingZeros",
}
FEWEST_ANSWERED = 900


def examples_in(text):
    """Leaves out those that read literals by another rule."""
    usual = re.sub(r"(?s)escapedStringLiterals=true;.*?(escapedStringLiterals=false;|$)", ";", text)
    statements = re.findall(r"(?ms)^\s*> (.*?);\s*$", usual)
    return [query for query in statements if query.upper().startswith("SELECT")]


@pytest.fixture(scope="module")
def examples(spark):
    """The function that each is about."""
    registry = spark.session._jvm.org.apache.spark.sql.catalyst.analysis.FunctionRegistry.builtin()
    names = registry.listFunction().iterator()
    found = {}
    while names.hasNext():
        info = registry.lookupFunction(names.next()).get()
        if info.getName() not in NOT_RUN:
            found |= dict.fromkeys(examples_in(info.getExamples()), info.getName())
    return found


@pytest.fixture(scope="module")
def answers(examples, tmp_path_factory):
    return our_answers(list(examples), "UTC", tmp_path_factory.mktemp("documented"))


def test_none_differs(spark, answers):
    wrong = list(differences(spark, answers, "UTC", BY_CHANCE.search))
    assert not wrong, "\n".join(wrong)


def test_a_listed_function_answers_its_examples(sandur, examples, answers):
    ours = {row["function"] for row in sandur.records("SHOW FUNCTIONS")}
    refusals = {
        query: f"{query}: {answer.error}" for query, answer in answers.items() if answer.error
    }
    unexplained = [
        text
        for query, text in refusals.items()
        if "INTERNAL_ERROR" in text
        or (examples[query] in ours and not re.search("|".join(REFUSALS.values()), text))
    ]
    assert not unexplained, "\n".join(unexplained)
    print(f"{len(answers) - len(refusals)} of {len(answers)} examples answered")
    assert len(answers) - len(refusals) >= FEWEST_ANSWERED
