"""Which namespaces a command covers."""

from msgspec import Struct

from resource_policy.core.model.findings import some_names


class NamespaceScope(Struct, frozen=True):
    """With neither field, it is all of them. With both, it is the named ones that match."""

    names: tuple[str, ...] = ()
    selector: str = ""
    """As kubectl's -l takes it."""

    @classmethod
    def of(cls, only: str | None) -> "NamespaceScope":
        return cls((only,) if only else ())

    @property
    def everywhere(self) -> bool:
        return not (self.names or self.selector)

    @property
    def title(self) -> str:
        if self.everywhere:
            return "all namespaces"
        named = f"namespace{'' if len(self.names) == 1 else 's'} {some_names(self.names)}".strip()
        return f"{named} with {self.selector}" if self.selector else named
