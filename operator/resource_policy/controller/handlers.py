"""Kopf's handlers and settings.

Only `on.event` is used. Kopf's other handlers write annotations or finalizers to what they
watch, and these objects are not ours.
"""

from collections.abc import Callable, Iterable
from typing import Any, cast

import aiohttp
import kopf

from resource_policy.api import names
from resource_policy.controller.feed import Feed
from resource_policy.controller.session import Session
from resource_policy.kube.kinds import PAGE_SIZE


def build_registry(
    session: Session, server: str, feeds: Iterable[Feed[Any]], on_error: Callable[[Exception], None]
) -> kopf.OperatorRegistry:
    registry = kopf.OperatorRegistry()

    @kopf.on.login(registry=registry)
    async def log_in(**_: Any) -> kopf.AiohttpSession:
        return kopf.AiohttpSession(
            server=server, aiohttp_session=cast(aiohttp.ClientSession, session)
        )

    def watch(feed: Feed[Any]) -> None:
        group, _, version = feed.kind.api_version.rpartition("/")

        @kopf.on.event(group, version, feed.kind.plural, id=feed.kind.plural, registry=registry)
        async def on_change(**_: Any) -> None:
            try:
                feed.apply_changes()
            except Exception as error:  # Kopf would log it and go on, with the state now wrong.
                on_error(error)

    for feed in feeds:
        watch(feed)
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
