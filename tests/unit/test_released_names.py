"""Every public name of each release imports from its old path and takes its old arguments.

A line of the list is a module, a name in it, and its parameters: `=` marks one with a default,
and `:` one that is keyword-only.
"""

import importlib
import inspect
import subprocess
import sys
from functools import reduce

from tests import released

LINES = [
    line for file in released.FOLDER.glob("names-*.txt") for line in file.read_text().splitlines()
]


def check_arguments(function, parameters):
    if hasattr(function, "model_rebuild"):
        function.model_rebuild()  # A model has its signature only once it is built.
    signature = inspect.signature(function)
    named = [p for p in parameters if not p.startswith("*")]
    for given in (named, [p for p in named if not p.endswith("=")]):
        signature.bind(**{p.rstrip(":="): None for p in given})
    positional = [p.rstrip("=") for p in named if ":" not in p]
    assert list(signature.parameters)[: len(positional)] == positional


def test_every_name_imports_and_takes_its_arguments():
    broken = []
    for line in LINES:
        module, _, entry = line.partition(" ")
        name, callable_, parameters = entry.partition("(")
        try:
            found = importlib.import_module(f"resource_policy.{module}")
            found = reduce(getattr, filter(None, name.split(".")), found)
            if callable_:
                check_arguments(found, list(filter(None, parameters[:-1].split(","))))
        except (ImportError, AttributeError, TypeError, AssertionError) as error:
            broken.append(f"{line}: {error!r}")
    assert len(LINES) > 500 and not broken, "\n".join(broken)


def test_an_old_path_is_the_same_module_and_loads_only_on_demand():
    code = (
        "import sys, resource_policy; assert 'resource_policy.core' not in sys.modules\n"
        "from resource_policy.core import shape\n"
        "import resource_policy.core.model.shape as new; assert shape is new\n"
        "from resource_policy.core.qos import *; assert qos_class and shortfall"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
