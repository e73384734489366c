"""Unquoted YAML scalars as kubectl reads them.

That is YAML 1.1 as in go-yaml v2, which differs from PyYAML: `y` and `n` are booleans, `1e3`
is a number, and times and `1:30` stay text.
"""

import math
import re
from functools import lru_cache

Scalar = str | int | float | bool | None


def _spellings(words: str, value: Scalar) -> dict[str, Scalar]:
    return {form: value for word in words.split() for form in (word, word.title(), word.upper())}


_WORDS = {
    "": None,
    **_spellings("~ null", None),
    **_spellings("y yes on true", True),
    **_spellings("n no off false", False),
}
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(0[0-7]*)|[1-9][0-9]*)")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


@lru_cache(maxsize=8192)
def resolve(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789" or len(text) > 400:
        return text
    digits = text.replace("_", "")
    if match := _INTEGER.fullmatch(digits):
        number = int(digits, 8 if match[2] else 0)
        if -(2**63) <= number < 2**64:
            return number
    if _FLOAT.fullmatch(digits) and math.isfinite(value := float(digits)):
        # kubectl sends JSON, where 1e3 and 1.0 come out as integers.
        return int(value) if value.is_integer() and abs(value) < 2**53 else value
    return text
