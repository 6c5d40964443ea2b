#include "planning/planners.hpp"

#include "driving/idm.hpp"
#include "planning/following.hpp"
#include "planning/lattice.hpp"
#include "simulation/prediction.hpp"
#include "world/localisation.hpp"

namespace lanewise {

namespace {

// `search(situation, recollection)` returns the course, and adds what it wants to remember.
template <class Search>
Proposal plan(const View& view, const Recollection& last, double duration,
              const Preferences& preferences, Search search) {
  const World world = predict(view.world, view.slot);
  const Situation situation({world, view.slot, view.command}, preferences, last.acceleration,
                            last.bend);
  if (situation.is_lost()) {
    return {follow_course(situation, {situation.start()}, duration),
            {Control::kTracking, -kFirmBraking},
            {}};
  }
  Recollection kept;
  const Course course = search(situation, kept);
  const Waypoint reached = waypoint_after(course, duration);
  kept.acceleration = reached.acceleration;
  kept.bend = reached.bend;

  const Place target = situation.roadway().nearest_strip(course[0].s, reached.target).place;
  const Command command{Control::kTracking,
                        static_cast<float>((reached.speed - course[0].speed) / duration), 0,
                        lane_shift_to(world, view.slot, world.map->pose(target).point)};
  return {follow_course(situation, course, duration), command, kept};
}

}  // namespace

Proposal plan_by_lattice(const View& view, const Recollection& last, double duration,
                         const Preferences& preferences, int beam_width) {
  const auto search = [&](const Situation& situation, Recollection& kept) {
    const LatticeResult found = search_lattice(situation, beam_width, last.swerve_left);
    kept.swerve_left = found.swerve_end - waypoint_after(found.course, duration).s;
    return found.course;
  };
  return plan(view, last, duration, preferences, search);
}

Proposal plan_by_tree(const View& view, const Recollection& last, double duration,
                      const Preferences& preferences, int iterations) {
  const auto search = [&](const Situation& situation, Recollection& kept) {
    const double passed = situation.first_stage() - last.first_stage;
    const TreeResult found = search_tree(situation, iterations, what_is_left(last.macros, passed));
    kept.macros = found.macros;
    kept.first_stage = situation.first_stage();
    return found.course;
  };
  return plan(view, last, duration, preferences, search);
}

}  // namespace lanewise
