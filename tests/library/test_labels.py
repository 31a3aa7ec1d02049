"""Pandas labels must agree in every call."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ridgelib
from ridgelib.tables import Table

from .problems import X_A, Y_A

pytestmark = pytest.mark.filterwarnings("ignore::ridgelib.GridEdgeWarning")


def test_data_frames_keep_their_genes_and_samples_straight():
    X, y = pd.DataFrame(X_A, columns=list("ABC"), index=["s", "t"]), pd.Series(Y_A, index=["s", "t"])
    model = ridgelib.fit(X, y, 1)
    assert_allclose(model.predict(X), [11 / 8, 7 / 8])
    with pytest.raises(ValueError, match="same order"):
        model.predict(X[list("CBA")])
    with pytest.raises(ValueError, match="another order"):
        ridgelib.fit(X, y[::-1], 1)
    assert "<b>" not in Table({"gene": ["<b>|$x$"]})._repr_markdown_()
