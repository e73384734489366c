"""AdmissionReviews of a quota's status, and the configuration that has them sent."""

from typing import Annotated, Any

from msgspec import Meta, field, json

from resource_policy.kube.decode.wire import Quantities, Wire

CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
API_SERVER = "system:apiserver"


class _Metadata(Wire):
    uid: str
    resource_version: Annotated[str, Meta(pattern="^[0-9]{1,20}$")]


class _Status(Wire):
    used: Quantities = None


class _Quota(Wire):
    metadata: _Metadata
    status: _Status = field(default_factory=_Status)


class _User(Wire):
    username: str = ""


class Request(Wire):
    uid: str
    namespace: str
    user_info: _User
    object: _Quota
    old_object: _Quota
    dry_run: bool = False

    @property
    def is_a_charge(self) -> bool:
        """The quota controller's writes only report what exists, and are never to be refused."""
        return self.user_info.username == API_SERVER


class _Review(Wire):
    request: Request


_decode = json.Decoder(_Review).decode


def decode(body: bytes) -> Request:
    return _decode(body).request


def admitted(request: Request, *warnings: str) -> dict[str, Any]:
    return _answer(request, allowed=True, warnings=warnings)


def refused(request: Request, message: str) -> dict[str, Any]:
    status = {"code": 403, "reason": "Forbidden", "message": message}
    return _answer(request, allowed=False, status=status)


def _answer(request: Request, **response: Any) -> dict[str, Any]:
    head = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}
    return head | {"response": {"uid": request.uid, **response}}


class Service(Wire):
    namespace: str
    name: str
    path: str = ""


class ClientConfig(Wire):
    service: Service | None = None
    ca_bundle: bytes = b""


class Webhook(Wire):
    client_config: ClientConfig


class Configuration(Wire):
    metadata: _Metadata
    webhooks: list[Webhook] = []
