"""${NAME} from Python variables, such that a value never ends the string or name that it is in."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping

from sandur._sql import escape_string, literal
from sandur.errors import _invalid

_REFERENCE = re.compile(r"\$\{(?:var:|hivevar:)?(\w+)\}")
_QUOTED_OR_COMMENT = re.compile(
    r"""--[^\r\n]* | /\* | `[^`]*` | (?<!\w)[rR](?:'[^']*'|"[^"]*")
        | '(?:\\.|[^'\\])*' | "(?:\\.|[^"\\])*" """,
    re.VERBOSE | re.DOTALL,
)


def bind(statement: str, variables: Mapping[str, object]) -> tuple[str, dict[str, str]]:
    """The statement with a name of its own for each use of a variable, and the text for each."""
    texts: dict[str, str] = {}

    def rename(region: str, opening: str) -> str:
        def use(reference: re.Match[str]) -> str:
            if (name := reference[1]) not in variables:
                return reference[0]  # It may be one of the session's.
            before = region[: reference.start()]
            if opening in ("'", '"') and (len(before) - len(before.rstrip("\\"))) % 2:
                message = f"the backslash before ${{{name}}} would escape its first character"
                raise _invalid(message, "Write two backslashes for one.")
            key = f"{name}#{len(texts)}"
            texts[key] = _text(name, variables[name], opening)
            return f"${{{key}}}"

        return region if opening in ("--", "/*") else _REFERENCE.sub(use, region)

    return "".join(rename(*region) for region in _regions(statement)), texts


def _regions(text: str) -> Iterator[tuple[str, str]]:
    """Each stretch of the text, with the quote or comment mark that opens it, if any."""
    at = 0
    while found := _QUOTED_OR_COMMENT.search(text, at):
        yield text[at : found.start()], ""
        at = _end_of_comment(text, found.start()) if found[0] == "/*" else found.end()
        yield text[found.start() : at], found[0][: 1 if found[0][0] in "`'\"" else 2]
    yield text[at:], ""


def _end_of_comment(text: str, start: int) -> int:
    depth = 0
    for mark in re.compile(r"/\*|\*/").finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    return len(text)


def _text(name: str, value: object, opening: str) -> str:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not opening and not isinstance(value, str):
        text = literal(value)
        return f"({text})" if text.startswith("-") else text  # Two minus signs start a comment.
    text = str(value)
    if opening == "`":
        return text.replace("`", "``")
    if opening in ("'", '"'):
        return escape_string(text)
    if opening and opening[1] in text:
        raise _invalid(f"${{{name}}} holds a quote, which would end the raw string")
    if not opening and not re.fullmatch(r"\w+(\.\w+)*", text):
        hint = f"Write '${{{name}}}' for a string, or `${{{name}}}` for a name or path."
        raise _invalid(f"${{{name}}} is outside quotes, and {text!r} is not a plain name", hint)
    return text
