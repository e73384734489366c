"""The places in users' files where a value is set, or would be."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from resource_policy.api.model import Path
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.manifest import Spot
from resource_policy.files.text import Content
from resource_policy.files.yaml.changes import get, through_last_list
from resource_policy.files.yaml.documents import Fields, fields_in, parse


@dataclass(eq=False)
class Piece:
    """One document: a whole object, a patch, or some values of a chart."""

    file: str
    number: int
    root: Any
    own: bool = True
    """Whether it belongs to the overlay itself, and not to a base."""
    inline: Path = ()
    """Where its text is, from the number of a document, if that is itself a value in the file."""
    offset: int = 0
    target: Mapping[str, Any] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)
    """Each that a whole object has had, and likewise its namespaces."""
    homes: list[str] = field(default_factory=list)

    def spot(self, path: Path = ()) -> Spot:
        holder = Fields(1)
        holder[""], holder.lines[""] = self.root, getattr(self.root, "line", 1)
        return Spot(self.file, self.offset + holder.line_of("", *path))

    def slots(self, path: Path) -> list["Slot"]:
        """There is none in a list that it doesn't have."""
        held = through_last_list(path)
        writable = isinstance(get(self.root, held), dict) and held != path
        return [Slot(self, held, path[len(held) :])] if writable else []


class Slot(NamedTuple):
    piece: Piece
    holder: Path
    """A mapping that exists, such as a container, or an operation of a JSON patch."""
    keys: Path
    has_resources: bool = False
    needs_a_value: bool = False
    """Whether it is a parameter, which can only be taken out whole."""

    @property
    def path(self) -> Path:
        return *self.holder, *self.keys

    @property
    def value(self) -> Any:
        return get(self.piece.root, self.path)

    @property
    def spot(self) -> Spot:
        return self.piece.spot(self.path)

    @property
    def missing(self) -> int:
        """How many of its keys have yet to be written. One that holds a null is there."""
        node = get(self.piece.root, self.holder)
        for done, key in enumerate(self.keys):
            if key not in getattr(node, "lines", ()):
                return len(self.keys) - done
            node = node.get(key)
        return 0

    def pieces(self) -> list[Piece]:
        """Of a value that is YAML itself."""
        piece, text = self.piece, self.value
        if piece.inline or not isinstance(text, str):
            return []
        inline, offset = (piece.number, *self.path), self.spot.line - ("\n" not in text)
        return [
            Piece(piece.file, number, root, piece.own, inline, offset)
            for number, root in enumerate(documents_of(text))
        ]


Slots = Callable[[Path], list[Slot]]
"""All the places for one key. The one that is applied last comes first."""


def nearest(slots: Sequence[Slot], depth: int) -> Slot | None:
    """The one that sets a key of that depth, or else the most of what is around it.

    If none has any of that, it is the object itself and not a patch of it.
    """
    return min(
        slots, key=lambda s: (s.missing, s.missing > depth and not s.piece.names), default=None
    )


def file_slots(source: Content, own: bool = True) -> Slots:
    """Of a values file, which is parsed only when they are asked for."""
    piece = cache(lambda: Piece(source.file, 0, fields_in(source.data), own))
    return lambda key: piece().slots(key)


def documents_of(text: str) -> list[Any]:
    with suppress(InputError):
        return [root for root, _ in parse(text, "")]
    return []
