"""Telling the findings that an earlier `check -o json` had from those that are new."""

from collections import Counter

from msgspec import MsgspecError, Struct, json

from resource_policy.cli.offline import Judgement
from resource_policy.core.model.findings import Finding
from resource_policy.files.errors import InputError
from resource_policy.files.found import Manifest
from resource_policy.files.sources import read_source

_Key = tuple[str | None, ...]
_Gaps = dict[str, int | None]
_GRAVER = ("warning", "error")


class _Finding(Struct, rename="camel"):
    rule: str
    message: str = ""
    container: str | None = None
    field: str | None = None
    policy: str | None = None
    policy_rule: str | None = None
    quota: str | None = None
    gaps: _Gaps | None = None
    severity: str = "error"
    action: str | None = None

    @property
    def denied(self) -> bool:
        """A baseline that has no `action` says it only in the message."""
        return self.action == "Deny" if self.action else "refuses it" in self.message


class _Workload(Struct):
    kind: str
    namespace: str
    name: str
    findings: list[_Finding]


class _Report(Struct):
    workloads: list[_Workload]
    warnings: list[_Finding] = []


def identity(subject: Manifest | _Workload | None, found: Finding | _Finding) -> _Key:
    """What stays the same when lines and files move, and when a value changes."""
    if subject is None:
        return found.rule, found.policy, found.message
    where = (subject.namespace, subject.kind, subject.name, found.container)
    return *where, found.rule, found.policy, found.policy_rule, found.quota


class Baseline:
    def __init__(self, file: str) -> None:
        try:
            report = json.decode(read_source(file).text, type=_Report)
        except (MsgspecError, RecursionError) as error:
            cause = f"not the output of `resource-policy check -o json`: {error}"
            raise InputError(cause, file) from None
        self._known: dict[_Key, list[_Finding]] = {}
        entries = [
            (workload, found) for workload in report.workloads for found in workload.findings
        ]
        for subject, found in (*entries, *((None, warning) for warning in report.warnings)):
            self._known.setdefault(identity(subject, found), []).append(found)

    def mark(self, judgement: Judgement) -> int:
        """Mark the findings that are known, and return how many have been mended."""
        entries = [(j.manifest, located) for j in judgement.workloads for located in j.findings]
        present: Counter[_Key] = Counter()
        for subject, located in (*entries, *((None, note) for note in judgement.notes)):
            key = identity(subject, located.finding)
            present[key] += 1
            located.known = any(_covers(old, located.finding) for old in self._known.get(key, ()))
        return sum(max(0, len(found) - present[key]) for key, found in self._known.items())


def _covers(old: _Finding, new: Finding) -> bool:
    """Whether nothing in it has got worse. A missing value is the worst."""
    if (new.action == "Deny" and not old.denied) or (old.severity, new.severity) == _GRAVER:
        return False
    if old.gaps is None:
        return old.field == new.field
    return all(
        key in old.gaps and ((was := old.gaps[key]) is None or (gap is not None and gap <= was))
        for key, gap in new.gaps
    )
