"""After each fault, everything must equal what a fresh listing implies."""

import random
import re
import sys
import threading
import time

import pytest

from resource_policy.api import names
from tests.cluster.convergence import wait_until_converged
from tests.lab import objects
from tests.lab.objects import container_limits, pod
from tests.lab.operator import FAST_CLOCK
from tests.lab.processes import eventually, free_port
from tests.lab.proxy import Proxy, cut_halfway, expire_watch, hold, refuse, stall_halfway

DISTURBS = True
STRICT = {"minimum": "Guaranteed"}
TOO_BIG = {"limits": {"cpu": 9}}
FAST = "--watch-timeout=2"


@pytest.fixture
def proxy(cluster):
    with Proxy(cluster) as proxy:
        yield proxy


def populate(lab, cpu=1):
    lab.api.create(objects.node("a"))
    for namespace in (lab.namespace(), lab.namespace()):
        lab.api.create(pod(namespace, "pending", TOO_BIG))
        lab.api.create(pod(namespace, "bare"))
    lab.policy(limits=container_limits(default={"cpu": cpu}), qos=STRICT)


def disturb(lab):
    """Deletions and changes for a fault to hide."""
    first, second = lab.namespaces[:2]
    lab.api.delete("pods", first, "pending")
    lab.api.delete("limitranges", first, "resource-policy")
    lab.api.patch("namespaces", None, second, {"metadata": {"labels": {"test": None}}})
    lab.api.create(pod(lab.namespace(), "new"))


def converged(lab, *flags, **options):
    populate(lab)
    operator = lab.start(*flags, **options)
    wait_until_converged(lab.api, operator)
    return operator


def wait_until_stale(operator):
    eventually(lambda: operator.get("/readyz").status == 503)
    assert operator.get("/healthz").status == 200
    scrape = operator.scrape()
    assert scrape.total("ready") == 0 and scrape.total("watch_stale") >= 1


def is_pod_list(request):
    return request.path.startswith("/api/v1/pods") and not request.is_watch


def test_a_410_on_a_watch_leads_to_a_listing_that_finds_the_deletions(lab, proxy):
    operator = converged(lab, server=proxy.server)
    proxy.fault = refuse(503)
    proxy.cut_watches()
    disturb(lab)
    proxy.fault = expire_watch(lambda request: request.is_watch, times=None)
    # No watch works, so only a listing can bring the news.
    eventually(lambda: operator.scrape().total("pending_pods") == 1)
    assert operator.scrape().total("watch_listings_total", kind="pods") >= 2
    proxy.heal()
    wait_until_converged(lab.api, operator)


@pytest.mark.parametrize(
    "fault",
    [lambda when: refuse(410, when, times=2), lambda when: cut_halfway(when, times=2)],
    ids=["410", "cut"],
)
def test_a_list_that_fails_after_its_first_page_starts_over(lab, proxy, fault):
    populate(lab)
    unselected = lab.namespace(test="other")
    for number in range(520):
        lab.api.create(pod(unselected, f"p{number}", nodeName="a"))
    proxy.fault = fault(lambda request: is_pod_list(request) and "continue=" in request.path)
    operator = lab.start(server=proxy.server)
    assert proxy.struck == 2
    # If kopf stopped handing pages to the adapter, there would be no listing and no pods.
    assert operator.scrape().total("watch_listings_total", kind="pods") == 1
    wait_until_converged(lab.api, operator)


def test_nothing_is_pruned_or_counted_before_the_first_full_snapshot(lab, proxy):
    converged(lab).process.kill()
    writes = lab.cluster.writes()
    proxy.fault = hold(lambda request: "/resourcepolicies?limit=500" in request.path)
    operator = lab.start(server=proxy.server, ready=False)
    eventually(lambda: operator.scrape().total("watch_listings_total") == 14)
    assert (operator.get("/readyz").status, operator.get("/healthz").status) == (503, 200)
    assert not any(
        map(operator.scrape().select, ("pods", "pending_pods", "scheduling_rejections_total"))
    )
    proxy.heal()
    wait_until_converged(lab.api, operator)
    assert [write for write in lab.cluster.writes()[len(writes) :] if "/events" not in write] == []


def test_a_list_that_stalls_holds_up_no_other_kind(lab, proxy):
    populate(lab)
    stall, held = stall_halfway(is_pod_list), threading.Event()

    def fault(request):
        if is_pod_list(request):
            threading.Timer(0.2, held.set).start()
        elif "limit=500" in request.path:
            held.wait(30)
        return stall(request)

    proxy.fault = fault
    operator = lab.start("--watch-timeout=600", server=proxy.server, ready=False)
    stale = lambda: operator.scrape().by("watch_stale", "kind")  # noqa: E731
    eventually(lambda: [kind for kind, value in stale().items() if value] == ["pods"])
    proxy.heal()
    wait_until_converged(lab.api, operator)


def test_a_kind_that_is_not_served_at_the_start_syncs_once_it_is(lab, proxy):
    populate(lab)
    proxy.fault = refuse(404, lambda request: request.path.startswith("/apis/batch"))
    operator = lab.start(server=proxy.server, ready=False)
    eventually(
        lambda: operator.scrape().total("watch_listings_total", kind="pods") and proxy.struck
    )
    proxy.heal()
    wait_until_converged(lab.api, operator)


def test_debug_logs_show_each_write_and_its_reason(lab):
    before = len(lab.cluster.writes())
    operator = converged(lab, "--log-level=debug")
    operator.wait_until_idle()
    writes = [entry for entry in operator.logs() if entry["message"] == "write"]
    assert len(writes) == len(lab.cluster.writes()) - before
    assert all(entry["reason"] and entry["outcome"] for entry in writes)
    assert 'policy "main" wants it and it is missing' in {entry["reason"] for entry in writes}


def test_a_restart_on_a_converged_cluster_makes_no_writes(lab):
    populate(lab)
    lab.api.create(objects.workload("CronJob", lab.namespaces[0], "big", {"requests": {"cpu": 5}}))
    lab.policy(limits=container_limits(max={"cpu": 1}), qos=STRICT)
    operator = lab.start()
    wait_until_converged(lab.api, operator)
    eventually(lambda: lab.events(lab.namespaces[0], "NextPodWillBeRefused"))
    operator.wait_until_idle()
    operator.process.terminate()
    writes = lab.cluster.writes()
    lab.start().wait_until_idle()
    assert lab.cluster.writes() == writes


def test_a_long_run_of_503_is_ridden_out_with_back_off(lab, proxy):
    operator = converged(lab, server=proxy.server, command=FAST_CLOCK)
    proxy.fault = refuse(503)
    proxy.cut_watches()
    disturb(lab)
    wait_until_stale(operator)
    # Kopf by itself gives up after nine attempts.
    eventually(
        lambda: operator.scrape().total("watch_errors_total", kind="pods") > 11,
        timeout=120,
        interval=1,
    )
    assert sum(line["message"] != "workload state" for line in operator.logs()) < 40
    proxy.heal()
    wait_until_converged(lab.api, operator)


def test_retry_after_is_obeyed(lab, proxy):
    operator = converged(lab, server=proxy.server)
    seen, throttle = {}, refuse(429, headers=[("Retry-After", "2")])
    operator.wait_until_idle()
    proxy.fault = lambda request: (
        seen.setdefault(request.path.partition("?")[0], []).append(time.monotonic())
        or throttle(request)
    )
    disturb(lab)
    created = f"/api/v1/namespaces/{lab.namespaces[0]}/limitranges"
    eventually(lambda: len(seen.get(created, ())) >= 2)
    proxy.cut_watches()
    eventually(lambda: len(seen.get("/api/v1/pods", ())) >= 2)
    assert all(seen[path][1] - seen[path][0] >= 1.99 for path in (created, "/api/v1/pods"))
    proxy.heal()
    wait_until_converged(lab.api, operator)


def test_a_hung_connection_shows_as_stale_and_is_replaced(lab, proxy):
    operator = converged(lab, FAST, server=proxy.server)
    assert operator.scrape().total("pending_pods") == 2
    # The open watches stay hung for good; only new connections will work.
    proxy.hang()
    disturb(lab)
    wait_until_stale(operator)
    assert operator.scrape().total("pending_pods") == 2
    proxy.heal()
    eventually(lambda: operator.scrape().total("pending_pods") == 1, timeout=60)
    wait_until_converged(lab.api, operator)


def test_a_rotated_token_is_picked_up(lab):
    token = lab.cluster.folder / "rotating-token"
    token.write_text(lab.cluster.service_account_token())
    operator = converged(lab, FAST, user={"tokenFile": str(token)})
    # A new ServiceAccount of the same name has another UID, which voids the old token.
    lab.api.delete("serviceaccounts", names.OPERATOR_NAMESPACE, names.OPERATOR)
    lab.cluster.install()
    wait_until_stale(operator)
    assert any("401" in entry.get("cause", "") for entry in operator.logs())
    disturb(lab)
    token.write_text(lab.cluster.service_account_token())
    wait_until_converged(lab.api, operator)


def test_rbac_taken_away_and_given_back(lab):
    operator = converged(lab, FAST)
    lab.api.delete("clusterrolebindings", None, names.OPERATOR)
    wait_until_stale(operator)
    disturb(lab)
    lab.cluster.install()
    wait_until_converged(lab.api, operator)


def test_kills_at_seeded_points_of_a_fan_out(lab):
    rng = random.Random(4)
    for _ in range(40):
        lab.api.create(pod(lab.namespace(), "bare"))
    for cpu in (1, 2, 3):
        lab.policy(
            limits=container_limits(default={"cpu": cpu}),
            qos=STRICT if cpu != 2 else {"minimum": "BestEffort"},
        )
        goal = len(lab.cluster.writes()) + rng.randrange(1, 40)
        operator = lab.start(ready=False)
        eventually(lambda goal=goal: len(lab.cluster.writes()) >= goal, interval=0.01)
        operator.process.kill()
    wait_until_converged(lab.api, lab.start())


def test_two_operators_agree_and_fall_quiet(lab):
    operators = [converged(lab), lab.start()]
    disturb(lab)
    lab.policy(limits=container_limits(default={"cpu": 2}), qos={"minimum": "Burstable"})
    for operator in operators * 2:
        wait_until_converged(lab.api, operator)
        operator.wait_until_idle()
    writes = lab.cluster.writes()
    for operator in operators:
        wait_until_converged(lab.api, operator)
        assert operator.scrape().total("write_errors_total") == 0
    assert lab.cluster.writes() == writes


def test_another_kopf_operators_finalizer_stays(lab):
    operator, finalizers = converged(lab), ["kopf.zalando.org/KopfFinalizerMarker"]
    namespace = lab.namespaces[0]
    manifest = pod(namespace, "held")
    manifest["metadata"]["finalizers"] = finalizers
    lab.api.create(manifest)
    eventually(lambda: lab.flag(namespace, "held"))
    lab.api.delete("pods", namespace, "held")
    wait_until_converged(lab.api, operator)
    metadata = lab.api.get("pods", namespace, "held")["metadata"]
    assert metadata["finalizers"] == finalizers
    assert not any("kopf" in key for key in metadata["annotations"])
    lab.api.patch("pods", namespace, "held", {"metadata": {"finalizers": None}})


def test_an_undecodable_object_costs_only_itself(lab, proxy):
    namespace = lab.namespace()
    proxy.rewrite = lambda data: data.replace(b'"cpu":"777m"', b'"cpu":"lots"')
    odd = {"requests": {"cpu": "777m"}}
    for name, resources in (("a", None), ("b-listed", odd), ("c", None)):
        lab.api.create(pod(namespace, name, resources, nodeName="a"))
    operator = lab.start(server=proxy.server)
    for name, resources in (("d-watched", odd), ("e", None)):
        lab.api.create(pod(namespace, name, resources, nodeName="a"))
    eventually(lambda: operator.scrape().total("pods", namespace=namespace) == 3)
    assert operator.scrape().total("decode_errors_total", kind="pods") == 2
    logged = [entry["object"] for entry in operator.logs() if "lots" in entry.get("cause", "")]
    assert logged == [f"{namespace}/b-listed", f"{namespace}/d-watched"]


def test_it_runs_as_a_user_without_a_name(lab):
    nameless = "import getpass; getpass.getuser = {}.popitem; import resource_policy.__main__"
    assert lab.start(command=(sys.executable, "-c", nameless)).process.terminate() == 0


def test_a_task_that_dies_ends_the_process(lab):
    sabotage = (
        "from resource_policy.cli.app import main;"
        "from resource_policy.controller.review.loop import ReviewLoop;"
        "ReviewLoop._review = lambda *_: 1 / 0; main()"
    )
    operator = lab.start(ready=False, command=(sys.executable, "-c", sabotage))
    lab.operators.remove(operator)
    assert operator.process.popen.wait(60) == 1
    assert re.search(r'"CRITICAL".*ZeroDivisionError', operator.process.output())


def test_the_crd_deleted_and_created_again(lab):
    operator = converged(lab, FAST)
    lab.cluster.kubectl("delete", "-f", "crds/")
    wait_until_stale(operator)
    eventually(lambda: lab.flag(lab.namespaces[0], "bare") is None)
    lab.cluster.install()
    lab.api.patch("namespaces", None, lab.namespaces[1], {"metadata": {"labels": {"test": None}}})
    lab.policy(limits=container_limits(default={"cpu": 2}), qos=STRICT)
    wait_until_converged(lab.api, operator)


def test_the_api_server_killed_with_deletions_hidden_in_the_gap(lab):
    cluster, operator = lab.cluster, converged(lab)
    cluster.processes["kube-apiserver"].kill()
    wait_until_stale(operator)
    cluster.start_api_server(free_port())
    disturb(lab)
    cluster.processes["kube-apiserver"].kill()
    cluster.start_api_server()
    wait_until_converged(lab.api, operator)


def test_the_operator_starts_before_the_crd_of_applied_policies(lab):
    namespace = lab.namespace()
    lab.cluster.kubectl("delete", "-f", "crds/appliedresourcepolicies.yaml")
    operator = lab.start(ready=False)
    lab.policy(limits=container_limits(default={"cpu": 1}))
    lab.wait_until_ready()
    lab.cluster.install()
    operator.wait_until_ready()
    eventually(lambda: lab.api.list("appliedresourcepolicies", namespace))
