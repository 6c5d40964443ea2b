"""Write a planner, and benchmark it against the built-in ones."""

import numpy as np
from numpy.typing import ArrayLike

import lanewise as lw


class PatientMerger(lw.BehaviorModel):
    """Hangs back until the next lane is clear, then steers into it."""

    def Plan(self, dt: float, world: lw.ObservedWorld) -> ArrayLike:
        _, x, y, heading, speed = world.ego_state
        side = world.lane_changes_to_goal
        ahead, behind = world.leader(side), world.follower(side)
        has_room = all(each is None or each.gap > 2 for each in (ahead, behind))
        if has_room and (behind is None or behind.speed < speed + 1):
            world.memory["merging"] = True  # once begun, see it through
        merging = world.memory.get("merging", False)

        # Never drive faster than allows a stop within the room ahead.
        leaders = [world.leader(), ahead] if merging else [world.leader()]
        rooms = [each.gap - 2 + each.speed**2 / 10 for each in leaders if each]
        if not merging:
            rooms.append(world.distance_to_lane_end() - 8)
        wanted = min(world.speed_limit, np.sqrt(6 * max(min(rooms, default=np.inf), 0)))

        # Pure pursuit of a point on the lane that we want.
        look_ahead = 6 + speed / 2
        target_x, target_y, _ = world.from_frenet([look_ahead, 3.5 * side * merging])
        bearing = np.arctan2(target_y - y, target_x - x) - heading
        steering = np.arctan(2 * world.ego_body.wheelbase * np.sin(bearing) / look_ahead)
        return lw.single_track(world.ego_state, min((wanted - speed) / dt, 3), steering, dt)


if __name__ == "__main__":
    behaviors = {"patient": PatientMerger(), "mobil": "mobil", "gap-merge": "gap-merge"}
    for row in lw.run_benchmark(["merging"], behaviors, "runs/own_planner"):
        print(
            "{behavior:>10}: {success_rate:.0%} success, {collision_rate:.0%} crashes".format(**row)
        )
