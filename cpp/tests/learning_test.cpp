// What Python cannot see, or only on its own processor: that the matrix product is right in all its
// tiles, and that training on several threads has no data race and gives the same bits as on one.
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "learning/ppo_update.hpp"
#include "learning/rollout.hpp"
#include "tests/scenes.hpp"

namespace lanewise {
namespace {

Matrix random_matrix(int rows, int columns, Random& random) {
  Matrix matrix(rows, columns);
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) matrix[row][column] = random.within({-1, 1});
  }
  return matrix;
}

bool products_are_right() {
  Random random;
  double worst = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const int rows = 1 + random.below(20), depth = random.below(40);
    const int columns = kVectorWidth * (1 + random.below(16));
    const bool is_transposed = random.below(2), has_start = random.below(2);
    const Matrix left = random_matrix(40, 40, random),
                 right = random_matrix(depth, columns, random);
    const Matrix start = random_matrix(rows, columns, random);
    const Matrix gate = random_matrix(rows, columns, random);
    Matrix result = start;
    const Rows<const float> gates[] = {{}, gate.rows(), result.rows()};
    const int gating = random.below(3);
    multiply({rows, depth, columns, left.rows(), is_transposed, right.rows(),
              has_start ? result.rows() : Rows<float>(), result.rows(), gates[gating]});

    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        double sum = has_start ? start[row][column] : 0;
        for (int k = 0; k < depth; ++k) {
          sum += double{is_transposed ? left[k][row] : left[row][k]} * right[k][column];
        }
        if ((gating == 1 && gate[row][column] <= 0) || (gating == 2 && sum <= 0)) sum = 0;
        worst = max(worst, std::abs(sum - result[row][column]));
      }
    }
  }
  std::printf("products: within %.1e\n", worst);
  return worst < 1e-5;
}

// A digest of the parameters after a few iterations in which rewards stand in for advantages, or 0
// if they have not changed or are not finite.
std::uint64_t train(int threads) {
  constexpr int kWorlds = 50, kSteps = 12, kHidden = 24, kChoices = 7;
  const auto observer =
      std::make_shared<Observer>(std::vector<std::string>{"ego", "goal"}, Options());
  const AgentInterface agent{Registered<ActionSetFactory>::find("macro")({}), observer, 1.0};
  Batch batch({agent, 1, AtEnd::kRestart, threads}, kWorlds);
  const auto scene = std::make_shared<Scene>(highway());
  const auto reward = std::make_shared<Reward>(std::vector(reward_term_count(), 1.0), 0.99f);
  for (int index = 0; index < kWorlds; ++index) batch.set_scene(index, scene, reward);

  std::vector<float> features(kWorlds * observer->size());
  std::vector<Outcome> outcomes(kWorlds);
  std::array<bool, kWorlds> everyone{};
  std::array<std::uint64_t, kWorlds> seeds{};
  everyone.fill(true);
  std::iota(seeds.begin(), seeds.end(), 0);
  batch.reset(everyone.data(), seeds.data(), {features.data(), nullptr, nullptr, outcomes.data()});

  const std::size_t trunk = (observer->size() + 1) * kHidden, policy = (kHidden + 1) * kChoices;
  Network network(observer->size(), 10,
                  {{kFromFeatures, kHidden, 0}, {0, kChoices, trunk}, {0, 1, trunk + policy}},
                  {.policy = 1, .value = 2, .log_deviation = -1});
  std::vector<float> parameters(network.parameter_count());
  std::vector<float> gradient = parameters, mean = parameters, mean_square = parameters;
  Random random;
  for (float& parameter : parameters) parameter = random.within({-0.2f, 0.2f});
  const std::vector<float> first_parameters = parameters;
  for (const Network::Block block : network.blocks()) network.load(parameters.data(), block);

  Rollout rollout(batch, network, kSteps);
  PpoUpdate update(network, threads);
  const Experience& seen = rollout.experience();
  for (int iteration = 0; iteration < 3; ++iteration) {
    rollout.begin(features, {}, iteration);
    while (!rollout.advance(true)) continue;
    std::copy(seen.features.end() - std::ssize(features), seen.features.end(), features.begin());

    const std::vector<float> rewards(seen.rewards.begin(), seen.rewards.end());
    const std::vector<float> weights(seen.acted.begin(), seen.acted.end());
    std::vector<std::int64_t> chosen(kWorlds * kSteps);
    std::iota(chosen.begin(), chosen.end(), 0);
    update.differentiate(
        {seen.features, seen.actions, seen.log_probabilities, rewards, rewards, weights}, chosen,
        {0.2f, 1, 0.01f}, gradient.data());
    update.descend(gradient.data(), {parameters.data(), mean.data(), mean_square.data()},
                   {1e-3f, 1e-5f, 0.9f, 0.999f, 0.5f});
  }

  std::uint64_t digest = 0;
  for (const float parameter : parameters) {
    if (!std::isfinite(parameter)) return 0;
    digest = scramble(digest + std::bit_cast<unsigned>(parameter));
  }
  return parameters == first_parameters ? 0 : digest;
}

bool threads_change_no_bit() {
  const std::uint64_t alone = train(1), together = train(3);
  std::printf("training: digest %08x on one thread, %08x on three\n", static_cast<unsigned>(alone),
              static_cast<unsigned>(together));
  return alone != 0 && alone == together;
}

}  // namespace
}  // namespace lanewise

int main() {
  using namespace lanewise;
  const bool products = products_are_right(), threads = threads_change_no_bit();
  return products && threads ? EXIT_SUCCESS : EXIT_FAILURE;
}
