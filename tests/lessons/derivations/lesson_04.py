import numpy as np
import sympy as sp
from sympy import Matrix
from sympy import Rational as R

from .symbolic import minimiser, root, t


def fixed_keys():
    probes = minimiser(Matrix([[1] * 4, [1] * 4, [2] * 4]), [3, 3, 6], 3)
    gram, reported = Matrix([[2, 1], [1, 5]]), Matrix([1, 5])
    systems = {"a": 2 * sp.eye(2), "b": sp.zeros(2), "c": 2 * sp.ones(2), "d": -2 * sp.eye(2)}
    cancelling = -root(R("0.9") - R("0.3") * t, t)
    return {
        "probe_coefficient": probes[0],
        "probe_total": sum(probes),
        "effect_ratio": np.std(0.03 * np.array([-50, 50])) / np.std(2 * np.array([-0.25, 0.25])),
        "cancelling_t": cancelling,
        "later_prediction": R("0.5") + R("0.25") * cancelling,
        "audit_finding": [o for o, added in systems.items() if (gram + added) * Matrix([2, 1]) == reported],
    }
