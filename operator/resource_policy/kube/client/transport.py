"""GET requests for lists and watches, retried with back-off for as long as it takes."""

import asyncio
import contextlib
import random
from collections.abc import Awaitable, Callable, Container

import aiohttp
from isal import isal_zlib

from resource_policy.kube.client.errors import ApiError, ClusterError
from resource_policy.kube.client.requests import Client

BROKEN = (aiohttp.ClientError, OSError)
"""What a connection that fails or times out raises."""
_MAX_BACKOFF = 10.0
_BUFFER = 2**16
"""In a relist every kind has a page waiting, each with a buffer of twice this."""


def describe(error: BaseException) -> str:
    if isinstance(error, aiohttp.ClientPayloadError):
        return "the connection was cut"
    return "no answer in time" if isinstance(error, TimeoutError) else str(error) or repr(error)


class Transport:
    def __init__(
        self, client: Client, silence: float, sleep: Callable[[float], Awaitable[None]]
    ) -> None:
        aiohttp.set_zlib_backend(isal_zlib)
        self._client, self._sleep = client, sleep
        self._timeout = aiohttp.ClientTimeout(connect=min(silence, 10), sock_read=silence)
        self._ssl = client.ssl_context()
        # Connections are reused for the pages of a list, but not for long: when one hangs, the
        # idle ones beside it usually do too, and each would cost a timeout.
        connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=1)
        self._session = aiohttp.ClientSession(connector=connector, read_bufsize=_BUFFER)

    async def close(self) -> None:
        await self._session.close()

    async def get(
        self, url: str, on_failure: Callable[[str], None], final: Container[int] = ()
    ) -> aiohttp.ClientResponse:
        """Return a successful response, or raise ApiError for a status in `final`."""
        backoff = 0.25
        while True:
            try:
                return await self._attempt(url)
            except ApiError as error:
                if error.status in final:
                    raise
                on_failure(str(error))
                if error.status == 401:
                    await self._log_in_again()
                await self._sleep(max(error.retry_after, backoff * random.uniform(0.5, 1)))
                backoff = min(2 * backoff, _MAX_BACKOFF)

    async def _attempt(self, url: str) -> aiohttp.ClientResponse:
        headers = await asyncio.to_thread(self._client.header_pairs)
        configuration = self._client.configuration
        try:
            response = await self._session.get(
                url,
                # With ISA-L, inflating a page costs less than receiving it whole, in small chunks.
                headers=[*headers, ("Accept-Encoding", "gzip")],
                timeout=self._timeout,
                ssl=self._ssl,
                server_hostname=configuration.tls_server_name or None,
                proxy=self._client.proxy,
            )
            if response.status == 200:
                return response
            async with response:
                body = await response.read()
        except BROKEN as error:
            raise ApiError(0, describe(error)) from error
        raise ApiError.from_response(response.status, body, response.headers)

    async def _log_in_again(self) -> None:
        # The files may be halfway through a rotation; the next 401 tries again.
        with contextlib.suppress(ClusterError, OSError):
            await asyncio.to_thread(self._client.reload)
            self._ssl = self._client.ssl_context()
