"""`check --gitops` on 150 HelmReleases, against `helm template` on each in turn."""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import yaml

from tests.benchmarks.results import Row, at_most, timed
from tests.lab import binaries, objects

RELEASES = 150
_MEASURED = """
import atexit, pathlib, runpy, sys
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text(), file=sys.stderr))
runpy.run_module("resource_policy", run_name="__main__")
"""


def run():
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        tools = (str(binaries.tool(name).parent) for name in ("helm", "kustomize"))
        options = {"cwd": top, "env": {"PATH": ":".join(tools), "HOME": folder}, "text": True}
        yield from _measure(
            top, lambda *words: subprocess.run(words, capture_output=True, **options)
        )


def _measure(top, command):
    _write_charts(top, command)
    peaks, rule = [], objects.rule(memory={"request": "Required", "limit": "EqualsRequest"})
    (top / "policy.yaml").write_text(yaml.safe_dump(objects.policy("p", {}, rules=[rule])))

    def ours(verb, code):
        flags = (
            "-f",
            "policy.yaml",
            "--gitops",
            "cluster",
            "--charts",
            "charts",
        )
        ran = command(sys.executable, "-c", _MEASURED, verb, *flags)
        assert (
            ran.returncode == code
            and f"{RELEASES} of {RELEASES} releases" in ran.stdout + ran.stderr
        ), ran.stderr
        peaks.append(int(re.search(r"VmHWM:\s*(\d+)", ran.stderr)[1]) / 1024)

    def in_turn():
        for n in range(RELEASES):
            assert command(
                "helm", "template", f"r{n}", f"charts/app{n}-1.0.0.tgz", "-f", f"values/{n}.yaml"
            ).stdout

    for title, sides in (
        ("pass", "requests limits"),
        ("set no resources", ""),
        ("lack a limit", "requests"),
    ):
        _write_releases(top, sides.split())
        check = partial(ours, "check", int(title != "pass"))
        pairs = [(timed(check), timed(in_turn)) for _ in range(3)]
        own, helm = map(statistics.median, zip(*pairs, strict=True))
        work = f"`check --gitops`, {RELEASES} releases that {title}"
        yield at_most(work, own / helm, 0.75, "x helm", f"{own:.1f} s against {helm:.1f} s")
    yield at_most("The same: its own peak memory", max(peaks), 300, " MiB")
    yield Row("`fix --gitops` on the last of those", f"{timed(lambda: ours('fix', 0)):.0f} s")


def _write_charts(top, command):
    """What `helm create` makes, under a name of its own for each release."""
    command("helm", "create", "app")
    for number in range(RELEASES):
        about = {"apiVersion": "v2", "name": f"app{number}", "version": "1.0.0"}
        (top / "app/Chart.yaml").write_text(yaml.safe_dump(about))
        command("helm", "package", "app", "-d", "charts")
    shutil.rmtree(top / "app")


def _write_releases(top, sides):
    """Ten to a Kustomization."""

    def save(name, content):
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(yaml.safe_dump(content))

    def made(group, kind, name, **spec):
        metadata = {"name": name, "namespace": "flux-system"}
        return {
            "apiVersion": f"{group}.toolkit.fluxcd.io/v1",
            "kind": kind,
            "metadata": metadata,
            "spec": spec,
        }

    save(
        "cluster/charts.yaml",
        made("source", "HelmRepository", "charts", url="https://charts.invalid"),
    )
    for number in range(RELEASES):
        amount, team = {"memory": f"{100 + number}Mi"}, f"team-{number // 10}"
        values = {"resources": {side: dict(amount) for side in sides}}
        chart = {
            "chart": f"app{number}",
            "version": "1.0.0",
            "sourceRef": {"kind": "HelmRepository", "name": "charts"},
        }
        save(f"values/{number}.yaml", values)
        save(
            f"apps/{team}/{number}.yaml",
            made(
                "helm",
                "HelmRelease",
                f"r{number}",
                chart={"spec": chart},
                targetNamespace=team,
                values=values,
            ),
        )
        source = {"kind": "GitRepository", "name": "flux-system"}
        save(
            f"cluster/{team}.yaml",
            made("kustomize", "Kustomization", team, path=f"apps/{team}", sourceRef=source),
        )
