"""A small client for the lab, apart from the operator's own so that it can check it."""

import json

import urllib3

_GROUPS = {
    "apis/apps/v1": ("deployments", "replicasets", "statefulsets", "daemonsets"),
    "apis/batch/v1": ("jobs", "cronjobs"),
    "apis/node.k8s.io/v1": ("runtimeclasses",),
    "apis/resourcepolicy.dev/v1alpha1": ("resourcepolicies", "appliedresourcepolicies"),
    "apis/rbac.authorization.k8s.io/v1": ("clusterroles", "clusterrolebindings", "rolebindings"),
    "apis/autoscaling/v2": ("horizontalpodautoscalers",),
    "apis/policy/v1": ("poddisruptionbudgets",),
    "apis/storage.k8s.io/v1": ("csinodes", "storageclasses"),
    "apis/scheduling.k8s.io/v1": ("priorityclasses",),
    "apis/admissionregistration.k8s.io/v1": (
        "validatingadmissionpolicies",
        "validatingadmissionpolicybindings",
        "validatingwebhookconfigurations",
    ),
}


class Refused(AssertionError):
    def __init__(self, status, message):
        super().__init__(f"{status}: {message}")
        self.status, self.message = status, message


def path(plural, namespace=None, name=None):
    group = next((group for group, plurals in _GROUPS.items() if plural in plurals), "api/v1")
    scope = f"/namespaces/{namespace}" if namespace else ""
    return f"/{group}{scope}/{plural}" + (f"/{name}" if name else "")


def collection(manifest):
    kind = manifest["kind"].lower()
    plural = (
        f"{kind[:-1]}ies" if kind[-1] == "y" else f"{kind}es" if kind[-1] == "s" else f"{kind}s"
    )
    return path(plural, manifest["metadata"].get("namespace"))


class Api:
    def __init__(self, server, ca, token):
        self.server = server
        self._headers = {"Authorization": f"Bearer {token}"}
        self._pool = urllib3.PoolManager(ca_certs=str(ca), maxsize=16, retries=False, timeout=60)

    def raw(self, method, url, body=None, content_type="application/json", **options):
        headers = self._headers | {"Content-Type": content_type}
        data = None if body is None else json.dumps(body)
        return self._pool.request(method, self.server + url, body=data, headers=headers, **options)

    def call(self, *request):
        response = self.raw(*request)
        if response.status >= 300:
            is_status = response.data.startswith(b"{")
            raise Refused(
                response.status, response.json()["message"] if is_status else response.data
            )
        return response.json()

    def get(self, plural, namespace, name):
        """None if it doesn't exist."""
        try:
            return self.call("GET", path(plural, namespace, name))
        except Refused as error:
            if error.status != 404:
                raise
        return None

    def list(self, plural, namespace=None):
        return self.call("GET", path(plural, namespace)).get("items") or []

    def create(self, manifest):
        return self.call("POST", collection(manifest), manifest)

    def dry_run(self, manifest):
        """The raw response, with its status and its Warning headers."""
        return self.raw("POST", f"{collection(manifest)}?dryRun=All", manifest)

    def apply(self, manifest):
        url = f"{collection(manifest)}/{manifest['metadata']['name']}?fieldManager=lab&force=true"
        return self.call("PATCH", url, manifest, "application/apply-patch+yaml")

    def patch(self, plural, namespace, name, body):
        url = path(plural, namespace, name)
        return self.call("PATCH", url, body, "application/merge-patch+json")

    def delete(self, plural, namespace=None, name=None):
        """At once, as there is no kubelet to confirm it. Without a name, all of them."""
        options = {"gracePeriodSeconds": 0, "propagationPolicy": "Background"}
        return self.call("DELETE", path(plural, namespace, name), options)
