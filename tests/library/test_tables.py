"""Results as tables."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ridgelib
from ridgelib.tables import Table


def test_markup_in_a_name_is_shown_as_text():
    assert "<b>" not in Table({"gene": ["<b>|$x$"]})._repr_markdown_()


@given(st.integers(1, 40), st.data())
def test_a_table_shows_its_ends_and_kept_rows_and_marks_every_gap(length, data):
    keep = data.draw(st.sets(st.integers(0, length - 1), max_size=3))
    shown = [row[0] for row in Table({"i": range(length)}, keep=keep).rows]
    assert {0, length - 1, *keep} <= set(shown) and len(shown) < 20
    for i in range(1, len(shown)):
        if shown[i] == "⋮":
            assert shown[i + 1] > shown[i - 1] + 1
        else:
            assert shown[i - 1] in ("⋮", shown[i] - 1)


def test_a_long_validation_shows_both_choices_with_their_errors():
    study = ridgelib.datasets.simulate(40, 200, seed=2)
    found = ridgelib.cross_validate(study.X, study.y, np.logspace(-2, 6, 81))
    rows = {row[-1]: row for row in found.table().rows}
    assert rows["best"][:2] == pytest.approx((found.best_lam, found.mse.min()))
    assert rows["one standard error"][0] == found.one_se_lam
    for text in (repr(found), found._repr_markdown_()):
        assert f"with error {found.mse.min():.4g}" in text
