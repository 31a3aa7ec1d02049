"""Size a figure around its text, so that long gene names are neither cut off nor overprinted."""

import math
import textwrap
from functools import lru_cache
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.category import StrCategoryLocator
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

MOST_SERIES = 28  # 7 colours × 4 styles; past this the lines repeat, and a legend cannot tell them apart

# In inches: the plotting area, its usual margins, and a line of small text.
WIDTH, HEIGHT = 4.79, 2.81
LEFT, RIGHT, BOTTOM, TOP = 0.76, 2.05, 0.66, 0.43
LINE = 0.17


def arrange(axes: Axes, title: str, y_names: list[str] | None = None) -> None:
    """Add the title and the legend, and grow the figure until they and any names on the axes fit.

    Matplotlib's automatic layout would draw everything twice, and shift under a slider.
    """
    left, right, bottom, height = LEFT, RIGHT, BOTTOM, HEIGHT
    x_names, y_names = _names(axes.xaxis), y_names or _names(axes.yaxis)
    if y_names:
        shown = _name_ticks(axes.yaxis, y_names, most_lines=150)
        left = max(left, 0.5 + _widest(shown))
        height = max(height, len(shown) * (_most_lines(shown) * LINE + 0.03))
    if crowded(x_names):
        bottom += _widest(_name_ticks(axes.xaxis, x_names, most_lines=int(WIDTH / LINE), rotation=90))
    handles, entries = axes.get_legend_handles_labels()
    if entries:
        heading = f"first {MOST_SERIES} of {len(entries)}" if len(entries) > MOST_SERIES else None
        entries = [_wrap(entry) for entry in entries[:MOST_SERIES]]
        style: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "frameon": False}
        axes.legend(handles[:MOST_SERIES], entries, title=heading, fontsize=9, **style)
        right = max(right, 0.65 + 1.05 * _widest(entries))
        height = max(height, sum(_most_lines([entry]) * LINE + 0.04 for entry in entries))
    title = _wrap(title, 80)
    top = TOP + 0.2 * title.count("\n")
    # A title changes under a slider, so only a wrapped one is worth the time to measure.
    title_width = 1.2 * _widest([title], size=11) if "\n" in title else 0  # bold is wider
    across, up = max(left + WIDTH + right, title_width + 0.3), bottom + height + top
    figure: Any = axes.figure
    figure.set_size_inches(across, up)
    axes.set_position((left / across, bottom / up, WIDTH / across, height / up))
    figure.suptitle(title, x=0.15 / across, y=1 - 0.08 / up, ha="left", fontsize=11, fontweight="bold")


def _names(axis: Axis) -> list[str]:
    """The names along an axis whose data were text."""
    if not isinstance(axis.get_major_locator(), StrCategoryLocator):
        return []
    return axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))


def _name_ticks(axis: Axis, names: list[str], most_lines: int, rotation: float = 0) -> list[str]:
    """Write every name along an axis, or evenly spaced ones if there is no room. Gives those written."""
    names = [_wrap(name) for name in names]
    step = math.ceil(len(names) * _most_lines(names) / most_lines)
    axis.set_ticks(range(0, len(names), step), names[::step], fontsize=9, rotation=rotation)
    if step > 1:
        axis.set_label_text(f"{axis.get_label_text()} (1 name in {step} is shown)".strip())
    return names[::step]


def crowded(names: list[str]) -> bool:
    """Whether neighbours would touch if the names were written side by side."""
    if len(names) > WIDTH / LINE:
        return True
    widths = [_widest([name], size=10) for name in names]
    pairs = [(a + b) / 2 for a, b in zip(widths, widths[1:] or widths, strict=False)]
    return bool(names) and max(pairs) * len(names) > 0.9 * WIDTH


def _wrap(text: str, width: int = 45) -> str:
    return "\n".join(textwrap.fill(line, width) for line in text.split("\n"))


def _most_lines(texts: list[str]) -> int:
    return 1 + max(text.count("\n") for text in texts)


def _widest(texts: list[str], size: int = 9) -> float:
    return max(_inches(line, size) for text in texts for line in text.split("\n"))


@lru_cache(1024)
def _inches(line: str, size: int) -> float:
    width, _, _ = text_to_path.get_text_width_height_descent(line, FontProperties(size=size), ismath=False)
    return 1.03 * width / 72  # fitted to pixels, letters come out a little wider
