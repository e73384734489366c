"""Changing a chart's workloads through its values, wherever those are kept."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from resource_policy.api.model import Path, format_path
from resource_policy.core.model.findings import some_names
from resource_policy.files.manifests.intents import Intent, refusing
from resource_policy.files.manifests.manifest import Manifest, Spot
from resource_policy.files.manifests.source import Refused
from resource_policy.files.sources.edits import Edit, Options
from resource_policy.files.sources.helm.keys import ChartKeys, key_words
from resource_policy.files.sources.pieces import Slot, Slots, nearest
from resource_policy.files.yaml.changes import (
    SIDES,
    comparable,
    get,
    leaves,
    resources_after,
    through_last_list,
)
from resource_policy.files.yaml.editing import NULL, Quoted

Writes = dict[Path, str | None]


class ValueEdits:
    def __init__(
        self,
        keys: ChartKeys,
        slots: Slots,
        patched: Callable[[Writes], Iterable[Edit]] = lambda _: (),
    ) -> None:
        """`patched` gives the ways to set values where none of the `slots` will do."""
        self.keys, self._slots, self._patched = keys, slots, patched

    def spot(self, manifest: Manifest, part: str, path: Path) -> Spot | None:
        key = self.keys.key_near(manifest, part, path)
        if key is None or (slot := nearest(self._slots(key), len(key))) is None:
            return None
        return slot.spot._replace(key=key_words(key), template=self._template(manifest))

    def options(self, intents: Sequence[Intent]) -> tuple[Options, Refused]:
        # Containers that one key feeds change together or not at all.
        together: dict[object, list[Intent]] = {}
        for intent, name in ((i, name) for i in intents for name in i.changes):
            feeds = self.keys.feeds(intent.manifest, name).values()
            shared = min(map(key_words, feeds), default=None)
            together.setdefault(shared or (intent, name), []).append(intent.only(name))
        options, refused, meant = Options(), Refused(), {i.manifest: i for i in intents}
        for parts in together.values():
            least, whole = (self._writes(parts, whole) for whole in (False, True))
            if why := next(filter(None, (self._obstacle(p, least, meant) for p in parts)), None):
                refused |= refusing(parts, why)
            else:
                # A key that is set can replace a preset, and must then hold all the values.
                ways = zip(self._ways(least), self._ways(whole), strict=False)
                options[tuple(parts)] = [edit for pair in ways for edit in pair if edit]
        return options, refused

    def _ways(self, writes: Writes) -> Iterator[Edit | None]:
        """Where each value lives, then in the overlay's own values, and then by a patch."""
        slots = {key: self._slots(key) for key in writes}
        for choose in (nearest, _own):
            chosen = [(choose(slots[key], len(key)), key) for key in writes]
            found = [
                (slot, self._text(key, writes[key], slots[key], slot))
                for slot, key in chosen
                if slot
            ]
            yield Edit(tuple(found)) if len(found) == len(writes) else None
        yield from self._patched({key: self._text(key, writes[key], slots[key]) for key in writes})

    def _text(
        self, key: Path, value: str | None, slots: list[Slot], at: Slot | None = None
    ) -> str | None:
        if value is not None:
            return (
                Quoted(value, '"') if value[-1].isdigit() else value
            )  # Helm reads a number as a float.
        setting = [slot for slot in slots if slot.value is not None]
        layers = sum(layer.sets(key) for layer in self.keys.values.layers)
        beneath = layers > bool(setting) or (at and any(slot is not at for slot in setting))
        return NULL if beneath else None

    def _writes(self, parts: Iterable[Intent], whole: bool) -> Writes:
        found: Writes = {}
        for intent, name in ((part, name) for part in parts for name in part.changes):
            amounts = dict(leaves(intent.changes[name]))
            if whole:
                amounts |= leaves({"resources": _final(intent.manifest, name, intent)})
            for path, value in amounts.items():
                if key := self.keys.key_of(intent.manifest, name, path):
                    found[key] = value
        return found

    def _obstacle(
        self, intent: Intent, writes: Writes, meant: dict[Manifest, Intent]
    ) -> str | None:
        (name,), keys = intent.changes, self.keys
        for path, _ in leaves(intent.changes[name]):
            if (key := keys.key_of(intent.manifest, name, path)) is None:
                template = self._template(intent.manifest)
                return (
                    f"the {f'template {template}' if template else 'chart'} takes its"
                    f" {format_path(path)} from no key that was found in the values"
                )
            if through_last_list(key) and not self._slots(key):
                return f"{key_words(key)} is in a list that the values to be edited don't have"
            if writes[key] is None and any(slot.needs_a_value for slot in self._slots(key)):
                return f"the parameter {format_path(key)} sets it, and has to be deleted"
            if others := sorted(set(self._upset_by(key, writes[key], meant))):
                return f"{key_words(key)} also feeds {some_names(others)}, where that isn't wanted"
        return None

    def _upset_by(
        self, key: Path, value: str | None, meant: dict[Manifest, Intent]
    ) -> Iterator[str]:
        for manifest in self.keys.manifests:
            for name in manifest.containers:
                for path in (p for p, k in self.keys.feeds(manifest, name).items() if k == key):
                    final = get(_final(manifest, name, meant.get(manifest)), path[1:])
                    if _amount(final) != _amount(value):
                        template = self._template(manifest)
                        yield (
                            f'{".".join(map(str, path[1:]))} of container "{name}" in'
                            f" {manifest.kind}/{manifest.name}{template and f' ({template})'}"
                        )

    def _template(self, manifest: Manifest) -> str:
        return identity[0] if (identity := self.keys.identity(manifest)) else ""


def _own(slots: Sequence[Slot], depth: int) -> Slot | None:
    """One that no other overrides."""
    setter = next((n for n, slot in enumerate(slots) if not slot.missing), len(slots))
    return nearest([slot for slot in slots[:setter] if slot.piece.own], depth)


def _final(manifest: Manifest, name: str, intent: Intent | None) -> dict[str, Any]:
    changes = intent.changes.get(name, {}) if intent else {}
    found = resources_after(get(manifest.root, manifest.path_of(name)), changes) or {}
    return {side: found[side] for side in SIDES if side in found}


def _amount(value: str | None) -> Any:
    return value and comparable(value, True)
