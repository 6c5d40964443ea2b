// A scenario's recipe for its vehicles and the ego's trips.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "map/goal.hpp"
#include "math/random.hpp"
#include "world/driver.hpp"
#include "world/incidents.hpp"
#include "world/recording.hpp"
#include "world/script.hpp"
#include "world/walk.hpp"

namespace lanewise {

// The ranges from which each background driver's parameters are drawn. Units are Driver's.
struct DriverRanges {
  std::optional<Range> desired_speed;  // if not given, a share of the speed limit
  Range limit_share, time_headway, minimum_gap, max_acceleration, comfortable_braking;
  Range politeness, threshold, safe_braking;
  float yielding_share;
};

// One sort of generated vehicle, such as lorries.
struct VehicleClass {
  RoadUserType type;
  Range top_speed;  // m/s; each vehicle draws its own
  DriverRanges drivers;
};

// The share of each of the traffic's classes. The rest are default cars, with the traffic's
// drivers.
using Mix = std::vector<float>;

// Vehicles one behind another in a lane, from s = `from` until s = `to` or until `count` stand.
struct Platoon {
  int lane;
  float from, to;
  int count;
  bool may_hold_ego;
  // Where the ego starts, the platoon shifting to suit. Without it, any member may be the ego.
  std::optional<float> ego_s;
  std::optional<Range> speed = {};    // in place of the traffic's
  bool has_inflow = false;            // others keep following at `from`, at the same spacing
  std::vector<int> routes = {};       // each member draws one
  std::optional<Range> spacing = {};  // in place of the traffic's
  Mix mix = {};
  int ego_leader = kNone;  // the class of the vehicle ahead of the ego, if that is not drawn
};

// Cars parked along a lane, each on a random side.
struct Parking {
  int lane;
  float from, to;
  Range spacing, offset;  // m; axle to axle, and from the centre line
};

// Vehicles all over a map. For each that leaves, another comes in at one of the `entries`, or, if
// there are none, at one of the `places` far from the ego.
struct Scatter {
  int count = 0;
  std::vector<Place> places, entries;
  Mix mix = {};
};

// A vehicle that starts every episode alike.
struct Placed {
  std::int64_t id;
  RoadUserType type;
  Motion<float> start;
  Command command;  // under Control::kDriver, the driver drives
  Driver driver;
};

// The stretch around the ego, in metres, within which traffic is kept.
struct Window {
  float behind, ahead;
};

// What the ego has to do. It starts as `ego`, or at one of the `starts`, or else in a platoon.
struct Trip {
  std::shared_ptr<const Goal> goal;  // may be null
  double time_limit;                 // s
  std::optional<Placed> ego = {};
  std::vector<Place> starts = {};
  double recording_start = 0;  // s; the recording's time when the episode begins
};

struct Traffic {
  std::vector<Trip> trips;  // each episode draws one
  std::vector<Platoon> platoons;
  Range spacing;  // m, axle to axle
  Range speed;    // m/s at the start
  DriverRanges drivers;
  std::optional<Window> window;
  std::vector<Parking> parking = {};
  Scatter scatter = {};
  std::vector<Placed> placed = {};
  Recording recording = {};
  std::vector<std::shared_ptr<const Goal>> routes = {};  // the other vehicles' destinations
  // The seven built-in scenarios keep the episodes that they were released with. In them the map's
  // rim is a kerb, only background cars are owed their way, and drivers plan less far ahead.
  bool has_classic_rules = false;
  std::vector<VehicleClass> classes = {};
  People people = {};
  Incidents incidents = {};
  float slow_side_bias = 0;  // m/s^2 of incentive for drivers to keep to the slow side
  std::shared_ptr<const script::Script> script = {};  // null if nobody follows one

  // Whether nobody moves but by a recording.
  bool is_all_recorded() const {
    const auto stands = [](const Placed& each) { return each.command.control == Control::kParked; };
    return platoons.empty() && scatter.count == 0 && people.count == 0 &&
           std::ranges::all_of(placed, stands);
  }
  Range spacing_in(const Platoon& platoon) const { return platoon.spacing.value_or(spacing); }
  const Goal* route(int index) const { return index == kNone ? nullptr : routes[index].get(); }
};

}  // namespace lanewise
