"""The pods whose labels must be left as they are, since a controller would act on a change."""

import logging
from collections import OrderedDict
from collections.abc import Collection, Iterator

from resource_policy.controller.clock import Clock
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.events import Events, Notice
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.records import Pod, Ref, Workload, is_custom
from resource_policy.core.policy.relabelling import Trial
from resource_policy.core.workloads.ownership import top_owner
from resource_policy.core.workloads.selectors import (
    REPLACES_RELABELLED,
    LabelChanges,
    adopters,
    labels_named,
    selector_findings,
)

log = logging.getLogger(__name__)
_REMEMBERED = 10_000


class LabelHolds:
    def __init__(self, state: State, events: Events, clock: Clock) -> None:
        self._state, self._events, self._clock = state, events, clock
        self._informers = {informer.kind.name: informer for informer in state.workload_informers}
        self._naming: dict[str, dict[str, Workload]] = {}
        """By namespace and UID, the workloads whose selectors name one of our labels."""
        self._awaiting: set[str] = set()
        """Namespaces where a pod was seen before its owner."""
        self._trials: OrderedDict[tuple[str, Ref], Trial] = OrderedDict()
        self._replacing: OrderedDict[tuple[str, Ref], None] = OrderedDict()
        self._reminded: set[tuple[str, Ref]] = set()

    def on_workload(
        self, namespace: str, _: str, old: Workload | None, new: Workload | None
    ) -> None:
        before, after = (w if w and w.flag_selector else None for w in (old, new))
        if before or after:
            found = self._naming.pop(namespace, {})
            if before:
                del found[before.ref.uid]
            if after:
                found[after.ref.uid] = after
            if found:
                self._naming[namespace] = found
            if (before and before.flag_selector) != (after and after.flag_selector):
                self._changed(namespace)
        if new and namespace in self._awaiting and not (old and old.ref == new.ref):
            self._awaiting.remove(namespace)
            self._state.backlog.reflag(namespace)

    def on_pod(self, namespace: str, _: str, old: Pod | None, new: Pod | None) -> None:
        if not (self._trials or self._replacing):
            return
        same = old and new and old.uid == new.uid
        was, owner = (pod.profile.owner if pod else None for pod in (old, new))
        if was and same and owner is None and (trial := self._trials.get((namespace, was))):
            trial.pod_released(self._clock.steady())
            self._conclude(namespace, was, trial)
        ended = old and old.live and not (same and new and new.live)
        if was and ended and (trial := self._trials.get((namespace, was))):
            trial.pod_ended(self._clock.steady())
        if owner and not same and (trial := self._trials.get((namespace, owner))):
            trial.pod_arrived(self._clock.steady())
            self._conclude(namespace, owner, trial)
        if not same and any((namespace, ref) in self._replacing for ref in (was, owner)):
            self._renew_statuses(namespace)

    def held(self, namespace: str, pod: Pod, changes: LabelChanges) -> Collection[str]:
        """Those of the changes that must not be made."""
        if (owner := pod.profile.owner) is None:
            naming = self._naming.get(namespace, {}).values()
            holders = adopters(pod.profile, changes, naming) if naming else []
        elif is_custom(owner):
            return changes if (namespace, owner) in self._replacing else ()
        elif (found := self._informers[owner.kind].within(namespace).get(owner.name)) and (
            found.ref == owner
        ):
            holders = [found]
        elif pod.live:
            self._awaiting.add(namespace)  # Owners arrive on other watches than their pods.
            return changes
        else:
            return ()
        for holder in holders:
            for finding in selector_findings([holder]):
                self._announce(namespace, holder.ref, finding)
        return labels_named(holders)

    def take_turn(self, namespace: str, pod: Pod, passed_over: bool) -> bool:
        """Whether its labels may be changed now. If not, its namespace is flagged again later.

        A pod that was `passed_over` has its annotations already, as one that was held before a
        restart does.
        """
        if (owner := pod.profile.owner) is None or not is_custom(owner):
            return True
        key, now = (namespace, owner), self._clock.steady()
        trial = self._trials.setdefault(key, Trial.of_a_suspect() if passed_over else Trial())
        self._trials.move_to_end(key)
        if len(self._trials) > _REMEMBERED:
            self._trials.popitem(last=False)
        if not (left := trial.wait(now)):
            trial.relabelled(now)
        elif key not in self._reminded:
            self._reminded.add(key)
            self._clock.call_later(min(left, 2) + 0.01, self._remind, key)
        return not left

    def warnings(self) -> Iterator[tuple[str, Ref, Finding]]:
        """With the namespace and the top owner, in a fixed order."""
        state, found = self._state, set()
        for namespace, naming in self._naming.items():
            workloads = state.workloads.get(namespace, {})
            for workload in naming.values():
                top = top_owner(workload.ref, workloads)
                found |= {(namespace, top, finding) for finding in selector_findings([workload])}
        for namespace, owner in self._replacing:
            if any(pod.profile.owner == owner for pod in state.pods.within(namespace).values()):
                found.add((namespace, owner, REPLACES_RELABELLED))
        yield from sorted(found, key=lambda entry: (entry[0], entry[1].name, repr(entry)))

    def _remind(self, key: tuple[str, Ref]) -> None:
        self._reminded.discard(key)
        self._state.backlog.reflag(key[0])

    def _conclude(self, namespace: str, owner: Ref, trial: Trial) -> None:
        if not trial.replaces:
            return
        self._replacing[namespace, owner] = None
        del self._trials[namespace, owner]
        if len(self._replacing) > _REMEMBERED:
            self._replacing.popitem(last=False)
        where = {"object": f"{namespace}/{owner.kind}/{owner.name}", "rule": Check.FLAG_IN_SELECTOR}
        log.warning("an owner replaces the pods that are relabelled; stopped", extra=where)
        self._announce(namespace, owner, REPLACES_RELABELLED)
        self._changed(namespace)

    def _announce(self, namespace: str, about: Ref, finding: Finding) -> None:
        self._events.announce(Notice(namespace, about, "FlagInSelector", f"It {finding.message}"))

    def _changed(self, namespace: str) -> None:
        self._state.backlog.reflag(namespace)
        self._renew_statuses(namespace)

    def _renew_statuses(self, namespace: str) -> None:
        if self._state.synced:
            self._state.backlog.touch_policies(
                p.name for p in self._state.selection(namespace).policies
            )
