"""A pod with the sizes that its usage calls for, as far as its rules and dependents allow."""

from collections.abc import Iterator, Mapping
from itertools import chain, product

from msgspec.structs import replace

from resource_policy.core.apiserver.qos import is_below
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.details import NO_DETAIL
from resource_policy.core.model.findings import Finding, value_path
from resource_policy.core.model.next_pods import NextPod
from resource_policy.core.model.resources import CPU_AND_MEMORY, Container
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.remedy.edits import Edit, edit_words, remedy, with_examples
from resource_policy.core.policy.remedy.solver import Pair, Problem
from resource_policy.core.sizing.sizes import ENOUGH_DAYS, Constraints, is_short, size
from resource_policy.core.sizing.usage import Usage, days_words
from resource_policy.core.workloads.assessment import assess
from resource_policy.core.workloads.dependents import Dependents
from resource_policy.core.workloads.mending import Mending, mending, new_errors, side_effects

_ROUNDS = 5
_UNSET: Pair = (None, None)


def resized(
    pod: NextPod, usages: Mapping[str, Usage], rules: NamespaceRules, dependents: Dependents
) -> tuple[NextPod, list[Finding]]:
    """One change can allow another, or tie a limit, so it goes on until nothing moves."""
    for _ in range(_ROUNDS):
        step = _Step(pod, rules, dependents)
        before, pod = pod, step.take(usages)
        if pod == before:
            break
    return pod, [*_gaps(pod, usages), *step.notes]


def with_edits(pod: NextPod, edits: list[Edit]) -> NextPod:
    return replace(pod, resources=with_examples(pod.resources, edits))


def with_remedy(
    pod: NextPod, edits: list[Edit], rules: NamespaceRules, dependents: Dependents
) -> Mending:
    """And what mends the rest, unless that would lower the class of a pod that is admitted."""
    rest = mending(with_edits(pod, edits), rules, dependents)
    both = (*edits, *(edit for edit in rest.edits if edit.part.name not in pod.injected))
    every = list({(edit.part.name, edit.side, edit.resource): edit for edit in both}.values())
    before, after = (assess(p, rules, advise=False) for p in (pod, with_edits(pod, every)))
    lower = before.admitted and is_below(after.qos_class, before.qos_class)
    return replace(rest, edits=edits if lower else every)


def edits_for(part: Container, resource: str, own: Pair) -> list[Edit]:
    """Those after which the manifest says `own`."""
    written = pair_of(part, resource)
    return [
        Edit(part, side, resource, new, remove=new is None)
        for side, old, new in zip(("requests", "limits"), written, own, strict=True)
        if new != old
    ]


def pair_of(part: Container, resource: str) -> Pair:
    return part.requests.get(resource), part.limits.get(resource)


class _Step:
    def __init__(self, pod: NextPod, rules: NamespaceRules, dependents: Dependents) -> None:
        self._pod, self._rules, self._dependents = pod, rules, dependents
        self._today = assess(pod, rules, advise=False)
        self.notes: list[Finding] = []

    def take(self, usages: Mapping[str, Usage]) -> NextPod:
        pod, changes = self._pod, dict(self._wanted(usages))
        for key in list(changes):
            if pod.resources.pod_level:
                self._keep(changes.pop(key), "the pod's own spec.resources decide what it gets")
            elif key[0] in pod.injected:
                self._keep(changes.pop(key), "it is injected, so that is a setting of its injector")
        for resource in CPU_AND_MEMORY:
            edits = [e for e in chain(*changes.values()) if e.resource == resource]
            for name, effect in side_effects(pod, edits, self._rules, self._dependents):
                if (name, resource) in changes:
                    self._keep(changes.pop((name, resource)), effect)
        whole, fault = self._tried([*chain(*changes.values())])
        if not fault:
            return whole
        # A bound on the whole pod has room for some of them.
        taken: list[Edit] = []
        for edits in changes.values():
            if fault := self._tried(taken + edits)[1]:
                self._keep(edits, f"then it {fault.message}")
            else:
                taken += edits
        return self._tried(taken)[0]

    def _wanted(self, usages: Mapping[str, Usage]) -> Iterator[tuple[tuple[str, str], list[Edit]]]:
        pod, stored = self._pod, {part.name: part for part in self._today.stored.containers}
        problems = remedy(pod.resources, pod.labels, self._rules).problems
        for part, name in product(pod.resources.containers, CPU_AND_MEMORY):
            if (usage := usages.get(part.name)) is None:
                continue
            problem = problems.get((part.name, name)) or Problem(name, _UNSET, (_UNSET,), ())
            constraints = self._constraints(stored[part.name], problem)
            found = size(usage, constraints)
            if found.kept:
                self._note(part, name, found.kept)
            if (found.request, found.limit) != (constraints.request, constraints.limit):
                request, limit = aim = found.request, found.limit or None
                fewest = ((request, problem.own[1]), (problem.own[0], limit), aim)
                own = next((o for o in fewest if {*problem.stored(o)} == {aim}), aim)
                yield (part.name, name), edits_for(part, name, own)

    def _constraints(self, stored: Container, problem: Problem) -> Constraints:
        name, needs, (low, high) = problem.resource, problem.needs, problem.span
        detail = self._dependents.detail if name == "memory" else NO_DETAIL
        heaps = (heap for heap in detail.heaps if heap.container == stored.name)
        guaranteed = self._today.qos_class == "Guaranteed" and not self._pod.resources.pod_level
        return Constraints(
            resource=name,
            request=stored.requests.get(name, 0),
            limit=stored.limits.get(name, 0),
            equal=guaranteed or any(need.equal for need in needs),
            needs_limit=any(need.limit or "limit" in need.stated for need in needs),
            ratio=min((need.ratio for need in needs if need.ratio), default=0),
            low=low or 0,
            high=high or 0,
            heap=max(heaps, key=lambda heap: heap.amount, default=None),
            met=problem.met_by(problem.own),
            memory_uses=tuple(use for use in detail.memory_uses if use.container == stored.name),
        )

    def _tried(self, edits: list[Edit]) -> tuple[NextPod, Finding | None]:
        """With the first error that is new."""
        edits = with_remedy(self._pod, edits, self._rules, self._dependents).edits
        worse = new_errors(self._pod, edits, self._rules)
        return with_edits(self._pod, edits), next(iter(worse), None)

    def _keep(self, edits: list[Edit], why: str) -> None:
        words = f"its usage would {edit_words(edits)}, but {why}"
        self._note(edits[0].part, edits[0].resource, words)

    def _note(self, part: Container, resource: str, words: str) -> None:
        headline, detail = f"isn't sized by its {resource} usage alone", f"{part.title}: {words}"
        self.notes.append(
            Finding.of(
                Check.SIZE_KEPT,
                headline,
                detail,
                part.name,
                path=value_path("request", resource),
                resource=resource,
            )
        )


def _gaps(pod: NextPod, usages: Mapping[str, Usage]) -> Iterator[Finding]:
    for part in pod.resources.containers:
        usage = usages.get(part.name, Usage())
        if missing := [name for name in CPU_AND_MEMORY if usage.of(name) is None]:
            why = "it may not have run in that time"
            if part.role == "init container" or len(missing) == 1:
                why = "it may end before it is scraped twice"
            detail = f"{part.title}: no {' or '.join(missing)} usage was found; {why}"
            yield Finding.of(Check.NO_USAGE, "lacks usage", detail, part.name)
        if len(missing) < len(CPU_AND_MEMORY) and is_short(usage):
            detail = (
                f"{part.title}: {days_words(usage.days)} of history can raise a value, but it takes"
                f" {ENOUGH_DAYS} days to lower one; look again then"
            )
            yield Finding.of(Check.SHORT_HISTORY, "has a short history", detail, part.name)
