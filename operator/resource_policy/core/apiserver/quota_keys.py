"""Keys that the server accepts in a quota, and then never counts."""

from resource_policy.api.resource_names import is_extended
from resource_policy.core.apiserver.quota import CLASS_SUFFIX

_GROUPS = {
    "": "pods services secrets configmaps persistentvolumeclaims replicationcontrollers"
    " serviceaccounts resourcequotas limitranges endpoints",
    ".apps": "deployments replicasets statefulsets daemonsets",
    ".batch": "jobs cronjobs",
    ".networking.k8s.io": "ingresses networkpolicies",
    ".autoscaling": "horizontalpodautoscalers",
    ".policy": "poddisruptionbudgets",
}
_BUILT_IN = {name: group for group, names in _GROUPS.items() for name in names.split()}
_OF_A_CLASS = ("requests.storage", "persistentvolumeclaims")


def working_key(key: str) -> str | None:
    """The key that was meant, if this one counts nothing."""
    if key.startswith("count/"):
        meant = f"count/{_counted(key.removeprefix('count/'))}"
    elif CLASS_SUFFIX in key:
        name, _, what = key.removeprefix("requests.").partition(CLASS_SUFFIX)
        meant = name + CLASS_SUFFIX + _OF_A_CLASS["claim" in what]
    elif is_extended(key) and ".deviceclass." not in key and not key.startswith("openshift.io/"):
        meant = f"requests.{key.removeprefix('limits.').removeprefix('requests.')}"
    else:
        return None
    return None if meant == key else meant


def _counted(resource: str) -> str:
    name, dot, group = resource.lower().partition(".")
    plural = f"{name[:-1]}ies" if name.endswith("y") and name[-2:-1] not in "aeou" else f"{name}s"
    known = next((n for n in (name, plural, f"{name}es") if n in _BUILT_IN), None)
    # A custom group, whose name has a dot, may reuse a built-in kind's name.
    if known and ("." not in group or _BUILT_IN[known] == dot + group):
        return known + _BUILT_IN[known]
    return resource  # A custom kind's plural can be anything.


def key_words(key: str, meant: str) -> str:
    return f"the server accepts {key} and counts nothing under it; write {meant}"
