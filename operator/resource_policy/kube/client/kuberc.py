"""Which credential plugins the user's kuberc lets kubectl run."""

import os
import shutil
from pathlib import Path
from typing import Literal

import yaml
from msgspec import MsgspecError, Struct, convert

from resource_policy.kube.client.errors import ClusterError


class _Allowed(Struct):
    command: str = ""
    name: str = ""
    """What `command` was first called."""


class _Preference(Struct, rename="camel"):
    credential_plugin_policy: Literal["", "AllowAll", "DenyAll", "Allowlist"] | None = None
    credential_plugin_allowlist: list[_Allowed] | None = None


def require_allowed(program: str) -> None:
    """A kuberc that can't be read might forbid it, so it does."""
    named = os.environ.get("KUBERC", "")
    file = Path(named or os.path.expanduser("~/.kube/kuberc"))  # noqa: PTH111
    if (
        named == "off"
        or os.environ.get("KUBECTL_KUBERC") == "false"
        or not (named or file.exists())
    ):
        return
    try:
        documents = filter(None, yaml.safe_load_all(file.read_bytes()))
        found = convert(next(documents, {}), _Preference)
    except (OSError, MsgspecError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
        raise ClusterError(f"no credentials: can't read the kuberc {file}: {cause}") from None
    policy, entries = found.credential_plugin_policy, found.credential_plugin_allowlist
    allowed = {_located(entry.command or entry.name) for entry in entries or ()}
    listed = policy == "Allowlist" or entries is not None
    if policy == "DenyAll" or (listed and _located(program) not in allowed):
        field = "credentialPluginPolicy" if policy == "DenyAll" else "credentialPluginAllowlist"
        raise ClusterError(f"no credentials: {field} in {file} doesn't allow the plugin {program}")


def _located(command: str) -> str:
    return os.path.normpath(shutil.which(command) or command)
