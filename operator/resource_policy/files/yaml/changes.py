"""Changes to the `resources` of a container or a pod, apart from any text that they go into."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import Any

from resource_policy.api.model import Path
from resource_policy.api.quantity import QuantityError, format_quantity, parse_quantity
from resource_policy.core.policy.remedy.edits import Edit
from resource_policy.files.text import Content
from resource_policy.files.yaml.documents import parse
from resource_policy.files.yaml.editing import NULL, Changes

SIDES = ("requests", "limits")


def changes_of(edits: Iterable[Edit]) -> Changes:
    """For the mapping that holds one part's `resources`."""
    resources: Changes = {}
    for edit in sorted(edits, key=lambda found: found.side != "requests"):
        if not edit.side:
            return {"resources": None}
        value = None if edit.amount is None else format_quantity(edit.resource, edit.amount)
        resources.setdefault(edit.side, {})[edit.resource] = value
    return {"resources": resources}


def respelt(changes: Changes, written: Callable[[str, str], str | None]) -> Changes:
    """With each amount that the part has already spelt as it is there, by side and resource."""

    def spelt(resource: str, value: Any) -> Any:
        others = filter(None, (written(side, resource) for side in SIDES if value))
        return next((text for text in others if _amount(text) == _amount(value)), value)

    if not (sides := changes.get("resources")):
        return changes
    return changes | {
        "resources": {
            side: values and {name: spelt(name, value) for name, value in values.items()}
            for side, values in sides.items()
        }
    }


def resources_after(holder: Mapping[str, Any], changes: Changes) -> dict[str, Any] | None:
    """All of a part's `resources`, with its amounts as text."""
    old = holder.get("resources", {})
    sides = {side: {n: str(v) for n, v in old.get(side, {}).items()} for side in SIDES}
    changed = {"resources": sides | {key: old[key] for key in old if key not in SIDES}}
    apply(changed, respelt(changes, lambda side, name: sides[side].get(name)))
    return {key: value for key, value in changed.get("resources", {}).items() if value} or None


def at(node: Any, path: Path) -> Any:
    for step in path:
        node = node[step]
    return node


def get(node: Any, path: Path) -> Any:
    """None if it isn't there."""
    try:
        return at(node, path)
    except (LookupError, TypeError):
        return None


def put(changes: Changes, keys: Path, value: Any) -> None:
    for key in keys[:-1]:
        changes = changes.setdefault(str(key), {})
    changes[str(keys[-1])] = value


def through_last_list(path: Path) -> Path:
    return path[: max((n + 1 for n, step in enumerate(path) if isinstance(step, int)), default=0)]


def with_nulls(node: Any) -> Any:
    """A copy of what was parsed, which has its null values again."""
    if isinstance(node, dict):
        return {key: with_nulls(node.get(key)) for key in getattr(node, "lines", node)}
    return list(map(with_nulls, node)) if isinstance(node, list) else node


def merged(layers: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """As Helm does: mappings key by key, and all else whole. A null stays."""
    found: dict[str, Any] = {}
    for key, value in (entry for layer in layers for entry in with_nulls(layer).items()):
        both = isinstance(value, dict) and isinstance(found.get(key), dict)
        found[key] = merged((found[key], value)) if both else value
    return found


def texts_in(node: Any, skipped: Container[str] = ()) -> Iterator[str]:
    """All its values that are text, but for those under some keys."""
    if isinstance(node, dict):
        node = [child for key, child in node.items() if key not in skipped]
    if isinstance(node, list):
        for child in node:
            yield from texts_in(child, skipped)
    elif isinstance(node, str):
        yield node


def leaves(changes: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(changes, dict):
        for key, change in changes.items():
            yield from leaves(change, (*path, key))
    else:
        yield path, changes


def apply(node: dict[str, Any], changes: Changes) -> None:
    for key, change in changes.items():
        if isinstance(change, dict):
            apply(node.setdefault(key, {}), change)
        elif change is None or change is NULL:
            node.pop(key, None)
        else:
            node[key] = change


def comparable(node: Any, amounts: bool = False) -> Any:
    """A copy in which aliases are apart, and in which equal amounts and empty sides are alike."""
    if isinstance(node, list):
        return list(map(comparable, node))
    if not isinstance(node, dict):
        return _amount(node) if amounts else node
    # The server reads a null amount as 0.
    found: dict[str, Any] = dict.fromkeys(getattr(node, "lines", ()) if amounts else (), "0m")
    found |= {key: comparable(value, key in SIDES or amounts) for key, value in node.items()}
    return {k: v for k, v in found.items() if not (k in (*SIDES, "resources") and v == {})}


def comparable_output(source: Content) -> Any:
    return comparable([root for root, _ in parse(source.text, source.file)])


def _amount(value: Any) -> Any:
    """In thousandths, spelt so that it can be made comparable again."""
    try:
        return f"{parse_quantity(value)}m"
    except QuantityError:
        return value
