"""/metrics, /healthz and /readyz.

They are served from the event loop that does the work, so a loop that hangs fails its probes.
"""

import contextlib

from aiohttp import web

from resource_policy.controller.components import Components
from resource_policy.controller.metrics import Metrics

_EXPOSITION = "text/plain; version=0.0.4; charset=utf-8"


def build_app(parts: Components) -> web.Application:
    metrics = Metrics(parts)

    async def scrape(request: web.Request) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": _EXPOSITION})
        with contextlib.suppress(ConnectionError):  # A scraper may give up halfway.
            await response.prepare(request)
            for family in metrics.render() if request.method == "GET" else ():
                await response.write(family)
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
