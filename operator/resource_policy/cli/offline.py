"""Judging manifests as a cluster would that holds just these objects."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from resource_policy.cli.render.results import finding_json
from resource_policy.cli.render.terminal import plain
from resource_policy.core.apiserver.bounds import check_claim
from resource_policy.core.apiserver.versions import version_warnings
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, has_errors
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.records import Ref
from resource_policy.core.policy.offline import offline_rules
from resource_policy.core.policy.regime import Regime
from resource_policy.core.policy.warnings import policy_warnings
from resource_policy.core.quotas.budget import Use
from resource_policy.core.quotas.declared import Declared, declared_budget
from resource_policy.core.workloads.assessment import Assessment, assess_under
from resource_policy.core.workloads.selectors import selector_findings
from resource_policy.files.found import Manifest, Manifests, Subject


@dataclass(slots=True)
class Located:
    finding: Finding
    file: str
    line: int
    known: bool = False
    """Whether the baseline has it."""

    def json(self) -> dict[str, Any]:
        return (
            finding_json(self.finding)
            | {"file": plain(self.file), "line": self.line}
            | ({"known": True} if self.known else {})
        )


@dataclass(slots=True)
class Judged:
    manifest: Manifest
    assessment: Assessment | None
    """None for a claim."""
    findings: list[Located]
    subject: Subject | None = None
    regime: Regime = field(default_factory=Regime)

    @property
    def admitted(self) -> bool:
        return (
            self.assessment.admitted
            if self.assessment
            else not has_errors(f.finding for f in self.findings)
        )


@dataclass(slots=True)
class Judgement:
    workloads: list[Judged]
    notes: list[Located]
    """Findings about policies and namespaces, and about what was passed over."""
    uses: dict[str, list[Use]] = field(default_factory=dict)
    """Each line of each quota, by namespace."""

    @property
    def findings(self) -> list[Located]:
        return [*self.notes, *(found for judged in self.workloads for found in judged.findings)]


def judge(
    found: Manifests,
    labels: Mapping[str | None, dict[str, str]],
    version: tuple[int, int],
    now: datetime,
) -> Judgement:
    """`labels` are from the command line, by namespace; None stands for any unknown one."""
    result = Judgement([], [*warnings_of(found, now), *(Located(*note) for note in found.notes)])
    policies = {name: policy for name, (policy, _) in found.policies.items()}
    present = {(s.manifest.namespace, s.manifest.kind, s.manifest.name) for s in found.subjects}
    regimes: dict[str, Regime] = {}
    limited: dict[str, list[Judged]] = {}
    for subject in found.subjects:
        manifest, owner, name = subject.manifest, subject.owner, subject.manifest.namespace
        if owner and (name, owner.kind, owner.name) in present:
            continue  # An export of a Deployment with its ReplicaSets and pods counts once.
        if name not in regimes:
            ranges, quotas = found.limit_ranges.get(name, {}), found.quotas.get(name, {})
            applied, others = found.applied.get(name, ({}, []))
            home, known = found.namespaces.get(name), applied | policies
            regime, notes = offline_rules(name, home, ranges, known, labels, now, quotas, version)
            notes += (_missing_range(name, other) for other in others if other not in ranges)
            notes += [] if regimes else version_warnings(version)
            regimes[name] = regime
            result.notes += (Located(note, manifest.file, manifest.root.line) for note in notes)
        result.workloads.append(_judged(subject, regimes[name]))
        if regimes[name].quotas:
            limited.setdefault(name, []).append(result.workloads[-1])
    for name, group in limited.items():
        autoscalers = found.autoscalers.get(name, {}).values()
        each, result.uses[name] = declared_budget(
            list(map(declared, group)), regimes[name].quotas, autoscalers
        )
        for judged, findings in zip(group, each, strict=True):
            judged.findings += (
                Located(f, judged.manifest.file, judged.manifest.root.line) for f in findings
            )
    return result


def _missing_range(namespace: str, name: str) -> Finding:
    headline = f'namespace "{namespace}" also has the LimitRange "{name}"'
    detail = f"its defaults were not applied; add `kubectl get limitrange {name} -o yaml` with -f"
    return Finding.of(Check.NOT_CHECKED, headline, detail)


def declared(judged: Judged) -> Declared:
    manifest, subject = judged.manifest, judged.subject
    assert subject is not None
    # Objects with a generated name are all different.
    uid = "" if "name" in manifest.root["metadata"] else f"{manifest.file}:{manifest.root.line}"
    ref = Ref(manifest.root["apiVersion"], manifest.kind, manifest.name, uid)
    return Declared(ref, subject.content, judged.assessment, subject.workload, subject.sized)


def _judged(subject: Subject, regime: Regime) -> Judged:
    manifest, content = subject.manifest, subject.content
    if isinstance(content, Claim):
        assessment, findings = None, tuple(check_claim(content, regime.ranges))
    else:
        assessment = assess_under(content, regime)
        findings = assessment.findings + selector_findings(filter(None, [subject.workload]))
    located = [Located(finding, manifest.file, manifest.line_of(finding)) for finding in findings]
    return Judged(manifest, assessment, located, subject, regime)


def warnings_of(found: Manifests, now: datetime) -> Iterator[Located]:
    for policy, manifest in found.policies.values():
        for warning in policy_warnings(policy, now):
            yield Located(warning, manifest.file, manifest.root.line_of(*warning.path))
