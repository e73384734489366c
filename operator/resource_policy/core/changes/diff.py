"""The difference of two evaluations, namespace by namespace."""

from collections.abc import Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.limits import Limits
from resource_policy.api.quota import QuotaTerms
from resource_policy.core.apiserver.bounds import check_claim
from resource_policy.core.changes.effects import Effect, differences, effect_on
from resource_policy.core.changes.guardrails import removed_guardrails
from resource_policy.core.changes.handover import Handover, like_for_like
from resource_policy.core.changes.quotas import QuotaChange, quota_lines
from resource_policy.core.evaluate.evaluation import Evaluation
from resource_policy.core.evaluate.findings import claim_findings, findings_of
from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Range
from resource_policy.core.model.next_pods import NO_DEPLOY
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.records import (
    Ref,
)
from resource_policy.core.model.resources import CPU_AND_MEMORY
from resource_policy.core.policy.desired import (
    NO_DECISION,
    Decision,
)
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.quotas.fit import QuotaLine
from resource_policy.core.quotas.usage import claim_ref

_FROZEN = "could no longer be updated or expanded"
_KEEP = "; keep the bound where it takes this claim in"


class Preview(Struct, frozen=True, kw_only=True):
    namespace: str
    decision: Decision
    limits_before: Limits
    limits_after: Limits
    effects: list[Effect]
    quota: Decision = NO_DECISION
    uses: tuple[QuotaLine, ...] = ()
    """Each line of each quota that it has after the change."""
    others: tuple[tuple[Ref, tuple[Finding, ...]], ...] = ()
    """Findings on what has no next pod to judge: claims, and owners known only from an Event."""
    guardrails: tuple[Finding, ...] = ()
    """One for each that goes."""
    quotas_before: tuple[Quota, ...] = ()
    rules: NamespaceRules = NamespaceRules()
    """After the change."""
    move: Handover | None = None
    """Set if policies only take over what other objects do today."""
    deploying: bool = False
    """Whether the change brings workloads, claims or autoscalers, or a PriorityClass."""
    together_before: Mapping[str, int | None] = {}
    """By key, what the namespaces of its group could have together before the change."""

    def quota_lines(self) -> Iterator[QuotaChange]:
        for line in quota_lines(self.quotas_before, self.rules.quotas, self.uses):
            yield line.of_whole_group(self.together_before) if line.budget else line

    def old_errors(self) -> dict[Ref, tuple[Finding, ...]]:
        """For each workload, the errors that it has without the change too."""
        old, new = (
            {
                (q.name, key, amount, q.terms.conditions)
                for q in quotas
                if not q.budget
                for key, amount in q.terms.hard.items()
            }
            for quotas in (self.quotas_before, self.rules.quotas)
        )
        same = {line[:2] for line in old & new} if self.pods_stay else set()
        return {
            effect.ref: tuple(
                f
                for f in effect.findings
                if f.is_error and (f.exactly in lasting or (f.key.quota, f.key.resource) in same)
            )
            for effect in self.effects
            if effect.action == "none" and not effect.changed
            for lasting in [effect.lasting_faults()]
        }

    @property
    def pods_stay(self) -> bool:
        return not (self.deploying or any(effect.changed for effect in self.effects))

    @property
    def findings(self) -> Iterator[Finding]:
        yield from self.guardrails
        for found in (*(e.findings for e in self.effects), *(f for _, f in self.others)):
            yield from found

    def limit_changes(self) -> list[str]:
        def flat(limits: Limits) -> dict[tuple[str, str], Mapping[str, int]]:
            return {(i.type, field): values for i in limits for field, values in i.fields().items()}

        old, new = flat(self.limits_before), flat(self.limits_after)
        return [
            f"{key[0]} {key[1]}: {', '.join(parts)}"
            for key in old | new
            if (parts := differences("", [old.get(key, {})], [new.get(key, {})], key[1]))
        ]


def diff(before: Evaluation, after: Evaluation, name: str) -> Preview:
    namespace, desired = after.of(name), after.desired(name)
    today, planned, of_quota = before.rules_alone(name), namespace.rules, desired.quota
    if planned.group and today.managed and _own(today) != _own(planned):
        of_quota = replace(of_quota, action="update")
    effects, others = [], []
    for workload in namespace.workloads:
        if (found := findings_of(namespace, workload)).next_pods:
            effects.append(effect_on(workload, found))
        elif found.findings:
            others.append((workload.tree.ref, found.findings))
    others += (
        (claim_ref(n), claim_findings(namespace, c)) for n, c in namespace.new_claims.items()
    )
    others += _frozen(namespace)
    deploying = namespace.deploy != NO_DEPLOY
    return Preview(
        namespace=name,
        decision=desired.limits,
        limits_before=_our_limits(today.ranges),
        limits_after=_our_limits(planned.ranges),
        effects=effects,
        quota=of_quota,
        uses=tuple(namespace.quota_lines),
        others=tuple(entry for entry in others if entry[1]),
        guardrails=removed_guardrails(name, today, planned),
        quotas_before=today.quotas,
        rules=planned,
        move=None if deploying else like_for_like(namespace),
        deploying=deploying or before.snapshot.priority_classes != after.snapshot.priority_classes,
    )


def of_deploy_alone(found: Preview, without: Preview) -> Preview:
    """The deployed workloads, and of the others only what the deploy newly does to them."""
    known = {(effect.ref, f.key) for effect in without.effects for f in effect.findings}
    effects = (
        replace(e, findings=tuple(f for f in e.findings if (e.ref, f.key) not in known))
        if e.action == "none"
        else e
        for e in found.effects
    )
    return replace(
        found,
        effects=[effect for effect in effects if effect.findings or effect.action != "none"],
        others=tuple(entry for entry in found.others if entry not in without.others),
    )


def _frozen(namespace: NamespaceEvaluation) -> Iterator[tuple[Ref, tuple[Finding, ...]]]:
    """The claims that exist, and are outside the bounds."""
    for name, claim in sorted((namespace.snapshot.claims or {}).get(namespace.name, {}).items()):
        refusals = (
            () if name in namespace.new_claims else check_claim(claim, namespace.rules.ranges)
        )
        yield (
            claim_ref(name),
            tuple(replace(f, headline=_FROZEN, detail=f.fault_words + _KEEP) for f in refusals),
        )


def total_requested(previews: list[Preview]) -> dict[str, tuple[int, int]]:
    totals = {}
    for name in CPU_AND_MEMORY:
        pairs = [effect.requested(name) for found in previews for effect in found.effects]
        totals[name] = sum(old for old, _ in pairs), sum(new for _, new in pairs)
    return totals


def _our_limits(ranges: tuple[Range, ...]) -> Limits:
    return next((found.limits for found in ranges if found.name == names.LIMIT_RANGE), ())


def _own(rules: NamespaceRules) -> list[QuotaTerms]:
    """Its group's total, and its max."""
    return [q.terms for q in rules.quotas if q.name in (names.QUOTA, names.MEMBER_MAX)]
