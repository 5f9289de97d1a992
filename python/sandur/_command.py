"""The `sandur` command inside this process, where it has the executor `ray`."""

import os
import sys

from sandur import _native

# The command draws a progress bar of its own.
is_running = False


def run(arguments: list[str]) -> int:
    global is_running
    is_running = True
    sys.stdout.flush()
    return _native.run_command(list(map(os.fsencode, arguments)))
