"""The walk through contracts prints what `run.out` shows."""

import os
import re
import subprocess
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "contracts"


def test_contract_example():
    path = f"{Path(os.environ['SANDUR_BIN']).parent}{os.pathsep}{os.environ['PATH']}"
    story = subprocess.check_output(EXAMPLE / "run.sh", env=os.environ | {"PATH": path}, text=True)
    story = re.sub(r"/\S*/signups\.csv", "signups.csv", story)
    assert story == (EXAMPLE / "run.out").read_text()
