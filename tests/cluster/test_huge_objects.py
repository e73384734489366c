"""What one tenant can store doesn't freeze a status. Memory and pauses are in the benchmark."""

import json

from tests.lab import objects
from tests.lab.objects import container, container_limits, pod
from tests.lab.processes import eventually
from tests.records import owned_by

HUGE = 900_000


def test_status_keeps_moving_beside_huge_names_messages_and_templates(lab):
    api, namespace, operator = lab.api, lab.namespace(), lab.start()
    lab.policy(qos={"minimum": "Guaranteed"}, limits=container_limits(max={"cpu": 1}))
    lab.wait_until_ready()
    for letter in "ab":
        owner = objects.custom(namespace, "x" * HUGE + letter)
        owner["metadata"]["uid"] = letter
        api.create(owned_by(pod(namespace, letter), owner))
    refusal = 'pods "p" is forbidden: maximum cpu usage per Container is 1, but limit is 2'
    for number in range(3):
        owner = objects.custom(namespace, f"c{number}")
        api.create(objects.failed_create(owner, f"Error creating: {refusal}, {'y' * HUGE}"))
    many = [container({"limits": {"cpu": 2}}, f"c{number}") for number in range(5000)]
    api.create(objects.workload("Deployment", namespace, "wide", pod_spec={"containers": many}))
    api.create(pod(namespace, "small"))

    def counts():
        return [lab.status()[key] for key in ("violatingPods", "blockedWorkloads")]

    eventually(lambda: counts() == [3, 4], timeout=60)
    api.delete("pods", namespace, "small")
    eventually(lambda: counts() == [2, 4])
    applied = api.get("appliedresourcepolicies", namespace, "resource-policy")
    assert len(json.dumps([lab.status(), applied["status"]])) < 30_000
    assert len(operator.get("/metrics").data) < 30_000
    assert len({entry["name"] for entry in lab.status()["worstWorkloads"]}) == 6
