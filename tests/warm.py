"""What the fork server imports once, so that no notebook's process has to."""

import gc

import ipykernel.debugger  # noqa: F401
import ipykernel.kernelapp  # noqa: F401
import matplotlib.backends.backend_agg  # noqa: F401
import matplotlib.figure  # noqa: F401
import scipy.linalg  # noqa: F401

from ridgelib.answers.formulas import read_formula

read_formula("2lam / (1.5 + lam)^2", ("lam",))  # sympy loads more of itself at first use
gc.freeze()
