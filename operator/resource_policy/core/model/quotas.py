"""ResourceQuotas, and the autoscalers whose ceilings they may cut short."""

from msgspec import Struct

from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import QuotaTerms


class Quota(Struct, frozen=True, gc=False):
    name: str
    terms: QuotaTerms
    used: Amounts = NOTHING
    """As the server last counted. It lacks what was never counted, as in a file."""


class Autoscaler(Struct, frozen=True, gc=False):
    name: str
    kind: str
    target: str
    minimum: int
    maximum: int
