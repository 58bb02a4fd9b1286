"""LAPACK's Cholesky factorisation, called so that other threads run meanwhile.

SciPy's wrapper holds the interpreter's lock, which stops a server that is learning. NumPy's is half as fast.
"""

import ctypes

from scipy.linalg import LinAlgError, cython_lapack

from nosos.runtime.arrays import Array


def _address(capsule: object) -> int:
    name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    return int(pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name(capsule)))


_dpotrf = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5)(_address(cython_lapack.__pyx_capi__["dpotrf"]))


def factor_in_place(square: Array) -> tuple[Array, bool]:
    """As `scipy.linalg.cho_factor`, for the lower triangle of a float64 matrix in column order."""
    assert square.dtype == float and square.flags.f_contiguous
    size, status = ctypes.byref(ctypes.c_int(len(square))), ctypes.c_int()
    _dpotrf(b"L", size, square.ctypes.data, size, ctypes.byref(status))
    if status.value:
        raise LinAlgError("The matrix is not positive definite.")
    return square, True
