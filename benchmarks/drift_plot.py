"""The plot of `drift`, as SVG: what Prometheus estimated, beside the truth for the same window."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from benchmarks.drift_stage import FIGURES, Published, Scrape

_WIDTH, _LEFT, _RIGHT, _PANEL_HEIGHT = 900, 56, 880, 150
_TOPS = (76, 276, 476)
_TITLES = ("Precision before the filter", "Precision after the filter", "True positives lost")
_AUDITED = (None, "precision_after_filter", "true_positives_lost")
_FEWEST_NOTES = 90  # a window that has barely opened shows only noise
_STYLE = """
text { font: 12px system-ui, sans-serif; fill: #55625f } .title { font-weight: 600; font-size: 13px; fill: #182322 }
polyline, path { fill: none; stroke-width: 2.2; stroke-linejoin: round } .grid { stroke: #e3e7e4; stroke-width: 1 }
.estimated { stroke: #087a6e } .true { stroke: #182322; stroke-dasharray: 2 3 } .audited { stroke: #c2492f }
.mark { stroke: #8b9492; stroke-width: 1; stroke-dasharray: 5 4 } circle { fill: #c2492f } .firing { fill: #fbeccb }
"""


def true_figures(published: Sequence[Published]) -> tuple[float, float, float]:
    """In the order of `FIGURES`."""
    right = [each.verdict for each in published if each.answer == "right"]
    strong = sum(each.verdict == "strong" for each in published)
    return len(right) / len(published), right.count("strong") / strong, right.count("weak") / len(right)


@dataclass(frozen=True)
class _Axes:
    top: int
    notes: int
    low: float
    high: float

    def x(self, sent: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * sent / self.notes, 1)

    def y(self, share: float) -> float:
        return round(self.top + _PANEL_HEIGHT * (self.high - share) / (self.high - self.low), 1)


def plot(
    readings: Sequence[Scrape], published: Sequence[Published], marks: Mapping[str, int | None], audit: dict[str, Any]
) -> str:
    """The last of `marks` is where the feed paused for the audit."""
    shown = [each for each in readings if each.sent - each.window_start >= _FEWEST_NOTES and each.estimates]
    truths = [true_figures([p for p in published if each.window_start <= p.note < each.sent]) for each in shown]
    pause, parts = [*marks.values()][-1] or 0, list(_legend())
    for index, (figure, title, top, audited) in enumerate(zip(FIGURES, _TITLES, _TOPS, _AUDITED, strict=True)):
        lines = {"true": [each[index] for each in truths], "estimated": [each.estimates[figure] for each in shown]}
        values = [*lines["true"], *lines["estimated"], *audit.get(audited or "", ())]
        axes = _Axes(top, readings[-1].sent, math.floor(min(values) * 20) / 20, math.ceil(max(values) * 20) / 20)
        parts += _frame(axes, title, readings, marks)
        for kind, line in lines.items():
            for _, run in groupby(zip(shown, line, strict=True), lambda point: point[0].sent > pause):
                points = " ".join(f"{axes.x(reading.sent)},{axes.y(value)}" for reading, value in run)
                parts.append(f'<polyline class="{kind}" points="{points}"/>')
        if audited:
            x, (middle, low, high) = axes.x(pause) + 12, map(axes.y, audit[audited])
            parts.append(f'<path class="audited" d="M{x} {low}V{high}"/><circle cx="{x}" cy="{middle}" r="4"/>')
    bottom = _TOPS[-1] + _PANEL_HEIGHT
    parts += (_text(axes.x(sent), bottom + 18, f"{sent:,}") for sent in range(0, axes.notes, 250))
    parts += (_text(axes.x(sent), _TOPS[0] - 28, name) for name, sent in marks.items() if sent)
    parts.append(_text(_WIDTH / 2, bottom + 38, "Notes sent. Each point covers the five minutes before it"))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {bottom + 52}"><style>{_STYLE}</style>\n'
        '<rect width="100%" height="100%" fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def _frame(axes: _Axes, title: str, readings: Sequence[Scrape], marks: Mapping[str, int | None]) -> Iterator[str]:
    for firing, run in groupby(readings, lambda reading: bool(reading.alerts)):
        if firing:
            places = [axes.x(reading.sent) for reading in run]
            size = f'width="{places[-1] - places[0]:.1f}" height="{_PANEL_HEIGHT}"'
            yield f'<rect class="firing" x="{places[0]}" y="{axes.top}" {size}/>'
    yield f'<text class="title" x="{_LEFT}" y="{axes.top - 10}">{title}</text>'
    for percent in range(round(100 * axes.low), round(100 * axes.high) + 1, 5):
        y = axes.y(percent / 100)
        yield f'<path class="grid" d="M{_LEFT} {y}H{_RIGHT}"/>' + _text(_LEFT - 8, y + 4, f"{percent}%", "end")
    for sent in filter(None, marks.values()):
        yield f'<path class="mark" d="M{axes.x(sent)} {axes.top - 22}v{_PANEL_HEIGHT + 22}"/>'


def _legend() -> Iterator[str]:
    names = {"estimated": "estimated, with no labels", "true": "true", "audited": "audited, with 95% interval"}
    for x, (kind, name) in zip((_LEFT, 270, 360), names.items(), strict=True):
        yield f'<path class="{kind}" d="M{x} 18h24"/>' + _text(x + 30, 22, name, "start")
    yield '<rect class="firing" x="580" y="11" width="24" height="14"/>' + _text(610, 22, "an alert is firing", "start")


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'
