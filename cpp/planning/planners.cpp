#include "planning/planners.hpp"

#include "driving/idm.hpp"
#include "planning/following.hpp"
#include "planning/lattice.hpp"
#include "simulation/prediction.hpp"
#include "world/localisation.hpp"

namespace lanewise {

namespace {

// `search(space, state)` returns the path, and adds what it wants to remember.
template <class Search>
PlannerResult plan(const View& view, const PlannerState& last, double duration,
                   const Options& options, Search search) {
  const Preferences preferences{options.number("desired_speed", kInfinity),
                                options.number("time_headway"), options.count("horizon", 20)};
  const World world = predict(view.world, view.slot);
  const SearchSpace space({world, view.slot, view.command}, preferences, last.acceleration,
                          last.bend);
  if (space.is_lost()) {
    return {follow_path(space, {space.start()}, duration), {Control::kTracking, -kFirmBraking}, {}};
  }
  PlannerState kept;
  const FrenetPath path = search(space, kept);
  const Waypoint reached = waypoint_after(path, duration);
  kept.acceleration = reached.acceleration;
  kept.bend = reached.bend;

  const Place target = space.road().nearest_strip(path[0].s, reached.target).place;
  const Command command{Control::kTracking,
                        static_cast<float>((reached.speed - path[0].speed) / duration), 0,
                        lane_shift_to(world, view.slot, world.map->pose(target).point)};
  return {follow_path(space, path, duration), command, kept};
}

PlannerResult plan_by_lattice(const View& view, const PlannerState& last, double duration,
                              const Options& options) {
  const int beam_width = options.count("beam_width", 1000);
  const auto search = [&](const SearchSpace& space, PlannerState& kept) {
    const LatticeResult found = search_lattice(space, beam_width, last.move_left);
    kept.move_left = found.move_end - waypoint_after(found.path, duration).s;
    return found.path;
  };
  return plan(view, last, duration, options, search);
}

PlannerResult plan_by_tree(const View& view, const PlannerState& last, double duration,
                           const Options& options) {
  const int iterations = options.count("iterations", 100'000);
  const auto search = [&](const SearchSpace& space, PlannerState& kept) {
    const double passed = space.first_stage() - last.first_stage;
    const TreeResult found = search_tree(space, iterations, what_is_left(last.macros, passed));
    kept.macros = found.macros;
    kept.first_stage = space.first_stage();
    return found.path;
  };
  return plan(view, last, duration, options, search);
}

const Registered<Planner> kLattice("lattice", plan_by_lattice), kMcts("mcts", plan_by_tree);

}  // namespace

}  // namespace lanewise
