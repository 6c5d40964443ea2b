#include "planning/planners.hpp"

#include <algorithm>

#include "driving/perception.hpp"
#include "planning/following.hpp"
#include "planning/lattice.hpp"
#include "planning/mcts.hpp"
#include "simulation/prediction.hpp"
#include "world/localisation.hpp"

namespace lanewise {

namespace {

constexpr double kEasingIn = 1.5;  // s after it takes over

// A plan, and where it leads.
struct Candidate {
  Maneuvers plan;
  FrenetPath path;
  float cost;

  Candidate(const SearchSpace& space, Maneuvers maneuvers)
      : plan(std::move(maneuvers)),
        path(space.drive(plan)),
        cost(space.estimated_cost(path.back())) {}

  float risk() const { return path.back().risk; }
};

// The world as the planner expects it, with all that it could reach or be reached by.
World predict_for(const View& view, PlannerState& state) {
  constexpr float kRangeTime = 7;  // s
  const RoadUsers& users = view.world.users;
  const float fastest = max(users.speed[view.slot], users.speed_limit[view.slot]);
  World seen = view.world;
  state.traffic = estimate_traffic(seen, view.slot, state.traffic);
  World world = predict_nearby(seen, view.slot, max(kSightRange, kRangeTime * fastest));
  if (users.speed[view.slot] < kCrawl) state.wait.go_on(world.time);
  world.users.wait[world.ego] = state.wait;
  if (state.stopped_at != kNone) world.users.stopped_at[world.ego] = state.stopped_at;
  return world;
}

Maneuvers what_is_left(const PlannerState& last, double first_stage) {
  const double passed = first_stage - last.first_stage;
  if (!(passed >= 0 && passed < static_cast<double>(last.plan.size()))) return {};
  return {last.plan.begin() + static_cast<int>(passed), last.plan.end()};
}

// Searching is what takes the time. So the ego just goes on while nothing could be better, and
// keeps to its plan for the rest of a stage unless that has become riskier or a gap may open.
template <class Search>
Candidate choose(const SearchSpace& space, const PlannerState& last, double first_stage,
                 Search search) {
  constexpr float kNegligible = 1.5f, kDrift = 1.1f;  // m of risk, and the factor by which it grows
  Candidate best(space, {});
  if (best.risk() < kNegligible && std::ranges::none_of(best.path, &Waypoint::wants_other_lane))
    return best;
  const auto consider = [&](Maneuvers plan) {
    if (Candidate other(space, std::move(plan)); other.cost < best.cost) best = std::move(other);
  };
  const Maneuvers earlier = what_is_left(last, first_stage);
  consider(earlier);
  const bool is_fresh = !earlier.empty() && first_stage == last.first_stage;
  const bool seeks_gap = std::ranges::any_of(space.rules().meetings, &Meeting::gives_way);
  if (is_fresh && !seeks_gap && best.risk() < kDrift * last.risk + kNegligible) return best;
  consider(Maneuvers(space.stages(), {Pace::kGiveWay}));
  consider(search(earlier));
  return best;
}

// What the lane tracker is to do in its place, if the vehicle cannot be moved along the plan.
Command command_for(const SearchSpace& space, const Waypoint& reached) {
  constexpr float kHolding = 1.5f;  // m/s^2 of braking at rest, which noise does not overcome
  const World& world = space.world();
  const Place lane = space.road().nearest_strip(space.start().s, reached.lane).place;
  const int shift = lane_shift_to(world, world.ego, world.map->pose(lane).point);
  return {.acceleration = reached.speed > 0 ? reached.acceleration : -kHolding,
          .lane_shift = shift,
          .offset = shift == 0 ? world.users.commanded_offset[world.ego] : 0,
          .is_careful = space.style().caution == 1};
}

// search(space, earlier) returns the best plan that it finds, given what is left of the last.
template <class Search>
PlannerResult plan(const View& view, const PlannerState& last, double duration,
                   const Options& options, Search search) {
  PlannerState state = last;
  World world = predict_for(view, state);
  const RoadUsers& users = world.users;
  const int ego = world.ego;
  if (!last.handling) state.since = world.time;
  const Style style(users, ego, options.number("desired_speed", kInfinity),
                    options.number("time_headway"), world.time < state.since + kEasingIn);
  const SearchSpace space(world, view.command, style, options.count("horizon", 20),
                          last.handling.value_or(Handling{users.acceleration[ego], 0, 0, {}}));
  if (space.is_lost()) {
    return {follow_path(space, {space.start()}, duration).trajectory,
            {Control::kTracking, -kFirmBraking},
            {}};
  }
  const double first_stage = std::floor(world.time + kTimeTolerance);
  Candidate best = choose(space, last, first_stage,
                          [&](const Maneuvers& earlier) { return search(space, earlier); });
  auto [trajectory, handling] = follow_path(space, best.path, duration);

  state.handling = handling;
  state.plan = best.plan;
  state.plan.front().side = 0;  // the command has moved the target lane
  state.first_stage = first_stage;
  state.risk = best.risk();
  state.stopped_at = users.stopped_at[ego];
  return {std::move(trajectory), command_for(space, waypoint_after(best.path, duration)),
          std::move(state)};
}

PlannerResult plan_by_lattice(const View& view, const PlannerState& last, double duration,
                              const Options& options) {
  const int beam_width = options.count("beam_width", 1000);
  return plan(view, last, duration, options, [&](const SearchSpace& space, const Maneuvers&) {
    return search_lattice(space, beam_width);
  });
}

PlannerResult plan_by_tree(const View& view, const PlannerState& last, double duration,
                           const Options& options) {
  const int iterations = options.count("iterations", 100'000);
  return plan(view, last, duration, options,
              [&](const SearchSpace& space, const Maneuvers& earlier) {
                return search_tree(space, iterations, earlier);
              });
}

const Registered<Planner> kLattice("lattice", plan_by_lattice), kMcts("mcts", plan_by_tree);

}  // namespace

}  // namespace lanewise
