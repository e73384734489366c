"""Which namespaces and policies need another look. Anyone adds, and only the review loop takes."""

import asyncio
from collections.abc import Iterable


class Backlog:
    def __init__(self) -> None:
        self.changed = asyncio.Event()
        self._namespaces: set[str] = set()
        self._reflagged: set[str] = set()
        self._policies: set[str] = set()

    def touch(self, namespace: str) -> None:
        self._namespaces.add(namespace)
        self.changed.set()

    def reflag(self, namespace: str) -> None:
        """Have the flags of all its pods looked at again too."""
        self._reflagged.add(namespace)
        self.touch(namespace)

    def touch_policies(self, names: Iterable[str]) -> None:
        self._policies.update(names)
        self.changed.set()

    def take_namespaces(self) -> set[str]:
        self.changed.clear()
        taken, self._namespaces = self._namespaces, set()
        return taken

    def take_reflag(self, namespace: str) -> bool:
        due = namespace in self._reflagged
        self._reflagged.discard(namespace)
        return due

    def take_policies(self) -> set[str]:
        if not self._namespaces:  # What a pass has touched by itself needs no further one.
            self.changed.clear()
        taken, self._policies = self._policies, set()
        return taken
