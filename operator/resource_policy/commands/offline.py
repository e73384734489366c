"""Judging manifests as a cluster would that holds just these objects."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from resource_policy.cli.render.results import finding_json
from resource_policy.cli.render.terminal import plain
from resource_policy.core.apiserver.bounds import check_claim
from resource_policy.core.apiserver.versions import version_warnings
from resource_policy.core.budgets.limits import GroupLimits, groups_among, overbooked
from resource_policy.core.budgets.totals import at_least, budgets_of, taken_by
from resource_policy.core.evaluate.labels import (
    crossings_in,
    namespace_labels,
    offline_rules,
    quota_homes,
)
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.details import default_class
from resource_policy.core.model.findings import Finding, has_errors, some_names
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.quotas import Autoscaler, Group, SharedBudget, by_target
from resource_policy.core.model.records import Namespace, unpack_labels
from resource_policy.core.model.resources import PodResources, with_default_class
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.warnings.crossings import CrossPolicyBreach
from resource_policy.core.policy.warnings.policies import Homes, policy_warnings
from resource_policy.core.quotas.declared import Declared, declared_budget
from resource_policy.core.quotas.fit import QuotaLine
from resource_policy.core.quotas.keys import key_findings, said_once
from resource_policy.core.workloads.assessment import Assessment, NextPod, assess
from resource_policy.core.workloads.dependents import NO_DEPENDENTS, Dependents
from resource_policy.core.workloads.injectors import meshes_for, not_seen
from resource_policy.core.workloads.mending import with_side_effects
from resource_policy.core.workloads.selectors import selector_findings
from resource_policy.files.manifests.found import Manifest, Manifests, Subject
from resource_policy.files.manifests.passed_over import count_words
from resource_policy.files.text import STDIN
from resource_policy.files.yaml.documents import is_placeholder
from resource_policy.kube.decode.details import detail_of


@dataclass(slots=True)
class Located:
    finding: Finding
    file: str
    line: int
    known: bool = False
    """Whether the baseline has it."""
    key: str = ""
    """In a chart's values."""
    template: str = ""

    @property
    def where(self) -> str:
        """With the key that sets it, or else the template, if it is from a chart."""
        source = self.key or (self.template and f"from {self.template}")
        return f"{self.file}:{self.line}" + (f" ({source})" if source else "")

    def json(self) -> dict[str, Any]:
        optional = {"known": self.known, "valuesKey": self.key, "template": self.template}
        return (
            finding_json(self.finding)
            | {"file": plain(self.file), "line": self.line}
            | {name: value for name, value in optional.items() if value}
        )


@dataclass(slots=True)
class Judged:
    manifest: Manifest
    assessment: Assessment | None
    """None for a claim."""
    findings: list[Located]
    subject: Subject | None = None
    rules: NamespaceRules = field(default_factory=NamespaceRules)
    dependents: Dependents = NO_DEPENDENTS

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
    uses: dict[str, list[QuotaLine]] = field(default_factory=dict)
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
    result = Judgement([], [Located(*note) for note in found.notes])
    policies = {name: policy for name, (policy, _) in found.policies.items()}
    default = default_class(found.priority_classes.values())
    scalers = {name: by_target(table.values()) for name, table in found.autoscalers.items()}
    sides: dict[str, NamespaceRules] = {}
    groups: dict[str, list[Judged]] = {}
    for subject in found.heads():
        manifest, name = subject.manifest, subject.manifest.namespace
        if name not in sides:
            ranges, quotas = found.limit_ranges.get(name, {}), found.quotas.get(name, {})
            applied, others = found.applied.get(name, ({}, []))
            home, known = found.namespaces.get(name), applied | policies
            rest = quotas, version, found.budgets.get(name)
            rules, notes = offline_rules(name, home, ranges, known, labels, now, *rest)
            notes += (_missing_range(name, other) for other in others if other not in ranges)
            notes += [] if sides else version_warnings(version)
            sides[name] = rules
            result.notes += (Located(note, manifest.file, manifest.root.line) for note in notes)
        own = scalers.get(name, {}).get((manifest.kind, manifest.name), ())
        result.workloads.append(_judged(subject, sides[name], own, default))
        groups.setdefault(name, []).append(result.workloads[-1])
    for name, group in groups.items():
        marks = namespace_labels(name, found.namespaces.get(name), labels)
        if sides[name].judges:
            result.notes += _meshed(name, found.namespace_annotations.get(name, {}) | marks, group)
    limited = {name: group for name, group in groups.items() if sides[name].quotas}

    def fit(name: str, rules: NamespaceRules) -> tuple[list[tuple[Finding, ...]], list[QuotaLine]]:
        autoscalers = found.autoscalers.get(name, {}).values()
        return declared_budget(list(map(declared, limited[name])), rules.quotas, autoscalers)

    namespaces = list(_known_namespaces(found, labels, groups))
    shared = groups_among(namespaces, policies, now)
    takers = (
        taker
        for name, rules in sides.items()
        if rules.managed and (budget := rules.managed.budget)
        for taker in taken_by(
            name, rules, fit(name, rules.sharing(SharedBudget(group=budget.group)))[1]
        )
    )
    budgets = budgets_of(takers, shared)
    result.notes += _partial_groups(
        {n: p for n, p in budgets.items() if n not in found.budgets}, groups
    )
    result.notes += overbooking(found, shared)
    result.notes += _beside_the_input(sorted(budgets.keys() & found.budgets.keys()), groups)
    budgets |= {
        n: at_least(budgets[n], found.budgets[n]) for n in budgets.keys() & found.budgets.keys()
    }
    for name, group in limited.items():
        each, result.uses[name] = fit(name, sides[name].sharing(budgets.get(name)))
        for judged, findings in zip(group, each, strict=True):
            judged.findings += (
                Located(f, judged.manifest.file, judged.manifest.root.line) for f in findings
            )
    homes = quota_homes(policies, namespaces, found.limit_ranges, now)
    result.notes[:0] = warnings_of(found, now, homes, crossings_in(policies, namespaces, now))
    keys = {name: [*key_findings(sides[name].quotas, result.uses[name])] for name in limited}
    for name, finding in said_once(keys, (note.finding for note in result.notes)):
        first = limited[name][0].manifest
        result.notes.append(Located(finding, first.file, first.root.line))
    result.notes += _nothing_checked(found, result.workloads)
    return result


def _partial_groups(
    budgets: Mapping[str, SharedBudget], groups: Mapping[str, list[Judged]]
) -> Iterator[Located]:
    if titles := sorted({budget.group.title for budget in budgets.values()}):
        headline = f"{some_names(titles)} may have more namespaces than the input"
        detail = (
            f"only the workloads in {some_names(sorted(budgets))} were held to the shared budget;"
            " `resource-policy plan` counts the whole group"
        )
        first = groups[next(iter(budgets))][0].manifest
        yield Located(
            Finding.of(Check.GROUP_NOT_WHOLE, headline, detail), first.file, first.root.line
        )


def _beside_the_input(names: list[str], groups: Mapping[str, list[Judged]]) -> Iterator[Located]:
    """An export has a sum for the other namespaces, which can make the total look complete."""
    if names:
        headline = f"{some_names(names)} may have more workloads than the input"
        detail = "those were not held to the shared budget; `resource-policy plan` counts them all"
        first, note = (
            groups[names[0]][0].manifest,
            Finding.of(Check.GROUP_NOT_WHOLE, headline, detail),
        )
        yield Located(note, first.file, first.root.line)


def _known_namespaces(
    found: Manifests, labels: Mapping[str | None, dict[str, str]], others: Iterable[str]
) -> Iterator[Namespace]:
    for name in {*found.namespaces, *found.limit_ranges, *others, *filter(None, labels)}:
        yield Namespace(
            name=name, labels=namespace_labels(name, found.namespaces.get(name), labels)
        )


def _meshed(namespace: str, marks: Mapping[str, str], group: list[Judged]) -> Iterator[Located]:
    """One note for all the workloads of a namespace."""
    meshed: dict[str, Manifest] = {}
    for judged in group:
        pod = judged.subject and judged.subject.content
        if isinstance(pod, NextPod):
            own = {**judged.dependents.detail.annotations, **unpack_labels(pod.labels)}
            for mesh in meshes_for(marks, own, (c.name for c in pod.resources.containers)):
                meshed.setdefault(mesh, judged.manifest)
    for mesh, first in meshed.items():
        yield Located(not_seen([mesh], f'namespace "{namespace}"'), first.file, first.root.line)


def _nothing_checked(found: Manifests, workloads: list[Judged]) -> Iterator[Located]:
    """Policies are what is checked where the input has nothing else to judge."""
    counts = found.passed_over.counts()
    if found.errors or any(j.assessment for j in workloads) or (found.policies and not counts):
        return
    detail = "the input holds no pod template" + (f", only {count_words(counts)}" if counts else "")
    file = next(iter((*found.contents, *found.builds)), STDIN)
    yield Located(Finding.of(Check.NOTHING_CHECKED, "no workload was checked", detail), file, 1)


def _missing_range(namespace: str, name: str) -> Finding:
    headline = f'namespace "{namespace}" also has the LimitRange "{name}"'
    detail = f"its defaults were not applied; add `kubectl get limitrange {name} -o yaml` with -f"
    return Finding.of(Check.NOT_CHECKED, headline, detail)


def declared(judged: Judged) -> Declared:
    manifest, subject = judged.manifest, judged.subject
    assert subject is not None
    known = subject.content, judged.assessment, subject.workload, subject.sized
    return Declared(manifest.ref, *known, manifest.hook, manifest.chart)


def _judged(
    subject: Subject, rules: NamespaceRules, own: tuple[Autoscaler, ...], default: str
) -> Judged:
    manifest, content, dependents = subject.manifest, subject.content, NO_DEPENDENTS
    if isinstance(content, Claim):
        assessment, findings = None, tuple(check_claim(content, rules.ranges))
    else:
        if default:
            subject.content = content = replace(
                content, resources=with_default_class(content.resources, default)
            )
        assessment, dependents = (
            assess(content, rules),
            Dependents(detail_of(manifest.pod), own),
        )
        findings = with_side_effects(assessment.findings, content, rules, dependents)
        findings += selector_findings(filter(None, [subject.workload]))
        findings += dependents.findings(assessment.stored)
        findings += _open_scope(content.resources, rules)
    located = [Located(finding, manifest.file, manifest.line_of(finding)) for finding in findings]
    return Judged(manifest, assessment, located, subject, rules, dependents)


def warnings_of(
    found: Manifests,
    now: datetime,
    homes: Mapping[str, Homes],
    crossed: Collection[CrossPolicyBreach],
) -> Iterator[Located]:
    """`homes` is by policy, for those of which it is known."""
    for name, (policy, manifest) in found.policies.items():
        for warning in policy_warnings(policy, now, homes.get(name), crossed):
            yield Located(warning, manifest.file, manifest.root.line_of(*warning.path))


def overbooking(found: Manifests, groups: Mapping[Group, GroupLimits]) -> Iterator[Located]:
    """For the policies in the files."""
    for warning in overbooked(groups):
        if warning.policy in found.policies:
            manifest = found.policies[warning.policy][1]
            yield Located(warning, manifest.file, manifest.root.line_of(*warning.path))


def _open_scope(pod: PodResources, rules: NamespaceRules) -> tuple[Finding, ...]:
    terms = (term for quota in rules.quotas for term in quota.terms.conditions)
    classes = [value for t in terms if t.scope_name == "PriorityClass" for value in t.values]
    if not (classes and any(map(is_placeholder, (pod.traits.priority_class, *classes)))):
        return ()
    detail = "a placeholder stands for its class, or for the one in a quota's scope"
    return (Finding.of(Check.NOT_CHECKED, "was not held to the quotas of PriorityClasses", detail),)
