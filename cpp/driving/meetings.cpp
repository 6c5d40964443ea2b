#include "driving/meetings.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "driving/negotiation.hpp"
#include "driving/restraint.hpp"
#include "driving/stopping.hpp"
#include "world/stop_lines.hpp"

namespace lanewise {

namespace {

// What the line before a conflict says. It still counts once a vehicle is past it.
struct LineBefore {
  Precedence precedence = Precedence::kUsual;
  bool is_red = false, is_yellow = false;
  float s = -kInfinity;  // measured on the conflict's lane
};

// The lane from which a vehicle gets to `lane`, if that is known. `slot` may be kNone.
int lane_before(const World& world, int slot, int lane) {
  const Lane& own = world.map->lane(lane);
  if (own.sole_predecessor != kNone || slot == kNone) return own.sole_predecessor;
  for (const Approach& each : world.junctions.approaches_of(slot)) {
    if (std::ranges::count(own.predecessors, each.lane)) return each.lane;
  }
  return kNone;
}

// `next` is the lane after the conflict's, or kNone. Of several arrows, the most generous counts.
LineBefore line_before(const World& world, int slot, Place conflict, int next = kNone) {
  const Map& map = *world.map;
  int lane = conflict.lane;
  float start = 0;
  for (int hops = 0; lane != kNone && hops < kMostLanesSearched; ++hops) {
    std::optional<LineBefore> best;
    for (int index : map.lane(lane).stop_lines) {
      const StopLine& line = map.stop_lines()[index];
      const float after = conflict.s - start - line.s;
      if (after < -kLineInside || after > kLargestJunction) continue;
      // A crosswalk's light well before the junction says nothing about that.
      if (after > kLineBefore &&
          map.distance_to_conflict({lane, line.s}, kLineBefore) >= kLineBefore)
        continue;
      if (line.toward != kNone && next != kNone && line.toward != next) continue;
      const LightState state = aspect_of(world, line.light).state;
      const LineBefore found{precedence_at(world, line), state == LightState::kRed,
                             state == LightState::kYellow, start + line.s};
      if (!best || best->is_red || found.precedence > best->precedence) best = found;
    }
    if (best) return *best;
    // Before a lane that lies between junctions, the lines are those of another junction.
    const bool is_approach = hops > 0 && map.lane(lane).priority == 0;
    if (is_approach || conflict.s - start > kLargestJunction) break;
    lane = lane_before(world, slot, next = lane);
    if (lane != kNone) start -= map.lane(lane).length;
  }
  return {};
}

bool gives_way(const LineBefore& own, const LineBefore& its, const Conflict& conflict) {
  if (its.is_red) return false;
  return own.precedence == its.precedence ? !conflict.goes_first : own.precedence < its.precedence;
}

bool is_sure_to_reach(const World& world, int slot, int lane) {
  int at = world.users.lane[slot];
  for (int hops = 0; at != kNone && at != lane && hops < kMostLanesSearched; ++hops)
    at = world.map->lane(at).sole_successor;
  return at == lane;
}

// Where a minor way through a junction has two parts, drivers wait at the end of the first.
bool has_left_waiting_place(const World& world, int slot) {
  const RoadUsers& users = world.users;
  const Lane& own = world.map->lane(users.lane[slot]);
  const bool is_front_out = users.s[slot] + users.nose[slot] > own.length + kLeeway;
  const int linked = is_front_out ? own.sole_successor : own.sole_predecessor;
  return own.priority < 0 && linked != kNone && world.map->lane(linked).priority < 0;
}

// A place, and the ends of the lanes that lead to it through one junction.
std::vector<Place> places_before(const Map& map, Place place) {
  constexpr std::size_t kMost = 16;
  std::vector<Place> found{place};
  std::vector<float> back{place.s};  // m from the start of each one's lane to `place`
  for (std::size_t k = 0; k < min(found.size(), kMost); ++k) {
    if (back[k] > kLargestJunction) continue;
    for (int before : map.lane(found[k].lane).predecessors) {
      const Lane& lane = map.lane(before);
      found.push_back({before, lane.length});
      // The road that leads up to the junction is as far as it goes.
      back.push_back(lane.forks ? kInfinity : back[k] + lane.length);
    }
  }
  return found;
}

// Two lanes of one road come close where they step aside together, but nobody gives way there.
bool runs_abreast(const Map& map, int lane, const Conflict& conflict) {
  constexpr float kAlong = 0.3f;  // cosine
  const Place own{lane, conflict.s}, its{conflict.other_lane, conflict.other_s};
  if (conflict.kind != ConflictKind::kCrossing ||
      dot(map.station(own).tangent, map.station(its).tangent) < kAlong)
    return false;
  const std::vector<Place> its_way = places_before(map, its);
  return std::ranges::any_of(places_before(map, own), [&](Place place) {
    return std::ranges::any_of(std::array{kLeft, kRight}, [&](int side) {
      return std::ranges::count(its_way, map.station(place).beside(side).place.lane, &Place::lane) >
             0;
    });
  });
}

// A lorry or a bus, though, does swing into the lane beside it.
ConflictKind kind_among_strangers(const Map& map, int lane, const Conflict& conflict) {
  if (!runs_abreast(map, lane, conflict)) return conflict.kind;
  return conflict.is_for_heavy ? ConflictKind::kJoin : ConflictKind::kFork;
}

// The driver's own side of a conflict.
struct OwnSide {
  float s, entry, exit;
  ConflictKind kind;
  LineBefore line;
};

std::optional<Meeting> meeting_with(const World& world, int slot, const OwnSide& own,
                                    const Conflict& conflict, const Approach& its) {
  const RoadUsers& users = world.users;
  const int other = its.slot;
  const float nose = users.longer_nose(other), tail = users.longer_tail(other);
  const float entry = conflict.other_from - its.s - nose, exit = conflict.other_to - its.s + tail;
  if (exit < 0 || (conflict.is_for_heavy && !users.is_heavy(slot) && !users.is_heavy(other)))
    return {};
  const LineBefore line = line_before(world, other, {its.lane, conflict.other_s});
  const float to_line = line.s - its.s - users.nose[other] + kLeeway;
  if (line.is_red && entry > 0 && square(users.speed[other]) < 2 * kMaxBraking * to_line) return {};
  const bool is_certain = is_sure_to_reach(world, other, its.lane);
  // One who is past a red light is clearing the junction, and one past a sign has taken its gap.
  const bool has_taken_gap = line.precedence < Precedence::kUsual && to_line < -kWaitingPlace &&
                             users.speed[other] > 2 * kStandstill;
  const bool is_crossing =
      is_certain && (line.is_red || has_taken_gap || has_left_waiting_place(world, other));
  // Which way one who is setting off goes can only be seen once it is in the junction.
  constexpr float kSettingOff = 5;  // m/s
  const float speed = users.speed[other];
  const bool has_set_off = speed < kSettingOff && users.acceleration[other] > 0;
  const bool presses_on =
      (is_certain || has_set_off) && to_line < kShortOfLine + kLeeway && speed > kMoving &&
      square(speed) > -2 * users.acceleration[other] * max(entry + kStandingGap, 0.0f);
  const bool runs_yellow = line.is_yellow && own.line.precedence == Precedence::kGreen &&
                           square(speed) > 2 * Restraint::kEasy * to_line;
  return Meeting{other,
                 own.kind,
                 own.entry,
                 own.exit,
                 entry,
                 exit,
                 its.s - own.s - conflict.lead - users.longer_nose(slot) - tail,
                 own.s - its.s + conflict.trail - nose - users.longer_tail(slot),
                 is_crossing || runs_yellow || gives_way(own.line, line, conflict),
                 is_certain,
                 presses_on,
                 is_crossing,
                 {its.lane, its.s}};
}

// Conflicts come nearly in the order of their entries.
void add_to_zones(std::vector<ConflictZone>& zones, const OwnSide& own, bool is_waiting_place) {
  if (zones.empty() || own.entry > zones.back().exit + kWaitingPlace)
    zones.push_back({own.entry, own.exit});
  ConflictZone& zone = zones.back();
  zone.entry = min(zone.entry, own.entry);
  zone.exit = max(zone.exit, own.exit);
  if (is_waiting_place) zone.waiting = min(zone.waiting, own.entry);
}

}  // namespace

Meetings find_meetings(World& world, int slot) {
  const RoadUsers& users = world.users;
  constexpr float kDeepestWait = 3;  // m into a conflict
  JunctionState& junctions = world.junctions;
  const float reach =
      min(asking_distance(users.speed[slot]) + kLineInside, junctions.closed_at[slot]);
  Meetings found{reach, {}, {}};
  for (const Approach& way : junctions.approaches_of(slot)) {
    for (const Conflict& conflict : world.map->lane(way.lane).conflicts) {
      const float entry = conflict.from - way.s - users.longer_nose(slot);
      const float exit = conflict.to - way.s + users.longer_tail(slot);
      const bool is_in_zone = conflict.kind != ConflictKind::kFork && !found.zones.empty() &&
                              entry <= found.zones.back().exit + kWaitingPlace;
      if (exit < 0 || entry > junctions.closed_at[slot] || (entry > reach && !is_in_zone)) continue;
      const OwnSide own{
          way.s, entry, exit, kind_among_strangers(*world.map, way.lane, conflict),
          line_before(world, slot, {way.lane, conflict.s}, world.successor(slot, way.lane))};
      if (own.kind != ConflictKind::kFork && !conflict.is_for_heavy) {
        const LineBefore its = line_before(world, kNone, {conflict.other_lane, conflict.other_s});
        // Once it moves into a stream that goes first, it does not stop halfway across.
        const bool counts = entry > -kDeepestWait || users.speed[slot] > kInching;
        add_to_zones(found.zones, own, counts && gives_way(own.line, its, conflict));
      }
      for (int at = junctions.bucket_of(conflict.other_lane); at != kNone;) {
        const Approach& its = junctions.approaches[at];
        at = its.next;
        if (its.lane != conflict.other_lane || its.slot == slot) continue;
        if (const auto meeting = meeting_with(world, slot, own, conflict, its))
          found.all.push_back(*meeting);
      }
    }
  }
  return found;
}

}  // namespace lanewise
