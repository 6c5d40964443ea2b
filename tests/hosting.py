"""What the tests of the hosts share."""

import numpy as np
from scenes import OBSERVERS, lane

import lanewise as lw


def assert_same_features(found, expected, tolerance=1e-4):
    for name in OBSERVERS:
        observer = lw.make_observer(name)
        errors = np.abs(observer.observe(found) - observer.observe(expected))
        assert errors.max() < tolerance, (
            name,
            observer.feature_names[errors.argmax()],
            errors.max(),
        )


def road_along(offsets, length, width, speed_limit, heading=0.0):
    """Straight lanes so many metres to the left of a line from the origin, the rightmost first."""
    direction, last = np.exp(1j * heading), len(offsets) - 1
    lines = [(np.array([0, length]) + 1j * each) * direction for each in offsets]
    return lw.Map(
        lane(
            str(k),
            np.column_stack([line.real, line.imag]),
            width,
            speed_limit,
            left=str(k + 1) if k < last else None,
            right=str(k - 1) if k else None,
        )
        for k, line in enumerate(lines)
    )
