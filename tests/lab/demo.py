"""`make demo` and `make lab`: the operator at work on a local control plane."""

import json
import math
import signal
import subprocess
import sys
import textwrap

from resource_policy.api import names
from tests.lab import binaries, kubelet, objects
from tests.lab.budgets import cpus
from tests.lab.cluster import Cluster
from tests.lab.history import DAY, Store, used
from tests.lab.operator import COMMAND, Operator
from tests.lab.processes import eventually, isolated_environment
from tests.lab.prometheus import Prometheus
from tests.lab.upheavals import Night

EXAMPLES = "manifests/examples"
_SHOWN = ("pending_pods", "unschedulable_pods", "scheduling_", "qos_violations", "at_risk")


def step(text):
    print(f"\n== {text}", flush=True)


def show(command, output):
    print(f"$ {command}\n{textwrap.indent(output.rstrip(), '  ')}", flush=True)


def kubectl(cluster, command, check=True):
    result = cluster.kubectl(*command.split(), check=check)
    show(f"kubectl {command}", result.stdout + result.stderr)
    return result


def resource_policy(cluster, command, saved_as=None):
    result = subprocess.run(
        [COMMAND, *command.split()],
        capture_output=True,
        text=True,
        cwd=binaries.ROOT,
        env=isolated_environment(KUBECONFIG=str(cluster.kubeconfig)),
    )
    assert result.returncode in (0, 1), result.stderr
    if saved_as:
        saved_as.write_text(result.stdout)
        print(f"$ resource-policy {command} > {saved_as}")
    else:
        show(f"resource-policy {command}", result.stdout + result.stderr)


def start(cluster):
    step("Installing with `kubectl apply -k manifests/`, and adding two nodes of 4 CPUs and 8Gi")
    cluster.install()
    eventually(lambda: not cluster.api.list("pods", names.OPERATOR_NAMESPACE))
    for name in ("node-1", "node-2"):
        cluster.api.create(objects.node(name))
    step("Starting the operator with its ServiceAccount's token")
    return Operator(cluster, gate=True).wait_until_ready()


def tour(cluster, operator):
    api = cluster.api
    step("A shop is running. What would the policy do to it?")
    kubectl(cluster, f"apply -f {EXAMPLES}/shop.yaml")
    eventually(lambda: sum("nodeName" in pod["spec"] for pod in api.list("pods", "shop")) == 5)
    resource_policy(cluster, f"plan -f {EXAMPLES}/policy.yaml")

    step("The policy puts a LimitRange into each namespace that it selects")
    kubectl(cluster, f"apply -f {EXAMPLES}/policy.yaml")
    kubectl(cluster, "wait --for=condition=Ready respol/production --timeout=60s")
    kubectl(cluster, "-n shop describe limitrange resource-policy")

    step("Pods below the minimum class are flagged, with the reason")

    def reasons():
        notes = (pod["metadata"].get("annotations", {}) for pod in api.list("pods", "shop"))
        return [note[names.REASON_ANNOTATION] for note in notes if names.REASON_ANNOTATION in note]

    eventually(lambda: len(reasons()) == 5)
    kubectl(cluster, f"-n shop get pods -l {names.VIOLATION_LABEL} -L {names.VIOLATION_LABEL}")
    print(f"The annotation {names.REASON_ANNOTATION} of the first:\n  {reasons()[0]}")

    step("The scheduler rejects one pod for CPU and one for memory")
    kubectl(cluster, f"apply -f {EXAMPLES}/too-large.yaml")
    eventually(lambda: operator.scrape().total("pending_pods_by_fit", namespace="shop") == 2)
    wanted = tuple(names.METRIC_PREFIX + name for name in _SHOWN)
    lines = operator.get("/metrics").data.decode().splitlines()
    chosen = (line for line in lines if line.startswith(wanted) and "_wait_" not in line)
    show(f"curl http://{operator.address}/metrics  # in part", "\n".join(chosen))
    resource_policy(cluster, "report -n shop")

    step("A rule says what no class can: memory limit equals request, and no CPU limit")
    for command in ("check", "fix"):
        resource_policy(
            cluster, f"{command} -f {EXAMPLES}/rules/fixed-memory.yaml -f {EXAMPLES}/shop.yaml"
        )

    step("A quota that a workload fits today can still stop its next rollout for good")
    kubectl(cluster, f"apply -f {EXAMPLES}/quota/workload.yaml")
    eventually(lambda: len(api.list("pods", "billing")) == 2)
    resource_policy(cluster, f"plan -f {EXAMPLES}/quota/policy.yaml")

    foresee_a_drain(cluster)
    explain_an_eviction(cluster)
    share_a_budget(cluster)
    find_the_numbers(cluster)

    step("With `action: Deny`, the API server itself refuses such pods")
    print("(After an install, the API server takes up to 30 s to find the new CRD.)", flush=True)
    deny = json.dumps({"spec": {"qos": {"action": "Deny"}}}, separators=(",", ":"))
    cluster.kubectl("patch", "respol", "production", "--type=merge", f"--patch={deny}")
    pod = objects.pod("shop", "late", {"requests": {"cpu": "100m"}})
    eventually(lambda: api.dry_run(pod).status == 403, timeout=90, interval=0.2)
    refused = cluster.kubectl("create", "-f", "-", stdin=json.dumps(pod), check=False)
    show("kubectl create -f -  # a pod that requests 100m of CPU", refused.stderr)
    kubectl(cluster, "wait --for=condition=Ready respol/production --timeout=60s")
    kubectl(cluster, "get respol")

    step("A team hears of it when it deploys, and can read what applies to it")
    web = objects.workload("Deployment", "shop", "web", {"requests": {"memory": "1Gi"}})
    eventually(lambda: api.dry_run(web).headers.get("Warning"), timeout=90, interval=0.2)
    warned = cluster.kubectl("create", "--dry-run=server", "-f", "-", stdin=json.dumps(web))
    show("kubectl create -f -  # a Deployment that requests 1Gi", warned.stderr + warned.stdout)
    kubectl(cluster, "-n shop get appliedresourcepolicies")


def foresee_a_drain(cluster):
    step("Before a node upgrade: would every drain end, and would every pod come back?")
    kubectl(cluster, f"apply -f {EXAMPLES}/drain.yaml")
    Night(cluster, "ledger").settle(1)
    resource_policy(cluster, "simulate")


def explain_an_eviction(cluster):
    api = cluster.api
    step("A volume of 10Gi counts against a default limit of 1Gi, which check says beforehand")
    resource_policy(cluster, f"check -f {EXAMPLES}/evicted.yaml")
    kubectl(cluster, f"apply -f {EXAMPLES}/evicted.yaml")
    (pod,) = eventually(lambda: api.list("pods", "scans"))
    step("Its pod is evicted and replaced. The lab has no kubelet, so the demo writes that status")
    kubelet.report(api, pod, kubelet.evicted(kubelet.OVER_POD_LIMIT))
    eventually(lambda: len(api.list("pods", "scans")) == 2)
    kubelet.mark_ready(api, "scans")
    resource_policy(cluster, "report -n scans")


def share_a_budget(cluster):
    api = cluster.api
    step("A team's two namespaces share one budget of 4 CPUs, of which 1 is reserved for serving")
    kubectl(cluster, f"apply -f {EXAMPLES}/teams")
    kubectl(cluster, "wait --for=condition=Ready respol/teams --timeout=60s")
    step("Training takes most of it, with no quota to move first")
    kubectl(cluster, "-n ml-training scale deployment/trainer --replicas=10")
    eventually(lambda: len(api.list("pods", "ml-training")) == 10)
    step("Serving is refused what the group doesn't have, and gets what it has")
    for amount in ("2", "1500m"):
        manifest = json.dumps(objects.pod("ml-serving", "model", cpus(amount)))
        ran = cluster.kubectl("create", "-f", "-", stdin=manifest, check=False)
        assert (ran.returncode == 0) == (amount == "1500m"), ran.stderr
        show(f"kubectl create -f -  # a pod that requests {amount} of CPU", ran.stdout + ran.stderr)
    resource_policy(cluster, "explain namespace/ml-serving")


def find_the_numbers(cluster):
    step("A container has no requests. Its two weeks of usage are made up, as no pod runs here")
    kubectl(cluster, f"apply -f {EXAMPLES}/unsized.yaml")
    pods = eventually(lambda: len(found := cluster.api.list("pods", "media")) == 2 and found)

    def daily(low, high):
        return lambda age: low + (high - low) * math.sin(math.pi * age / DAY) ** 2

    cores, mebibytes = daily(0.04, 0.22), daily(180, 310)
    made_up = [
        series
        for pod in pods
        for series in used(
            "media", pod["metadata"]["name"], cores, mebibytes, 14 * DAY, 0, "resize"
        )
    ]
    with Store(cluster, made_up) as store:
        command, sizes = (
            f"recommend -n media --prometheus {store.url}",
            cluster.folder / "sizes.json",
        )
        resource_policy(cluster, command)
        resource_policy(cluster, f"{command} -o json", sizes)
    resource_policy(cluster, f"fix -f {EXAMPLES}/unsized.yaml --sizes {sizes}")


def stay(cluster, operator):
    step("Starting Prometheus")
    prometheus = Prometheus(cluster, [operator])
    step("The lab is up. Ctrl-C stops it and removes its files. In another terminal:")
    print(f"export KUBECONFIG={cluster.kubeconfig}")
    print(f'export PATH="{cluster.bin}:{COMMAND.parent}:$PATH"')
    print(f"Metrics:      http://{operator.address}/metrics")
    print(f"Prometheus:   http://{prometheus.address}")
    print(f"Operator log: {operator.process.log}", flush=True)
    signal.pause()


def main():
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        step(f"Starting Kubernetes {binaries.VERSION} on loopback")
        with Cluster() as cluster:
            operator = start(cluster)
            tour(cluster, operator)
            if "--stay" in sys.argv:
                stay(cluster, operator)
    except KeyboardInterrupt:
        print("\nStopped; nothing is left running.")
        return 0
    except (binaries.LabError, AssertionError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    step("Done; nothing is left running. `make lab` keeps this cluster up.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
