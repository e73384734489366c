"""Seeded random pods, LimitRanges and selectors, drawn close to the edges of the rules."""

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
            [resources(rng), roomy, roomy | {"requests": roomy["limits"]}]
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
