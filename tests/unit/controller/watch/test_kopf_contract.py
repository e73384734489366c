"""The behaviours of kopf that the list adapter relies on, numbered as in session.py.

Real kopf runs once against a scripted session. This tests kopf, so no cluster is involved.
"""

import asyncio
import getpass
import json
from types import SimpleNamespace

import aiohttp
import kopf
import pytest
from yarl import URL

from resource_policy.controller.watch.handlers import build_registry, build_settings
from resource_policy.controller.watch.session import Answer, Session
from resource_policy.controller.watch.state import State

SERVER = "https://127.0.0.1:1/prefix"


def event(kind, version):
    metadata = {"uid": "pods", "name": "pods", "resourceVersion": version}
    return json.dumps({"type": kind, "object": {"metadata": metadata}}).encode() + b"\n"


def page(**metadata):
    return Answer({"metadata": metadata, "items": []})


def stream(*chunks, until=None):
    async def chunked():
        for chunk in chunks:
            yield chunk
        if until:
            await until.wait()

    return Answer(stream=chunked())


class Scripted(Session):
    """Answers for pods in a fixed order, and leaves the other kinds waiting."""

    def __init__(self, informers):
        super().__init__(None, SERVER, informers)
        self.requests, self.pods, self.runs = [], [], []
        self.finished, self.handled = asyncio.Event(), asyncio.Event()
        self.script = [
            page(**{"continue": "next"}),
            None,
            page(resourceVersion="10"),
            stream(event("BOOKMARK", "11")),
            stream(event("MODIFIED", "12"), until=self.handled),
            stream(b'{"type":"ERROR","object":{"code":410}}\n'),
        ]

    def apply_changes(self):
        self.runs.append(len(self.pods))
        self.handled.set()

    async def request(self, method, url, **_):
        parsed = URL(url)
        self.requests.append((method.upper(), parsed.path.removeprefix("/prefix")))
        if parsed.path not in self._informers:
            return await super().request(method, url)
        if parsed.name == "pods":
            self.pods.append(dict(parsed.query))
            if self.script:
                if answer := self.script.pop(0):
                    return answer
                raise aiohttp.ClientPayloadError
            self.finished.set()
        return await asyncio.Future()


async def run_kopf():
    informers = State(1).informers
    session, stop = Scripted(informers), asyncio.Event()
    session.paths = {informer.kind.path() for informer in informers}
    pods = SimpleNamespace(kind=SimpleNamespace(plural="pods"), apply_changes=session.apply_changes)
    running = asyncio.create_task(
        kopf.operator(
            registry=build_registry(session, SERVER, [pods], session.runs.append),
            settings=build_settings(20),
            clusterwide=True,
            identity="test",
            stop_flag=stop,
        )
    )
    finished = asyncio.create_task(session.finished.wait())
    await asyncio.wait([running, finished], timeout=20, return_when=asyncio.FIRST_COMPLETED)
    stop.set()
    await asyncio.wait([running], timeout=10)
    return session


@pytest.fixture(scope="module")
def seen():
    with pytest.MonkeyPatch.context() as patch:
        lookups = []
        patch.setattr(getpass, "getuser", lambda: lookups.append(1) or "someone")
        session = asyncio.run(run_kopf())
    session.lookups = lookups
    return session


def test_1_requests_go_through_the_login_handlers_session(seen):
    assert seen.requests


def test_2_it_watches_every_kind_that_our_discovery_names(seen):
    paths = [path for _, path in seen.requests]
    assert seen.paths <= set(paths) and paths.count("/apis") == 1


def test_3_it_pages_by_chunk_size_and_continue(seen):
    assert seen.pods[:2] == [{"limit": "500"}, {"limit": "500", "continue": "next"}]


def test_4_a_payload_error_starts_the_listing_over(seen):
    assert seen.pods[2] == {"limit": "500"}


def test_5_it_watches_from_the_lists_version(seen):
    assert (seen.pods[3]["watch"], seen.pods[3]["resourceVersion"]) == ("true", "10")


def test_6_a_bare_event_runs_the_handler(seen):
    assert 5 in seen.runs


def test_7_a_bookmark_moves_the_position_and_runs_no_handler(seen):
    assert (seen.pods[4]["resourceVersion"], len(seen.runs)) == ("11", 1)


def test_8_an_ended_watch_resumes_without_a_listing(seen):
    assert (seen.pods[5]["watch"], seen.pods[5]["resourceVersion"]) == ("true", "12")


def test_9_a_410_event_leads_to_a_listing(seen):
    assert seen.pods[6] == {"limit": "500"}


def test_10_it_never_writes(seen):
    assert {method for method, _ in seen.requests} == {"GET"}


def test_11_given_an_identity_it_does_not_look_up_the_user(seen):
    assert seen.lookups == []
