"""Judging manifests as a cluster would that holds just these objects."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.cli.manifests import Manifest, Manifests, Subject
from resource_policy.cli.results import finding_json
from resource_policy.cli.terminal import plain
from resource_policy.core.admission import for_version
from resource_policy.core.assessment import Assessment, assess
from resource_policy.core.bounds import Claim, check_claim
from resource_policy.core.defaulting import Range
from resource_policy.core.desired import decide, ranges_after, ranges_of
from resource_policy.core.findings import Finding
from resource_policy.core.records import Namespace, Policy
from resource_policy.core.selection import Selection, select
from resource_policy.core.warnings import policy_warnings

LABELS_UNKNOWN = "namespace-labels-unknown"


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
            ranges, selection, notes = _rules(manifest.namespace, found, policies, labels, now)
            rules[manifest.namespace] = ranges, selection
            result.notes += (Located(note, manifest.file, manifest.root.line) for note in notes)
        result.workloads.append(_judged(subject, *rules[manifest.namespace], version))
    return result


def warnings_of(found: Manifests, now: datetime) -> Iterator[Located]:
    for policy, manifest in found.policies.values():
        for warning in policy_warnings(policy, now):
            parts = re.split(r"[.\[\]]+", warning.field or "", maxsplit=4)
            path = (int(part) if part.isdigit() else part for part in parts)
            yield Located(warning, manifest.file, manifest.root.line_of(*path))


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


def _rules(
    name: str,
    found: Manifests,
    policies: Mapping[str, Policy],
    labels: Mapping[str | None, dict[str, str]],
    now: datetime,
) -> tuple[tuple[Range, ...], Selection, list[Finding]]:
    def note(rule: str, headline: str, detail: str) -> Finding:
        return Finding(rule, "warning", f'namespace "{name}" {headline}', detail)

    declared = found.namespaces.get(name)
    known = declared or name in labels or None in labels or name in names.PROTECTED_NAMESPACES
    given = (declared.labels if declared else labels.get(None, {})) | labels.get(name, {})
    namespace = Namespace(name, given | {names.NAMESPACE_NAME_LABEL: name})
    undecided = [] if known else sorted(n for n, p in policies.items() if _needs_labels(p, name))
    selection = select((p for n, p in policies.items() if n not in undecided), namespace, now)
    existing = found.limit_ranges.get(name, {})
    decision = decide(namespace, selection, existing, policies)
    # Without its policy, an exported LimitRange of ours is simply a LimitRange.
    ranges = ranges_after(decision, existing) if decision.holder else ranges_of(existing)
    notes = [
        note("limit-range-conflict", f'has a conflict for policy "{clash.policy}"', clash.message)
        for clash in decision.clashes
        if clash.reason != "Overridden"
    ]
    if undecided:
        listed = ", ".join(f'"{policy}"' for policy in undecided)
        detail = (
            f"its workloads were not checked against {listed}; add its Namespace manifest,"
            f" or pass --namespace-labels {name}:KEY=VALUE"
        )
        notes.append(note(LABELS_UNKNOWN, "has unknown labels", detail))
    elif not selection.policies and not ranges:
        detail = "only Kubernetes' own rules were checked; " + (
            "no policy selects it" if policies else "add a ResourcePolicy with -f"
        )
        notes.append(note("no-policy-applies", "has no policy and no LimitRange", detail))
    return ranges, selection, notes


def _needs_labels(policy: Policy, namespace: str) -> bool:
    """Whether the namespace's name leaves it open if the policy selects it."""
    assert policy.spec is not None
    selector, key = policy.spec.namespace_selector, names.NAMESPACE_NAME_LABEL
    name_fits = selector.match_labels.get(key, namespace) == namespace and all(
        term.matches({key: namespace}) for term in selector.match_expressions if term.key == key
    )
    return name_fits and bool(selector.keys() - {key})
