"""Old constructors for records whose fields have changed."""

from typing import Any


class Builds(type):
    """The class makes instances of its `live` one, and takes those for its own."""

    live: type

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, cls.live)

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(cls.live, name)
