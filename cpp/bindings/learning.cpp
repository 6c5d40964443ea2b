// PPO's rollouts and updates. A trainer owns these objects, and uses them from one thread.
#include "bindings/bindings.hpp"
#include "bindings/guarded_batch.hpp"
#include "learning/ppo_update.hpp"
#include "learning/rollout.hpp"

namespace lanewise {

namespace {

// An array that is changed in place, and so is never converted.
using Flat = py::array_t<float, py::array::c_style>;

float* parameters_in(Flat& array, const Network& network) {
  if (static_cast<std::size_t>(array.size()) != network.parameter_count()) {
    throw py::value_error("one number for each parameter");
  }
  return array.mutable_data();
}

// An array (steps + 1, rows, ...) of a rollout's own memory, which keeps the rollout alive.
template <class Shown, class Stored>
py::array_t<Shown> array_in(const py::object& owner, std::vector<Stored> Experience::* member,
                            std::optional<int> width = std::nullopt) {
  static_assert(sizeof(Shown) == sizeof(Stored));
  const auto& rollout = owner.cast<const Rollout&>();
  std::vector<py::ssize_t> shape{rollout.steps() + 1, rollout.batch().rows()};
  if (width) shape.push_back(*width);
  const auto* values = reinterpret_cast<const Shown*>((rollout.experience().*member).data());
  return py::array_t<Shown>(shape, values, owner);
}

void bind_network(py::module_& module) {
  module.attr("FROM_FEATURES") = kFromFeatures;
  module.attr("FROM_NOTHING") = kFromNothing;
  using Layers = std::vector<std::tuple<int, int, std::size_t>>;  // LayerShape's fields
  py::class_<Network>(module, "Network")
      .def(py::init([](int features, float clip, const Layers& layers, int policy, int value,
                       int log_deviation) {
             std::vector<LayerShape> shapes;
             for (const auto& [source, outputs, at] : layers)
               shapes.push_back({source, outputs, at});
             return Network(features, clip, shapes, {policy, value, log_deviation});
           }),
           "features"_a, "clip"_a, "layers"_a, "policy"_a, "value"_a, "log_deviation"_a)
      .def(
          "load",
          [](Network& network, Flat parameters, const Array<float>& mean,
             const Array<float>& scale) {
            const float* const values = parameters_in(parameters, network);
            network.load_normaliser(values_of(mean), values_of(scale));
            for (const Network::Block block : network.blocks()) network.load(values, block);
          },
          "parameters"_a, "mean"_a, "scale"_a);
}

void bind_rollout(py::module_& module) {
  py::class_<Rollout>(module, "Rollout")
      .def(py::init<GuardedBatch&, const Network&, int, bool, std::vector<int>>(), "batch"_a,
           "network"_a, "steps"_a, "heeds_masks"_a, "penalty_terms"_a, py::keep_alive<1, 2>(),
           py::keep_alive<1, 3>())
      .def(
          "begin",
          [](Rollout& rollout, const Array<float>& features, const Array<bool>& masks,
             std::uint64_t seed) {
            const py::gil_scoped_release unlocked;
            rollout.begin(values_of(features), values_of(masks), seed);
          },
          "features"_a, "masks"_a, "seed"_a)
      .def("advance", &Rollout::advance, "pause_at_ends"_a,
           py::call_guard<py::gil_scoped_release>())
      .def("experience", [](const py::object& self) {
        const auto& rollout = self.cast<const Rollout&>();
        const Network& network = rollout.network();
        const py::ssize_t steps = rollout.steps() + 1, rows = rollout.batch().rows();
        const std::vector<float>& costs = rollout.experience().costs;
        return std::tuple(array_in<float>(self, &Experience::features, network.features()),
                          array_in<bool>(self, &Experience::masks, rollout.mask_width()),
                          array_in<bool>(self, &Experience::acted),
                          array_in<float>(self, &Experience::actions, network.action_width()),
                          array_in<float>(self, &Experience::log_probabilities),
                          array_in<float>(self, &Experience::values),
                          array_in<double>(self, &Experience::rewards),
                          array_in<float>(self, &Experience::penalties),
                          array_in<std::uint8_t>(self, &Experience::outcomes),
                          py::array_t<float>({steps, std::ssize(costs) / (steps * rows), rows},
                                             costs.data(), self));
      });
}

void bind_update(py::module_& module) {
  module.attr("STRAY_WEIGHT") = kStrayWeight;
  using Floats = const Array<float>&;
  py::class_<PpoUpdate>(module, "PpoUpdate")
      .def(py::init<Network&, int>(), "network"_a, "threads"_a, py::keep_alive<1, 2>())
      .def(
          "differentiate",
          [](PpoUpdate& update, Floats features, Floats actions, Floats log_probabilities,
             Floats advantages, Floats returns, Floats weights, const Array<bool>& masks,
             const Array<std::int64_t>& chosen, float clip_range, float value_weight,
             float entropy_weight, float revival_weight, Flat gradient) {
            const Samples samples{
                values_of(features),   values_of(actions), values_of(log_probabilities),
                values_of(advantages), values_of(returns), values_of(weights),
                values_of(masks)};
            float* const flat = parameters_in(gradient, update.network());
            const py::gil_scoped_release unlocked;
            const Losses losses = update.differentiate(
                samples, values_of(chosen),
                {clip_range, value_weight, entropy_weight, revival_weight}, flat);
            return std::tuple(losses.policy, losses.value, losses.entropy, losses.clipped_share);
          },
          "features"_a, "actions"_a, "log_probabilities"_a, "advantages"_a, "returns"_a,
          "weights"_a, "masks"_a, "chosen"_a, "clip_range"_a, "value_weight"_a, "entropy_weight"_a,
          "revival_weight"_a, "gradient"_a.noconvert())
      .def(
          "descend",
          [](PpoUpdate& update, Flat gradient, Flat parameters, Flat mean, Flat mean_square,
             float rate, float epsilon, Pair decays, float max_norm) {
            const auto in = [&](Flat& array) { return parameters_in(array, update.network()); };
            const float* const flat = in(gradient);
            const AdamState state{in(parameters), in(mean), in(mean_square)};
            const py::gil_scoped_release unlocked;
            update.descend(flat, state, {rate, epsilon, decays.first, decays.second, max_norm});
          },
          "gradient"_a, "parameters"_a.noconvert(), "mean"_a.noconvert(),
          "mean_square"_a.noconvert(), "rate"_a, "epsilon"_a, "decays"_a, "max_norm"_a);
}

}  // namespace

void bind_learning(py::module_& module) {
  bind_network(module);
  bind_rollout(module);
  bind_update(module);
}

}  // namespace lanewise
