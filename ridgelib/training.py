"""Centre and scale training rows, and carry the same steps over to new rows."""

from typing import Any, NamedTuple

import numpy as np

from .inputs import Array

EPS = float(np.finfo(float).eps)


class Mean(NamedTuple):
    """A mean in two pieces, taken off in turn: exact for a constant gene, and nearly so under a large offset."""

    first_row: Any = 0.0
    rest: Any = 0.0

    @property
    def value(self) -> Any:
        return self.first_row + self.rest

    def subtract_from(self, values: Array) -> Array:
        centred = values - self.first_row
        centred -= self.rest
        return centred


class Training:
    """Training rows as a problem with no intercept: minimise ‖y − Zβ‖² + λ‖β‖².

    Centred columns have nothing along the all-ones direction, but rounding leaves a trace there
    that a small λ would magnify. So with an intercept we rotate that direction away, which leaves
    n − 1 rows with the same sums of squares and products.
    """

    def __init__(self, X: Array, y: Array, intercept: bool, standardize: bool, overwrite: bool = False):
        self.n, p = X.shape
        if intercept and self.n < 2:
            raise ValueError("X needs at least 2 training rows to fit an intercept.")
        self.intercept = intercept
        self.owns_Z = overwrite or intercept or standardize
        self.x_mean, self.y_mean, self.scale = Mean(np.zeros(p)), Mean(), np.ones(p)
        if intercept or standardize:
            centred, mean = _centre(X, overwrite and intercept)
            if intercept:
                X, self.x_mean = centred, mean
                y, self.y_mean = _centre(y)
            if standardize:
                deviation = np.sqrt(np.einsum("ij,ij->j", centred, centred) / self.n)
                del centred
                # A spread in the last bits only is rounding: that gene is constant and is not scaled.
                self.scale = np.where(deviation > 2 * EPS * np.abs(mean.value), deviation, 1.0)
                X = np.multiply(X, 1 / self.scale, out=X if intercept or overwrite else None)
        self.Z, self.y = X, y

    def transform(self, X: Array) -> Array:
        """New rows, centred and scaled with the training rows' means and deviations."""
        rows = self.x_mean.subtract_from(X)
        rows /= self.scale
        return rows

    def by_sample(self, rows: Array, times: Array | None = None) -> Array:
        """`rows`, or rows @ times, with the rotation undone, so that there is one row for each sample again."""
        samples = np.empty((self.n, (rows if times is None else times).shape[1]))
        product = samples[self.n - len(rows) :]
        if times is None:
            product[:] = rows
        else:
            np.matmul(rows, times, out=product)
        if self.intercept:
            samples[0] = -product.sum(axis=0) / np.sqrt(self.n)
            product += samples[0] / (1 + np.sqrt(self.n))
        return samples

    def original_units(self, coefs: Array) -> tuple[Array, Array]:
        """Coefficients and intercepts that apply to X as it was given."""
        coefs /= self.scale
        return coefs, self.y_mean.value - coefs @ self.x_mean.value


def _centre(values: Array, overwrite: bool = False) -> tuple[Array, Mean]:
    """The n − 1 rotated rows, and the mean."""
    n, first_row = len(values), values[0].copy()
    rows = np.subtract(values[1:], first_row, out=values[1:] if overwrite else None)
    rest = np.ones(n - 1) @ rows / n
    # Taking off all of `rest` would centre the rows. This share of it also reflects the all-ones
    # direction onto the first row (a Householder reflection), which is then zero and can go.
    rows -= rest * (np.sqrt(n) / (1 + np.sqrt(n)))
    return rows, Mean(first_row, rest)
