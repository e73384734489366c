"""`simulate` at 5,000 nodes and 150,000 pods, timed in a process of its own."""

import json
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from resource_policy.api.quantity import Amounts
from resource_policy.cli.connecting import connect
from resource_policy.commands.inputs import without_collection
from resource_policy.commands.simulate import Question, loaded, scenarios_of, simulator_of
from resource_policy.kube.client.credentials import Credentials
from tests.benchmarks.replay import Replay
from tests.benchmarks.results import Row, at_most, timed
from tests.benchmarks.scale import REPLICAS, Fleet, capture
from tests.lab.cluster import Cluster
from tests.lab.placement import HOST, ZONE, apart, disruption_budget, spread
from tests.lab.processes import isolated_environment

NAMESPACES = 10_000


class ZonedFleet(Fleet):
    """Three zones. Of ten workloads, two keep apart, three spread, and one has a budget."""

    def __init__(self, captured):
        super().__init__(captured, 150_000, NAMESPACES, 5_000, 5_000)
        self.kinds["poddisruptionbudgets"] = (NAMESPACES // 10 * 3, self._budget)

    def node(self, number):
        return (
            super().node(number).replace('"labels":{', f'"labels":{{"{ZONE}":"z{number % 3}",', 1)
        )

    def pod(self, number):
        """A pending one asks for more than any node has free."""
        text = super().pod(number)
        return (
            text.replace(f'"{4000 + number % 5000 * 3}m"', '"15"')
            if number >= self.pods - self.pending
            else text
        )

    def _budget(self, number):
        found = disruption_budget(f"team-{number * 10 % NAMESPACES}", f"application-{number * 10}")
        status = {
            "disruptionsAllowed": 1,
            "currentHealthy": REPLICAS,
            "desiredHealthy": REPLICAS - 1,
        }
        return json.dumps(found | {"status": status | {"expectedPods": REPLICAS}})

    def _of_workload(self, plural, number):
        name, text = f"application-{number}", super()._of_workload(plural, number)
        by_zone = {"topologySpreadConstraints": spread(name, nodeTaintsPolicy="Honor")}
        by_node = {"topologySpreadConstraints": spread(name, HOST)}
        asks = [*[{"affinity": apart(name)}] * 2, by_zone, by_zone, by_node, *[{}] * 5][number % 10]
        fields = json.dumps(asks | {"containers": []})[1:-2]
        return text.replace('"containers":[', fields, 1)


def run():
    with Cluster(controllers=False) as cluster:
        cluster.install()
        with Replay(cluster, ZonedFleet(capture(cluster)).kinds) as replay:
            kubeconfig = cluster.write_kubeconfig("simulator", {"token": "any"}, replay.server)
            command = [sys.executable, "-m", __name__, kubeconfig]
            found = json.loads(subprocess.check_output(command, env=isolated_environment()))
    yield Row(
        "`simulate` at 150,000 pods: loading, and laying out the nodes", f"{found['load']:.0f} s"
    )
    yield Row(
        "Before a sweep, admitting the next pod of every workload", f"{found['admitting']:.1f} s"
    )
    for name, bound in (("one drain", 1), ("the drain of each node", 5), ("a zone's loss", 30)):
        yield at_most(f"After that, {name}", found[name][0], bound, " s", str(found[name][1]))
    yield at_most("The same: peak memory", found["memory"], 500, " MiB")
    seconds, verdicts = found["overfull"]
    yield at_most("A zone's drain on nodes of half the CPU", seconds, 30, " s", str(verdicts))


def measure(kubeconfig):
    began = time.perf_counter()
    with connect(Credentials(kubeconfig=kubeconfig), 600) as cluster, without_collection():
        simulator = simulator_of(loaded(cluster, Question()), Question(), lambda _: True)
    found = {"load": time.perf_counter() - began}

    def judged(question, verb):
        began, scenarios = time.perf_counter(), scenarios_of(simulator, question)
        verdicts = Counter(
            run().verdict for name, run in scenarios.items() if name.startswith(verb)
        )
        return time.perf_counter() - began, dict(verdicts)

    found["one drain"] = judged(Question(drain=["node-7"]), "drain")
    found["admitting"] = timed(
        lambda: [*map(simulator.replacements.admit_all, simulator.layout.by_namespace)]
    )
    found["the drain of each node"] = judged(Question(), "drain")
    found["a zone's loss"] = judged(Question(lose=[f"{ZONE}=z0"]), "lose")
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    found["memory"], snapshot, simulator = int(peak[1]) / 1024, simulator.layout.snapshot, None
    halved = {
        name: replace(n, allocatable=Amounts(n.allocatable | {"cpu": 8000}))
        for name, n in snapshot.nodes.items()
    }
    simulator = simulator_of(replace(snapshot, nodes=halved), Question(), lambda _: True)
    return found | {"overfull": judged(Question(drain=[f"{ZONE}=z0"]), "drain")}


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1])))
