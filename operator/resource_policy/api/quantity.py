"""Kubernetes quantities as exact integers of thousandths.

The API server rounds every resource value up to 1m, so thousandths lose nothing,
and integers stay exact where floats don't (2^53 + 1).
"""

import re
from collections.abc import Mapping
from functools import lru_cache

_QUANTITY = re.compile(
    r"([+-]?)([0-9]*)(?:\.([0-9]*))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?[0-9]{1,10}))?"
)
_BINARY = {f"{letter}i": 1024**power for power, letter in enumerate("KMGTPE", start=1)}
_DECIMAL = {"n": -9, "u": -6, "m": -3, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_LARGE_DECIMAL = {suffix: 10**power for suffix, power in _DECIMAL.items() if power > 0}
_BINARY_CEILING = (2**63 - 1) * 1000
# The server takes any exponent. Saturating keeps 1e999999999 from exhausting memory here.
_CEILING = 10**103
_MAX_LENGTH = 200


class QuantityError(ValueError):
    """A value that the API server would not read as a quantity."""


class Amounts(dict[str, int]):
    """Thousandths by resource name. Shared and used in cache keys, so never changed once built."""

    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def filled_from(self, defaults: "Amounts") -> "Amounts":
        return self if defaults.keys() <= self.keys() else Amounts(defaults | self)

    def formatted(self) -> dict[str, str]:
        return {name: format_quantity(name, self[name]) for name in sorted(self)}


NOTHING = Amounts()


def parse_amounts(values: Mapping[str, object] | None) -> Amounts:
    if not values:
        return NOTHING
    return Amounts({name: parse_quantity(value) for name, value in values.items()})


def parse_quantity(value: object) -> int:
    """Return a JSON scalar's value in thousandths, rounded away from zero."""
    if value is None:
        return 0
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise QuantityError(f"{value!r:.60} is not a quantity; write a number such as 500m or 1Gi")
    return _parse(str(value).strip(), 3)


def rounded_up_by(value: object) -> int:
    """How many billionths `parse_quantity` adds to a value that is finer than 1m."""
    return 0 if value is None else parse_quantity(value) * 10**6 - _parse(str(value).strip(), 9)


@lru_cache(maxsize=2048)
def _parse(text: str, places: int) -> int:
    match = _QUANTITY.fullmatch(text) if 0 < len(text) <= _MAX_LENGTH else None
    if match is None:
        raise QuantityError(f'"{text:.60}" is not a quantity; {_hint(text)}')
    sign, whole, fraction, binary, decimal, exponent = match.groups("")
    digits = int(whole + fraction or "0") * _BINARY.get(binary, 1)
    power = _DECIMAL.get(decimal, 0) + int(exponent or "0") - len(fraction) + places
    power = max(-2 * _MAX_LENGTH, min(power, _MAX_LENGTH))
    scaled: int = digits * 10**power if power >= 0 else -(-digits // 10**-power)
    scaled = min(scaled, (_BINARY_CEILING if binary else _CEILING) * 10 ** (places - 3))
    return -scaled if sign == "-" else scaled


def _hint(text: str) -> str:
    if match := re.fullmatch(r"([0-9.]{1,20}) *([kmgtpe])i?b?", text, re.IGNORECASE):
        number, letter = match[1], match[2].upper()
        return f"write {number}{letter}i or {number}{letter.replace('K', 'k')}"
    return "write a number with an optional suffix: m, k, M, G, T, Ki, Mi, Gi or Ti"


@lru_cache(maxsize=2048)
def format_quantity(resource: str, milli: int) -> str:
    """Return the shortest usual spelling of a value, which parses back to the same value."""
    if milli % 1000:
        return f"{milli}m"
    units = milli // 1000
    if abs(milli) > _BINARY_CEILING:
        # With a suffix, the server would store 1000E as 1.
        digits = str(units).rstrip("0")
        return f"{digits}e{len(str(units)) - len(digits)}"
    spellings = [str(units)]
    if units and resource != "cpu":
        for suffix, size in (_BINARY | _LARGE_DECIMAL).items():
            if units % size == 0:
                spellings.append(f"{units // size}{suffix}")
    return min(spellings, key=len)
