"""The catalog's metrics as prometheus-client's families, and their encoding one at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from prometheus_client import Metric as Family
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from resource_policy.api import names
from resource_policy.controller.telemetry.catalog import CATALOG

Series = dict[tuple[str, ...], float]
"""Values by label values."""
Encoder = Callable[[Collector], bytes]


class _Only(Collector):
    def __init__(self, *families: Family) -> None:
        self._families = families

    def collect(self) -> Iterable[Family]:
        return self._families


def family(
    short_name: str, series: dict[Any, Any] | Iterable[tuple[tuple[str, ...], float]]
) -> Family:
    kind, labels, help_text = CATALOG[short_name]
    family_type = GaugeMetricFamily if kind == "gauge" else CounterMetricFamily
    found = family_type(names.METRIC_PREFIX + short_name, help_text, labels=labels)
    for key, value in series.items() if isinstance(series, dict) else series:
        found.add_metric(key, value)
    return found


def render(short_name: str, series: Series) -> bytes:
    return generate_latest(_Only(family(short_name, series)))


def encoded(families: Iterable[Family], encoder: Encoder) -> Iterator[bytes]:
    """A family at a time, as all samples and lines at once would set the process's peak memory."""
    ending = encoder(_Only())  # OpenMetrics ends with a mark, which may stand only once.
    for found in families:
        yield encoder(_Only(found)).removesuffix(ending)
    yield ending
