"""Finding the files that -f names, and reading them as text."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from resource_policy.files.errors import InputError

MAX_BYTES = 32 * 2**20
_SUFFIXES = (".yaml", ".yml", ".json")


class Source(NamedTuple):
    file: str
    text: str
    named: bool
    """False for a file found in a folder, which may well be no manifest."""


def read_sources(paths: Iterable[str]) -> Iterator[Source]:
    seen: set[Path] = set()
    for given in dict.fromkeys(paths):
        if given == "-":
            yield Source("<stdin>", _text(sys.stdin.buffer, "<stdin>"), True)
            continue
        try:
            folder = Path(given).is_dir()
            for path in _files_in(given) if folder else [Path(given)]:
                with path.open("rb") as stream:
                    if (real := path.resolve()) not in seen:
                        seen.add(real)
                        yield Source(str(path), _text(stream, str(path)), not folder)
        except OSError as error:
            raise InputError(f"can't read it: {error.strerror}", error.filename or given) from None


def _files_in(folder: str) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error

    files: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += (Path(parent, name) for name in names if name.lower().endswith(_SUFFIXES))
    files = sorted(path for path in files if path.is_file() and not path.name.startswith("."))
    if not files:
        raise InputError("the folder has no .yaml, .yml or .json file", folder)
    return files


def _text(stream: BinaryIO, file: str) -> str:
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"larger than {MAX_BYTES // 2**20} MiB; split it into several files", file)
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        cause = f"not {error.encoding.upper()} text; save it as UTF-8"
        raise InputError(cause, file, line) from None
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Files that were joined with `cat` have a byte order mark each.
    return text.replace("\n\ufeff", "\n")
