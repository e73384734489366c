"""How much of a shared budget a namespace can have now, and the words for a charge above that."""

from collections.abc import Mapping

from msgspec import Struct

from resource_policy.api import names
from resource_policy.api.quantity import Amounts
from resource_policy.api.quota import format_quota
from resource_policy.core.budgets.account import Account, Charge
from resource_policy.core.budgets.limits import GroupLimits
from resource_policy.core.model.quotas import Group, SharedBudget, quota_title


class Taken(Struct, frozen=True, gc=False):
    """Of one key. Each amount is on top of those before it."""

    used: int = 0
    reserved: int = 0
    held: int = 0

    @property
    def whole(self) -> int:
        return self.used + self.reserved + self.held


class Shortfall(Struct, frozen=True, kw_only=True):
    key: str
    asked: int
    used_here: int
    others: Taken
    total: int
    in_doubt: bool
    """Whether it would fit by the server's own count."""


class Room:
    """It holds for as long as no account changes."""

    def __init__(
        self, limits: GroupLimits, accounts: Mapping[str, Account], own_count: bool = True
    ) -> None:
        self.limits, self.accounts, self.own_count = limits, accounts, own_count
        self._sums: dict[str, Taken] = {}

    def taken(self, key: str) -> Taken:
        if key not in self._sums:
            each = [self.taken_by(name, key) for name in self.accounts]
            self._sums[key] = Taken(
                sum(t.used for t in each), sum(t.reserved for t in each), sum(t.held for t in each)
            )
        return self._sums[key]

    def taken_by(self, namespace: str, key: str) -> Taken:
        account = self.accounts[namespace]
        used, held = account.use(key, self.own_count), account.held(key)
        firm = max(used, self.limits.members[namespace].reserved.get(key, 0))
        return Taken(used, firm - used, max(0, held - firm))

    def excess(self, key: str) -> int:
        """By how much the group takes more than its total."""
        return self.taken(key).whole - self.limits.total[key]

    def elsewhere(self, namespace: str, key: str) -> Taken:
        whole, own = self.taken(key), self.taken_by(namespace, key)
        return Taken(whole.used - own.used, whole.reserved - own.reserved, whole.held - own.held)

    def most(self, namespace: str, key: str) -> int:
        """What it can have in all."""
        others = self.elsewhere(namespace, key)
        left = self.limits.total[key] - others.whole
        # Where more is held than there is, as after a cut, they would all wait for one another.
        replacing = min(self.accounts[namespace].held(key), left + others.held)
        return max(left, replacing, self.limits.members[namespace].reserved.get(key, 0))

    def hard(self, namespace: str) -> Amounts:
        """For a quota that is to keep to the budget by itself."""
        return Amounts(
            (key, min(most, self.most(namespace, key)) if key in self.limits.total else most)
            for key, most in self.limits.ceiling(namespace).items()
        )

    def shortfalls(self, namespace: str, charge: Charge) -> list[Shortfall]:
        """There is none if it fits. As in any quota, only what it adds to is compared."""
        account, total, found = self.accounts[namespace], self.limits.total, []
        for key, asked in sorted(charge.added.items()):
            if key not in total:
                continue
            use = account.use_with(charge, key, self.own_count)
            if (missing := use - self.most(namespace, key)) > 0:
                doubt = use - charge.after[key]
                siblings = (a for a in self.accounts.values() if a is not account)
                doubt += sum(a.doubt(key) for a in siblings) if self.own_count else 0
                others = self.elsewhere(namespace, key)
                found.append(
                    Shortfall(
                        key=key,
                        asked=asked,
                        used_here=use - asked,
                        others=others,
                        total=total[key],
                        in_doubt=doubt >= missing,
                    )
                )
        return found


def refusal_words(group: Group, shortfalls: list[Shortfall]) -> str:
    """It begins as the server's own refusal does, which programs know to wait and retry for."""

    def listed(amounts: list[int]) -> str:
        pairs = zip(shortfalls, amounts, strict=True)
        return ",".join(f"{s.key}={format_quota(s.key, amount)}" for s, amount in pairs)

    causes = []
    for short in shortfalls:
        parts = {
            "used here": short.used_here,
            "used in other namespaces": short.others.used,
            "reserved for others": short.others.reserved,
            "held for their pods that are being replaced": short.others.held,
        }
        words = (f"{format_quota(short.key, n)} {what}" for what, n in parts.items() if n)
        causes.append(f"{short.key}: {', '.join(words) or 'none is used'}")
    return (
        f"exceeded quota: {names.QUOTA}, requested: {listed([s.asked for s in shortfalls])},"
        f" used: {listed([s.used_here + s.others.whole for s in shortfalls])},"
        f" limited: {listed([s.total for s in shortfalls])};"
        f" that is {quota_title(names.QUOTA, SharedBudget(group=group))} ({'; '.join(causes)})"
    )
