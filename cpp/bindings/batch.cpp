// The batch, and the policies of learned traffic.
#include "batch/batch.hpp"

#include <pybind11/functional.h>

#include "batch/learned_traffic.hpp"
#include "bindings/bindings.hpp"
#include "bindings/guarded_batch.hpp"
#include "runtime/interruption.hpp"

namespace lanewise {

namespace {

using Results = std::tuple<py::array_t<float>, py::array_t<bool>, py::array_t<double>,
                           py::array_t<std::uint8_t>, py::array_t<float>>;

// Runs `work` on fresh arrays, so that no result ever shares memory with another.
template <class Work>
Results run(GuardedBatch& batch, Work work) {
  const auto lock = batch.enter();
  const int rows = batch.rows();
  py::array_t<float> features({rows, batch.agent().feature_count()});
  py::array_t<bool> action_mask({rows, batch.agent().choices()});
  py::array_t<double> terms({reward_term_count(), rows});
  py::array_t<std::uint8_t> outcomes(rows);
  py::array_t<float> costs({batch.has_costs() ? static_cast<int>(kCostNames.size()) : 0, rows});
  const BatchOutput out{features.mutable_data(), action_mask.mutable_data(), terms.mutable_data(),
                        reinterpret_cast<Outcome*>(outcomes.mutable_data()), costs.mutable_data()};
  {
    const py::gil_scoped_release unlocked;
    work(out);
  }
  return {features, action_mask, terms, outcomes, costs};
}

// The same for a batch of one row, as plain values, which cost less than arrays. It keeps the GIL,
// since its world is the caller's own.
template <class Work>
auto run_one(GuardedBatch& batch, Work work) {
  const auto lock = batch.enter();
  if (batch.rows() != 1) throw py::value_error("the batch has more than one row");
  py::array_t<float> features(batch.agent().feature_count());
  py::array_t<bool> action_mask(batch.agent().choices());
  std::vector<double> terms(reward_term_count());
  Outcome outcome;
  Costs costs{};
  work(BatchOutput{features.mutable_data(), action_mask.mutable_data(), terms.data(), &outcome,
                   costs.data()});
  return std::tuple(std::move(features), std::move(action_mask), std::move(terms),
                    static_cast<int>(outcome), costs);
}

// An array of read(0) to read(count - 1).
template <class Value>
py::array_t<Value> gather(GuardedBatch& batch, int count, Value (Batch::*read)(int) const) {
  const auto lock = batch.enter();
  py::array_t<Value> values(count);
  Value* const first = values.mutable_data();
  for (int index = 0; index < count; ++index) first[index] = (batch.*read)(index);
  return values;
}

// From features, action masks and memories, each with a row for each car, to actions and new
// memories.
using PythonNetwork = std::function<std::pair<Array<double>, Array<float>>(
    py::array_t<float>, py::array_t<bool>, py::array_t<float>)>;

TrafficPolicy traffic_policy(std::uint64_t key, const AgentInterface& agent,
                             PythonNetwork network) {
  if (!agent.actions || !agent.observer) throw py::value_error("traffic has to see and to act");
  const py::ssize_t width = agent.action_width(), feature_count = agent.feature_count();
  return {key, agent, [=](auto features, auto masks, auto memories, auto actions) {
            const py::gil_scoped_acquire locked;
            const py::ssize_t cars = std::ssize(actions) / width;
            const auto [chosen, remembered] =
                network(py::array_t<float>({cars, feature_count}, features.data()),
                        py::array_t<bool>({cars, std::ssize(masks) / cars}, masks.data()),
                        py::array_t<float>({cars, std::ssize(memories) / cars}, memories.data()));
            if (chosen.size() != std::ssize(actions) || remembered.size() != std::ssize(memories)) {
              throw py::value_error("one action and one memory for each car");
            }
            std::ranges::copy(values_of(chosen), actions.begin());
            std::ranges::copy(values_of(remembered), memories.begin());
          }};
}

}  // namespace

void bind_agent(py::module_& module) {
  py::class_<AgentInterface>(module, "AgentInterface")
      .def(py::init([](Optional<ActionSet> actions, Optional<Observer> observer, double dt) {
             return AgentInterface{actions.value_or(nullptr), observer.value_or(nullptr), dt};
           }),
           "actions"_a, "observer"_a, "dt"_a);

  py::class_<TrafficPolicy, std::shared_ptr<TrafficPolicy>>(module, "TrafficPolicy")
      .def(py::init(&traffic_policy), "key"_a, "agent"_a, "network"_a);
}

void bind_batch(py::module_& module) {
  py::register_exception<InUse>(module, "InUse", PyExc_RuntimeError);
  module.attr("MOST_PLAYERS_PER_SEAT") = kMostPlayersPerSeat;

  module.attr("COSTS") = kCostNames;

  py::class_<Monitor>(module, "Monitor")
      .def(
          "__deepcopy__", [](Monitor monitor, const py::object&) { return monitor; }, "memo"_a)
      .def("__reduce__", refuse_pickling);

  py::enum_<AtEnd>(module, "AtEnd")
      .value("RESTART", AtEnd::kRestart)
      .value("STOP", AtEnd::kStop)
      .value("CONTINUE", AtEnd::kContinue);

  using Self = GuardedBatch;
  py::class_<Self>(module, "Batch")
      .def(py::init([](const AgentInterface& agent, int size, AtEnd at_end, int seats, int threads,
                       bool has_costs) {
             return std::make_unique<Self>(BatchSettings{agent, seats, at_end, threads, has_costs},
                                           size);
           }),
           "agent"_a, "size"_a, "at_end"_a, "seats"_a = 1, "threads"_a = 1, "has_costs"_a = false)
      .def(
          "set_scene",
          [](Self& batch, const std::vector<int>& indices, std::shared_ptr<Scene> scene,
             std::shared_ptr<Reward> reward) {
            const auto lock = batch.enter();
            for (int index : indices) {
              allow_interruption();
              batch.set_scene(index, scene, reward);
            }
          },
          "indices"_a, "scene"_a, "reward"_a)
      .def(
          "adopt",
          [](Self& batch, int index, std::shared_ptr<World> world, Optional<Reward> reward,
             Optional<Meter> meter) {
            const auto lock = batch.enter();
            batch.adopt(index, world, reward.value_or(nullptr), meter.value_or(nullptr));
          },
          "index"_a, "world"_a, "reward"_a = py::none(), "meter"_a = py::none())
      .def(
          "reset",
          [](Self& batch, const Array<bool>& chosen, const Array<std::uint64_t>& seeds) {
            if (chosen.size() != batch.size() || seeds.size() != batch.size()) {
              throw py::value_error("one flag and one seed for each world");
            }
            return run(batch,
                       [&](BatchOutput out) { batch.reset(chosen.data(), seeds.data(), out); });
          },
          "chosen"_a, "seeds"_a)
      .def(
          "set_at_end",
          [](Self& batch, AtEnd at_end) {
            const auto lock = batch.enter();
            batch.set_at_end(at_end);
          },
          "at_end"_a)
      .def("observe",
           [](Self& batch) { return run(batch, [&](BatchOutput out) { batch.observe(out); }); })
      .def(
          "step",
          [](Self& batch, const Array<double>& actions) {
            // A copy, since another thread could change the array once it has been checked.
            const Array<double> own(actions.size(), actions.data());
            return run(batch, [&](BatchOutput out) { batch.step(values_of(own), out); });
          },
          "actions"_a)
      .def("observe_one",
           [](Self& batch) { return run_one(batch, [&](BatchOutput out) { batch.observe(out); }); })
      .def(
          "step_one",
          [](Self& batch, const std::vector<double>& action, const Trajectories& trajectories) {
            return run_one(batch, [&](BatchOutput out) {
              batch.step(action, out, hand_over(batch.world(0), trajectories));
            });
          },
          "action"_a, "trajectories"_a)
      .def(
          "__deepcopy__",
          [](Self& batch, const py::object&) {
            const auto lock = batch.enter();
            return std::make_unique<Self>(static_cast<const Batch&>(batch));
          },
          "memo"_a)
      .def("__reduce__", refuse_pickling)
      .def_property(
          "first_monitor", [](Self& batch) -> std::optional<Monitor> { return batch.monitor(0); },
          [](Self& batch, const Monitor& monitor) { batch.monitor(0) = monitor; })
      .def("seeds", [](Self& batch) { return gather(batch, batch.size(), &Batch::seed); })
      .def("running", [](Self& batch) { return gather(batch, batch.size(), &Batch::is_running); })
      .def("playing", [](Self& batch) { return gather(batch, batch.rows(), &Batch::is_playing); })
      .def("player_ids", [](Self& batch) { return gather(batch, batch.rows(), &Batch::player_id); })
      .def(
          "world",
          [](Self& batch, int index) {
            const auto lock = batch.enter();
            return World(batch.world(index));
          },
          "index"_a);
}

}  // namespace lanewise
