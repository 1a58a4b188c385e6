"""Python's regular expressions, matched in time that is linear in the text.

`re` backtracks, so `(a+)+$` takes hours on a token of 40 letters. Rust's `regex` never does, its
`\\d`, `\\w` and `\\b` know Unicode as Python's do, and pydantic comes with it.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema

_ESCAPE_OR_CLASS = re.compile(r"\\.|\[(\^?)(\]?(?:\\.|[^\\\]])*)\]|\{,(?=\d+\})", re.DOTALL)
_MEMBER = re.compile(r"(\\.|.)(?:-(\\.|.))?", re.DOTALL)
_IN_RUST = {r"\<": "<", r"\>": ">", r"\Z": r"\z", "{,": "{0,"}


@lru_cache(maxsize=10_000)
def linear_search(regex: str) -> Callable[[str], bool] | None:
    """A test of whether a text holds a match, or None if the expression needs backtracking."""
    schema = core_schema.str_schema(pattern=_ESCAPE_OR_CLASS.sub(_translate, regex))
    try:
        return SchemaValidator(schema).isinstance_python
    except SchemaError:
        return None


def _translate(part: re.Match[str]) -> str:
    if part[2] is None:
        return _IN_RUST.get(part[0], part[0])
    # Within brackets, Rust reads `[`, `&&`, `~~` and `--` as operations on sets.
    members = (
        "-".join(_IN_RUST.get(end, end) if end[0] == "\\" else re.escape(end) for end in ends)
        for ends in (filter(None, member) for member in _MEMBER.findall(part[2]))
    )
    return f"[{part[1]}{''.join(members)}]"
