"""Rendering a chart with the user's helm, as it is or on trial with other values."""

import json
import re
import shutil
import tempfile
from bisect import bisect_left
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

from resource_policy.api import model as api
from resource_policy.core.model.snapshot import Version
from resource_policy.files.errors import InputError
from resource_policy.files.sources.helm.packages import copy_chart
from resource_policy.files.sources.kustomize.building import kustomized
from resource_policy.files.sources.programs import output_of
from resource_policy.files.text import Content, decoded
from resource_policy.files.yaml.changes import get, merged
from resource_policy.files.yaml.documents import parse

_ORIGIN = re.compile(r"^# Source: (\S.*)$", re.MULTILINE)
_HOOK = re.compile(r"""^ {2,4}["']?helm\.sh/hook["']?:""", re.MULTILINE)
_STEP = re.compile(r"\[(\d{1,5})\]|((?:\\.|[^.\[])+)")


class Setting(NamedTuple):
    """A value that is given as with --set."""

    key: str
    value: str
    flag: str = "--set"

    @property
    def path(self) -> api.Path:
        steps = _STEP.findall(self.key)
        return tuple(int(index) if index else name.replace("\\", "") for index, name in steps)


@dataclass(frozen=True, kw_only=True)
class Chart:
    path: str
    release: str
    namespace: str
    version: Version
    values: tuple[Content, ...] = ()
    settings: tuple[Setting, ...] = ()
    options: tuple[str, ...] = ()
    defaults: tuple[Content, ...] = ()
    """In the place of its own values.yaml."""
    dependencies: tuple[tuple[str, str], ...] = ()
    """Each folder that it lacks, and the chart that goes there."""
    post_renderers: tuple[str, ...] = ()
    """Kustomizations in JSON, for all that isn't a hook."""

    def edited(self, edits: Mapping[Path, bytes]) -> "Chart":
        def new(sources: tuple[Content, ...]) -> tuple[Content, ...]:
            return tuple(
                s._replace(data=edits.get(Path(s.file).resolve(), s.data)) for s in sources
            )

        return replace(self, values=new(self.values), defaults=new(self.defaults))

    def render(self, more: Any = None, *flags: str) -> Content:
        """With `more` values on top."""
        program, contents = helm(self.path), [source.data for source in self.values]
        contents += [json.dumps(more).encode()] if more else []
        # Helm gets copies, so that it renders what was read, even from a pipe.
        with tempfile.TemporaryDirectory(prefix="resource-policy-") as folder:
            copies = [Path(folder, f"values-{number}.yaml") for number in range(len(contents))]
            for copy, data in zip(copies, contents, strict=True):
                copy.write_bytes(data)
            command = [
                *(program, "template", f"--namespace={self.namespace}"),
                f"--kube-version={self.version[0]}.{self.version[1]}.0",
                *(*self.options, *flags),
                *(f"--values={copy}" for copy in copies),
                *(
                    f"{s.flag}={s.key}={s.value}"
                    for s in self.settings
                    if get(more, s.path) is None
                ),
                *("--", self.release, str(self._whole(Path(folder, "chart")))),
            ]
            try:
                text = output_of(command, "render", self.path)
            except InputError as error:
                cause = error.cause
                if "failed parsing --set" in cause:  # It would quote what may be a password.
                    keys = ", ".join(setting.key for setting in self.settings)
                    cause = f"helm can't read one of these keys or its value: {keys}"
                for copy, source in zip(copies, self.values, strict=False):
                    cause = cause.replace(str(copy), source.file)
                raise InputError(cause, self.path) from None
        return Content(self.path, reduce(_post_rendered, self.post_renderers, text), True, True)

    def _whole(self, copy: Path) -> Path:
        """Itself, or else that copy with all that it lacks."""
        chart = Path(self.path).resolve()
        if not (chart.is_file() or (chart / "Chart.yaml").is_file()):
            cause = "no chart; give its folder or its .tgz, after `helm pull` if it is a remote one"
            raise InputError(cause, self.path)
        if not (self.defaults or self.dependencies):
            return chart
        try:
            for place, part in (("", self.path), *self.dependencies):
                copy_chart(Path(part), copy / place)
        except OSError as error:
            raise InputError(f"can't copy it: {error}", self.path) from None
        if len(self.defaults) == 1:
            (copy / "values.yaml").write_bytes(self.defaults[0].data)
        elif self.defaults:
            roots = (
                root for s in self.defaults for root, _ in parse(decoded(s.data, s.file), s.file)
            )
            (copy / "values.yaml").write_text(
                json.dumps(merged(r for r in roots if isinstance(r, dict)))
            )
        return copy


def helm(subject: str) -> str:
    if not (program := shutil.which("helm")):
        raise InputError("rendering it needs helm 3 or 4, and none is on PATH", subject)
    return program


def _post_rendered(text: str, kustomization: str) -> str:
    documents = re.split(r"^---\n", text, flags=re.MULTILINE)
    hooks = [document for document in documents if _HOOK.search(document)]
    others = "---\n".join(document for document in documents if document not in hooks)
    return "---\n".join((kustomized(others, json.loads(kustomization)), *hooks))


def origins_in(text: str) -> Callable[[int], str]:
    """For a line of `helm template`'s output, the template that it says that line is from."""
    origins, line, position = [], 1, 0
    for match in _ORIGIN.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        origins.append((line, match[1].strip()))
    return lambda line: origins[at - 1][1] if (at := bisect_left(origins, (line,))) else ""
