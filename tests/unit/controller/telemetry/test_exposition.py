from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from resource_policy.controller.telemetry.catalog import CATALOG
from resource_policy.controller.telemetry.exposition import render


@given(st.sampled_from(sorted(CATALOG)), st.data())
def test_the_text_is_what_prometheus_client_writes(name, data):
    kind, labels, help_text = CATALOG[name]
    keys = st.tuples(*[st.text('a-{}"\\\n\u00e9')] * len(labels))
    series = data.draw(st.dictionaries(keys, st.integers(0, 999_999) | st.floats(0, 1), max_size=3))
    family_type = GaugeMetricFamily if kind == "gauge" else CounterMetricFamily
    family = family_type(f"resource_policy_{name}", help_text, labels=labels)
    for key, value in series.items():
        family.add_metric(key, value)
    assert render(name, series) == generate_latest(SimpleNamespace(collect=lambda: [family]))
