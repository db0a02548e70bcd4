"""Charts, as SVG images. They hold numbers and our own words only: names from data stay in the page's HTML."""

import base64
import io
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from kagglebot.arrays import Array

# Mid tones, which read on the light page and on the dark one. style.css has the same for its legends.
BLUE, ORANGE, GREY = "#3b7ddd", "#e07b1a", "#7b8594"
_MOST_SHAPES = 600
"""More points than these are drawn as one bitmap."""
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "kagglebot",
    "font.size": 11,
    "font.sans-serif": ["Helvetica Neue", "Segoe UI", "Roboto", "Arial", "DejaVu Sans"],
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), GREY),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "axes.spines.left", "ytick.left"), False),
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": GREY,
    "grid.alpha": 0.2,
}
_styled = matplotlib.style.context(["default", _STYLE])
"""Whatever the user's matplotlibrc says."""


def usual_range(values: Array, reach: float = 3) -> tuple[float, float]:
    """Without the far outliers that would squash all other values into a line."""
    low, high = np.quantile(values, [0.25, 0.75])
    if high == low:
        low, high = np.quantile(values, [0.05, 0.95])
    if len(values) >= 8 and high > low:
        values = values[(values >= low - reach * (high - low)) & (values <= high + reach * (high - low))]
    return float(values.min()), float(values.max())


@_styled
def over_time(times: Sequence[datetime], validation: Array, noise: Array, public: Array, sign: int | None) -> str:
    """An entry a step, so that a burst of runs is as readable as a month of them. A score that it lacks is NaN."""
    axes, steps = _axes(), np.arange(len(times))
    series = [(own, colour) for own, colour in ((validation, BLUE), (public, ORANGE)) if np.isfinite(own).any()]
    ends = [end for own, _ in series for end in usual_range(own[np.isfinite(own)], reach=8)]
    ends += [sign * np.nanmax(sign * own) for own, _ in series if sign]
    low, high = _padded(min(ends), max(ends), 2 * float(np.median(noise[np.isfinite(noise)].tolist() or 0)))
    if sign and np.isfinite(validation).any():
        best = sign * np.fmax.accumulate(sign * validation)
        holder = np.maximum.accumulate(np.where(best == validation, steps, 0))
        changes = np.unique(holder)
        edges, level, reach = [*(changes - 0.4), len(steps) - 0.6], best[changes], 2 * noise[changes]
        level, reach = np.append(level, level[-1]), np.append(reach, reach[-1])
        axes.fill_between(edges, level - reach, level + reach, step="post", color=BLUE, alpha=0.14, linewidth=0)
        axes.step(edges, level, where="post", color=BLUE, linewidth=1.5)
    for own, colour in series:
        inside, marker = (own >= low) & (own <= high), "o" if colour == BLUE else "D"
        _points(axes, steps[inside], own[inside], colour, marker=marker)
        for beyond, edge, arrow in ((own < low, low, "v"), (own > high, high, "^")):
            _points(axes, steps[beyond], np.full(beyond.sum(), edge), colour, marker=arrow, clip_on=False)
    ticks = np.unique(np.linspace(0, len(steps) - 1, 3 if len(steps) in (5, 6) else 4).round().astype(int))
    form = "%d %b\n%H:%M" if times[-1] - times[0] < timedelta(days=4) else "%d %b\n%Y"
    axes.set_xticks(ticks, [times[tick].strftime(form).lstrip("0") for tick in ticks])
    axes.set(xlim=(-0.6 - 0.02 * len(steps), 1.02 * len(steps) - 0.4), ylim=(low, high))
    return _image(axes)


@_styled
def histogram(values: Array, span: tuple[float, float], mark: float | None, label: str, x_label: str) -> str:
    axes, (low, high) = _axes(), _padded(*span)
    inside = values[(values >= span[0]) & (values <= span[1])]
    distinct = np.unique(inside)
    edges = np.linspace(low, high, int(np.clip(2 * len(inside) ** 0.5, 12, 44)))
    if len(distinct) > 12 and (step := np.median(np.diff(distinct))) > (edges[1] - edges[0]) / 6:
        # Accuracy on a few hundred rows moves in steps. Bars that held now two steps and now three would make a comb.
        step = np.ptp(distinct) / round(np.ptp(distinct) / step)
        width = step * np.ceil((edges[1] - edges[0]) / step)
        edges = np.arange(distinct[0] - step / 2, distinct[-1] + width, width)
    counts = np.histogram(inside, edges)[0]
    axes.stairs(counts, edges, fill=True, color=BLUE, alpha=0.55)
    axes.set(xlim=(low, high), ylim=(0, 1.18 * max(counts.max(), 1)), xlabel=x_label)
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    if mark is not None:
        axes.axvline(mark, color=ORANGE, linewidth=2)
        side = -1 if mark > (low + high) / 2 else 1
        x, y = mark + side * 0.02 * (high - low), 1.08 * max(counts.max(), 1)
        axes.text(x, y, label, ha="left" if side > 0 else "right", color=ORANGE, weight="bold")
    return _image(axes)


@_styled
def against(
    x: Array, y: Array, labels: tuple[str, str], bands: Sequence[float] = (), log: bool = False, colour: str = BLUE
) -> str:
    """Points about the line on which both are equal, with `bands` that reach so far above and below it."""
    axes, both = _axes(*labels), np.concatenate([x, y])
    ends = np.array([both.min() / 1.2, both.max() * 1.2] if log else _padded(both.min(), both.max(), *bands[:1]))
    if log:
        axes.set(xscale="log", yscale="log")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_minor_locator(NullLocator())
            axis.set_major_formatter(FuncFormatter(_tick))
    for reach in bands:
        axes.fill_between(ends, ends - reach, ends + reach, color=BLUE, alpha=0.13, linewidth=0)
    axes.plot(ends, ends, color=GREY, linewidth=1, linestyle="--")
    _points(axes, x, y, colour)
    axes.set(xlim=ends, ylim=ends)
    return _image(axes)


def _axes(x_label: str = "", y_label: str = "") -> Axes:
    """As many points wide as a phone has pixels for it, so that its text is never shrunk."""
    left = 0.2 if y_label else 0.15
    axes = Figure(figsize=(4.5, 3.1)).add_axes((left, 0.16, 0.95 - left, 0.81), xlabel=x_label, ylabel=y_label)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], min_n_ticks=3))
        axis.set_major_formatter(FuncFormatter(_tick))
    return axes


def _tick(value: float, place: object) -> str:
    size, suffix = next(((size, s) for size, s in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if abs(value) >= size), (1, ""))
    return f"{round(value / size, 12) + 0:g}{suffix}"


def _points(axes: Axes, x: Array, y: Array, colour: str, **options: Any) -> None:
    size, alpha = np.interp(len(x), [10, 100, 2000], [42, 14, 6]), np.interp(len(x), [10, 500], [0.95, 0.45])
    if len(x):
        axes.scatter(x, y, size, colour, alpha=alpha, linewidths=0, rasterized=len(x) > _MOST_SHAPES, **options)


def _padded(low: float, high: float, least: float = 0) -> tuple[float, float]:
    room = max(0.06 * (high - low), 1.25 * least) or 0.01 * abs(high) or 0.01
    return low - room, high + room


def _image(axes: Axes) -> str:
    drawn, figure = io.BytesIO(), axes.figure
    assert isinstance(figure, Figure)
    figure.savefig(drawn, format="svg", dpi=200, transparent=True, metadata={"Date": None, "Creator": None})
    return data_address("image/svg+xml", drawn.getvalue())


def data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
