"""Old constructors for records whose fields have changed."""

from abc import ABCMeta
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


class Adapts(ABCMeta):
    """The class changes how its base is built, and takes that one's instances for its own."""

    def __instancecheck__(cls, instance: Any) -> bool:
        ours = cls.__module__.startswith(__package__ or "")
        return isinstance(instance, cls.__mro__[1]) if ours else super().__instancecheck__(instance)
