"""Advice is followed to the letter, as the server's warnings and the commands word it."""

import copy
import math
import random
import re
from collections import Counter
from datetime import UTC, datetime

import pytest

from resource_policy.api.quantity import format_quantity, parse_quantity
from tests import generators, records
from tests.cluster.admission import answer
from tests.cluster.test_refusals import due_now, only
from tests.commands import check, rules
from tests.lab import objects
from tests.lab.objects import container, container_limits, pod, rule, workload
from tests.lab.processes import eventually

_AMOUNT = r"([0-9][\w.+-]*\w|[0-9])"
_NEED = {"cpu": "300m", "memory": "300Mi", "ephemeral-storage": "1Gi", "nvidia.com/gpu": "1"}
"""What its owner finds that a container needs, if the advice leaves that open."""


def follow(spec, words):
    """Only what is said of the first resource of the first container."""
    name, said = re.search(
        r'(?:container|sidecar) "(\w+)": ([^"]*(?:"resource-policy")?.*)', words
    ).groups()
    fault, fix = re.match(r"(.*?); (.*?)(?:;|\. | \(and |\"|$)", said).groups()
    resource = next(word for word in f"{fix} {fault}".split() if word in _NEED)
    (part,) = (c for c in (*spec["containers"], *spec["initContainers"]) if c["name"] == name)
    sides = {
        s: part.setdefault("resources", {}).setdefault(f"{s}s", {}) for s in ("request", "limit")
    }
    if ratio := re.fullmatch("raise the request to the limit divided by (.*)", fix):
        limit = re.search(f"limit {_AMOUNT}", fault)[1]
        least = math.ceil(parse_quantity(limit) / float(ratio[1]) * 1.001)
        sides["request"][resource] = f"{min(least, parse_quantity(limit))}m"
        return
    for side in re.findall(r"remove the (?:\S+ )?(limit|request)", fix):
        sides[side].pop(resource, None)
    need = parse_quantity(_NEED[resource])
    for word, pick in (("least", max), ("most", min)):
        if bound := re.search(f"at {word} {_AMOUNT}", fix):
            need = pick(need, parse_quantity(bound[1]))
    fix = fix.replace("set one", "set the request to what").replace("both", "request and limit")
    for which, value in re.findall(
        r"((?:request|limit)(?: and (?:the )?limit)?) to ([\w.+-]+)", fix
    ):
        for side in re.findall("request|limit", which):
            sides[side][resource] = value if value[0].isdigit() else format_quantity(resource, need)


def memory_of(spec):
    return {
        (part["name"], side): parse_quantity(values["memory"])
        for part in (*spec["containers"], *spec["initContainers"])
        for side, values in part.get("resources", {}).items()
        if "memory" in values
    }


def about(findings):
    return {(found["rule"], found["container"], found.get("resource")) for found in findings}


def drawn_cases(lab, rng, count):
    while count:
        home = lab.namespace(case=str(number := len(lab.namespaces)))
        limits = [item for item in generators.limits(rng) if item["type"] == "Container"]
        demand = rng.choice(
            [
                {"qos": {"minimum": "Guaranteed", "action": "Warn"}},
                {"rules": [generators.rule(rng, "r", None, "Warn")]},
                {"rules": [generators.rule(rng, "r", None, "Warn")]},
            ]
        )
        labels = lab.labels | {"case": str(number)}
        manifest = objects.policy(f"p{number}", labels, limits=limits, **demand)
        if not records.record(manifest).error:
            count -= 1
            yield home, lab.api.create(manifest) and manifest


def test_following_any_advice_ends_its_finding_and_lowers_memory_only_for_a_bound(lab):
    rng, tally, api = random.Random(5), Counter(), lab.api
    operator = lab.start()
    cases = list(drawn_cases(lab, rng, 24))
    last = lab.namespace(case="last")
    operator.wait_until_idle()
    lab.policy(labels={"case": "last"}, limits=container_limits(max={"cpu": 1}))
    too_big = workload("Deployment", last, "w", {"limits": {"cpu": 2}})
    eventually(lambda: answer(lab, too_big)[1], timeout=90)

    def errors(spec):
        found = workload("Deployment", home, "w", pod_spec=spec)
        (judged,) = check(manifest, namespace, found).json["workloads"]
        return [f for f in judged["findings"] if f["severity"] == "error"]

    def warning(found):
        status, text = answer(lab, found)
        ours = status == 201 and re.search(r"Validation failed.*", text.replace('\\"', '"'))
        return ours[0] if ours else ""

    advisers = {
        "check": lambda spec: next((f["message"] for f in errors(spec)), ""),
        "workload": lambda spec: warning(workload("Deployment", home, "w", pod_spec=spec)),
        "pod": lambda spec: warning(pod(home, "p", spec=spec)),
    }

    def followed(spec, advise, before):
        steps = 0
        while words := advise(spec):
            old, seen = memory_of(spec), str((manifest["spec"], spec, words))
            follow(spec, words)
            after, steps = errors(spec), steps + 1
            assert about(after) <= about(before) and steps < 12, seen
            if any(new < old.get(key, 0) for key, new in memory_of(spec).items()):
                assert re.search(r"memory [^;]* above the maximum \d", str(before)), seen
            before = after
        assert not (steps and before), seen
        return steps

    for home, manifest in cases:
        namespace = api.get("namespaces", None, home)
        for _ in range(8):
            parts = [container(generators.resources(rng), name) for name in ("c0", "i0")]
            parts[1] |= rng.choice([{}, {"restartPolicy": "Always"}])
            spec = {"containers": parts[:1], "initContainers": parts[1 : rng.choice([1, 2])]}
            found = errors(spec)
            if not re.search("invalid-resource|can meet|hugepages", str((spec, manifest, found))):
                for adviser, advise in advisers.items():
                    tally[adviser] += bool(followed(copy.deepcopy(spec), advise, found))
    print(dict(tally))
    assert min(tally[adviser] for adviser in advisers) > 30


def test_the_server_raises_the_lower_value_and_makes_no_default_request_the_limit(lab):
    home, _ = lab.namespace(), lab.start()
    lab.policy(
        limits=container_limits(default={"memory": "256Mi"}, defaultRequest={"cpu": "100m"}),
        qos={"minimum": "Guaranteed", "action": "Warn"},
        rules=[rule("r", "Warn", memory={"limit": "EqualsRequest"}, cpu={"limit": "Required"})],
    )
    big = workload("Deployment", home, "w", {"requests": {"memory": "1Gi"}})
    said = eventually(lambda: answer(lab, big)[1], timeout=90)
    assert set(re.findall(r"set both to (\w+)", said)) == {"1Gi"}
    assert "limit to the most that it needs, at least 100m" in said and "to 100m" not in said


def test_the_server_keeps_to_the_limit_range_and_says_when_a_default_is_at_fault(lab):
    home, _ = lab.namespace(), lab.start()
    lab.policy(
        limits=container_limits(default={"cpu": "500m"}, max={"cpu": 2}),
        qos={"minimum": "Guaranteed", "action": "Warn"},
    )
    lab.policy("other", rules=[rule("r", "Warn", cpu={"limit": "Forbidden"})])
    big = workload("Deployment", home, "w", {"requests": {"cpu": 3}})
    said = eventually(lambda: "forbidden" in (text := answer(lab, big)[1]) and text, timeout=90)
    assert re.findall(r"set both to (\w+)", said) == ["2", "2"]
    assert "is forbidden; it is a default, so have the defaults changed" in said


@pytest.mark.parametrize(
    ("asked", "request_", "words"),
    [
        ({"limit": "Required"}, "128Mi", "; raise that limit, or"),
        ({"limit": "EqualsRequest"}, "256Mi", "raise that limit and the request to one value"),
        ({"limit": "Forbidden"}, "128Mi", "remove that limit"),
        ({"limit": "EqualsRequest"}, None, "set its memory request and limit to the most"),
        ({"limit": "Required"}, "128Mi", "which leaves no room beside its heap flag -Xmx300m"),
        ({"ratio": 2}, "128Mi", "a request of at least the limit divided by 2"),
        ({"max": "1Gi"}, "128Mi", 'of policy "main" allows up to 1Gi'),
        ({"max": "256Mi"}, "128Mi", 'of policy "main" allows no more'),
    ],
)
def test_the_advice_after_an_oom_kill_keeps_to_the_rules(lab, asked, request_, words):
    own = {"requests": {"memory": request_}, "limits": {"memory": "256Mi"}} if request_ else {}
    spec = {"containers": [container(own, args=["-Xmx300m"] if "-Xmx" in words else [])]}
    lab.api.create(pod(home := lab.namespace(), "p", spec=spec))
    ended = {"reason": "OOMKilled", "exitCode": 137, "finishedAt": f"{datetime.now(UTC):%FT%TZ}"}
    status = {"name": "app", "image": "i", "imageID": "", "ready": False, "restartCount": 1}
    statuses = {"containerStatuses": [status | {"lastState": {"terminated": ended}}]}
    lab.api.patch("pods", home, "p/status", {"status": statuses})
    lab.policy(rules=[rule("r", "Deny", memory=asked)])
    (kill,) = lab.cli("explain", "pod/p", "-n", home, "-o", "json").json["oomKills"]
    assert words in kill["message"]


def test_a_raise_for_a_cron_job_has_room_for_its_run_beside_all_that_waits(lab):
    lab.quota(home := lab.namespace(), {"requests.cpu": 2})
    lab.api.create(workload("Deployment", home, "web", {"requests": {"cpu": 1}}, replicas=4))
    lab.wait_for_pods(home, 2)
    due_now(lab, workload("CronJob", home, "nightly", {"requests": {"cpu": 1}}))

    def advice():
        blocked = {found["name"]: found for found in lab.report(home)["quotaBlocked"]}
        return blocked.get("nightly", {}).get("findings")

    assert "raise the quota by 3 to 5" in eventually(advice)[0]["message"]


def test_a_raise_beyond_the_nodes_devices_says_that_it_takes_nodes(lab):
    gpu, node = "nvidia.com/gpu", objects.node("g")
    node["status"]["allocatable"] |= {gpu: "4"}
    lab.api.create(node)
    lab.quota(home := lab.namespace(), {f"requests.{gpu}": 2})
    lab.api.create(workload("Deployment", home, "train", {"limits": {gpu: 1}}, replicas=5))
    lab.wait_for_pods(home, 2)
    (found,) = only(lab, home, "quotaBlocked")["findings"]
    assert "all nodes together have only 4, so add nodes and raise the quota" in found["message"]
    lab.api.patch("deployments", home, "train", {"spec": {"replicas": 4}})
    eventually(lambda: "; raise the quota by 2 to 4" in str(only(lab, home, "quotaBlocked")))
    assert "nodes" not in str(only(lab, home, "quotaBlocked")["findings"])


def test_defaults_that_another_policy_denies_are_warned_of_in_both(lab):
    lab.namespace(), lab.start()
    limits = container_limits(defaultRequest={"memory": "128Mi"}, default={"memory": "512Mi"})
    lab.policy("defaults", limits=limits)
    strict = [rule("equal", "Deny", memory={"limit": "EqualsRequest"})]
    planned = lab.plan(objects.policy("fixed", lab.labels, rules=strict))
    assert rules(planned.json["warnings"]) == ["defaults-break-rule"]
    lab.policy("fixed", rules=strict)

    def warned():
        return [rules(lab.status(name).get("warnings", ())) for name in ("defaults", "fixed")]

    eventually(lambda: warned() == [["defaults-break-rule"]] * 2)
    lab.api.delete("resourcepolicies", None, "fixed")
    eventually(lambda: not lab.status("defaults").get("warnings"))
