"""Works out the geometry of the page's charts. The template draws it as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from notesieve.evaluation.report import Report
from notesieve.evaluation.trial import SERVED
from notesieve.measures.bootstrap import Share

WIDTH, HEIGHT = 440, 300  # of the plotting area
_TICKS = 5


class Marker(NamedTuple):
    x: float
    y: float
    low: float  # the ends of its interval on the y axis
    high: float
    title: str


@dataclass(frozen=True)
class Series:
    stage: str
    line: Sequence[tuple[float, float]]
    markers: Sequence[Marker]


@dataclass(frozen=True)
class Chart:
    """Both axes are shares. The y axis runs to 1."""

    x_title: str
    y_title: str
    x_limit: float
    series: Sequence[Series]
    diagonal: bool = False

    def x(self, value: float) -> float:
        return round(value / self.x_limit * WIDTH, 1)

    def y(self, value: float) -> float:
        return round((1 - value) * HEIGHT, 1)

    def points(self, series: Series) -> str:
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in series.line)

    def ticks(self) -> list[tuple[float, float]]:
        return [(self.x_limit * step / _TICKS, step / _TICKS) for step in range(_TICKS + 1)]


def trade_off_chart(report: Report) -> Chart:
    limit = max((point.true_positives_lost for curve in report.curves.values() for point in curve), default=1.0)
    series = []
    for stage, curve in report.curves.items():
        cuts = [at.filters[stage] for at in report.budgets]
        markers = [
            _marker(lost, cut.false_positives_removed, f"{lost:.1%} lost", interval=stage == SERVED)
            for cut in cuts
            if curve and (lost := cut.true_positives_lost.value) is not None and lost <= limit
        ]
        line = [(point.true_positives_lost, point.false_positives_removed) for point in curve]
        series.append(Series(stage, line, markers))
    return Chart("True positives lost", "False positives removed", limit, series)


def reliability_chart(report: Report) -> Chart:
    """The served probability is drawn beside the NER's own confidence. More lines than these two hide each other."""
    series = []
    for stage in filter(report.calibration.__contains__, ("threshold", SERVED)):
        markers = [
            _marker(claimed, each.precision, f"mean probability {claimed:.1%}", interval=stage == SERVED)
            for each in report.calibration[stage].bins
            if (claimed := each.mean_probability) is not None
        ]
        series.append(Series(stage, [(marker.x, marker.y) for marker in markers], markers))
    return Chart("Probability", "Precision", 1.0, series, diagonal=True)


def _marker(x: float, share: Share, title: str, interval: bool) -> Marker:
    y = share.count / share.total
    low, high = (share.low, share.high) if interval else (None, None)
    title = f"{title}: {y:.1%} ({share.count:,} of {share.total:,})"
    return Marker(x, y, y if low is None else low, y if high is None else high, title)
