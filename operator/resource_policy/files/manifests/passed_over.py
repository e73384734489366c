"""The objects in the input that are not judged, and which of them stand for workloads."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, some_names

_RENDERED = "render what it deploys, as with `helm template` or -k, and check that"
FOLLOWED = {
    "helm.toolkit.fluxcd.io": "HelmRelease",
    "kustomize.toolkit.fluxcd.io": "Kustomization",
    "argoproj.io": "Application ApplicationSet",
}
FLUX_SOURCES = "source.toolkit.fluxcd.io"
GITOPS_KINDS = FOLLOWED | {
    FLUX_SOURCES: "GitRepository HelmRepository OCIRepository HelmChart Bucket"
}
_DEPLOYERS = {
    "helm.cattle.io": "HelmChart",
    "fleet.cattle.io": "GitRepo Bundle",
    "helm.crossplane.io": "Release",
    "kappctrl.k14s.io": "App",
    "operators.coreos.com": "Subscription ClusterServiceVersion",
}
_OPERATED = {
    "argoproj.io": "Rollout Workflow CronWorkflow WorkflowTemplate EventBus EventSource Sensor",
    "monitoring.coreos.com": "Prometheus PrometheusAgent Alertmanager ThanosRuler",
    "operator.victoriametrics.com": "VMSingle VMCluster VMAgent VMAlert VMAlertmanager",
    "grafana.integreatly.org": "Grafana",
    "opentelemetry.io": "OpenTelemetryCollector",
    "jaegertracing.io": "Jaeger",
    "postgresql.cnpg.io": "Cluster Pooler",
    "acid.zalan.do": "postgresql",
    "postgres-operator.crunchydata.com": "PostgresCluster",
    "pxc.percona.com": "PerconaXtraDBCluster",
    "psmdb.percona.com": "PerconaServerMongoDB",
    "k8s.mariadb.com": "MariaDB",
    "mysql.oracle.com": "InnoDBCluster",
    "mongodbcommunity.mongodb.com": "MongoDBCommunity",
    "clickhouse.altinity.com": "ClickHouseInstallation",
    "redis.redis.opstreelabs.in": "Redis RedisCluster RedisReplication RedisSentinel",
    "databases.spotahome.com": "RedisFailover",
    "kafka.strimzi.io": "Kafka KafkaNodePool KafkaConnect KafkaMirrorMaker2 KafkaBridge",
    "rabbitmq.com": "RabbitmqCluster",
    "elasticsearch.k8s.elastic.co": "Elasticsearch",
    "kibana.k8s.elastic.co": "Kibana",
    "k8s.keycloak.org": "Keycloak",
    "minio.min.io": "Tenant",
    "ceph.rook.io": "CephCluster",
    "sparkoperator.k8s.io": "SparkApplication ScheduledSparkApplication",
    "flink.apache.org": "FlinkDeployment",
    "ray.io": "RayCluster RayJob RayService",
    "kubeflow.org": "PyTorchJob TFJob MPIJob Notebook",
    "serving.kserve.io": "InferenceService",
    "serving.knative.dev": "Service",
    "keda.sh": "ScaledJob",
    "tekton.dev": "TaskRun PipelineRun",
    "kubevirt.io": "VirtualMachine VirtualMachineInstance",
    "install.istio.io": "IstioOperator",
    "apps.openshift.io": "DeploymentConfig",
}
_ADVICE = {
    (group, kind): advice
    for table, advice in (
        (FOLLOWED, "`check --gitops` follows it, from what the cluster syncs first"),
        (_DEPLOYERS, _RENDERED),
        (_OPERATED, "`resource-policy plan` judges it by its running pods"),
    )
    for group, kinds in table.items()
    for kind in kinds.split()
}
Note = tuple[Finding, str, int]
"""With its file and line."""


class Passed(NamedTuple):
    api_version: str
    kind: str
    name: str
    file: str
    line: int
    noted: bool = False
    """Whether it has a note of its own."""


@dataclass
class PassedOver:
    objects: list[Passed] = field(default_factory=list)

    def counts(self) -> dict[str, int]:
        """By kind, the commonest first."""
        counts = Counter(found.kind for found in self.objects)
        return dict(sorted(counts.items(), key=lambda entry: (-entry[1], entry[0])))

    def pod_makers(self) -> dict[tuple[str, str], list[Passed]]:
        """By group and kind, those that are known to stand for workloads and have no note."""
        kinds: dict[tuple[str, str], list[Passed]] = {}
        for found in self.objects:
            key = found.api_version.rpartition("/")[0], found.kind
            if key in _ADVICE and not found.noted:
                kinds.setdefault(key, []).append(found)
        return kinds

    def notes(self) -> Iterator[Note]:
        for (group, kind), (first, *others) in self.pod_makers().items():
            headline, detail = (
                f"{kind}/{first.name} was",
                "it stands for pods that it doesn't spell out",
            )
            if others:
                names = some_names([found.name for found in (first, *others)], 5)
                headline = f"{len(others) + 1:,} objects of kind {kind} were"
                detail = f"each of {names} stands for pods that it doesn't spell out"
            detail += f"; {_ADVICE[group, kind]}"
            note = Finding.of(
                Check.KIND_NOT_CHECKED,
                f"{headline} not checked",
                detail,
                subject=f"{kind}.{group}",
                objects=tuple(found.name for found in (first, *others)),
            )
            yield note, first.file, first.line


def count_words(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
