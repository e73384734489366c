"""Policies that are legal but harmful. Each rule has a stable ID."""

from collections.abc import Iterator
from datetime import datetime

from resource_policy.api.limits import ASCENDING, Limit, LimitRangeItem
from resource_policy.api.model import Path, format_path
from resource_policy.api.policy import Qos
from resource_policy.api.quantity import format_quantity
from resource_policy.api.resource_names import HUGEPAGES
from resource_policy.core.apiserver.admission import Outcome, admit
from resource_policy.core.apiserver.qos import is_below, qos_class
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Range
from resource_policy.core.model.records import Policy
from resource_policy.core.model.shape import Container, Shape
from resource_policy.core.policy.minimum import gaps

_Warning = tuple[str, Path, str]
"""The rule, the field and the words."""
_BARE_POD = Shape((Container("bare"),))
_BYTES = ("memory", "storage", "ephemeral-storage")


def policy_warnings(policy: Policy, now: datetime) -> list[Finding]:
    if policy.spec is None:
        return []
    found: list[_Warning] = []
    # Without a name, the refusals don't speak of a LimitRange that the author never wrote.
    (bare,) = admit(_BARE_POD, (Range("", policy.limits),))
    for index, (item, limit) in enumerate(zip(policy.spec.limits, policy.limits, strict=True)):
        path = ("spec", "limits", index)
        found += _millibytes(item, path)
        if item.type == "Container":
            found += _max_as_default(item, limit, path)
            found += _defaults_refused(bare, path)
            if policy.spec.qos and limit.default_request.keys() & {"cpu", "memory"}:
                found += _defaults_below_minimum(bare.stored, policy.spec.qos, path)
    if policy.spec.qos:
        found += _expired(policy.spec.qos, now)
    return [
        Finding(rule, "warning", format_path(path), text, policy=policy.name, path=path)
        for rule, path, text in sorted(found, key=lambda w: (w[0], format_path(w[1]), w[2]))
    ]


def _max_as_default(item: LimitRangeItem, limit: Limit, path: Path) -> Iterator[_Warning]:
    for name in item.max.keys() - item.default.keys() - item.default_request.keys():
        if limit.max[name]:
            yield (
                "max-becomes-request",
                (*path, "max", name),
                f"every container that sets no {name} will request"
                f" {format_quantity(name, limit.max[name])} {name}, because Kubernetes copies max"
                f" to the defaults; set default.{name} or defaultRequest.{name}",
            )


def _defaults_refused(bare: Outcome, path: Path) -> Iterator[_Warning]:
    rules = {
        "above-ratio": "defaults-break-ratio",
        "above-max": "defaults-break-pod-max",
        "below-min": "defaults-break-pod-min",
    }
    for refusal in bare.refusals:
        resource = refusal.resource or ""
        if resource not in bare.stored.containers[0].requests:
            continue  # With no default at all, the bound simply makes users set the resource.
        yield (
            rules.get(refusal.rule, "defaults-invalid"),
            (*path, "default", resource),
            f"a pod that relies on the defaults will be refused: {refusal.fault};"
            " change the defaults or the bound",
        )


def _defaults_below_minimum(stored: Shape, qos: Qos, path: Path) -> Iterator[_Warning]:
    if is_below(found := qos_class(stored), qos.minimum):
        fields = ", ".join(field for _, field, _ in gaps(stored, qos.minimum))
        yield (
            "defaults-below-qos-minimum",
            (*path, "default"),
            f"the policy's own defaults make a pod {found}, which violates its minimum"
            f" {qos.minimum} (at {fields}); give cpu and memory each a default above 0,"
            " and no different defaultRequest",
        )


def _millibytes(item: LimitRangeItem, path: Path) -> Iterator[_Warning]:
    written = item.model_dump(by_alias=True)
    for field in ASCENDING:
        for name, value in written[field].items():
            text = str(value).strip()
            if (name in _BYTES or name.startswith(HUGEPAGES)) and text.endswith("m"):
                yield (
                    "memory-in-millibytes",
                    (*path, field, name),
                    f"{text} means thousandths of a byte; for mebibytes, write {text[:-1]}Mi",
                )


def _expired(qos: Qos, now: datetime) -> Iterator[_Warning]:
    for index, exemption in enumerate(qos.exemptions):
        if exemption.expires and exemption.expired(now):
            yield (
                "exemption-expired",
                ("spec", "qos", "exemptions", index, "expires"),
                f'the exemption "{exemption.reason:.100}" expired at'
                f" {exemption.expires.isoformat()} and exempts nothing; remove or extend it",
            )
