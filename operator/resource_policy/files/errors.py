"""The error for input that can't be used."""

import re

_CREDENTIALS = re.compile(r"(?:(?<=://)|(?<=http:/)|(?<=https:/))[^/@\s]+@")


def without_credentials(text: str) -> str:
    """Those in a URL, which a tool's message or a manifest may hold."""
    return _CREDENTIALS.sub("", text)


class InputError(Exception):
    def __init__(self, cause: str, file: str = "", line: int = 0, unrendered: bool = False) -> None:
        cause = without_credentials(cause)
        self.cause, self.file, self.line, self.unrendered = cause, file, line, unrendered
        self.bears_on: str | None = None
        """The namespace whose rules it may hide; empty for none, and None for any."""
        where = f"{file}:{line}: " if line else f"{file}: " if file else ""
        super().__init__(where + cause)


class NotFollowedError(InputError):
    """Nothing is wrong with the input, but what it refers to isn't to be had."""
