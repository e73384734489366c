"""Changing a value in the patch or the file that has it, in place of a further patch."""

from resource_policy.files.manifests.intents import Intent
from resource_policy.files.sources.edits import Edit
from resource_policy.files.sources.kustomize.origins import OverlaySources
from resource_policy.files.sources.pieces import Slot
from resource_policy.files.yaml.changes import leaves, put
from resource_policy.files.yaml.editing import NULL, Changes


def update_for(intent: Intent, sources: OverlaySources, bases: bool = False) -> tuple[Intent, Edit]:
    """Those of a workload's changes that have such a place, which may be in its `bases`."""
    covered, writes = dict[str, Changes](), list[tuple[Slot, str | None]]()
    for part, changes in intent.changes.items():
        for path, value in leaves(changes):
            slots = sources.slots(intent.manifest, part, path)
            own = [slot for slot in slots if bases or slot.piece.own]
            setting = (slot for slot in own if slot.value is not None)
            beside = (slot for slot in own if slot.has_resources or slot.piece.names)
            if not (slot := next(setting, None) or next(beside, None)):
                continue
            below = any(other.value is not None for other in slots[slots.index(slot) + 1 :])
            merges = isinstance(slot.piece.root, dict)
            if value is None and not merges and slot.value is None:
                continue
            if value is None and below and slot.keys == ("value",):
                writes.append((slot._replace(keys=("op",)), "remove"))
            writes.append((slot, NULL if value is None and below and merges else value))
            put(covered.setdefault(part, {}), path, value)
    return Intent(intent.manifest, covered), Edit(tuple(writes))
