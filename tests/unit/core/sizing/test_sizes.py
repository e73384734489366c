"""From usage to sizes, on plain numbers."""

import json
import random

import pytest

from resource_policy.api.quantity import format_quantity, parse_quantity
from resource_policy.core.apiserver.qos import is_below
from resource_policy.core.model.details import Heap, MemoryUse
from resource_policy.core.model.next_pods import NextPod
from resource_policy.core.sizing.resizing import resized
from resource_policy.core.sizing.sizes import MEBIBYTE, Constraints, rounded, size
from resource_policy.core.sizing.usage import DAY, History, Kill, Usage
from resource_policy.core.workloads.assessment import assess
from resource_policy.core.workloads.dependents import NO_DEPENDENTS, Dependents
from resource_policy.core.workloads.mending import mending
from resource_policy.kube.decode.details import detail_of, may_have_detail
from tests import generators, records
from tests.lab import objects

HEAP = Heap("app", "-Xmx1g", 1024 * MEBIBYTE)
SHARE, VOLUME = (MemoryUse("app", "its heap"),), (MemoryUse("app", "a volume", 1024 * MEBIBYTE),)


def cpu(usual, peak=None, days=14, **rest):
    return "cpu", Usage(cpu=usual, cpu_peak=peak or usual, days=days, **rest)


def memory(peak, days=14, *kills):
    return "memory", Usage(memory=peak * MEBIBYTE, days=days, kills=frozenset(kills))


@pytest.mark.parametrize(
    ("used", "today", "constraints", "expected"),
    [
        (cpu(100), "0 0", {}, "110m 0"),
        (cpu(0), "1 2", {}, "10m 2"),
        (cpu(100), "120m 0", {}, "120m 0"),
        (cpu(400, 900), "100m 200m", {}, "450m 1"),
        (cpu(100, 900), "2 2", {"equal": True}, "1 1"),
        (cpu(100, 900), "2 4", {"ratio": 2000}, "500m 1"),
        (cpu(100, 120), "2 4", {"ratio": 2000}, "130m 250m"),
        (cpu(5), "1 1", {"equal": True}, "250m 250m"),
        (cpu(5), "100m 100m", {"equal": True}, "100m 100m"),
        (cpu(5), "1 1", {"equal": True, "high": 200, "met": False}, "200m 200m"),
        (cpu(5), "0 0", {"needs_limit": True}, "10m 250m"),
        (memory(200), "2Gi 2Gi", {"equal": True, "memory_uses": SHARE}, "2Gi 2Gi"),
        (memory(200), "2Gi 2Gi", {"memory_uses": SHARE}, "288Mi 2Gi"),
        (memory(200), "2Gi 2Gi", {"ratio": 2000, "memory_uses": SHARE}, "1Gi 2Gi"),
        (memory(2000), "2Gi 2Gi", {"equal": True, "memory_uses": SHARE}, "2304Mi 2304Mi"),
        (memory(200), "2Gi 2Gi", {"equal": True, "memory_uses": VOLUME}, "1536Mi 1536Mi"),
        (memory(200), "1Gi 1Gi", {"equal": True, "memory_uses": VOLUME}, "1Gi 1Gi"),
        (
            memory(200),
            "4Gi 4Gi",
            {"equal": True, "heap": HEAP, "memory_uses": VOLUME},
            "2560Mi 2560Mi",
        ),
        (cpu(100, 900), "0 0", {"needs_limit": True}, "110m 1"),
        (cpu(100), "1 0", {"low": 250}, "250m 0"),
        (cpu(3000), "1 2", {"high": 2000}, "2 2"),
        (cpu(100, days=6.9), "1 0", {}, "1 0"),
        (cpu(100, days=0.1), "50m 0", {}, "110m 0"),
        (cpu(100, throttled=0.3), "1 1", {}, "1 1"),
        (cpu(100, brief=True), "1 1", {"equal": True}, "1 1"),
        (cpu(30, brief=True), "0 0", {"needs_limit": True}, "0 0"),
        (memory(200, 1), "0 0", {"equal": True, "heap": HEAP}, "1280Mi 1280Mi"),
        (memory(1), "1Gi 0", {}, "32Mi 0"),
        (memory(200), "0 0", {}, "288Mi 0"),
        (memory(1024), "0 0", {}, "1280Mi 0"),
        (memory(8192), "0 0", {}, "10Gi 0"),
        (memory(200), "1Gi 2Gi", {}, "288Mi 2Gi"),
        (memory(200), "128Mi 256Mi", {}, "288Mi 288Mi"),
        (memory(200), "1Gi 4Gi", {"ratio": 2000}, "288Mi 576Mi"),
        (memory(200, 2), "128Mi 1Gi", {"equal": True, "met": False}, "1Gi 1Gi"),
        (memory(200), "4Gi 4Gi", {"equal": True, "heap": HEAP}, "1280Mi 1280Mi"),
        (memory(200), "512Mi 0", {"heap": HEAP}, "512Mi 0"),
        (memory(100, 14, Kill(256 * MEBIBYTE)), "300Mi 300Mi", {}, "320Mi 320Mi"),
        (memory(100, 14, Kill(0)), "1Gi 1Gi", {}, "1Gi 1Gi"),
        (memory(100, 14, Kill(1024 * MEBIBYTE, True)), "1Gi 1Gi", {}, "144Mi 1Gi"),
        (memory(3000), "2Gi 2Gi", {"high": 1024 * MEBIBYTE, "met": False}, "2Gi 2Gi"),
    ],
)
def test_a_size(used, today, constraints, expected):
    resource, usage = used
    has = dict(zip(("request", "limit"), map(parse_quantity, today.split()), strict=False))
    found = size(usage, Constraints(resource=resource, **has, **constraints))
    assert " ".join(format_quantity(resource, n) for n in (found.request, found.limit)) == expected


def mounting(read_only=False, **source):
    mounts = [{"name": "work", "mountPath": "/work", "readOnly": read_only}]
    return {"volumeMounts": mounts}, [{"name": "work", "emptyDir": source}]


@pytest.mark.parametrize(
    ("fields", "volumes", "limit"),
    [
        ({}, [], "288Mi"),
        ({"command": ["/usr/bin/java", "-cp", "lib", "Main"]}, [], "2Gi"),
        ({"args": ["-jar", "app.jar"]}, [], "2Gi"),
        ({"image": "bitnami/kafka:3.7"}, [], "2Gi"),
        ({"env": [{"name": "KAFKA_BROKERS", "value": "a"}]}, [], "288Mi"),
        ({"image": "amazoncorretto:21"}, [], "2Gi"),
        ({"image": "quay.io/keycloak/keycloak:26"}, [], "2Gi"),
        ({"image": "registry/eclipse-temurin:21"}, [], "2Gi"),
        ({"env": [{"name": "OPTS", "value": "-XX:MaxRAMPercentage=75"}]}, [], "2Gi"),
        ({"env": [{"name": "JAVA_OPTS", "valueFrom": {"configMapKeyRef": {}}}]}, [], "2Gi"),
        ({"command": ["java", "-Xms64m"]}, [], "2Gi"),
        ({"command": ["java", "-Xmx128m"]}, [], "288Mi"),
        ({"command": ["java", "-Xmx512m", "-XX:MaxDirectMemorySize=512m"]}, [], "1280Mi"),
        ({"image": "javascript-app", "env": [{"name": "LANG", "value": "java"}]}, [], "288Mi"),
        (*mounting(medium="Memory"), "2Gi"),
        (*mounting(medium="Memory", sizeLimit="1Gi"), "1536Mi"),
        (*mounting(medium="Memory", read_only=True), "288Mi"),
        (*mounting(sizeLimit="1Gi"), "288Mi"),
    ],
)
def test_a_limit_that_sizes_something_is_not_cut_below_it(fields, volumes, limit):
    app = objects.container({"limits": {"cpu": "1", "memory": "2Gi"}}) | fields
    template = {"spec": {"containers": [app], "volumes": volumes}}
    assert may_have_detail(json.dumps(template).encode()) or limit == "288Mi"
    usage = Usage(cpu=5, memory=200 * MEBIBYTE, days=14, cpu_peak=5)
    pod, dependents = (
        NextPod(resources=records.pod_resources(template["spec"])),
        Dependents(detail_of(template)),
    )
    sized = resized(pod, {"app": usage}, records.namespace_rules(), dependents)[0]
    assert sized.resources.containers[0].limits == {"cpu": 250, "memory": parse_quantity(limit)}


def test_a_jvm_without_a_heap_flag_gets_no_first_limit_unasked():
    spec = {"containers": [objects.container({"requests": {"memory": "1Gi"}}, command=["java"])]}
    policy = objects.policy(
        "p", {}, rules=[{"name": "r", "resources": {"memory": {"limit": "Required"}}}]
    )
    pod, dependents = (
        NextPod(resources=records.pod_resources(spec)),
        Dependents(detail_of({"spec": spec})),
    )
    usages = {"app": Usage(cpu=5, memory=200 * MEBIBYTE, days=14, cpu_peak=5)}
    sized, notes = resized(pod, usages, records.namespace_rules(policy), dependents)
    assert "memory" not in sized.resources.containers[0].limits
    assert "decides the size of the heap of its JVM" in notes[0].message


def test_rounding_goes_up_by_at_most_a_tenth():
    rng = random.Random(1)
    for resource, least in (("cpu", 10), ("memory", 32 * MEBIBYTE)):
        for amount in (int(least * 2 ** rng.uniform(0, 12)) for _ in range(2000)):
            assert amount <= rounded(resource, amount) <= amount * 1.1


def test_rates_are_pooled_and_a_day_without_data_is_no_history():
    history = History(end := 20 * DAY)
    history.add_rates([(end - 300 * n, 0.1) for n in reversed(range(288))])
    history.add_rates([(end - 13 * DAY, 2.0)])
    usage = history.usage()
    assert (usage.cpu, usage.cpu_peak, usage.days) == (100, 2000, 2)


def random_usage(rng):
    usual, peak = rng.choice([1, 90, 400, 3000]), rng.choice([5, 90, 700, 5000]) * MEBIBYTE
    kills = frozenset([Kill(rng.choice([0, peak]))] * (rng.random() < 0.1))
    days, throttled = rng.choice([1, 14, 14]), rng.choice([0, 0, 0, 0.5])
    return Usage(
        cpu=usual,
        memory=peak,
        days=days,
        cpu_peak=usual * rng.choice([1, 3]),
        throttled=throttled,
        brief=False,
        kills=kills,
    )


def test_sizes_add_no_error_keep_the_class_meet_what_fix_meets_and_then_stay():
    rng, changed = random.Random(2), 0
    for _ in range(500):
        asked = [generators.rule(rng, "r", action=rng.choice(["Audit", "Deny"]))]
        policy = objects.policy("p", {}, rules=asked)
        manifests = [objects.limit_range("ns", "l", generators.limits(rng))]
        namespace_rules = records.namespace_rules(
            *manifests, *[policy] * (not records.record(policy).error)
        )
        pod = NextPod(resources=records.pod_resources(generators.pod_spec(rng)))
        usages = {part.name: random_usage(rng) for part in pod.resources.containers}
        sized = resized(pod, usages, namespace_rules, NO_DEPENDENTS)[0]
        before, after = (assess(one, namespace_rules) for one in (pod, sized))
        errors = [{f.key for f in a.findings if f.severity == "error"} for a in (before, after)]
        assert errors[1] <= errors[0]
        assert not (before.admitted and is_below(after.qos_class, before.qos_class))
        assert after.qos_class == "Guaranteed" or not mending(sized, namespace_rules).edits
        assert resized(sized, usages, namespace_rules, NO_DEPENDENTS)[0] == sized
        changed += sized != pod
    assert changed > 300
