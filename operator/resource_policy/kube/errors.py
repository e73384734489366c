"""Failures in talking to a cluster, each worded for one line."""

from collections.abc import Mapping

from msgspec import MsgspecError, json


class ClusterError(Exception):
    pass


class ApiError(ClusterError):
    """A request that failed. The status is 0 if no answer came."""

    def __init__(self, status: int, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after

    @classmethod
    def from_response(cls, status: int, body: bytes, headers: Mapping[str, str]) -> "ApiError":
        try:
            message = str(json.decode(body)["message"])
        except (MsgspecError, KeyError, TypeError, UnicodeError):
            message = f"HTTP {status} {body[:200].decode(errors='replace')}"
        if status == 401:
            message = "the API server refused the credentials (401); log in again"
        wait = headers.get("Retry-After", "")
        retry_after = min(int(wait), 300) if wait.isascii() and wait.isdigit() else 0
        return cls(status, " ".join(message.split()), retry_after)

    @property
    def overtaken(self) -> bool:
        """Whether the object or its namespace changed first, which a watch is about to report."""
        return self.status in (404, 409) or "because it is being terminated" in str(self)

    @property
    def transient(self) -> bool:
        return self.status in (0, 429) or self.status >= 500
