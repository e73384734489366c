"""Logs as one JSON object a line, which also keeps users' text from forging a line."""

import logging
import sys

from pythonjsonlogger.json import JsonFormatter


def configure_logs(level: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        JsonFormatter(
            "{levelname}{message}",
            style="{",
            rename_fields={"levelname": "level"},
            timestamp="time",
        )
    )
    # The libraries narrate every event and request below WARNING.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("resource_policy").setLevel(level.upper())
    logging.captureWarnings(True)
