"""The course's figures. Each needs only its data, and takes the options of `_finish` as keywords."""

import base64
import html
import io
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from . import inputs, labels, layout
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
        width = round(
            self.axes.figure.bbox.width / self.axes.figure.dpi * 92.1
        )  # 700 pixels for the usual size
        return f'<img src="{source}" alt="{html.escape(self.description)}" width="{width}">'


def curves(
    x: Any,
    series: Any,
    *,
    marks: Mapping[str, float] | None = None,
    levels: Mapping[str, float] | None = None,
    dots: bool = False,
    **frame: Any,
) -> Plot:
    """One line for each series. `marks` are labelled vertical lines, and `levels` horizontal ones.

    `series` is a dictionary by label, a data frame, or the values alone. A series with several columns
    is drawn as a bundle of thin lines under one label.
    """
    axes, series = _axes(), _by_label(series)
    is_index = hasattr(x, "nlevels")
    _same_rows("x", x.tolist() if is_index else labels.of_rows(x), series)
    for i, (label, y) in enumerate(series.items()):
        style: dict[str, Any] = {"ls": STYLES[i % 4], "lw": 2, "marker": MARKERS[i % 7] if dots else None}
        if np.ndim(y) == 2:
            style = {"lw": 0.7, "alpha": 0.45}
        axes.plot(x, np.asarray(y, float), color=COLOURS[i % 7], **style)[0].set_label(label)
    _guides(axes, marks, levels)
    return _finish(axes, **{"description": _describe("Lines", series), **frame})


def bars(names: Any, series: Any = None, *, levels: Mapping[str, float] | None = None, **frame: Any) -> Plot:
    """A group of bars for each name. They lie on their side if the names would not fit under them.

    `series` is as for `curves`. A pandas series or frame can be given alone, and its index names the bars.
    """
    if series is None:
        if not labels.is_pandas(names):
            raise ValueError("bars needs names and their values, or a pandas series that holds both.")
        names, series = names.index, names
    axes, series = _axes(), _by_label(series)
    _same_rows("names", labels.of_rows(names) if labels.is_pandas(names) else list(names), series)
    names, width = [str(name) for name in names], 0.8 / len(series)
    sideways = layout.crowded(names)
    draw, baseline = (axes.barh, axes.axvline) if sideways else (axes.bar, axes.axhline)
    for i, (label, y) in enumerate(series.items()):
        heights = np.asarray(y, float).ravel()
        if len(heights) != len(names):
            raise ValueError(f"series has {len(heights)} values for {len(names)} names.")
        x = np.arange(len(names)) - 0.4 + (i + 0.5) * width
        style: dict[str, Any] = {"color": COLOURS[i % 7], "hatch": ["", "//", "..", "xx"][i % 4]}
        group = draw(x, heights, width, label=label, edgecolor="white", lw=0, **style)
        if len(names) * len(series) <= 12:
            axes.bar_label(group, fmt=_number, fontsize=9, padding=2)
    baseline(0, color=GREY, lw=0.8)
    frame = {"description": _describe(f"{len(names)} bars", series), **frame}
    if not sideways:
        axes.set_xticks(range(len(names)), names)
        axes.margins(y=0.12)
        _guides(axes, None, levels)
        return _finish(axes, **frame)
    axes.margins(x=0.2)
    axes.set_ylim(len(names) - 0.4, -0.6)  # the first name on top
    _guides(axes, levels, None)
    return _finish(axes, sideways=names, **frame)


def points(
    series: Any,
    y: Any = None,
    *,
    diagonal: str | None = None,
    marks: Mapping[str, float] | None = None,
    levels: Mapping[str, float] | None = None,
    **frame: Any,
) -> Plot:
    """A scatter of x and y, or of each (x, y) in a dictionary. `diagonal` labels the line y = x."""
    axes, series = _axes(), _by_label(series if y is None else (series, y))
    for i, (label, (x, y)) in enumerate(series.items()):
        labels.agree("points", {"x": labels.of_rows(x), "y": labels.of_rows(y)})
        size = 6 if np.size(x) < 200 else 2.5
        axes.plot(x, y, MARKERS[i % 7], color=COLOURS[i % 7], ms=size, alpha=0.8, label=label)
    if diagonal:
        start = float(np.mean(axes.get_xlim()))
        axes.axline((start, start), slope=1, color=GREY, lw=1, label=diagonal)
    _guides(axes, marks, levels)
    return _finish(axes, **{"description": _describe("Points", series), **frame})


def validation_curve(validation: Validation, **frame: Any) -> Plot:
    """Held-out error against λ, with a band of one standard error and the two usual choices of λ."""
    axes, order = _axes(), np.argsort(validation.lams)
    lams, mse, se = validation.lams[order], validation.mse[order], validation.se[order]
    axes.plot(lams, mse, color=COLOURS[0], lw=2, label="held-out error")
    axes.fill_between(lams, mse - se, mse + se, color=COLOURS[0], alpha=0.15, label="± 1 standard error")
    axes.axvline(validation.best_lam, color=COLOURS[1], ls="--", label="best λ")
    axes.axvline(validation.one_se_lam, color=COLOURS[2], ls="-.", label="one-standard-error λ")
    description = f"Held-out error against λ. It is lowest at λ = {_number(validation.best_lam)}."
    usual = {"description": description, "xlabel": "penalty λ", "ylabel": "mean squared error", "log": "x"}
    return _finish(axes, **{**usual, **frame})


def objective(X: Any, y: Any, lam: float, *, reach: float = 3, **frame: Any) -> Plot:
    """Contours of the objective over two coefficients, with its lowest point or points."""
    (X, y), axes = inputs.data(X, y), _axes()
    if X.shape[1] != 2:
        raise ValueError(f"X must have 2 columns, one for each axis, but has {X.shape[1]}.")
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
    description = f"Contours of the objective over two coefficients, at λ = {_number(lam)}."
    usual = {"description": description, "xlabel": "coefficient β₁", "ylabel": "coefficient β₂"}
    return _finish(axes, **{**usual, **frame})


def slider(draw: Callable[[float], Plot], values: Any, *, name: str = "λ", start: float | None = None) -> Any:
    """A slider over `values` that redraws `draw(value)` as it moves."""
    import ipywidgets
    from IPython import get_ipython
    from IPython.display import HTML, display

    if get_ipython():  # an output of its own, since it must outlive the widget
        display(HTML("<small>Slider dead or missing? Run the cells above, then this one.</small>"))
    values = [float(value) for value in values]
    index = len(values) // 2 if start is None else int(np.argmin(np.abs(np.subtract(values, start))))
    options = [(_number(value), value) for value in values]
    handle = ipywidgets.SelectionSlider(options=options, index=index, description=name)
    handle.layout.width = "min(600px, 95%)"
    picture = ipywidgets.HTML()

    def redraw(_: object = None) -> None:
        picture.value = draw(handle.value)._repr_html_()

    handle.observe(redraw, "value")
    redraw()
    return ipywidgets.VBox([handle, picture])


def _by_label(series: Any) -> dict[str, Any]:
    if isinstance(series, Mapping) or hasattr(series, "columns"):
        named: dict[str, Any] = {}
        for label, values in series.items():
            label = str(label)
            while label in named:  # two columns can share a gene's name, and both must be drawn
                label += " "
            named[label] = values
        return named
    name = getattr(series, "name", None)
    return {"" if name is None else str(name): series}


def _same_rows(name: str, rows: labels.Labels, series: Mapping[str, Any]) -> None:
    others = {f"series {label!r}" if label else "series": labels.of_rows(y) for label, y in series.items()}
    labels.agree("labels", {name: rows, **others})


def _describe(kind: str, series: Mapping[str, Any]) -> str:
    names = textwrap.shorten(", ".join(series), 200)
    return f"{kind}: {names}." if names else f"{kind}."


def _axes() -> Axes:
    axes = Figure().add_axes((0, 0, 1, 1))  # `layout.arrange` sizes it, once the text is known
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _number(value: float) -> str:
    return f"{value:.3g}" if abs(value) < 999.5 else f"{value:,.0f}"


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
    title: str = "",
    description: str = "",
    xlabel: str = "",
    ylabel: str = "",
    log: str = "",
    ylim: tuple[float, float] | None = None,
    sideways: list[str] | None = None,
) -> Plot:
    """Label the frame. `description` is for screen readers, and `log` is "x", "y" or "xy".

    `sideways` holds the names of bars that lie on their side, where x and y trade places.
    """
    x, y = ("y", "x") if sideways else ("x", "y")
    for given, drawn in (("x", x), ("y", y)):
        if given in log:
            axes.set(**{f"{drawn}scale": "log"})
            axis = getattr(axes, f"{drawn}axis")
            axis.set_major_formatter(FuncFormatter(_power_of_ten))
            axis.set_minor_locator(NullLocator())
    axes.set(**{f"{x}label": xlabel, f"{y}label": ylabel, f"{y}lim": ylim})
    layout.arrange(axes, title, sideways)
    return Plot(axes, description)
