"""Every generated file, by its path. A test fails when one on disk differs."""

from pathlib import Path
from typing import Any

import yaml

from codegen.dashboard import dashboard_json
from codegen.policy_validation import policy_validation
from codegen.qos_enforcement import qos_enforcement
from resource_policy.api import names
from resource_policy.api.crd import custom_resource_definition

ROOT = Path(__file__).parent.parent
_ALERTS = "manifests/monitoring/prometheus/alerts.yaml"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def _yaml(source: str, *documents: dict[str, Any]) -> str:
    text = yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, width=100)
    return f"# Generated from {source} by `make generate`.\n{text}"


def generated_files() -> dict[str, str]:
    rule = {
        "apiVersion": "monitoring.coreos.com/v1",
        "kind": "PrometheusRule",
        "metadata": {"name": names.OPERATOR, "namespace": names.OPERATOR_NAMESPACE},
        "spec": yaml.safe_load((ROOT / _ALERTS).read_text()),
    }
    qos = "codegen/qos_enforcement.py"
    return {
        "crds/resourcepolicies.yaml": _yaml(
            "operator/resource_policy/api/", custom_resource_definition()
        ),
        "manifests/admission/qos-warn.yaml": _yaml(qos, *qos_enforcement("Warn")),
        "manifests/admission/qos-deny.yaml": _yaml(qos, *qos_enforcement("Deny")),
        "manifests/admission/policy-validation.yaml": _yaml(
            "codegen/policy_validation.py", *policy_validation()
        ),
        "manifests/monitoring/prometheusrule.yaml": _yaml(_ALERTS, rule),
        "manifests/monitoring/grafana/dashboard.json": dashboard_json(),
    }
