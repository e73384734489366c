"""Keeps released names working after they have moved or gone. The product uses none of it.

`tables.py` says where each is. An adapter is loaded only when its old name is asked for.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from resource_policy.compat.tables import MOVED, RETIRED

_ROOT = "resource_policy."


class _Finder:
    """For `sys.meta_path`. It is also the loader of the modules that have moved."""

    def find_spec(self, fullname: str, path: Sequence[str] | None, *_: object) -> ModuleSpec | None:
        name = fullname.removeprefix(_ROOT) if fullname.startswith(_ROOT) else ""
        if name in MOVED:
            return ModuleSpec(fullname, self)  # type: ignore[arg-type]
        if name in RETIRED and (spec := PathFinder.find_spec(fullname, path)):
            loader: Any = spec.loader
            loader.exec_module = partial(_load_with_retired_names, loader.exec_module)
            return spec
        return None

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        paths = MOVED[module.__name__.removeprefix(_ROOT)].split()
        homes = [import_module(_ROOT + path) for path in paths]
        if len(homes) == 1:
            # The same object under both names, so that patching one patches the other.
            sys.modules[module.__name__] = homes[0]
            return
        for home in reversed(homes):
            lost = (name for name in _retired_from(home)[1] if "." not in name)
            names = [*lost, *(name for name in vars(home) if not name.startswith("__"))]
            vars(module).update({name: getattr(home, name) for name in names})


class _RetiredMember:
    def __init__(self, adapters: str, holder: str, name: str) -> None:
        self._adapters, self._holder, self._name = adapters, holder, name

    def __get__(self, instance: object, owner: type) -> Any:
        return self._member().__get__(instance, owner)

    def __set__(self, instance: object, value: object) -> None:
        self._member().__set__(instance, value)

    def _member(self) -> Any:
        return vars(getattr(import_module(self._adapters), f"{self._holder}Members"))[self._name]


def _retired_from(module: ModuleType) -> tuple[str, list[str]]:
    adapters, names = RETIRED.get(module.__name__.removeprefix(_ROOT), ("", ""))
    return f"{__name__}.{adapters}", names.split()


def _load_with_retired_names(load: Callable[[ModuleType], None], module: ModuleType) -> None:
    load(module)
    adapters, names = _retired_from(module)

    def retired(name: str) -> Any:
        if name not in names:
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        return getattr(import_module(adapters), name)

    vars(module)["__getattr__"] = retired
    for holder, member in (name.split(".") for name in names if "." in name):
        setattr(getattr(module, holder), member, _RetiredMember(adapters, holder, member))


def install() -> None:
    # First, so that a stale file from an older install can't take an old path.
    sys.meta_path.insert(0, _Finder())
