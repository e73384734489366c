"""Where manifests come from, as the commands and the prover see it."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from pathlib import Path as File
from typing import Any, Protocol, TypeVar

from resource_policy.api.model import Path
from resource_policy.files.manifests.intents import Intent, Part
from resource_policy.files.manifests.manifest import Manifest, Spot
from resource_policy.files.text import Content

U = TypeVar("U")
Edits = Mapping[File, bytes]
"""New contents, by a file's real path."""
Refused = dict[Part, str]
"""Why each part that is left alone could not be proved."""
Texts = Mapping[str, str]
"""New texts, by file."""
Proposal = tuple[list[Intent], U]
"""What some edit is to change, and whatever its Source needs to write it."""


class Prover(Protocol):
    whole: bool
    """Whether the edits will be saved, so that a Source should leave none to be made by hand."""
    accepted: Any
    """All that has been proved. Setting it to an earlier value takes the later edits back."""

    def open(self, file: str, data: bytes | None = None) -> str:
        """Its text, with the edits that have been proved."""

    def documents(self, source: "Source", file: str) -> list[Any]:
        """What the Source builds with those edits."""

    def attempt(
        self,
        source: "Source",
        proposals: Sequence[Proposal[U]],
        write: Callable[[list[U]], Texts | None],
    ) -> list[tuple[Proposal[U], str]]:
        """Keep the proposals that change what they mean to and no more. Returns the others."""

    def show(
        self, source: "Source", file: str, patches: list[dict[str, Any]] | None = None
    ) -> None:
        """Have the edits of this file printed, as these patches or else whole, and not saved."""


class Source(Protocol):
    """Plain files, a kustomization, a chart, or all that a cluster syncs."""

    file: str
    """The name of its output."""

    @property
    def files(self) -> Set[File]:
        """The real paths of those that it draws on, and that another Source may edit."""
        return frozenset()

    @property
    def verbatim(self) -> bool:
        """Whether its output is just what its files say."""
        return False

    @property
    def contents(self) -> Mapping[str, bytes]:
        """What its files held when it was built."""
        return {}

    def build(self, file: str, edits: Edits, anew: bool = False) -> Content:
        """No file of the user's is written. Without `anew`, an earlier result may do."""

    def touched(self, before: Edits, after: Edits) -> Iterable[str]:
        """For one whose outputs share files, those that differ. Raises InputError for worse."""
        return ()

    def prepare(self, parts: Iterable[Part], to_edit: bool) -> None:
        """It is about to be asked for the keys of all these, or only where they are set."""
        return

    def keys_of(self, manifest: Manifest, part: str) -> Mapping[Path, Path]:
        """For each amount of a container that comes from a chart's values, its key there."""
        return {}

    def origin(self, spot: Spot) -> Spot:
        """Where the object on that line of its output comes from."""

    def of_value(self, manifest: Manifest, part: str, path: Path) -> Spot:
        """Where a field of a container, or of the pod, is set or belongs."""

    def mend(self, intents: Sequence[Intent], prover: Prover) -> Refused:
        """Propose edits of its files, and then others in the place of those that fail."""
