"""Small linear systems inside compiled loops, where LAPACK's overhead would be most of the time."""

from numba import njit
from numpy.typing import NDArray


@njit(cache=True, error_model="numpy")
def eliminate(system: NDArray) -> None:
    """Gauss-Jordan on a positive definite (N, N + 1) system. The last column becomes the answer."""
    size = len(system)
    for pivot in range(size):
        for j in range(size, pivot - 1, -1):
            system[pivot, j] /= system[pivot, pivot]
        for i in range(size):
            if i != pivot:
                for j in range(size, pivot - 1, -1):
                    system[i, j] -= system[i, pivot] * system[pivot, j]
