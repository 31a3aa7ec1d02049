"""What the fork server imports once, so that no notebook's process has to."""

import gc

import ipykernel.debugger  # noqa: F401
import ipykernel.kernelapp  # noqa: F401
import matplotlib.backends.backend_agg  # noqa: F401
import matplotlib.figure  # noqa: F401
import scipy.linalg  # noqa: F401
import sympy.parsing.sympy_parser  # noqa: F401

import ridgelib.answers  # noqa: F401

gc.freeze()
