"""The wheel's `sandur` command. It is outside the package, so that it starts without loading it."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "sandur.libs", "bin", "sandur")
    os.execv(program, ["sandur", *sys.argv[1:]])
