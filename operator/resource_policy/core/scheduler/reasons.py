"""Which filters keep a pod off which nodes, in words, and what would lift each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from resource_policy.api.quantity import Amounts, format_quantity
from resource_policy.core.model.findings import plural, some_names
from resource_policy.core.model.placement import NodeTerm
from resource_policy.core.scheduler.index import NodeSet, members
from resource_policy.core.scheduler.occupants import Occupant
from resource_policy.core.scheduler.trial import Trial
from resource_policy.core.scheduler.volumes import ATTACHMENTS

_WORDS = {
    "port": ("its host port {}, which is taken", "drop the hostPort"),
    "claim": ('its ReadWriteOncePod claim "{}", which another pod uses', "end that pod first"),
    "anti-affinity": (
        "its anti-affinity on {}",
        "make that anti-affinity preferred, and roll that out with maxUnavailable: 1",
    ),
    "others' anti-affinity": (
        "another pod's anti-affinity on {}",
        "loosen that pod's anti-affinity",
    ),
    "affinity": (
        "its pod affinity on {}",
        "run the pods that it follows elsewhere too, or make that affinity preferred",
    ),
    "spread": ("its topology spread over {}", "set whenUnsatisfiable: ScheduleAnyway"),
}


class Reason(NamedTuple):
    nodes: NodeSet
    """Those that pass it."""
    cause: str
    remedy: str = ""


def beyond_placement(trial: Trial, pod: Occupant) -> Iterator[Reason]:
    """The filters other than taints, node selectors and the room for its requests."""
    layout = trial.layout
    for tie in pod.volumes.ties:
        if tie.fault:
            yield Reason(0, f"{tie.claim}, which {tie.fault}", "create or bind that claim")
        else:
            yield Reason(
                layout.reaching(tie.terms),
                f"{tie.claim}, whose volume is tied to {_place(tie.terms)}",
            )
    if drivers := sorted({driver for driver, _ in pod.volumes.attachments}):
        slots = Amounts({n: a for n, a in pod.requests.items() if n.startswith(ATTACHMENTS)})
        cause = f"the limit on volumes that {some_names(drivers)} can attach to a node"
        yield Reason(layout.attaching(pod) & (trial.with_room(slots) | ~trial.usable), cause)
    for found in trial.filters(pod):
        cause, remedy = _WORDS[found.kind]
        if found.kind == "spread" and _counts_closed_nodes(trial, pod):
            cause += ", in which cordoned and lost nodes count as a domain"
            remedy = f"set nodeTaintsPolicy: Honor and no minDomains, or {remedy}"
        yield Reason(found.nodes, cause.format(found.key), remedy)


def ruling_out(reasons: Sequence[Reason], nodes: NodeSet) -> tuple[NodeSet, list[str], list[str]]:
    """The nodes that are left, what each reason rules out of them in turn, and the remedies."""
    causes, remedies = [], []
    for reason in reasons:
        if out := (nodes & ~reason.nodes).bit_count():
            causes.append(f"{plural(out, 'node')} by {reason.cause}")
            remedies += [reason.remedy] if reason.remedy else []
        nodes &= reason.nodes
    return nodes, causes, list(dict.fromkeys(remedies))


def why_no_node(trial: Trial, pod: Occupant) -> str:
    """For one that no usable node takes."""
    layout, placement = trial.layout, pod.constraints.placement
    if not trial.usable:
        return "no other node is usable"
    reasons = [
        Reason(layout.selected(placement), "its nodeSelector or node affinity"),
        Reason(layout.tolerated(placement), "a taint or a cordon"),
        *beyond_placement(trial, pod),
    ]
    left, causes, remedies = ruling_out(reasons, trial.usable)
    parts = [f"the scheduler rules out {', and '.join(causes)}"] if causes else []
    if left:
        most = {name: max(members(trial.free(name), left)) for name in pod.requests}
        short = [name for name, amount in pod.requests.items() if most[name] < amount]
        names = short or [name for name in pod.requests if name != "pods"]
        asks, has = (
            " and ".join(_amount(n, max(0, side[n])) for n in names)
            for side in (pod.requests, most)
        )
        room = f"the most free is {has}" if short else "none has all of that free"
        parts.insert(
            0,
            f"it needs {asks}, and on {plural(left.bit_count(), 'node')} that it could use {room}",
        )
        remedies[:0] = [] if short == ["pods"] else ["request less"]
    return "; ".join(parts) + (
        f"; to do without more nodes, {', or '.join(remedies)}" if remedies else ""
    )


def _amount(resource: str, amount: int) -> str:
    if resource == "pods":
        return plural(amount // 1000, "pod slot")
    return f"{format_quantity(resource, amount)} {'CPU' if resource == 'cpu' else resource}"


def _counts_closed_nodes(trial: Trial, pod: Occupant) -> bool:
    closed = trial.closure.gone | ~trial.layout.index.open()
    return any(trial.skew(pod, *one).nodes & closed or one[0].min_domains > 1 for one in pod.spread)


def _place(terms: tuple[NodeTerm, ...]) -> str:
    required = (*terms[0].match_expressions, *terms[0].match_fields)
    return " and ".join(f"{one.key}={some_names(one.values)}" for one in required) or "no node"
