"""Pandas labels must agree in every call."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import ridgelib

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


VALUES = np.random.RandomState(0).randint(-9, 10, (4, 4))
RESPONSE, GROUPS = np.array([3, 1, 4, 9]), np.array(list("aabb"))
INDEXES = {
    "text": pd.Index(list("stuv")),
    "one id differs": pd.Index(list("stuw")),
    "prefixed": pd.Index(["Xs", "Xt", "Xu", "Xv"]),
    "default": pd.RangeIndex(4),
    "from one": pd.Index([1, 2, 3, 4]),
    "digits as text": pd.Index(list("1234")),
    "repeated": pd.Index(list("sstu")),
    "repeated otherwise": pd.Index(list("sttu")),
    "NaN": pd.Index([7, np.nan, 8, 9]),
    "NA": pd.Index([5, 6, None, 9], dtype="Int64"),
    "NaT": pd.to_datetime(["2020-01-01", None, "2020-01-03", "2020-01-04"]),
    "categorical": pd.CategoricalIndex(list("klmn")),
    "two levels": pd.MultiIndex.from_product([list("st"), [1, 2]]),
    "two levels with NaN": pd.MultiIndex.from_arrays([list("sstt"), [1, np.nan, 1, 2]]),
}


def by_sample(call, shape=lambda y: y):
    return lambda a, b: call(pd.DataFrame(VALUES, a), shape(pd.Series(RESPONSE, b)))


def by_gene(fit, lam, shape):
    return lambda a, b: fit(pd.DataFrame(VALUES, columns=a), RESPONSE, lam).predict(
        shape(pd.Series(RESPONSE, b))
    )


def validate(X=VALUES, y=RESPONSE, folds=GROUPS):
    return ridgelib.cross_validate(X, y, [1], folds=folds).mse


# Each call puts the labels `a` on one argument and `b` on another.
CALLS = {
    "fit": by_sample(lambda X, y: ridgelib.fit(X, y, 1).coef),
    "y as a column": by_sample(lambda X, y: ridgelib.fit(X, y, 1).coef, pd.Series.to_frame),
    "y as a row": by_sample(lambda X, y: ridgelib.fit(X, y, 1).coef, lambda y: y.to_frame().T),
    "path": by_sample(lambda X, y: ridgelib.path(X, y, [1]).coefs),
    "directions": by_sample(lambda X, y: ridgelib.directions(X, y, 1).z),
    "exact": by_sample(lambda X, y: ridgelib.exact.fit(X, y, 1).coef),
    "validation": by_sample(validate),
    "folds": lambda a, b: validate(pd.DataFrame(VALUES, a), folds=pd.Series(GROUPS, b)),
    "folds as a column": lambda a, b: validate(pd.DataFrame(VALUES, a), folds=pd.DataFrame(GROUPS, b)),
    "categorical folds and y": lambda a, b: validate(
        y=pd.Series(RESPONSE, a), folds=pd.Series(GROUPS, b, "category")
    ),
    "rows in a list": lambda a, b: ridgelib.degrees_of_freedom(
        [pd.Series(VALUES[0], a), pd.Series(VALUES[1], b)], 1
    ),
    "predict a series": by_gene(ridgelib.fit, 1, lambda x: x),
    "predict a frame": by_gene(ridgelib.fit, 1, lambda x: x.to_frame().T),
    "predict a list": by_gene(ridgelib.fit, 1, lambda x: [x, x]),
    "path predicts": by_gene(ridgelib.path, [1], lambda x: x),
    "exact predicts a series": by_gene(ridgelib.exact.fit, 1, lambda x: x),
    "exact predicts a frame": by_gene(ridgelib.exact.fit, 1, lambda x: x.to_frame().T),
    "exact predicts a column": by_gene(ridgelib.exact.fit, 1, pd.Series.to_frame),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_labels_that_agree_change_nothing_and_any_others_are_refused(call):
    plain = call(None, None)
    for a in INDEXES.values():
        assert_allclose(np.array(call(a, a.copy(deep=True)), float), np.array(plain, float))
        for b in [a[::-1], *(other for other in INDEXES.values() if other is not a)]:
            with pytest.raises(ValueError, match="must list the same"):
                call(a, b)


@given(
    st.sampled_from(list(CALLS)),
    st.lists(st.sampled_from(["a", "1", 1, None]), min_size=4, max_size=4),
    st.data(),
)
def test_a_shuffle_is_refused_if_it_moves_any_label(call, names, data):
    shuffled = data.draw(st.permutations(names))
    a, b = pd.Index(names, dtype=object), pd.Index(shuffled, dtype=object)
    if shuffled == names:
        CALLS[call](a, b)
    else:
        with pytest.raises(ValueError, match="another order"):
            CALLS[call](a, b)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_the_same_labels_agree_however_they_are_stored(call):
    call(pd.RangeIndex(4), pd.Index([0.0, 1, 2, 3]))
    call(pd.Index([5, 6, np.nan, 9]), INDEXES["NA"])
    call(pd.Index(list("klmn")), INDEXES["categorical"])


def test_arrays_go_by_position_beside_labels():
    X = pd.DataFrame(VALUES, INDEXES["text"], INDEXES["NaN"])
    wanted = ridgelib.fit(VALUES, RESPONSE, 1).predict(VALUES)
    assert_allclose(ridgelib.fit(X, RESPONSE, 1).predict(VALUES), wanted)
    assert_allclose(ridgelib.fit(VALUES, pd.Series(RESPONSE, X.index), 1).predict(X), wanted)
    for folds in (pd.Categorical(GROUPS), pd.Index(GROUPS)):
        assert_allclose(validate(X, folds=folds), validate())


def test_a_refusal_shows_the_labels_that_differ():
    with pytest.raises(ValueError, match="y must list the same samples as X.* '1' where X has 1"):
        CALLS["fit"](INDEXES["from one"], INDEXES["digits as text"])


@pytest.mark.parametrize("kind", ["NaN", "NA", "NaT"])
def test_a_missing_group_is_refused(kind):
    with pytest.raises(ValueError, match="folds has a missing label"):
        validate(folds=pd.Series(INDEXES[kind]))
