"""The gate's certificate. It signs itself, and its key is stored nowhere."""

import os
import re
import ssl
import subprocess
import sys
from dataclasses import dataclass, field

_LIFETIME = 365 * 86400
_RENEWAL = _LIFETIME * 2 / 3
_CLOCK_SKEW = 86400
_OTHERS_KEPT = 2
"""For operators that overlap in a rollout, and for the one that a renewal replaces."""
_PEM = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n?")


@dataclass(frozen=True)
class Certificate:
    host: str
    pem: bytes
    key: bytes = field(repr=False)
    renew_at: float

    def serves(self, host: str, now: float) -> bool:
        return host == self.host and now < self.renew_at

    def added_to(self, bundle: bytes) -> bytes:
        if self.pem in bundle:
            return bundle
        others = _PEM.findall(bundle)[-_OTHERS_KEPT:]
        return b"".join(pem.rstrip() + b"\n" for pem in (*others, self.pem))

    def load_into(self, context: ssl.SSLContext) -> None:
        """`ssl` takes only files, and the container has no writable path."""
        with os.fdopen(os.memfd_create("certificate"), "wb", buffering=0) as file:
            file.write(self.pem + self.key)
            context.load_cert_chain(f"/proc/self/fd/{file.fileno()}")


def issue(host: str, now: float) -> Certificate:
    """In a child process, as the library would add 12 MiB to the operator for good."""
    command = [sys.executable, "-m", "resource_policy.controller.budgets.self_signed", host]
    period = now - _CLOCK_SKEW, now + _LIFETIME
    made = subprocess.run([*command, *map(str, period)], capture_output=True, check=True).stdout
    pem = _PEM.findall(made)[0]
    return Certificate(host, pem, made.removeprefix(pem), now + _RENEWAL)
