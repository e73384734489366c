"""`make check-monitoring`: promtool on the shipped files and on a running operator's metrics."""

import shutil
import subprocess
import sys

from tests.lab import demo
from tests.lab.binaries import ROOT
from tests.lab.cluster import Cluster
from tests.lab.processes import eventually


def promtool(*arguments, stdin=None):
    print("promtool", *arguments, flush=True)
    if subprocess.run(["promtool", *arguments], input=stdin, cwd=ROOT).returncode:
        sys.exit(1)


if not shutil.which("promtool"):
    sys.exit("promtool is not on PATH; it comes with Prometheus, such as Debian's package")
promtool("check", "rules", "manifests/monitoring/prometheus/alerts.yaml")
promtool("test", "rules", "tests/monitoring/alerts_test.yaml")
with Cluster() as cluster:
    operator = demo.start(cluster)
    for name in ("shop", "policy", "too-large"):
        cluster.kubectl("apply", "-f", f"{demo.EXAMPLES}/{name}.yaml")
    eventually(lambda: all(map(operator.scrape().total, ("pending_pods_by_fit", "qos_violations"))))
    promtool("check", "metrics", stdin=operator.get("/metrics").data)
