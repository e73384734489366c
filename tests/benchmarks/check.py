"""`resource-policy check`, from the start of the process to its end."""

import statistics
import subprocess
import tempfile
from pathlib import Path

import yaml

from tests.benchmarks import fleet
from tests.benchmarks.results import at_most, timed
from tests.lab import objects
from tests.lab.operator import COMMAND


def run():
    with tempfile.TemporaryDirectory() as folder:
        seconds = {
            size: _seconds(Path(folder) / f"{size}.yaml", size) for size in (12, 1000, 5000, 10_000)
        }
    yield at_most("`check`, one file of 12 workloads", seconds[12], 0.5, " s")
    detail = f"1,000 in {seconds[1000]:.2g} s, 10,000 in {seconds[10_000]:.2g} s"
    yield at_most("`check`, 5,000 workloads", seconds[5000], 5, " s", detail)


def _seconds(file, size):
    """Each workload has a shape of its own, so no result is reused."""
    manifests = [*fleet.POLICIES, objects.namespace("shop", fleet.LABELS)]
    manifests += (fleet.deployment("shop", number) for number in range(size))
    file.write_text(yaml.dump_all(manifests, Dumper=yaml.CSafeDumper))

    def check():
        result = subprocess.run([COMMAND, "check", "-f", file], capture_output=True, text=True)
        assert f"{size:,} workloads checked" in result.stdout, result.stderr

    return statistics.median(timed(check) for _ in range(3))
