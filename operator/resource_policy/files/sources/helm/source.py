"""A chart as a Source. Its workloads are changed through its last values file."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path as File
from typing import Any

from resource_policy.api.model import Path, format_path
from resource_policy.core.model.findings import some_names
from resource_policy.files.manifests.intents import Intent, Part, refusing
from resource_policy.files.manifests.manifest import Manifest, Spot
from resource_policy.files.manifests.source import Edits, Prover, Refused, Texts
from resource_policy.files.sources.helm.keys import ChartKeys, key_words
from resource_policy.files.sources.helm.rendering import Chart
from resource_policy.files.text import Content
from resource_policy.files.yaml.changes import (
    SIDES,
    comparable,
    get,
    leaves,
    put,
    resources_after,
)
from resource_policy.files.yaml.editing import NULL, Changes, Quoted
from resource_policy.files.yaml.text_edits import edited

_Writes = dict[Path, str | None]
_NO_FILE = "<values>"


class HelmChart:
    verbatim, contents = False, dict[str, bytes]()

    def __init__(self, chart: Chart, keys: ChartKeys) -> None:
        self.file, self._chart, self._keys = chart.path, chart, keys
        self._last = chart.values[-1] if chart.values else Content(_NO_FILE, "", True, True)
        self.files = {File(self._last.file).resolve()}

    def build(self, file: str, edits: Edits) -> Content:
        return self._chart.render(edits.get(File(self._last.file).resolve()))

    def origin(self, spot: Spot) -> Spot:
        return self._keys.of_line(spot.line)

    def of_value(self, manifest: Manifest, part: str, path: Path) -> Spot:
        return self._keys.of_value(manifest, part, path)

    def mend(self, intents: Sequence[Intent], prover: Prover) -> Refused:
        keys, last, refused = self._keys, self._last, dict[Part, str]()
        values, before = _ValueEdits(intents, keys), prover.open(last.file, last.data)
        # Containers that one key feeds change together or not at all.
        together: dict[object, list[Intent]] = {}
        for intent, name in ((i, name) for i in intents for name in i.changes):
            shared = min(map(key_words, keys.feeds(intent.manifest, name).values()), default=None)
            together.setdefault(shared or (intent, name), []).append(intent.only(name))
        proposals = []
        for parts in together.values():
            writes = values.writes(parts, whole=False)
            if why := next(filter(None, (values.obstacle(part, writes) for part in parts)), None):
                refused |= refusing(parts, why)
            else:
                proposals.append((parts, writes))

        def write(each: list[_Writes]) -> Texts | None:
            text = edited(prover.open(last.file), values.changes(each))
            return None if text is None else {last.file: text}

        failed = prover.attempt(self, proposals, write)
        # A key that is set can replace a preset or a fallback, and must then hold all the values.
        again = [(parts, values.writes(parts, whole=True)) for (parts, _), _ in failed]
        for (parts, _), why in prover.attempt(self, again, write):
            refused |= refusing(parts, why)
        if last.rendered and prover.open(last.file) != before:
            prover.show(last.file)
        return refused


class _ValueEdits:
    def __init__(self, intents: Sequence[Intent], keys: ChartKeys) -> None:
        self._keys, self._intents = keys, {intent.manifest: intent for intent in intents}
        layers = keys.values.layers
        self._below, self._last = (
            (layers[:-1], layers[-1].root) if keys.chart.values else (layers, {})
        )

    def writes(self, parts: Iterable[Intent], whole: bool) -> _Writes:
        found: _Writes = {}
        for intent, name in ((part, name) for part in parts for name in part.changes):
            amounts = dict(leaves(intent.changes[name]))
            if whole:
                amounts |= leaves({"resources": _final(intent.manifest, name, intent)})
            for path, value in amounts.items():
                if key := self._keys.key_of(intent.manifest, name, path):
                    found[key] = value
        return found

    def obstacle(self, intent: Intent, writes: _Writes) -> str | None:
        (name,), keys = intent.changes, self._keys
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
            spec, intent = manifest.pod["spec"], self._intents.get(manifest)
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

    def changes(self, each: Iterable[_Writes]) -> dict[Path, Changes]:
        wanted: dict[Path, Changes] = {}
        for key, value in (write for writes in each for write in writes.items()):
            if value is None and any(layer.sets(key) for layer in self._below):
                value = NULL
            elif value and value[-1].isdigit():
                value = Quoted(value, '"')  # Helm would read a number as a float.
            held = _through_last_list(key)
            put(wanted.setdefault((0, *held), {}), key[len(held) :], value)
        return wanted


def _final(manifest: Manifest, name: str, intent: Intent | None) -> dict[str, Any]:
    changes = intent.changes.get(name, {}) if intent else {}
    found = resources_after(get(manifest.root, manifest.path_of(name)), changes) or {}
    return {side: found[side] for side in SIDES if side in found}


def _amount(value: str | None) -> Any:
    return value and comparable(value, True)


def _through_last_list(key: Path) -> Path:
    return key[: max((n + 1 for n, step in enumerate(key) if isinstance(step, int)), default=0)]
