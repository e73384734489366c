"""What depends on a request or a limit is warned of, and `fix` doesn't move it."""

import json
import shutil

import pytest

from tests.commands import check, cli, rules
from tests.lab import objects
from tests.lab.objects import autoscaler, container, pod, rule, workload
from tests.unit.cli.test_blind_spots import CASES, case

GUARANTEED = objects.policy("p", {}, qos={"minimum": "Guaranteed"})
UNEVEN = {"requests": {"cpu": "100m", "memory": "1Gi"}, "limits": {"cpu": 1, "memory": "1Gi"}}


def env(**variables):
    return {"env": [{"name": name, "value": value} for name, value in variables.items()]}


def utilisation(name, **fields):
    kind = "containerResource" if fields else "resource"
    source = {"name": name, "target": {"type": "Utilization", "averageUtilization": 50}, **fields}
    return {"metrics": [{kind: source}]}


def test_a_heap_is_held_to_the_default_limit():
    (found,) = case("heap").json["workloads"][0]["findings"]
    assert found["rule"] == "heap-above-limit" and "-Xmx1500m" in found["message"]


@pytest.mark.parametrize(
    ("fields", "warned"),
    [
        (env(JAVA_OPTS="-Xmx1g"), True),
        (env(JAVA_OPTS="-Xmx1023M"), False),
        (env(JAVA_OPTS="-Xmx2g -Xmx512m"), False),
        (env(JAVA_OPTS="-XX:MaxHeapSize=2147483648"), True),
        (env(JAVA_OPTS="-Xmx$(HEAP)m", OTHER=7), False),
        (env(JAVA_TOOL_OPTIONS="-Xmx2g") | {"args": ["-Xmx512m"]}, False),
        (env(_JAVA_OPTIONS="-Xmx2g") | {"args": ["-Xmx512m"]}, True),
        ({"command": ["sh", "-c", "exec java -Xmx2G -jar app.jar"]}, True),
        (env(HEAP="2g") | {"args": ["-Xmx$(HEAP)"]}, True),
        ({"args": ["-J-Xmx2g"]}, True),
        (env(GOMEMLIMIT="1GiB"), True),
        (env(GOMEMLIMIT=2**31), True),
        (env(GOMEMLIMIT="900MiB"), False),
        (env(GOMEMLIMIT="off"), False),
        (env(NODE_OPTIONS="--max-old-space-size=4096"), True),
        ({"args": ["--max_old_space_size", 1024]}, True),
        ({"args": ["--max-old-space-size=768"]}, False),
        ({"env": "-Xmx2g", "args": {"a": 1}}, False),
    ],
)
def test_the_flag_that_the_runtime_obeys_is_compared(fields, warned):
    own = container({"limits": {"memory": "1Gi"}}, **fields)
    found = check(pod("ns", "p", spec={"containers": [own]})).json["workloads"][0]["findings"]
    assert rules(found) == ["heap-above-limit"] * warned


def test_an_autoscaler_needs_a_request_in_the_container_that_lacks_one():
    (found,) = case("autoscaler-request").json["workloads"][0]["findings"]
    assert (found["rule"], found["container"]) == ("autoscaler-needs-request", "proxy")


@pytest.mark.parametrize(
    ("metrics", "pod_spec", "named"),
    [
        ({}, {"initContainers": [container(name="once")]}, []),
        ({}, {"initContainers": [container(name="side", restartPolicy="Always")]}, ["side"]),
        (utilisation("memory"), {}, ["app"]),
        (utilisation("memory"), {"resources": {"requests": {"memory": "1Gi"}}}, []),
        (
            utilisation("cpu", container="app"),
            {"initContainers": [container(name="side", restartPolicy="Always")]},
            [],
        ),
        (
            {"metrics": [{"resource": {"name": "memory", "target": {"averageValue": "1Gi"}}}]},
            {},
            [],
        ),
    ],
)
def test_only_the_containers_that_it_adds_up_need_one(metrics, pod_spec, named):
    web = workload("Deployment", "ns", "web", objects.BURSTABLE, pod_spec)
    found = check(web, autoscaler("ns", "web", 5, **metrics)).json["workloads"][0]["findings"]
    assert [finding["container"] for finding in found] == named


@pytest.mark.parametrize(
    ("name", "reason"),
    [("autoscaler-target", "scale at 700m and not at 70m"), ("gomaxprocs", "GOMAXPROCS reads")],
)
def test_fix_leaves_what_would_move_something_else(tmp_path, name, reason):
    file = shutil.copy(CASES / f"{name}.yaml", tmp_path / "app.yaml")
    ran = cli("fix", "-f", file, "--write")
    assert ran.code == 1 and reason in ran.err
    assert file.read_bytes() == (CASES / f"{name}.yaml").read_bytes()


def fixed(tmp_path, *manifests):
    (tmp_path / "app.yaml").write_text("\n---\n".join(map(json.dumps, manifests)))
    return cli("fix", "-f", tmp_path / "app.yaml")


def test_fix_still_mends_a_resource_that_nothing_reads(tmp_path):
    web = workload("Deployment", "ns", "web", UNEVEN)
    assert (
        fixed(tmp_path, GUARANTEED, web, autoscaler("ns", "web", 5, **utilisation("memory"))).code
        == 0
    )


def test_fix_sets_no_limit_below_a_heap(tmp_path):
    own = container({"requests": {"memory": "1Gi"}}, **env(JAVA_OPTS="-Xmx2g"))
    policy = objects.policy("p", {}, rules=[rule(memory={"limit": "EqualsRequest"})])
    ran = fixed(tmp_path, policy, pod("ns", "p", spec={"containers": [own]}))
    assert (ran.code, ran.out) == (1, "") and "-Xmx2g" in ran.err


def test_fix_leaves_a_value_that_a_volume_shows(tmp_path):
    item = {"path": "cpu", "resourceFieldRef": {"containerName": "app", "resource": "requests.cpu"}}
    volumes = [{"name": "own", "downwardAPI": {"items": [item]}}]
    ran = fixed(tmp_path, GUARANTEED, pod("ns", "p", UNEVEN, volumes=volumes))
    assert (ran.code, ran.out) == (1, "") and "the file cpu reads requests.cpu" in ran.err


def test_an_autoscaler_with_placeholders_still_holds_its_request_and_its_minimum(tmp_path):
    metrics = [{"resource": {"name": "cpu", "target": {"averageUtilization": "${TARGET}"}}}]
    scaler = autoscaler("ns", "web", "${MAX}", minReplicas=5, metrics=metrics)
    web = workload("Deployment", "ns", "web", UNEVEN)
    ran = fixed(tmp_path, GUARANTEED, web, scaler)
    assert (ran.code, ran.out) == (1, "") and "a share of the cpu request" in ran.err
    found = check(objects.quota("ns", "q", {"pods": 4}), web, scaler).json["workloads"][0]
    assert rules(found["findings"]) == ["quota-exceeded"]


@pytest.mark.parametrize(
    ("fields", "caution"),
    [
        ({"args": ["-Xmx2g"]}, "its heap flag -Xmx2g then doesn't fit"),
        ({"args": ["-Xmx1g", "-XX:MaxDirectMemorySize=1g"]}, "the limit then has no room for -XX"),
        ({"volumeMounts": [{"name": "v"}]}, 'the limit then has no room for its emptyDir "v"'),
        ({"command": ["java"]}, "its memory limit decides the size of the heap"),
    ],
)
def test_a_first_limit_that_would_starve_it_is_cautioned_and_not_written(fields, caution, tmp_path):
    spec = {
        "containers": [container({"requests": {"memory": "1100Mi"}}) | fields],
        "volumes": [{"name": "v", "emptyDir": {"medium": "Memory", "sizeLimit": "2Gi"}}],
    }
    web = workload("Deployment", "ns", "web", pod_spec=spec)
    policy = objects.policy("p", {}, rules=[rule(memory={"limit": "EqualsRequest"})])
    (found,) = check(policy, web).json["workloads"][0]["findings"]
    assert f"set the memory limit to 1100Mi, but {caution}" in found["message"]
    (file := tmp_path / "web.json").write_text(text := json.dumps(web, indent=2))
    assert cli("fix", "-f", "-", "-f", file, "--write", stdin=[policy]).code == 1
    assert file.read_text() == text
