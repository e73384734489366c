"""Running a kubeconfig's exec plugin as kubectl does.

The `kubernetes` package hides a plugin's prompts, runs it for every request in a token's last five
minutes, and goes on anonymously when it fails.
"""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import MsgspecError, Struct, json

from resource_policy.kube.client.errors import ClusterError
from resource_policy.kube.client.kuberc import require_allowed


class Credential(Struct, rename="camel"):
    token: str | None = None
    expiration_timestamp: datetime | None = None
    client_certificate_data: str | None = None
    client_key_data: str | None = None

    @property
    def expired(self) -> bool:
        expiry = self.expiration_timestamp
        return expiry is not None and expiry.timestamp() <= time.time()


class _Output(Struct, rename="camel"):
    api_version: str
    status: Credential


def run_plugin(settings: Mapping[str, Any], folder: Path, cluster: Mapping[str, Any]) -> Credential:
    """`folder` holds the kubeconfig, and `cluster` is what a plugin may ask to be told."""
    command, mode = str(settings["command"]), settings.get("interactiveMode", "IfAvailable")
    program = str(folder / command) if os.sep in command else command
    require_allowed(program)
    interactive = mode != "Never" and sys.stdin is not None and sys.stdin.isatty()
    if mode == "Always" and not interactive:
        raise ClusterError(
            f"no credentials: the plugin {command} needs a terminal on standard input"
        )
    spec = {"interactive": interactive} | (
        {"cluster": cluster} if settings.get("provideClusterInfo") else {}
    )
    info = {"apiVersion": settings["apiVersion"], "kind": "ExecCredential", "spec": spec}
    variables = {str(found["name"]): str(found["value"]) for found in settings.get("env") or ()}
    try:
        ran = subprocess.run(
            [program, *map(str, settings.get("args") or ())],
            env=os.environ | variables | {"KUBERNETES_EXEC_INFO": json.encode(info).decode()},
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )
    except OSError as error:
        hint = " ".join(
            str(settings.get("installHint") or "install it, or mend the kubeconfig").split()
        )
        raise ClusterError(
            f"no credentials: can't run the plugin {command}: {error.strerror}; {hint}"
        ) from None
    if ran.returncode:
        raise ClusterError(
            f"no credentials: the plugin {command} failed with exit code {ran.returncode}"
        )
    try:
        output = json.decode(ran.stdout, type=_Output)
    except MsgspecError as error:
        raise ClusterError(
            f"no credentials: the plugin {command} gave no ExecCredential: {error}"
        ) from None
    found = output.status
    if output.api_version != settings["apiVersion"]:
        raise ClusterError(
            f"no credentials: the plugin {command} answered in {output.api_version},"
            f" not {settings['apiVersion']}"
        )
    if not (found.token or (found.client_certificate_data and found.client_key_data)):
        raise ClusterError(
            f"no credentials: the plugin {command} gave neither a token nor a certificate"
        )
    return found
