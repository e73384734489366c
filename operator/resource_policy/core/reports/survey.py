"""How a namespace's pods set their resources today, and a policy that would fit them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, count, product
from typing import Any

from msgspec import Struct, field

from resource_policy.api.policy import ResourcePolicySpec
from resource_policy.api.quantity import format_quantity
from resource_policy.api.rules import Rule
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.changes.change import Apply
from resource_policy.core.changes.diff import Preview, diff, total_requested
from resource_policy.core.evaluate.evaluation import evaluate
from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.model.resources import CPU_AND_MEMORY
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.core.policy.desired import ranges_of
from resource_policy.core.policy.minimum import QosRule
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.rules import ContainerRule, terms_of
from resource_policy.core.policy.ruling import breaches
from resource_policy.core.policy.selecting import Selection, policy_from

COMMON_RULES: dict[str, dict[str, dict[str, str]]] = {
    "requests-required": {"cpu": {"request": "Required"}, "memory": {"request": "Required"}},
    "memory-limit-required": {"memory": {"limit": "Required"}},
    "memory-limit-equals-request": {"memory": {"limit": "EqualsRequest"}},
    "no-cpu-limit": {"cpu": {"limit": "Forbidden"}},
}
VALUES = tuple((side, name) for name in CPU_AND_MEMORY for side in ("requests", "limits"))
_MEBIBYTE = 2**20 * 1000


class Survey(Struct):
    workloads: int = 0
    classes: Counter[str] = field(default_factory=Counter)
    containers: int = 0
    """Of live pods, as are the values."""
    values: dict[tuple[str, str], Counter[int]] = field(
        default_factory=lambda: {key: Counter() for key in VALUES}
    )
    """How many containers have each amount, by side and resource. Unset is 0."""
    passing: Counter[str] = field(default_factory=Counter)
    """Workloads whose every next pod meets each of the common rules, and Guaranteed."""
    largest: dict[str, int] = {}
    """Of any request or limit, in next pods too."""

    def add(self, other: "Survey") -> None:
        self.workloads += other.workloads
        self.containers += other.containers
        self.classes += other.classes
        self.passing += other.passing
        for key, counts in other.values.items():
            self.values[key] += counts
        self.largest |= {n: v for n, v in other.largest.items() if v > self.largest.get(n, 0)}

    def spread(self, side: str, resource: str) -> list[int]:
        """The lowest, the median, the 90th percentile and the highest of those that are set."""
        amounts = sorted(amount for amount in self.values[side, resource] if amount)
        ranks = list(accumulate(self.values[side, resource][amount] for amount in amounts))
        return [
            amounts[bisect_left(ranks, share * ranks[-1])] for share in (0, 0.5, 0.9, 1) if ranks
        ]


def survey_of(snapshot: Snapshot, namespace: str) -> Survey:
    found, ranges = Survey(), ranges_of(snapshot.limit_ranges.get(namespace, {}))
    rules = NamespaceRules(ranges=ranges, version=snapshot.version)
    for workload in NamespaceEvaluation(snapshot, namespace, rules).workloads:
        tree, stored = workload.tree, [workload.assessment(s.pod).stored for s in workload.sure]
        if not stored:
            continue
        found.workloads += 1
        broken = {
            f.key.policy_rule or "guaranteed"
            for resources in stored
            for f in breaches(resources, b"{}", _common()).findings
        }
        found.passing.update({*COMMON_RULES, "guaranteed"} - broken)
        for profile, pods in tree.pods.items():
            found.classes[qos_class(profile.resources)] += pods
            found.containers += pods * len(profile.resources.containers)
            for container, (side, name) in product(profile.resources.containers, VALUES):
                found.values[side, name][getattr(container, side).get(name, 0)] += pods
        parts = (
            part
            for resources in (*stored, *(p.resources for p in tree.pods))
            for part in resources.parts
        )
        for part, (side, name) in product(parts, VALUES):
            found.largest[name] = max(found.largest.get(name, 0), getattr(part, side).get(name, 0))
    return found


@cache
def _common() -> Selection:
    rules = (
        Rule.model_validate({"name": name, "resources": asked})
        for name, asked in COMMON_RULES.items()
    )
    return Selection(
        (), (QosRule("", "Guaranteed"), *(ContainerRule(terms_of("", r)) for r in rules))
    )


def round_up(resource: str, amount: int) -> int:
    """To 1, 2 or 5 times a power of ten for CPU, and to a power of two for memory."""
    steps = (n * 10**power for power in count(1) for n in (1, 2, 5))
    sizes = (_MEBIBYTE << power for power in count(4))
    return next(int(step) for step in (steps if resource == "cpu" else sizes) if step >= amount)


class Draft(Struct, frozen=True):
    spec: dict[str, Any]
    withheld: dict[str, tuple[Any, str]]
    """Fields that would break something, with their content and the first thing that breaks."""


def draft(
    name: str,
    total: Survey,
    snapshot: Snapshot,
    namespaces: Sequence[str],
    selector: dict[str, Any],
) -> Draft:
    """Rules only audit. Defaults and a quota go in only if a preview shows that nothing breaks."""
    rules = [
        {"name": rule, "action": "Audit", "resources": asked}
        for rule, asked in COMMON_RULES.items()
    ][:2]
    if ceilings := {
        n: {"max": format_quantity(n, round_up(n, v))} for n, v in total.largest.items() if v
    }:
        rules.append({"name": "no-larger-than-today", "action": "Audit", "resources": ceilings})
    found = Draft({"namespaceSelector": selector, "rules": rules}, {})

    def previews(spec: dict[str, Any]) -> list[Preview]:
        policy = policy_from(name, ResourcePolicySpec.model_validate(spec))
        after = evaluate(Apply(policies={name: policy}).apply(snapshot))
        return [diff(after.as_read, after, namespace) for namespace in namespaces]

    latest = previews(found.spec)
    known = dict(_obstacles(latest))

    def attempt(key: str, value: Any) -> None:
        nonlocal latest
        after = previews(found.spec | {key: value})
        if new := sorted(words for key, words in _obstacles(after) if key not in known):
            found.withheld[key] = value, new[0]
        else:
            found.spec[key], latest = value, after

    medians = {n: spread[1] for n in CPU_AND_MEMORY if (spread := total.spread("requests", n))}
    if defaults := {n: format_quantity(n, round_up(n, median)) for n, median in medians.items()}:
        attempt("limits", [{"type": "Container", "defaultRequest": defaults}])
    # Twice the largest namespace, so that any rollout has room.
    needs = {
        n: max((total_requested([p])[n][1] for p in latest), default=0) for n in CPU_AND_MEMORY
    }
    if hard := {
        f"requests.{n}": format_quantity(n, round_up(n, 2 * v)) for n, v in needs.items() if v
    }:
        attempt("quota", {"hard": hard})
    return found


def _obstacles(previews: Iterable[Preview]) -> Iterator[tuple[object, str]]:
    """What each is about, and its words."""
    for found in previews:
        for effect in found.effects:
            subject = f"{found.namespace}/{effect.ref.kind}/{effect.ref.name}"
            for finding in effect.findings:
                if finding.key.quota or (finding.action in (None, "Deny")):
                    yield (
                        (effect.ref, finding.key, finding.severity),
                        f"{subject} {finding.headline} [{finding.rule}]",
                    )
        for clash in (*found.decision.clashes, *found.quota.clashes):
            if clash.reason != "OtherLimitRange":
                words = f"namespace {found.namespace} would have a conflict ({clash.reason})"
                yield (found.namespace, clash.reason), words
