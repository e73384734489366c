"""/metrics, /healthz and /readyz.

They are served from the event loop that does the work, so a loop that hangs fails its probes.
"""

import asyncio
import contextlib

from aiohttp import web
from prometheus_client.exposition import choose_encoder, gzip_accepted

from resource_policy.controller.components import Components
from resource_policy.controller.telemetry.metrics import Metrics


def build_app(parts: Components) -> web.Application:
    metrics = Metrics(parts)

    async def scrape(request: web.Request) -> web.StreamResponse:
        encoder, content_type = choose_encoder(request.headers.get("Accept", ""))
        response = web.StreamResponse(headers={"Content-Type": content_type})
        if gzip_accepted(request.headers.get("Accept-Encoding", "")):
            response.enable_compression(web.ContentCoding.gzip)
        with contextlib.suppress(ConnectionError):  # A scraper may give up halfway.
            await response.prepare(request)
            chunks = metrics.render(encoder) if request.method == "GET" else iter(())
            # Encoding takes most of a second at full size, so it is done beside the loop.
            while chunk := await asyncio.to_thread(next, chunks, b""):
                await response.write(chunk)
        return response

    async def healthz(_: web.Request) -> web.Response:
        ailment = parts.ailment()
        return web.Response(status=500 if ailment else 200, text=f"{ailment or 'ok'}\n")

    async def readyz(_: web.Request) -> web.Response:
        if parts.ready:
            return web.Response(text="ok\n")
        waiting = ", ".join(parts.stale_kinds()) or "the first review"
        return web.Response(status=503, text=f"waiting for {waiting}\n")

    app = web.Application()
    app.add_routes(
        [web.get("/metrics", scrape), web.get("/healthz", healthz), web.get("/readyz", readyz)]
    )
    return app
