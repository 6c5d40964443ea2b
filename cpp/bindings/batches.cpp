// The batch of egos and the batch of players, which Python meets alike.
#include <mutex>

#include "bindings/fleet.hpp"
#include "learning/self_play.hpp"

namespace lanewise {

namespace {

struct InUse : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A batch works without the GIL, so it has to keep a second Python thread out by itself.
template <class Kind>
struct Guarded : Kind {
  using Kind::Kind;
  explicit Guarded(const Kind& original) : Kind(original) {}

  std::unique_lock<std::mutex> enter() {
    std::unique_lock lock(mutex, std::try_to_lock);
    if (!lock) throw InUse("the environment is in use by another thread");
    return lock;
  }

  std::mutex mutex;
};

using Results = std::tuple<py::array_t<float>, py::array_t<bool>, py::array_t<double>,
                           py::array_t<std::uint8_t>>;

// Runs `work` on fresh arrays, so that no result ever shares memory with another.
template <class Kind, class Work>
Results run(Guarded<Kind>& batch, Work work) {
  const auto lock = batch.enter();
  const int rows = batch.rows();
  py::array_t<float> features({rows, batch.task().feature_count()});
  py::array_t<bool> action_mask({rows, batch.task().actions.choices()});
  py::array_t<double> terms({static_cast<int>(kRewardTermNames.size()), rows});
  py::array_t<std::uint8_t> outcomes(rows);
  const BatchOutput out{features.mutable_data(), action_mask.mutable_data(), terms.mutable_data(),
                        reinterpret_cast<Outcome*>(outcomes.mutable_data())};
  {
    const py::gil_scoped_release unlocked;
    work(out);
  }
  return {features, action_mask, terms, outcomes};
}

// An array of read(0) to read(count - 1).
template <class Kind, class Read>
auto gather(Guarded<Kind>& batch, int count, Read read) {
  const auto lock = batch.enter();
  py::array_t<decltype(read(0))> values(count);
  auto* const first = values.mutable_data();
  for (int index = 0; index < count; ++index) first[index] = read(index);
  return values;
}

template <class Kind>
auto bind_batch(py::module_& module, const char* name) {
  using Self = Guarded<Kind>;
  py::class_<Self> binding(module, name);
  binding
      .def(py::init([](const std::vector<std::pair<const World*, Reward>>& scenarios,
                       const ActionSet& actions, std::optional<std::shared_ptr<Observer>> observer,
                       double dt, int size, int threads) {
             std::vector<Prototype> prototypes;
             for (const auto& [world, reward] : scenarios) prototypes.push_back({*world, reward});
             const Task task{actions, observer.value_or(nullptr), dt};
             return std::make_unique<Self>(prototypes, task, size, threads);
           }),
           "scenarios"_a, "actions"_a, "observer"_a, "dt"_a, "size"_a, "threads"_a)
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
          "drive_traffic",
          [](Self& batch, const std::vector<TrafficPolicy>& policies) {
            const auto lock = batch.enter();
            std::vector<World*> running;
            for (int index = 0; index < batch.size(); ++index) {
              if (batch.is_running(index)) running.push_back(&batch.world(index));
            }
            drive_traffic(running, policies, &batch.pool());
          },
          "policies"_a)
      .def(
          "step",
          [](Self& batch, const Array<double>& actions) {
            // A copy, since another thread could change the array once it has been checked.
            const Array<double> own(actions.size(), actions.data());
            return run(batch, [&](BatchOutput out) { batch.step(values_of(own), out); });
          },
          "actions"_a)
      .def(
          "__deepcopy__",
          [](Self& batch, const py::object&) {
            const auto lock = batch.enter();
            return std::make_unique<Self>(static_cast<const Kind&>(batch));
          },
          "memo"_a)
      .def("__reduce__", refuse_pickling)
      .def("seeds",
           [](Self& batch) {
             return gather(batch, batch.size(), [&](int index) { return batch.world(index).seed; });
           })
      .def("playing",
           [](Self& batch) {
             return gather(batch, batch.rows(), [&](int row) { return batch.is_playing(row); });
           })
      .def(
          "world",
          [](Self& batch, int index) {
            const auto lock = batch.enter();
            return World(batch.world(index));
          },
          "index"_a);
  return binding;
}

}  // namespace

void bind_batches(py::module_& module) {
  py::register_exception<InUse>(module, "InUse", PyExc_RuntimeError);
  bind_batch<Batch>(module, "Batch");
  bind_batch<SelfPlay>(module, "SelfPlay").def("player_ids", [](Guarded<SelfPlay>& batch) {
    return gather(batch, batch.rows(), [&](int row) { return batch.player_id(row); });
  });
}

}  // namespace lanewise
