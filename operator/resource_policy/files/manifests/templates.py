"""The pods that an object in a file makes, whatever its kind."""

from typing import Any

from msgspec.structs import replace

from resource_policy.api.model import Path
from resource_policy.core.model.records import Ref, Workload
from resource_policy.files.manifests.lint import Linter
from resource_policy.files.yaml.documents import Fields, looks_unrendered
from resource_policy.kube.decode import pods, wire, workloads

TEMPLATE = ("spec", "template")
JOB_TEMPLATE = ("spec", "jobTemplate", *TEMPLATE)
_SIZES = ("replicas", "parallelism", "completions")
_CLAIM_ONLY = {"storage"}


def template_in(root: Fields) -> Path | None:
    """Where an object of another kind has a pod template, if that is at a usual place."""
    for path in (TEMPLATE, JOB_TEMPLATE):
        node: Any = root
        for key in (*path, "spec", "containers"):
            node = node.get(key) if isinstance(node, dict) else None
        if node and isinstance(node, list):
            return path
    return None


def hidden_resources(root: Fields, judged: Any = None) -> int | None:
    """The first line that looks like a container or its resources, outside of `judged`."""
    lines, stack = [], [value for key, value in root.items() if key not in ("metadata", "status")]
    holders: list[Any] = [root]
    while stack:
        node = stack.pop()
        if isinstance(node, list):
            stack += node
        elif isinstance(node, Fields) and node is not judged:
            holders.append(node)
            stack += node.values()
    for node in holders:
        containers = node.get("containers")
        if _is_container_like(node.get("resources")):
            lines.append(node.lines["resources"])
        elif isinstance(containers, list) and any(
            isinstance(c, dict) and {"name", "image"} <= c.keys() for c in containers
        ):
            lines.append(node.lines["containers"])
    return min(lines, default=None)


def _is_container_like(resources: Any) -> bool:
    sides = (
        (resources.get(side) for side in ("requests", "limits"))
        if isinstance(resources, dict)
        else ()
    )
    return any(isinstance(side, dict) and side.keys() - _CLAIM_ONLY for side in sides)


def bare_pod(linter: Linter, name: str) -> tuple[Workload, bool]:
    linter.pod_spec(("spec",))
    return _of_template(linter, (), name, 1), True


def built_in_workload(linter: Linter, path: Path, name: str) -> tuple[Workload, bool]:
    """Also whether the file says how many pods it has."""
    root = linter.root
    for depth in range(1, len(path) + 1):
        linter.mapping(path[:depth], "controller" if depth % 2 else "template")
    _lint_template(linter, path)
    for claim in linter.indexes(("spec", "volumeClaimTemplates")):
        linter.claim(claim)
    spec = linter.at(path[:-1])
    open_sizes = [key for key in _SIZES if looks_unrendered(spec.get(key))]
    # What an export says of its past doesn't bear on what it will do.
    for node, keys in ((spec, open_sizes), (root, ["status"])):
        for key in keys:
            node.pop(key, None)
    if root["kind"] == "CronJob":
        found = workloads.cron_job_record(linter.decode((), wire.CronJob))
    else:
        decoded = linter.decode((), wire.Controller)
        decoded.metadata.owner_references = wire.NULL
        record = workloads.controller_record(root["apiVersion"], root["kind"], decoded)
        assert record is not None
        found = record
    daemon = root["kind"] == "DaemonSet"
    ref = replace(found.ref, name=name)
    return replace(found, ref=ref, owner=None, replicas=1 if daemon else found.replicas), not (
        daemon or open_sizes
    )


def custom_workload(linter: Linter, path: Path, name: str) -> tuple[Workload, bool]:
    root, containers = linter.root, linter.indexes((*path, "spec", "containers"))
    for index, container in enumerate(containers):
        # As Knative names them.
        default = "user-container" if len(containers) == 1 else f"user-container-{index}"
        linter.mapping(container).setdefault("name", default)
    _lint_template(linter, path)
    sized = isinstance(replicas := root["spec"].get("replicas"), int)
    return _of_template(linter, path, name, replicas if sized else 1), sized


def _of_template(linter: Linter, path: Path, name: str, replicas: int) -> Workload:
    template, ref = (
        linter.decode(path, wire.Template),
        Ref(linter.root["apiVersion"], linter.root["kind"], name, ""),
    )
    resources, labels = pods.resources_of(template.spec), bytes(template.metadata.labels)
    return Workload(ref=ref, resources=resources, labels=labels, replicas=replicas)


def _lint_template(linter: Linter, path: Path) -> None:
    linter.metadata((*path, "metadata"), required=False)
    linter.pod_spec((*path, "spec"))
