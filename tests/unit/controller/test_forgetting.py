"""What is gone from the cluster leaves nothing in the operator, or churn would make it grow."""

import asyncio

from resource_policy.controller.components import Components, Options
from tests.lab import objects
from tests.records import send


def mentions(parts, name):
    holders = (
        parts.state,
        parts.state.backlog,
        parts.namespaces,
        parts.reviewer,
        parts.scheduling,
        *parts.reconcilers,
    )
    return [
        key
        for holder in holders
        for key, value in vars(holder).items()
        if isinstance(value, dict | set) and name in value
    ]


def test_a_namespace_that_goes_while_its_troubles_wait_to_be_written_is_forgotten():
    async def scenario():
        parts = Components(None, Options(("", 0), 1, 1, 60))
        state, reviewing = parts.state, asyncio.create_task(parts.reviewer.run())

        async def reviewed():
            while state.backlog.changed.is_set() or not parts.reviewer.complete:
                assert not reviewing.done(), reviewing.exception()
                await asyncio.sleep(0.01)

        for informer in state.informers:
            informer.begin_listing()
            list(informer.finishing())
        home, pod = objects.namespace("ns"), objects.pod("ns", "p")
        send(state.policies, "ADDED", objects.policy("p", {}, qos={"minimum": "Guaranteed"}))
        send(state.namespaces, "ADDED", home)
        await reviewed()
        applied = parts.applied.plan("ns").body
        send(state.applied, "ADDED", applied, namespace="ns")
        send(state.pods, "ADDED", pod)
        await reviewed()
        assert {"reviewed", "_due"} <= set(mentions(parts, "ns"))
        for informer, gone in ((state.namespaces, home), (state.pods, pod)):
            send(informer, "DELETED", gone)
        send(state.applied, "DELETED", applied, namespace="ns")
        await reviewed()
        assert mentions(parts, "ns") == []

    asyncio.run(scenario())
