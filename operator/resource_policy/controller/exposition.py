"""The catalog's metrics in Prometheus' text format.

prometheus-client takes about 15 microseconds a series, most of it to validate and escape the
same label names again, which is nearly a second at 10,000 namespaces. So each family's lines
are filled into one template. A test holds the output to what the library would write.
"""

from resource_policy.api import names
from resource_policy.controller.catalog import CATALOG

Series = dict[tuple[str, ...], float]
"""Values by label values."""
_ESCAPES = str.maketrans({"\\": r"\\", "\n": r"\n", '"': r"\""})


def render(short_name: str, series: Series) -> bytes:
    kind, labels, help_text = CATALOG[short_name]
    name = names.METRIC_PREFIX + short_name
    # Label values are Kubernetes names, so this is a guard that real input never trips.
    every_value = "".join(map("".join, series))
    if any(character in every_value for character in '\\\n"'):
        series = {tuple(v.translate(_ESCAPES) for v in key): n for key, n in series.items()}
    pairs = ",".join(f'{label}="{{{labels.index(label)}}}"' for label in sorted(labels))
    line = (f"{name}{{{{{pairs}}}}} " if labels else f"{name} ").format
    lines = [f"{line(*key)}{float(value)}\n" for key, value in series.items()]
    return "".join([f"# HELP {name} {help_text}\n# TYPE {name} {kind}\n", *lines]).encode()
