"""Which tool keeps an object, and would put it back after a deletion."""

from collections.abc import Sequence

from msgspec import Struct, json

from resource_policy.api import names
from resource_policy.kube.decode import wire

_BY_KEY = {
    "argocd.argoproj.io/": "Argo CD",
    "kustomize.toolkit.fluxcd.io/": "Flux",
    "helm.toolkit.fluxcd.io/": "Flux",
    "meta.helm.sh/": "Helm",
    "generate.kyverno.io/": "Kyverno",
    "capsule.clastix.io/": "Capsule",
    "resourcequota.management.cattle.io/": "Rancher",
    "configmanagement.gke.io/": "Config Sync",
}
_BY_MANAGER = {
    "argocd": "Argo CD",
    "kustomize-controller": "Flux",
    "helm": "Helm",
    "Terraform": "Terraform",
}


class _Metadata(wire.Identity):
    uid: str = ""
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    owner_references: tuple[wire.Owner, ...] = ()
    managed_fields: tuple[wire.Manager, ...] = ()


class _Object(Struct):
    metadata: _Metadata


def releases_in(page: bytes) -> dict[str, str]:
    """The Helm release of each object that has one, by its UID."""
    if b"meta.helm.sh" not in page and b'"Helm"' not in page:
        return {}
    items = json.decode(page, type=wire.Page[_Object]).items or ()
    return {item.metadata.uid: name for item in items if (name := _release(item.metadata))}


def release_and_owner(data: bytes) -> tuple[str | None, wire.Owner | None]:
    metadata = json.decode(data, type=_Object).metadata
    return _release(metadata), next((o for o in metadata.owner_references if o.controller), None)


def _release(metadata: _Metadata) -> str | None:
    """Where a GitOps tool has rendered the chart, only the labels say so."""
    by_helm = metadata.labels.get(names.MANAGED_BY_LABEL) == "Helm"
    labelled = metadata.labels.get("app.kubernetes.io/instance") if by_helm else None
    return metadata.annotations.get("meta.helm.sh/release-name") or labelled


class Managers:
    """An observer of the listing of one kind."""

    def __init__(self) -> None:
        self.found: dict[tuple[str, str], str] = {}
        """By namespace and name."""

    def __call__(self, page: bytes, _: Sequence[object]) -> None:
        for item in json.decode(page, type=wire.Page[_Object]).items or ():
            if manager := _manager(item.metadata):
                self.found[item.metadata.namespace, item.metadata.name] = manager


def _manager(metadata: _Metadata) -> str:
    keys, managers = (*metadata.labels, *metadata.annotations), metadata.managed_fields
    managed_by = metadata.labels.get(names.MANAGED_BY_LABEL, "")
    signs = (
        *(tool for start, tool in _BY_KEY.items() if any(key.startswith(start) for key in keys)),
        *(
            t
            for start, t in _BY_MANAGER.items()
            if any(m.manager.startswith(start) for m in managers)
        ),
        *(f"its owner {owner.kind:.63}/{owner.name:.253}" for owner in metadata.owner_references),
        *([managed_by] if managed_by not in ("", names.OPERATOR) else []),
        *(["a GitOps tool"] if "app.kubernetes.io/instance" in metadata.labels else []),
    )
    return signs[0] if signs else ""
