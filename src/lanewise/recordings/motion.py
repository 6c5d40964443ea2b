"""Fills in what a recording leaves out."""

import numpy as np

from lanewise.common.checks import Floats

_STANDING = 0.1  # m/s; below this, the direction of motion is noise


def complete_states(places: Floats, headings: Floats, speeds: Floats, velocities: Floats) -> Floats:
    """(n, 5) states, in which headings and speeds that are NaN are taken from the motion.

    Args:
        places: (n, 3): rising time, x and y.
        headings, speeds: (n,).
        velocities: (n, 2). Where they are NaN too, the places give them.
    """
    derived = np.zeros_like(velocities)
    if len(places) > 1:
        derived = np.gradient(places[:, 1:], places[:, 0], axis=0)
    vx, vy = np.where(np.isnan(velocities).any(axis=1, keepdims=True), derived, velocities).T
    speeds = np.where(np.isnan(speeds), np.hypot(vx, vy), np.abs(speeds))
    is_moving = np.hypot(vx, vy) > _STANDING
    headings = np.where(np.isnan(headings) & is_moving, np.arctan2(vy, vx), headings)
    return np.column_stack([places, _held(headings), speeds])


def _held(headings: Floats) -> Floats:
    """Each NaN replaced by the last heading before it, or else by the first there is."""
    known = np.flatnonzero(~np.isnan(headings))
    if not len(known):
        return np.zeros_like(headings)
    latest = np.searchsorted(known, np.arange(len(headings)), side="right") - 1
    held: Floats = headings[known[np.maximum(latest, 0)]]
    return held
