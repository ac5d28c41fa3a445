"""Takes the noise out of given tracks where it passes for driving: spikes, and jitter at rest."""

import numba
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.match.joining.groups import Groups

_HARDEST_M_PER_S2, _LEAST_SPIKE_M = 15.0, 5.0
_LEAST_SIGMA_M = 0.1  # a smoother track is left as it is
_S_PER_M = 4.0  # a vehicle at 0.5 m/s takes this long to cross a circle, for each metre of radius
_MOST_STRAYS = 2


def steadied(groups: Groups, time_s: NDArray, xy: NDArray, error_m: NDArray) -> NDArray:
    """Rows are in the order of group and time."""
    rows = np.arange(len(xy))
    before = (rows - 1).clip(groups.first[groups.of_row])
    after = (rows + 1).clip(max=groups.last[groups.of_row])
    before_s, after_s = time_s - time_s[before], time_s[after] - time_s
    share = (before_s / (before_s + after_s).clip(1e-9))[:, None]
    between = (1 - share) * xy[before] + share * xy[after]
    off_m = np.linalg.norm(xy - between, axis=1)
    # The median of this distance is 1.44 sigma. Rows far apart show steering, not noise.
    sigma_m = np.minimum(median(groups, off_m) / 1.44, error_m[groups.first] + 0.5)

    is_spike = off_m > np.maximum(_LEAST_SPIKE_M, 6 * sigma_m[groups.of_row])
    is_spike &= 2 * off_m > _HARDEST_M_PER_S2 * before_s * after_s
    is_spike &= (off_m > 1.5 * off_m[before]) & (off_m > 1.5 * off_m[after])
    xy = np.where(is_spike[:, None], between, xy)
    noisy = sigma_m > _LEAST_SIGMA_M
    if noisy.any():
        _pin_stays(time_s, xy, groups.first[noisy], groups.last[noisy], 3.3 * sigma_m[noisy])
    return xy


def median(groups: Groups, values: NDArray) -> NDArray:
    ranked = values[groups.ranked(values)]
    low, high = groups.starts + (groups.sizes - 1) // 2, groups.starts + groups.sizes // 2
    return (ranked[low] + ranked[high]) / 2


@numba.njit(cache=True)
def _pin_stays(
    time_s: NDArray, xy: NDArray, firsts: NDArray, lasts: NDArray, radii_m: NDArray
) -> None:
    """Rows that keep within the radius of their mean for long enough all move to that mean."""
    for track in range(len(firsts)):
        start, radius_m = firsts[track], radii_m[track]
        while start < lasts[track]:
            x, y, count, end = xy[start, 0], xy[start, 1], 1, start
            row = start + 1
            while row <= lasts[track] and row - end <= 1 + _MOST_STRAYS:
                dx, dy = xy[row, 0] - x, xy[row, 1] - y
                if np.hypot(dx, dy) < radius_m * np.sqrt(1 + 1 / count):
                    count, end = count + 1, row
                    x, y = x + dx / count, y + dy / count
                row += 1
            if count > 2 and time_s[end] - time_s[start] >= _S_PER_M * radius_m:
                xy[start : end + 1, 0], xy[start : end + 1, 1] = x, y
                start = end
            start += 1
