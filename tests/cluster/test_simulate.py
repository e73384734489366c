"""`simulate`, and its model in the other commands. What it foresees is then done for real."""

import pytest

from tests.cluster.test_budgets import tenant
from tests.commands import rules
from tests.lab import objects
from tests.lab.placement import (
    GPU,
    HOST,
    TAINT,
    ZONE,
    apart,
    app,
    attachment_limit,
    bound_claim,
    disruption_budget,
    mounts,
    node,
    spread,
)
from tests.lab.processes import eventually
from tests.lab.upheavals import Night


@pytest.fixture
def night(lab):
    yield Night(lab.cluster, lab.namespace())
    lab.api.delete("csinodes")


def start(night, *manifests, running):
    for manifest in manifests:
        night.api.create(manifest)
    night.settle(running)


def simulate(lab, *flags, stdin=None):
    ran = lab.cli("simulate", "-n", lab.namespaces[0], "-o", "json", *flags, stdin=stdin)
    assert ran.code < 2, ran.err
    return ran.json["scenarios"][0] | {"code": ran.code}


def findings(scenario):
    return {f["rule"]: f["message"] for w in scenario["workloads"] for f in w["findings"]}


def kubectl_drain(night, name, seconds):
    flags = "--ignore-daemonsets", "--delete-emptydir-data", f"--timeout={seconds}s"
    with night.kubelets():
        return night.cluster.kubectl("drain", name, *flags, check=False)


def advice(lab, night, name):
    def listed():
        return [p["message"] for p in lab.report(night.namespace)["pending"] if p["name"] == name]

    return eventually(listed, interval=0.2)[0]


@pytest.mark.parametrize("held", [{"gpus": 1}, {"port": 8080}, {"affinity": apart("model")}])
def test_a_rollout_that_waits_for_its_own_pod_is_foreseen_and_then_explained(lab, night, held):
    home = night.namespace
    model = app(home, "model", **held)
    lab.api.create(node("a", room={GPU: "1"}))
    (planned,) = lab.plan(model).json["workloads"]
    assert [(f["rule"], f["severity"]) for f in planned["findings"]] == [
        ("rollout-waits-for-itself", "warning")
    ]
    start(night, model, running=1)
    (risk,) = lab.report(home)["noNode"]
    assert rules(risk["findings"]) == ["rollout-waits-for-itself"]
    assert "set maxUnavailable: 1, or strategy.type: Recreate" in risk["findings"][0]["message"]
    model["spec"]["template"]["metadata"]["labels"] = {"app": "model", "version": "2"}
    assert lab.plan(model).code == 1

    lab.api.apply(model)
    eventually(
        lambda: "has a rollout that waits for its own old pod" in lab.explain(home, "deploy/model")
    )
    model["spec"]["strategy"] = {"rollingUpdate": {"maxUnavailable": 1}}
    assert lab.plan(model, flags=("--fail-on", "warning")).code == 0
    lab.api.apply(model)
    assert night.until(
        lambda pods: (
            [(p["metadata"]["labels"].get("version"), p["status"]["phase"]) for p in pods]
            == [("2", "Running")]
        ),
        30,
    )
    assert not lab.report(home)["noNode"]


def test_a_pending_pod_is_told_of_its_volumes_zone_and_of_the_limit_on_attachments(lab, night):
    home = night.namespace
    start(
        night,
        node("a", 1, "east"),
        node("b", 8, "west"),
        attachment_limit("b", 1),
        *bound_claim(home, "east", ZONE, "east"),
        *bound_claim(home, "first", ZONE, "west"),
        *bound_claim(home, "second", ZONE, "west"),
        app(home, "filler", nodeSelector={HOST: "a"}),
        app(home, "first", volumes=mounts("first")),
        running=2,
    )
    # The next pod of "first" shares its attachment, so its rollout has a node.
    assert [risk["name"] for risk in lab.report(home)["noNode"]] == ["filler"]
    for name in ("east", "second"):
        lab.api.create(app(home, name, volumes=mounts(name)))
    assert f'claim "east", whose volume is tied to {ZONE}=east' in advice(lab, night, "east")
    assert "the limit on volumes that disks.example.com can attach" in advice(lab, night, "second")


def test_no_toleration_is_advised_that_would_not_help_or_that_leads_to_gpus(lab, night):
    home = night.namespace
    start(
        night,
        node("plain", 1),
        node("batch", taints=[TAINT], pool="batch"),
        app(home, "filler"),
        running=1,
    )
    lab.api.create(app(home, "device", gpus=1))
    lab.api.create(app(home, "label", nodeSelector={"pool": "main"}))
    lab.api.create(app(home, "cpu"))
    assert "toleration" in advice(lab, night, "cpu")
    assert "toleration" not in advice(lab, night, "device") + advice(lab, night, "label")
    lab.api.patch("nodes", None, "batch/status", {"status": {"allocatable": {GPU: "4"}}})
    assert "toleration" not in advice(lab, night, "cpu")


@pytest.mark.parametrize("flags", [(), ("--ask-server",)])
def test_a_plan_fails_for_a_pod_that_is_larger_than_every_node(lab, night, flags):
    lab.api.create(node("a"))
    ran = lab.plan(app(night.namespace, "huge", 5), flags=flags)
    assert ran.code == 1 and rules(ran.json["workloads"][0]["findings"]) == ["no-node-fits"]
    assert (
        lab.plan(app(night.namespace, "fine", 1), flags=(*flags, "--fail-on", "warning")).code == 0
    )


def test_room_that_adds_up_may_still_strand_the_largest_pod(lab, night):
    home = night.namespace
    start(night, node("a", 5), app(home, "large", 3), app(home, "small", 1, 2), running=3)
    for name, cpu in (("b", 3), ("c", 2)):
        lab.api.create(node(name, cpu))
    said = simulate(lab, "--drain", "a")
    assert (said["verdict"], said["drain"], said["code"]) == ("MayStrand", "Completes", 0)
    assert said["nodesNeeded"] == {"atLeast": 0, "enough": 1}
    assert simulate(lab, "--drain", "a", "--fail-on", "warning")["code"] == 1


def test_a_budget_that_allows_nothing_hangs_the_drain_until_its_advice_is_taken(lab, night):
    home = night.namespace
    start(
        night, node("a"), app(home, "db"), disruption_budget(home, "db", minAvailable=1), running=1
    )
    lab.api.create(node("b"))
    said = simulate(lab)
    assert (said["name"], said["verdict"], said["drain"], said["code"]) == (
        "drain a",
        "Fits",
        "Hangs",
        1,
    )
    assert 'PodDisruptionBudget "db" allows no disruption' in findings(said)["drain-blocked"]
    assert "disruption budget" in kubectl_drain(night, "a", 1).stderr
    lab.api.patch(
        "poddisruptionbudgets", home, "db", {"spec": {"minAvailable": None, "maxUnavailable": 1}}
    )
    eventually(lambda: simulate(lab, "--drain", "a")["code"] == 0)
    assert kubectl_drain(night, "a", 30).returncode == 0


def test_a_replacement_that_is_refused_now_hangs_the_drain_under_a_budget(lab, night):
    home = night.namespace
    start(
        night,
        node("a"),
        app(home, "web", 1, 2),
        disruption_budget(home, "web", maxUnavailable=1),
        running=2,
    )
    lab.api.create(node("b"))
    assert simulate(lab, "--drain", "a")["drain"] == "Completes"
    bounds = objects.limit_range(home, "new", objects.container_limits(max={"cpu": "500m"}))
    assert simulate(lab, "--drain", "a", "-f", "-", stdin=[bounds])["drain"] == "Hangs"
    lab.api.create(bounds)
    said = simulate(lab, "--drain", "a")
    assert (said["verdict"], said["drain"], said["nodesNeeded"]) == ("Stranded", "Hangs", None)
    assert 'LimitRange "new"' in " ".join(findings(said).values())
    assert night.drain(["a"]) == "Hangs"


def test_a_cordoned_zone_still_counts_in_a_spread(lab, night):
    home = night.namespace
    web = app(home, "web", 1, 3, topologySpreadConstraints=spread("web"))
    start(night, *(node(zone, 4, zone) for zone in "abc"), web, running=3)
    said = simulate(lab, "--drain", f"{ZONE}=a")
    assert (said["verdict"], said["drain"], said["code"]) == ("Stranded", "Completes", 1)
    assert "set nodeTaintsPolicy: Honor" in findings(said)["no-node-fits"]
    assert night.drain(["a"]) == "Completes" and night.settle() == {"web": 2}


def test_each_question_is_answered_and_nothing_is_written(lab, night):
    home = night.namespace
    start(
        night,
        node("a"),
        node("b"),
        app(home, "web", 2, 3),
        objects.autoscaler(home, "web", 5),
        running=3,
    )
    versions = [n["metadata"]["resourceVersion"] for n in lab.api.list("nodes")]
    questions = {
        "--upgrade pool=main": "Stranded",
        "--upgrade pool=main --surge 1": "Fits",
        "--at-maximum": "Stranded",
        "--lose a --lose b": "Stranded",
    }
    assert {q: simulate(lab, *q.split())["verdict"] for q in questions} == questions
    smaller = simulate(lab, "--replace", "pool=main", "--with", "cpu=3,memory=8Gi")
    assert smaller["nodesNeeded"] == {"atLeast": 3, "enough": 3}
    assert simulate(lab, "-f", "-", stdin=[app(home, "more", 2)])["verdict"] == "Fits"
    assert simulate(lab, "-f", "-", stdin=[app(home, "more", 2, 2)])["verdict"] == "Stranded"
    assert versions == [n["metadata"]["resourceVersion"] for n in lab.api.list("nodes")]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--drain node-2", 'there is no node "node-2"; did you mean "node-1"?'),
        ("--lose pool=mian", "no node matches pool=mian; pool is main"),
        ("--upgrade colour=red", "none has the label colour"),
        ("--replace pool=main", "--replace and --with go together"),
        ("--replace pool=main --with cpu=8", "--with needs memory too"),
        ("--replace pool=main --with cpu=8,memory=32GB", "--with: memory:"),
        ("--replace pool=main --with cpu=0,memory=32Gi", "too small for a node"),
        ("--surge 1", "--surge goes with --upgrade"),
    ],
)
def test_a_bad_question_gets_one_line(lab, flags, words):
    lab.api.create(node("node-1"))
    ran = lab.cli("simulate", *flags.split())
    assert (ran.code, ran.out, len(ran.err.splitlines())) == (2, "", 1) and words in ran.err


def test_survey_shows_the_pools_and_a_tenant_is_told_what_is_missing(lab, night):
    home = night.namespace
    start(
        night,
        node("a"),
        node("g", 8, pool="gpu", room={GPU: "2"}),
        app(home, "train", gpus=1),
        running=1,
    )
    lab.quota(home, {"requests.cpu": 20, f"requests.{GPU}": 4})
    found = lab.cli("survey", "-n", home, "-o", "json").json
    assert [
        (p["name"], p["allocatable"]["cpu"], p["requested"].get(GPU)) for p in found["pools"]
    ] == [("pool=gpu", "8", "1"), ("pool=main", "4", None)]
    assert found["promised"] == {"cpu": "20", GPU: "4"}

    me = ("-n", home, *tenant(lab, home))
    assert "you may not list them" in lab.cli("survey", *me).out
    assert "you may not list nodes" in lab.cli("report", *me).out
    planned = lab.plan(app(home, "train", 9), flags=me)
    assert planned.code == 0 and "you may not list nodes" in planned.out
    refused = lab.cli("simulate", *me)
    assert refused.code == 2 and "you may not list nodes" in refused.err


def test_what_changed_under_the_running_pods_refuses_their_replacements(lab, night):
    home = night.namespace
    runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "handler": "x"}
    runtime["metadata"] = {"name": home}
    boxed = app(home, "boxed", runtimeClassName=home)
    start(
        night,
        node("a"),
        runtime,
        *bound_claim(home, "d"),
        boxed,
        app(home, "db", volumes=mounts("d")),
        running=2,
    )
    lab.api.create(node("b"))
    assert simulate(lab, "--drain", "a", "--ask-server")["verdict"] == "Fits"
    lab.cluster.kubectl("delete", "runtimeclass", home)
    lab.api.patch(
        "persistentvolumeclaims", home, "d", {"metadata": {"finalizers": ["example.com/held"]}}
    )
    lab.cluster.kubectl("delete", "pvc", "d", "-n", home, "--wait=false")
    told = findings(simulate(lab, "--drain", "a"))
    assert (
        "RuntimeClass" in told["refused-by-server"] and "is being deleted" in told["no-node-fits"]
    )
    lab.api.patch("persistentvolumeclaims", home, "d", {"metadata": {"finalizers": None}})
    lab.cluster.kubectl("label", "namespace", home, "pod-security.kubernetes.io/enforce=restricted")
    eventually(lambda: "violates PodSecurity" in str(simulate(lab, "--drain", "a", "--ask-server")))
