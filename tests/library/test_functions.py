"""How a function is marked: rounding, borrowed solvers, and what the student's own check shows."""

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge, ridge_regression
from sklearn.metrics import mean_squared_error
from sklearn.metrics.pairwise import linear_kernel
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import ridgelib
from ridgelib.answers import Question
from ridgelib.answers.calls import call
from ridgelib.answers.namespace import Namespace

draw = np.random.RandomState(0).standard_normal
CASES = {
    "wide": (draw((4, 7)), draw(4), 2.5),
    "tall": (draw((6, 3)), draw(6), 0.5),
    "square": (draw((5, 5)), draw(5), 1.5),
    "tiny result": (draw((3, 8)), 1e-5 * draw(3), 4.0),
}
TIDY = (np.array([[1.0, 0, 1], [0, 1, 1]]), np.array([2.0, 1]), 1.0)  # β = (0.625, 0.125, 0.75)


def dual(X, y, lam):
    return X.T @ np.linalg.solve(X @ X.T + lam * np.eye(len(y)), y)


def marked(function):
    question = Question("Q", reread="R")
    question.function("f", example=TIDY, shape=(3,), points=4)
    question.key("f", dual, cases=CASES)
    question.mistake("f", lambda X, y, lam: dual(X, y, 1), "λ fixed at 1", "Use `lam`.")
    return question.mark(Namespace({"f": function}))[0]


def own_check(function, **more):
    question = Question("Q", reread="R")
    question.function("f", example=TIDY, shape=(3,), points=4, **more)
    return question.mark(Namespace({"f": function}))[0]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("places", range(1, 13))
def test_four_places_are_enough_and_the_own_check_warns_of_fewer(places, dtype):
    def rounding(*arguments):
        return dual(*arguments).astype(dtype).round(places)

    earned, slips = (4, ()) if places >= 4 else (2, ("Rounded too early",))
    assert (marked(rounding).earned, marked(rounding).mistakes) == (earned, slips)
    assert own_check(rounding).mistakes == slips


def test_a_short_result_is_not_taken_for_rounding():
    assert own_check(lambda X, y, lam: dual(X, y, lam).round(12)).mistakes == ()
    assert own_check(lambda X, y, lam: X[0] ** 2 / 8).mistakes == ()
    assert own_check(lambda X, y, lam: np.full(3, 0.5)).mistakes == ()


def test_zeros_do_not_pass_for_a_rounded_result():
    assert marked(lambda X, y, lam: np.zeros(X.shape[1])).earned == 0
    assert marked(lambda X, y, lam: dual(X, y, 9).round(4)).earned == 0
    assert marked(lambda X, y, lam: dual(X, y, lam) * (len(y) > 3)).earned == 3


def test_a_mistake_is_named_through_rounding():
    verdict = marked(lambda X, y, lam: dual(X, y, 1).round(4))
    assert (verdict.earned, verdict.mistakes) == (0, ("λ fixed at 1",))


def test_the_own_check_tries_every_example():
    def two_samples(X, y, lam):
        return X.T @ np.linalg.solve(X @ X.T + lam * np.eye(2), y)

    also = [(CASES["tall"], (3,)), ((np.ones((2, 1)), np.ones(2), 1.0), (1,))]
    assert own_check(two_samples).state == own_check(dual, also=also).state == "unchecked"
    verdict = own_check(two_samples, also=also)
    assert verdict.state == "unreadable" and "(6, 3)" in verdict.message


def ridge(lam):
    return Ridge(lam, fit_intercept=False)


def searched(X, y, lam):
    model = make_pipeline(ridge(1))
    return GridSearchCV(model, {"ridge__alpha": [lam]}, cv=2, scoring="neg_mean_squared_error").fit(X, y)


SOLVERS = {
    "fit": lambda X, y, lam: ridgelib.fit(X, y, lam).coef,
    "rounded": lambda X, y, lam: ridgelib.fit(X, y, lam).coef.round(4),
    "predict": lambda X, y, lam: ridgelib.fit(X, y, lam).predict(X),
    "path": lambda X, y, lam: ridgelib.path(X, y, [lam]).coefs,
    "directions": lambda X, y, lam: ridgelib.directions(X, y, lam).ridge_coord,
    "exact": lambda X, y, lam: np.array(ridgelib.exact.fit(X, y, lam).coef, dtype=float),
    "cross_validate": lambda X, y, lam: ridgelib.cross_validate(X, y, [lam], folds="loo").mse,
    "Ridge": lambda X, y, lam: ridge(lam).fit(X, y).coef_,
    "ridge_regression": ridge_regression,
    "KernelRidge": lambda X, y, lam: KernelRidge(alpha=lam).fit(X, y).dual_coef_ @ X,
    "cross_val_score": lambda X, y, lam: cross_val_score(ridge(lam), X, y, cv=2),
    "best score": lambda *arguments: searched(*arguments).best_score_,
    "best estimator": lambda *arguments: searched(*arguments).best_estimator_[-1].coef_,
    "StandardScaler": lambda X, y, lam: StandardScaler().fit_transform(X),
    "scale": lambda X, y, lam: scale(X),
}


@pytest.mark.parametrize("solver", SOLVERS.values(), ids=SOLVERS)
def test_a_solver_may_be_printed_or_tested_against_but_not_returned(solver):
    def printing(*arguments):
        print(solver(*arguments))
        return dual(*arguments)

    def asserting(*arguments):
        assert np.allclose(solver(*arguments), expected)
        return dual(*arguments)

    expected = solver(*CASES["tall"])
    assert "hands its work to" in call("f", solver, CASES["tall"]).problem
    assert call("f", printing, CASES["tall"]).problem == call("f", asserting, CASES["tall"]).problem == ""


def test_testing_a_borrowed_result_does_not_hide_it():
    def borrowing(X, y, lam):
        beta = ridgelib.fit(X, y, lam).coef
        assert np.allclose(X.T @ (y - X @ beta), lam * beta)
        return beta

    assert marked(borrowing).earned == 0
    assert "hands its work to ridgelib" in own_check(borrowing).message


def test_arguments_that_a_solver_keeps_are_not_spoiled():
    def printing(X, y, lams):
        print(ridgelib.path(X, y, lams), ridgelib.cross_validate(X, y, lams, folds="loo"))
        return [dual(X, y, lam) for lam in lams]

    assert call("f", printing, (*CASES["tall"][:2], np.array([1.0, 2]))).problem == ""


def test_a_result_that_varies_by_itself_is_not_taken_for_borrowed():
    noise = np.random.RandomState(1)

    def iterative(X, y, lam):
        print(ridgelib.fit(X, y, lam))
        return dual(X, y, lam) * (1 + 1e-8 * noise.standard_normal(X.shape[1]))

    assert marked(iterative).earned == 4


def test_splitters_and_metrics_are_not_solvers():
    def using_tools(X, y, lam):
        K = linear_kernel(X)
        errors = mean_squared_error(K, 0 * K, multioutput="raw_values")
        return [errors[rest].sum() for rest, _ in LeaveOneOut().split(X)]

    assert call("f", using_tools, CASES["tall"]).problem == ""
