"""What a benchmark reports."""

import sys
import time
from dataclasses import dataclass

_began = time.monotonic()


@dataclass
class Row:
    work: str
    result: str
    target: str = ""
    met: bool | None = None
    bars: tuple[str, dict[str, float]] | None = None
    """A title and values, if the row goes on the chart."""


def at_most(work, value, bound, unit, detail="", bars=None):
    shown = f"{value:.3g}{unit}" + (f" ({detail})" if detail else "")
    return Row(work, shown, f"{bound:g}{unit}", value <= bound, bars)


def progress(text):
    print(f"[{time.monotonic() - _began:5.0f} s] {text}", file=sys.stderr, flush=True)


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]


def timed(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def table(rows):
    verdicts = {None: "", True: "yes", False: "**no**"}
    lines = [f"| {r.work} | {r.result} | {r.target} | {verdicts[r.met]} |" for r in rows]
    return "\n".join(["| Work | Result | Target, at most | Met |", "|---|---|---|---|", *lines])


def chart(rows):
    parts, y = [], 8
    for title, values in (row.bars for row in rows if row.bars):
        parts.append(f'<text x="12" y="{y + 18}" font-weight="bold">{title}</text>')
        y += 26
        for name, value in values.items():
            width = 400 * value / max(values.values())
            colour = "#2b6cb0" if name.startswith("This") else "#a0aec0"
            parts += [
                f'<text x="12" y="{y + 14}">{name}</text>',
                f'<rect x="190" y="{y}" width="{width:.0f}" height="18" fill="{colour}"/>',
                f'<text x="{196 + width:.0f}" y="{y + 14}">{value:.3g}</text>',
            ]
            y += 22
        y += 8
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="650" height="{y + 4}"'
    head += ' font-family="sans-serif" font-size="13">'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
