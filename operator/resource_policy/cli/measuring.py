"""Sizing a namespace's workloads from their usage, for `recommend` and `survey`."""

from collections.abc import Collection
from datetime import datetime

from resource_policy.api.quantity import Amounts
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.reports.recommendation import Recommendation, recommended
from resource_policy.core.sizing.owners import PodOwners
from resource_policy.kube.load.cluster import Connection, Contents
from resource_policy.prometheus.access import Settings, access_from, seconds_in
from resource_policy.prometheus.client import Client
from resource_policy.prometheus.history import UsageReader


def usage_reader(settings: Settings, connection: Connection, now: datetime) -> UsageReader:
    """It shares only the timeout with the connection to the cluster."""
    history = seconds_in(settings.history)
    return UsageReader(Client(access_from(settings), connection.timeout), now.timestamp(), history)


def measure(
    reader: UsageReader,
    contents: Contents,
    name: str,
    rules: NamespaceRules,
    nodes: Collection[Amounts] = (),
) -> Recommendation:
    held = contents.of(name)
    kills = {
        (pod_name, part.name): (part.limits.get("memory", 0), times[part.name])
        for pod_name, pod in held.pods.items()
        if (times := contents.kills.get(pod.uid))
        for part in pod.resources.containers
        if part.name in times
    }
    pod_owners = PodOwners(held.trees(), held.pods, held.workloads)
    return recommended(held, rules, reader.read(name, pod_owners, kills), nodes)
