"""Figures need only their data, and keep their text in view."""

import pytest

import ridgelib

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
