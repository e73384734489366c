"""Sizing a namespace's workloads from their usage, for `recommend` and `survey`."""

from collections.abc import Collection
from datetime import datetime

from resource_policy.api.quantity import Amounts
from resource_policy.cli.live import Connection, Contents
from resource_policy.core.policy.regime import Regime
from resource_policy.core.sizing.lineage import Lineage
from resource_policy.core.views.recommendation import Recommendation, recommended
from resource_policy.prometheus.access import Settings, access_from, seconds_in
from resource_policy.prometheus.client import Client
from resource_policy.prometheus.history import Historian


def historian_for(settings: Settings, connection: Connection, now: datetime) -> Historian:
    """It shares only the timeout with the connection to the cluster."""
    history = seconds_in(settings.history)
    return Historian(Client(access_from(settings), connection.timeout), now.timestamp(), history)


def measure(
    historian: Historian,
    contents: Contents,
    name: str,
    regime: Regime,
    nodes: Collection[Amounts] = (),
) -> Recommendation:
    held = contents.of(name)
    kills = {
        (pod_name, part.name): (part.limits.get("memory", 0), times[part.name])
        for pod_name, pod in held.pods.items()
        if (times := contents.kills.get(pod.uid))
        for part in pod.shape.containers
        if part.name in times
    }
    lineage = Lineage(held.families(), held.pods, held.workloads)
    return recommended(held, regime, historian.read(name, lineage, kills), nodes)
