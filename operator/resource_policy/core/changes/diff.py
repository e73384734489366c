"""What a change of policies, labels, LimitRanges or quotas would do to one namespace."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.limits import Limits
from resource_policy.api.quota import QuotaTerms
from resource_policy.core.apiserver.bounds import check_claim
from resource_policy.core.apiserver.versions import NEWEST_TESTED, Version
from resource_policy.core.changes.effects import (
    Effect,
    differences,
    effect_on,
    running_pods_flagged,
)
from resource_policy.core.changes.guardrails import removed_guardrails
from resource_policy.core.changes.handover import Handover, like_for_like
from resource_policy.core.changes.quotas import QuotaChange, quota_lines
from resource_policy.core.evaluate.cautions import cautions
from resource_policy.core.evaluate.deploys import NO_DEPLOY, Deploy, Deployed
from resource_policy.core.evaluate.inventory import Inventory
from resource_policy.core.evaluate.world import World
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, has_errors
from resource_policy.core.model.limits import Claim, Range
from resource_policy.core.model.quotas import Quota, SharedBudget
from resource_policy.core.model.records import (
    Namespace,
    Ref,
    Workload,
)
from resource_policy.core.model.resources import CPU_AND_MEMORY
from resource_policy.core.policy.desired import (
    NO_DECISION,
    Decision,
    decide_both,
)
from resource_policy.core.policy.namespace_rules import NamespaceRules, rules_of
from resource_policy.core.policy.warnings.policies import Homes
from resource_policy.core.quotas.declared import claim_usage
from resource_policy.core.quotas.fit import QuotaLine
from resource_policy.core.quotas.hooks import take_turns
from resource_policy.core.quotas.usage import WorkloadUsage, leaving
from resource_policy.core.quotas.verdicts import Verdict, check_quotas
from resource_policy.core.workloads.ownership import WorkloadTree
from resource_policy.core.workloads.refusals import reported, standing, told_by_server
from resource_policy.core.workloads.selectors import selector_findings
from resource_policy.core.workloads.server_words import (
    dry_run_refusals,
    foreign_refusal,
    may_be_lifted,
    open_complaints,
    refused_today,
)

_FROZEN = "could no longer be updated or expanded"
_KEEP = "; keep the bound where it takes this claim in"
_NO_PODS = Finding.of(
    Check.KIND_NOT_CHECKED,
    "was not checked",
    "it failed to create a pod, but it has none to judge it by, and its kind can't be read",
)


class Preview(Struct, frozen=True):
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
                if f.severity == "error" and (f.exactly in lasting or (f.quota, f.resource) in same)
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


class _Judged(Struct):
    tree: WorkloadTree
    deployed: Deployed | None
    effect: Effect
    draw: WorkloadUsage
    templates: list[Workload]


def preview_change(
    old: World,
    new: World,
    held: Inventory,
    version: Version = NEWEST_TESTED,
    deploy: Deploy = NO_DEPLOY,
    budget: SharedBudget | None = None,
) -> Preview:
    """`budget` has what the rest of its group takes after the change, if it shares a budget."""
    before, selection, held = old.selection(), new.selection(), deploy.onto(held)
    today = held.rules(before, version, old.lone_budget(before))
    objects = new.limit_ranges, new.quotas
    decision, of_quota = decide_both(new.namespace, selection, *objects, new.policies)
    planned = rules_of(
        selection, version, *objects, (decision, of_quota), budget or new.lone_budget(selection)
    )
    if (ours := planned.managed) and ours.budget and today.managed and _own(today) != _own(planned):
        of_quota = replace(of_quota, action="update")
    if deleted := tuple(sorted(old.quotas.keys() - new.quotas.keys())):
        planned = replace(planned, deleted_quotas=deleted)
    sides, homes, quotas = (today, planned), (old.namespace, new.namespace), planned.quotas
    judged, draws, others = [], [], []
    for tree, deployed in deploy.paired(held.trees()):
        if found := _judge(tree, deployed, held, sides, homes):
            judged.append(found)
            continue
        draws.append(
            WorkloadUsage(
                ref=tree.ref,
                pods=0,
                usages=[],
                waiting=[],
                refused=(),
                doomed=(),
                reported=(),
                leaving=leaving(tree.leaving, quotas),
            )
        )
        if tree.failure:
            others.append((tree.ref, (*told_by_server(tree, planned), _NO_PODS)))
    take_turns(
        [(load, d.hook, d.chart) for j in judged if (d := j.deployed) for load in j.draw.usages],
        live=True,
    )
    claims = {_claim_ref(claim.name): claim for claim in deploy.claims}
    draws += (claim_usage(r, c, quotas, (held.claims or {}).get(c.name)) for r, c in claims.items())
    seen = held.seen(quotas)
    if claims and seen.claims is not None:
        seen = replace(seen, claims={*seen.claims, *(claim.name for claim in deploy.claims)})
    uses, verdicts = check_quotas([*(j.draw for j in judged), *draws], quotas, seen)
    effects = [_concluded(found, next(verdicts), held, sides) for found in judged]
    for verdict in (verdict for verdict in verdicts if verdict.workload.ref in claims):
        ref = verdict.workload.ref
        if refusals := (*check_claim(claims[ref], planned.ranges), *verdict.ahead):
            others.append((ref, refusals))
    others += _frozen(
        (c for n, c in sorted((held.claims or {}).items()) if _claim_ref(n) not in claims), planned
    )
    limits = _our_limits(today.ranges), _our_limits(planned.ranges)
    name = new.namespace.name
    gone = removed_guardrails(name, today, planned)
    result = Preview(name, decision, *limits, effects, of_quota, tuple(uses), tuple(others), gone)
    move = like_for_like(old, new, today, planned) if deploy == NO_DEPLOY else None
    return replace(
        result, quotas_before=today.quotas, rules=planned, move=move, deploying=deploy != NO_DEPLOY
    )


def _judge(
    tree: WorkloadTree,
    deployed: Deployed | None,
    held: Inventory,
    sides: tuple[NamespaceRules, NamespaceRules],
    homes: tuple[Namespace, Namespace],
) -> _Judged | None:
    """All that doesn't depend on the room in the quotas."""
    tree.evidence, planned = held.evidence, sides[1]
    pod_sets = tree.pod_sets()
    ahead = live = list(pod_sets.all())
    running, replaced, sure = pod_sets.running, None, [s for s in live if not s.caveat]
    if deployed:
        template, count = deployed.template, sum(pod_set.count for pod_set in sure)
        template = held.as_run(
            template if deployed.sized or not sure else replace(template, replicas=count)
        )
        ahead = [
            replace(pod_set, pod=replace(pod_set.pod, unstored=deployed.built_in))
            for pod_set in pod_sets.replaced_by(template)
        ]
        running, replaced = {template.ref.uid: tree.pods}, sure[0].pod if sure else None
    if not (found := effect_on(tree, ahead, running, sides, replaced)):
        return None
    effect, loads = found
    findings, unchanged = effect.findings, True
    if deployed:
        effect = replace(effect, action="update" if sure else "create", pods_before=count)
        for load in loads:
            load.sized = bool(sure) or deployed.template.ref.kind != "DaemonSet"
        unchanged = effect.pods >= count and any(
            m.resources == template.resources for m in tree.members
        )
    heard = reported(tree, planned, tuple(f for s in effect.shapes for f in s.after.refusals))
    told = [refusal for refusal in heard if unchanged and not may_be_lifted(refusal, sides)]
    findings += standing((refusal for refusal in told if not refusal.by_quota), ())
    doomed = tuple(finding for finding in findings if finding.quota)
    findings += refused_today(standing((r for r in heard if r not in told), planned.quotas))
    if not (deployed or has_errors(findings)):
        findings += running_pods_flagged(tree, planned.selection)
    findings += selector_findings([deployed.template] if deployed else tree.members)
    shown = any(map(pod_sets.shows, tree.members))
    findings += cautions(
        tree.ref, ahead, shown, held, planned, homes, sure[0] if deployed and sure else None
    )
    draw = WorkloadUsage(
        ref=tree.ref,
        pods=effect.pods,
        usages=loads,
        waiting=[],
        refused=(),
        doomed=doomed,
        reported=tuple(refusal for refusal in told if refusal.by_quota),
        leaving=leaving(tree.leaving, planned.quotas) if planned.quotas else (),
    )
    templates = {s.template.ref.uid: s.template for s in ahead if s.template and not s.caveat}
    return _Judged(tree, deployed, replace(effect, findings=findings), draw, [*templates.values()])


def _concluded(
    found: _Judged, verdict: Verdict, held: Inventory, sides: tuple[NamespaceRules, NamespaceRules]
) -> Effect:
    """With the quotas' verdict, and then what the server says that this doesn't."""
    tree, findings = found.tree, (*found.effect.findings, *verdict.ahead)
    findings += () if has_errors(verdict.ahead) else verdict.refused
    known = [finding for finding in findings if finding.severity == "error"]
    asked = tuple(dry_run_refusals(tree, found.templates, sides, known, bool(found.deployed)))
    # The change is not its cause, so it doesn't fail the plan.
    foreign = () if asked else foreign_refusal(open_complaints(tree, held.pods))
    return replace(found.effect, findings=(*findings, *asked, *refused_today(foreign)))


def _claim_ref(name: str) -> Ref:
    return Ref("v1", "PersistentVolumeClaim", name, name)


def _frozen(
    claims: Iterable[Claim], planned: NamespaceRules
) -> Iterator[tuple[Ref, tuple[Finding, ...]]]:
    for claim in claims:
        refusals = check_claim(claim, planned.ranges)
        if frozen := tuple(replace(f, headline=_FROZEN, detail=f.fault + _KEEP) for f in refusals):
            yield _claim_ref(claim.name), frozen


def of_deploy_alone(found: Preview, without: Preview) -> Preview:
    """The deployed workloads, and of the others only what the deploy newly does to them."""
    known = {(e.ref, f.subject, f.quota) for e in without.effects for f in e.findings}
    effects = (
        replace(
            e, findings=tuple(f for f in e.findings if (e.ref, f.subject, f.quota) not in known)
        )
        if e.action == "none"
        else e
        for e in found.effects
    )
    return replace(
        found,
        effects=[effect for effect in effects if effect.findings or effect.action != "none"],
        others=tuple(entry for entry in found.others if entry not in without.others),
    )


def quota_homes(previews: Iterable[Preview]) -> dict[str, Homes]:
    """For each policy that selects any of them, the LimitRanges beside its quota."""
    homes: dict[str, dict[str, tuple[Range, ...]]] = {}
    for found in previews:
        for policy in found.rules.selection.policies:
            homes.setdefault(policy.name, {})
        if supplier := found.quota.supplier:
            homes.setdefault(supplier, {})[found.namespace] = found.rules.ranges
    return dict(homes)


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
