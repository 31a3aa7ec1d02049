"""Fit ridge regression at one penalty, or along a path of penalties."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from . import inputs, labels
from .inputs import Array
from .spectrum import GRAM_CONDITION_LIMIT, Spectrum, gram
from .tables import Displayed, Table
from .training import Training


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Displayed):
    lam: float
    coef: Array
    intercept: float
    genes: labels.Labels

    def predict(self, X: Any) -> Array:
        """The prediction for one sample, or for each row of a table."""
        return inputs.new_samples(X, len(self.coef), self.genes) @ self.coef + self.intercept

    def table(self) -> Table:
        genes = self.genes or range(1, len(self.coef) + 1)
        title = f"Ridge fit at λ = {self.lam:g}, intercept {self.intercept:.6g}"
        return Table({"gene": genes, "coefficient": self.coef}, title)


@dataclass(frozen=True, repr=False, eq=False)
class Path(Displayed):
    lams: Array
    coefs: Array  # one row a penalty
    intercepts: Array
    df: Array  # Σ d²/(d² + λ); the intercept is not counted
    gcv: Array
    genes: labels.Labels

    def predict(self, X: Any) -> Array:
        """Predictions, one row a penalty."""
        samples = inputs.new_samples(X, self.coefs.shape[1], self.genes)
        return (samples @ self.coefs.T + self.intercepts).T

    def table(self) -> Table:
        length = np.linalg.norm(self.coefs, axis=1)
        columns = {"λ": self.lams, "df": self.df, "‖β‖": length, "GCV": self.gcv}
        return Table(columns, "Ridge path", keep=[int(self.gcv.argmin())])


def fit(X: Any, y: Any, lam: Any, *, intercept: bool = False, standardize: bool = False) -> Fit:
    """Minimise ‖y − Xβ‖² + λ‖β‖². An intercept is not penalised, and β is in the units of X."""
    lam = inputs.penalty(lam)
    training = Training(*inputs.data(X, y), intercept, standardize)
    coef, offset = training.original_units(_solve(training, lam))
    return Fit(lam, coef, float(offset), labels.of_genes(X))


def path(X: Any, y: Any, lams: Any, *, intercept: bool = False, standardize: bool = False) -> Path:
    """The fit at each penalty, all from one decomposition."""
    lams = inputs.penalties(lams)
    training = Training(*inputs.data(X, y), intercept, standardize)
    spectrum = Spectrum(training, lams.min())
    coefs, offsets = training.original_units(spectrum.coefs(lams))
    return Path(lams, coefs, offsets, spectrum.df(lams), spectrum.gcv(lams), labels.of_genes(X))


def _solve(training: Training, lam: float) -> Array:
    """Solve the smaller of the dual and primal systems by Cholesky, if that is accurate enough."""
    Z, y, lapack = training.Z, training.y, scipy.linalg.lapack
    system = gram(Z).T  # symmetric, and now in LAPACK's order
    system[np.diag_indices_from(system)] += lam
    norm = lapack.dlange("1", system)
    factor, failed = lapack.dpotrf(system, overwrite_a=True)
    if failed or lapack.dpocon(factor, norm)[0] < 1 / GRAM_CONDITION_LIMIT:
        return Spectrum(training, lam).coefs(np.array([lam]))[0]
    if len(Z) <= Z.shape[1]:
        return lapack.dpotrs(factor, y)[0] @ Z  # dual: β = Zᵀ(ZZᵀ + λI)⁻¹y
    return lapack.dpotrs(factor, y @ Z)[0]  # primal: β = (ZᵀZ + λI)⁻¹Zᵀy
