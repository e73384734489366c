from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.exposition import choose_encoder

from resource_policy.controller.telemetry.catalog import CATALOG
from resource_policy.controller.telemetry.exposition import encoded, family, render


@given(st.sampled_from(sorted(CATALOG)), st.data())
def test_the_text_is_what_prometheus_client_writes(name, data):
    kind, labels, help_text = CATALOG[name]
    keys = st.tuples(*[st.text('a-{}"\\\n\u00e9')] * len(labels))
    series = data.draw(st.dictionaries(keys, st.integers(0, 999_999) | st.floats(0, 1), max_size=3))
    family_type = GaugeMetricFamily if kind == "gauge" else CounterMetricFamily
    whole = family_type(f"resource_policy_{name}", help_text, labels=labels)
    for key, value in series.items():
        whole.add_metric(key, value)
    assert render(name, series) == generate_latest(SimpleNamespace(collect=lambda: [whole]))


@pytest.mark.parametrize("accept", ["text/plain", "application/openmetrics-text;version=1.0.0"])
@pytest.mark.parametrize("size", [0, 500, 501, 1700])
def test_a_family_encoded_in_pieces_is_the_same_text(accept, size):
    encoder, _ = choose_encoder(accept)
    series = {(f"ns-{number}", "Burstable"): number for number in range(size)}
    families = [family("pods", series), family("oom_kills_total", series)]
    whole = encoder(SimpleNamespace(collect=lambda: families))
    assert b"".join(encoded(families, encoder)) == whole
