"""Failures in talking to a cluster, each worded for one line."""

from collections.abc import Mapping

from msgspec import MsgspecError, Struct, json


class StatusCause(Struct):
    reason: str = ""
    field: str = ""
    message: str = ""


class StatusDetails(Struct):
    causes: tuple[StatusCause, ...] = ()


class Status(Struct):
    """The body of an error."""

    message: str
    details: StatusDetails | None = None


class ClusterError(Exception):
    pass


class ApiError(ClusterError):
    """A request that failed. The status is 0 if no answer came."""

    def __init__(
        self,
        status: int,
        message: str,
        retry_after: float = 0,
        causes: tuple[StatusCause, ...] = (),
    ) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after
        self.causes = causes
        self.from_server = True
        """False for an answer that is no Status, such as a proxy's."""

    @classmethod
    def from_response(cls, status: int, body: bytes, headers: Mapping[str, str]) -> "ApiError":
        try:
            answer, from_server = json.decode(body, type=Status), True
        except (MsgspecError, UnicodeError):
            answer, from_server = (
                Status(f"HTTP {status} {body[:200].decode(errors='replace')}"),
                False,
            )
        if status == 401:
            answer.message = "the API server refused the credentials (401); log in again"
        wait = headers.get("Retry-After", "")
        retry_after = min(int(wait), 300) if wait.isascii() and wait.isdigit() else 0
        causes = answer.details.causes if answer.details else ()
        error = cls(status, " ".join(answer.message.split()), retry_after, causes)
        error.from_server = from_server
        return error

    @property
    def overtaken(self) -> bool:
        """Whether the object or its namespace changed first, which a watch is about to report."""
        return self.status in (404, 409) or any(
            cause.reason == "NamespaceTerminating" or cause.field == "metadata.uid"
            for cause in self.causes
        )

    @property
    def transient(self) -> bool:
        return self.status in (0, 429) or self.status >= 500

    def denied_by(self, admission_policy: str) -> bool:
        """The server names an admission policy only in the text of its cause."""
        return any(
            cause.message.startswith(f"ValidatingAdmissionPolicy '{admission_policy}'")
            for cause in self.causes
        )
