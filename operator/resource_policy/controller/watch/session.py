"""The list adapter: the HTTP session that kopf lists and watches through.

Kopf spends about 1 ms on each listed object, never says that a listing has finished, misses
deletions that happen while it is disconnected, and exits on some API errors. So kopf keeps
driving the requests (paging, resuming, relisting), while this session reads the answers:

- A list page goes into the kind's informer, and kopf gets the paging metadata with no items.
- Watch events that change no record reach kopf as one bookmark, which only moves its position.
- Events that do change records reach it as one small event, which runs the kind's handler.

This relies on these behaviours of kopf, each pinned by a test in test_kopf_contract.py:

1. All requests go through `request()` of the session that the login handler returns.
2. It finds kinds through `/api` and `/apis`, once. The session answers from the informers, so a
   kind whose CRD comes later is listed until it is there.
3. It reads a list with `json()`, asks for `chunk_size` items, and follows `continue`.
4. On `ClientPayloadError` it starts the listing over.
5. It watches from the list's `resourceVersion`, and reads with `content.iter_chunked()`.
6. An event with only a name, a UID and a version runs the `on.event` handler.
7. A bookmark moves its position and runs no handler.
8. When a watch ends it resumes from its position, without listing.
9. On an `ERROR` event with code 410 it lists again.
10. With only `on.event` handlers it never writes, and needs no diff base.
11. Given an identity, it doesn't look up the user's name.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from functools import partial
from typing import Any, Self
from urllib.parse import urlencode

import aiohttp
from msgspec import MsgspecError, Raw, json, to_builtins
from yarl import URL

from resource_policy.controller.pacing import Pacer
from resource_policy.controller.watch.informer import Informer
from resource_policy.kube.client.errors import ApiError
from resource_policy.kube.client.transport import BROKEN, Transport, describe
from resource_policy.kube.decode import wire
from resource_policy.kube.decode.kinds import PAGE_SIZE, Entry

_decode_event = json.Decoder(wire.WatchEvent).decode
_decode_page = json.Decoder(wire.Page[Raw]).decode
_RELIST = b'{"type":"ERROR","object":{"code":410}}\n'
_PAUSE = 1.0
"""Keeps a server that fails at once from causing a tight loop."""
_BACKLOG = 2**16
_BATCH = _BACKLOG * 3 // 4
_SHORTEST_WAIT = 0.01
_STEP = 5
"""Records stored between looks at the clock. A policy's change is tried on every namespace."""
_TURN = 0.25
"""How long the reading of one page may keep other kinds' pages waiting."""
_PAGE_BYTES = 12 * 2**20
_BULKY_EVENT = 2**16
_Page = tuple[wire.PageMetadata, list[Entry[Any]]]


class Answer:
    """The part of aiohttp's response that kopf uses."""

    status = 200

    def __init__(self, document: Any = None, stream: AsyncIterator[bytes] | None = None) -> None:
        self._document, self._stream = document, stream
        self.content = self

    async def json(self) -> Any:
        return self._document

    def iter_chunked(self, _size: int) -> AsyncIterator[bytes] | None:
        return self._stream

    def close(self) -> None:
        """The stream owns the connection, and closes it when it ends or is cancelled."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()


class Session:
    """The part of aiohttp's session that kopf uses."""

    closed = False

    def __init__(
        self, transport: Transport, server: str, informers: Iterable[Informer[Any]]
    ) -> None:
        self.headers: dict[str, str] = {}
        self._transport = transport
        self._reading = asyncio.Lock()
        self._limits: dict[Informer[Any], int] = {}
        self._root = URL(server).path.rstrip("/")
        self._informers = {
            URL(server + informer.kind.path()).path: informer for informer in informers
        }

    async def close(self) -> None:
        self.closed = True

    async def request(self, method: str, url: str, **_: object) -> Answer:
        if method.upper() != "GET":
            raise RuntimeError(f"kopf must only read, but asked to {method} {url}")
        parsed = URL(url)
        informer = self._informers.get(parsed.path)
        if informer is None:
            return Answer(self._discovery(parsed.path.removeprefix(self._root)))
        if informer.kind.query:
            url += f"&{urlencode(informer.kind.query)}"
        if "watch" in parsed.query:
            return Answer(stream=self._watch(informer, url))
        if "continue" not in parsed.query:
            informer.begin_listing()
        return Answer(await self._page(informer, url))

    def _discovery(self, path: str) -> dict[str, Any]:
        kinds = [informer.kind for informer in self._informers.values()]
        if path == "/api":
            return {"versions": ["v1"]}
        if path == "/apis":
            served = sorted({k.api_version.partition("/") for k in kinds if "/" in k.api_version})
            groups = [
                {"name": group, "versions": [{"version": v}], "preferredVersion": {"version": v}}
                for group, _, v in served
            ]
            return {"groups": groups}
        # Only a watch over all namespaces is asked for, whose path is the same for either scope.
        common = {"singularName": "", "namespaced": False, "verbs": ["list", "watch", "patch"]}
        here = (kind for kind in kinds if kind.path() == f"{path}/{kind.plural}")
        return {"resources": [common | {"name": k.plural, "kind": k.name} for k in here]}

    async def _page(self, informer: Informer[Any], url: str) -> dict[str, Any]:
        pacer = Pacer(informer.clock)
        try:
            position, entries = await self._fitting_page(informer, URL(url))
        except (*BROKEN, ApiError, MsgspecError) as error:
            informer.failed(f"listing cut short: {describe(error)}")
            await informer.clock.sleep(_PAUSE)
            # On this error kopf starts the listing over, where a 410 would make it exit.
            raise aiohttp.ClientPayloadError from error
        informer.stage(entries)
        if not position.continue_token:
            for _ in informer.finishing(_STEP):
                await pacer.breathe()
        informer.heard()
        return {"metadata": to_builtins(position), "items": []}

    async def _fitting_page(self, informer: Informer[Any], url: URL) -> _Page:
        """Ask for fewer objects while they are huge, as a page is held whole."""
        most = int(url.query.get("limit", PAGE_SIZE))
        while True:
            limit = self._limits.get(informer, most)
            address = str(url.update_query(limit=limit))
            async with await self._transport.get(
                address, informer.failed, final=(410,)
            ) as response:
                page, size = await self._read(response, informer, limit > 1)
            if page is None:
                self._limits[informer] = max(1, limit // 8)
                continue
            if size < _PAGE_BYTES // 4:
                self._limits[informer] = min(most, 2 * limit)
            return page

    async def _read(
        self, response: aiohttp.ClientResponse, informer: Informer[Any], may_shrink: bool
    ) -> tuple[_Page | None, int]:
        """One page at a time and in place: all kinds' pages at once would set the peak.

        A page that stalls gives up its turn, and is read on beside the others.
        """

        async def whole() -> tuple[_Page | None, int]:
            body = bytearray()
            async for chunk in response.content.iter_any():
                body += chunk
                if may_shrink and len(body) > _PAGE_BYTES:
                    response.close()
                    return None, len(body)
            # Policies to validate, or a pod of thousands of containers, would hold up the loop.
            return await asyncio.to_thread(informer.kind.decode_page, body), len(body)

        async with self._reading:
            reading = asyncio.create_task(whole())
            try:
                await asyncio.wait([reading], timeout=_TURN)
            except asyncio.CancelledError:
                reading.cancel()
                raise
        return await reading

    async def _watch(self, informer: Informer[Any], url: str) -> AsyncIterator[bytes]:
        clock = informer.clock
        started = clock.steady()
        try:
            # A 404 is a deleted CRD, and a 504 a version from before a restore of etcd.
            response = await self._transport.get(url, informer.failed, final=(404, 410, 504))
            async with response:
                await self._refuse_the_future(informer, URL(url))
                informer.heard()
                async for lines in _lines(response, partial(_gathering, informer)):
                    event, error = await _digest(informer, lines)
                    if event:
                        yield event
                    if error:
                        raise error
                    informer.heard()
        except ApiError as error:
            informer.failed(f"must list again: {error}")
            await clock.sleep(max(0, started + _PAUSE - clock.steady()))
            yield _RELIST
        except (*BROKEN, MsgspecError) as error:
            informer.failed(describe(error))
        await clock.sleep(max(0, started + _PAUSE - clock.steady()))

    async def _refuse_the_future(self, informer: Informer[Any], watch: URL) -> None:
        """After a restore of etcd, a watch from a version that it no longer has is just silent."""
        address = str(watch.with_query(limit=1))
        async with await self._transport.get(address, informer.failed, final=(404,)) as response:
            newest = _decode_page(await response.read()).metadata.resource_version
        position = watch.query.get("resourceVersion", "")
        if newest.isdecimal() and position.isdecimal() and int(newest) < int(position):
            raise ApiError(410, f"the server went back from version {position} to {newest}")


def _gathering(informer: Informer[Any]) -> float:
    """How long events may wait to share the cost of a batch. The budget gate needs pods soon."""
    return 0.1 if informer.kind.plural == "pods" and not informer.unmerged else 0.02


async def _lines(
    response: aiohttp.ClientResponse, gathering: Callable[[], float]
) -> AsyncIterator[list[bytes]]:
    """Whole lines, in the batches in which they arrive. The first after a silence doesn't wait."""
    rest, wait, received = b"", gathering(), 0
    async for chunk in response.content.iter_any():
        received += len(chunk)
        *lines, rest = (rest + chunk).split(b"\n")
        if not lines:
            continue
        yield lines
        if len(chunk) > _BACKLOG:
            await asyncio.sleep(0)  # Reading a backlog never suspends, and would starve the rest.
        else:
            wait, received = next_wait(wait, received, gathering()), 0
            await _deaf(response, wait)


def next_wait(last: float, received: int, longest: float) -> float:
    """How long a batch takes to gather. Any longer, and a full socket would hold up a flood."""
    return max(_SHORTEST_WAIT, min(longest, 2 * last, last * _BATCH / received))


async def _deaf(response: aiohttp.ClientResponse, seconds: float) -> None:
    """Waking up for an event costs more than decoding it, so meanwhile they stay unread."""
    transport = response.connection and response.connection.transport
    if transport:
        transport.pause_reading()
    await asyncio.sleep(seconds)
    if transport and not transport.is_closing():
        transport.resume_reading()


async def _digest(informer: Informer[Any], lines: list[bytes]) -> tuple[bytes, ApiError | None]:
    """Feed a batch of events, and return the one event that stands for them."""
    position, changed, error = "", False, None
    for line in filter(None, lines):
        try:
            event = _decode_event(line)
        except (MsgspecError, UnicodeError) as cause:
            error = ApiError(0, f"unreadable event: {cause}")
            break
        if event.type == "ERROR":
            error = ApiError.from_response(410, bytes(event.object), {})
            break
        bulky = len(line) > _BULKY_EVENT
        entry = await asyncio.to_thread(informer.kind.decode, event.object) if bulky else None
        version, news = informer.receive(event.type, event.object, entry)
        position, changed = version or position, changed or news
    if not position:
        return b"", error
    # Kopf keeps a worker and a memory for each UID. One UID a kind keeps both from growing.
    metadata = {
        "uid": informer.kind.plural,
        "name": informer.kind.plural,
        "resourceVersion": position,
    }
    summary = {"type": "MODIFIED" if changed else "BOOKMARK", "object": {"metadata": metadata}}
    return json.encode(summary) + b"\n", error
