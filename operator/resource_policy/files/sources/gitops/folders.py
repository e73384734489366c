"""Plain files that are applied as they are, in the place of a kustomization."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from resource_policy.files.sources.kustomize.copies import Inflated
from resource_policy.files.text import Content, decoded, normalized, read_source
from resource_policy.files.yaml.changes import with_nulls
from resource_policy.files.yaml.documents import parse
from resource_policy.files.yaml.json_events import is_json


class Folder:
    def __init__(self, folder: Path, files: Sequence[Path]) -> None:
        self.file, self.folder = str(folder / "*"), str(folder)
        self.settings = {"resources": [str(file.relative_to(folder)) for file in files]}
        self._sources = {file.resolve(): read_source(str(file)) for file in files}
        self.files = set(self._sources)
        self.contents = {str(real): source.data for real, source in self._sources.items()}
        self.charts: list[Inflated] = []
        self.remote: list[str] = []
        self._texts: dict[tuple[str, bytes], str] = {}

    def build(self, replaced: Mapping[Path, bytes], anew: bool = False) -> Content:
        texts = (
            self._text(s.file, replaced.get(real, s.data)) for real, s in self._sources.items()
        )
        return Content(self.file, "\n---\n".join(texts), True, True)

    def _text(self, file: str, data: bytes) -> str:
        if (file, data) not in self._texts:
            text = normalized(decoded(data, file))
            documents = [*parse(text, file)]  # So that a mistake is told with its own line.
            if is_json(text):
                text = "\n---\n".join(
                    json.dumps(with_nulls(root), ensure_ascii=False) for root, _ in documents
                )
            self._texts[file, data] = text
        return self._texts[file, data]
