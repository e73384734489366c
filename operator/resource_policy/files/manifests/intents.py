"""What is meant to change in one object, and whether a build shows that and nothing else."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from resource_policy.api.model import Path
from resource_policy.files.manifests.lint import Defaulted
from resource_policy.files.manifests.manifest import Manifest
from resource_policy.files.yaml.changes import SIDES, apply, at, comparable, get, leaves
from resource_policy.files.yaml.editing import Changes

Shift = tuple[str, str, tuple[Any, ...], tuple[Any, ...]]
"""A container, one of its resources, and the request and limit of that before and after."""


@dataclass(eq=False)
class Intent:
    manifest: Manifest
    changes: Mapping[str, Changes]
    """By the name of the container, which is empty for the pod's own resources."""

    def only(self, part: str) -> "Intent":
        return Intent(self.manifest, {part: self.changes[part]})

    def holder(self, part: str) -> dict[str, Any]:
        """The mapping that has that part's `resources`."""
        found: dict[str, Any] = at(self.manifest.root, self.manifest.path_of(part))
        return found

    def path(self, part: str) -> Path:
        """That mapping's, from the number of its document."""
        return (*self.manifest.place.path, *self.manifest.path_of(part))

    def held_by_variables(self) -> dict["Part", str]:
        """The parts in which it would write over a placeholder."""
        return {
            (self.manifest, part): f"{old.placeholder} sets that value, so change the variable"
            for part, changes in self.changes.items()
            for path, _ in leaves(changes)
            for _, old in leaves(get(self.holder(part), path))
            if isinstance(old, Defaulted)
        }

    def shifts(self, part: str) -> Iterator[Shift]:
        old, new = (comparable({"resources": self.holder(part).get("resources", {})}) for _ in "ab")
        apply(new, self.changes[part])
        return _shifts(part, old, comparable(new))


Part = tuple[Manifest, str]
"""With the name of a container, which is empty for the pod's own resources."""


def intended(objects: list[Any], intents: Iterable[Intent]) -> Any:
    """A build's documents with just these changes, in a form to compare."""
    copy = comparable(objects)
    for intent in intents:
        for name, changes in intent.changes.items():
            apply(at(copy, intent.path(name)), changes)
    return comparable(copy)


def unintended(before: list[Any], after: list[Any], meant: Iterable[Shift]) -> str | None:
    """For two comparable builds: a difference that is none of those that were meant.

    An overlay that sets one side of a resource itself gets values that nobody worked out.
    """
    allowed = set(meant)
    if len(before) != len(after):
        return "has other objects"
    for old, new in zip(before, after, strict=True):
        for shift in _differences(old, new):
            if shift not in allowed:
                title = f"{old.get('kind')}/{old.get('metadata', {}).get('name')}"
                if shift is None:
                    return f"changes in more than its resources, in {title}"
                return f"has its own {shift[1]} values for {title}, which this would alter"
    return None


def _differences(old: Any, new: Any) -> Iterator[Shift | None]:
    """None for one outside of any `resources`."""
    if old == new:
        return
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for pair in zip(old, new, strict=True):
            yield from _differences(*pair)
    elif isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            values = [node.get(key, {}) for node in (old, new)]
            if key == "resources" and all(isinstance(value, dict) for value in values):
                yield from _shifts(
                    "" if "containers" in old else str(old.get("name", "")), old, new
                )
                values = [{k: v for k, v in found.items() if k not in SIDES} for found in values]
            yield from _differences(*values)
    else:
        yield None


def _shifts(part: str, *holders: Any) -> Iterator[Shift]:
    sides = [[h.get("resources", {}).get(side, {}) for side in SIDES] for h in holders]
    for name in sorted({name for pair in sides for values in pair for name in values}):
        old, new = (tuple(str(values.get(name)) for values in pair) for pair in sides)
        if old != new:
            yield part, name, old, new


def refusing(intents: Iterable[Intent], why: str) -> dict[Part, str]:
    return {(intent.manifest, name): why for intent in intents for name in intent.changes}
