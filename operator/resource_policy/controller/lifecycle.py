"""Starting, supervising and stopping the operator."""

import asyncio
import gc
import logging
import signal
import sys
from ssl import SSLContext
from typing import Any, cast

import kopf
from aiohttp import web

from resource_policy import __version__
from resource_policy.api import names
from resource_policy.controller.clock import SYSTEM, Clock
from resource_policy.controller.components import Address, Components, Options
from resource_policy.controller.telemetry.server import build_app
from resource_policy.controller.watch.handlers import build_registry, build_settings
from resource_policy.controller.watch.session import Session
from resource_policy.kube.client.credentials import Credentials
from resource_policy.kube.client.errors import ApiError, ClusterError
from resource_policy.kube.client.requests import Client, Request
from resource_policy.kube.client.transport import Transport
from resource_policy.kube.decode.kinds import POLICIES

log = logging.getLogger(__name__)
_WRITE_TIMEOUT = 15
_UNREACHABLE_AT_START = 10
_SILENCE_GRACE = 5


class Operator:
    def __init__(self, credentials: Credentials, options: Options, clock: Clock = SYSTEM) -> None:
        self._options, self._clock = options, clock
        self._client = Client(credentials, _WRITE_TIMEOUT, options.write_concurrency)
        self._parts = Components(self._client, options, clock)
        self._parts.gate.on_error = self._crash
        self._stop = asyncio.Event()
        self._runners: list[web.AppRunner] = []

    async def run(self) -> int:
        """Run until a signal (0) or a crash (1). Raises ClusterError if it can't start."""
        # What is loaded by now lives forever, so collections needn't walk it.
        gc.freeze()
        gc.set_threshold(100_000)  # The first listing makes many objects, and few cycles.
        gc.enable()
        # While a thread computes, the loop waits this long at each of a request's system calls.
        sys.setswitchinterval(0.002)
        self._catch_signals()
        parts, options = self._parts, self._options
        try:
            metrics = web.AppRunner(build_app(parts), access_log=None, shutdown_timeout=1)
            await self._listen(metrics, "metrics", "--metrics-address", options.metrics_address)
            if parts.registration and (address := options.webhook_address):
                gate, tls = parts.gate.runner(), parts.registration.tls
                await self._listen(gate, "the budget gate", "--webhook-address", address, tls)
            await self._check_access()
            if not self._stop.is_set():
                await self._operate()
        finally:
            await self._stop_listening()
        return 1 if self._parts.crashed else 0

    def _catch_signals(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._stop.set)

    async def _listen(
        self,
        runner: web.AppRunner,
        what: str,
        flag: str,
        address: Address,
        tls: SSLContext | None = None,
    ) -> None:
        host, port = address
        await runner.setup()
        self._runners.append(runner)
        try:
            await web.TCPSite(runner, host or None, port, ssl_context=tls).start()
        except OSError as error:
            cause = f"can't serve {what} on {host}:{port}: {error.strerror}"
            raise ClusterError(f"{cause}; choose another {flag}") from error

    async def _stop_listening(self) -> None:
        while self._runners:
            await self._runners.pop().cleanup()

    async def _check_access(self) -> None:
        """Fail at once on a mistake of the setup, but wait for a server that is struggling."""
        give_up = self._clock.steady() + _UNREACHABLE_AT_START
        probe = Request("GET", f"{POLICIES.path()}?limit=1")
        while not self._stop.is_set():
            try:
                await asyncio.to_thread(self._client.send, probe)
                await self._parts.self_checks.read_version()
                self._parts.state.own_namespace = await asyncio.to_thread(
                    self._client.own_namespace
                )
                return
            except ApiError as error:
                if error.status == 404:
                    raise ClusterError(
                        f"the CRD {names.PLURAL}.{names.GROUP} is not installed at"
                        f" {self._client.server}; run: kubectl apply -k manifests/"
                    ) from error
                if not error.transient or (error.status == 0 and self._clock.steady() > give_up):
                    raise
                if error.status:
                    self._parts.state.policies.failed(str(error))
                await self._clock.sleep(min(max(error.retry_after, 1), 10))

    async def _operate(self) -> None:
        parts, server, timeout = self._parts, self._client.server, self._options.watch_timeout
        log.info("starting", extra={"version": __version__, "server": server})
        parts.watching_since = self._clock.steady()
        transport = Transport(self._client, timeout + _SILENCE_GRACE, self._clock.sleep)
        session = Session(transport, server, parts.state.informers)
        loops = (parts.reviewer, parts.scheduling, parts.writer, parts.renewals, parts.self_checks)
        jobs = (
            *(loop.run() for loop in loops),
            parts.probe.run(),
            parts.devices.run(),
            self._guard(),
        )
        tasks = [asyncio.create_task(job) for job in jobs]
        ours, stop_kopf = asyncio.all_tasks(), asyncio.Event()
        kopf_tasks = await kopf.spawn_tasks(
            registry=build_registry(session, server, parts.state.informers, self._crash),
            settings=build_settings(timeout),
            clusterwide=True,
            # Kopf would look up the user's name, which a container's numeric user doesn't have.
            identity=cast(Any, names.OPERATOR),
            stop_flag=stop_kopf,
        )
        self._catch_signals()  # Kopf has just taken them over.
        watching = asyncio.create_task(kopf.run_tasks(kopf_tasks, ignored=ours))
        for task in (*tasks, *kopf_tasks):
            task.add_done_callback(self._on_task_end)
        await self._stop.wait()
        for task in tasks:
            task.cancel()
        await self._stop_listening()
        stop_kopf.set()
        await asyncio.wait([watching, *tasks], timeout=2)
        watching.cancel()
        await asyncio.gather(watching, *tasks, return_exceptions=True)
        await transport.close()
        log.info("stopped")

    async def _guard(self) -> None:
        while not self._parts.complete and not self._parts.ailment():
            await self._clock.sleep(0.1)
        if self._parts.complete:
            # A full collection over the first listing would stall the loop and free nothing.
            gc.freeze()
            gc.set_threshold(5000)
            self._parts.probe.on_ready()
            log.info("ready")
        while not (ailment := self._parts.ailment()):
            await self._clock.sleep(10)
        raise RuntimeError(ailment)

    def _on_task_end(self, task: asyncio.Task[None]) -> None:
        if not self._stop.is_set():
            error = None if task.cancelled() else task.exception()
            self._crash(error or RuntimeError(f"the task {task.get_name()} ended"))

    def _crash(self, error: BaseException) -> None:
        self._parts.crashed = f"an internal task died: {error!r}"
        log.critical("an internal task died; exiting", exc_info=error)
        self._stop.set()
