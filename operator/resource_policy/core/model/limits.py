"""What a LimitRange holds, and the claims that it bounds beside pods."""

from msgspec import Struct

from resource_policy.api.limits import Limits
from resource_policy.api.quantity import Amounts


class Range(Struct, frozen=True, cache_hash=True, weakref=True):
    """A LimitRange's name and stored limits. Namespaces with the same limits share one."""

    name: str
    limits: Limits


class Claim(Struct, frozen=True):
    """A PersistentVolumeClaim, or a template for one."""

    name: str
    requests: Amounts
    storage_class: str | None = None
    """None if it takes the cluster's default."""
    attributes_class: str = ""
