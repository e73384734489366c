"""Edits of a chart's workloads as edits of its last values file, proved by rendering it again."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from resource_policy.api.model import Path, format_path
from resource_policy.core.model.findings import some_names
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.found import Manifest
from resource_policy.files.manifests.intents import Intent, Part, intended
from resource_policy.files.sifting import sift
from resource_policy.files.sources.helm.keys import ChartKeys, key_words
from resource_policy.files.yaml.changes import (
    SIDES,
    comparable,
    comparable_output,
    get,
    leaves,
    put,
    resources_after,
)
from resource_policy.files.yaml.editing import NULL, Changes, Quoted
from resource_policy.files.yaml.text_edits import Rewritten, edited

_Writes = dict[Path, str | None]
_Group = tuple[list[Part], _Writes]
"""Containers that one key feeds, which change together or not at all."""


def prove_values(intents: Sequence[Intent], keys: ChartKeys) -> tuple[Rewritten, dict[Part, str]]:
    trial, refused = _Trial(intents, keys), dict[Part, str]()
    trees: dict[object, list[Part]] = {}
    for intent, name in ((i, name) for i in intents for name in i.changes):
        shared = min(map(key_words, keys.feeds(intent.manifest, name).values()), default=None)
        trees.setdefault(shared or (intent, name), []).append((intent, name))
    groups = []
    for parts in trees.values():
        writes = trial.writes(parts, whole=False)
        if why := next(filter(None, (trial.obstacle(part, writes) for part in parts)), None):
            refused |= dict.fromkeys(parts, why)
        else:
            groups.append((parts, writes))
    kept, failed = sift(groups, trial.fault)
    # A key that is set can replace a preset or a fallback, and must then hold all the values.
    again = [(parts, trial.writes(parts, whole=True)) for (parts, _), _ in failed]
    more, failed = sift(again, partial(trial.fault, kept))
    refused |= {part: why for (parts, _), why in failed for part in parts}
    if kept or more:
        trial.file.after = trial.text([*kept, *more]) or trial.file.before
    return trial.file, refused


class _Trial:
    def __init__(self, intents: Sequence[Intent], keys: ChartKeys) -> None:
        self._keys, self._intents = keys, {id(intent.manifest): intent for intent in intents}
        last = keys.chart.values[-1] if keys.chart.values else None
        self.file = Rewritten(last.file, last.data) if last else Rewritten("", b"")
        layers = keys.values.layers
        self._below, self._last = (layers[:-1], layers[-1].root) if last else (layers, {})
        self._start = comparable_output(keys.rendered)
        self._random: set[Path] = set()

    def writes(self, parts: Iterable[Part], whole: bool) -> _Writes:
        found: _Writes = {}
        for intent, name in parts:
            amounts = dict(leaves(intent.changes[name]))
            if whole:
                amounts |= leaves({"resources": _final(intent.manifest, name, intent)})
            for path, value in amounts.items():
                if key := self._keys.key_of(intent.manifest, name, path):
                    found[key] = value
        return found

    def obstacle(self, part: Part, writes: _Writes) -> str | None:
        (intent, name), keys = part, self._keys
        for path, _ in leaves(intent.changes[name]):
            if (key := keys.key_of(intent.manifest, name, path)) is None:
                return (
                    f"the template {intent.manifest.place.origin} takes its {format_path(path)}"
                    " from no key that was found in the values"
                )
            if get(self._last, held := _through_last_list(key)) is None and held:
                return f"{key_words(key)} is in a list that the last values file doesn't have"
            if others := sorted(set(self._upset_by(key, writes[key]))):
                return f"{key_words(key)} also feeds {some_names(others)}, where that isn't wanted"
        return None

    def _upset_by(self, key: Path, value: str | None) -> Iterator[str]:
        for manifest in self._keys.manifests:
            spec, intent = manifest.pod["spec"], self._intents.get(id(manifest))
            for name in (
                c["name"] for k in ("initContainers", "containers") for c in spec.get(k, ())
            ):
                for path in (p for p, k in self._keys.feeds(manifest, name).items() if k == key):
                    final = get(_final(manifest, name, intent), path[1:])
                    if _amount(final) != _amount(value):
                        yield (
                            f'{".".join(map(str, path[1:]))} of container "{name}" in'
                            f" {manifest.kind}/{manifest.name} ({manifest.place.origin})"
                        )

    def text(self, groups: Iterable[_Group]) -> str | None:
        wanted: dict[Path, Changes] = {}
        for key, value in (write for _, writes in groups for write in writes.items()):
            if value is None and any(layer.sets(key) for layer in self._below):
                value = NULL
            elif value and value[-1].isdigit():
                value = Quoted(value, '"')  # Helm would read a number as a float.
            held = _through_last_list(key)
            put(wanted.setdefault((0, *held), {}), key[len(held) :], value)
        return edited(self.file.before, wanted)

    def fault(self, *batches: Sequence[_Group]) -> str | None:
        groups = [group for batch in batches for group in batch]
        if (text := self.text(groups)) is None:
            return f"the layout of {self.file.file}, or an anchor in it, allows no safe edit"
        parts = (part for own, _ in groups for part in own)
        expected = intended(self._start, (Intent(i.manifest, {n: i.changes[n]}) for i, n in parts))
        try:
            found = comparable_output(self._keys.chart.render(self.file.encoded(text)))
            if not (odd := set(_differences(expected, found, ())) - self._random):
                return None
            # Passwords, certificates and times differ without any edit.
            self._random.update(
                _differences(self._start, comparable_output(self._keys.chart.render()), ())
            )
        except InputError as error:
            return f"after that edit {error.cause}"
        if not (odd := odd - self._random):
            return None
        number, *path = min(odd, key=str) or (None,)
        if not isinstance(number, int):
            return "that edit would change which objects the chart makes"
        kind, name = (get(expected[number], p) for p in (("kind",), ("metadata", "name")))
        right, wrong = (get(side[number], tuple(path)) for side in (expected, found))
        subject = f"{format_path(tuple(path))} of {kind}/{name} ({self._keys.template_of(number)})"
        if (right, wrong) == (None, "0m"):
            return f"a null would reach {subject}, so that has to go from the file that sets it"
        return f"that edit would also change {subject} from {right!r:.80} to {wrong!r:.80}"


def _final(manifest: Manifest, name: str, intent: Intent | None) -> dict[str, Any]:
    changes = intent.changes.get(name, {}) if intent else {}
    found = resources_after(get(manifest.root, manifest.path_of(name)), changes) or {}
    return {side: found[side] for side in SIDES if side in found}


def _amount(value: str | None) -> Any:
    return value and comparable(value, True)


def _through_last_list(key: Path) -> Path:
    return key[: max((n + 1 for n, step in enumerate(key) if isinstance(step, int)), default=0)]


def _differences(old: Any, new: Any, path: Path) -> Iterator[Path]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(*pair, (*path, index))
    else:
        yield path
