"""The Python surface that is offered to other programs: names, quantities and the models."""

from resource_policy.api import names
from resource_policy.api.applied import AppliedSpec, AppliedStatus
from resource_policy.api.policy import ResourcePolicySpec
from resource_policy.api.quantity import QuantityError, format_quantity, parse_quantity
from resource_policy.api.status import ResourcePolicyStatus

__all__ = [
    "AppliedSpec",
    "AppliedStatus",
    "QuantityError",
    "ResourcePolicySpec",
    "ResourcePolicyStatus",
    "format_quantity",
    "names",
    "parse_quantity",
]
