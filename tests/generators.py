"""Seeded random pods, LimitRanges and selectors, drawn close to the edges of the rules."""

import copy

from resource_policy.api.quantity import format_quantity, parse_quantity
from tests.lab import objects

_VALUES = {
    "cpu": ["0", "1m", "1001u", "100m", 0.1, "110m", "250m", "0.5", "1", "1000m", "1001m", "3"],
    "memory": ["0", "128m", "64Mi", "0.0625Gi", "100M", "1e8", "1G", "1Gi", "1073741825", "3Gi"],
    "ephemeral-storage": ["1Gi", "2Gi"],
    "nvidia.com/gpu": ["0", "1", "2", "500m"],
    "hugepages-2Mi": ["2Mi", "3Mi", "4Mi"],
}
_CHANCE = {"cpu": 0.7, "memory": 0.7, "ephemeral-storage": 0.05}
KEYS, WORDS = ("tier", "team", "example.com/zone"), ("a", "b", "")


def _ascending(rng, name, count):
    picks = sorted(rng.choices(range(len(_VALUES[name])), k=count))
    return [_VALUES[name][pick] for pick in picks]


def resources(rng):
    found = {"requests": {}, "limits": {}}
    style = rng.choice(["bare", "equal", "equal", "mixed", "mixed", "mixed"])
    for name in _VALUES:
        if style == "bare":
            break
        if style == "equal" and name in ("cpu", "memory"):
            found["limits"][name] = rng.choice(_VALUES[name])
        elif rng.random() < _CHANCE.get(name, 0.03):
            low, high = _ascending(rng, name, 2)[:: -1 if rng.random() < 0.03 else 1]
            sides = rng.choice(
                [{"requests": low}, {"limits": high}, {"requests": low, "limits": high}]
            )
            for side, value in sides.items():
                found[side][name] = value
    return {side: values for side, values in found.items() if values}


def pod_spec(rng):
    spec = {
        "containers": [
            objects.container(resources(rng), f"c{n}") for n in range(rng.choice([1, 1, 2, 3]))
        ]
    }
    spec["initContainers"] = [
        objects.container(resources(rng), f"i{n}", **rng.choice([{}, {"restartPolicy": "Always"}]))
        for n in range(rng.choice([0, 0, 0, 1, 2, 3]))
    ]
    if rng.random() < 0.25:
        roomy = {"limits": {"cpu": "8", "memory": "8Gi"}}
        spec["resources"] = rng.choice(
            [resources(rng), roomy, roomy | {"requests": dict(roomy["limits"])}]
        )
    return spec


def limits(rng, ordered=True):
    """Often, but not always, something that the server accepts."""
    items = []
    for kind, chance in (("Container", 0.85), ("Pod", 0.3)):
        if rng.random() > chance:
            continue
        item = {"type": kind}
        for name in _VALUES:
            if rng.random() > _CHANCE.get(name, 0.05):
                continue
            values = _ascending(rng, name, 4) if ordered else rng.choices(_VALUES[name], k=4)
            for field, value in zip(
                ("min", "defaultRequest", "default", "max"), values, strict=True
            ):
                allowed = kind == "Container" or not field.startswith("default") or not ordered
                if allowed and rng.random() < 0.35:
                    item.setdefault(field, {})[name] = value
            if rng.random() < 0.2:
                ratio = rng.choice([1, "1.1", 2, 2.5, 10, 100] + [0.5] * (not ordered))
                item.setdefault("maxLimitRequestRatio", {})[name] = ratio
        items.append(item)
    if rng.random() < 0.3:
        low, high = _ascending(rng, "memory", 2)
        bounds = rng.sample([("min", low), ("max", high)], rng.choice([1, 2]))
        items.append({"type": "PersistentVolumeClaim"} | {f: {"storage": v} for f, v in bounds})
    return items


def storage(rng):
    return rng.choice(_VALUES["memory"][2:])


def labels(rng):
    return {key: rng.choice(WORDS) for key in KEYS if rng.random() < 0.5}


def selector(rng):
    terms = []
    for _ in range(rng.choice([0, 1, 1, 2])):
        term = {
            "key": rng.choice(KEYS),
            "operator": rng.choice(["In", "NotIn", "Exists", "DoesNotExist"]),
        }
        if term["operator"] in ("In", "NotIn"):
            term["values"] = rng.sample(WORDS, rng.choice([1, 2]))
        terms.append(term)
    equal = {rng.choice(KEYS): rng.choice(WORDS)} if rng.random() < 0.25 else None
    return {
        key: value for key, value in (("matchLabels", equal), ("matchExpressions", terms)) if value
    }


def qos(rng, namespaces, action):
    exemptions = []
    for _ in range(rng.choice([0, 0, 1, 2])):
        exemption = {"reason": "generated", "podSelector": selector(rng)}
        if not exemption["podSelector"] or rng.random() < 0.4:
            exemption["namespaces"] = rng.sample(namespaces, 2)
        if rng.random() < 0.2 and "namespaces" in exemption:
            del exemption["podSelector"]
        if rng.random() < 0.5:
            exemption["expires"] = rng.choice(
                ["2001-01-01T00:00:00Z", "2999-01-01T05:30:00.5+05:30"]
            )
        exemptions.append(exemption)
    minimum = rng.choice(["BestEffort", "Burstable", "Burstable", "Guaranteed", "Guaranteed"])
    return {"minimum": minimum, "action": action, "exemptions": exemptions}


def rule(rng, name, namespaces=None, action="Audit"):
    """With namespaces, it may have a selector and exemptions."""
    asked = {}
    for resource in rng.sample(list(_VALUES)[:4], rng.choice([1, 1, 2])):
        low, high = sorted(rng.choices(_VALUES[resource], k=2), key=parse_quantity)
        options = {
            "request": "Required",
            "limit": rng.choice(["Required", "Forbidden", "EqualsRequest"]),
            "min": low,
            "max": high,
            "ratio": rng.choice([1, "1.1", 2, 2.5, 4, 10, "1001m"]),
        }
        asked[resource] = dict(rng.sample(list(options.items()), rng.choice([1, 1, 2, 3])))
    found = objects.rule(name, action, asked)
    if rng.random() < 0.3:
        found["exceptContainers"] = rng.sample(["c0", "c1", "i0"], rng.choice([1, 2]))
    if namespaces and rng.random() < 0.3:
        found["podSelector"] = selector(rng)
    if namespaces and rng.random() < 0.3:
        found["exemptions"] = qos(rng, namespaces, action)["exemptions"]
    return found


_HARD = {
    **{key: ["0", "250m", "1", "3", "8"] for key in ("cpu", "requests.cpu", "limits.cpu")},
    **{
        key: ["100M", "1Gi", "3Gi", "8Gi"] for key in ("memory", "requests.memory", "limits.memory")
    },
    **{key: ["0", "1", "2"] for key in ("pods", "count/pods", "requests.nvidia.com/gpu")},
    **{key: ["1Gi", "2Gi"] for key in ("ephemeral-storage", "limits.ephemeral-storage")},
    **{key: ["2Mi", "4Mi"] for key in ("hugepages-2Mi", "requests.hugepages-2Mi")},
    **{
        key: ["1G", "3Gi"]
        for key in ("requests.storage", "gold.storageclass.storage.k8s.io/requests.storage")
    },
    **{key: ["0", "1"] for key in ("persistentvolumeclaims", "count/persistentvolumeclaims")},
    "gold.storageclass.storage.k8s.io/persistentvolumeclaims": ["0", "1"],
    "services": ["0", "500m"],
}
_SCOPES = [
    "Terminating",
    "NotTerminating",
    "BestEffort",
    "NotBestEffort",
    "CrossNamespacePodAffinity",
]


def quota_spec(rng):
    """Often, but not always, something that the server accepts."""
    scoped = rng.random() < 0.5
    keys = list(_HARD)[: 9 if scoped and rng.random() < 0.9 else None]
    spec = {
        "hard": {key: rng.choice(_HARD[key]) for key in rng.sample(keys, rng.choice([1, 2, 4]))}
    }
    if scoped and rng.random() < 0.6:
        spec["scopes"] = rng.sample(_SCOPES, rng.choice([1, 1, 2]))
    if scoped and ("scopes" not in spec or rng.random() < 0.2):
        operator = rng.choice(["In", "NotIn", "Exists", "DoesNotExist"])
        term = {"scopeName": rng.choice(["PriorityClass"] * 5 + _SCOPES), "operator": operator}
        values = (
            {"values": ["high"]} if (operator in ("In", "NotIn")) != (rng.random() < 0.05) else {}
        )
        spec["scopeSelector"] = {"matchExpressions": [term | values]}
    return spec


def traits(rng):
    """The fields of a pod that quotas' scopes and charges depend on."""
    term = {"topologyKey": "zone"} | rng.choice(
        [{}, {"namespaces": ["a"]}, {"namespaceSelector": {}}]
    )
    when = rng.choice(
        [
            {"requiredDuringSchedulingIgnoredDuringExecution": [term]},
            {
                "preferredDuringSchedulingIgnoredDuringExecution": [
                    {"weight": 1, "podAffinityTerm": term}
                ]
            },
        ]
    )
    options = {
        "activeDeadlineSeconds": 3600,
        "priorityClassName": rng.choice(["high", "low"]),
        "runtimeClassName": "heavy",
        "affinity": {rng.choice(["podAffinity", "podAntiAffinity"]): when},
    }
    return {key: value for key, value in options.items() if rng.random() < 0.3}


def following(spec, changes):
    """A pod's spec after someone has made the changes that `explain` lists."""
    spec = copy.deepcopy(spec)
    parts = {c["name"]: c for c in (*spec.get("initContainers", ()), *spec["containers"])} | {
        "": spec
    }
    for edit in changes:
        if not edit.side:
            del spec["resources"]
            continue
        amounts = parts[edit.part.name].setdefault("resources", {}).setdefault(edit.side, {})
        if edit.remove:
            del amounts[edit.resource]
        else:
            amounts[edit.resource] = format_quantity(edit.resource, edit.amount or edit.example)
    return spec
