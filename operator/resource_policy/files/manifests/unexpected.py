"""In words, how a build differs from what an edit was meant to give."""

from typing import Any

from resource_policy.api.model import Path, format_path
from resource_policy.api.quantity import format_quantity
from resource_policy.files.yaml.changes import SIDES, get

_MEBIBYTE = 2**20


def unexpected(where: Path, expected: list[Any], found: list[Any]) -> str:
    """Of two comparable builds."""
    if not where:
        return "that edit would change which objects are made"
    right, wrong, subject = get(expected, where), get(found, where), _subject(where, expected)
    if (right, wrong) == (None, "0m"):
        return f"a null would reach {subject}, so that has to go from the file that sets it"
    return (
        f"after that edit {subject} would be {_words(wrong, where)}, and not {_words(right, where)}"
    )


def _subject(where: Path, documents: list[Any]) -> str:
    kind, name = (get(documents, (where[0], *path)) for path in (("kind",), ("metadata", "name")))
    for depth, step in enumerate(where[:-2], 2):
        if step in ("containers", "initContainers"):
            field = format_path(where[depth:])
            if where[depth] == "env" and (
                variable := get(documents, (*where[: depth + 2], "name"))
            ):
                field = f"the variable {variable}"
            container = get(documents, (*where[:depth], "name"))
            return f'{field} of container "{container}" in {kind}/{name}'
    return f"{format_path(where[1:])} of {kind}/{name}"


def _words(value: Any, where: Path) -> str:
    text = str(value)
    if value is None:
        return "unset"
    if where[-2:-1] and where[-2] in SIDES and text[:-1].isdecimal():
        return format_quantity(str(where[-1]), int(text[:-1]))
    if "env" in where and text.isdecimal() and len(text) < 20 and int(text) >= _MEBIBYTE:
        return f"{int(text) / _MEBIBYTE:.0f}Mi"
    return f"{value!r:.80}"
