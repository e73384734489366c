"""What a namespace can have of a budget, as charges, recounts and pods arrive in any order."""

import random
from itertools import count

import pytest
from msgspec.structs import replace

from resource_policy.api.quantity import Amounts
from resource_policy.api.quota import QuotaTerms
from resource_policy.core.budgets.account import Account, Charge
from resource_policy.core.budgets.limits import group_limits, limits_under
from resource_policy.core.budgets.room import Room
from resource_policy.core.model.quotas import Member, Quota
from resource_policy.core.model.records import Policy, ResourceQuota
from tests.lab import objects
from tests.records import owned_by, record

KEY = "requests.cpu"
WEB = objects.workload("StatefulSet", "ns", "web")
_names = count()


def cpu(cores):
    return Amounts({KEY: cores * 1000})


def pod(cores=1, owner=None):
    found = objects.pod("ns", f"p{next(_names)}", {"requests": {"cpu": cores}})
    return record(owned_by(found, owner) if owner else found)


class Home:
    """One namespace, whose events the test delivers by hand."""

    def __init__(self, *pods):
        self.pods, self.replicas, self.version = list(pods), len(pods), 0
        self.account = Account(QuotaTerms(cpu(0)), pods, 0)
        self.count(sum(p.requests.get("cpu", 0) for p in pods) // 1000)

    def count(self, cores, now=0):
        self.version, self.used = self.version + 1, cores
        quota = Quota("resource-policy", QuotaTerms(cpu(0)), cpu(cores))
        return self.account.on_quota(
            ResourceQuota(quota=quota, uid="uid", resource_version=str(self.version)), now
        )

    def charge(self, cores):
        return Charge(self.version, cpu(self.used), cpu(self.used + cores))

    def change(self, old, new, now=0):
        self.pods = [p for p in (*self.pods, new) if p and p is not old]
        self.account.on_pod(old, new, self.pods, lambda _: self.replicas, now)

    def delete(self, found, now=0):
        marked = replace(found, live=False, lost=True)
        self.change(found, marked, now)
        self.change(marked, None, now)
        self.count(self.used - found.requests["cpu"] // 1000, now)


def room(total, homes, **members):
    limits = group_limits(cpu(total), {name: members.get(name, Member()) for name in homes})
    return Room(limits, {name: home.account for name, home in homes.items()})


def left_for_a_sibling(home, now=0):
    home.account.expire(now)
    return room(10, {"a": home, "b": Home()}).most("b", KEY) // 1000


@pytest.mark.parametrize(
    ("uses", "reserved", "most"),
    [
        ((3, 4, 0), (0, 0, 0), (6, 7, 3)),
        ((3, 4, 0), (0, 0, 2), (4, 5, 3)),
        ((3, 4, 0), (2, 0, 0), (6, 7, 3)),
        ((9, 4, 0), (0, 0, 2), (4, 0, 2)),
        ((0, 0, 0), (10, 5, 5), (5, 2.5, 2.5)),
    ],
)
def test_each_takes_the_larger_of_its_use_and_its_reservation(uses, reserved, most):
    homes = {name: Home(pod(use)) for name, use in zip("abc", uses, strict=True)}
    found = room(
        10, homes, **{n: Member(reserved=cpu(r)) for n, r in zip("abc", reserved, strict=True)}
    )
    assert tuple(found.hard(name)[KEY] / 1000 for name in "abc") == most


def test_a_pod_that_the_recount_misses_counts_until_it_is_seen_or_given_up():
    for arrives, left in ((True, 6), (False, 10)):
        home = Home()
        home.account.admit(home.charge(4), 0)
        assert left_for_a_sibling(home) == 6
        assert not home.count(4) and not home.count(0)
        assert left_for_a_sibling(home) == 6 and home.account.doubt(KEY) == 4000
        if arrives:
            home.change(None, pod(4))
        assert left_for_a_sibling(home, now=2) == left


def test_a_write_that_loses_a_race_and_is_tried_again_counts_once():
    home = Home()
    home.account.admit(home.charge(4), 0)
    home.count(0)
    home.account.admit(home.charge(4), 0)
    home.count(4)
    assert left_for_a_sibling(home) == 6
    assert home.count(5), "nothing explains this one"


def test_a_workloads_room_is_held_until_it_is_replaced_or_no_longer_wanted():
    home = Home(*(pod(2, WEB) for _ in range(3)))
    for found in list(home.pods):
        home.delete(found)
    assert left_for_a_sibling(home, now=10**6) == 4
    home.change(None, pod(2, WEB))
    assert left_for_a_sibling(home) == 4
    home.replicas = 2
    home.account.holds.trim(("StatefulSet", "web"), lambda _: 2)
    assert left_for_a_sibling(home) == 6


@pytest.mark.parametrize("owner", [None, objects.custom("ns", "db")], ids=["bare", "custom"])
def test_other_pods_hold_their_room_for_two_minutes_and_it_does_not_pile_up(owner):
    home = Home()
    for second in range(5):
        home.change(None, found := pod(3, owner), second)
        home.count(3)
        home.delete(found, second)
    assert [left_for_a_sibling(home, now) for now in (123, 124)] == [7, 10]
    home.change(None, found := pod(3, owner))
    home.change(found, replace(found, live=False) if owner else None)
    assert left_for_a_sibling(home) == 10, "it has finished"


def test_a_terminating_pod_counts_only_for_as_long_as_the_server_charges_it():
    home = Home(found := pod(4, WEB))
    home.replicas = 0
    home.change(found, replace(found, live=False, lost=True, charged_until=60))
    home.count(0)
    assert [left_for_a_sibling(home, now) for now in (59, 60)] == [6, 10]


def test_after_a_cut_those_who_hold_room_do_not_wait_for_each_other():
    homes = {name: Home(*(pod(1, WEB) for _ in range(6))) for name in "ab"} | {"c": Home()}
    for home in homes.values():
        for found in list(home.pods):
            home.delete(found)
    assert [room(8, homes).hard(name) for name in "abc"] == [cpu(6), cpu(6), cpu(0)]


@pytest.mark.parametrize("seed", range(30))
def test_the_total_holds_however_late_the_watches_are_and_whatever_recounts_miss(seed):
    rng, homes = random.Random(seed), {name: Home() for name in "abc"}
    stored = {name: [1, 0] for name in homes}  # The server's version and count.
    writes, pods = ({name: [] for name in homes} for _ in range(2))
    truth = dict.fromkeys(homes, 0)
    for _ in range(200):
        name, cores = rng.choice("abc"), rng.randint(1, 3)
        home, (version, used), dice = homes[name], stored[name], rng.random()
        if dice < 0.3:
            charge = Charge(version, cpu(used), cpu(used + cores))
            if not room(20, homes).shortfalls(name, charge):
                home.account.admit(charge, 0)
                stored[name], truth[name] = [version + 1, used + cores], truth[name] + cores
                writes[name].append(used + cores)
                pods[name].append(pod(cores))
        elif dice < 0.45:
            missed = sum(p.requests["cpu"] for p in pods[name]) // 1000
            stored[name] = [version + 1, truth[name] - missed]
            writes[name].append(truth[name] - missed)
        elif dice < 0.75 and writes[name]:
            home.count(writes[name].pop(0))
        elif pods[name]:
            home.change(None, pods[name].pop(0))
        assert sum(truth.values()) <= 20
    assert sum(truth.values()) == 20


def test_members_that_differ_on_the_total_go_by_the_commonest():
    def holder(total, reserved):
        return Policy(
            name="p",
            spec=None,
            quota=QuotaTerms(Amounts(total)),
            member=Member(reserved=Amounts(reserved)),
        )

    plain, with_gpus = holder(cpu(100), {}), holder(cpu(4) | {"gpu": 1}, cpu(2) | {"gpu": 1})
    limits = limits_under({"a": with_gpus, "b": plain, "c": plain})
    assert (limits.total, limits.reserved, limits.ceiling("b")) == (cpu(100), cpu(2), cpu(98))
