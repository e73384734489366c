"""Bounds on the strings that a tenant chooses and the server hardly limits.

An owner's name, or an Event's message, can be a megabyte long. Each bound is above any value
that Kubernetes or the operator writes, or leaves all that is read of it.
"""

from hashlib import sha256

NAME = 253
KIND = 63
API_VERSION = 317
MESSAGE = 2048
SYMPTOM = 400
_DIGEST = 16


def cut_name(name: str, longest: int = NAME) -> str:
    """Names that differ stay different."""
    if len(name) <= longest:
        return name
    digest = sha256(name.encode()).hexdigest()[:_DIGEST]
    return f"{name[: longest - _DIGEST - 1]}-{digest}"


def cut_text(text: str, longest: int = MESSAGE) -> str:
    return text if len(text) <= longest else f"{text[:longest]} [cut short]"
