"""Policies that are legal but harmful. Each rule has a stable ID."""

from collections.abc import Iterator
from datetime import datetime

from resource_policy.api import names
from resource_policy.api.limits import ASCENDING, Limit, LimitRangeItem
from resource_policy.api.policy import Qos
from resource_policy.api.quantity import format_quantity
from resource_policy.api.resource_names import HUGEPAGES
from resource_policy.core.admission import Outcome, admit
from resource_policy.core.defaulting import Range
from resource_policy.core.findings import Finding
from resource_policy.core.qos import gaps, is_below, qos_class
from resource_policy.core.records import Policy
from resource_policy.core.shape import Container, Shape

_Warning = tuple[str, str, str]
"""The rule, the field and the words."""
_BARE_POD = Shape((Container("bare"),))
_BYTES = ("memory", "storage", "ephemeral-storage")


def policy_warnings(policy: Policy, now: datetime) -> list[Finding]:
    if policy.spec is None:
        return []
    found: list[_Warning] = []
    (bare,) = admit(_BARE_POD, (Range(names.LIMIT_RANGE, policy.limits),))
    for index, (item, limit) in enumerate(zip(policy.spec.limits, policy.limits, strict=True)):
        path = f"spec.limits[{index}]"
        found += _millibytes(item, path)
        if item.type == "Container":
            found += _max_as_default(item, limit, path)
            found += _defaults_refused(bare, path)
            if policy.spec.qos and limit.default_request.keys() & {"cpu", "memory"}:
                found += _defaults_below_minimum(bare.stored, policy.spec.qos, path)
    if policy.spec.qos:
        found += _expired(policy.spec.qos, now)
    return [
        Finding(rule, "warning", field, text, field=field, policy=policy.name)
        for rule, field, text in sorted(found)
    ]


def _max_as_default(item: LimitRangeItem, limit: Limit, path: str) -> Iterator[_Warning]:
    for name in item.max.keys() - item.default.keys() - item.default_request.keys():
        if limit.max[name]:
            yield (
                "max-becomes-request",
                f"{path}.max.{name}",
                f"every container that sets no {name} will request"
                f" {format_quantity(name, limit.max[name])} {name}, because Kubernetes copies max"
                f" to the defaults; set default.{name} or defaultRequest.{name}",
            )


def _defaults_refused(bare: Outcome, path: str) -> Iterator[_Warning]:
    rules = {
        "above-ratio": "defaults-break-ratio",
        "above-max": "defaults-break-pod-max",
        "below-min": "defaults-break-pod-min",
    }
    for refusal in bare.refusals:
        resource = (refusal.field or "").split(".", 2)[-1]
        if resource not in bare.stored.containers[0].requests:
            continue  # With no default at all, the bound simply makes users set the resource.
        cause = refusal.detail.partition(": ")[2].rpartition("; ")[0]
        cause = cause.replace(f' (the default of LimitRange "{names.LIMIT_RANGE}")', "")
        cause = cause.replace(f' of LimitRange "{names.LIMIT_RANGE}"', "")
        yield (
            rules.get(refusal.rule, "defaults-invalid"),
            f"{path}.default.{resource}",
            f"a pod that relies on the defaults will be refused: {cause};"
            " change the defaults or the bound",
        )


def _defaults_below_minimum(stored: Shape, qos: Qos, path: str) -> Iterator[_Warning]:
    if is_below(found := qos_class(stored), qos.minimum):
        fields = ", ".join(field for _, field, _ in gaps(stored, qos.minimum))
        yield (
            "defaults-below-qos-minimum",
            f"{path}.default",
            f"the policy's own defaults make a pod {found}, which violates its minimum"
            f" {qos.minimum} (at {fields}); give cpu and memory each a default above 0,"
            " and no different defaultRequest",
        )


def _millibytes(item: LimitRangeItem, path: str) -> Iterator[_Warning]:
    written = item.model_dump(by_alias=True)
    for field in ASCENDING:
        for name, value in written[field].items():
            text = str(value).strip()
            if (name in _BYTES or name.startswith(HUGEPAGES)) and text.endswith("m"):
                yield (
                    "memory-in-millibytes",
                    f"{path}.{field}.{name}",
                    f"{text} means thousandths of a byte; for mebibytes, write {text[:-1]}Mi",
                )


def _expired(qos: Qos, now: datetime) -> Iterator[_Warning]:
    for index, exemption in enumerate(qos.exemptions):
        if exemption.expires and exemption.expired(now):
            yield (
                "exemption-expired",
                f"spec.qos.exemptions[{index}].expires",
                f'the exemption "{exemption.reason:.100}" expired at'
                f" {exemption.expires.isoformat()} and exempts nothing; remove or extend it",
            )
