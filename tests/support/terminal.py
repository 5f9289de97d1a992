"""Runs a program on a pseudo-terminal, and keeps the picture that a screen would show."""

import codecs
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
import unicodedata

UP, DOWN, LEFT = "\x1b[A", "\x1b[B", "\x1b[D"
PATIENCE_SECONDS = 20
CONTROL = re.compile(r"\x1b\[(\d*)([A-Za-z@])|[^\x1b]")


class Screen:
    """The part of xterm that the shell uses. Nothing scrolls away."""

    def __init__(self, columns):
        self.columns = columns
        self.cells = [[]]
        self.row = self.column = 0
        self.unfinished = ""

    def feed(self, text):
        text = self.unfinished + text
        while found := CONTROL.match(text):
            text = text[found.end() :]
            if found[2]:
                self.command(found[2], int(found[1] or 1))
            else:
                self.character(found[0])
        assert re.fullmatch(r"(\x1b(\[\d*)?)?", text), f"unknown sequence: {text!r}"
        self.unfinished = text

    def move(self, row, column):
        self.row, self.column = row, max(0, min(column, self.columns - 1))
        self.cells += [[] for _ in range(row + 1 - len(self.cells))]

    def command(self, letter, count):
        row, column, line = self.row, self.column, self.cells[self.row]
        moves = {
            "A": (row - count, column),
            "B": (row + count, column),
            "C": (row, column + count),
            "D": (row, column - count),
            "G": (row, count - 1),
        }
        if letter in moves:
            self.move(*moves[letter])
        elif letter in "JK":
            del line[column:]
            if letter == "J":
                del self.cells[row + 1 :]
        elif letter == "P":
            del line[column : column + count]
        elif letter == "@":
            line[column:column] = " " * count
            del line[self.columns :]
        else:
            assert letter == "m", f"unknown command: {letter}"

    def character(self, c):
        row, column = self.row, self.column
        moves = {
            "\r": (row, 0),
            "\n": (row + 1, column),
            "\b": (row, column - 1),
            "\t": (row, column // 8 * 8 + 8),
        }
        if c in moves:
            self.move(*moves[c])
        elif c != "\a":
            cells = [c, ""] if unicodedata.east_asian_width(c) == "W" else [c]
            if column + len(cells) > self.columns:
                self.move(row + 1, 0)
            line = self.cells[self.row]
            line += " " * (self.column - len(line))
            line[self.column : self.column + len(cells)] = cells
            self.column += len(cells)

    @property
    def text(self):
        return "\n".join("".join(line).rstrip() for line in self.cells).rstrip()


class Terminal:
    def __init__(self, command, env, columns=60, rows=24, stdout=None):
        self.screen = Screen(columns)
        self.received = ""
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._descriptor, device = pty.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self.process = subprocess.Popen(
            command,
            stdin=device,
            stdout=stdout or device,
            stderr=device,
            env=env,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(device)

    def _receive(self):
        """False once the program has ended."""
        if select.select([self._descriptor], [], [], 0.01)[0]:
            try:
                text = self._decoder.decode(os.read(self._descriptor, 4096))
            except OSError:
                return False
            self.received += text
            self.screen.feed(text)
        return True

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert self._receive(), self.screen.text
            assert time.monotonic() < deadline, self.screen.text

    def wait_for(self, pattern):
        self.wait_until(lambda: re.search(pattern, self.screen.text))

    def press(self, keys):
        os.write(self._descriptor, keys.encode())

    def type(self, keys, then):
        """Types once the line editor listens, and waits until the screen ends with `then`."""
        self.wait_until(lambda: not termios.tcgetattr(self._descriptor)[3] & termios.ICANON)
        self.press(keys)
        self.wait_until(lambda: self.screen.text.endswith(then))

    def run(self, keys):
        """Types, and gives the screen from that prompt to the next."""
        self.type("", then="")
        start = self.screen.text.rfind("sandur>")
        self.press(keys)
        self.wait_until(lambda: self.screen.text[start + 1 :].endswith("\nsandur>"))
        return self.screen.text[start:]

    def finish(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._receive():
            assert time.monotonic() < deadline, self.screen.text
        return self.process.wait()

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._descriptor)
