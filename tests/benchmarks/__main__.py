import argparse
import os
import platform
from pathlib import Path

from tests.benchmarks import (
    admission,
    budgets,
    check,
    churn,
    fan_out,
    gitops,
    lopsided,
    real_pods,
    restart,
    scale,
    simulation,
    sizing,
)
from tests.benchmarks.results import chart, progress, table
from tests.lab import binaries

BENCHMARKS = {
    "real": real_pods.run,
    "scale": scale.run,
    "simulate": simulation.run,
    "lopsided": lopsided.run,
    "fan-out": fan_out.run,
    "admission": admission.run,
    "restart": restart.run,
    "budgets": budgets.run,
    "sizing": sizing.run,
    "check": check.run,
    "gitops": gitops.run,
    "churn": churn.run,
}

parser = argparse.ArgumentParser(prog="make bench")
parser.add_argument("names", nargs="*", help=f"any of: {', '.join(BENCHMARKS)}")
parser.add_argument("--chart", type=Path, help="write an SVG chart here")
options = parser.parse_args()
if unknown := set(options.names) - BENCHMARKS.keys():
    parser.error(f"no benchmark {', '.join(unknown)}; choose from {', '.join(BENCHMARKS)}")

rows = []
for name in options.names or BENCHMARKS:
    progress(f"Benchmark: {name}")
    for row in BENCHMARKS[name]():
        progress(f"{row.work}: {row.result}")
        rows.append(row)
print(
    f"\nKubernetes {binaries.RELEASES[binaries.VERSION]}, Python {platform.python_version()},"
    f" {os.cpu_count()} cores, {platform.machine()}\n\n{table(rows)}"
)
if options.chart:
    options.chart.write_text(chart(rows))
