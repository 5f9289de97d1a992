"""The wheel's `sandur` command. It is outside the package, so that it starts without loading it."""

import os
import signal
import sys

EXECUTOR = "sandur.executor"


def may_use_executor(arguments: list[str]) -> bool:
    """A wrong yes only makes the start slower."""
    for before, argument in zip(["", *arguments], arguments, strict=False):
        option, _, value = argument.partition("=")
        path = argument if before in ("--properties-file", "-f") else ""
        path = value if option == "--properties-file" else path
        # Reading a pipe would use it up.
        if os.path.isfile(path) and os.access(path, os.R_OK):
            with open(path, encoding="utf-8", errors="replace") as file:
                if any(EXECUTOR in line for line in file):
                    return True
    return any(EXECUTOR in argument for argument in arguments)


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    if may_use_executor(sys.argv[1:]):
        # Ray is driven from Python, so the program runs inside the module.
        from sandur._command import run

        sys.exit(run(sys.argv[1:]))
    program = os.path.join(os.path.dirname(__file__), "sandur.libs", "bin", "sandur")
    os.execv(program, ["sandur", *sys.argv[1:]])
