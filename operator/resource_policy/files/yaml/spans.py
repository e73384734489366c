"""Where each node of a YAML or JSON text is, for editing it in place."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from yaml import events

from resource_policy.api.model import Path
from resource_policy.files.yaml.documents import events_of
from resource_policy.files.yaml.json_events import is_json
from resource_policy.files.yaml.scalars import resolve


@dataclass(eq=False)
class Span:
    start: int
    end: int
    """Of its last character that isn't a comment or a blank."""
    kind: Literal["scalar", "mapping", "list", "alias"]
    flow: bool = False
    style: str = ""
    value: str = ""
    anchor: str = ""
    children: list["Span"] = field(default_factory=list)
    """A mapping's keys and values alternate."""
    target: "Span | None" = None
    shared: bool = False
    """Whether an alias refers to it."""

    @property
    def real(self) -> "Span":
        return self.target or self

    def pairs(self) -> list[tuple["Span", "Span"]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True))

    def own(self, key: str) -> tuple["Span", "Span"] | None:
        """The last one, which is the one that counts."""
        return next((pair for pair in reversed(self.pairs()) if pair[0].real.value == key), None)

    def holder(self, key: str) -> "Span | None":
        """Itself if it has the key, or else the mapping that it gets it from by a merge."""
        if self.own(key):
            return self
        merge = self.own("<<")
        sources = (
            []
            if merge is None
            else merge[1].real.children
            if merge[1].real.kind == "list"
            else [merge[1]]
        )
        return next(filter(None, (source.real.holder(key) for source in sources)), None)


def documents_in(text: str) -> list[Span]:
    """Those that `parse` gives, in its order."""
    # The same length as the text, without the marks of files that were joined.
    readable = re.sub(r"(\r?\n)\ufeff", r" \1", text)
    # In ASCII, as the parser counts bytes in some builds and characters in others.
    breaks = "_" if is_json(text) else "\n"
    readable = re.sub("[\x85\u2028\u2029]", breaks, readable)
    top = Span(0, 0, "list")
    stack, anchors = [top], dict[str, Span]()
    for event in events_of(re.sub(r"[^\0-\x7f]", "_", readable)):
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, events.CollectionEndEvent):
            closed = stack.pop()
            closed.end = end if closed.flow else closed.children[-1].end
        elif isinstance(event, events.AliasEvent):
            target = anchors[str(event.anchor)]
            target.shared = True
            stack[-1].children.append(Span(start, end, "alias", target=target))
        elif isinstance(event, events.ScalarEvent | events.CollectionStartEvent):
            span = _span(event, start, end)
            stack[-1].children.append(span)
            anchors[event.anchor or ""] = span
            if span.kind != "scalar":
                stack.append(span)
    return [
        s for s in top.children if s.kind != "scalar" or s.style or resolve(s.value) is not None
    ]


def _span(event: Any, start: int, end: int) -> Span:
    if isinstance(event, events.ScalarEvent):
        # Its marks include its anchor and its tag.
        return Span(
            start,
            end,
            "scalar",
            style=event.style or "",
            value=event.value,
            anchor=event.anchor or "",
        )
    kind: Any = "mapping" if isinstance(event, events.MappingStartEvent) else "list"
    return Span(end - 1 if event.flow_style else start, end, kind, bool(event.flow_style))


def descend(documents: list[Span], path: Path) -> list[Span]:
    """Each node on the way, starting with the document whose number comes first in the path."""
    trail = [Span(0, 0, "list", children=documents)]
    for part in path:
        if isinstance(part, int):
            trail.append(trail[-1].children[part].real)
        elif (holder := trail[-1].holder(part)) and (pair := holder.own(part)):
            trail += (holder, pair[1].real)
        else:
            break
    return trail[1:]
