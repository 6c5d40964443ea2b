// What Python cannot see: that a batch allocates nothing while it steps and resets, and that
// each vehicle keeps to its own limits. It prints digests of the features, by which builds are
// compared.
#include "batch/batch.hpp"

#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numeric>

#include "simulation/episode.hpp"
#include "simulation/self_play.hpp"
#include "tests/scenes.hpp"

namespace {
std::atomic<long> allocations = 0;
}

void* operator new(std::size_t size) {
  ++allocations;
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

// The last bit of this function differs between C libraries, and between x86-64 and Arm in one.
// Replacing it leaves only the core's own arithmetic in the digests.
extern "C" float atan2f(float y, float x) {
  return static_cast<float>(std::atan2(double{y}, double{x}));
}

namespace lanewise {
namespace {

bool steps_without_allocating(const std::vector<std::string>& blocks, bool is_self_play) {
  constexpr int kWorlds = 64, kSteps = 100;
  const Options options({{"vehicles", 6.0},
                         {"nodes", 7.0},
                         {"rays", 32.0},
                         {"range", 100.0},
                         {"edge_radius", 40.0},
                         {"rows", 16.0},
                         {"columns", 8.0},
                         {"ahead", 40.0},
                         {"behind", 24.0},
                         {"aside", 8.0}});
  const auto observer = std::make_shared<Observer>(blocks, options);
  std::vector<std::shared_ptr<Scene>> scenes;
  int seats = 1;
  for (Scene scene : {highway(), crossing()}) {
    if (is_self_play) {
      const NearbyGoals goals(scene.map, scene.traffic->scatter.places, 100);
      scene.self_play = std::make_shared<SelfPlay>(SelfPlay{true, goals, {std::nullopt}});
      seats = max(seats, seats_needed(*scene.traffic));
    }
    scenes.push_back(std::make_shared<Scene>(scene));
  }
  const AgentInterface agent{Registered<ActionSetFactory>::find("macro")({}), observer, 1.0};
  Batch batch({agent, seats, AtEnd::kRestart, 2}, kWorlds);
  const auto reward = std::make_shared<Reward>(std::vector(reward_term_count(), 1.0), 0.99f);
  for (int index = 0; index < kWorlds; ++index) batch.set_scene(index, scenes[index % 2], reward);
  const int rows = batch.rows();
  std::vector<float> features(rows * observer->size());
  std::vector<double> terms(rows * reward_term_count()), actions(rows);
  const auto mask = std::make_unique<bool[]>(rows * 7);
  std::vector<Outcome> outcomes(rows);
  std::array<bool, kWorlds> everyone{};
  std::array<std::uint64_t, kWorlds> seeds{};
  everyone.fill(true);
  std::iota(seeds.begin(), seeds.end(), 0);
  const BatchOutput out{features.data(), mask.get(), terms.data(), outcomes.data()};
  Random random;
  int episodes = 0;
  std::uint64_t digest = 0;

  const long before = allocations;
  batch.reset(everyone.data(), seeds.data(), out);
  for (int step = 0; step < kSteps; ++step) {
    for (double& action : actions) action = random.below(7);
    batch.step(actions, out);
    for (Outcome outcome : outcomes) episodes += outcome != Outcome::kRunning;
    for (float feature : features) digest = scramble(digest + std::bit_cast<unsigned>(feature));
  }
  const long made = allocations - before;
  std::printf("%3d features: %d episodes, %ld allocations, digest %08x\n", observer->size(),
              episodes, made, static_cast<unsigned>(digest));
  return before > 0 && made == 0 && episodes > kWorlds;
}

// Three vehicles with different limits are each asked for more than any can do, and each is
// compared with the closed form of its motion.
bool keeps_to_each_vehicles_limits() {
  constexpr float kStartSpeed = 10, kDuration = 2;
  Scene scene = highway();
  Traffic traffic = *scene.traffic;
  traffic.window.reset();
  const auto add = [&](Limits limits, float acceleration, float steering) {
    const auto id = 100 + std::ssize(traffic.placed);
    const auto [point, tangent] = scene.map->pose({1, 1000 + 100.0f * traffic.placed.size()});
    const Motion<float> start{point.x, point.y, angle_of(tangent), kStartSpeed};
    traffic.placed.push_back(
        {id, {Kind::kLorry, {}, limits}, start, {Control::kSteering, acceleration, steering}, {}});
  };
  add({.acceleration = 1}, 100, 0);
  add({.braking = 3}, -100, 0);
  add({.steering_tangent = 0.01f, .top_speed = 11}, 100, 0.7f);
  scene.traffic = std::make_shared<Traffic>(traffic);
  World world = make_world(std::make_shared<Scene>(scene));
  reset(world, 0);
  const RoadUsers& users = world.users;
  const float heading = users.heading[users.find(102)];
  step(world, kDuration);

  const float way = 11 * kDuration - 0.5f * 1 * (1 / kMaxAcceleration);
  const auto is_near = [](float value, float wanted) { return std::abs(value - wanted) < 1e-3f; };
  const bool passed = is_near(users.speed[users.find(100)], kStartSpeed + 1 * kDuration) &&
                      is_near(users.speed[users.find(101)], kStartSpeed - 3 * kDuration) &&
                      is_near(users.speed[users.find(102)], 11) &&
                      is_near(users.heading[users.find(102)] - heading, way * 0.01f / 2.7f);
  std::printf("limits: %s\n", passed ? "kept" : "broken");
  return passed;
}

}  // namespace
}  // namespace lanewise

int main() {
  using namespace lanewise;
  bool passed = keeps_to_each_vehicles_limits();
  for (const std::string& block : Registered<BlockFactory>::names()) {
    passed &= steps_without_allocating({block}, false);
  }
  passed &= steps_without_allocating({"ego", "lanes", "goal", "lane_traffic"}, true);
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
