"""The course's figures. Each takes a title that makes its point and a description for screen readers."""

import base64
import html
import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from .ridge import fit
from .validation import Validation

# Okabe and Ito's palette. Line styles and markers differ too, so colour never works alone.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
STYLES = ["-", "--", "-.", ":"]
MARKERS = "os^DvPX"
GREY = "#555555"


@dataclass(frozen=True, repr=False)
class Plot:
    """A figure that shows itself in a notebook. `axes` is ordinary matplotlib, to add to or save."""

    axes: Axes
    description: str

    def png(self, dpi: int = 130) -> bytes:
        image = io.BytesIO()
        figure: Any = self.axes.figure
        figure.savefig(image, format="png", dpi=dpi, pil_kwargs={"compress_level": 1})
        return image.getvalue()

    def __repr__(self) -> str:
        return f"Figure: {self.description}"

    def _repr_html_(self) -> str:
        source = "data:image/png;base64," + base64.b64encode(self.png()).decode()
        return f'<img src="{source}" alt="{html.escape(self.description)}" width="700">'


def curves(
    x: Any,
    series: Mapping[str, Any],
    *,
    marks: Mapping[str, float] | None = None,
    levels: Mapping[str, float] | None = None,
    dots: bool = False,
    **frame: Any,
) -> Plot:
    """One line for each series. `marks` are labelled vertical lines, and `levels` horizontal ones.

    A series with several columns is drawn as a bundle of thin lines under one label.
    """
    axes = _axes()
    for i, (label, y) in enumerate(series.items()):
        style: dict[str, Any] = {"ls": STYLES[i % 4], "lw": 2, "marker": MARKERS[i % 7] if dots else None}
        if np.ndim(y) == 2:
            style = {"lw": 0.7, "alpha": 0.45}
        axes.plot(x, np.asarray(y, float), color=COLOURS[i % 7], **style)[0].set_label(label)
    _guides(axes, marks, levels)
    return _finish(axes, **frame)


def bars(
    names: Sequence[Any],
    series: Mapping[str, Any],
    *,
    levels: Mapping[str, float] | None = None,
    **frame: Any,
) -> Plot:
    """A group of bars for each name, with their heights written on when there is room."""
    axes, width = _axes(), 0.8 / len(series)
    for i, (label, y) in enumerate(series.items()):
        x = np.arange(len(names)) - 0.4 + (i + 0.5) * width
        style: dict[str, Any] = {"color": COLOURS[i % 7], "hatch": ["", "//", "..", "xx"][i % 4]}
        group = axes.bar(x, np.asarray(y, float), width, label=label, edgecolor="white", **style)
        if len(names) * len(series) <= 12:
            axes.bar_label(group, fmt=lambda v: f"{v:.3g}" if abs(v) < 1000 else f"{v:,.0f}", fontsize=9)
    crowded = sum(max(map(len, str(name).split("\n"))) + 2 for name in names) > 75
    axes.set_xticks(range(len(names)), [str(name) for name in names], rotation=60 if crowded else 0)
    axes.margins(y=0.12)
    axes.axhline(0, color=GREY, lw=0.8)
    _guides(axes, None, levels)
    return _finish(axes, **frame)


def points(
    series: Mapping[str, tuple[Any, Any]],
    *,
    diagonal: str | None = None,
    marks: Mapping[str, float] | None = None,
    levels: Mapping[str, float] | None = None,
    **frame: Any,
) -> Plot:
    """A scatter of (x, y) for each series. `diagonal` draws the line y = x under that label."""
    axes = _axes()
    for i, (label, (x, y)) in enumerate(series.items()):
        size = 6 if np.size(x) < 200 else 2.5
        axes.plot(x, y, MARKERS[i % 7], color=COLOURS[i % 7], ms=size, alpha=0.8, label=label)
    if diagonal:
        start = float(np.mean(axes.get_xlim()))
        axes.axline((start, start), slope=1, color=GREY, lw=1, label=diagonal)
    _guides(axes, marks, levels)
    return _finish(axes, **frame)


def validation_curve(validation: Validation, **frame: Any) -> Plot:
    """Held-out error against λ, with a band of one standard error and the two usual choices of λ."""
    axes, order = _axes(), np.argsort(validation.lams)
    lams, mse, se = validation.lams[order], validation.mse[order], validation.se[order]
    axes.plot(lams, mse, color=COLOURS[0], lw=2, label="held-out error")
    axes.fill_between(lams, mse - se, mse + se, color=COLOURS[0], alpha=0.15, label="± 1 standard error")
    axes.axvline(validation.best_lam, color=COLOURS[1], ls="--", label="best λ")
    axes.axvline(validation.one_se_lam, color=COLOURS[2], ls="-.", label="one-standard-error λ")
    return _finish(axes, **{"xlabel": "penalty λ", "ylabel": "mean squared error", "log": "x", **frame})


def objective(X: Any, y: Any, lam: float, *, reach: float = 3, **frame: Any) -> Plot:
    """Contours of the objective over two coefficients, with its lowest point or points."""
    X, y, axes = np.asarray(X, float), np.asarray(y, float), _axes()
    grid = np.stack(np.meshgrid(*[np.linspace(-reach / 2, reach, 120)] * 2), axis=-1)
    height = np.sum((y - grid @ X.T) ** 2, axis=-1) + lam * np.sum(grid**2, axis=-1)
    # Contours of the square root are evenly spaced on a bowl.
    axes.contour(*grid.T, np.sqrt(height - height.min()).T, levels=10, colors=COLOURS[5], linewidths=1)
    shortest, _, rank, _ = np.linalg.lstsq(X, y, rcond=None)
    if rank < 2:
        flat = np.linalg.svd(X)[2][-1]
        axes.axline(tuple(shortest), tuple(shortest + flat), color=COLOURS[1], lw=2.5, label="least misfit")
    if lam > 0:
        axes.plot(*fit(X, y, lam).coef, "o", color=COLOURS[0], ms=8, label="the ridge minimum")
    axes.plot(0, 0, "+", color="black", ms=10, label="β = 0")
    axes.set_aspect("equal")
    return _finish(axes, **{"xlabel": "coefficient β₁", "ylabel": "coefficient β₂", **frame})


def slider(draw: Callable[[float], Plot], values: Any, *, name: str = "λ", start: float | None = None) -> Any:
    """A slider over `values` that redraws `draw(value)` as it moves."""
    import ipywidgets

    values = [float(value) for value in values]
    index = len(values) // 2 if start is None else int(np.argmin(np.abs(np.subtract(values, start))))
    options = [(f"{value:.3g}" if value < 1000 else f"{value:,.0f}", value) for value in values]
    handle = ipywidgets.SelectionSlider(options=options, index=index, description=name)
    handle.layout.width = "min(600px, 95%)"
    picture = ipywidgets.HTML()

    def redraw(_: object = None) -> None:
        picture.value = draw(handle.value)._repr_html_()

    handle.observe(redraw, "value")
    redraw()
    return ipywidgets.VBox([handle, picture])


def _axes() -> Axes:
    # Fixed margins: an automatic layout would draw everything twice, and shift under a slider.
    axes = Figure(figsize=(7.6, 3.9)).add_axes((0.1, 0.17, 0.63, 0.72))
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _power_of_ten(value: float, _: object) -> str:
    # Plain characters draw far faster than matplotlib's typeset exponents.
    power = str(round(np.log10(value))).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"{value:g}" if 1e-3 < value < 2e3 else f"10{power}"


def _guides(axes: Axes, marks: Mapping[str, float] | None, levels: Mapping[str, float] | None) -> None:
    lines = [(axes.axvline, *mark) for mark in (marks or {}).items()]
    lines += [(axes.axhline, *level) for level in (levels or {}).items()]  # type: ignore[misc]
    for i, (line, label, position) in enumerate(lines):
        line(position, color=GREY, lw=1.1, ls=STYLES[-1 - i % 4], label=label)


def _finish(
    axes: Axes,
    *,
    title: str,
    description: str,
    xlabel: str,
    ylabel: str,
    log: str = "",
    ylim: tuple[float, float] | None = None,
) -> Plot:
    """Label the frame. `log` is "x", "y" or "xy"."""
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if name in log:
            axes.set(**{f"{name}scale": "log"})
            axis.set_major_formatter(FuncFormatter(_power_of_ten))
            axis.set_minor_locator(NullLocator())
    axes.set(xlabel=xlabel, ylabel=ylabel, ylim=ylim)
    if any(label.get_rotation() for label in axes.get_xticklabels()):
        axes.set_position((0.1, 0.27, 0.63, 0.62))
    axes.figure.suptitle(title, x=0.02, y=0.98, ha="left", fontsize=11, fontweight="bold")
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=9)
    return Plot(axes, description)
