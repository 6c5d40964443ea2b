// A scene, and what self-play adds to it.
#include "batch/learned_traffic.hpp"
#include "bindings/bindings.hpp"
#include "simulation/episode.hpp"
#include "simulation/self_play.hpp"

namespace lanewise {

namespace {

// By the recorded vehicle's id: its goal, the drive's start and end, and its time limit.
using Drives = std::map<std::int64_t, std::tuple<std::shared_ptr<Goal>, double, double, double>>;

Scene for_self_play(Scene scene, bool has_late_players, float farthest_goal, const Drives& drives,
                    std::optional<int> most_players) {
  const Traffic& traffic = *scene.traffic;
  const NearbyGoals goals(scene.map, traffic.scatter.places, farthest_goal,
                          most_players.has_value());
  SelfPlay self_play{has_late_players, goals, {}};
  for (const Recorded& vehicle : traffic.recording.vehicles) {
    auto& drive = self_play.drives.emplace_back();
    if (const auto found = drives.find(vehicle.id); found != drives.end()) {
      const auto& [goal, start, end, time_limit] = found->second;
      drive = {goal, start, end, time_limit};
    }
  }
  self_play.most_players = most_players.value_or(kMostRoadUsers);
  scene.self_play = std::make_shared<SelfPlay>(std::move(self_play));
  capacity_of(scene);  // throws if the players' cars do not fit
  return scene;
}

}  // namespace

void bind_scene(py::module_& module) {
  py::class_<TrafficAgent>(module, "TrafficAgent")
      .def(py::init<std::shared_ptr<TrafficPolicy>, float, int>(), "policy"_a, "share"_a,
           "memory_size"_a);

  py::class_<Scene, std::shared_ptr<Scene>>(module, "Scene")
      .def(
          py::init([](std::shared_ptr<Map> map, std::shared_ptr<Traffic> traffic, double substep,
                      float observation_noise, float action_noise, int action_delay, bool occlusion,
                      std::vector<TrafficAgent> agents, std::optional<Pinning> pinning) {
            const int delay = clamp(action_delay, 0, kLongestDelay);
            return Scene{map,
                         traffic,
                         substep,
                         {observation_noise, action_noise, delay, occlusion},
                         std::move(agents),
                         std::move(pinning)};
          }),
          "map"_a, "traffic"_a, "substep"_a, "observation_noise"_a, "action_noise"_a,
          "action_delay"_a, "occlusion"_a, "agents"_a, "pinning"_a)
      .def(
          "world",
          [](std::shared_ptr<Scene> scene, std::uint64_t seed) {
            World world = make_world(std::move(scene));
            reset(world, seed);
            return world;
          },
          "seed"_a)
      .def("slots", [](const Scene& scene) { return padded(capacity_of(scene)); })
      .def("for_self_play", for_self_play, "has_late_players"_a, "farthest_goal"_a, "drives"_a,
           "most_players"_a);
}

}  // namespace lanewise
