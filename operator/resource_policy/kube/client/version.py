"""Asking an API server for its version."""

from typing import Any

from msgspec import MsgspecError, json

from resource_policy.core.apiserver.versions import parse_version
from resource_policy.core.model.snapshot import Version
from resource_policy.kube.client.errors import ClusterError
from resource_policy.kube.client.requests import Client, Request


def server_version(client: Client) -> Version:
    """The version whose rules it follows, which is an older one while it emulates that."""
    try:
        found = json.decode(client.send(Request("GET", "/version")), type=dict[str, Any])
    except MsgspecError:
        found = {}
    emulated = f"{found.get('emulationMajor')}.{found.get('emulationMinor')}"
    if version := parse_version(emulated) or parse_version(str(found.get("gitVersion"))):
        return version
    raise ClusterError(f"{client.server} did not say its version; is it a Kubernetes API server?")
