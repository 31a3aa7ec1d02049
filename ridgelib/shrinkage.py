"""What ridge does along each singular direction of X."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import inputs
from .inputs import Array
from .spectrum import thin_svd
from .tables import Displayed, Table


@dataclass(frozen=True, repr=False, eq=False)
class Directions(Displayed):
    """One entry for each direction with d > 0, strongest first."""

    lam: float
    U: Array
    V: Array
    d: Array
    z: Array  # uᵀy
    retained: Array  # d²/(d² + λ)
    removed: Array  # λ/(d² + λ)
    ols_coord: Array  # z/d, along v
    ridge_coord: Array  # dz/(d² + λ), along v
    fitted_coord: Array  # retained · z, along u

    def table(self) -> Table:
        columns = {
            "d": self.d,
            "z": self.z,
            "retained": self.retained,
            "removed": self.removed,
            "least-squares coordinate": self.ols_coord,
            "ridge coordinate": self.ridge_coord,
            "fitted coordinate": self.fitted_coord,
        }
        return Table(columns, f"Directions at λ = {self.lam:g}")


def directions(X: Any, y: Any, lam: Any) -> Directions:
    """Split a ridge fit by singular direction. X and y are used as given, without centring."""
    X, y = inputs.data(X, y)
    lam = inputs.penalty(lam)
    U, d, V = thin_svd(X)
    # The SVD may flip any pair (u, v). Making each v's largest entry positive keeps the table steady.
    sign = np.sign(V[np.abs(V).round(12).argmax(axis=0), np.arange(len(d))])
    U, V = U * sign, V * sign
    z = U.T @ y
    retained = d**2 / (d**2 + lam)
    return Directions(lam, U, V, d, z, retained, lam / (d**2 + lam), z / d, retained * z / d, retained * z)
