"""`resource-policy run`: the operator."""

import uvloop

from resource_policy.controller.components import Address, Options
from resource_policy.controller.lifecycle import Operator
from resource_policy.controller.telemetry.logs import configure_logs
from resource_policy.files.errors import InputError
from resource_policy.kube.client.credentials import Credentials


def run(
    credentials: Credentials,
    metrics_address: str,
    webhook_address: str,
    rate: float,
    concurrency: int,
    timeout: int,
    level: str,
    event_renewal: int,
) -> int:
    metrics = _address("--metrics-address", metrics_address, "127.0.0.1:8080")
    webhook = _address("--webhook-address", webhook_address, ":10250") if webhook_address else None
    configure_logs(level)
    options = Options(metrics, rate, concurrency, timeout, event_renewal, webhook)
    return uvloop.run(Operator(credentials, options).run())


def _address(flag: str, text: str, example: str) -> Address:
    host, colon, port = text.rpartition(":")
    if not (colon and port.isascii() and port.isdigit() and int(port) < 2**16):
        raise InputError(f'{flag} "{text}": write HOST:PORT, such as {example}')
    return host.strip("[]"), int(port)
