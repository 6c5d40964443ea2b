"""The interface itself, with one of our own worlds as the other simulator."""

import numpy as np
import planners
import pytest
from scenes import Steady, finish, straight_road

import lanewise as lw

CAR = (5, 2, 1, 2.7)


class Rails(lw.Host):
    """Vehicles stand still unless they are driven."""

    def __init__(self, **vehicles):
        super().__init__(straight_road(lanes=2, length=5000))
        self.states = {name: np.array([0.0, *each]) for name, each in vehicles.items()}
        self.released = []

    def sense(self):
        return {name: (state, CAR) for name, state in self.states.items()}

    def follow(self, vehicle, trajectory, dt):
        self.states[vehicle] = trajectory[-1]

    def release(self, vehicle):
        self.released.append(vehicle)


def test_each_vehicle_has_its_own_copy_and_memory():
    class Counting(planners.Tiring):
        def Plan(self, dt, world):
            world.memory["calls"] = world.memory.get("calls", 0) + 1
            return super().Plan(dt, world)

    host, behavior = Rails(a=(10, 0, 0, 10), b=(50, 0, 0, 10)), Counting()
    for name in ("a", "b", "later"):
        host.set_behavior(name, behavior)
    assert [host.drive(1).keys() for _ in range(2)] == [{"a", "b"}] * 2
    assert [state[4] for state in host.states.values()] == pytest.approx([10 - 1.1 - 1.2] * 2)
    assert host.observe("b").memory == {"calls": 2}

    host.states["later"] = host.states.pop("a")
    assert host.drive(1).keys() == {"b", "later"}
    host.set_behavior("b", None)
    assert (host.drive(1).keys(), host.released) == ({"later"}, ["a", "b"])


def test_a_host_may_have_more_vehicles_than_a_world():
    host = Rails(**{f"car {k}": (k, 0, 0, 0) for k in range(5000)})
    view = host.observe("car 1000")
    assert np.abs(view.other_states[:, 1] - 1000).max() == 299
    del host.states["car 900"]
    assert {*view.other_ids} - {*host.observe("car 1000").other_ids} == {900}


def test_nothing_moves_if_one_behavior_fails():
    host = Rails(a=(10, 0, 0, 10), b=(50, 0, 0, 10))
    host.set_behavior("a", Steady())
    host.set_behavior("b", Steady(np.nan))
    with pytest.raises(ValueError, match="acceleration must be finite"):
        host.drive(0.2)
    assert host.states["a"][0] == 0


def test_mistakes_are_explained():
    host = Rails(a=(10, 0, 0, 10))
    with pytest.raises(ValueError, match="no vehicle 'b'"):
        host.observe("b")
    with pytest.raises(ValueError, match="host's own map"):
        host.set_behavior("a", Steady(), lw.Goal(straight_road(), {"0": (0, 1)}))
    with pytest.raises(TypeError, match="such as load_behavior returns"):
        host.set_behavior("a", "idm")


def test_an_agent_drives_in_a_host_as_in_a_world(agent):
    scenario = lw.make_scenario("merging")
    world = scenario.world(3)

    class Mirror(lw.Host):
        def sense(self):
            return {id: (world.state(id), CAR) for id in world.vehicle_ids}

        def follow(self, vehicle, trajectory, dt):
            self.trajectory = trajectory

        def Plan(self, dt, view):
            self.drive(dt)
            return self.trajectory

    host = Mirror(scenario.map)
    host.set_behavior(0, agent, scenario.goal)
    world.set_behavior(0, host)
    while world.outcome is None:
        world.step(0.2)
    assert world.state(0) == pytest.approx(finish(scenario, agent, 3).state(0), abs=1e-3)


class Street(Rails):
    """With a light at 100 m whose cycle is always green, and which shows `lights`."""

    def __init__(self, kinds, lights, **vehicles):
        super().__init__(**vehicles)
        line, light = (
            lw.StopLine("0", 100, "light", light="a"),
            lw.TrafficLight("a", [("green", 9)]),
        )
        lw.Host.__init__(self, lw.Map(self.map.lanes, stop_lines=[line], lights=[light]))
        self.kinds, self.lights = kinds, lights

    def sense_kinds(self):
        return self.kinds

    def sense_lights(self):
        return self.lights


def test_kinds_and_lights_are_the_hosts_own_where_it_tells_them():
    host = Street({"b": "bus"}, {"a": "yellow"}, a=(10, 0, 0, 0), b=(30, 0, 0, 0), c=(50, 0, 0, 0))
    [line] = host.map.stop_lines
    assert (host.observe("a").other_kinds, host.observe("a").light(line)) == (
        ["bus", "car"],
        "yellow",
    )
    host.lights = {}
    assert host.observe("a").light(line) == "green"


@pytest.mark.parametrize(
    ("kinds", "lights", "words"),
    [
        (["bus"], {}, "sense_kinds must return a dict"),
        ({"a": "lory"}, {}, "did you mean 'lorry'"),
        ({}, {"b": "red"}, "the map has no light 'b'"),
        ({}, {"a": "amber"}, "state of a light 'amber'"),
    ],
)
def test_a_wrong_kind_or_light_is_named(kinds, lights, words):
    with pytest.raises(ValueError, match=words):
        Street(kinds, lights, a=(10, 0, 0, 0)).observe("a")
