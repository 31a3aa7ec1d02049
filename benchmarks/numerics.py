"""ridgelib beside its peers, with one BLAS thread.

Usage: python benchmarks/numerics.py [TABLE.csv ...], where a table has a sample id, the response, then the genes.
"""

import os
import sys
import time
import tracemalloc
import warnings

# These must be settled before numpy loads.
for preset in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(preset, None)
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np
import pandas as pd
import sympy as sp
from himalaya.kernel_ridge import KernelRidgeCV
from himalaya.ridge import RidgeCV as HimalayaRidgeCV
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_info

import ridgelib
from ridgelib import plots
from ridgelib.spectrum import gram

SHAPES = [(71, 4088), (200, 20_000), (1000, 20_000), (20_000, 200)]
LAMS = np.logspace(-1, 5, 100)


def seconds(work):
    """The best of as many runs as fit in a second, and of at least two unless one takes ten seconds."""
    times = []
    while sum(times) < 1 or (len(times) < 2 and sum(times) < 10):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak(work):
    tracemalloc.start()
    work()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def compare(name, X, y):
    # GridSearchCV repeats the same work for each penalty, so on large data it is timed on every tenth.
    step = 10 if X.size > 1e6 else 1
    pipeline = make_pipeline(StandardScaler(), Ridge(solver="cholesky"))
    search = GridSearchCV(
        pipeline, {"ridge__alpha": LAMS[::step]}, cv=10, scoring="neg_mean_squared_error", refit=False
    )
    # Himalaya's estimator for the shape. On tall data it needs batches to fit in memory.
    if X.shape[1] > len(y):
        himalaya = KernelRidgeCV(LAMS, cv=10, fit_intercept=True)
    else:
        himalaya = HimalayaRidgeCV(LAMS, cv=10, fit_intercept=True, solver_params={"n_alphas_batch": 5})

    def validate(**options):
        return lambda: ridgelib.cross_validate(X, y, LAMS, intercept=True, **options)

    floor = seconds(lambda: gram(X))
    for work, ours, theirs, scale in [
        ("One fit", lambda: ridgelib.fit(X, y, 10, intercept=True), Ridge(10, solver="cholesky"), 1),
        ("Leave-one-out", validate(folds="loo"), RidgeCV(LAMS), 1),
        ("10-fold, scaled", validate(standardize=True), search, step),
        ("10-fold, centred", validate(), himalaya, 1),
    ]:
        mine, peer = seconds(ours), scale * seconds(lambda model=theirs: model.fit(X, y))
        ratio = f"{peer / mine:.1f}×" + "*" * (scale > 1)
        print(
            f"| {name} | {work} | {1000 * mine:.1f} | {ratio} | {mine / floor:.1f} | {peak(ours) / X.nbytes:.1f} |"
        )


def exact():
    random = np.random.RandomState(0)
    X, y = random.randint(-9, 10, (40, 2000)), random.randint(-9, 10, 40)

    def with_matrix():
        A = sp.Matrix(X)
        return A.T * (A * A.T + 3 * sp.eye(40)).solve(sp.Matrix(y))

    mine, peer = seconds(lambda: ridgelib.exact.fit(X, y, 3)), seconds(with_matrix)
    integers = X.astype(object)
    floor = seconds(lambda: gram(integers))
    print(f"| 40 × 2,000 | Exact fit | {1000 * mine:.1f} | {peer / mine:.1f}× | {mine / floor:.1f} | |")


def slider():
    tumours = ridgelib.datasets.khan()

    def draw(lam):
        model = ridgelib.fit(tumours.X_train, tumours.y_train, lam, intercept=True, standardize=True)
        series = {"genes": (np.arange(2308), model.coef)}
        return plots.points(series, title=f"λ = {lam}", description="", xlabel="gene", ylabel="coefficient")

    handle = plots.slider(draw, LAMS).children[0]
    took = seconds(lambda: setattr(handle, "index", (handle.index + 1) % len(LAMS)))
    print(f"\nA slider that refits 63 × 2,308 and redraws: {1000 * took:.0f} ms")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("BLAS kernels:", {pool.get("architecture") for pool in threadpool_info()} - {None})
    print("| Data | Work | ms | Speed-up | Gram products | Memory / X |\n|---|---|--:|--:|--:|--:|")
    for n, p in SHAPES:
        study = ridgelib.datasets.simulate(n, p)
        compare(f"{n:,} × {p:,}", study.X, study.y)
    for path in sys.argv[1:]:
        table = pd.read_csv(path, index_col=0).to_numpy(float)
        genes = np.ascontiguousarray(table[:, 1:])
        compare(
            f"{os.path.basename(path).partition('.')[0]}, {len(genes)} × {genes.shape[1]:,}",
            genes,
            table[:, 0],
        )
    exact()
    slider()
