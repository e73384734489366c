"""What the operator knows of the cluster, and which namespaces need another look."""

from collections import deque
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from resource_policy.controller.clock import SYSTEM, Clock
from resource_policy.controller.watch.backlog import Backlog
from resource_policy.controller.watch.groups import Groups
from resource_policy.controller.watch.informer import Informer
from resource_policy.controller.watch.workload_index import WorkloadIndex
from resource_policy.core.apiserver.versions import NEWEST_TESTED
from resource_policy.core.budgets.held_room import Owner
from resource_policy.core.budgets.limits import GroupLimits, limits_under
from resource_policy.core.model.quotas import Group, SharedBudget
from resource_policy.core.model.records import (
    LimitRange,
    Namespace,
    Pod,
    Policy,
    ResourceQuota,
)
from resource_policy.core.model.snapshot import Snapshot, Version
from resource_policy.core.policy.demand import exempt_until, reach
from resource_policy.core.policy.desired import (
    AS_THEY_ARE,
    NO_DECISION,
    Decision,
    decide_both,
)
from resource_policy.core.policy.namespace_rules import NamespaceRules, rules_of
from resource_policy.core.policy.selecting import Selection, select
from resource_policy.core.policy.teams import group_of
from resource_policy.kube.decode import kinds


class State:
    def __init__(self, patience: float, clock: Clock = SYSTEM) -> None:
        self.clock = clock
        self.policies = Informer(kinds.POLICIES, patience, clock)
        self.namespaces = Informer(kinds.NAMESPACES, patience, clock)
        self.limit_ranges = Informer(kinds.LIMIT_RANGES, patience, clock)
        self.pods = Informer(kinds.PODS, patience, clock, packing=True)
        self.nodes = Informer(kinds.NODES, patience, clock)
        self.quotas = Informer(kinds.QUOTAS, patience, clock)
        self.applied = Informer(kinds.APPLIED, patience, clock)
        self.failures = Informer(kinds.FAILURES, patience, clock)
        self.workload_informers = [
            Informer(kind, patience, clock, packing=True) for kind in kinds.WORKLOADS
        ]
        self.informers: list[Informer[Any]] = [
            *(self.policies, self.namespaces, self.limit_ranges, self.pods, self.nodes),
            *self.workload_informers,
            *(self.quotas, self.applied, self.failures),
        ]
        self.version = NEWEST_TESTED
        self.own_namespace: str | None = None
        self.workloads = WorkloadIndex(self.workload_informers)
        self.groups = Groups()
        self.stalled: tuple[str, ...] = ()
        self.synced = False
        """Set once every kind has been listed. Until then nothing is written or counted."""

        self.backlog = Backlog()
        self.rule_listeners: list[Callable[[str], None]] = []
        """They hear that a namespace's rules have changed."""
        self.roster = 0
        """Counts the changes that bear on the warning about the number of policies."""
        self.epoch = 0
        """Counts changes to the rules, so that work begun under older ones can be told."""
        self._selections: dict[str, Selection] = {}
        self._recent: deque[Selection] = deque(maxlen=8)
        self._decisions: dict[str, tuple[Decision, Decision]] = {}
        self._last_decided = NO_DECISION, NO_DECISION

    async def wait_until_synced(self) -> None:
        # An upgrade can start the operator before that kind's CRD, and the rest needn't wait.
        while not all(
            informer.synced or (informer is self.applied and informer.failures)
            for informer in self.informers
        ):
            await self.clock.sleep(0.02)
        self.synced = True

    @property
    def rules_are_fresh(self) -> bool:
        return self.policies.fresh and self.namespaces.fresh and self.limit_ranges.fresh

    def snapshot(self) -> Snapshot:
        """A view of the tables, which holds until the next turn of the loop."""
        return Snapshot(
            now=self.clock.now(),
            version=self.version,
            policies=self.policies.within(),
            namespaces=self.namespaces.within(),
            limit_ranges=self.limit_ranges.records,
            quotas=self.quotas.records,
            pods=self.pods.records,
            workloads=self.workloads,
            failures=self.failures.records,
        )

    def selection(self, name: str) -> Selection:
        if (selection := self._selections.get(name)) is None:
            namespace = self.namespaces.within().get(name)
            if namespace is None or name == self.own_namespace:
                return Selection()
            policies = self.policies.within().values()
            selection = select(policies, namespace, self.clock.now())
            # Most namespaces come out the same as one of the last few, and can share it.
            if selection not in self._recent:
                self._recent.appendleft(selection)
            selection = self._selections[name] = self._recent[self._recent.index(selection)]
        return selection

    def decision(self, name: str) -> Decision:
        return self.decisions(name)[0]

    def quota_decision(self, name: str) -> Decision:
        return self.decisions(name)[1]

    def decisions(self, name: str) -> tuple[Decision, Decision]:
        """On its LimitRange and its quota. Most namespaces can share those of the one before."""
        if name not in self._decisions:
            if (namespace := self.namespaces.within().get(name)) is None:
                return NO_DECISION, NO_DECISION
            existing = self.limit_ranges.within(name), self.quotas.within(name)
            made = decide_both(namespace, self.selection(name), *existing, self.policies.within())
            self._last_decided = self._last_decided if made == self._last_decided else made
            self._decisions[name] = self._last_decided
        return self._decisions[name]

    def rules(self, name: str, after: tuple[Decision, Decision] = AS_THEY_ARE) -> NamespaceRules:
        """As if no other namespace took any of its budget."""
        existing = self.limit_ranges.within(name), self.quotas.within(name)
        if (group := self.group(name)) is None:
            return rules_of(self.selection(name), self.version, *existing, after)
        # The rest of its group counts on what it wants, before its quota is first written.
        after, budget = (after[0], self.quota_decision(name)), SharedBudget(group=group)
        return rules_of(self.selection(name), self.version, *existing, after, budget)

    def group(self, name: str) -> Group | None:
        holder = self.quota_decision(name).holder
        return group_of(holder, self.namespaces.within()[name]) if holder else None

    def limits(self, group: Group) -> GroupLimits | None:
        """With its members. None if it has none."""
        if group not in self.groups.limits:
            holders = {
                name: holder
                for name in self.groups.labelled(group, self.namespaces.within())
                if self.group(name) == group and (holder := self.quota_decision(name).holder)
            }
            self.groups.limits[group] = limits_under(holders) if holders else None
        return self.groups.limits[group]

    def replicas(self, namespace: str, owner: Owner) -> int:
        informer = next(
            informer for informer in self.workload_informers if informer.kind.name == owner[0]
        )
        found = informer.within(namespace).get(owner[1])
        return found.replicas if found and not found.finished else 0

    def intended_rules(self, name: str) -> NamespaceRules:
        """As it will be once our own objects are written, so that a flag is worded only once."""
        return self.rules(name, self.decisions(name))

    def set_version(self, version: Version) -> None:
        if version != self.version:
            self.version = version
            self.backlog.touch_policies(self.policies.within())
            for name in self.namespaces.within():
                self._reselect_namespace(name)

    def matters(self, namespace: str, old: Pod | None, new: Pod | None) -> bool:
        """Whether a pod's change can change its namespace's review. Most label changes can't."""
        if not (old and new and (old.uid, old.live) == (new.uid, new.live)):
            return True
        if (old.leaving, old.symptoms, old.rejection) != (new.leaving, new.symptoms, new.rejection):
            return True
        before, after = old.profile, new.profile
        if (
            replace(before, labels=after.labels, flag=after.flag, rule_flag=after.rule_flag)
            != after
        ):
            return True
        demands = self.selection(namespace).demands if before.labels != after.labels else ()
        return any(
            (reach(d, before.labels), exempt_until(d, before.labels))
            != (reach(d, after.labels), exempt_until(d, after.labels))
            for d in demands
        )

    def reselect(self, *versions: Policy) -> None:
        """Take another look at every namespace that a version of a policy may bear on."""
        self.epoch += 1
        self.backlog.touch_policies(policy.name for policy in versions)
        self.groups.limits.clear()
        if not self.synced:  # Every namespace still has its first review ahead.
            self._selections.clear()
            self._decisions.clear()
            return
        for name, namespace in self.namespaces.within().items():
            if any(
                policy.spec is None or policy.spec.namespace_selector.matches(namespace.labels)
                for policy in versions
            ):
                self._reselect_namespace(name)

    def _reselect_namespace(self, name: str) -> None:
        self._selections.pop(name, None)
        self._decisions.pop(name, None)
        self.groups.limits.clear()
        self._rules_changed(name)

    def _rules_changed(self, name: str) -> None:
        for listener in self.rule_listeners:
            listener(name)
        self.backlog.reflag(name)

    def on_policy(self, _: str, name: str, old: Policy | None, new: Policy | None) -> None:
        if not (old and new) or (old.generation, old.skips_admission) != (
            new.generation,
            new.skips_admission,
        ):
            self.roster += 1
        if old and new and (old.uid, old.generation) == (new.uid, new.generation):
            self.backlog.touch_policies([name])
            return
        self.stalled = tuple(p.name for p in self.policies.within().values() if p.error)
        self.reselect(*filter(None, (old, new)))

    def on_namespace(self, _: str, name: str, *versions: Namespace | None) -> None:
        self.groups.on_namespace(name, *versions)
        self._reselect_namespace(name)

    def on_limit_range(
        self, namespace: str, _: str, old: LimitRange | None, new: LimitRange | None
    ) -> None:
        self._decisions.pop(namespace, None)
        same = old and new and old.range == new.range
        (self.backlog.touch if same else self._rules_changed)(namespace)

    def on_quota(
        self, namespace: str, _: str, old: ResourceQuota | None, new: ResourceQuota | None
    ) -> None:
        self._decisions.pop(namespace, None)
        if not (old and new and _owned_alike(old, new)):
            self.groups.limits.clear()
        same = (
            old
            and new
            and _holds_the_same(old, new, self.group(namespace) if self.synced else None)
        )
        (self.backlog.touch if same else self._rules_changed)(namespace)


def _owned_alike(old: ResourceQuota, new: ResourceQuota) -> bool:
    """Whose a quota is decides whether its namespace is in a group."""
    return (old.ours, old.policy, old.budget_terms) == (new.ours, new.policy, new.budget_terms)


def _holds_the_same(old: ResourceQuota, new: ResourceQuota, group: Group | None) -> bool:
    """Workloads are judged by a group's total, whatever their namespace's own quota says."""
    before, after = old.quota.terms, new.quota.terms
    if group and new.ours and before.hard.keys() == after.hard.keys():
        return before.conditions == after.conditions
    return before == after
