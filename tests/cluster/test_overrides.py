"""One policy as the table of teams, and raises that expire."""

from datetime import UTC, datetime, timedelta

from resource_policy.api.names import QUOTA
from tests.commands import check
from tests.lab import objects
from tests.lab.budgets import hards
from tests.lab.objects import workload
from tests.lab.processes import eventually

CPU = "requests.cpu"


def raised(namespace, seconds):
    expires = (datetime.now(UTC) + timedelta(seconds=seconds)).replace(microsecond=0)
    override = {"names": [namespace], "hard": {CPU: 8}, "reason": "launch"}
    return override | {"expires": expires.isoformat()}, expires


def test_overrides_apply_in_order_and_one_expires_by_itself(lab):
    a, b, c = (lab.namespace() for _ in range(3))
    operator, table = lab.start(), [{"names": [a, b, "typo"], "hard": {CPU: 4, "pods": 9}}]
    lab.policy(quota={"overrides": [*table, raised(a, 6)[0]]})
    assert lab.wait_until_ready()["appliedQuotas"] == 2
    assert hards(lab.api, [a, b], CPU) == [8, 4] and hards(lab.api, [a, b], "pods") == [9, 9]
    assert lab.api.get("resourcequotas", c, QUOTA) is None
    eventually(lambda: hards(lab.api, [a, b], CPU) == [4, 4])
    warnings = eventually(
        lambda: "override-expired" in (w := {w["rule"]: w for w in lab.status()["warnings"]}) and w
    )
    assert '"typo"' in warnings["override-matches-nothing"]["message"]
    assert operator.scrape().total("drift_repairs_total") == 0


def test_a_raise_that_a_team_relies_on_is_foreseen(lab):
    a, operator = lab.namespace(), lab.start()
    override, expires = raised(a, 86400)
    quota = {"hard": {CPU: 4}, "overrides": [override]}
    lab.policy(quota=quota)
    lab.wait_until_ready()
    small, large = (
        workload("Deployment", a, "web", {"requests": {"cpu": 1}}, replicas=n) for n in (2, 6)
    )
    lab.api.apply(small)
    eventually(lambda: operator.scrape().total("pods", namespace=a) == 2)
    assert not operator.scrape().select("exemption_expiry_timestamp_seconds")
    lab.api.apply(large)
    metric = "exemption_expiry_timestamp_seconds"
    eventually(lambda: operator.scrape().total(metric, policy="main") == expires.timestamp())
    assert [found["namespace"] for found in lab.report(a)["expiringExemptions"]] == [a]
    at = ("--at", expires.isoformat())
    assert "needs 6 of 4" in (later := lab.plan(flags=at)).out and later.code == 1
    applied = eventually(lambda: lab.api.get("appliedresourcepolicies", a, QUOTA))
    assert [check(applied, large, flags=flags).code for flags in ((), at)] == [0, 1]
    assert "when an override expires: requests.cpu 4" in lab.explain(a, f"namespace/{a}")
    mistyped = quota | {"overrides": [override | {"names": ["typo"]}]}
    found = lab.plan(objects.policy("main", lab.labels, quota=mistyped)).json
    assert "override-matches-nothing" in [warning["rule"] for warning in found["warnings"]]
