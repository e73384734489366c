"""How the versions of Kubernetes differ in their resource rules."""

import re

from msgspec.structs import replace

from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.resources import PodResources
from resource_policy.core.model.snapshot import Version

OLDEST = (1, 30)
RESIZE_SINCE = (1, 33)
POD_LEVEL_SINCE = (1, 34)
NEWEST_TESTED = (1, 34)
LATE_POD_DEFAULTS_SINCE = (1, 37)
NEWEST_KNOWN = (1, 37)


def parse_version(text: str) -> Version | None:
    """Such as 1.34, v1.34.3 or v1.31.2-eks-7f9249a."""
    match = re.fullmatch(r"v?(1)\.([0-9]{1,3})([.+-].*)?", text)
    return (int(match[1]), int(match[2])) if match else None


def for_version(resources: PodResources, version: Version) -> PodResources:
    """A submitted pod as that version's server reads it."""
    own = resources.pod_level
    if own is None or POD_LEVEL_SINCE <= version < LATE_POD_DEFAULTS_SINCE:
        return resources
    # Older servers drop pod-level resources, without a word. Newer ones ignore empty ones.
    if version < POD_LEVEL_SINCE or not (own.requests or own.limits):
        return replace(resources, pod_level=None)
    return replace(resources, late_pod_defaults=True)


def version_warnings(version: Version) -> list[Finding]:
    if OLDEST <= version <= NEWEST_KNOWN:
        return []
    nearest = min(max(version, OLDEST), NEWEST_KNOWN)
    headline = f"Kubernetes {version[0]}.{version[1]} is not a version whose rules are known"
    detail = (
        f"it is judged as {nearest[0]}.{nearest[1]}; confirm what matters with"
        " `kubectl create --dry-run=server` on a pod"
    )
    return [Finding.of(Check.VERSION_NOT_TESTED, headline, detail)]
