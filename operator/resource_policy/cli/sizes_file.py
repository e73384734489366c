"""The sizes in an earlier `recommend -o json`."""

from msgspec import MsgspecError, Struct, json

from resource_policy.api.quantity import Amounts, QuantityError, parse_amounts
from resource_policy.core.model.shape import CPU_AND_MEMORY, Container
from resource_policy.core.sizing.applying import Sized
from resource_policy.files.errors import InputError
from resource_policy.files.sources import read_source

Sizes = dict[str, dict[str, Sized] | None]
"""By a workload's title, and then by container. None for one that has several shapes."""
_Quantities = dict[str, str | int | float]


class _Sides(Struct):
    requests: _Quantities = {}
    limits: _Quantities = {}


class _Before(Struct):
    resources: dict[str, _Sides]
    written: dict[str, _Sides] = {}


class _Workload(Struct):
    kind: str
    namespace: str
    name: str
    resources: dict[str, _Sides]
    before: _Before
    usage: dict[str, object]
    changed: bool = True
    shapes: list[object] = []


class _Report(Struct):
    workloads: list[_Workload]


def read_sizes(file: str) -> Sizes:
    """Just those that differ from what was there."""
    try:
        report = json.decode(read_source(file).text, type=_Report)
        return {
            f"{w.namespace}/{w.kind}/{w.name}": None if w.shapes else _containers(w)
            for w in report.workloads
            if w.changed
        }
    except (MsgspecError, QuantityError, RecursionError) as error:
        cause = f"not the output of `resource-policy recommend -o json`: {error}"
        raise InputError(cause, file) from None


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
