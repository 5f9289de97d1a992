"""Each example prints what the `.out` file beside it shows, and the demo runs to its end."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tools.harness.cli import Sandur

EXAMPLES = Path(__file__).parents[2] / "examples"


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.sql")), ids=lambda path: path.name)
def test_sql_example(script, tmp_path):
    assert Sandur(tmp_path).run("-f", str(script)).stdout == script.with_suffix(".out").read_text()


def test_cpp_example(tmp_path):
    program = Path(os.environ["SANDUR_BIN"]).with_name("example_embed")
    assert output_of(program, tmp_path) == (EXAMPLES / "embed.out").read_text()


def test_demo():
    story = output_of(sys.executable, "-m", "tools.demo", "--rows", "2000")
    for once_per_format in ("1999", "[NOT_NULL_CONSTRAINT_VIOLATION]", "|doe@example.com"):
        assert story.count(once_per_format) >= 2
