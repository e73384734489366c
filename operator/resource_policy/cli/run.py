"""`resource-policy run`: the operator."""

import uvloop

from resource_policy.controller.components import Options
from resource_policy.controller.lifecycle import Operator
from resource_policy.controller.telemetry.logs import configure_logs
from resource_policy.files.errors import InputError
from resource_policy.kube.credentials import Credentials


def run(
    credentials: Credentials,
    address: str,
    rate: float,
    concurrency: int,
    timeout: int,
    level: str,
    event_renewal: int = 2700,
) -> int:
    host, colon, port = address.rpartition(":")
    if not (colon and port.isascii() and port.isdigit() and int(port) < 2**16):
        raise InputError(f'--metrics-address "{address}": write HOST:PORT, such as 127.0.0.1:8080')
    configure_logs(level)
    options = Options(host.strip("[]"), int(port), rate, concurrency, timeout, event_renewal)
    operator = Operator(credentials, options)
    return uvloop.run(operator.run())
