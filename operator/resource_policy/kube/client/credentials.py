"""Finding credentials with the `kubernetes` package's loaders, but choosing as kubectl does."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from kubernetes import client, config

from resource_policy.kube.client.errors import ClusterError
from resource_policy.kube.client.plugin import Credential, run_plugin
from resource_policy.kube.client.proxies import proxy_for, proxy_headers

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_PLUGIN_EXTENSION = "client.authentication.k8s.io/exec"


@dataclass(frozen=True)
class Credentials:
    """Where to look. A kubeconfig or a context that is named always wins."""

    kubeconfig: str | None = None
    context: str | None = None
    prefer_in_cluster: bool = False
    user: str | None = None
    """Whom to impersonate, in place of the kubeconfig's `as`."""
    groups: tuple[str, ...] = ()

    def load(self) -> client.Configuration:
        """Its `impersonation` holds the headers for that, as pairs."""
        configuration = client.Configuration()
        with self._worded():
            user: Mapping[str, Any] = {}
            proxy = None
            if self._in_cluster():
                config.load_incluster_config(configuration)
            else:
                user, proxy = self._load_kubeconfig(configuration)
            configuration.proxy, configuration.no_proxy = proxy_for(configuration.host, proxy), ""
            configuration.proxy_headers = proxy_headers(configuration.proxy)
            configuration.impersonation = self._impersonation(user)
        return configuration

    def namespace(self) -> str:
        """The namespace that kubectl would use without -n."""
        if self._in_cluster():
            return _POD_NAMESPACE.read_text().strip() if _POD_NAMESPACE.exists() else "default"
        with self._worded():
            return str(self._merged()[1]["context"].safe_get("namespace") or "default")

    def context_name(self) -> str:
        if self._in_cluster():
            return "(the pod's service account)"
        with self._worded():
            return str(self._merged()[1]["name"])

    @contextmanager
    def _worded(self) -> Iterator[None]:
        try:
            yield
        except ClusterError:
            raise
        except Exception as error:  # The loaders let YAML, key and type errors through.
            source = "the pod's service account" if self._in_cluster() else self._paths()
            cause = " ".join(str(error).split())[:300]
            raise ClusterError(f"no credentials: can't use {source}: {cause}") from error

    def _merged(self) -> tuple[Any, Any]:
        """The merger and the context. The first `current-context` counts, and not the last."""
        if not (files := self._files()):
            raise ClusterError(
                f"no credentials: no kubeconfig at {self._paths()};"
                " set KUBECONFIG, pass --kubeconfig, or run in a pod"
            )
        merger = config.kube_config.KubeConfigMerger(os.pathsep.join(map(str, files)))
        current = (found.get("current-context") for found in merger.config_files.values())
        if not (name := self.context or next(filter(None, current), None)):
            raise ClusterError(
                f"no credentials: {self._paths()} has no current-context; pass --context"
            )
        return merger, merger.config["contexts"].get_with_name(name)

    def _load_kubeconfig(
        self, configuration: client.Configuration
    ) -> tuple[Mapping[str, Any], str | None]:
        """Returns the context's user, and its cluster's proxy."""
        merger, context = self._merged()
        cluster = merger.config["clusters"].get_with_name(context["context"]["cluster"])["cluster"]
        entry = merger.config["users"].get_with_name(context["context"].safe_get("user"), safe=True)
        user = (entry.value.get("user") if entry else None) or {}
        plugin = user.pop("exec", None)
        file = entry and user.get("tokenFile") and Path(entry.path).parent / user["tokenFile"]
        token = user.pop("token", None) if file and file.is_file() else None
        loader = config.kube_config.KubeConfigLoader(
            merger.config,
            context["name"],
            config_base_path=None,
            config_persister=merger.save_changes,
        )
        loader.load_and_set(configuration)
        # In case a refreshed token has the file saved.
        user.update({key: value for key, value in (("exec", plugin), ("token", token)) if value})
        if plugin and not (configuration.api_key or configuration.cert_file):
            told = _cluster_info(cluster.value, configuration)
            _use_plugin(
                partial(run_plugin, plugin, Path(entry.path).resolve().parent, told), configuration
            )
        return user, cluster.safe_get("proxy-url")

    def _impersonation(self, user: Mapping[str, Any]) -> list[tuple[str, str]]:
        extra = user.get("as-user-extra") or {}
        values = {
            "User": [self.user or user.get("as")],
            "Uid": [user.get("as-uid")],
            "Group": self.groups or user.get("as-groups") or (),
        } | {f"Extra-{quote(key, safe='')}": found for key, found in extra.items()}
        return [
            (f"Impersonate-{name}", str(v)) for name, found in values.items() for v in found if v
        ]

    def _paths(self) -> str:
        return self.kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"

    def _files(self) -> list[Path]:
        """kubectl passes over those that are missing or empty."""
        paths = (Path(path).expanduser() for path in self._paths().split(os.pathsep) if path)
        return [path for path in paths if path.is_file() and path.read_bytes().strip()]

    def _in_cluster(self) -> bool:
        if self.kubeconfig or self.context or "KUBERNETES_SERVICE_HOST" not in os.environ:
            return False
        return self.prefer_in_cluster or not self._files()


def _cluster_info(
    cluster: Mapping[str, Any], configuration: client.Configuration
) -> dict[str, Any]:
    plain = ("server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url")
    told = {key: cluster[key] for key in plain if key in cluster}
    if configuration.ssl_ca_cert:
        told["certificate-authority-data"] = Path(configuration.ssl_ca_cert).read_bytes()
    found = (
        e["extension"] for e in cluster.get("extensions") or () if e["name"] == _PLUGIN_EXTENSION
    )
    return told | {"config": next(found, None)}


def _use_plugin(run: Callable[[], Credential], configuration: client.Configuration) -> None:
    credential = run()

    def refresh(_: object = None) -> None:
        nonlocal credential
        if credential.expired:
            credential = run()
        configuration.api_key["BearerToken"] = f"Bearer {credential.token}"

    if credential.token:
        configuration.api_key["BearerToken"] = f"Bearer {credential.token}"
        configuration.refresh_api_key_hook = refresh
    if credential.client_certificate_data:
        # TLS takes a key only from a file. When it expires, the 401 has everything loaded again.
        pem = f"{credential.client_certificate_data}\n{credential.client_key_data}"
        stored = config.kube_config.FileOrData(
            {"data": pem}, None, "data", base64_file_content=False
        )
        configuration.cert_file = configuration.key_file = stored.as_file()
