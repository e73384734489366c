"""Kopf's handlers and settings.

Only `on.event` is used. Kopf's other handlers write annotations or finalizers to what they
watch, and these objects are not ours.
"""

from collections.abc import Callable, Iterable
from typing import Any, cast

import aiohttp
import kopf

from resource_policy.api import names
from resource_policy.controller.watch.informer import Informer
from resource_policy.controller.watch.session import Session
from resource_policy.kube.decode.kinds import PAGE_SIZE


def build_registry(
    session: Session,
    server: str,
    informers: Iterable[Informer[Any]],
    on_error: Callable[[Exception], None],
) -> kopf.OperatorRegistry:
    """The session has decoded a batch of events by the time that its kind's handler runs.

    The handler applies the batch, and `Components` says who then hears of each change.
    """
    registry = kopf.OperatorRegistry()
    by_plural = {informer.kind.plural: informer for informer in informers}

    def apply_changes(plural: str) -> None:
        try:
            by_plural[plural].apply_changes()
        except Exception as error:  # Kopf would log it and go on, with the state now wrong.
            on_error(error)

    @kopf.on.login(registry=registry)
    async def log_in(**_: Any) -> kopf.AiohttpSession:
        return kopf.AiohttpSession(
            server=server, aiohttp_session=cast(aiohttp.ClientSession, session)
        )

    @kopf.on.event(names.GROUP, names.VERSION, names.PLURAL, registry=registry)
    async def on_policies(**_: Any) -> None:
        """Selects namespaces anew, which leads to LimitRanges, flags and status."""
        apply_changes(names.PLURAL)

    @kopf.on.event("v1", "pods", registry=registry)
    async def on_pods(**_: Any) -> None:
        """Flags pods, counts pending ones and OOM kills, and has their namespaces reviewed."""
        apply_changes("pods")

    @kopf.on.event("v1", "namespaces", registry=registry)
    @kopf.on.event("v1", "limitranges", registry=registry)
    @kopf.on.event("v1", "resourcequotas", registry=registry)
    @kopf.on.event(names.GROUP, names.VERSION, names.APPLIED_PLURAL, registry=registry)
    async def on_namespaces_and_their_objects(resource: kopf.Resource, **_: Any) -> None:
        """Creates or repairs what a policy keeps in a namespace."""
        apply_changes(resource.plural)

    @kopf.on.event("v1", "nodes", registry=registry)
    async def on_nodes(**_: Any) -> None:
        """Renews the verdicts on pending pods."""
        apply_changes("nodes")

    @kopf.on.event("apps/v1", "deployments", registry=registry)
    @kopf.on.event("apps/v1", "replicasets", registry=registry)
    @kopf.on.event("apps/v1", "statefulsets", registry=registry)
    @kopf.on.event("apps/v1", "daemonsets", registry=registry)
    @kopf.on.event("v1", "replicationcontrollers", registry=registry)
    @kopf.on.event("batch/v1", "jobs", registry=registry)
    @kopf.on.event("batch/v1", "cronjobs", registry=registry)
    @kopf.on.event("v1", "events", registry=registry)
    async def on_workloads(resource: kopf.Resource, **_: Any) -> None:
        """Predicts the fate of their next pods. Of Events, only FailedCreate is watched."""
        apply_changes(resource.plural)

    return registry


class _NoDiffBase(kopf.DiffBaseStorage):
    """Event handlers use no diffs, so kopf needn't copy each object to compute one."""

    def build(self, **_: Any) -> Any:
        return None

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        return None


def build_settings(watch_timeout: int) -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.peering.standalone = True
    settings.scanning.disabled = True
    settings.posting.enabled = False
    # With the default name, kopf strips the finalizers of other kopf operators.
    settings.persistence.finalizer = f"{names.GROUP}/never-set"
    settings.persistence.diffbase_storage = _NoDiffBase()
    settings.watching.chunk_size = PAGE_SIZE
    settings.watching.server_timeout = watch_timeout
    # The transport has the timeouts and the retries; kopf's would cut its back-off short.
    settings.watching.inactivity_timeout = 24 * 3600
    settings.networking.error_backoffs = ()
    return settings
