"""The budget gate when it is stopped, out of reach, applied again, or called by a stranger."""

import asyncio
import base64
import json
import signal
import socket
import ssl
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import urllib3

from resource_policy.api import names
from resource_policy.controller.budgets.registration import Registration
from resource_policy.kube.client.credentials import Credentials
from resource_policy.kube.client.requests import Client
from tests.clocks import Manual
from tests.lab import objects
from tests.lab.api import Api, Refused, path
from tests.lab.budgets import CPU, cpus, hards, refusal, scale, used
from tests.lab.kubelet import mark_ready
from tests.lab.objects import pod, workload
from tests.lab.operator import FAST_CLOCK
from tests.lab.processes import eventually, free_port

GATES = "validatingwebhookconfigurations"


def client_config(lab):
    return lab.api.get(GATES, None, names.GATE)["webhooks"][0]["clientConfig"]


def warnings(lab):
    return {found["rule"]: found["message"] for found in lab.status().get("warnings", ())}


def calls(lab):
    lines = lab.api.raw("GET", "/metrics").data.decode().splitlines()
    counted = "apiserver_admission_webhook_request_total"
    return sum(float(line.split()[-1]) for line in lines if line.startswith(counted))


@pytest.fixture
def pair(lab):
    return lab.namespace(team="ml"), lab.namespace(team="ml")


def test_a_cluster_with_no_budget_never_calls_it(lab, pair):
    before, operator = calls(lab), lab.start(gate=True)
    eventually(lambda: any("certificate" in entry["message"] for entry in operator.logs()))
    lab.policy(quota={"hard": {CPU: 1}})
    lab.wait_until_ready()
    lab.api.create(pod(pair[0], "p", cpus(1)))
    assert calls(lab) == before and not operator.scrape().select("budget_gate_up")
    lab.budget({CPU: 1})
    assert refusal(lab.api, pod(pair[1], "p", cpus(1))) and calls(lab) > before


def test_a_hung_or_stopped_operator_blocks_nothing(lab, pair):
    api, (a, b) = lab.api, pair
    operator = lab.start(gate=True)
    lab.budget({CPU: 12})
    scale(api, a, 8)
    lab.wait_for_pods(a, 8)
    assert refusal(api, pod(b, "large", cpus(5)))
    operator.process.popen.send_signal(signal.SIGSTOP)
    api.create(pod(b, "small", cpus(1)))
    operator.process.kill()
    changed = workload("Deployment", a, "web", cpus("1100m"), replicas=8)
    api.apply(changed)
    eventually(lambda: mark_ready(api, a) or used(api, a) == 8.8)
    lab.start(gate=True).wait_for_gate()
    assert refusal(api, pod(b, "large", cpus(3))) and not refusal(api, pod(b, "fits", cpus(2)))


def test_where_it_is_not_reached_each_quota_follows_the_room_and_all_say_so(lab, pair):
    api, (a, b) = lab.api, pair
    operator = lab.start(gate=True, command=FAST_CLOCK)
    lab.budget({CPU: 12})
    lab.cluster.route_gate(free_port())
    eventually(lambda: api.create(pod(a, "unseen", cpus(7))))
    eventually(lambda: hards(api, pair) == [12, 5])
    assert "did not arrive" in eventually(lambda: warnings(lab).get("budget-gate-unreachable"))
    assert operator.scrape().by("budget_gate_up") == {(): 0}
    assert lab.report(a)["warnings"][0]["rule"] == "budget-gate-unreachable"
    assert refusal(api, pod(b, "large", cpus(6)))
    for number in range(8):
        api.create(pod(b, f"p{number}", cpus("500m")))
        eventually(lambda n=number: hards(api, pair) == [11.5 - n / 2, 5])
    assert lab.conditions()["Ready"]["status"] == "True" and not lab.status()["conflictCount"]

    lab.cluster.route_gate(operator.gate_port)
    eventually(
        lambda: hards(api, pair) == [12, 12] and "budget-gate-unreachable" not in warnings(lab)
    )
    assert refusal(api, pod(b, "large", cpus(2)))


def test_without_a_webhook_address_the_budget_still_holds(lab, pair):
    lab.start()
    lab.api.create(pod(pair[0], "p", cpus(7)))
    lab.budget({CPU: 12})
    assert hards(lab.api, pair) == [12, 5]
    assert "without --webhook-address" in warnings(lab)["budget-gate-unreachable"]


def test_it_survives_another_apply_a_replacement_and_a_second_operator(lab, pair):
    api, (a, b) = lab.api, pair
    first = lab.start(gate=True)
    lab.budget({CPU: 12})
    api.create(pod(a, "p", cpus(10)))
    before = client_config(lab)
    gate = lab.cluster.kubectl("kustomize", "manifests").stdout.rpartition("\n---\n")[2]
    lab.cluster.kubectl("apply", "-f", "-", stdin=gate)
    lab.cluster.kubectl("apply", "--server-side", "--force-conflicts", "-f", "-", stdin=gate)
    assert client_config(lab) == before and refusal(api, pod(b, "large", cpus(3)))

    lab.cluster.kubectl("replace", "-f", "-", stdin=gate)
    lab.cluster.route_gate(first.gate_port)
    api.create(pod(a, "small", cpus(1)))
    eventually(lambda: "caBundle" in client_config(lab))
    second = lab.start(gate=True).wait_for_gate()
    assert base64.b64decode(client_config(lab)["caBundle"]).count(b"BEGIN") == 2
    eventually(lambda: hards(api, pair) == [12, 12])
    assert refusal(api, pod(b, "large", cpus(2)))
    assert second.scrape().total("budget_refusals_total") == 1
    assert first.scrape().total("budget_gate_up") == 1


def test_a_stranger_can_take_no_room_and_learns_nothing(lab, pair):
    api, (a, b) = lab.api, pair
    operator = lab.start(gate=True)
    lab.budget({CPU: 12})
    api.create(pod(a, "p", cpus(7)))
    config, quota = client_config(lab), api.get("resourcequotas", b, names.QUOTA)
    trust = ssl.create_default_context(cadata=base64.b64decode(config["caBundle"]).decode())
    host = f"{names.GATE}.{names.OPERATOR_NAMESPACE}.svc"
    pool = urllib3.HTTPSConnectionPool(
        "127.0.0.1", operator.gate_port, ssl_context=trust, server_hostname=host, retries=False
    )

    def review(cpu, **fields):
        request = {"uid": "u", "namespace": b, "userInfo": {"username": "system:apiserver"}}
        charged = quota | {"status": {"used": {CPU: cpu}}}
        return json.dumps({"request": request | {"oldObject": quota, "object": charged} | fields})

    secret = config["service"]["path"]
    for url in ("/", "/validate", secret[:-1], f"{secret}0", "/%ff"):
        for cpu in ("5", "6"):
            answer = pool.request("POST", url, body=review(cpu))
            assert (answer.status, answer.data) == (404, b"404: Not Found")
    for body in ("", "[]", "{", review("a lot"), review("1", oldObject=None), "[" * 10**5):
        assert pool.request("POST", secret, body=body).status == 400
    assert pool.request("POST", secret, headers={"Content-Length": str(10**9)}).status == 413
    pool.close()
    with trust.wrap_socket(
        socket.create_connection(("127.0.0.1", operator.gate_port)), server_hostname=host
    ) as connection:
        connection.sendall(b"\x00\x01 not HTTP\r\n\r\n")
        assert b" 400 " in connection.recv(100)
    assert operator.scrape().total("budget_refusals_total") == 0
    api.create(pod(a, "rest", cpus(5)))
    assert secret not in operator.process.output()


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("/webhooks/0/rules/0/resources", ["secrets"]),
        ("/webhooks/0/objectSelector", {}),
        ("/webhooks/0/matchConditions", []),
        ("/webhooks/0/failurePolicy", "Fail"),
        ("/webhooks/0/timeoutSeconds", 30),
        ("/webhooks/0/clientConfig", {"url": "https://example.com"}),
        ("/webhooks/0/clientConfig/service/name", "other"),
        ("/webhooks/0/clientConfig/service/port", 1),
        ("/webhooks", []),
        ("/metadata/finalizers", ["example.com/hold"]),
    ],
)
def test_the_operator_can_not_widen_its_webhook(cluster, field, value):
    api = Api(cluster.server, cluster.ca, cluster.service_account_token())
    patch = [{"op": "add", "path": field, "value": value}]
    with pytest.raises(Refused, match=r"403: .* the operator may change only the certificate"):
        api.call("PATCH", path(GATES, None, names.GATE), patch, "application/json-patch+json")


def test_the_operator_can_only_try_a_write_to_a_quotas_status(lab, pair):
    api = Api(lab.cluster.server, lab.cluster.ca, lab.cluster.service_account_token())
    quota = objects.quota(pair[0], names.QUOTA, {CPU: 1})
    quota["metadata"]["labels"] = {names.MANAGED_BY_LABEL: names.OPERATOR}
    lab.api.create(quota)
    api.patch("resourcequotas", pair[0], f"{names.QUOTA}/status?dryRun=All", {})
    with pytest.raises(Refused, match="in a dry run"):
        api.patch("resourcequotas", pair[0], f"{names.QUOTA}/status", {"status": {"hard": None}})


def test_a_trial_that_something_else_keeps_failing_counts_as_not_reached(lab, pair):
    webhook = lab.api.get(GATES, None, names.GATE)["webhooks"][0] | {
        "failurePolicy": "Fail",
        "clientConfig": {"url": f"https://127.0.0.1:{free_port()}"},
        "matchConditions": [{"name": "dry-runs", "expression": "request.dryRun"}],
    }
    lab.api.call("POST", path(GATES), {"metadata": {"name": "down"}, "webhooks": [webhook]})
    try:
        lab.start(gate=True, command=FAST_CLOCK)
        lab.budget({CPU: 12})
        assert "failed calling webhook" in warnings(lab)["budget-gate-unreachable"]
    finally:
        lab.api.delete(GATES, None, "down")


def test_a_renewed_certificate_is_served_only_after_it_is_in_the_bundle(cluster):
    clock, gate, served = Manual(), SimpleNamespace(), []
    clock.time = time.time()
    kubeconfig = cluster.write_kubeconfig("renewer", {"token": cluster.service_account_token()})
    registration = Registration(Client(Credentials(str(kubeconfig), None)), gate, clock)
    registration.tls = SimpleNamespace(
        load_cert_chain=lambda file: served.append(Path(file).read_text().partition("-----END")[0])
    )

    def renewed(days):
        clock.time += days * 86400
        asyncio.run(registration.renew())
        config = cluster.api.get(GATES, None, names.GATE)["webhooks"][0]["clientConfig"]
        bundle = base64.b64decode(config["caBundle"]).decode()
        assert served[-1] in bundle and config["service"]["path"] == gate.path
        return len(served), bundle.rindex("-----BEGIN") == bundle.index(served[-1])

    steps = [renewed(days) for days in (0, 200, 50, 0, 0)]
    assert steps == [(1, True), (1, True), (1, False), (2, True), (2, True)]
