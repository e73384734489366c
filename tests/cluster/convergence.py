"""What a fresh listing implies, for all that the operator writes and exports.

The API server itself evaluates the selectors, stores the objects and gives the classes. Workloads'
states are held to `report`, which keeps nothing from one change to the next.
"""

import re
from collections import Counter
from urllib.parse import quote

from resource_policy.api.quantity import parse_amounts, parse_quantity
from resource_policy.controller.telemetry.catalog import CATALOG
from tests.commands import cli
from tests.lab import objects
from tests.lab.api import path
from tests.lab.processes import eventually

_CLASSES = ["BestEffort", "Burstable", "Guaranteed"]
_PROTECTED = {"kube-system", "kube-public", "kube-node-lease", "resource-policy-system"}
_SIDES = ("requests", "limits")
_STATES = {
    "blocked": "blocked_workloads",
    "atRisk": "at_risk_workloads",
    "quotaBlocked": "quota_blocked_workloads",
    "quotaAtRisk": "quota_at_risk_workloads",
}
_OF_THE_PROCESS = ("watch_", "queue_depth", "guarded", "contested_objects")


def selected(api, plural, selector, namespace=None):
    forms = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}
    terms = [f"{key}={value}" for key, value in selector.get("matchLabels", {}).items()] + [
        forms[term["operator"]].format(term["key"], ",".join(term.get("values", ())))
        for term in selector.get("matchExpressions", ())
    ]
    url = f"{path(plural, namespace)}?labelSelector={quote(','.join(terms))}"
    return [item["metadata"] for item in api.call("GET", url)["items"]]


def wait_until_converged(api, operator, timeout=60):
    eventually(lambda: _converged(api, operator), timeout, interval=0.3)


def assert_a_new_operator_agrees(lab, operator):
    """It starts from nothing, so it finds whatever the other has failed to keep up to date."""

    def gauges(of):
        scrape = of.scrape()
        return {
            (name, *sorted(sample.labels.items())): sample.value
            for name, metric in CATALOG.items()
            if metric.type == "gauge" and not name.startswith(_OF_THE_PROCESS)
            for sample in scrape.select(name)
        }

    def agree():
        assert gauges(operator) == gauges(new)
        return True

    new = lab.start(gate=operator.gate_port and "unrouted")
    eventually(agree)
    # Two that disagreed on any object would keep writing it.
    for each in (new, operator):
        each.wait_until_idle()
    assert not any((contested := new.scrape().by("contested_objects", "kind")).values()), contested
    new.process.kill()


def _converged(api, operator):
    assert operator.get("/readyz").status == 200
    policies = api.list("resourcepolicies")
    policies.sort(key=lambda policy: (-policy["spec"]["priority"], policy["metadata"]["name"]))
    pods = [
        pod
        for pod in api.list("pods")
        if pod["status"]["phase"] not in ("Succeeded", "Failed")
        and "deletionTimestamp" not in pod["metadata"]
    ]
    selecting = {}
    for policy in policies:
        found = selected(api, "namespaces", policy["spec"]["namespaceSelector"])
        for name in {n["name"] for n in found if "deletionTimestamp" not in n} - _PROTECTED:
            selecting.setdefault(name, []).append(policy)
    scrape = operator.scrape()
    _check_objects(api, selecting)
    violating = _check_flags(api, scrape, policies, selecting, pods)
    _check_scheduling(scrape, pods)
    _check_states(api, operator, scrape, policies, selecting, violating)
    return True


def _name(item):
    return item["metadata"]["name"]


def _rivals(policies, key):
    return [policy for policy in policies if policy["spec"].get(key)]


def _check_objects(api, selecting):
    active = {n["name"] for n in selected(api, "namespaces", {}) if "deletionTimestamp" not in n}

    def ours(plural, content):
        return {
            (_home(found), _name(found)): (
                [
                    (owner["uid"], owner.get("controller", False))
                    for owner in found["metadata"].get("ownerReferences", ())
                ],
                content(found["spec"]),
            )
            for found in api.list(plural)
            if _name(found).startswith("resource-policy") and _home(found) in active
        }

    def due(key, content):
        return {
            (namespace, "resource-policy"): (
                [(p["metadata"]["uid"], p is rivals[0]) for p in rivals],
                content(rivals),
            )
            for namespace, policies in selecting.items()
            if (rivals := _rivals(policies, key) if key else policies)
        }

    def limits(rivals):
        probe = objects.limit_range("default", "probe", rivals[0]["spec"]["limits"])
        return api.dry_run(probe).json()["spec"]

    def terms(spec):
        return parse_amounts(spec.get("hard")), spec.get("scopes"), spec.get("scopeSelector")

    def applied(policies):
        holders = [_rivals(policies, key)[:1] for key in ("limits", "quota")]
        return (
            [*map(_name, policies)],
            [(_name(p), p["spec"]["qos"]["minimum"]) for p in _rivals(policies, "qos")],
            [(_name(p), rule["name"]) for p in policies for rule in p["spec"].get("rules", ())],
            [_name(holder[0]) if holder else None for holder in holders],
            terms(holders[1][0]["spec"]["quota"] if holders[1] else {}),
        )

    def as_applied(spec):
        return (
            [source["name"] for source in spec["policies"]],
            [(found["policy"], found["minimum"]) for found in spec.get("minimums", ())],
            [(found["policy"], found["name"]) for found in spec.get("rules", ())],
            [spec.get("limitsPolicy"), spec.get("quotaPolicy")],
            terms(spec.get("quota", {})),
        )

    assert ours("limitranges", dict) == due("limits", limits)
    assert ours("resourcequotas", terms) == due("quota", lambda r: terms(r[0]["spec"]["quota"]))
    assert ours("appliedresourcepolicies", as_applied) == due(None, applied)


def _check_flags(api, scrape, policies, selecting, pods):
    """Returns how many pods violate each policy, by namespace."""
    below, breaking, flags, violating = Counter(), Counter(), {}, set()
    for policy in policies:
        name, qos = _name(policy), policy["spec"].get("qos")
        own = [pod for pod in pods if policy in selecting.get(_home(pod), ())]
        found = []
        for pod in _bound(api, qos, own) if qos else ():
            if (got := pod["status"]["qosClass"]) in _CLASSES[: _CLASSES.index(qos["minimum"])]:
                below[_home(pod), name, got] += 1
                found.append((pod, "qos", got))
        for rule in policy["spec"].get("rules", ()):
            for pod in (pod for pod in _bound(api, rule, own) if _breaks(pod["spec"], rule)):
                breaking[_home(pod), name, rule["name"]] += 1
                found.append((pod, "rule", "true"))
        for pod, kind, label in found:
            flags.setdefault((pod["metadata"]["uid"], kind, label), set()).add(name)
            violating.add((_home(pod), name, pod["metadata"]["uid"]))
    assert flags == {
        (pod["uid"], kind, pod["labels"][key]): {
            *pod.get("annotations", {}).get(f"resourcepolicy.dev/{kind}-policies", "").split(",")
        }
        for kind in ("qos", "rule")
        for key in [f"resourcepolicy.dev/{kind}-violation"]
        for pod in selected(api, "pods", {"matchExpressions": [{"key": key, "operator": "Exists"}]})
    }
    assert scrape.by("qos_violations", "namespace", "policy", "qos_class") == below
    assert scrape.by("rule_violations", "namespace", "policy", "rule") == breaking
    return Counter(entry[:2] for entry in violating)


def _check_states(api, operator, scrape, policies, selecting, violating):
    report = cli("report", "-A", "-o", "json", "--kubeconfig", operator.cluster.kubeconfig)
    assert report.code == 0, report.err
    states = {key: Counter(found["namespace"] for found in report.json[key]) for key in _STATES}
    assert {key: scrape.by(metric, "namespace") for key, metric in _STATES.items()} == states
    for policy in policies:
        name, status = _name(policy), policy["status"]
        homes = [namespace for namespace, found in selecting.items() if policy in found]
        assert status["observedGeneration"] == policy["metadata"]["generation"]
        assert [(c["type"], c["status"]) for c in status["conditions"]] == [("Ready", "True")]
        due = {
            "matchedNamespaces": len(homes),
            "appliedNamespaces": sum(
                _rivals(selecting[n], "limits")[:1] == [policy] for n in homes
            ),
            "appliedQuotas": sum(_rivals(selecting[n], "quota")[:1] == [policy] for n in homes),
            "violatingPods": sum(violating[n, name] for n in homes),
            **{f"{key}Workloads": sum(states[key][n] for n in homes) for key in states},
        }
        assert {key: status.get(key, 0) for key in due} == due
    for found in api.list("appliedresourcepolicies"):
        if (home := _home(found)) in selecting:
            due = {
                "blockedWorkloads": states["blocked"][home] + states["quotaBlocked"][home],
                "atRiskWorkloads": states["atRisk"][home] + states["quotaAtRisk"][home],
                "violatingPods": sum(violating[home, _name(p)] for p in selecting[home]),
            }
            assert {key: found.get("status", {}).get(key, 0) for key in due} == due


def _check_scheduling(scrape, pods):
    classes = Counter((_home(pod), pod["status"]["qosClass"]) for pod in pods)
    assert scrape.by("pods", "namespace", "qos_class") == classes
    rejections = [
        (_home(pod), condition["message"].partition("preemption:")[0])
        for pod in pods
        for condition in pod["status"].get("conditions", ())
        if condition.get("reason") == "Unschedulable"
    ]
    assert scrape.by("unschedulable_pods", "namespace") == Counter(n for n, _ in rejections)
    assert scrape.by("pending_pods", "namespace", "resource") == Counter(
        (namespace, resource)
        for namespace, message in rejections
        for resource in re.findall(r"Insufficient (\S+)[,.] ", message)
    )


def _home(item):
    return item["metadata"]["namespace"]


def _bound(api, demand, pods):
    def matching(holder):
        return {pod["uid"] for pod in selected(api, "pods", holder.get("podSelector", {}))}

    chosen = matching(demand)
    for exemption in demand.get("exemptions", ()):
        if exemption.get("expires", "2999") > "2020":
            homes = exemption.get("namespaces")
            there = {p["metadata"]["uid"] for p in pods if not homes or _home(p) in homes}
            chosen -= matching(exemption) & there
    return [pod for pod in pods if pod["metadata"]["uid"] in chosen]


def _breaks(spec, rule):
    """As the table in the manual has it, for a pod without pod-level resources."""

    def meets(resources, name, asked):
        request, limit = (parse_quantity(resources.get(s, {}).get(name)) for s in _SIDES)
        low, high, ratio = (parse_quantity(asked.get(key)) for key in ("min", "max", "ratio"))
        limits = {"Required": limit, "Forbidden": not limit, "EqualsRequest": 0 < request == limit}
        return (
            (request or "request" not in asked)
            and limits.get(asked.get("limit"), True)
            and all(low <= v <= (high if "max" in asked else v) for v in (request, limit) if v)
            and not (ratio and request and limit * 1000 > request * ratio)
        )

    return not all(
        meets(container["resources"], name, asked)
        for container in (*spec["containers"], *spec.get("initContainers", ()))
        if container["name"] not in rule.get("exceptContainers", ())
        for name, asked in rule["resources"].items()
    )
