"""Changing a value in the overlay's own patch or file that has it, in place of a further patch."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from resource_policy.api.model import Path
from resource_policy.files.manifests.intents import Intent
from resource_policy.files.sources.kustomize.origins import OverlaySources, Slot
from resource_policy.files.yaml.changes import leaves, put
from resource_policy.files.yaml.editing import NULL, Changes
from resource_policy.files.yaml.text_edits import edited, edited_within


@dataclass(eq=False)
class Update:
    intent: Intent
    """Those of a workload's changes that have such a place."""
    writes: list[tuple[Slot, Path, str | None]]


def update_for(intent: Intent, sources: OverlaySources) -> Update:
    covered, writes = dict[str, Changes](), list[tuple[Slot, Path, str | None]]()
    for part, changes in intent.changes.items():
        for path, value in leaves(changes):
            slots = sources.slots(intent.manifest, part, path)
            own = [slot for slot in slots if slot.piece.own]
            setting = (slot for slot in own if slot.value is not None)
            beside = (slot for slot in own if slot.has_resources or slot.piece.names)
            if not (slot := next(setting, None) or next(beside, None)):
                continue
            below = any(other.value is not None for other in slots[slots.index(slot) + 1 :])
            merges = isinstance(slot.piece.root, dict)
            if value is None and not merges and slot.value is None:
                continue
            if value is None and below and slot.keys == ("value",):
                writes.append((slot, ("op",), "remove"))
            writes.append((slot, slot.keys, NULL if value is None and below and merges else value))
            put(covered.setdefault(part, {}), path, value)
    return Update(Intent(intent.manifest, covered), writes)


def texts_with(updates: Iterable[Update], text_of: Callable[[str], str]) -> dict[str, str] | None:
    """By file. None if one can't be edited safely."""
    wanted: dict[tuple[str, Path], dict[Path, Changes]] = {}
    for slot, keys, value in (write for update in updates for write in update.writes):
        piece = slot.piece
        own = wanted.setdefault((piece.file, piece.inline), {})
        put(own.setdefault((piece.number, *slot.holder), {}), keys, value)
    texts: dict[str, str] = {}
    for (file, inline), changes in wanted.items():
        old = texts.get(file) or text_of(file)
        if (
            new := edited_within(old, (0, *inline), changes) if inline else edited(old, changes)
        ) is None:
            return None
        texts[file] = new
    return texts
