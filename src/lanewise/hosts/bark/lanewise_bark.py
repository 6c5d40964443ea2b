"""Any lanewise behavior as a BehaviorModel of BARK 1.4.10. Copy this file to your BARK project.

It needs only BARK and NumPy, on Python 3.7 to 3.9, and talks to `lanewise serve`:

    model = LanewiseBehavior(params, ["/path/to/bin/lanewise", "serve", "pretrained-merging"])
    world.agents[agent_id].behavior_model = model  # keep `model` for as long as the world
"""

from __future__ import annotations

import json
import subprocess
from typing import IO, Any, Sequence

import numpy as np
from bark.core.geometry import Distance, GetPointAtS, Point2d
from bark.core.models.behavior import BehaviorModel
from bark.runtime.commons.parameters import ParameterServer

PROTOCOL = 1
GOAL_LENGTH = 30.0  # m before the middle of a goal's shape, for which the behavior heads
SPACING = 0.5  # m between the points of a lane


class Connection:
    """To a server, which greets first."""

    def __init__(self, replies: IO[bytes], requests: IO[bytes]) -> None:
        self._replies, self._requests = replies, requests
        protocol = self._read().get("protocol")
        if protocol != PROTOCOL:
            raise RuntimeError(f"the server speaks protocol {protocol}, and this file {PROTOCOL}")

    def ask(self, type: str, **fields: Any) -> dict[str, Any]:
        self._requests.write(json.dumps({"type": type, **fields}).encode() + b"\n")
        self._requests.flush()
        return self._read()

    def _read(self) -> dict[str, Any]:
        line = self._replies.readline()
        reply = json.loads(line) if line else {"error": "the server has ended"}
        if "error" in reply:
            raise RuntimeError(f"lanewise: {reply['error']}")
        return reply


class LanewiseBehavior(BehaviorModel):
    """One object drives one vehicle, through any number of episodes.

    Args:
        server: the command that starts `lanewise serve`.
        speed_limit: m/s, for all lanes, since BARK's road corridors have none.
    """

    def __init__(
        self, params: ParameterServer, server: Sequence[str] | Connection, speed_limit: float = 14.0
    ) -> None:
        BehaviorModel.__init__(self, params)
        self._params, self._server, self._speed_limit = params, server, speed_limit
        self._connection = server if isinstance(server, Connection) else None
        self._road, self._lanes, self._time = None, {}, -np.inf

    def Plan(self, dt: float, world: Any) -> np.ndarray:
        request = self.describe(dt, world)
        [rows] = self._connect().ask("plan", **request)["trajectories"]
        trajectory = _with_row_at(np.array(rows), world.time + dt)
        acceleration = (np.interp(world.time + dt, *trajectory[:, [0, 4]].T) - rows[0][4]) / dt
        self.SetLastTrajectory(trajectory)  # BARK ignores what Plan returns
        self.SetLastAction(float(acceleration))
        return trajectory

    def describe(self, dt: float, world: Any) -> dict[str, Any]:
        """The fields of a request to plan. A new road or episode is announced first."""
        road = world.road_corridor
        key = (list(road.road_ids), road.polygon.ToArray().tobytes())
        if key != self._road:
            self._lanes = _lanes_of(road, self._speed_limit)
            self._connect().ask("map", lanes=list(self._lanes.values()))
        elif world.time <= self._time:
            self._connect().ask("reset")
        self._road, self._time = key, world.time
        agents = [world.ego_agent, *world.other_agents.values()]
        return {
            "time": world.time,
            "dt": dt,
            "vehicles": [_vehicle(each) for each in agents if each.IsValidAtTime(world.time)],
            "drive": [{"id": world.ego_agent.id, "goal": self._goal(world.ego_agent)}],
        }

    def ActionToBehavior(self, action: Any) -> None:
        """BARK-ML's environments pass their action on. It has no effect."""

    def Clone(self) -> LanewiseBehavior:
        return self  # BARK clones at every step, and the memory is the server's

    def __reduce__(self) -> tuple[Any, ...]:
        return LanewiseBehavior, (self._params, self._server, self._speed_limit)

    def _connect(self) -> Connection:
        """The server ends with this object, when its input is closed."""
        if self._connection is None:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(list(self._server), stdin=pipe, stdout=pipe)
            self._connection = Connection(self._process.stdout, self._process.stdin)
        return self._connection

    def _goal(self, agent: Any) -> dict[str, Any] | None:
        """The stretch of lane along the goal's line, or that before the middle of its shape."""
        goal = agent.goal_definition
        if hasattr(goal, "center_line"):
            point, length = goal.center_line.ToArray()[-1], goal.center_line.Length()
        elif goal is not None and len(goal.goal_shape.ToArray()):
            point, length = goal.goal_shape.ToArray()[:-1].mean(axis=0), GOAL_LENGTH
        else:
            return None
        centers = {id: np.array(lane["center"]) for id, lane in self._lanes.items()}
        distances = {id: np.hypot(*(center - point).T) for id, center in centers.items()}
        id = min(distances, key=lambda id: distances[id].min())
        nearest = distances[id].argmin()
        if distances[id][nearest] > self._lanes[id]["width"][nearest]:
            return None  # off the road, as the dummy goal of BARK-ML's highway
        end = np.hypot(*np.diff(centers[id][: nearest + 1], axis=0).T).sum()
        section = {"lane": id, "start": max(end - length, 0), "end": end + 1}
        return {"sections": [section], "speed": getattr(goal, "velocity_range", None)}


def _vehicle(agent: Any) -> dict[str, Any]:
    """BARK's state is ours, at the rear axle, but its cars can reverse."""
    _, x, y, heading, speed = agent.state[:5].tolist()
    (tail, right), (nose, left) = agent.shape.ToArray().min(0), agent.shape.ToArray().max(0)
    size = {"length": nose - tail, "width": left - right, "rear_overhang": -tail}
    return {"id": agent.id, "x": x, "y": y, "heading": heading, "speed": max(speed, 0), **size}


def _lanes_of(road: Any, speed_limit: float) -> dict[str, dict[str, Any]]:
    """Those of a road corridor that run the vehicle's way."""
    rows = [[each for _, each in sorted(way.lanes.items())] for way in road.lane_corridors]
    ids = {lane.lane_id for row in rows for lane in row}

    def id_of(lane: Any) -> str | None:
        return str(lane.lane_id) if lane is not None and lane.lane_id in ids else None

    lanes = {}
    for row in rows:
        for lane, following in zip(row, [*row[1:], None]):
            line, borders = lane.center_line, (lane.left_boundary.line, lane.right_boundary.line)
            along = np.linspace(0, line.Length(), int(line.Length() / SPACING) + 2)
            center = [(point.x(), point.y()) for point in (GetPointAtS(line, s) for s in along)]
            lanes[id_of(lane)] = {
                "id": id_of(lane),
                "center": center,
                "width": [sum(Distance(each, Point2d(*xy)) for each in borders) for xy in center],
                "speed_limit": speed_limit,
                "successors": [id_of(following)] if following else [],
                "left": id_of(lane.left_lane),
                "right": id_of(lane.right_lane),
            }
    return lanes


def _with_row_at(trajectory: np.ndarray, time: float) -> np.ndarray:
    """BARK goes wrong at a time that lies between two rows."""
    trajectory[:, 3] = np.unwrap(trajectory[:, 3])
    times = trajectory[:, 0]
    times = np.sort(np.append(times[np.abs(times - time) > 1e-4], time))
    rows = np.column_stack([np.interp(times, trajectory[:, 0], each) for each in trajectory.T])
    rows[:, 0], rows[:, 3] = times, (rows[:, 3] + np.pi) % (2 * np.pi) - np.pi
    return rows
