"""What Kubernetes accepts as a label key, a label value or a resource name."""

import re
from functools import lru_cache

DNS_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
DNS_SUBDOMAIN = rf"{DNS_LABEL}([.]{DNS_LABEL})*"
_NAME = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
QUALIFIED_NAME = rf"^({DNS_SUBDOMAIN}/)?{_NAME}$"
LABEL_VALUE = rf"^({_NAME})?$"
MAX_PREFIX = 253

CONTAINER_RESOURCES = ("cpu", "memory", "ephemeral-storage")
CLAIM_RESOURCES = (*CONTAINER_RESOURCES, "storage", "requests.storage")
HUGEPAGES = "hugepages-"
DEVICE_CLASS = "deviceclass.resource.kubernetes.io/"


def is_qualified_name(name: str) -> bool:
    return name.find("/") <= MAX_PREFIX and re.fullmatch(QUALIFIED_NAME, name) is not None


def is_extended(resource: str) -> bool:
    """Whether a resource is a third party's, such as a GPU."""
    return "/" in resource and "kubernetes.io/" not in resource


def can_overcommit(resource: str) -> bool:
    """Whether a request may be lower than its limit."""
    return not is_extended(resource) and not resource.startswith(HUGEPAGES)


@lru_cache(maxsize=256)
def is_resource_name(name: str, standard: tuple[str, ...] = CONTAINER_RESOURCES) -> bool:
    if not is_qualified_name(name):
        return False
    if "/" not in name:
        return name in standard or name.startswith(HUGEPAGES)
    return not (is_extended(name) and name.startswith("requests."))
