"""A plain Frenet planner: sample motions along the reference path, and take the cheapest."""

import numpy as np
from numpy.typing import ArrayLike

import lanewise as lw

HORIZON, STEP = 4.0, 0.25  # s
TIMES = np.arange(0, HORIZON + STEP, STEP)
# Each candidate is one row: an acceleration to hold, and an offset from the path to steer for.
ACCELERATIONS, OFFSETS = (
    each.reshape(-1, 1)
    for each in np.meshgrid([-7, -4, -2.5, -1.5, -0.7, 0, 0.7, 1.5], 1.75 * np.arange(-4, 5))
)


class FrenetPlanner(lw.BehaviorModel):
    """Follows its route and avoids the others. It knows nothing of lights or right of way."""

    def Plan(self, dt: float, world: lw.ObservedWorld) -> ArrayLike:
        path, body = world.reference_path(), world.ego_body
        _, x, y, heading, speed = world.ego_state
        start, offset = path.to_frenet([x, y])
        slope = np.tan(heading - path.from_frenet([start, 0])[2])

        # The candidates, as arrays (candidates, times). The offset is a cubic of the distance.
        speeds = np.clip(speed + ACCELERATIONS * TIMES, 0, max(speed, world.speed_limit))
        s = start + STEP * (speeds.cumsum(axis=1) - (speeds + speed) / 2)
        reach = max(2.5 * speed, 8)
        u = np.minimum((s - start) / reach, 1)
        d = offset + (OFFSETS - offset) * u**2 * (3 - 2 * u) + slope * reach * u * (1 - u) ** 2

        # What the road allows.
        left, right, curvature, limit = (
            np.interp(s + body.wheelbase, path.s, each)
            for each in (path.left_bound, path.right_bound, path.curvature, path.speed_limit)
        )
        off_road = (d + body.width / 2 > left) | (d - body.width / 2 < right)
        off_road |= s + body.length > path.dead_end
        too_fast = (speeds > limit) | (speeds**2 * np.abs(curvature) > 3)

        # Gaps to the others, as (candidates, others, times). Those right behind us keep their own.
        others = path.to_frenet(world.other_predictions(HORIZON, STEP)[..., 1:3])
        ahead, aside = others[..., 0] - s[:, None], others[..., 1] - d[:, None]
        length, width, overhang, _ = world.other_bodies.T[..., None]
        gaps = np.maximum(
            ahead - overhang - (body.length - body.rear_overhang),
            -ahead - (length - overhang) - body.rear_overhang,
        )
        in_line = np.abs(aside) < (width + body.width) / 2 + 0.5
        in_line &= ~(in_line & (ahead < 0))[..., :1]
        crashes = (in_line & (gaps < 0.5)).any(axis=1)
        tailgates = (in_line & (ahead > 0) & (gaps < 1 + speeds[:, None])).any(axis=1)

        # Trouble costs more the sooner it comes.
        trouble = 1000 * (crashes | off_road) + 30 * too_fast + 10 * tailgates
        costs = (trouble + limit - speeds + 2 * np.abs(d)) @ np.exp(-TIMES / 2)
        costs += (ACCELERATIONS[:, 0] - world.ego_acceleration) ** 2 / 2
        best = costs.argmin()

        # Hold the controls with which the best one starts.
        acceleration = (speeds[best, 1] - speed) / STEP
        bend = np.interp(start + speed * dt / 2, path.s, path.curvature)
        bend += 6 * (OFFSETS[best, 0] - offset) / reach**2 - 4 * slope / reach
        steering = np.arctan(body.wheelbase * bend)
        return lw.single_track(world.ego_state, acceleration, steering, dt, body.wheelbase)


if __name__ == "__main__":
    scenarios, behaviors = ["onramp", "exit", "roundabout"], {"frenet": FrenetPlanner()}
    for row in lw.run_benchmark(scenarios, behaviors, "runs/frenet_planner", episodes=3):
        print("{scenario}: {success_rate:.0%} success, {collision_rate:.0%} crashes".format(**row))
