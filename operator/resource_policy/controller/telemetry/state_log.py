"""Logs each workload that enters or leaves a state, so that last night can be read up."""

import logging
from collections import Counter
from collections.abc import Callable, Collection

from resource_policy.api.quota import format_quota
from resource_policy.controller.clock import Clock
from resource_policy.core.evaluate.incremental import LISTED, list_of
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.troubles import Trouble, unexplained

log = logging.getLogger(__name__)
_WINDOW = 60
_IN_ALL, _OF_A_NAMESPACE = 600, 60
"""Lines in a window. Violations, and what is found at a start, get half of each."""


class StateLog:
    def __init__(self, clock: Clock, quotas_in: Callable[[str], tuple[Quota, ...]]) -> None:
        self._clock, self._quotas_in = clock, quotas_in
        self._lines: Counter[str] = Counter()
        self._total = 0
        self._dropped: Counter[str] = Counter()

    def note(
        self,
        namespace: str,
        now: Collection[Trouble],
        before: Collection[Trouble],
        at_start: bool,
        large: bool = False,
    ) -> None:
        new, old = (
            {(t.ref, t.state, t.policy): t for t in unexplained(side)} for side in (now, before)
        )
        # A large namespace lists only its worst, and and one may only move on or off that list.
        cut, was_cut = (
            {kind for kind, n in Counter(map(list_of, side)).items() if large and n == LISTED}
            for side in (now, before)
        )
        for key, trouble in old.items():
            if key not in new and list_of(trouble) not in cut:
                self._write(namespace, "left", trouble)
        for key, trouble in new.items():
            if key not in old:
                unsure = at_start or list_of(trouble) in was_cut
                self._write(namespace, "found" if unsure else "entered", trouble)
            elif {f.key for f in trouble.findings} - {f.key for f in old[key].findings}:
                self._write(namespace, "changed", trouble)

    def _write(self, namespace: str, event: str, trouble: Trouble) -> None:
        if not self._total:
            self._clock.call_later(_WINDOW, self._end_window)
        parts = 2 if trouble.policy or event == "found" else 1
        if self._total >= _IN_ALL / parts or self._lines[namespace] >= _OF_A_NAMESPACE / parts:
            self._dropped[namespace] += 1
            return
        self._total += 1
        self._lines[namespace] += 1
        fields: dict[str, object] = {
            "event": event,
            "state": trouble.state,
            "namespace": namespace,
            "kind": trouble.ref.kind,
            "workload": trouble.ref.name,
            "findings": sorted({str(finding.rule) for finding in trouble.findings}),
        }
        fields |= {"policy": trouble.policy} if trouble.policy else {}
        if event != "left":
            fields |= {"pods": trouble.pods, "detail": trouble.message}
            fields |= {"quotas": lines} if (lines := self._quota_lines(namespace, trouble)) else {}
        log.info("workload state", extra=fields)

    def _quota_lines(self, namespace: str, trouble: Trouble) -> list[dict[str, str]]:
        named = {(f.key.quota, f.key.resource) for f in trouble.findings if f.key.quota}
        return [
            {"quota": quota.name, "resource": key}
            | {
                word: format_quota(key, n)
                for word, n in (("hard", hard), ("used", used), ("free", max(0, hard - used)))
            }
            for quota in (self._quotas_in(namespace) if named else ())
            for key, hard in sorted(quota.terms.hard.items())
            for used in [quota.taken(key)]
            if (quota.name, key) in named or ((quota.name, None) in named and used)
        ][:8]

    def _end_window(self) -> None:
        if self._dropped:
            most = dict(self._dropped.most_common(5))
            log.info(
                "workload states were left out",
                extra={"lines": self._dropped.total(), "mostIn": most},
            )
        self._total, self._lines, self._dropped = 0, Counter(), Counter()
