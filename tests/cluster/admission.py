"""Putting policies in force with no operator, and hearing what admission says."""

from itertools import count

from tests import generators
from tests.lab import objects
from tests.lab.objects import pod
from tests.lab.processes import eventually

POLICIES = "validatingadmissionpolicies"
_barriers = count()


def show_errors(cluster):
    """With `Fail`, a CEL error becomes a refusal or a warning that no test expects."""
    for action in ("warn", "deny"):
        cluster.api.patch(
            POLICIES, None, f"resource-policy-qos-{action}", {"spec": {"failurePolicy": "Fail"}}
        )
    cluster.wait_for_enforcement()


def enforce(lab, *policies):
    """Replace all policies, and wait until admission sees the last of them."""
    lab.api.delete("resourcepolicies")
    for policy in policies:
        lab.api.create(policy)
    name = f"barrier-{next(_barriers)}"
    lab.api.create(
        objects.policy(name, {"lab": "probe"}, qos={"minimum": "Guaranteed", "action": "Warn"})
    )
    eventually(lambda: f'{name}\\"' in answer(lab, pod("lab-probe", "p"))[1], interval=0.01)


def answer(lab, manifest):
    return said(lab.api.dry_run(manifest))


def said(response):
    if response.status < 300:
        return response.status, response.headers.get("Warning", "")
    return response.status, response.json()["message"]


def drawn_pods(lab, rng, namespaces, attempts):
    """Random pods that are valid, each with the form in which the server stores and classes it."""
    for _ in range(attempts):
        namespace, labels = rng.choice(namespaces), generators.labels(rng)
        spec = generators.pod_spec(rng)
        # No policy reaches kube-system.
        control = lab.api.dry_run(pod("kube-system", "p", labels=labels, spec=spec))
        if control.status == 201:
            yield namespace, labels, spec, control.json()
