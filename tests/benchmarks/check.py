"""`resource-policy check`, from the start of the process to its end."""

import statistics
import subprocess
import tempfile
from pathlib import Path

import yaml

from tests.benchmarks import fleet
from tests.benchmarks.results import at_most, timed
from tests.lab import binaries, objects
from tests.lab.operator import COMMAND


def run():
    with tempfile.TemporaryDirectory() as folder:
        seconds = {
            size: _seconds(Path(folder) / f"{size}.yaml", size) for size in (12, 1000, 5000, 10_000)
        }
        one, most = (_ratios(Path(folder), count) for count in (1, 16))
    detail = f"{most:.2g} s against {one:.2g} s"
    yield at_most("`check`, 16 rules of 7 ratios each", most / one, 2, "x one rule", detail)
    yield at_most("`check`, one file of 12 workloads", seconds[12], 0.5, " s")
    detail = f"1,000 in {seconds[1000]:.2g} s, 10,000 in {seconds[10_000]:.2g} s"
    yield at_most("`check`, 5,000 workloads", seconds[5000], 5, " s", detail)
    ours, render, start = _chart()
    detail = f"{ours:.2g} s; a render takes {render:.2g} s, and a start {start:.2g} s"
    yield at_most(
        "`check --chart`, beyond its start", (ours - start) / render, 3, " renders", detail
    )


def _chart():
    """The start is a `check` of the same workloads, rendered beforehand."""
    helm, chart = binaries.tool("helm"), binaries.ROOT / "tests/cases/shop-chart"
    check = [COMMAND, "check", "-f", binaries.ROOT / "manifests/examples/rules/fixed-memory.yaml"]

    def run(*command, stdin=None):
        options = {"capture_output": True, "env": {"PATH": str(helm.parent)}, "input": stdin}
        return subprocess.run(command, **options).stdout

    rendered = run(helm, "template", chart)
    assert b"server.resources" in run(*check, "--chart", chart)
    actions = (
        lambda: run(*check, "--chart", chart),
        lambda: run(helm, "template", chart),
        lambda: run(*check, "-", stdin=rendered),
    )
    return map(statistics.median, zip(*(map(timed, actions) for _ in range(9)), strict=True))


def _seconds(file, size):
    """Each workload has a shape of its own, so no result is reused."""
    manifests = [*fleet.POLICIES, objects.namespace("shop", fleet.LABELS)]
    manifests += (fleet.deployment("shop", number) for number in range(size))
    file.write_text(yaml.dump_all(manifests, Dumper=yaml.CSafeDumper))

    def check():
        result = subprocess.run([COMMAND, "check", "-f", file], capture_output=True, text=True)
        assert f"{size:,} workloads checked" in result.stdout, result.stderr

    return statistics.median(timed(check) for _ in range(3))


def _ratios(folder, count):
    """Each rule has a ratio of its own for each resource, and every workload breaks them all."""
    names = ["cpu", "memory", "ephemeral-storage", *(f"example.com/r{n}" for n in range(4))]
    rules = [
        objects.rule(f"r{n}", resources={name: {"ratio": 1.5 + n / 8} for name in names})
        for n in range(count)
    ]
    resources = {
        "requests": {"cpu": "100m", "memory": "100Mi"},
        "limits": {"cpu": 1, "memory": "1Gi"},
    }
    manifests = [objects.policy("p", {}, rules=rules), objects.pod("shop", "p", resources)]
    (file := folder / f"ratios-{count}.yaml").write_text(yaml.dump_all(manifests))

    def check():
        result = subprocess.run([COMMAND, "check", "-f", file], capture_output=True, text=True)
        assert result.stdout.count("breaks rule") >= min(count, 6), result.stderr

    return statistics.median(timed(check) for _ in range(5))
