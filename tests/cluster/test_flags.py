from datetime import UTC, datetime, timedelta

from tests.lab import objects
from tests.lab.injector import injecting
from tests.lab.objects import BURSTABLE, GUARANTEED, container, pod
from tests.lab.processes import eventually
from tests.lab.proxy import Proxy, hold

STRICT = {"minimum": "Guaranteed"}


def test_pod_level_resources_decide_where_the_server_has_them(lab):
    namespace, operator = lab.namespace(), lab.start()
    lab.policy(qos=STRICT)
    equal = {"requests": GUARANTEED["limits"], **GUARANTEED}
    lab.api.create(pod(namespace, "pod", spec={"resources": equal}))
    expected = "Guaranteed" if lab.cluster.version >= "1.34" else "BestEffort"
    eventually(
        lambda: operator.scrape().by("pods", "qos_class", namespace=namespace) == {expected: 1}
    )
    lab.wait_until_ready()
    operator.wait_until_idle()
    assert lab.flag(namespace, "pod") == (None if expected == "Guaranteed" else expected)


def test_a_bare_init_container_is_named_whatever_the_status_claims(lab):
    namespace = lab.namespace()
    lab.start()
    lab.policy(qos=STRICT)
    manifest = pod(namespace, "pod", GUARANTEED, initContainers=[container(name="migrate")])
    lab.api.create(manifest | {"status": {"qosClass": "Guaranteed"}})
    assert eventually(lambda: lab.flag(namespace, "pod")) == "Burstable"
    reason = lab.reason(namespace, "pod")
    assert 'init container "migrate": no cpu or memory limit or request' in reason
    assert '"app"' not in reason


def test_an_injected_sidecar_is_named_in_one_event_for_the_workload(lab):
    namespace, operator = lab.namespace(), lab.start()
    lab.policy(qos=STRICT)
    uneven = {"requests": {"cpu": "100m"}, "limits": {"cpu": "200m", "memory": "1Gi"}}
    with injecting(lab, namespace, container(uneven, "proxy", restartPolicy="Always")):
        web = lab.api.create(
            objects.workload("Deployment", namespace, "web", GUARANTEED, replicas=3)
        )
        names = [found["metadata"]["name"] for found in lab.wait_for_pods(namespace, 3)]
    eventually(lambda: all(lab.flag(namespace, name) == "Burstable" for name in names))
    operator.wait_until_idle()
    (event,) = lab.events(namespace, "QoSBelowMinimum")
    assert (event["type"], event["involvedObject"]["uid"]) == ("Warning", web["metadata"]["uid"])
    assert event["message"] == lab.reason(namespace, names[0])
    assert 'sidecar "proxy": cpu request 100m differs from limit 200m' in event["message"]
    (worst,) = lab.status()["worstWorkloads"]
    assert (worst["kind"], worst["name"], worst["pods"]) == ("Deployment", "web", 3)


def test_flags_follow_the_policy_the_namespace_and_the_pod(lab):
    namespace, operator = lab.namespace(), lab.start()
    lab.api.create(pod(namespace, "pod", BURSTABLE, {"app": "a"}))
    exempt = [{"podSelector": {"matchLabels": {"app": "b"}}, "reason": "test"}]

    def label(plural, where, name, **labels):
        lab.api.patch(plural, where, name, {"metadata": {"labels": labels}})

    changes = [
        lambda: lab.policy(qos=STRICT),
        lambda: lab.policy(qos={"minimum": "Burstable"}),
        lambda: lab.policy(qos=STRICT | {"exemptions": exempt}),
        lambda: label("pods", namespace, "pod", app="b"),
        lambda: label("pods", namespace, "pod", app="a"),
        lambda: label("namespaces", None, namespace, test=None),
        lambda: label("namespaces", None, namespace, test=lab.id),
        lambda: lab.api.delete("resourcepolicies", None, "main"),
        lambda: lab.policy(qos=STRICT),
        lambda: lab.api.patch("pods", namespace, "pod/status", {"status": {"phase": "Succeeded"}}),
    ]
    for number, change in enumerate(changes):
        change()
        flag = None if number % 2 else "Burstable"
        eventually(lambda flag=flag: lab.flag(namespace, "pod") == flag)
        assert bool(lab.reason(namespace, "pod")) == bool(flag)
    eventually(lambda: not operator.scrape().select("pods", namespace=namespace))
    assert lab.api.get("pods", namespace, "pod")["metadata"]["labels"] == {"app": "a"}


def test_every_selecting_policy_counts_with_its_own_exemptions(lab):
    namespace, operator = lab.namespace(), lab.start()
    lab.policy("a", qos=STRICT | {"exemptions": [{"namespaces": [namespace], "reason": "test"}]})
    lab.policy("b", qos={"minimum": "Burstable"})
    for name, resources in (("bare", None), ("burstable", BURSTABLE)):
        lab.api.create(pod(namespace, name, resources))
    eventually(lambda: operator.scrape().by("exempt_pods", "policy") == {"a": 2})
    eventually(
        lambda: (
            operator.scrape().by("qos_violations", "policy", "qos_class")
            == {("b", "BestEffort"): 1}
        )
    )
    eventually(lambda: lab.flag(namespace, "bare") == "BestEffort")
    assert lab.flag(namespace, "burstable") is None


def test_a_late_flag_neither_revives_a_pod_nor_lands_on_its_namesake(lab):
    namespace = lab.namespace()
    with Proxy(lab.cluster) as proxy:
        operator = lab.start(server=proxy.server)
        for name in ("deleted", "replaced"):
            lab.api.create(pod(namespace, name))
        proxy.fault = hold(lambda request: "/pods/" in request.path)
        lab.policy(qos=STRICT)
        eventually(lambda: proxy.struck == 2)
        lab.api.delete("pods", namespace)
        before = lab.api.create(pod(namespace, "replaced", GUARANTEED))["metadata"]["uid"]
        proxy.heal()
        operator.wait_until_idle()
        assert operator.scrape().total("write_errors_total") == 0
    assert [found["metadata"]["uid"] for found in lab.api.list("pods", namespace)] == [before]
    codes = [write.split()[-1] for write in lab.cluster.writes() if f"{namespace}/pods" in write]
    assert len(codes) == 2 and "200" not in codes


def test_everything_changes_when_an_exemption_expires(lab):
    lab.cluster.wait_for_enforcement()
    namespace, operator = lab.namespace(), lab.start()
    expires = f"{datetime.now(UTC) + timedelta(seconds=8):%Y-%m-%dT%H:%M:%SZ}"
    exemption = {"namespaces": [namespace], "reason": "migrating", "expires": expires}
    lab.policy(qos=STRICT | {"action": "Deny", "exemptions": [exemption]})
    lab.api.create(pod(namespace, "pod"))

    def everything():
        return (
            lab.flag(namespace, "pod"),
            operator.scrape().total("qos_violations"),
            lab.status()["violatingPods"],
            [warning["rule"] for warning in lab.status().get("warnings", ())],
            lab.api.dry_run(pod(namespace, "next")).status,
            len(lab.cli("report", "-n", namespace, "-o", "json").json["violations"]),
        )

    eventually(lambda: lab.status()["exemptPods"] == 1)
    assert everything() == (None, 0, 0, [], 201, 0)
    eventually(lambda: everything() == ("BestEffort", 1, 1, ["exemption-expired"], 403, 1))
