"""Which episodes the report replays, what it keeps of them, and how large it gets."""

import base64
import re

import numpy as np
import planners
import pytest
from benchmarks import benchmark
from reports import Report, values_of

import lanewise as lw
from lanewise.benchmark.report import episode_table
from lanewise.benchmark.report.budget import LEAST_ROOM, MOST_BYTES, replay_elements
from lanewise.benchmark.report.cases import Clip
from lanewise.benchmark.report.replays import Replay
from lanewise.benchmark.score import PARTS
from lanewise.rendering import colors


def test_each_kind_of_failure_and_each_parts_worst_has_a_replay_and_a_rival(tmp_path):
    behaviors = {name: name for name in ("gap-merge", "constant", "idm")}
    behaviors["faulty"] = planners.Faulty("raises")
    rows, _ = benchmark(["intersection"], behaviors, tmp_path, episodes=12)
    report = Report(tmp_path)
    replays, by_key = report.replays(), {(row["behavior"], int(row["seed"])): row for row in rows}
    shown = {}
    for key, reason, stretch in report.cases():
        if (key, stretch) in replays:
            shown.setdefault((key[1], reason), []).append((key, stretch))

    def kind(row):
        blame = "at_fault" if row["at_fault"] == "1" else "not_at_fault"
        return blame if row["outcome"] == "collision" else row["outcome"]

    failures = {(row["behavior"], kind(row)) for row in rows if row["outcome"] != "success"}
    assert {"at_fault", "timeout", "error"} <= {name for _, name in failures}
    for behavior, name in failures:
        assert {kind(by_key[key[1:]]) for key, _ in shown[behavior, name]} == {name}
    for behavior in behaviors:
        for part in PARTS:
            lost = {key: float(row[f"lost_{part}"]) for key, row in by_key.items()}
            most = max(points for key, points in lost.items() if key[0] == behavior)
            found = [lost[key[1:]] for key, _ in shown.get((behavior, part), [])]
            assert found == pytest.approx([most] if most else [])
    for ((scenario, own, seed), stretch), *_ in shown.values():
        scores = {each: float(by_key[each, seed]["score"]) for each in behaviors if each != own}
        beside = [scores[each] for each in scores if ((scenario, each, seed), stretch) in replays]
        assert max(beside) == pytest.approx(max(scores.values()))


def test_a_long_drive_through_a_town_is_cut_to_its_event_and_the_road_near_it(tmp_path):
    seed, behavior = 1_000_003, "mobil(desired_speed=4)"
    town = lw.make_scenario("town", mix={"lorries": 0.3}, people=32, density="dense")
    rows, _ = benchmark({"town": town}, [behavior], tmp_path, episodes=1, seed=seed)
    report = Report(tmp_path)
    [stretch] = [stretch for _, reason, stretch in report.cases() if reason == "comfort"]
    replay = report.replays()[("town", behavior, seed), stretch]
    times = values_of(replay["times"])
    assert int(rows[0]["steps"]) * 0.2 > 80
    assert np.diff(times) == pytest.approx([0.2] * 125, abs=1e-3)

    world = town.world(seed)
    world.set_behavior(world.ego_id, lw.load_behavior(behavior))
    places = np.column_stack([values_of(replay[axis]) for axis in "xy"]) + replay["origin"]
    ends = np.cumsum([track[3] for track in replay["tracks"]])
    painted = {"lorry": colors.LORRY, "pedestrian": colors.PEDESTRIAN}
    seen, route = set(), []
    for frame, time in enumerate(times):
        for _ in range(round((time - world.time) / 0.2)):
            world.step(0.2)
        shown = {
            int(id): (places[end - length + frame - start], replay["figures"][figure]["color"])
            for (id, figure, start, length, _), end in zip(replay["tracks"], ends, strict=True)
            if start <= frame < start + length
        }
        route.append(world.state(world.ego_id)[1:3])
        for id in world.vehicle_ids:
            if (distance := np.hypot(*world.state(id)[1:3] - route[-1])) < 45:
                assert shown[id][0] == pytest.approx(world.state(id)[1:3], abs=0.006)
                assert shown[id][1] == painted.get(world.kind(id), shown[id][1])
                seen.add(world.kind(id))
            assert distance < 100 or id not in shown
        for line in world.map.stop_lines:
            if states := replay["lights"].get(str(world.map.light_index(line))):
                color = replay["lightColors"][int(values_of(states)[frame])]
                assert color == colors.LIGHTS[world.light(line)]
                seen.add(world.light(line))
    assert seen >= {"lorry", "pedestrian", "red", "green"}
    assert colors.ZEBRA in {each[1] for s in replay["road"] for each in s["layers"] if each[0]}
    for square in replay["road"]:  # each is 128 m wide
        assert np.abs(np.add(square["origin"], 64) - route).max(axis=1).min() < 64 + 62


def test_beyond_its_limit_the_list_holds_the_hardest_seeds_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(episode_table, "MOST_LISTED", 6)
    rows, _ = benchmark(["merging"], ["mobil", "gap-merge"], tmp_path, episodes=9, seed=2**63)
    totals = np.reshape([float(row["score"]) for row in rows], (2, 9)).sum(axis=0)
    report = Report(tmp_path)
    assert {seed - 2**63 for *_, seed in report.keys} == {*np.argsort(totals)[:3]}
    assert "room for 3 of each scenario's 9 seeds" in report.text


def test_replays_get_only_the_room_that_is_left_and_the_first_get_it_first():
    noise = base64.b64encode(np.random.default_rng(0).bytes(15_000)).decode()
    replays = {
        Clip(row, range(126)): Replay(noise, ("shared", f"{row}{noise}")) for row in range(2500)
    }
    rest = MOST_BYTES - LEAST_ROOM - 1_000_000
    text = replay_elements(replays, rest)
    assert MOST_BYTES - 50_000 < rest + len(text) <= MOST_BYTES < 15_000_000
    rows = [int(row) for row in re.findall(r'data-row="(\d+)"', text)]
    assert rows == list(range(len(rows)))
    named = {each for road in re.findall(r'data-road="([^"]*)"', text) for each in road.split()}
    assert sorted(re.findall(r'id="road-(\d+)"', text)) == sorted(named)


def test_ten_planners_on_eight_scenarios_leave_replays_their_room(tmp_path):
    """So the page stays within `MOST_BYTES` on standard-v2, however long its episodes are."""
    scenarios = {f"scenario-{k}": lw.make_scenario("merging", time_limit=0.4) for k in range(8)}
    behaviors = [f"gap-merge(time_headway={k / 10})" for k in range(10)]
    benchmark(scenarios, behaviors, tmp_path, episodes=2)
    report = Report(tmp_path)
    # As if nothing could be compressed, and each episode had ten events.
    episode = 3 * len(report.index["metrics"]) + 4 * len(report.index["facts"]) + 10 * 20
    rest = re.sub(r'<script type="text/plain" (data-row|id="road).*', "", report.text).encode()
    assert len(rest) + 10 * 8 * 200 * episode * 4 / 3 < MOST_BYTES - LEAST_ROOM
