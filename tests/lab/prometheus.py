"""A real Prometheus with the shipped scrape job and alerts, pointed at local operators."""

import urllib3
import yaml

from resource_policy.api import names
from tests.lab import binaries, history
from tests.lab.processes import eventually, free_port

SHIPPED = binaries.ROOT / "manifests/monitoring/prometheus"


class Prometheus:
    def __init__(self, cluster, operators, honoured=True):
        config = yaml.safe_load((SHIPPED / "prometheus.yaml").read_text())
        (job,) = config["scrape_configs"]
        job["honor_labels"] &= honoured
        # A ServiceMonitor gives each target this label, which must not replace ours.
        labels = {"namespace": names.OPERATOR_NAMESPACE}
        # Outside a pod, discovery finds nothing. These stand in for what it would report.
        labels["__meta_kubernetes_service_name"] = names.OPERATOR
        labels["__meta_kubernetes_endpoint_port_name"] = "metrics"
        job["static_configs"] = [{"targets": [o.address for o in operators], "labels": labels}]
        config["rule_files"] = [str(SHIPPED / name) for name in config["rule_files"]]
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        self.address = f"127.0.0.1:{free_port()}"
        folder = cluster.folder / f"prometheus-{self.address.rpartition(':')[2]}"
        folder.mkdir()
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        self.process = cluster.spawn(
            folder.name,
            binaries.prometheus(),
            f"--config.file={folder}/config.yaml",
            f"--storage.tsdb.path={folder}/data",
            "--web.enable-remote-write-receiver",
            f"--web.listen-address={self.address}",
        )
        eventually(lambda: sum(value for _, value in self.query("up")) == len(operators), 60)

    def load(self, series):
        history.load(f"http://{self.address}/api/v1/write", series, 15)

    def call(self, route, **fields):
        url = f"http://{self.address}/api/v1/{route}"
        try:
            response = urllib3.request("GET", url, fields=fields, retries=False, timeout=10)
        except urllib3.exceptions.HTTPError as error:
            raise AssertionError(f"no answer from Prometheus: {error}") from None
        assert response.status == 200, response.data
        return response.json()["data"]

    def query(self, expression):
        results = self.call("query", query=expression)["result"]
        return [(result["metric"], float(result["value"][1])) for result in results]
