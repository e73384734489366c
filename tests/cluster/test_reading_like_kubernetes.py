import json

from resource_policy.files.yaml.documents import parse
from tests.commands import cli
from tests.lab import objects

SCALARS = """y N yes Off TRUE tRue ~ Null 010 08 0o17 0x1F 0b11 1_000 +5 -0 1e3 1E+3
1.0 .5 5. 1e-7 0.1 1:30 2027-03-31 2027-03-31T00:00:00Z 1Gi 1e 0x 1.2.3
12345678901234567890123 9007199254740993 = "1" '~'"""
DOCUMENT = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: probe}
anchors: [&a {k: a, a: 1}, &b {k: b, b: 1}]
merges: [{<<: *a, k: own}, {k: own, <<: *a}, {<<: [*a, *b]}]
twice: {k: 1, k: 2}
keys: {1: a, yes: b, 0.5: c}
tagged: [!!str 1, !!int "2"]
scalars:
"""


def test_scalars_and_merges_are_read_as_kubectl_reads_them(cluster):
    text = DOCUMENT + "".join(f"- {scalar}\n" for scalar in SCALARS.split())
    read = cluster.kubectl(
        "patch", "--local", "--type=merge", "-p={}", "-o=json", "-f-", stdin=text
    )
    ((ours, _),) = parse(text, "probe")
    assert json.dumps(ours, sort_keys=True) == json.dumps(json.loads(read.stdout), sort_keys=True)


def test_no_real_kind_or_field_is_taken_for_a_misspelling(cluster):
    def fields(name, group="api/v1"):
        schemas = cluster.api.call("GET", f"/openapi/v3/{group}")["components"]["schemas"]
        (schema,) = (found for key, found in schemas.items() if key.endswith(f".v1.{name}"))
        return dict.fromkeys(schema["properties"])

    pod_spec = fields("PodSpec") | {"containers": [fields("Container") | objects.container()]}
    claim = objects.claim("ns", "c", "1Gi")
    claim["spec"] = fields("PersistentVolumeClaimSpec") | claim["spec"]
    claim["metadata"] = fields("ObjectMeta") | claim["metadata"]
    manifests = [claim]
    for group, kinds in (
        ("apps", ("Deployment", "StatefulSet", "DaemonSet")),
        ("batch", ("Job", "CronJob")),
    ):
        for kind in kinds:
            manifests.append(found := objects.workload(kind, "ns", "w", pod_spec=pod_spec))
            found["spec"] = fields(f"{kind}Spec", f"apis/{group}/v1") | found["spec"]
    for line in cluster.kubectl("api-resources", "--no-headers").stdout.splitlines():
        *_, version, _, kind = line.split()
        ran = cli("check", "-", stdin=[{"apiVersion": version, "kind": kind}])
        assert ran.code == 0 or "metadata: is required" in ran.err, (kind, ran.err)
    ran = cli("check", "-", "-o", "json", stdin=manifests)
    assert (ran.err, len(ran.json["workloads"])) == ("", len(manifests))
