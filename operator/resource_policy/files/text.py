"""Finding the files that -f names, and reading them as text."""

import fnmatch
import json
import os
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from resource_policy.files.errors import InputError

MAX_BYTES = 32 * 2**20
STDIN = "<stdin>"
BARE_KUSTOMIZATION = "Kustomization"
SUFFIXES = (".yaml", ".yml", ".json")


class Content(NamedTuple):
    file: str
    text: str
    named: bool
    """False for a file found in a folder, which may well be no manifest."""
    rendered: bool = False
    """Whether it is another program's output, and so no file to edit."""
    data: bytes = b""
    """What the file held when it was read."""


def find_files(
    paths: Iterable[str], exclude: Sequence[str] = (), taken: Iterable[str] = ()
) -> Iterator[tuple[str, bool] | InputError]:
    """Each file once, and whether it was named itself; or what is wrong with a folder.

    `taken` are files and charts that are read in another way.
    """
    seen = set(map(os.path.realpath, taken))
    for given in dict.fromkeys(paths):
        folder = given != "-" and os.path.isdir(given)  # noqa: PTH112
        for found in _files_in(Path(given), exclude) if folder else [Path(given)]:
            if isinstance(found, InputError):
                if seen.isdisjoint((real := os.path.realpath(found.file), f"{real}/Chart.yaml")):
                    yield found
            elif _is_new(real := os.path.realpath(found), seen) and not is_excluded(found, exclude):
                seen.add(real)
                yield str(found), not folder


def _is_new(real: str, seen: set[str]) -> bool:
    return real not in seen and seen.isdisjoint(map(str, Path(real).parents))


def read_source(file: str, named: bool = True) -> Content:
    if file == "-":
        data = sys.stdin.buffer.read(MAX_BYTES + 1)
        return Content(STDIN, normalized(decoded(data, STDIN)), True, True, data)
    try:
        with Path(file).open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"can't read it: {error.strerror}", file) from None
    return Content(file, normalized(decoded(data, file)), named, not Path(file).is_file(), data)


def decoded(data: bytes, file: str) -> str:
    if len(data) > MAX_BYTES:
        raise InputError(f"larger than {MAX_BYTES // 2**20} MiB; split it into several files", file)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        cause = f"not {error.encoding.upper()} text; save it as UTF-8"
        raise InputError(cause, file, line) from None


def normalized(text: str) -> str:
    # Files that were joined with `cat` have a byte order mark each.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")


def is_excluded(path: Path, globs: Sequence[str]) -> bool:
    """A glob may match any run of the path's parts, and `*` also matches `/`."""
    patterns = [glob.removeprefix("./").removeprefix("**/").rstrip("/") for glob in globs]
    text = path.as_posix()
    forms = ("{}", "*/{}", "{}/*", "*/{}/*")
    return any(fnmatch.fnmatchcase(text, form.format(p)) for p in patterns for form in forms)


def _files_in(folder: Path, exclude: Sequence[str]) -> list[Path | InputError]:
    errors: list[InputError] = []

    def fail(error: OSError) -> None:
        errors.append(InputError(f"can't read it: {error.strerror}", error.filename))

    files: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        if "Chart.yaml" in names:
            telltale = "templates/*" if "templates" in folders else "Chart.yaml"
            if not is_excluded(Path(parent, telltale), exclude):
                how = f"--chart {shlex.quote(parent)}, or pipe in `helm template`"
                errors.append(InputError(f"a Helm chart; --exclude it, or give {how}", parent))
            folders.clear()
            continue
        folders[:] = [
            n for n in folders if n[0] != "." and not is_excluded(Path(parent, n), exclude)
        ]
        files += (
            Path(parent, name)
            for name in names
            if name.lower().endswith(SUFFIXES) or name == BARE_KUSTOMIZATION
        )
    files = sorted(path for path in files if path.is_file() and not path.name.startswith("."))
    if not files and not errors and not exclude:
        errors.append(InputError("the folder has no .yaml, .yml or .json file", str(folder)))
    return [*errors, *files]
