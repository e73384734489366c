"""The gate's certificate. It signs itself, and its key never leaves the process."""

import os
import re
import ssl
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

_LIFETIME = timedelta(days=365)
_RENEWAL = _LIFETIME * 2 / 3
_CLOCK_SKEW = timedelta(days=1)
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
    # Several MiB that an operator without a gate needn't load.
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, began = ec.generate_private_key(ec.SECP256R1()), datetime.fromtimestamp(now, UTC)
    serial = x509.random_serial_number()
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"budget gate {serial:x}")])
    signed = (
        x509.CertificateBuilder(
            name, name, key.public_key(), serial, began - _CLOCK_SKEW, began + _LIFETIME
        )
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return Certificate(host, signed.public_bytes(pem), secret, (began + _RENEWAL).timestamp())
