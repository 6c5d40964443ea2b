"""A user's loop, for BARK's interpreter. Prints the start and the ego's path, twice."""

import json
import pickle
import sys

from episodes import make_environment, start
from lanewise_bark import LanewiseBehavior

dt, *server = sys.argv[1:]
environment = make_environment("merging-v0")
model = pickle.loads(pickle.dumps(LanewiseBehavior(environment._params, server)))
for _ in range(2):
    ego = start(environment, 0)
    world = environment._world
    world.agents[ego].behavior_model = model
    states = {id: agent.state.tolist() for id, agent in world.agents.items()}
    path = []
    for _ in range(10):
        world.Step(float(dt))
        path.append(world.agents[ego].state.tolist())
    print(json.dumps({"start": [states.pop(ego), *states.values()], "path": path}))
