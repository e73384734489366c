"""The Helm chart's templates, made from the same documents as manifests/.

A place that a value sets holds a marker while the document is dumped, and gets its template after.
"""

import copy
import json
import re

from codegen.admission_policy import Manifest
from codegen.dumping import dump
from codegen.guard import IDENTITY
from resource_policy.api import names

_NAME = '{{ include "resource-policy.name" . }}'
_NAMESPACE = "{{ .Release.Namespace }}"
_PORT = 'include "resource-policy.webhookPort" .'
_MARKER = re.compile(r"^( *)(- )?([\w.]+): '?<<(with|is) (.*)>>'?$", re.MULTILINE)
KEEP = {
    "helm.sh/resource-policy": "keep",
    "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
}
"""Deleting a CRD would delete every policy, and so every LimitRange and quota."""
_PER_RELEASE = (
    "ServiceAccount",
    "Deployment",
    "Service",
    "ServiceMonitor",
    "PrometheusRule",
    "NetworkPolicy",
)


def template(*documents: Manifest, when: str | None = None) -> str:
    text = dump(*map(_marked, documents))
    # Alerts and legends have braces of their own.
    text = re.sub(r"\{\{", '{{ "{{" }}', text)
    text = text.replace("RELEASE_NAME", _NAME).replace("RELEASE_NAMESPACE", _NAMESPACE)
    text = text.replace(f"kubectl -n {names.OPERATOR_NAMESPACE}", f"kubectl -n {_NAMESPACE}")
    text = text.replace(f"deploy/{names.OPERATOR}", f"deploy/{_NAME}")
    text = text.replace(IDENTITY, f"system:serviceaccount:{_NAMESPACE}:{_NAME}")
    # The default namespace stays protected, as the operator and the commands always take it to be.
    other = f'{{{{ if ne .Release.Namespace "{names.OPERATOR_NAMESPACE}" }}}}'
    text = text.replace(
        f", '{names.OPERATOR_NAMESPACE}']",
        f", '{names.OPERATOR_NAMESPACE}'{other}, '{_NAMESPACE}'{{{{ end }}}}]",
    )
    text = re.sub(
        rf"^( *- ){names.OPERATOR_NAMESPACE}$",
        lambda match: (
            f"{match[0]}{other}\n{match[1]}{{{{ .Release.Namespace | quote }}}}{{{{ end }}}}"
        ),
        text,
        flags=re.MULTILINE,
    )
    text = _MARKER.sub(_filled, text)
    return f"{{{{- if {when} }}}}\n{text}{{{{- end }}}}\n" if when else text


def _filled(match: re.Match[str]) -> str:
    indent, dash, key, how, value = match.groups("")
    if how == "is":
        return f"{indent}{dash}{key}: {{{{ {value} | toJson }}}}"
    return (
        f"{indent}{{{{- with {value} }}}}\n{indent}{key}:"
        f" {{{{ toJson . }}}}\n{indent}{{{{- end }}}}"
    )


def _marked(document: Manifest) -> Manifest:
    found = copy.deepcopy(document)
    kind, metadata = found["kind"], found["metadata"]
    if metadata["name"] == names.GATE:
        service = (
            found["webhooks"][0]["clientConfig"]["service"] if "webhooks" in found else metadata
        )
        service["namespace"] = "<<is .Release.Namespace>>"
    elif kind in _PER_RELEASE:
        metadata |= {"name": "RELEASE_NAME", "namespace": "<<is .Release.Namespace>>"}
    if kind == "CustomResourceDefinition":
        metadata["annotations"] = KEEP
    elif kind == "ClusterRoleBinding":
        found["subjects"][0] |= {"name": "RELEASE_NAME", "namespace": "<<is .Release.Namespace>>"}
    elif kind in ("ServiceMonitor", "PrometheusRule"):
        key = kind[0].lower() + kind[1:]
        metadata["labels"] = (
            f'<<is merge (deepCopy .Values.{key}.labels) (include "resource-policy.labels" . |'
            f" fromYaml)>>"
        )
    elif kind == "ValidatingAdmissionPolicy" and metadata["name"] == names.DENY_ADMISSION_POLICY:
        found["spec"]["failurePolicy"] = (
            '<<is ternary "Fail" "Ignore" (default false .Values.failClosed)>>'
        )
    elif kind == "NetworkPolicy":
        found["spec"]["ingress"][0]["from"] = "<<with .Values.networkPolicy.from>>"
        found["spec"]["ingress"][1]["ports"][0]["port"] = f"<<is {_PORT} | int>>"
    elif kind == "Deployment":
        _mark_pod(found["spec"]["template"])
        # A new pod on the host's network can't start beside the old one.
        found["spec"]["strategy"] = _on_host('(dict "rollingUpdate" (dict "maxUnavailable" 1))')
    return found


def _on_host(value: str) -> str:
    return f"<<with and .Values.hostNetwork {value}>>"


def _mark_pod(pod: Manifest) -> None:
    pod["metadata"]["annotations"] = "<<with .Values.podAnnotations>>"
    spec = pod["spec"]
    spec["serviceAccountName"] = "RELEASE_NAME"
    for key in ("imagePullSecrets", "priorityClassName", "nodeSelector", "tolerations", "affinity"):
        spec[key] = f"<<with .Values.{key}>>"
    spec |= {"hostNetwork": _on_host("true"), "dnsPolicy": _on_host('"ClusterFirstWithHostNet"')}
    (container,) = spec["containers"]
    container["ports"][1]["containerPort"] = f"<<is {_PORT} | int>>"
    address = f'(dict "name" "{container["env"][0]["name"]}" "value" (printf ":%s" ({_PORT})))'
    # `helm upgrade --reuse-values` brings no new defaults, and must not drop these.
    for holder, value in ((spec, "podSecurityContext"), (container, "securityContext")):
        built_in = json.dumps(holder["securityContext"])
        holder["securityContext"] = f"<<is .Values.{value} | default (fromJson `{built_in}`)>>"
    arguments = " ".join(f'"{argument}"' for argument in container["args"])
    container |= {
        "image": (
            '<<is printf "%s:%s" .Values.image.repository (include "resource-policy.text"'
            " (.Values.image.tag | default .Chart.AppVersion))>>"
        ),
        "imagePullPolicy": "<<with .Values.image.pullPolicy>>",
        "args": f"<<is concat (list {arguments}) .Values.extraArgs>>",
        "env": f"<<is concat (list {address}) .Values.extraEnv>>",
        "resources": "<<is .Values.resources>>",
    }
