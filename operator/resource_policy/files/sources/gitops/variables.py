"""Flux's substitution of variables in what a Kustomization has built."""

import re
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase

_REFERENCE = re.compile(r"\$\$|\$\{(#?)([A-Za-z_]\w*)((?:[^{}]|\{[^{}]*\})*)\}")
_DISABLED = re.compile(r"^ {4}kustomize\.toolkit\.fluxcd\.io/substitute: disabled$", re.MULTILINE)
_CASES: dict[str, Callable[[str], str]] = {
    "^^": str.upper,
    ",,": str.lower,
    "^": lambda text: text[:1].upper() + text[1:],
    ",": lambda text: text[:1].lower() + text[1:],
}


class Variables:
    def __init__(self, values: Mapping[str, str | None], whole: bool) -> None:
        """An encrypted one is None. Unless they are `whole`, any other may be set too."""
        self._values, self._whole = values, whole
        self.unknown: set[str] = set()
        """Those that were used, and left as they are written."""
        self.guessed: set[str] = set()
        """Those that were taken at their default, though something may set them."""

    def applied(self, text: str) -> str:
        """To the output of kustomize. With no variable at all, Flux leaves defaults unused too."""
        if self._whole and not self._values:
            return text
        documents = re.split(r"^(?=---$)", text, flags=re.MULTILINE)
        return "".join(one if _DISABLED.search(one) else self._filled(one) for one in documents)

    def _filled(self, text: str) -> str:
        return _REFERENCE.sub(self._value, text)

    def _value(self, match: re.Match[str]) -> str:
        if match[0] == "$$":
            return "$"
        length, name, rest = match.groups()
        default = re.fullmatch(":?[=-](.*)", rest, re.DOTALL)
        value = self._values.get(name, "" if self._whole else None)
        if value is None and not default:
            self.unknown.add(name)
            return f"${{{name}}}"
        if default:
            self.guessed |= {name} if value is None else set()
            return value or self._filled(default[1])
        value = value or ""
        found = str(len(value)) if length else _transformed(value, self._filled(rest))
        return match[0] if found is None else found


def variable_in(text: str) -> str | None:
    """If it is just that, with or without a default."""
    return found[1] if (found := re.fullmatch(r"\$\{(\w+)(:?[=-][^{}]*)?\}", text)) else None


def _transformed(value: str, how: str) -> str | None:
    if not how or how in _CASES:
        return _CASES[how](value) if how else value
    if part := re.fullmatch(r":\s*(-?\d{1,9})(?::(\d{1,9}))?", how):
        return value[int(part[1]) :][: int(part[2]) if part[2] else None]
    if swap := re.fullmatch(r"/([/#%]?)([^/]+)(?:/(.*))?", how):
        pattern = {"#": "^{}", "%": "{}$"}.get(swap[1], "{}").format(re.escape(swap[2]))
        return re.sub(pattern, lambda _: swap[3] or "", value, count=int(swap[1] != "/"))
    if not (trim := re.fullmatch("(##?|%%?)(.+)", how)):
        return None
    ends = [(value[:n], value[n:]) for n in range(len(value) + 1)]
    options = [
        kept
        for cut, kept in (ends if how[0] == "#" else (e[::-1] for e in ends))
        if fnmatchcase(cut, trim[2])
    ]
    return (min if len(trim[1]) == 2 else max)(options, key=len, default=value)
