#include "observers/encounter_search.hpp"

#include "world/stop_lines.hpp"

namespace lanewise {

namespace {

// A line governs the conflicts that begin from 12 m before it to 60 m after it, and a sign that
// has been passed those up to 30 m after it.
constexpr float kLineInside = 12, kLineReach = 60, kPassedSignReach = 30;

// What lines say of a vehicle's right of way. Between equals, the lanes decide.
enum class Rank { kRedLight, kStopSign, kYieldSign, kUsual, kGreenLight };

Rank rank_at(const World& world, const StopLine& line) {
  if (line.kind == StopKind::kStop) return Rank::kStopSign;
  if (line.kind == StopKind::kYield) return Rank::kYieldSign;
  const LightState state = aspect_of(world, line.light).state;
  return state == LightState::kRed     ? Rank::kRedLight
         : state == LightState::kGreen ? Rank::kGreenLight
                                       : Rank::kUsual;
}

// The last line before a place on its lane, for those who go on to `next` or, if that is kNone,
// anywhere.
const StopLine* line_before(const Map& map, Place place, int next) {
  const Lane& lane = map.lane(place.lane);
  if (!lane.has_stop_lines) return nullptr;
  for (auto index = lane.stop_lines.rbegin(); index != lane.stop_lines.rend(); ++index) {
    const StopLine& line = map.stop_lines()[*index];
    if (line.s < place.s && (line.toward == kNone || next == kNone || line.toward == next))
      return &line;
  }
  return nullptr;
}

// By a sign that a vehicle's front has passed at most `range` metres ago.
Rank rank_by_passed_sign(const World& world, int slot, float range) {
  const Map& map = *world.map;
  Place front{world.users.lane[slot], world.users.s[slot] + world.users.nose[slot]};
  for (int next = kNone, searched = 0; range > 0 && searched < kMostLanesSearched; ++searched) {
    if (const StopLine* line = line_before(map, front, next)) {
      const bool applies = line->kind != StopKind::kLight && front.s - line->s < range;
      return applies ? rank_at(world, *line) : Rank::kUsual;
    }
    const int before = map.lane(front.lane).sole_predecessor;
    if (before == kNone || front.s > range) break;
    next = front.lane;
    front = {before, front.s + map.lane(before).length};
  }
  return Rank::kUsual;
}

// `last` is the last line before a conflict that begins `entry` metres ahead of a vehicle.
Rank rank_of(const World& world, int slot, LineAhead last, float entry) {
  if (world.map->stop_lines().empty()) return Rank::kUsual;
  if (!last || last.distance < 0) return rank_by_passed_sign(world, slot, kPassedSignReach - entry);
  const Rank rank = rank_at(world, world.map->stop_lines()[last.line]);
  if (rank != Rank::kRedLight) return entry - last.distance < kLineReach ? rank : Rank::kUsual;
  constexpr float kHardBraking = 4.5f;  // m/s^2; who needs more is going to run the light
  const bool stops = braking_needed(world.users.speed[slot], last.distance + 1) < kHardBraking;
  return stops ? rank : Rank::kUsual;
}

float priority_of(Rank own, Rank its, bool goes_first) {
  if (its == Rank::kRedLight) return kOtherHasRed;
  if (own == Rank::kStopSign && its == own) return kTakesTurns;
  return (own == its ? goes_first : own > its) ? kGoesFirst : kGivesWay;
}

// The metres before a conflict within which a lane's vehicles count.
float range_on(const Lane& lane) {
  constexpr float kLeastRange = 60, kRangeTime = 7;  // m, s
  return clamp(kRangeTime * lane.speed_limit, kLeastRange, kSightRange);
}

// Searches back from each conflict on the route, along all lanes that lead to it.
class EncounterSearch {
 public:
  explicit EncounterSearch(const RouteView& view);

  const SeenEncounters& found() const { return found_; }

 private:
  // One way back from a conflict.
  struct Branch {
    int lane, next;
    float start;            // the s of the lane's start, measured on the conflict's other lane
    const StopLine* line;   // the last before the conflict
    float line_s;           // measured likewise
    int vehicles_left = 4;  // those further back in a stream cannot matter yet
  };

  LineAhead own_line_before(float entry) const;
  void search(Branch branch);
  bool search_lane(Branch& branch);
  void search_other_branches(const Branch& trunk);
  void note(int slot, float s, const Branch& branch);

  const World& world_;
  const Map& map_;
  const RoadUsers& users_;
  int slot_;
  SeenEncounters found_;

  // Of the conflict that is being searched.
  const Conflict* conflict_ = nullptr;
  float own_s_ = 0;
  Stretch own_;
  std::optional<Rank> own_rank_;
  int lanes_left_ = 0;
};

EncounterSearch::EncounterSearch(const RouteView& view)
    : world_(view.world), map_(*world_.map), users_(world_.users), slot_(view.slot) {
  constexpr float kLeastHorizon = 40, kHorizonTime = 5;  // m, s
  constexpr int kMostLanes = 64;
  const float horizon = kLeastHorizon + kHorizonTime * users_.speed[slot_];
  for (const auto [lane, start] : view.route().legs()) {
    if (start + map_.lane(lane).conflicts_from > horizon) continue;
    for (const Conflict& conflict : map_.lane(lane).conflicts) {
      own_ = stretch_for(users_, slot_, start + conflict.from, start + conflict.to);
      if (own_.entry > horizon) break;
      if (own_.exit < 0 || conflict.kind == ConflictKind::kFork) continue;
      conflict_ = &conflict;
      own_s_ = -start;
      own_rank_.reset();
      lanes_left_ = kMostLanes;
      search({conflict.other_lane, kNone, 0, nullptr, 0});
    }
  }
}

LineAhead EncounterSearch::own_line_before(float entry) const {
  LineAhead last;
  for_each_stop_line(world_, slot_, users_.place(slot_), entry + kLineInside, [&](LineAhead line) {
    last = line;
    return true;
  });
  return last;
}

void EncounterSearch::search(Branch branch) {
  const auto back_to = [&](int before) {
    Branch earlier = branch;
    earlier.next = branch.lane;
    earlier.lane = before;
    earlier.start -= map_.lane(before).length;
    return earlier;
  };
  // Imported maps have long chains of tiny lanes, which a loop passes sooner than calls would.
  for (;;) {
    const Lane& lane = map_.lane(branch.lane);
    if (lane.has_stop_lines && !branch.line) {
      const float front = conflict_->other_from + kDefaultCar.nose() - branch.start;
      branch.line = line_before(map_, {branch.lane, front + kLineInside}, branch.next);
      if (branch.line) branch.line_s = branch.start + branch.line->s;
    }
    if (lane.forks && branch.next != kNone) search_other_branches(branch);
    if (world_.order.may_be_occupied(branch.lane) && !search_lane(branch)) return;
    if (conflict_->other_from - branch.start > range_on(lane)) return;
    if (lane.sole_predecessor == kNone) break;
    if (--lanes_left_ < 0) return;
    branch = back_to(lane.sole_predecessor);
  }
  for (int before : map_.lane(branch.lane).predecessors) {
    if (--lanes_left_ < 0) return;
    search(back_to(before));
  }
}

// Returns whether the search goes on behind the lane.
bool EncounterSearch::search_lane(Branch& branch) {
  const LaneOrder& order = world_.order;
  const float range = range_on(map_.lane(branch.lane));
  const float last = conflict_->other_to + kLargestVehicle.rear_overhang - branch.start;
  for (int rank = order.rank_at(map_.track({branch.lane, last}) + 1) - 1;
       order[rank].claim != 0 && users_.lane[order[rank].index] == branch.lane; --rank) {
    const LaneOrder::Entry& entry = order[rank];
    if (!(entry.claim & kVisible)) continue;
    const float s = branch.start + users_.s[entry.index];
    // Those behind the observer are its followers.
    if (entry.slot == slot_ || conflict_->other_from - s > range) return false;
    note(entry.slot, s, branch);
    if (--branch.vehicles_left == 0) return false;
  }
  return true;
}

// Just past a fork, nobody can tell which branch a vehicle has taken.
void EncounterSearch::search_other_branches(const Branch& trunk) {
  constexpr float kFork = 15, kAside = 0.5f, kAskew = 0.15f;  // m, m, sine
  const LaneOrder& order = world_.order;
  for (int other : map_.lane(trunk.lane).successors) {
    if (other == trunk.next || !order.may_be_occupied(other)) continue;
    for (int rank = order.rank_at(map_.track({other, -kInfinity}));
         order[rank].claim != 0 && users_.lane[order[rank].index] == other; ++rank) {
      const auto [track, claim, slot, index] = order[rank];
      if (users_.s[index] > kFork) break;
      if (index != slot || slot == slot_) continue;
      const auto [place, offset, tangent] =
          map_.project_from({trunk.next, users_.s[slot]}, users_.position(slot));
      if (std::abs(offset) < kAside && std::abs(cross(tangent, users_.direction(slot))) < kAskew)
        note(slot, trunk.start + map_.lane(trunk.lane).length + place.s, trunk);
    }
  }
}

// `s` is the vehicle's, measured on the conflict's other lane.
void EncounterSearch::note(int slot, float s, const Branch& branch) {
  const Conflict& conflict = *conflict_;
  const Stretch its = stretch_for(users_, slot, conflict.other_from - s, conflict.other_to - s);
  if (its.exit < 0 || users_.kind[slot] >= Kind::kPedestrian || users_.cos_error[slot] < 0 ||
      (conflict.is_for_heavy && !users_.is_heavy(slot_) && !users_.is_heavy(slot))) {
    return;
  }
  if (!own_rank_) own_rank_ = rank_of(world_, slot_, own_line_before(own_.entry), own_.entry);
  LineAhead its_line;
  if (branch.line) {
    its_line = {static_cast<int>(branch.line - map_.stop_lines().data()),
                branch.line_s - s - users_.nose[slot]};
  }
  const float priority =
      priority_of(*own_rank_, rank_of(world_, slot, its_line, its.entry), conflict.goes_first);
  const Stretch own_excess = stretch_for(users_, slot_, 0, 0);
  const Stretch its_excess = stretch_for(users_, slot, 0, 0);
  const SeenEncounter encounter{slot,
                                own_,
                                its,
                                s - own_s_ - conflict.lead + own_excess.entry - its_excess.exit,
                                own_s_ - s + conflict.trail + its_excess.entry - own_excess.exit,
                                priority,
                                conflict.kind == ConflictKind::kJoin};
  for (SeenEncounter& known : found_) {
    if (known.adjoins(encounter)) return known.include(encounter);
  }
  found_.push_back(encounter);
}

}  // namespace

SeenEncounters find_encounters(const RouteView& view) {
  return view.world.map->is_network() ? EncounterSearch(view).found() : SeenEncounters();
}

}  // namespace lanewise
