"""What may add containers to a workload's pods: a mutating webhook, or a mesh's usual mark."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.details import Webhook
from resource_policy.core.model.findings import Finding, some_names
from resource_policy.core.model.records import UNKNOWN_VALUE

Marks = Mapping[str, str]
"""An object's labels and annotations."""
_OFF = ("false", "disabled", "no", "off", "")


class _Mesh(Struct, frozen=True):
    name: str
    container: str
    keys: tuple[str, ...]
    """The first that a pod has decides, or else the first that its namespace has."""


_MESHES = (
    _Mesh("Istio", "istio-proxy", ("sidecar.istio.io/inject", "istio-injection", "istio.io/rev")),
    _Mesh("Linkerd", "linkerd-proxy", ("linkerd.io/inject",)),
    _Mesh("Kuma", "kuma-sidecar", ("kuma.io/sidecar-injection",)),
    _Mesh("Consul", "consul-dataplane", ("consul.hashicorp.com/connect-inject",)),
    _Mesh("Vault", "vault-agent", ("vault.hashicorp.com/agent-inject",)),
    _Mesh("Dapr", "daprd", ("dapr.io/enabled",)),
)
MESH_KEYS = frozenset(key for mesh in _MESHES for key in mesh.keys)


def meshes_for(namespace: Marks, pod: Marks, containers: Iterable[str]) -> list[str]:
    """Those that are switched on, and whose container the pod lacks."""
    if MESH_KEYS.isdisjoint(namespace) and MESH_KEYS.isdisjoint(pod):
        return []
    present = set(containers)
    return [m.name for m in _MESHES if _is_on(m, namespace, pod) and m.container not in present]


def webhooks_for(webhooks: Iterable[Webhook], namespace: Marks, pod: Marks) -> Iterator[str]:
    """A mesh's webhook is called for pods that opt out too, and leaves them alone."""
    off = [mesh.name.lower() for mesh in _MESHES if _is_on(mesh, namespace, pod) is False]
    for webhook in webhooks:
        if (
            webhook.namespaces.matches(namespace)
            and webhook.pods.decides(pod, UNKNOWN_VALUE) is not False
            and not any(name in webhook.name for name in off)
        ):
            yield f'webhook "{webhook.name}"'


def not_seen(injectors: list[str], namespace: str = "", asked: bool = False) -> Finding:
    detail = f"{some_names(injectors)} may add containers, and no pod shows them; " + (
        "a dry run does only once the namespace has these labels and admits the pod"
        if asked
        else "`resource-policy plan --ask-server` judges the pod that a cluster would really make"
    )
    headline, subject = "was judged without injected containers", ""
    if namespace:
        headline, subject = f'namespace "{namespace}" {headline}', f"namespace/{namespace}"
    return Finding.of(
        Check.INJECTION_NOT_SEEN, headline, detail, subject=subject, objects=tuple(injectors)
    )


def _is_on(mesh: _Mesh, namespace: Marks, pod: Marks) -> bool | None:
    values = (marks[key] for marks in (pod, namespace) for key in mesh.keys if key in marks)
    return next((value.lower() not in _OFF for value in values), None)
