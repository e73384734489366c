"""Telling the findings that an earlier `check -o json` had from those that are new."""

from collections import Counter

from msgspec import MsgspecError, Struct, json

from resource_policy.commands.judgement import Judgement
from resource_policy.core.changes.baselines import Accepted
from resource_policy.core.model.findings import Key
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.manifest import Manifest
from resource_policy.files.text import read_source

_Key = tuple[str | None, ...]


class _Workload(Struct):
    kind: str
    namespace: str
    name: str
    findings: list[Accepted]


class _Report(Struct):
    workloads: list[_Workload]
    warnings: list[Accepted] = []


def identity(workload: Manifest | _Workload | None, found: Key | Accepted) -> _Key:
    """What stays the same when lines and files move, and when a value changes."""
    where = (workload.namespace, workload.kind, workload.name) if workload else ()
    return *where, found.container, found.rule, found.policy, found.policy_rule, found.quota


class Baseline:
    def __init__(self, file: str) -> None:
        try:
            report = json.decode(read_source(file).text, type=_Report)
        except (MsgspecError, RecursionError) as error:
            cause = f"not the output of `resource-policy check -o json`: {error}"
            raise InputError(cause, file) from None
        self._known: dict[_Key, list[Accepted]] = {}
        entries = [
            (workload, found) for workload in report.workloads for found in workload.findings
        ]
        for subject, found in (*entries, *((None, warning) for warning in report.warnings)):
            self._known.setdefault(identity(subject, found), []).append(found)

    def mark(self, judgement: Judgement) -> int:
        """Mark the findings that are known, and return how many have been mended."""
        entries = [(j.manifest, located) for j in judgement.workloads for located in j.findings]
        present: Counter[_Key] = Counter()
        for manifest, located in (*entries, *((None, note) for note in judgement.notes)):
            key, finding = identity(manifest, located.finding.key), located.finding
            located.known = any(
                old.covers(finding, bool(manifest)) for old in self._known.get(key, ())
            )
            # Another warning of its rule doesn't stand for one that has gone.
            present[key] += int(located.known or manifest is not None)
        return sum(max(0, len(found) - present[key]) for key, found in self._known.items())
