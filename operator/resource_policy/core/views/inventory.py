"""What one namespace holds."""

from collections.abc import Mapping

from msgspec import Struct

from resource_policy.core.apiserver.versions import Version
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.quotas import Autoscaler, Quota
from resource_policy.core.model.records import FailedCreate, LimitRange, Pod, ResourceQuota
from resource_policy.core.policy.regime import Regime, regime_of
from resource_policy.core.policy.selecting import Selection
from resource_policy.core.quotas.loads import Charges, charges
from resource_policy.core.quotas.reckoning import Seen
from resource_policy.core.workloads.ownership import Family, Workloads, families


class Inventory(Struct, frozen=True):
    limit_ranges: Mapping[str, LimitRange] = {}
    pods: Mapping[str, Pod] = {}
    workloads: Workloads = {}
    quotas: Mapping[str, ResourceQuota] = {}
    autoscalers: Mapping[str, Autoscaler] = {}
    failures: Mapping[str, FailedCreate] = {}
    claims: Mapping[str, Claim] | None = None
    """None if they weren't read."""
    finished_pods: int = 0
    """Those that have no record."""

    def families(self) -> list[Family]:
        found = families(self.pods, self.workloads, self.failures.values())
        return sorted(found, key=lambda family: (family.ref.kind, family.ref.name))

    def regime(self, selection: Selection, version: Version) -> Regime:
        return regime_of(selection, version, self.limit_ranges, self.quotas)

    def seen(self, quotas: tuple[Quota, ...]) -> Seen:
        other = self.beside_loads(quotas) if quotas else {}
        return Seen(self.claims, self.autoscalers.values(), other)

    def beside_loads(self, quotas: tuple[Quota, ...]) -> Charges:
        """What a new quota would count beyond live pods and their own claims."""
        ephemeral = {
            f"{name}-{v.name}"
            for name, pod in self.pods.items()
            if pod.live
            for v in pod.profile.shape.volumes
        }
        found = charges(
            quotas, None, (c for n, c in (self.claims or {}).items() if n not in ephemeral)
        )
        ended = self.finished_pods + sum(not pod.live for pod in self.pods.values())
        unscoped = (q for q in quotas if "count/pods" in q.terms.hard and not q.terms.conditions)
        return found | {(quota.name, "count/pods"): ended * 1000 for quota in unscoped}
