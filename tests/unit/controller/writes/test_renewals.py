import asyncio
from types import SimpleNamespace

from resource_policy.controller.writes.renewals import Renewals
from resource_policy.core.policy.desired import NO_DECISION
from resource_policy.core.policy.status import NamespaceStatus
from tests import records
from tests.clocks import Manual
from tests.lab import objects


def test_every_event_of_a_workload_is_renewed_once_in_each_period():
    rules = [objects.rule("r", "Deny", memory={"limit": "Required"})]
    policy = objects.policy("p", {}, qos={"minimum": "Guaranteed"}, rules=rules)
    top = objects.workload("ReplicaSet", "ns", "w", replicas=2) | {"status": {"replicas": 1}}
    evaluated = records.evaluated(policy, top, records.owned_by(objects.pod("ns", "p"), top))
    standing = NamespaceStatus(
        namespace="ns",
        selected_by=("p",),
        decision=NO_DECISION,
        review=evaluated.review(),
    )
    clock, sent = Manual(), []
    events, statuses = SimpleNamespace(announce=sent.append), SimpleNamespace(latest={})

    async def two_periods():
        running = asyncio.create_task(
            Renewals(events, {"ns": standing}, statuses, 2700, clock).run()
        )
        for _ in range(92):
            await asyncio.sleep(0)
            clock.next_timer()
        running.cancel()

    asyncio.run(two_periods())
    reasons = ["NextPodWillBeRefused", "PodsRefused", "QoSBelowMinimum", "RuleViolated"]
    assert sorted((n.period, n.reason) for n in sent) == [(p, r) for p in (0, 1) for r in reasons]
