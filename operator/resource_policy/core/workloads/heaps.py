"""The memory that a container's variables and arguments let its runtime take."""

import re
from collections.abc import Iterator, Mapping

from resource_policy.core.model.details import Heap, MemoryUse

_JAVA = re.compile(r"(?<![\w-])(?:-J)?(?:-Xmx|-XX:MaxHeapSize=)([0-9]{1,18})([kKmMgGtT]?)(?![\w.])")
_JAVA_START = re.compile(r"(?<![\w-])(?:-J)?-Xms([0-9]{1,18})([kKmMgGtT]?)(?![\w.])")
_JAVA_DIRECT = re.compile(r"-XX:MaxDirectMemorySize=([0-9]{1,18})([kKmMgGtT]?)(?![\w.])")
_JAVA_WORDS = ("java", "jvm", "jdk", "jre", "catalina", "spring", "quarkus")
_JAVA_IMAGES = (
    *("temurin", "corretto", "semeru", "tomcat", "jetty", "wildfly", "keycloak", "jenkins"),
    *("elasticsearch", "opensearch", "logstash", "solr", "kafka", "zookeeper", "cassandra"),
    *("spark", "flink", "trino", "neo4j", "activemq", "pulsar", "hazelcast", "sonarqube"),
)
"""Only in an image's name, as their clients have variables that are named for them."""
_RUNS_JAVA = re.compile(
    rf"(?<![a-z])(?:open)?(?:{'|'.join(_JAVA_WORDS)})(?![a-z])|-xx:|-xms|-jar\b"
)
_GO = re.compile(r"\bGOMEMLIMIT=[\"']?([0-9]{1,18})(?:([KMGT])iB|B)?(?![\w.])")
_NODE = re.compile(r"--max[-_]old[-_]space[-_]size[= ]([0-9]{1,18})()(?![\w.%])")
_VARIABLE = re.compile(r"\$[({]?(\w+)[)}]?")
_LONGEST = 4096
TELLTALES = (
    *_JAVA_WORDS,
    *_JAVA_IMAGES,
    "-xm",
    "-xx:",
    "-jar",
    "gomemlimit",
    "old-space",
    "old_space",
)
"""A template that has none of these, in any case, has no runtime that is known."""


class Runtime:
    """One container's settings, in the order in which its runtime obeys them."""

    def __init__(self, container: str, variables: Mapping[str, str], command: str) -> None:
        def expanded(text: str) -> str:
            return _VARIABLE.sub(lambda found: variables.get(found[1], found[0])[:_LONGEST], text)

        rest = {name: f"{name}={expanded(value)}" for name, value in variables.items()}
        # The JVM reads these two itself, after and before its command line.
        strongest, weakest = rest.pop("_JAVA_OPTIONS", ""), rest.pop("JAVA_TOOL_OPTIONS", "")
        self._container, self._variables, self._command = container, variables, command
        self._ranks = [strongest], [expanded(command)], [*rest.values()], [weakest]

    def heaps(self) -> Iterator[Heap]:
        """For each runtime, the flag that it obeys."""
        # A heap that has no stated maximum is at least as large as it starts.
        java = self._flag(_JAVA) or self._flag(_JAVA_START)
        return filter(None, (java, self._flag(_GO), self._flag(_NODE, "m")))

    def memory_uses(self, image: str) -> Iterator[MemoryUse]:
        flags = (value for value in self._variables.values() if "-X" in value)
        name = image.rpartition("/")[2]
        signs = " ".join((self._command, name, *self._variables, *flags)).lower()
        java = _RUNS_JAVA.search(signs) or any(word in name for word in _JAVA_IMAGES)
        if java and not self._flag(_JAVA):
            yield MemoryUse(self._container, "the heap of its JVM, which has no -Xmx")
        if direct := self._flag(_JAVA_DIRECT):
            yield MemoryUse(self._container, direct.flag, direct.amount)

    def _flag(self, pattern: re.Pattern[str], unit: str = "") -> Heap | None:
        for texts in self._ranks:
            found = [
                Heap(self._container, flag[0], int(flag[1]) * _factor(flag[2] or unit))
                for text in texts
                for flag in [*pattern.finditer(text)][-1:]
            ]
            if found:
                return max(found, key=lambda heap: heap.amount)
        return None


def _factor(unit: str) -> int:
    return 1000 << 10 * " kmgt".index(unit.lower() or " ")
