"""When a workload is down, by the clock, and for causes that a lab takes too long to show."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from resource_policy.core.evaluate.evaluation import evaluate
from resource_policy.core.model.troubles import down
from tests.lab import kubelet, objects
from tests.lab.objects import workload
from tests.records import NOW, owned_by, snapshot


def at(seconds):
    return f"{NOW + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}"


def made(manifest, status=None, **metadata):
    metadata = manifest["metadata"] | {"creationTimestamp": at(0)} | metadata
    return manifest | {"metadata": metadata, "status": status or {}}


def pod(name, owner, status, resources=None, **metadata):
    return made(
        owned_by(objects.pod("ns", name, resources, nodeName="n"), owner), status, **metadata
    )


def messages(seconds, *manifests):
    later = replace(snapshot(*manifests), now=NOW + timedelta(seconds=seconds))
    return [trouble.message for trouble in down(evaluate(later).of("ns").review().troubles)]


LIMITED = {"limits": {"ephemeral-storage": "1Gi"}}
UNBOUND = {
    "phase": "Pending",
    "conditions": [
        {
            "type": "PodScheduled",
            "status": "False",
            "reason": "Unschedulable",
            "message": "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.",
        }
    ],
}
WHOLE = made(workload("ReplicaSet", "ns", "web"), {"replicas": 1})
SHORT = made(workload("StatefulSet", "ns", "web"))
COUNTED = made(SHORT, {"replicas": 1, "updatedReplicas": 1})
LOST = {
    "phase": "Running",
    "conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": at(200)}],
}
JOB = made(workload("Job", "ns", "web"), {"active": 1})
RUNNING, EVICTED = (
    pod("a", WHOLE, kubelet.ready(), LIMITED),
    pod("b", WHOLE, kubelet.evicted(kubelet.OVER_POD_LIMIT)),
)
TURNED_AWAY = {"phase": "Failed", "reason": "OutOfcpu", "message": "Node didn't have enough"}
ONE_DONE = {
    "phase": "Running",
    "conditions": [{"type": "Ready", "status": "False"}],
    "containerStatuses": [{"name": "app", "state": {"terminated": {"exitCode": 0}}}],
}
SCALED = [{"time": at(0)}, {"subresource": "scale"}]
DAY = 86400


@pytest.mark.parametrize(
    ("manifests", "quiet", "listed", "words"),
    [
        ([WHOLE, pod("a", WHOLE, {"phase": "Pending"})], 299, 300, "it has not started"),
        ([SHORT], 299, 300, "has 0 of its 1 pod"),
        ([made(SHORT, managedFields=[{"time": at(1000)}])], 1299, 1300, "gives no reason"),
        ([made(workload("StatefulSet", "ns", "web", minReadySeconds=600))], 899, 900, "no reason"),
        (
            [COUNTED, pod("web-0", SHORT, kubelet.ready(), deletionTimestamp=at(600))],
            899,
            900,
            "web-0 is still Terminating",
        ),
        ([COUNTED, pod("web-0", SHORT, LOST, deletionTimestamp=at(600))], None, 600, "Terminating"),
        (
            [
                made(
                    workload(
                        "Deployment",
                        "ns",
                        "web",
                        None,
                        {"terminationGracePeriodSeconds": 1800},
                        strategy={"type": "Recreate"},
                    )
                )
            ],
            2099,
            2100,
            "with Recreate",
        ),
        ([WHOLE, pod("a", WHOLE, ONE_DONE)], None, 1, "ended with exit code 0"),
        ([WHOLE, made(owned_by(objects.pod("ns", "a"), WHOLE), UNBOUND)], 299, 300, "unbound"),
        (
            [WHOLE, pod("a", WHOLE, kubelet.ready(), LIMITED | objects.BURSTABLE), EVICTED],
            None,
            1,
            "evicted",
        ),
        (
            [
                made(JOB, {"conditions": [{"type": "Failed", "status": "True"}]}),
                pod("b", JOB, EVICTED["status"]),
            ],
            DAY,
            1,
            "evicted",
        ),
        (
            [
                made(JOB, {"conditions": [{"type": "Complete", "status": "True"}]}),
                pod("b", JOB, EVICTED["status"]),
            ],
            1,
            None,
            "",
        ),
        (
            [
                made(
                    objects.pod("ns", "p"),
                    EVICTED["status"],
                    creationTimestamp="9999-12-31T23:59:59.999999Z",
                )
            ],
            None,
            1,
            "evicted",
        ),
        ([made(SHORT, managedFields=[{"time": "0000-01-01T00:00:00Z"}])], 299, 300, "no reason"),
        ([WHOLE, RUNNING, EVICTED], DAY, DAY - 1, "than its limit of 1Gi"),
        (
            [
                WHOLE,
                pod("a", WHOLE, {"phase": "Pending"}, creationTimestamp=at(200)),
                pod("b", WHOLE, TURNED_AWAY),
            ],
            300,
            299,
            "OutOfcpu",
        ),
        ([made(JOB, {"failed": 2})], None, 0, "2 pods of it failed"),
        ([made(SHORT, generation=2, managedFields=SCALED)], DAY, None, ""),
        (
            [JOB, made(owned_by(objects.pod("ns", "a", restartPolicy="Never"), JOB), ONE_DONE)],
            DAY,
            None,
            "",
        ),
        ([WHOLE, RUNNING, pod("b", WHOLE, TURNED_AWAY)], 1, None, ""),
        (
            [
                WHOLE,
                pod("a", WHOLE, kubelet.ready(), {"limits": {"ephemeral-storage": "2Gi"}}),
                EVICTED,
            ],
            1,
            None,
            "",
        ),
        ([EVICTED], 1, None, ""),
    ],
)
def test_a_workload_is_down_at_one_time_and_not_at_another(manifests, quiet, listed, words):
    assert quiet is None or not messages(quiet, *manifests)
    assert listed is None or words in "".join(messages(listed, *manifests))


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (
            'Container app exceeded its local ephemeral storage limit "1Gi". ',
            'of 1Gi; the limit of container "app" is 1Gi, from its own spec',
        ),
        (
            'Usage of EmptyDir volume "tmp" exceeds the limit "500Mi". ',
            'its emptyDir "tmp" grew past its sizeLimit of 500Mi',
        ),
        (kubelet.NODE_LOW, 'container "app" has no memory request'),
        (
            "Pod was rejected: The node had condition: [DiskPressure]. ",
            "short of ephemeral-storage",
        ),
        ("Something new", "the kubelet says: Something new"),
    ],
)
def test_an_eviction_names_the_value_that_caused_it(message, words):
    evicted = objects.pod("ns", "p", {"limits": {"ephemeral-storage": "1Gi"}})
    assert words in messages(1, made(evicted, kubelet.evicted(message)))[0]


def test_thousands_of_reasons_make_a_few_findings():
    pods = [pod(f"p{n}", WHOLE, kubelet.waiting(f"Reason{n}")) for n in range(2000)]
    (trouble,) = down(evaluate(snapshot(WHOLE, *pods)).of("ns").review().troubles)
    assert len(trouble.findings) == 5
