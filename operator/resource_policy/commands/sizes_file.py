"""The sizes in an earlier `recommend -o json`."""

from msgspec import MsgspecError, Struct, json

from resource_policy.api.quantity import Amounts, QuantityError, parse_amounts
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.resources import CPU_AND_MEMORY, Container
from resource_policy.core.sizing.applying import Sized
from resource_policy.core.sizing.usage import OOM_KILLED
from resource_policy.files.errors import InputError
from resource_policy.files.text import read_source


class Measured(Struct, frozen=True):
    """One workload."""

    containers: dict[str, Sized] | None
    """Those that change. None if it has several shapes."""
    held: list[str]
    """Why something stays as it is, such as the memory of a container that was OOM-killed."""


Sizes = dict[str, Measured]
"""By a workload's title."""
_Quantities = dict[str, str | int | float]


class _Sides(Struct):
    requests: _Quantities = {}
    limits: _Quantities = {}


class _Before(Struct):
    resources: dict[str, _Sides]
    written: dict[str, _Sides] = {}


class _Usage(Struct):
    starved: str | None = None


class _Finding(Struct):
    rule: str
    message: str
    container: str | None = None
    resource: str | None = None


class _Workload(Struct):
    kind: str
    namespace: str
    name: str
    resources: dict[str, _Sides]
    before: _Before
    usage: dict[str, _Usage]
    changed: bool = True
    shapes: list[object] = []
    findings: list[_Finding] = []


class _Report(Struct):
    workloads: list[_Workload]


def read_sizes(file: str) -> Sizes:
    """Just those for which there is something to do."""
    try:
        report = json.decode(read_source(file).text, type=_Report)
        return {
            f"{w.namespace}/{w.kind}/{w.name}": Measured(
                None if w.shapes else _containers(w), starving
            )
            for w in report.workloads
            if (starving := _starving(w)) or w.changed
        }
    except (MsgspecError, QuantityError, RecursionError) as error:
        cause = f"not the output of `resource-policy recommend -o json`: {error}"
        raise InputError(cause, file) from None


def _starving(workload: _Workload) -> list[str]:
    killed = {name for name, usage in workload.usage.items() if usage.starved == OOM_KILLED}
    kept = (f for f in workload.findings if (f.rule, f.resource) == (Check.SIZE_KEPT, "memory"))
    return [f"it was OOM-killed, and {f.message}" for f in kept if f.container in killed]


def _containers(workload: _Workload) -> dict[str, Sized]:
    found, before = {}, workload.before
    for name, sides in workload.resources.items():
        old, new = _container(name, before.resources.get(name, _Sides())), _container(name, sides)
        if old != new:
            found[name] = Sized(old, new, _container(name, before.written.get(name, _Sides())))
    return found


def _container(name: str, sides: _Sides) -> Container:
    requests, limits = (
        Amounts({n: amount for n, amount in parse_amounts(side).items() if n in CPU_AND_MEMORY})
        for side in (sides.requests, sides.limits)
    )
    return Container(name, requests=requests, limits=limits)
