"""What a fresh listing implies, worked out without the operator's code.

The API server itself evaluates the selectors, stores the limits and gives the classes.
"""

import re
from collections import Counter
from urllib.parse import quote

from tests.lab import objects
from tests.lab.api import path
from tests.lab.processes import eventually

_CLASSES = ["BestEffort", "Burstable", "Guaranteed"]
_PROTECTED = {"kube-system", "kube-public", "kube-node-lease", "resource-policy-system"}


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
    ranges, violations, flagged = {}, Counter(), {}
    for policy in policies:
        name, spec, status = policy["metadata"]["name"], policy["spec"], policy["status"]
        found = selected(api, "namespaces", spec["namespaceSelector"])
        namespaces = {n["name"] for n in found if "deletionTimestamp" not in n} - _PROTECTED
        won = namespaces - ranges.keys() if spec.get("limits") else set()
        if won:
            stored = api.dry_run(objects.limit_range("default", "probe", spec["limits"])).json()
            ranges |= dict.fromkeys(won, (policy["metadata"]["uid"], stored["spec"]))
        below = _violating(api, spec.get("qos"), [p for p in pods if _home(p) in namespaces])
        violations.update((_home(pod), name, pod["status"]["qosClass"]) for pod in below)
        flagged |= {pod["metadata"]["uid"]: pod["status"]["qosClass"] for pod in below}
        assert status["observedGeneration"] == policy["metadata"]["generation"]
        assert [(c["type"], c["status"]) for c in status["conditions"]] == [("Ready", "True")]
        counts = [
            status[key] for key in ("matchedNamespaces", "appliedNamespaces", "violatingPods")
        ]
        assert counts == [len(namespaces), len(won), len(below)]

    active = {n["name"] for n in selected(api, "namespaces", {}) if "deletionTimestamp" not in n}
    assert ranges == {
        _home(found): (found["metadata"]["ownerReferences"][0]["uid"], found["spec"])
        for found in api.list("limitranges")
        if found["metadata"]["name"] == "resource-policy" and _home(found) in active
    }
    flag = "resourcepolicy.dev/qos-violation"
    labelled = selected(api, "pods", {"matchExpressions": [{"key": flag, "operator": "Exists"}]})
    assert flagged == {pod["uid"]: pod["labels"][flag] for pod in labelled}

    scrape = operator.scrape()
    assert scrape.by("qos_violations", "namespace", "policy", "qos_class") == violations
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
    return True


def _home(item):
    return item["metadata"]["namespace"]


def _violating(api, qos, pods):
    if not qos:
        return []
    for exemption in qos.get("exemptions", ()):
        if exemption.get("expires", "2999") < "2020":
            continue
        matching = {pod["uid"] for pod in selected(api, "pods", exemption.get("podSelector", {}))}
        pods = [
            pod
            for pod in pods
            if pod["metadata"]["uid"] not in matching
            or _home(pod) not in exemption.get("namespaces", [_home(pod)])
        ]
    return [
        p for p in pods if p["status"]["qosClass"] in _CLASSES[: _CLASSES.index(qos["minimum"])]
    ]
