"""Folding, baselines and totals go by what a finding is about, and not by its words."""

import json

import pytest

from tests.commands import check, cli
from tests.lab import objects
from tests.lab.objects import workload

WEB = workload("Deployment", "ns", "web", {"requests": {"cpu": 1}}, replicas=2)


def other(api_version, kind, name, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def releases(*names):
    return [other("helm.toolkit.fluxcd.io/v2", "HelmRelease", name) for name in names]


def test_warnings_of_one_rule_about_different_things_are_each_printed():
    kinds = [
        *releases("shop"),
        other("argoproj.io/v1alpha1", "Application", "app"),
        other("monitoring.coreos.com/v1", "Prometheus", "main"),
        other("kafka.strimzi.io/v1beta2", "Kafka", "bus"),
    ]
    text = cli(
        "check", "-", stdin=[*kinds, *(workload("Job", f"n{n}", "job") for n in range(4))]
    ).out
    assert "times in all" not in text
    assert (text.count("[kind-not-checked]"), text.count("[no-policy-applies]")) == (4, 4)


@pytest.mark.parametrize(
    ("then", "now", "new"),
    [
        ("abc", "abc", 0),
        ("abc", "ab", 0),
        ("abc", "a", 0),
        ("abc", "abcd", 1),
        ("abcdefg", "abcdefh", 1),
    ],
)
def test_a_baseline_passes_fewer_unchecked_objects_and_no_other(tmp_path, then, now, new):
    (file := tmp_path / "baseline.json").write_text(check(WEB, *releases(*then)).out)
    ran = check(WEB, *releases(*now), flags=["--baseline", file, "--fail-on", "warning"])
    assert (ran.code, ran.json["summary"]["new"]) == (new, new)


@pytest.mark.parametrize(("now", "new"), [("abc", 0), ("abcd", 1)])
def test_a_baseline_that_has_only_the_words_of_a_warning_still_holds(tmp_path, now, new):
    stored = check(WEB, *releases(*"abc")).json
    for warning in stored["warnings"]:
        del warning["subject"]
        warning.pop("objects", None)
    (file := tmp_path / "baseline.json").write_text(json.dumps(stored))
    assert check(WEB, *releases(*now), flags=["--baseline", file]).json["summary"]["new"] == new


def test_fix_adds_up_the_replicas_that_an_autoscaler_asks_for_as_check_does():
    manifests = [
        WEB,
        objects.autoscaler("ns", "web", 9, minReplicas=5),
        objects.quota("ns", "q", {"requests.cpu": 20}),
    ]
    assert check(*manifests).json["quotas"][0]["after"] == "5"
    assert "Total requests: cpu 5 -> 5" in cli("fix", "-", stdin=manifests).err


def reserving(cpu):
    quota = {"hard": {"pods": 4}, "sharedBy": "team"}
    return {"quota": quota | {"members": [{"names": ["ns"], "reserved": {"pods": cpu}}]}}


def defaulting(memory):
    return {"limits": objects.container_limits(default={"memory": memory})}


def exempting(day):
    exemption = {"reason": "old", "namespaces": ["ns"], "expires": f"2020-01-0{day}T00:00:00Z"}
    return {"qos": {"minimum": "Burstable", "exemptions": [exemption]}}


@pytest.mark.parametrize(
    ("spec", "then", "now"), [(reserving, 5, 8), (defaulting, "512m", "5m"), (exempting, 1, 2)]
)
def test_a_baseline_passes_a_policys_warning_only_until_it_gets_worse(tmp_path, spec, then, now):
    def run(value, *flags):
        home = objects.namespace("ns", {"team": "a"})
        manifests = [home, objects.policy("p", {}, **spec(value))] + [WEB] * (spec is reserving)
        return check(*manifests, flags=["--fail-on", "warning", *flags])

    (file := tmp_path / "baseline.json").write_text(run(then).out)
    assert [run(then).code, *(run(v, "--baseline", file).code for v in (then, now))] == [1, 0, 1]
