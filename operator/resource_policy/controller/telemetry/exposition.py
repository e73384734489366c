"""The catalog's metrics as prometheus-client's families, and their encoding in pieces."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from typing import Any, cast

from prometheus_client import Metric as Family
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.samples import Sample

from resource_policy.api import names
from resource_policy.controller.telemetry.catalog import CATALOG

Series = dict[tuple[str, ...], float]
"""Values by label values."""
Encoder = Callable[[Collector], bytes]
_PIECE = 500


class _Only(Collector):
    def __init__(self, *families: Family) -> None:
        self._families = families

    def collect(self) -> Iterable[Family]:
        return self._families


class _Samples(Sequence[Sample]):
    """Each is made as it is read, as a Sample has a dict of its own."""

    def __init__(
        self, name: str, labels: Sequence[str], entries: list[tuple[tuple[str, ...], float]]
    ) -> None:
        self._name, self._labels, self._entries = name, labels, entries

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._sample(*entry) for entry in self._entries[index]]
        return self._sample(*self._entries[index])

    def _sample(self, key: tuple[str, ...], value: float) -> Sample:
        return Sample(self._name, dict(zip(self._labels, key, strict=True)), value)


def family(
    short_name: str, series: dict[Any, Any] | Iterable[tuple[tuple[str, ...], float]]
) -> Family:
    kind, labels, help_text = CATALOG[short_name]
    family_type = GaugeMetricFamily if kind == "gauge" else CounterMetricFamily
    found = family_type(names.METRIC_PREFIX + short_name, help_text, labels=labels)
    entries = list(series.items() if isinstance(series, dict) else series)
    found.samples = cast(
        "list[Sample]", _Samples(names.METRIC_PREFIX + short_name, labels, entries)
    )
    return found


def render(short_name: str, series: Series) -> bytes:
    return generate_latest(_Only(family(short_name, series)))


def encoded(families: Iterable[Family], encoder: Encoder) -> Iterator[bytes]:
    """In pieces, as all samples and lines at once would set the process's peak memory."""
    ending = encoder(_Only())  # OpenMetrics ends with a mark, which may stand only once.

    def piece(found: Family, start: int, size: int) -> bytes:
        part = copy(found)
        part.samples = found.samples[start : start + size]
        return encoder(_Only(part)).removesuffix(ending)

    for found in families:
        yield piece(found, 0, _PIECE)
        for start in range(_PIECE, len(found.samples), _PIECE):
            yield piece(found, start, _PIECE).removeprefix(piece(found, 0, 0))
    yield ending
