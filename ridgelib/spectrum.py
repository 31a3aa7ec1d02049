"""One decomposition of the training rows, from which the fit at every λ follows."""

import warnings

import numpy as np
import scipy  # its submodules load on first use

from .inputs import Array
from .training import EPS, Training

# Working from ZZᵀ or ZᵀZ keeps about 16 − log10(condition) digits. Past this limit we pay for an SVD.
GRAM_CONDITION_LIMIT = 1e6


class AccuracyWarning(UserWarning):
    """The problem is so ill-conditioned that fewer than 8 digits can be promised."""


def gram(Z: Array) -> Array:
    """ZZᵀ or ZᵀZ, whichever is smaller."""
    return Z @ Z.T if Z.shape[0] <= Z.shape[1] else Z.T @ Z


def thin_svd(Z: Array, overwrite: bool = False) -> tuple[Array, Array, Array]:
    """U, d and V, without the singular values that rounding cannot tell from zero."""
    # A QR step first leaves a small square problem, and needs half the memory of a direct SVD.
    wide = Z.shape[0] <= Z.shape[1]
    long = np.array(Z.T if wide else Z, order="F", copy=None if overwrite else True)  # as LAPACK stores it
    long, R = scipy.linalg.qr(long, overwrite_a=True, mode="economic", check_finite=False)
    rotation, d, short = np.linalg.svd(R)
    for start in range(0, len(long), 1024):
        long[start : start + 1024] = long[start : start + 1024] @ rotation
    rank = int(np.sum(d > d[0] * EPS * max(Z.shape)))
    U, V = (short.T, long) if wide else (long, short.T)
    return U[:, :rank], d[:rank], V[:, :rank]


class Spectrum:
    """Z = UDVᵀ, good for every penalty from `smallest_lam` up. It may use up `training.Z`.

    Wide data keep only U, and tall data only V, unless the SVD was needed.
    """

    def __init__(self, training: Training, smallest_lam: float):
        self.training, Z, y = training, training.Z, training.y
        self.U: Array | None = None
        self.V: Array | None = None
        d2, vectors = scipy.linalg.eigh(gram(Z).T, driver="evd", overwrite_a=True, check_finite=False)
        self.d2 = np.maximum(d2, 0)
        self.condition = (self.d2[-1] + smallest_lam) / (self.d2[0] + smallest_lam)
        if self.condition > GRAM_CONDITION_LIMIT:
            self.U, d, self.V = thin_svd(Z, overwrite=training.owns_Z)
            self.d2, self.z = d**2, self.U.T @ y
            self._warn_if_inaccurate(smallest_lam)
            del training.Z  # U, d and V have taken its place
        elif len(Z) <= Z.shape[1]:
            self.U, self.z = vectors, vectors.T @ y
        else:
            self.V, self.dz = vectors, vectors.T @ (y @ Z)

    def gain(self, lams: Array) -> Array:
        """1/(d² + λ): one row a penalty, one column a direction."""
        return 1 / (self.d2 + lams[:, None])

    def df(self, lams: Array) -> Array:
        return self.gain(lams) @ self.d2

    def coefs(self, lams: Array) -> Array:
        """β in the units of Z, one row a penalty."""
        if self.V is None:
            return self._dual(lams) @ self.training.Z
        dz = self.dz if self.U is None else np.sqrt(self.d2) * self.z
        return (self.gain(lams) * dz) @ self.V.T

    def residuals(self, X: Array, y: Array, lams: Array) -> Array:
        """y minus the predictions for new rows, one row a penalty."""
        rows, y = self.training.transform(X), self.training.y_mean.subtract_from(y)
        if self.V is None:
            return y - self._dual(lams) @ (rows @ self.training.Z.T).T
        return y - self.coefs(lams) @ rows.T

    def coordinates(self) -> Array:
        """UD: each sample's coordinates along the directions. Ridge predicts the same from these."""
        if self.U is not None:
            coordinates = self.training.by_sample(self.U)
            coordinates *= np.sqrt(self.d2)
            return coordinates
        assert self.V is not None
        return self.training.by_sample(self.training.Z, self.V)

    def spans_samples(self) -> bool:
        """Whether the directions fill sample space, so that a small λ fits y exactly."""
        return len(self.d2) == len(self.training.y)

    def gcv(self, lams: Array) -> Array:
        """n · RSS / (n − df)², where the intercept counts as one more degree of freedom."""
        y, removed = self.training.y, lams[:, None] * self.gain(lams)
        if self.U is None:
            rss = np.sum((y - self.coefs(lams) @ self.training.Z.T) ** 2, axis=1)
        else:
            out_of_reach = 0 if self.spans_samples() else np.sum((y - self.U @ self.z) ** 2)
            rss = removed**2 @ self.z**2 + out_of_reach
        return self.training.n * rss / (removed.sum(axis=1) + (len(y) - len(self.d2))) ** 2

    def _dual(self, lams: Array) -> Array:
        assert self.U is not None
        return (self.gain(lams) * self.z) @ self.U.T

    def _warn_if_inaccurate(self, lam: float) -> None:
        """Estimate how far β moves when X changes in its last digit."""
        assert self.U is not None
        d, y, shape = np.sqrt(self.d2), self.training.y, self.training.Z.shape
        size = np.linalg.norm(d * self.z / (self.d2 + lam))
        if size == 0:
            return
        self.condition = d[0] / np.sqrt(self.d2[-1] + lam)
        residual = np.linalg.norm(y - self.U @ (self.z * self.d2 / (self.d2 + lam)))
        error = EPS * (self.condition + d[0] * residual / (size * (self.d2[-1] + lam)))
        if len(d) < min(shape):  # what a direction under the rank cut-off could have retained
            error += (d[0] * EPS * max(shape)) ** 2 / lam
        if error > 1e-8:
            warnings.warn(
                f"X is so ill-conditioned at lam = {lam:g} that the fit may have fewer than 8 correct "
                "digits. Standardise, raise lam, or use ridgelib.exact.fit.",
                AccuracyWarning,
                stacklevel=4,
            )
