"""`files.rewriting`, whose one class read, edited and wrote a file."""

from collections.abc import Mapping

from resource_policy.api.model import Path
from resource_policy.files.drafts import Draft
from resource_policy.files.editing import Changes
from resource_policy.files.saving import save
from resource_policy.files.sources import read_source


class Rewrite(Draft):
    def __init__(self, file: str, wanted: Mapping[Path, Changes]) -> None:
        super().__init__(file, read_source(file).data, wanted)

    def write(self) -> None:
        save([self])
