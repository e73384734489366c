"""The objects that something else keeps changing back."""

import logging
from collections import Counter
from collections.abc import Iterable

from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.events import Events, Notice
from resource_policy.core.model.findings import shorten
from resource_policy.core.policy.desired import PolicyConflict

log = logging.getLogger(__name__)


class ContestedObjects:
    def __init__(self, state: State, events: Events) -> None:
        self._state, self._events = state, events
        self._found: dict[str, dict[tuple[str, str], tuple[PolicyConflict, ...]]] = {}

    def within(self, namespace: str) -> tuple[PolicyConflict, ...]:
        return tuple(
            sorted(
                {c for found in self._found.get(namespace, {}).values() for c in found}, key=repr
            )
        )

    def by_kind(self) -> Counter[str]:
        return Counter(kind for found in self._found.values() for kind, _ in found)

    def begin(
        self, namespace: str, kind: str, name: str, policies: Iterable[str], editor: str
    ) -> None:
        who = f'field manager "{editor}"' if editor else "something else"
        what = "the flags on pods" if kind == "Pod" else f'{kind} "{name}"'
        message = (
            f"{who} keeps changing {what} back, so repairs are slowed down;"
            f" make it leave that alone"
        )
        clashes = tuple(
            PolicyConflict(policy, "Contested", editor or name, message) for policy in policies
        )
        self._found.setdefault(namespace, {})[kind, name] = clashes
        log.warning(
            "an object is contested", extra={"object": f"{namespace}/{kind}/{name}", "by": editor}
        )
        for clash in clashes:
            if policy := self._state.policies.within().get(clash.policy):
                self._events.announce(Notice("", policy.ref, "Contested", shorten(message)))
        self._state.backlog.touch(namespace)

    def end(self, namespace: str, kind: str, name: str) -> None:
        self._found.get(namespace, {}).pop((kind, name), None)
        if not self._found.get(namespace):
            self._found.pop(namespace, None)
        self._state.backlog.touch(namespace)
