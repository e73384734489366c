"""Reading what a command needs from a live cluster, with the user's own credentials."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from msgspec import MsgspecError, json
from msgspec.structs import replace
from pydantic import ValidationError
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

from resource_policy.api import names
from resource_policy.api.applied import AppliedBudget, AppliedSpec, AppliedStatus
from resource_policy.api.quantity import Amounts
from resource_policy.api.quota import QuotaTerms, device_of
from resource_policy.cli.render.terminal import say
from resource_policy.core.apiserver.quota import counts_claims
from resource_policy.core.apiserver.versions import Version, version_warnings
from resource_policy.core.budgets.limits import sum_of
from resource_policy.core.evaluate.inventory import Inventory
from resource_policy.core.evaluate.pending import capacity_of
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.details import Detail, PriorityClass, Webhook, default_class
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.quotas import Autoscaler
from resource_policy.core.model.records import (
    FailedCreate,
    LimitRange,
    Namespace,
    Pod,
    Policy,
    ResourceQuota,
    Workload,
)
from resource_policy.core.policy.applied import policies_in
from resource_policy.core.scheduler.fit import Capacity
from resource_policy.core.workloads.pod_sets import NO_EVIDENCE, Evidence
from resource_policy.kube.client.credentials import Credentials
from resource_policy.kube.client.errors import ApiError
from resource_policy.kube.client.requests import Client
from resource_policy.kube.decode import kinds, wire
from resource_policy.kube.decode.page_details import PageDetails
from resource_policy.kube.load.reader import Listing, Observer, Reader

T = TypeVar("T")
# Up to this many namespaces are read one by one, and more with one list for the whole cluster.
_FEW = 10
_REPORT_EVERY = 5000
_NAMESPACES_A_LINE = 25


@dataclass(frozen=True)
class Connection:
    credentials: Credentials
    timeout: float


@dataclass
class Contents:
    """What is in some namespaces."""

    limit_ranges: Listing[LimitRange]
    pods: Listing[Pod]
    workloads: Listing[Workload]
    """By namespace, then by UID."""
    quotas: Listing[ResourceQuota] = field(default_factory=dict)
    autoscalers: Listing[Autoscaler] = field(default_factory=dict)
    failures: Listing[FailedCreate] = field(default_factory=dict)
    claims: Listing[Claim] | None = None
    finished: Mapping[str, int] = field(default_factory=dict)
    default_class: str = ""
    details: Mapping[str, Detail] = field(default_factory=dict)
    evidence: Evidence = NO_EVIDENCE
    templates: Mapping[str, bytes] = field(default_factory=dict)
    """By UID, if they were asked for."""
    webhooks: Sequence[Webhook] = ()
    rules_unread: bool = False
    kills: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    releases: Mapping[str, str] = field(default_factory=dict)
    devices: Amounts = field(default_factory=Amounts)

    def of(self, namespace: str) -> Inventory:
        return Inventory(
            self.limit_ranges.get(namespace, {}),
            self.pods.get(namespace, {}),
            self.workloads.get(namespace, {}),
            self.quotas.get(namespace, {}),
            self.autoscalers.get(namespace, {}),
            self.failures.get(namespace, {}),
            claims=None if self.claims is None else self.claims.get(namespace, {}),
            finished_pods=self.finished.get(namespace, 0),
            default_class=self.default_class,
            details=self.details,
            evidence=self.evidence,
            webhooks=self.webhooks,
            rules_unread=self.rules_unread,
            releases=self.releases,
            devices=self.devices,
        )

    def forget(self, namespace: str) -> None:
        """Frees the bulk of a namespace that won't be read again."""
        self.pods.pop(namespace, None)
        self.workloads.pop(namespace, None)


class Cluster:
    def __init__(
        self,
        reader: Reader,
        notes: list[Finding] | None = None,
        progress: Callable[[str, bool], None] = lambda *_: None,
        track: Callable[[Sequence[str], str], Iterable[str]] = lambda names, _: names,
    ) -> None:
        """`progress` is told what is going on, and whether that is worth a line of its own.

        `track` shows how far a loop over namespaces has come.
        """
        self.reader, self.progress, self.track = reader, progress, track
        self.notes = [] if notes is None else notes
        """What could not be read or is not known, which every command must pass on."""
        self.knows_policies = self.lists_policies = True
        self._classes: dict[str, PriorityClass] | None = None

    def version(self) -> Version:
        version = self.reader.version()
        self.notes += version_warnings(version)
        return version

    def policies(self) -> dict[str, Policy]:
        found = self.reader.list_if_installed(kinds.POLICIES)
        if any(p.spec and p.spec.acts_at_admission for p in found.values()) and self._is_unarmed():
            detail = (
                f"the admission policy {names.DENY_ADMISSION_POLICY} is missing, so the server"
                " admits what is shown here as denied; install the operator again"
            )
            self.notes.append(Finding.of(Check.NOT_IN_FORCE, "Warn and Deny are off", detail))
        told = (
            warning for policy in found.values() for warning in policy.status.get("warnings", ())
        )
        if gate := next((w for w in told if w["rule"] == Check.BUDGET_GATE_UNREACHABLE), None):
            self.notes.append(
                Finding.of(Check.BUDGET_GATE_UNREACHABLE, "the operator says", gate["message"])
            )
        return found

    def _is_unarmed(self) -> bool:
        try:
            self.reader.get(kinds.ADMISSION_POLICIES, None, names.DENY_ADMISSION_POLICY)
        except ApiError as error:
            return error.status == 404
        return False

    def policies_in(self, namespace: str | None) -> dict[str, Policy]:
        """For someone who may not list policies, those that the namespace's own object shows."""
        try:
            return self.policies()
        except ApiError as error:
            if error.status != 403 or namespace is None:
                raise
        self.lists_policies, applied = False, self.applied(namespace)
        try:
            policies = policies_in(namespace, applied[0]) if applied else {}
        except ValidationError:
            policies = {}
        if not policies:
            self.knows_policies = False
            self.not_checked(
                "policies",
                f"you may not list them, and {namespace} has no {names.APPLIED_KIND} that you can"
                " read: either no policy selects it, or the operator hasn't written one",
            )
        return policies

    def applied(self, namespace: str) -> tuple[AppliedSpec, AppliedBudget | None] | None:
        if not (data := self.get_if_allowed(kinds.APPLIED, namespace, names.APPLIED)):
            return None
        try:
            found = json.decode(data, type=wire.Policy)
            status = AppliedStatus.model_validate(found.status)
            return AppliedSpec.model_validate(found.spec), status.budget
        except (MsgspecError, ValidationError):
            return None

    def held_room(self, namespaces: Collection[str]) -> dict[str, Amounts]:
        """What is held for the rest of each one's group, as far as the operator has said."""
        try:
            found = self._list(kinds.HELD_ROOM, namespaces)
        except ApiError as error:
            if error.status not in (403, 404):
                raise
            return {}
        return {
            name: table[names.APPLIED] for name, table in found.items() if names.APPLIED in table
        }

    def namespaces(self, only: str | None) -> dict[str, Namespace]:
        if only is None:
            found = self.reader.list(kinds.NAMESPACES).get("", {})
        else:
            _, namespace = kinds.NAMESPACES.decode(self.reader.get(kinds.NAMESPACES, None, only))
            assert isinstance(namespace, Namespace)
            found = {only: namespace}
        # The admission policy leaves out the namespace that the operator was installed in.
        if data := self.get_if_allowed(kinds.ADMISSION_POLICIES, None, names.DENY_ADMISSION_POLICY):
            _, skipped = kinds.ADMISSION_POLICIES.decode(data)
            for name in found.keys() & (skipped if isinstance(skipped, set) else ()):
                found[name] = replace(found[name], protected=True)
        return found

    def contents(
        self, namespaces: Collection[str] | None, claims: bool = False, templates: bool = False
    ) -> Contents:
        workloads: Listing[Workload] = {}
        look = PageDetails(templates)
        for kind in kinds.WORKLOADS:
            observer = partial(look.at_workloads, jobs=kind.name == "Job")
            for namespace, found in (
                self.list_if_allowed(kind, namespaces, observer) or {}
            ).items():
                workloads.setdefault(namespace, {}).update({w.ref.uid: w for w in found.values()})
        limit_ranges, pods = (
            self._list(kinds.LIMIT_RANGES, namespaces),
            self._list(kinds.PODS, namespaces, look.at_pods),
        )
        counts = self.reader.without_record.items()
        quotas = (listed := self.list_if_allowed(kinds.QUOTAS, namespaces)) or {}
        terms = [q.quota.terms for found in quotas.values() for q in found.values()]
        claims = claims or any(counts_claims(key) for found in terms for key in found.hard)
        counts_devices = any(device_of(key) for found in terms for key in found.hard)
        return Contents(
            limit_ranges,
            pods,
            workloads,
            quotas,
            self.list_if_allowed(kinds.AUTOSCALERS, namespaces) or {},
            self.list_if_allowed(kinds.FAILURES, namespaces) or {},
            self.list_if_allowed(kinds.CLAIMS, namespaces) if claims else None,
            {namespace: count for (plural, namespace), count in counts if plural == "pods"},
            default_class(self.priority_classes(terms).values()),
            look.details,
            Evidence(look.past),
            look.templates,
            rules_unread=listed is None or not self.knows_policies,
            kills=look.kills,
            releases=look.releases,
            devices=sum_of(self.node_sizes() or () if counts_devices else ()),
        )

    def priority_classes(self, quotas: Iterable[QuotaTerms]) -> dict[str, PriorityClass]:
        """Only if one of these quotas has them as its scope."""
        scoped = any(t.scope_name == "PriorityClass" for found in quotas for t in found.conditions)
        if scoped and self._classes is None:
            self._classes = (self.list_if_allowed(kinds.PRIORITY_CLASSES, None) or {}).get("", {})
        return self._classes or {}

    def rules_in(self, namespace: str) -> Inventory:
        """Just its LimitRanges and quotas, as far as they may be read."""
        ranges = (self.list_if_allowed(kinds.LIMIT_RANGES, [namespace]) or {}).get(namespace, {})
        quotas = (self.list_if_allowed(kinds.QUOTAS, [namespace]) or {}).get(namespace, {})
        return Inventory(ranges, quotas=quotas)

    def capacity(self, all_pods: Listing[Pod] | None = None) -> Capacity | None:
        """None for a user who may not list all nodes and pods."""
        try:
            nodes = self.reader.list(kinds.NODES).get("", {})
            all_pods = self.reader.list(kinds.PODS) if all_pods is None else all_pods
        except ApiError as error:
            if error.status != 403:
                raise
            return None
        return capacity_of(
            nodes.values(), (pod for pods in all_pods.values() for pod in pods.values())
        )

    def node_sizes(self) -> list[Amounts] | None:
        """What each that is up can allocate. None for a user who may not list them."""
        try:
            nodes = self.reader.list(kinds.NODES).get("", {}).values()
            return [node.allocatable for node in nodes if not node.down]
        except ApiError as error:
            if error.status != 403:
                raise
            return None

    def get_if_allowed(
        self, kind: kinds.Kind[Any], namespace: str | None, name: str
    ) -> bytes | None:
        try:
            return self.reader.get(kind, namespace, name)
        except ApiError as error:
            if error.status not in (403, 404):
                raise
            return None

    def list_if_allowed(
        self,
        kind: kinds.Kind[T],
        namespaces: Collection[str] | None,
        observer: Observer | None = None,
    ) -> Listing[T] | None:
        try:
            return self._list(kind, namespaces, observer)
        except ApiError as error:
            if error.status != 403:
                raise
            self.not_checked(
                kind.name + ("e" if kind.name.endswith("s") else "") + "s",
                f"you may not list {kind.plural}",
            )
            return None

    def not_checked(self, what: str, why: str) -> None:
        self.notes.append(Finding.of(Check.NOT_CHECKED, f"{what} were not checked", why))

    def _list(
        self,
        kind: kinds.Kind[T],
        namespaces: Collection[str] | None,
        observer: Observer | None = None,
    ) -> Listing[T]:
        if namespaces is None or len(namespaces) > _FEW:
            return self.reader.list(kind, None, observer)
        return {name: self.reader.list(kind, name, observer).get(name, {}) for name in namespaces}


@contextmanager
def connect(connection: Connection) -> Iterator[Cluster]:
    """Progress goes to stderr: a spinner on a terminal, else a line now and then."""
    client = Client(connection.credentials, connection.timeout, patient=True)
    client.headers()  # Before the spinner, as a plugin may prompt.
    columns = (SpinnerColumn(), TextColumn("{task.description}"), BarColumn())
    spinner = Progress(*columns, console=Console(stderr=True), transient=True)
    task, interactive = spinner.add_task("Connecting", total=None), sys.stderr.isatty()
    notes: list[Finding] = []

    def progress(words: str, worth_a_line: bool) -> None:
        spinner.update(task, description=words)
        if worth_a_line and not interactive:
            say(words, error=True)

    def on_page(plural: str, count: int) -> None:
        progress(f"Reading {plural}: {count:,}", count > 0 and count % _REPORT_EVERY == 0)

    def track(names: Sequence[str], words: str) -> Iterator[str]:
        bar = spinner.add_task(words, total=len(names))
        for done, name in enumerate(names):
            line = f"{words}: {done:,} of {len(names):,} namespaces"
            spinner.update(bar, completed=done, description=line)
            if done and not (interactive or done % _NAMESPACES_A_LINE):
                say(line, error=True)
            yield name

    def on_skip(text: str) -> None:
        notes.append(Finding.of(Check.NOT_CHECKED, "an object was not checked", text))

    with spinner if interactive else nullcontext():
        yield Cluster(Reader(client, on_page, on_skip), notes, progress, track)
