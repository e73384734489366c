"""Judging manifests as a cluster would that holds just these objects."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from resource_policy.cli.render.results import finding_json
from resource_policy.cli.render.terminal import plain
from resource_policy.core.apiserver.admission import for_version
from resource_policy.core.apiserver.bounds import check_claim
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Claim, Range
from resource_policy.core.policy.offline import LABELS_UNKNOWN as LABELS_UNKNOWN
from resource_policy.core.policy.offline import offline_rules
from resource_policy.core.policy.selection import Selection
from resource_policy.core.policy.warnings import policy_warnings
from resource_policy.core.workloads.assessment import Assessment, assess
from resource_policy.files.manifests import Manifest, Manifests, Subject


@dataclass(slots=True)
class Located:
    finding: Finding
    file: str
    line: int

    def json(self) -> dict[str, Any]:
        return finding_json(self.finding) | {"file": plain(self.file), "line": self.line}


@dataclass(slots=True)
class Judged:
    manifest: Manifest
    assessment: Assessment | None
    """None for a claim."""
    findings: list[Located]

    @property
    def admitted(self) -> bool:
        return self.assessment.admitted if self.assessment else not self.findings


@dataclass(slots=True)
class Judgement:
    workloads: list[Judged]
    notes: list[Located]
    """Findings about policies and namespaces."""


def judge(
    found: Manifests,
    labels: Mapping[str | None, dict[str, str]],
    version: tuple[int, int],
    now: datetime,
) -> Judgement:
    """`labels` are from the command line, by namespace; None stands for any unknown one."""
    result = Judgement([], list(warnings_of(found, now)))
    policies = {name: policy for name, (policy, _) in found.policies.items()}
    present = {(s.manifest.namespace, s.manifest.kind, s.manifest.name) for s in found.subjects}
    rules: dict[str, tuple[tuple[Range, ...], Selection]] = {}
    for subject in found.subjects:
        manifest, owner = subject.manifest, subject.owner
        if owner and (manifest.namespace, owner.kind, owner.name) in present:
            continue  # An export of a Deployment with its ReplicaSets and pods counts once.
        if manifest.namespace not in rules:
            ranges, selection, notes = offline_rules(
                manifest.namespace,
                found.namespaces.get(manifest.namespace),
                found.limit_ranges.get(manifest.namespace, {}),
                policies,
                labels,
                now,
            )
            rules[manifest.namespace] = ranges, selection
            result.notes += (Located(note, manifest.file, manifest.root.line) for note in notes)
        result.workloads.append(_judged(subject, *rules[manifest.namespace], version))
    return result


def warnings_of(found: Manifests, now: datetime) -> Iterator[Located]:
    for policy, manifest in found.policies.values():
        for warning in policy_warnings(policy, now):
            yield Located(warning, manifest.file, manifest.root.line_of(*warning.path))


def _judged(
    subject: Subject, ranges: tuple[Range, ...], selection: Selection, version: tuple[int, int]
) -> Judged:
    manifest, content = subject.manifest, subject.content
    if isinstance(content, Claim):
        assessment, findings = None, tuple(check_claim(content, ranges))
    else:
        pod = replace(content, shape=for_version(content.shape, version))
        assessment = assess(pod, ranges, selection)
        findings = assessment.findings
    located = [Located(finding, manifest.file, manifest.line_of(finding)) for finding in findings]
    return Judged(manifest, assessment, located)
