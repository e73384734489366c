"""`import`, and previewing the deletion of the objects that it replaces."""

import random
import re
import subprocess
import threading

import pytest

from resource_policy.api.names import OWNED
from tests import generators, records
from tests.lab import objects
from tests.lab.objects import container_limits, limit_range, pod, workload
from tests.lab.processes import eventually

DISTURBS = True  # `import -A` takes in every namespace.
DEFAULTS = container_limits(default={"cpu": 1}, max={"cpu": 4})


def follow(lab, imported, patience="60s"):
    """Applies it, and pastes the commands at its end into a shell."""
    cluster = lab.cluster
    cluster.kubectl("apply", "-f", "-", stdin=imported)
    block = "\n".join(re.findall(r"^#(   kubectl .*)", imported, re.MULTILINE))
    kubectl = (
        f"{cluster.bin}/kubectl --kubeconfig={cluster.kubeconfig} --cache-dir={cluster.folder}"
    )
    script = block.replace("10m", patience).replace("kubectl", kubectl)
    subprocess.run(["sh"], input=script, text=True, capture_output=True, check=True)


def test_nothing_is_deleted_when_the_wait_fails(lab):
    lab.api.create(limit_range(home := lab.namespace(), "defaults", DEFAULTS))
    with pytest.raises(subprocess.CalledProcessError) as failed:
        follow(lab, lab.cli("import", "-n", home).out, patience="1s")
    assert "timed out" in failed.value.stderr and lab.api.get("limitranges", home, "defaults")


def test_a_like_for_like_move_is_told_in_a_few_lines(lab):
    homes, other = [lab.namespace() for _ in range(11)], lab.namespace()
    for number, home in enumerate(homes):
        lab.api.create(limit_range(home, "defaults", DEFAULTS))
        lab.quota(home, {"requests.cpu": 10 + number, "pods": 20})
        lab.api.create(workload("Deployment", home, "web"))
    helm = {"metadata": {"annotations": {"meta.helm.sh/release-name": "base"}}}
    lab.api.patch("resourcequotas", homes[0], "team", helm)
    imported = lab.cli("import", "-A")
    assert imported.out.count("kind: ResourcePolicy") == 1 and other not in imported.out
    assert f"resourcequota/team in {homes[0]} is kept by Helm" in imported.err
    deleting = ("--delete", "limitrange/defaults", "--delete", "resourcequota/team")
    for flags in ((), deleting):
        found = lab.cli("plan", "-f", "-", "--fail-on", "warning", *flags, stdin=imported.out)
        assert found.code == 0 and len(found.out.splitlines()) < 12
        assert "Nothing changes" in found.out and "resourcequota/team in" in found.out
    alone = lab.plan(flags=(*deleting, "-n", homes[0])).json
    assert [warning["rule"] for warning in alone["warnings"]] == ["guardrail-removed"] * 3
    looser = imported.out.replace("pods: '20'", "pods: '21'")
    assert "Nothing changes" not in lab.cli("plan", "-f", "-", *deleting, stdin=looser).out
    for target, cause in (("quota/none", 'no ResourceQuota "none"'), ("pod/x", "is none of")):
        assert cause in (failed := lab.plan(flags=("--delete", target))).err and failed.code == 2


@pytest.mark.parametrize("seed", [0, 1])
def test_the_server_admits_and_defaults_the_same_pods_throughout(lab, seed):
    rng, api = random.Random(seed), lab.api
    sets = [generators.limits(rng) for _ in range(6)]
    for home in (lab.namespace() for _ in range(12)):
        for name in rng.sample(["a", "b", OWNED], rng.choice([0, 1, 1, 2])):
            if api.dry_run(found := limit_range(home, name, rng.choice(sets))).status == 201:
                api.create(found)
        for name in rng.sample(["a", "b", OWNED], rng.choice([0, 1, 2])):
            if (
                api.dry_run(
                    objects.quota(home, name, **(spec := generators.quota_spec(rng)))
                ).status
                == 201
            ):
                lab.quota(home, name=name, **spec)
    imported = lab.cli("import", "-A")
    at_random = " ".join(line for line in imported.err.splitlines() if "at random" in line).replace(
        ",", ""
    )
    probes = [
        pod(home, "probe", spec=spec)
        for home in lab.namespaces
        if home not in at_random.split()
        for spec in ({}, *(generators.pod_spec(rng) for _ in range(5)))
    ]

    def answers():
        found = (api.dry_run(probe) for probe in probes)
        return [
            [records.by_value(c["resources"]) for c in r.json()["spec"]["containers"]]
            if r.status == 201
            else None
            for r in found
        ]

    before, rounds, stop = answers(), [], threading.Event()
    assert 5 < before.count(None) < len(before) - 5

    def keep_asking():
        while not stop.is_set():
            rounds.append(answers())

    lab.start()
    (thread := threading.Thread(target=keep_asking)).start()
    try:
        follow(lab, imported.out)
        done = len(rounds)
        eventually(lambda: len(rounds) > done + 1)
    finally:
        stop.set()
        thread.join()
    assert all(found == before for found in rounds) and "kubectl delete" in imported.out
    assert lab.cli("import", "-A").out.count("kind: ResourcePolicy") == 0


def test_names_that_read_as_numbers_and_an_empty_quota_of_our_name_move_in_too(lab):
    for home in ("0089", "1e3"):
        lab.api.create(objects.namespace(home))
        lab.namespaces.append(home)
        lab.quota(home, {"pods": 5})
    lab.api.create(objects.quota("0089", OWNED, {}))
    lab.start()
    follow(lab, lab.cli("import", "-A").out)
    for home in ("0089", "1e3"):
        (quota,) = lab.api.list("resourcequotas", home)
        assert (quota["metadata"]["name"], quota["status"]["hard"]) == (OWNED, {"pods": "5"})
