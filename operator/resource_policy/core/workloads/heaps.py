"""The heap sizes that a container's variables and arguments set."""

import re
from collections.abc import Iterator, Mapping

from resource_policy.core.model.details import Heap

_JAVA = re.compile(r"(?<![\w-])(?:-J)?(?:-Xmx|-XX:MaxHeapSize=)([0-9]{1,18})([kKmMgGtT]?)(?![\w.])")
_JAVA_START = re.compile(r"(?<![\w-])(?:-J)?-Xms([0-9]{1,18})([kKmMgGtT]?)(?![\w.])")
_GO = re.compile(r"\bGOMEMLIMIT=[\"']?([0-9]{1,18})(?:([KMGT])iB|B)?(?![\w.])")
_NODE = re.compile(r"--max[-_]old[-_]space[-_]size[= ]([0-9]{1,18})()(?![\w.%])")
_VARIABLE = re.compile(r"\$[({]?(\w+)[)}]?")
_LONGEST = 4096
TELLTALES = ("-Xmx", "-Xms", "MaxHeapSize", "GOMEMLIMIT", "old-space", "old_space")
"""A template with none of these has no heap flag."""


def heaps_in(container: str, variables: Mapping[str, str], command: str) -> Iterator[Heap]:
    """For each runtime, the flag that it obeys."""

    def expanded(text: str) -> str:
        return _VARIABLE.sub(lambda found: variables.get(found[1], found[0])[:_LONGEST], text)

    command = expanded(command)
    settings = {name: f"{name}={expanded(value)}" for name, value in variables.items()}
    # The JVM reads these two itself, after and before its command line.
    strongest, weakest = settings.pop("_JAVA_OPTIONS", ""), settings.pop("JAVA_TOOL_OPTIONS", "")
    # A heap that has no stated maximum is at least as large as it starts.
    capped = any(map(_JAVA.search, (strongest, command, weakest, *settings.values())))
    for pattern, unit in ((_JAVA if capped else _JAVA_START, ""), (_GO, ""), (_NODE, "m")):
        for texts in ([strongest], [command], settings.values(), [weakest]):
            found = [
                Heap(container, flag[0], int(flag[1]) * _factor(flag[2] or unit))
                for text in texts
                for flag in [*pattern.finditer(text)][-1:]
            ]
            if found:
                yield max(found, key=lambda heap: heap.amount)
                break


def _factor(unit: str) -> int:
    return 1000 << 10 * " kmgt".index(unit.lower() or " ")
