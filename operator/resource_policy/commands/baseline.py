"""Telling the findings that an earlier `check -o json` had from those that are new."""

import re
from collections import Counter
from functools import cache
from operator import ne

from msgspec import MsgspecError, Struct, json

from resource_policy.commands.judgement import Judgement
from resource_policy.core.changes.baselines import Accepted
from resource_policy.core.model.findings import Key
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.found import Manifests
from resource_policy.files.manifests.manifest import Manifest
from resource_policy.files.text import read_source

_Key = tuple[str | None, ...]
_Place = tuple[str, ...]
_SUFFIX = re.compile(r"(?<=[-.])[a-z0-9]{3,}$")
_RANDOM = re.compile(r"(?=.{5})(.*[0-9].*|[^aeiou]*)")


class _Workload(Struct):
    kind: str
    namespace: str
    name: str
    findings: list[Accepted]
    cluster: str = ""


class _Report(Struct):
    workloads: list[_Workload]
    warnings: list[Accepted] = []


def place_of(workload: Manifest | _Workload | None) -> _Place:
    if workload is None:
        return ()
    cluster = workload.place.cluster if isinstance(workload, Manifest) else workload.cluster
    return *filter(None, [cluster]), workload.namespace, workload.kind, workload.name


def identity(where: tuple[str, ...], found: Key | Accepted) -> _Key:
    """What stays the same when lines and files move, and when a value changes."""
    return *where, found.container, found.rule, found.policy, found.policy_rule, found.quota


class Baseline:
    def __init__(self, file: str) -> None:
        try:
            report = json.decode(read_source(file).text, type=_Report)
        except (MsgspecError, RecursionError) as error:
            cause = f"not the output of `resource-policy check -o json`: {error}"
            raise InputError(cause, file) from None
        self._known: dict[_Key, list[Accepted]] = {}
        places = list(map(place_of, report.workloads))
        self._places = list(dict.fromkeys(places))
        entries = [
            (p, f) for p, w in zip(places, report.workloads, strict=True) for f in w.findings
        ]
        for subject, found in (*entries, *(((), warning) for warning in report.warnings)):
            self._known.setdefault(identity(subject, found), []).append(found)

    def mark(self, judgement: Judgement, found: Manifests) -> int:
        """Mark the findings that are known, and return how many have been mended."""
        entries = [(j.manifest, located) for j in judgement.workloads for located in j.findings]
        present: Counter[_Key] = Counter()
        places = self._matched([judged.manifest for judged in judgement.workloads], found)
        for manifest, located in (*entries, *((None, note) for note in judgement.notes)):
            key, finding = (
                identity(places[manifest] if manifest else (), located.finding.key),
                located.finding,
            )
            located.known = any(
                old.covers(finding, bool(manifest)) for old in self._known.get(key, ())
            )
            # Another warning of its rule doesn't stand for one that has gone.
            present[key] += int(located.known or manifest is not None)
        return sum(max(0, len(own) - present[key]) for key, own in self._known.items())

    def _matched(self, manifests: list[Manifest], found: Manifests) -> dict[Manifest, _Place]:
        """A name with a random suffix stands for one of the baseline's that has gone."""
        places: dict[Manifest, _Place] = {m: place_of(m) for m in manifests}
        present, known = set(places.values()), set(self._places)
        gone: dict[_Place, list[_Place]] = {}
        for place in (one for one in self._places if one not in present):
            gone.setdefault(_masked(place), []).append(place)
        again = cache(lambda file: found.sources[file].build(file, {}, anew=True).text)
        for manifest, place in places.items():
            if place in known or not (alike := gone.get(_masked(place))):
                continue
            if _look_random(place[-1], alike[0][-1]) or (
                manifest.file in found.outputs and manifest.name not in again(manifest.file)
            ):
                places[manifest] = alike.pop(0)
        return places


def _look_random(*names: str) -> bool:
    """As two times do, or two suffixes that have next to nothing in common."""
    old, new = (_SUFFIX.findall(name)[0] for name in names)
    unlike = sum(map(ne, old, new)) >= len(old) - 2 or (old + new).isdecimal()
    return unlike and all(map(_RANDOM.fullmatch, (old, new)))


def _masked(place: _Place) -> _Place:
    return *place[:-1], _SUFFIX.sub(lambda suffix: "?" * len(suffix[0]), place[-1])
