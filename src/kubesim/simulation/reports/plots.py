"""Where a chart's lines and ticks go in its SVG."""

import math
from dataclasses import dataclass

from kubesim.simulation.reports import Chart, Series, cell_text, duration_text

WIDTH, HEIGHT = 520, 220
LEFT, RIGHT, TOP, BOTTOM = 56, WIDTH - 24, 10, HEIGHT - 26
MOST_TICKS = 5
_ROUND_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200)
_DAY = 86400


@dataclass(frozen=True)
class Plot:
    title: str
    lines: list[tuple[str, str]]  # name, SVG path
    time_ticks: list[tuple[float, str]]  # position, label
    value_ticks: list[tuple[float, str]]


def plot_of(chart: Chart) -> Plot:
    points = [point for series in chart.series for point in series.points]
    end = max((at for at, _ in points), default=0) or 1
    highest = max((value for _, value in points), default=0)
    value_step = _round_step(highest)
    top = max(1, math.ceil(highest / value_step)) * value_step
    time_step = next((each for each in _ROUND_SECONDS if end <= each * MOST_TICKS), _DAY * _round_step(end / _DAY))

    def x(seconds: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * seconds / end, 1)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * value / top, 1)

    def path(series: Series) -> str:
        at, value = series.points[0]
        steps = "".join(f"H{x(at)}V{y(value)}" for at, value in series.points[1:])
        return f"M{x(at)} {y(value)}{steps}H{RIGHT}"

    return Plot(
        chart.title,
        [(series.name, path(series)) for series in chart.series if series.points],
        [(x(at), duration_text(at)) for at in range(0, int(end) + 1, time_step)],
        [(y(value), cell_text(value) + chart.unit) for value in range(0, top + 1, value_step)],
    )


def _round_step(span: float) -> int:
    """The least of 1, 2, 5, 10, 20... that covers the span in a few ticks."""
    power: int = 10 ** max(0, math.floor(math.log10(max(span, 1) / MOST_TICKS)))
    return next(power * each for each in (1, 2, 5, 10) if span <= power * each * MOST_TICKS)
