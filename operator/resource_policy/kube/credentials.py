"""Finding credentials with the `kubernetes` package's loaders."""

import os
from dataclasses import dataclass
from pathlib import Path

from kubernetes import client, config

from resource_policy.kube.errors import ClusterError

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


@dataclass(frozen=True)
class Credentials:
    """Where to look. A kubeconfig or a context that is named always wins."""

    kubeconfig: str | None = None
    context: str | None = None
    prefer_in_cluster: bool = False

    def load(self) -> client.Configuration:
        configuration = client.Configuration()
        try:
            if self._in_cluster():
                config.load_incluster_config(configuration)
            elif not self._has_file():
                raise ClusterError(
                    f"no credentials: no kubeconfig at {self._paths()};"
                    " set KUBECONFIG, pass --kubeconfig, or run in a pod"
                )
            else:
                config.load_kube_config(self._paths(), self.context, configuration)
        except ClusterError:
            raise
        except Exception as error:  # The loaders let YAML, key and type errors through.
            source = "the pod's service account" if self._in_cluster() else self._paths()
            cause = " ".join(str(error).split())[:300]
            raise ClusterError(f"no credentials: can't use {source}: {cause}") from error
        return configuration

    def namespace(self) -> str:
        """The namespace that kubectl would use without -n."""
        if self._in_cluster():
            return _POD_NAMESPACE.read_text().strip() if _POD_NAMESPACE.exists() else "default"
        loader = config.kube_config.KubeConfigMerger(self._paths())
        active = config.kube_config.KubeConfigLoader(loader.config, self.context).current_context
        return str(active["context"].get("namespace") or "default")

    def _paths(self) -> str:
        return self.kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"

    def _has_file(self) -> bool:
        return any(Path(path).expanduser().is_file() for path in self._paths().split(os.pathsep))

    def _in_cluster(self) -> bool:
        if self.kubeconfig or self.context or "KUBERNETES_SERVICE_HOST" not in os.environ:
            return False
        return self.prefer_in_cluster or not self._has_file()
