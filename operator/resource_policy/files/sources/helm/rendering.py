"""Rendering a chart with the user's helm, as it is or on trial with other values."""

import json
import re
import shutil
import tempfile
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from resource_policy.core.model.snapshot import Version
from resource_policy.files.errors import InputError
from resource_policy.files.sources.programs import output_of
from resource_policy.files.text import Content

_ORIGIN = re.compile(r"^# Source: (\S.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Chart:
    path: str
    values: Sequence[Content]
    release: str
    namespace: str
    version: Version
    options: Sequence[str] = ()

    @property
    def edits_defaults(self) -> bool:
        """Whether the last values file is the chart's own."""
        own = Path(self.path, "values.yaml").resolve()
        return any(Path(source.file).resolve() == own for source in self.values[-1:])

    def render(self, last: bytes | None = None, more: Any = None, *flags: str) -> Content:
        """With `last` in place of the last values file, and with `more` values on top."""
        if not (program := shutil.which("helm")):
            raise InputError("rendering it needs helm 3 or 4, and none is on PATH", self.path)
        chart = Path(self.path).resolve()
        if not (chart.is_file() or (chart / "Chart.yaml").is_file()):
            cause = "no chart; give its folder or its .tgz, after `helm pull` if it is a remote one"
            raise InputError(cause, self.path)
        contents = [source.data for source in self.values]
        contents[-1:] = contents[-1:] if last is None else [last]
        if self.edits_defaults and len(contents) == 1:
            contents = []  # It may be deployed without the flag, where a null does less.
        if more:
            contents.append(json.dumps(more).encode())
        # Helm gets copies, so that it renders what was read, even from a pipe.
        with tempfile.TemporaryDirectory(prefix="resource-policy-") as folder:
            copies = [Path(folder, f"values-{number}.yaml") for number in range(len(contents))]
            for copy, data in zip(copies, contents, strict=True):
                copy.write_bytes(data)
            if last is not None and self.edits_defaults:
                chart = Path(
                    shutil.copytree(chart, Path(folder, "chart"), copy_function=shutil.copyfile)
                )
                (chart / "values.yaml").write_bytes(last)
            command = [
                *(program, "template", f"--namespace={self.namespace}", *self.options, *flags),
                f"--kube-version={self.version[0]}.{self.version[1]}.0",
                *(f"--values={copy}" for copy in copies),
                *("--", self.release, str(chart)),
            ]
            try:
                return Content(self.path, output_of(command, "render", self.path), True, True)
            except InputError as error:
                cause = error.cause
                for copy, source in zip(copies, self.values, strict=False):
                    cause = cause.replace(str(copy), source.file)
                raise InputError(cause, self.path) from None


def origins_in(text: str) -> Callable[[int], str]:
    """For a line of `helm template`'s output, the template that it says that line is from."""
    origins, line, position = [], 1, 0
    for match in _ORIGIN.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        origins.append((line, match[1].strip()))
    return lambda line: origins[at - 1][1] if (at := bisect_left(origins, (line,))) else ""
