"""The operator as a local process, under its own ServiceAccount's token."""

import json
import sys
from itertools import count
from pathlib import Path

import urllib3
from prometheus_client.parser import text_string_to_metric_families

from resource_policy.api import names
from tests.lab.binaries import ROOT, LabError
from tests.lab.processes import eventually, free_port

COMMAND = Path(sys.executable).with_name("resource-policy")
FAST_CLOCK = (
    sys.executable,
    "-c",
    f"import sys; sys.path.append({str(ROOT)!r}); from tests.clocks import run_fast; run_fast()",
)
# The operator as it works in a large cluster: it packs every table, and reviews incrementally.
CROWDED = (
    sys.executable,
    "-c",
    "from resource_policy.controller.watch import packed_tables as p; p.LARGE, p._OPEN = 4, 1;"
    "from resource_policy.cli.app import main; main()",
)
_numbers = count(1)
_http = urllib3.PoolManager(retries=False, timeout=20, maxsize=4)


class Scrape:
    def __init__(self, text):
        families = text_string_to_metric_families(text)
        self.samples = [sample for family in families for sample in family.samples]

    def select(self, name, **labels):
        full = names.METRIC_PREFIX + name
        return [s for s in self.samples if s.name == full and labels.items() <= s.labels.items()]

    def total(self, name, **labels):
        return sum(sample.value for sample in self.select(name, **labels))

    def by(self, name, *keys, **labels):
        """Values by one label, or by a tuple of several."""
        values = {}
        for sample in self.select(name, **labels):
            key = tuple(sample.labels[key] for key in keys)
            key = key[0] if len(keys) == 1 else key
            values[key] = values.get(key, 0) + sample.value
        return values


class Operator:
    def __init__(
        self, cluster, *flags, gate=False, server=None, user=None, command=(COMMAND,), **environment
    ):
        """With `gate`, it serves the budget gate, and the API server is led there.

        With "unrouted" it isn't, as to a pod that is not ready yet.
        """
        self.gate_port = free_port() if gate else None
        if gate:
            flags = (*flags, f"--webhook-address=127.0.0.1:{self.gate_port}")
        if gate is True:
            cluster.route_gate(self.gate_port)
        name = f"operator-{next(_numbers)}"
        user = user or {"token": cluster.service_account_token()}
        kubeconfig = cluster.write_kubeconfig(name, user, server)
        self.cluster, self.address = cluster, f"127.0.0.1:{free_port()}"
        arguments = ("run", f"--metrics-address={self.address}", *flags)
        self.process = cluster.spawn(
            name, *command, *arguments, KUBECONFIG=str(kubeconfig), **environment
        )

    def get(self, route):
        try:
            return _http.request("GET", f"http://{self.address}{route}")
        except urllib3.exceptions.HTTPError as error:
            if not self.process.running:
                raise LabError(f"the operator exited:\n{self.process.output()}") from None
            raise AssertionError(f"no answer from the operator: {error}") from None

    def wait_until_ready(self, timeout=60):
        eventually(lambda: self.get("/readyz").status == 200, timeout)
        return self

    def wait_for_gate(self):
        eventually(lambda: self.scrape().total("budget_gate_up") == 1)
        return self

    def scrape(self):
        return Scrape(self.get("/metrics").data.decode())

    def wait_until_idle(self):
        eventually(lambda: self.scrape().total("queue_depth") == 0)

    def logs(self):
        return [json.loads(line) for line in self.process.output().split("\n")[:-1]]
