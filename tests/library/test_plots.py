"""Figures need only their data, and keep their text in view."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import ridgelib
from ridgelib import plots

pytestmark = pytest.mark.filterwarnings("ignore::ridgelib.GridEdgeWarning")


def test_a_slider_redraws():
    def draw(lam):
        return ridgelib.plots.curves(
            [1, 2], {"a": [0, lam]}, title="t", description=f"at {lam}", xlabel="x", ylabel="y"
        )

    handle, picture = ridgelib.plots.slider(draw, [1, 10, 100], start=9).children
    assert 'alt="at 10.0"' in picture.value
    handle.index = 2
    assert 'alt="at 100.0"' in picture.value


def assert_legible(plot):
    """No text is cut off by the figure's edge, and no two names on an axis overlap."""
    axes, figure = plot.axes, plot.axes.figure
    FigureCanvasAgg(figure).draw()
    drawn = figure.get_tightbbox()
    assert min(drawn.min) >= 0 and all(drawn.max <= figure.get_size_inches())
    for names in (axes.get_xticklabels(), axes.get_yticklabels()):
        assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in pairwise(names))


def test_every_plot_needs_only_its_data():
    study, values = ridgelib.datasets.simulate(20, 2), pd.Series([1, -2, 3], list("ABC"))
    for plot in [
        plots.curves([1, 2, 3], {"a": [1, 4, 9]}),
        plots.curves([1, 2, 3], [1, 4, 9]),
        plots.bars(list("ABC"), {"a": values}),
        plots.bars(list("ABC"), [1, 2, 3]),
        plots.bars(values),
        plots.bars(pd.DataFrame({"a": values, "b": -values})),
        plots.points({"a": ([1, 2], [3, 4])}),
        plots.points(values, values),
        plots.validation_curve(ridgelib.cross_validate(study.X, study.y, [1, 10, 100])),
        plots.objective(study.X, study.y, 1),
    ]:
        assert plot.description
        assert_legible(plot)


@pytest.mark.parametrize("count", [1, 4, 15, 200])
@pytest.mark.parametrize(
    "name",
    [
        "YOAB{}_at",
        "ENSG00000141510.{}|HNRNPA2B1",
        "tyrosine 3-monooxygenase/tryptophan 5-monooxygenase activation protein {}",
    ],
)
def test_gene_names_stay_legible(name, count):
    names = [name.format(i) for i in range(count)]
    values = pd.Series(np.cos(np.arange(count)), names)
    frame = {"title": f"About {names[0]} and {names[-1]}", "xlabel": "gene", "ylabel": "coefficient"}
    plot = plots.bars(values, **frame)
    assert_legible(plot)
    written = {
        tick.get_text().replace("\n", " ")
        for tick in plot.axes.get_xticklabels() + plot.axes.get_yticklabels()
    }
    assert set(names) <= written or (count > 150 and "is shown" in plot.axes.get_ylabel())
    assert_legible(plots.points(names, values, **frame))
    assert_legible(plots.curves([1, 2], dict.fromkeys(names, [1, 2]), **frame))


def test_bars_on_their_side_keep_their_values_and_options():
    names = [f"ENSG0000014151{i}" for i in range(8)]
    axes = plots.bars(names, range(8), levels={"cut": 3}, ylim=(0, 9), xlabel="gene", ylabel="size").axes
    assert [(bar.get_center()[1], bar.get_width()) for bar in axes.patches] == [
        (pytest.approx(i), i) for i in range(8)
    ]
    assert [tick.get_text() for tick in axes.get_yticklabels()] == names
    assert (axes.get_xlim(), axes.get_xlabel(), axes.get_ylabel()) == ((0, 9), "size", "gene")
    assert list(axes.lines[-1].get_xdata()) == [3, 3]


def test_genes_that_share_a_name_are_both_drawn():
    assert len(plots.curves([1, 2], pd.DataFrame([[1, 2], [3, 4]], columns=["A", "A"])).axes.lines) == 2


@pytest.mark.parametrize(
    "draw",
    [
        lambda a, b: plots.curves(a, {"b": b}),
        lambda a, b: plots.curves(a.index, b),
        lambda a, b: plots.curves([1, 2, 3], {"a": a, "b": b}),
        lambda a, b: plots.bars(list(a.index), {"b": b}),
        lambda a, b: plots.bars(a, b),
        lambda a, b: plots.points({"pair": (a, b)}),
        lambda a, b: plots.objective(pd.DataFrame({"A": a, "B": a**2}), b, 1),
    ],
)
def test_plots_follow_the_rule_for_labels(draw):
    values = pd.Series([1, 2, 4], list("stu"))
    draw(values, values)
    for other in (values[::-1], values.reset_index(drop=True)):
        with pytest.raises(ValueError, match="must list the same"):
            draw(values, other)


def test_a_slider_writes_a_thousand_in_full():
    handle, _ = plots.slider(lambda lam: plots.curves([1, 2], [0, lam]), [999.9999]).children
    assert handle.label == "1,000"
