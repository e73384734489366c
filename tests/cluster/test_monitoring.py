"""The shipped dashboard and alerts, against a real Prometheus that scrapes two operators."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest
import urllib3
from prometheus_client.openmetrics import parser

from resource_policy.api import names
from resource_policy.controller.telemetry.catalog import CATALOG
from tests.lab import kubelet, objects
from tests.lab.binaries import ROOT
from tests.lab.history import MINUTE, used
from tests.lab.objects import container_limits, pod, workload
from tests.lab.processes import eventually
from tests.lab.prometheus import Prometheus

DASHBOARD = json.loads((ROOT / "manifests/monitoring/grafana/dashboard.json").read_text())
PANELS = [panel for panel in DASHBOARD["panels"] if panel["type"] != "row"]
GIB = 2**30


class Between:
    def __init__(self, low, high):
        self.low, self.high = low, high

    def __eq__(self, value):
        return self.low <= value <= self.high

    def __repr__(self):
        return f"between {self.low} and {self.high}"


def shown(prometheus, namespace=".*", policy=".*"):
    """Each panel's values, by the legend or the table row that Grafana would show."""
    board = {}
    for panel in PANELS:
        values = board[panel["title"]] = {}
        for target in panel["targets"]:
            expression = target["expr"].replace("$namespace", namespace).replace("$policy", policy)
            for labels, value in prometheus.query(expression):
                legend = re.sub(
                    r"{{(\w+)}}",
                    lambda m, labels=labels: labels.get(m[1], ""),
                    target["legendFormat"],
                )
                values[legend or "/".join(labels.values())] = value
    return board


def test_a_table_has_its_unit_on_the_count_alone_and_no_query_matches_names_by_pattern():
    for table in (panel["fieldConfig"] for panel in PANELS if panel["type"] == "table"):
        assert table["defaults"]["unit"] == "string"
        assert [override["matcher"]["options"] for override in table["overrides"]] == ["count"]
    assert "__name__" not in json.dumps(DASHBOARD)


@pytest.mark.parametrize("honoured", [True, False])
def test_every_panel_shows_a_quiet_cluster_a_known_scenario_and_a_dead_operator(lab, honoured):
    api, shop = lab.api, lab.namespace()
    operators = [lab.start(), lab.start()]
    prometheus = Prometheus(lab.cluster, operators, honoured)
    stats = [panel["title"] for panel in PANELS if panel["type"] == "stat"]
    quiet = {title: {"": int(title == "Operator")} for title in stats}
    eventually(
        lambda: (
            {title: values for title, values in shown(prometheus).items() if title in stats}
            == quiet
        )
    )

    def asks(cpu, memory="1Gi"):
        return {"limits": {"cpu": cpu, "memory": memory}}

    api.create(pod(shop, "waited", asks(3)))
    eventually(lambda: prometheus.query("resource_policy_unschedulable_pods"))
    api.create(objects.node("a"))
    eventually(lambda: api.get("pods", shop, "waited")["spec"].get("nodeName"))
    api.create(objects.node("b"))
    api.create(pod(shop, "at-risk", {"requests": {"cpu": 3, "memory": "2Gi"}}, nodeName="b"))
    api.create(pod(shop, "exempt", labels={"old": "yes"}, nodeSelector={"no": "node"}))
    for name, resources in (
        ("fragmented", asks(2)),
        ("full", asks(3)),
        ("too-large", asks(1, "9Gi")),
    ):
        api.create(pod(shop, name, resources))
    exemption = {
        "podSelector": {"matchLabels": {"old": "yes"}},
        "reason": "old",
        "expires": (datetime.now(UTC) + timedelta(days=3)).isoformat(),
    }
    lab.policy(
        limits=container_limits(default={"memory": "1Gi"}, max={"cpu": 4}),
        qos={"minimum": "Guaranteed", "exemptions": [exemption]},
        rules=[objects.rule("small", memory={"max": "8Gi"})],
    )
    lab.policy("other", limits=container_limits(default={"cpu": 1}))
    lab.wait_until_ready()
    team = lab.namespace(test=f"{lab.id}-teams", team="ml")
    budget = {"hard": {"secrets": 4}, "sharedBy": "team"}
    lab.policy("teams", {"test": f"{lab.id}-teams"}, quota=budget)
    lab.wait_until_ready("teams")
    api.create({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s", "namespace": team}})
    api.create(workload("Deployment", shop, "blocked", asks(5)))
    lab.quota(shop, {"pods": 6})
    api.create(workload("ReplicaSet", shop, "over", asks(1)))
    lab.quota(shop, {"pods": 5})
    ended = {"terminated": {"reason": "OOMKilled", "exitCode": 137}}
    status = {
        "name": "app",
        "image": "i",
        "imageID": "",
        "ready": False,
        "restartCount": 1,
        "lastState": ended,
    }
    api.patch("pods", shop, "at-risk/status", {"status": {"containerStatuses": [status]}})
    for operator in operators:
        operator.wait_until_idle()
    api.delete("limitranges", shop, "resource-policy")

    numbers = {
        "Operator": 1, "Short of CPU": 2, "Short of memory": 1, "Unschedulable otherwise": 1,
        "Longest wait": Between(0.001, 300), "Blocked workloads": 1,
        "TooLarge": 1, "Fragmented": 1, "Full": 1, "Unknown": 0,
        "CPU waiting": 6, "Memory waiting": 11 * GIB, "Violations": 1, "Exempt": 1,
        "Blocked by a quota": 1, "At risk from a quota": 6, "Rule violations": 1,
        "Container series": 0, "At-risk workloads": 1, "Policy warnings": 2, "Conflicts": 1,
        "Stalled policies": 0, "Unready policies": 0, "Stale watches": 0, "Queue": 0,
    }  # fmt: skip
    expected = {title: {"": value} for title, value in numbers.items()} | {
        "Pending pods by resource": {"cpu": 2, "memory": 1},
        "Pending pods by namespace": {f"{shop}/cpu": 2, f"{shop}/memory": 1},
        "Cluster CPU": {"allocatable": 8, "requested": 6, "most free on one node": 1},
        "Cluster memory": {
            "allocatable": 16 * GIB,
            "requested": 3 * GIB,
            "most free on one node": 7 * GIB,
        },
        "Wait of rejected pods": {"90th percentile": Between(0.5, 60)},
        "Violations by namespace": {f"{shop}/main/Burstable": 1},
        "Rule violations by namespace": {f"{shop}/main/small": 1},
        "Quota-blocked by namespace": {shop: 1},
        "Quota at risk by namespace": {shop: 6},
        "Fullest budgets": {"ml/teams/secrets": 0.25},
        "Budget use by group": {"ml": 0.25},
        "Budget gate": {"": 1},
        "Refusals by group": {"ml": 0},
        "CPU requested and used": {f"{shop} requested": 12},
        "Memory requested and used": {f"{shop} requested": 14 * GIB},
        "Worst workloads": {
            f"Deployment/{shop}/Blocked/blocked": 0,
            f"ReplicaSet/{shop}/QuotaBlocked/over": 0,
            f"Pod/{shop}/AtRisk/at-risk": 1,
            **{
                f"Pod/{shop}/QuotaAtRisk/{name}": 1
                for name in ("waited", "exempt", "fragmented", "full", "too-large")
            },
        },
        "Pods by class": {"Guaranteed": 4, "Burstable": 1, "BestEffort": 1},
        "OOM kills by class": {"Burstable": 1},
        "At risk by namespace": {shop: 1},
        "Blocked by namespace": {shop: 1},
        "Time since last contact": {o.address: Between(0, 30) for o in operators},
        "Errors and repairs": {
            "failed writes": 0,
            "undecodable objects": 0,
            "drift repairs": Between(1, 2),
        },
        "Operator memory": {o.address: Between(2**24, 2**29) for o in operators},
    }

    def as_expected():
        assert shown(prometheus) == expected
        return True

    eventually(as_expected, interval=0.5)
    assert shown(prometheus, namespace="other")["Short of CPU"] == {"": 0}
    assert shown(prometheus, policy="other")["Violations"] == {"": 0}
    for variable, values in zip(
        DASHBOARD["templating"]["list"][1:], ({shop}, {"main", "other", "teams"}), strict=True
    ):
        query = re.fullmatch(r"query_result\((.*)\)", variable["query"])[1]
        assert {labels[variable["name"]] for labels, _ in prometheus.query(query)} == values

    def alerts():
        return sorted(alert["labels"]["alertname"] for alert in prometheus.call("alerts")["alerts"])

    def all_fire():
        assert alerts() == [
            "BudgetGateUnreachable",
            "ExemptionExpiresSoon",
            "PodCanNeverFit",
            *["PodsPendingForResources"] * 2,
            "PodsUnschedulable",
            "QuotaAlmostFull",
            "WorkloadsAtRisk",
            "WorkloadsAtRiskFromQuota",
            "WorkloadsBlocked",
            "WorkloadsBlockedByQuota",
        ], alerts()
        return True

    eventually(all_fire)
    assert {alert["labels"].get("namespace") for alert in prometheus.call("alerts")["alerts"]} == {
        shop,
        None,
    }
    twice = [s for job in "ab" for s in used(shop, "full", 0.5, 1024, 10 * MINUTE, job=job)]
    prometheus.load([*twice, *used(shop, "full", 9, 9, 10 * MINUTE, container="")])
    board = shown(prometheus)
    assert board["Container series"] == {"": 1}
    assert board["CPU requested and used"][f"{shop} used"] == Between(0.45, 0.55)
    assert board["Memory requested and used"][f"{shop} used"] == GIB
    for name, status in (
        ("waited", kubelet.evicted("The node was low on resource: memory.")),
        ("at-risk", kubelet.resize_pending("Infeasible", {"cpu": "1", "memory": "1Gi"})),
    ):
        kubelet.report(api, api.get("pods", shop, name), status)
    every = {names.METRIC_PREFIX + name for name in CATALOG}
    eventually(lambda: every <= {sample.name for sample in operators[0].scrape().samples})

    for operator in operators:
        operator.process.kill()
    eventually(
        lambda: (
            {title: values for title, values in shown(prometheus).items() if values}
            == {"Operator": {"": 0}, "Container series": {"": 1}}
        )
    )
    eventually(lambda: alerts() == ["ResourcePolicyOperatorDown"])


def test_a_scraper_chooses_the_format_and_the_compression(lab):
    url = f"http://{lab.start().address}/metrics"
    plain = urllib3.request("GET", url)
    assert plain.headers["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"
    assert "Content-Encoding" not in plain.headers
    wishes = {"Accept": "application/openmetrics-text; version=1.0.0", "Accept-Encoding": "gzip"}
    packed = urllib3.request("GET", url, headers=wishes)
    assert packed.headers["Content-Encoding"] == "gzip"
    families = parser.text_string_to_metric_families(packed.data.decode())
    assert "resource_policy_ready" in {family.name for family in families}
