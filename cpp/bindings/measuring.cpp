// Meters, and worlds that are driven to their outcomes side by side.
#include "bindings/bindings.hpp"
#include "learning/actions.hpp"
#include "learning/observer.hpp"
#include "measuring/feasibility.hpp"
#include "measuring/meter.hpp"
#include "runtime/interruption.hpp"
#include "simulation/imperfect_ego.hpp"

namespace lanewise {

namespace {

// Unlike a Batch, it steps the caller's own worlds, and leaves each at its outcome.
class Lockstep {
 public:
  using Entrant = std::pair<std::shared_ptr<World>, std::optional<std::shared_ptr<Meter>>>;

  explicit Lockstep(std::vector<Entrant> entrants) : entrants_(std::move(entrants)) {}

  py::array_t<bool> running() const {
    py::array_t<bool> flags(std::ssize(entrants_));
    bool* flag = flags.mutable_data();
    for (const auto& [world, meter] : entrants_) *flag++ = world->outcome == Outcome::kRunning;
    return flags;
  }

  // Zeros for the worlds that have ended.
  py::array_t<float> observe(const Observer& observer) const {
    py::array_t<float> features({std::ssize(entrants_), py::ssize_t{observer.size()}});
    float* row = features.mutable_data();
    std::optional<World> scratch;
    for (const auto& [world, meter] : entrants_) {
      if (world->outcome != Outcome::kRunning) {
        std::fill_n(row, observer.size(), 0.0f);
      } else {
        observer.observe(view_of(as_perceived(*world, scratch), world->ego), row);
      }
      row += observer.size();
    }
    return features;
  }

  // `actions` has a row for each running world.
  void command(const ActionSet& set, const Array<double>& actions, float period) {
    set.check(values_of(actions));
    py::ssize_t next = 0;
    for (const auto& [world, meter] : entrants_) {
      if (world->outcome != Outcome::kRunning) continue;
      if (next + set.width() > actions.size()) throw py::value_error("too few actions");
      command_ego(*world, set.command(view_of(*world, world->ego), actions.data() + next, period));
      next += set.width();
    }
  }

  void advance(double duration) {
    for (const auto& [world, meter] : entrants_) {
      if (world->outcome != Outcome::kRunning) continue;
      allow_interruption();
      meter ? (*meter)->step(*world, duration) : step(*world, duration);
    }
  }

 private:
  std::vector<Entrant> entrants_;
};

void bind_meter(py::module_& module) {
  py::class_<Rss>(module, "Rss")
      .def(py::init<float, float, float, float, float, float, float, float, float>(),
           "response_time"_a, "others_response_time"_a, "max_acceleration"_a, "min_braking"_a,
           "max_braking"_a, "min_correct_braking"_a, "lateral_acceleration"_a, "lateral_braking"_a,
           "lateral_margin"_a);

  py::class_<Meter, std::shared_ptr<Meter>>(module, "Meter")
      .def(py::init<const World&, const Rss&>(), "start"_a, "rss"_a)
      .def_property_readonly("steps", &Meter::steps)
      .def("metrics", &Meter::metrics)
      .def(
          "witness",
          [](Meter& meter, World& world, int outcome) {
            meter.witness(world, static_cast<Outcome>(outcome));
          },
          "world"_a, "outcome"_a)
      .def(
          "step",
          [](Meter& meter, World& world, double duration, const Trajectories& trajectories) {
            meter.step(world, duration, hand_over(world, trajectories));
          },
          "world"_a, "duration"_a, "trajectories"_a);
}

}  // namespace

void bind_measuring(py::module_& module) {
  bind_meter(module);

  py::class_<Lockstep>(module, "Lockstep")
      .def(py::init<std::vector<Lockstep::Entrant>>(), "entrants"_a)
      .def("running", &Lockstep::running)
      .def("observe", &Lockstep::observe, "observer"_a)
      .def("command", &Lockstep::command, "set"_a, "actions"_a, "period"_a)
      .def("advance", &Lockstep::advance, "duration"_a);

  module.def(
      "infeasibility_of",
      [](const Array<double>& trajectory, double duration, double wheelbase) {
        return infeasibility_of(rows_of<State>(trajectory), duration, wheelbase);
      },
      "trajectory"_a, "duration"_a, "wheelbase"_a);
}

}  // namespace lanewise
