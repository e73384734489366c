"""Files as people save them, and as they get them wrong."""

import json

import pytest
import yaml

from resource_policy.files import text as sources
from tests.commands import cli
from tests.records import owned_by

POD = """\
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
    - name: app
      resources:
        requests:
          cpu: 0.5
        limits:
          cpu: 1
          memory: 1Gi
"""
PARSED = yaml.safe_load(POD)
JSON = json.dumps(PARSED, indent="\t")
SERVICE = '{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "\\ud83d\\ude00"}}'
EXPORT = PARSED | {"status": {"qosClass": "Guaranteed"}}
EXPORT["metadata"] = {"name": "web", "uid": "1", "creationTimestamp": None, "labels": None}
SAME = {
    "empty documents": f"---\n# nothing\n---\n{POD}---\n...\n---\n",
    "list": yaml.dump({"apiVersion": "v1", "kind": "List", "items": [EXPORT]}),
    "typed list": json.dumps(
        {
            "apiVersion": "v1",
            "kind": "PodList",
            "items": [{k: PARSED[k] for k in ("metadata", "spec")}],
        }
    ),
    "json with tabs": JSON,
    "json stream": f"{SERVICE}\n{JSON}",
    "bom and crlf": POD.replace("\n", "\r\n").encode("utf-8-sig"),
    "joined files with boms": f"\ufeffapiVersion: v1\nkind: Service\n---\n\ufeff{POD}",
    "utf-16": POD.encode("utf-16"),
    "utf-16 without a mark": POD.encode("utf-16-be"),
    "merge keys": POD.replace("requests:", "requests: &small").replace(
        "limits:", "limits:\n          <<: *small"
    ),
    "nulls": POD.replace("spec:", "spec:\n  resources:\n  initContainers: ~") + "        claims:\n",
    "other spellings": POD.replace("0.5", "5e-1")
    .replace("cpu: 1", "cpu: 0x1")
    .replace("1Gi", "1_073_741_824"),
}
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
TALL = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200))


@pytest.mark.parametrize("name", SAME)
def test_every_form_gives_the_same_result(name):
    (found,) = cli("check", "-f", "-", "-o", "json", stdin=SAME[name]).json["workloads"]
    assert (found["qosClass"], found["resources"]) == (
        "Burstable",
        {
            "app": {
                "requests": {"cpu": "500m", "memory": "1Gi"},
                "limits": {"cpu": "1", "memory": "1Gi"},
            }
        },
    )


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (POD.replace("metadata", "meatadata"), 3, 'did you mean "metadata"'),
        (POD.replace("kind", "knid"), 2, "knid: unknown field"),
        (POD.replace("Pod", "pod"), 2, 'did you mean "Pod"'),
        (POD.replace("v1", "apps/v1"), 1, "a Pod needs v1"),
        (POD.replace("resources", "resouces"), 8, 'did you mean "resources"'),
        (POD.replace("limits", "limit"), 11, 'did you mean "limits"'),
        (POD.replace("        limits", "      limits"), 11, "check its indentation"),
        (POD.replace("1Gi", "1GB"), 13, '"1GB" is not a quantity; write 1Gi or 1G'),
        (POD.replace("  name: web", "\tname: web"), 4, "a tab"),
        (POD.replace("0.5", "{{ .Values.cpu }}"), 10, "unrendered template"),
        (POD.replace("0.5", "${CPU}"), 10, "unrendered template"),
        (POD.replace("web", "web-{{ .Release.Name }}"), 4, "unrendered template"),
        (POD.replace("spec:", "{{- if .Values.x }}\nspec:"), 5, "unrendered template"),
        (
            POD.replace("name: web", "name: web\n  labels: {canary: y}"),
            5,
            "kubectl reads it as true",
        ),
        (POD.replace("name: web", "name: web\n  labels: {tier: 'a '}"), 5, "not a label value"),
        (POD.replace("name: web", "name: web\n  namespace: Shop"), 5, '"Shop" is not a name'),
        (POD.replace(": ", ":\u00a0").replace(":\n", ":\u00a0\n"), 1, "no-break spaces"),
        (POD.replace("- name", "  name"), 6, "must be a list"),
        (POD + "    - name: app\n", 14, "is used twice"),
        (POD + "      restartPolicy: [a]\n", 14, "Expected `str`"),
        (POD.replace("web", "*nowhere"), 4, "no complete anchor"),
        (POD.replace("web", "w\x07b"), 4, "control character"),
        (POD.replace("web", "w\xe9b").encode("latin-1"), 4, "not UTF-8"),
        (f"{SERVICE}\n{JSON}".replace("1Gi", "1gb"), 18, "not a quantity"),
        ("just words", 1, "not a Kubernetes object"),
        ("[" * 100_000, 1, "deeper than 100"),
        (TALL, 100, "deeper than 100"),
        (BOMB, 18, "aliases expand to more than 16 MiB"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_gets_its_file_line_and_cause(tmp_path, text, line, cause):
    file = tmp_path / "pod.yaml"
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    ran = cli("check", "-f", file)
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert ran.err.startswith(f"error: {file}:{line}: ") and cause in ran.err


def test_a_bad_policy_points_at_its_field():
    policy = "apiVersion: resourcepolicy.dev/v1alpha1\nkind: ResourcePolicy\n"
    policy += "metadata: {name: p}\nspec:\n"
    limits = (
        "  namespaceSelector: {}\n  limits:\n  - type: Pod\n    max: {cpu: 1}\n    min: {cpu: 2}\n"
    )
    assert (
        ":9: spec.limits[0].min.cpu: 2 is greater than max 1"
        in cli("check", "-", stdin=policy + limits).err
    )
    assert (
        ":5: spec.namespaceSelektor: unknown field"
        in cli("check", "-", stdin=policy + "  namespaceSelektor: {}").err
    )


def test_no_input_and_too_much_are_refused():
    assert "no Kubernetes objects" in cli("check", "-", stdin="").err
    assert "larger than 32 MiB" in cli("check", "-", stdin=b"#" * (sources.MAX_BYTES + 1)).err


def test_a_folder_is_searched_for_manifests_among_other_files(tmp_path):
    files = {
        "a/pod.yml": POD,
        "values.yaml": "replicas: 3",
        "patch.json": "[]",
        "Chart.yaml": "apiVersion: v2",
        ".git/x.yaml": "{",
        "notes.txt": "{",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    ran = cli("check", tmp_path, tmp_path / "a/pod.yml", "-o", "json")
    assert [found["name"] for found in ran.json["workloads"]] == ["web"]


def test_an_export_counts_owned_objects_under_their_owner():
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": "rs"}}
    owner["spec"] = {"selector": {"matchLabels": {"a": "b"}}, "template": {"spec": PARSED["spec"]}}
    ran = cli("check", "-", "-o", "json", stdin=[owned_by(PARSED, owner), owner])
    assert [found["kind"] for found in ran.json["workloads"]] == ["ReplicaSet"]
