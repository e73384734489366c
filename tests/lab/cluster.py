"""etcd, kube-apiserver, kube-scheduler and kube-controller-manager, with no kubelet."""

import base64
import json
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import urllib3

from resource_policy.api import names
from tests.lab import binaries, objects
from tests.lab.api import Api, path
from tests.lab.processes import Process, eventually, free_port, isolated_environment

SERVICE_ACCOUNT = f"system:serviceaccount:{names.OPERATOR_NAMESPACE}:{names.OPERATOR}"
_AUDIT_WRITES = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        {
            "level": "Metadata",
            "users": [SERVICE_ACCOUNT, "viewer"],
            "verbs": ["create", "update", "patch", "delete", "deletecollection"],
        }
    ],
}
# As some clouds do for their critical classes.
_CLASS_NEEDS_QUOTA = {
    "apiVersion": "apiserver.config.k8s.io/v1",
    "kind": "AdmissionConfiguration",
    "plugins": [
        {
            "name": "ResourceQuota",
            "configuration": {
                "apiVersion": "apiserver.config.k8s.io/v1",
                "kind": "ResourceQuotaConfiguration",
                "limitedResources": [
                    {
                        "resource": "pods",
                        "matchScopes": [
                            {"scopeName": "PriorityClass", "operator": "In", "values": ["reserved"]}
                        ],
                    }
                ],
            },
        }
    ],
}
# Without the node controller, which would taint and drain nodes that have no kubelet.
_CONTROLLERS = (
    "deployment,replicaset,replicationcontroller,statefulset,daemonset,job,cronjob,"
    "garbagecollector,namespace,resourcequota,clusterrole-aggregation,ephemeral-volume,"
    "disruption"
)


def _signing_key():
    """A random P-256 key in SEC 1 form, which needs no crypto library to write."""
    der = bytes.fromhex("303102010104207f") + secrets.token_bytes(31)
    body = base64.encodebytes(der + bytes.fromhex("a00a06082a8648ce3d030107")).decode()
    return f"-----BEGIN EC PRIVATE KEY-----\n{body}-----END EC PRIVATE KEY-----\n"


class Cluster:
    def __init__(self, version=binaries.VERSION, controllers=True, scheduler=True):
        self.version = version
        self.bin = binaries.kubernetes(version)
        self.processes = {}
        self._wanted = {"kube-controller-manager": controllers, "kube-scheduler": scheduler}
        self._port, self._etcd = free_port(), f"http://127.0.0.1:{free_port()}"
        self.server = f"https://127.0.0.1:{self._port}"
        self.tokens = {user: secrets.token_hex(16) for user in ("admin", "viewer", "team", "node")}

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="resource-policy-lab-"))
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in reversed(self.processes.values()):
            process.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def spawn(self, name, *command, **environment):
        """Start a process that ends with the cluster."""
        self.processes[name] = Process(command, self.folder / f"{name}.log", **environment)
        return self.processes[name]

    def _start(self):
        folder = self.folder
        self.ca = folder / "apiserver.crt"
        (folder / "signing.key").write_text(_signing_key())
        (folder / "audit.json").write_text(json.dumps(_AUDIT_WRITES))
        (folder / "admission.json").write_text(json.dumps(_CLASS_NEEDS_QUOTA))
        (folder / "tokens.csv").write_text(
            f"{self.tokens['admin']},admin,1,system:masters\n{self.tokens['viewer']},viewer,2\n"
            f"{self.tokens['team']},team,3\n{self.tokens['node']},system:node:a,4,system:nodes\n"
        )
        self.start_etcd()
        self.start_api_server()
        self.kubeconfig = self.write_kubeconfig("admin", {"token": self.tokens["admin"]})
        if self._wanted["kube-scheduler"]:
            self.start_component("kube-scheduler")
        if self._wanted["kube-controller-manager"]:
            self.start_component("kube-controller-manager", f"--controllers={_CONTROLLERS}")

    def start_etcd(self):
        self.spawn(
            "etcd",
            self.bin / "etcd",
            f"--data-dir={self.folder}/etcd",
            "--unsafe-no-fsync",
            f"--listen-client-urls={self._etcd}",
            f"--advertise-client-urls={self._etcd}",
            f"--listen-peer-urls=http://127.0.0.1:{free_port()}",
        )

    def start_component(self, program, *flags, name=None):
        return self.spawn(
            name or program,
            self.bin / program,
            f"--kubeconfig={self.kubeconfig}",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=500",
            "--kube-api-burst=500",
            *flags,
        )

    def type_warnings(self):
        """By admission policy. That controller takes 15 CPU seconds, so it runs only for this."""
        flag = "--controllers=validatingadmissionpolicy-status-controller"
        checker = self.start_component("kube-controller-manager", flag, name="type-checker")

        def warnings():
            found = self.api.list("validatingadmissionpolicies")
            for policy in found:
                assert (
                    policy["status"].get("observedGeneration") == policy["metadata"]["generation"]
                )
            return {p["metadata"]["name"]: p["status"].get("typeChecking") or None for p in found}

        found = eventually(warnings, timeout=150, interval=1)
        checker.kill()
        return found

    def start_api_server(self, port=None):
        """On another port, it can be changed while the operator can't reach it."""
        folder, port = self.folder, port or self._port
        process = self.spawn(
            "kube-apiserver",
            self.bin / "kube-apiserver",
            f"--etcd-servers={self._etcd}",
            f"--cert-dir={folder}",
            f"--secure-port={port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--authorization-mode=RBAC",
            f"--token-auth-file={folder}/tokens.csv",
            f"--service-account-key-file={folder}/signing.key",
            f"--service-account-signing-key-file={folder}/signing.key",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
            f"--admission-control-config-file={folder}/admission.json",
            f"--audit-policy-file={folder}/audit.json",
            f"--audit-log-path={folder}/audit.log",
        )

        def is_ready():
            if not process.running:
                raise binaries.LabError(f"kube-apiserver exited:\n{process.output()[-2000:]}")
            self.api = Api(f"https://127.0.0.1:{port}", self.ca, self.tokens["admin"])
            try:
                return self.api.raw("GET", "/readyz").status == 200
            except urllib3.exceptions.HTTPError:
                return False

        eventually(is_ready, timeout=120, interval=0.1)

    def write_kubeconfig(self, name, user, server=None):
        cluster = {"server": server or self.server, "certificate-authority": str(self.ca)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": name}}],
            "current-context": "lab",
        }
        file = self.folder / f"{name}.kubeconfig"
        file.write_text(json.dumps(config))
        return file

    def kubectl(self, *arguments, stdin=None, check=True):
        cache = f"--cache-dir={self.folder}/kubectl-cache"
        result = subprocess.run(
            [self.bin / "kubectl", f"--kubeconfig={self.kubeconfig}", cache, *arguments],
            input=stdin,
            capture_output=True,
            text=True,
            cwd=binaries.ROOT,
            env=isolated_environment(),
        )
        assert not check or result.returncode == 0, f"kubectl {arguments}: {result.stderr}"
        return result

    def install(self):
        """As a user would. No kubelet can run the Deployment's pod, so it is scaled to 0."""
        self.kubectl("apply", "-k", "manifests/")
        scale = {"spec": {"replicas": 0}}
        self.api.patch("deployments", names.OPERATOR_NAMESPACE, names.OPERATOR, scale)
        probe = objects.policy("probe", {}, limits=[{"type": "Container", "min": {"cpu": -1}}])
        eventually(lambda: self.api.dry_run(probe).status == 422)

    def route_gate(self, port):
        """With no kube-proxy here, the gate's Service becomes a name of this machine."""
        gate = self.api.get("validatingwebhookconfigurations", None, names.GATE)
        service = gate["webhooks"][0]["clientConfig"]["service"]
        spec = {"type": "ExternalName", "externalName": "localhost"}
        spec |= dict.fromkeys(("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"))
        self.api.patch("services", service["namespace"], service["name"], {"spec": spec})
        patch = [{"op": "add", "path": "/webhooks/0/clientConfig/service/port", "value": port}]
        url = path("validatingwebhookconfigurations", None, names.GATE)
        self.api.call("PATCH", url, patch, "application/json-patch+json")

    def wait_for_admission_policies(self):
        """The server loads them all together, so it has once a later one acts."""
        head = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "lab-probe"}}
        pods = {
            "apiGroups": [""],
            "apiVersions": ["v1"],
            "operations": ["CREATE"],
            "resources": ["pods"],
            "resourceNames": ["lab-probe"],
        }
        policy = {
            "matchConstraints": {"resourceRules": [pods]},
            "validations": [{"expression": "false"}],
        }
        binding = {"policyName": "lab-probe", "validationActions": ["Deny"]}
        self.api.create(head | {"kind": "ValidatingAdmissionPolicy", "spec": policy})
        self.api.create(head | {"kind": "ValidatingAdmissionPolicyBinding", "spec": binding})
        pod = objects.pod("default", "lab-probe")
        eventually(
            lambda: b"ValidatingAdmissionPolicy 'lab-probe'" in self.api.dry_run(pod).data, 60
        )
        for plural in ("validatingadmissionpolicybindings", "validatingadmissionpolicies"):
            self.api.delete(plural, None, "lab-probe")

    def wait_for_enforcement(self):
        """The API server looks for a new CRD as a parameter kind only every 30 seconds."""
        self.api.apply(objects.namespace("lab-probe", {"lab": "probe"}))
        qos = {"minimum": "Guaranteed", "action": "Deny"}
        self.api.apply(objects.policy("lab-probe", {"lab": "probe"}, qos=qos))
        pod = objects.pod("lab-probe", "probe")
        eventually(lambda: self.api.dry_run(pod).status == 403, timeout=90, interval=0.2)
        self.api.delete("resourcepolicies", None, "lab-probe")

    def service_account_token(self, namespace=names.OPERATOR_NAMESPACE, name=names.OPERATOR):
        url = f"/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token"
        return self.api.call("POST", url, {"spec": {"expirationSeconds": 7 * 86400}})["status"][
            "token"
        ]

    def writes(self, user=SERVICE_ACCOUNT):
        """The user's write requests so far, from the API server's audit log."""
        lines = (self.folder / "audit.log").read_text().split("\n")[:-1]
        return [
            f"{entry['verb']} {entry['requestURI']} {entry['responseStatus']['code']}"
            for entry in map(json.loads, lines)
            if entry["user"]["username"] == user and "dryRun=All" not in entry["requestURI"]
        ]
