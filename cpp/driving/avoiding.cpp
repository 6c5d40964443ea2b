#include "driving/avoiding.hpp"

#include "driving/clearance.hpp"
#include "driving/meeting_times.hpp"
#include "driving/negotiation.hpp"
#include "driving/passing.hpp"
#include "driving/stopping.hpp"

namespace lanewise {

namespace {

// A body together with the `way` metres in front of it.
Box swept(Box box, float way) {
  box.center = box.center + way / 2 * box.direction;
  box.half_length += way / 2;
  return box;
}

// Those on the road, at its edge or on a crosswalk. Closures deal with the ones who wait at a
// crosswalk.
std::vector<int> people_ahead(const World& world, int slot) {
  constexpr float kNear = 3;  // m from a lane
  const RoadUsers& users = world.users;
  const float speed = users.speed[slot];
  const float sight = asking_distance(speed) + kEasingIn * speed + users.nose[slot];
  std::vector<int> people;
  for (int other = 0; other < users.slots; ++other) {
    if (users.kind[other] != Kind::kPedestrian || !users.present(other)) continue;
    const Vector apart = users.position(other) - users.position(slot);
    if (norm(apart) < sight && dot(apart, users.direction(slot)) > 0 &&
        world.on_one_level(slot, other) &&
        (std::abs(users.offset[other]) < users.lane_half_width[other] + kNear ||
         world.map->crosswalk_at(users.position(other), 0) != kNone)) {
      people.push_back(other);
    }
  }
  return people;
}

constexpr float kComingUp = 2.5f;  // m from a crosswalk

bool is_at_crosswalk(const World& world, int person) {
  return world.map->crosswalk_at(world.users.position(person), kComingUp) != kNone;
}

// On the passing side, a commanded offset counts from the border of a lane of the usual width.
void keep_offset(World& world, int slot, float offset) {
  float& commanded = world.users.commanded_offset[slot] = offset;
  const float corrected = 2 * offset - offset_kept(world, slot);
  if (corrected * offset > 0) commanded = corrected;
}

// Those who wait in a junction or at a kerb may reach a little into the driver's way.
void steer_round(World& world, int slot, std::vector<int> standing, const Meetings& meetings) {
  constexpr float kWide = 1, kWidest = 2.5f;  // m off the centre line
  RoadUsers& users = world.users;
  if (users.lane_shift[slot] != 0 || users.commanded_offset[slot] != 0) return;
  std::erase_if(standing, [&](int person) { return users.speed[person] >= kMoving; });
  for (const Meeting& with : meetings.all) {
    if (users.speed[with.other] < kStandstill && with.its_entry <= 0 &&
        with.own_entry < meetings.reach && users.lane[with.other] != users.lane[slot] &&
        !std::ranges::count(standing, with.other)) {
      standing.push_back(with.other);
    }
  }
  // It swings wide only when it is stuck, and then goes on with that.
  const bool is_stuck = users.wait[slot].until(world.time) > kPatience ||
                        std::abs(users.target_offset[slot]) > kWide + kTouching;
  keep_offset(world, slot, offset_to_pass(world, slot, standing, is_stuck ? kWidest : kWide));
}

class Avoider {
 public:
  Avoider(const World& world, int slot, Restraint& restraint)
      : world_(world),
        users_(world.users),
        restraint_(restraint),
        slot_(slot),
        speed_(users_.speed[slot]),
        path_(path_ahead(world, slot, offset_kept(world, slot))) {}

  // Off the crosswalks, people mostly turn before the kerb, so the driver only slows down for them.
  void avoid_person(int person) {
    constexpr float kForesight = 2.5f, kMoment = 0.2f;  // s of their way
    constexpr float kWary = 6;                          // m/s
    const float speed = users_.speed[person];
    constexpr float kAtEdge = 1;  // m from a crosswalk
    const Map& map = *world_.map;
    const Vector point = users_.position(person);
    const float sure = speed * (map.crosswalk_at(point, kAtEdge) == kNone ? kMoment : kForesight);
    restraint_.stop_for(person, way_until(person, sure, kTouching), kStandingGap);
    if (speed < kMoving) return pass_slowly(person);
    restraint_.slow_to(kWary, way_until(person, speed * kForesight, kTouching));
    if (!is_at_crosswalk(world_, person)) return;
    keep_off_stripes(person);
    // It does not inch up to someone who may step aside at any moment.
    if (speed_ < kInching && way_until(person, 0, 2 * kClose) < kStandingGap)
      restraint_.stop_for(person, 0, 0);
  }

  // If it can, it waits before the whole width of a crosswalk, on all of which people walk.
  void keep_off_stripes(int person) {
    constexpr float kForesight = 4.5f;  // s of their way
    const Map& map = *world_.map;
    Box stripes = map.crosswalks()[map.crosswalk_at(users_.position(person), kComingUp)].area;
    const float way = (kForesight * users_.speed[person] + kComingUp) *
                      dot(users_.direction(person), stripes.direction);
    const float along = dot(users_.position(person) - stripes.center, stripes.direction) + way / 2;
    stripes.center = stripes.center + along * stripes.direction;
    stripes.half_length = std::abs(way) / 2;
    // With its front well on them, it had better get across.
    if (overlap(swept(users_.box(slot_), -kStopShort), stripes)) return;
    stripes.half_width += kClose;
    const float room = way_to(users_, slot_, path_, stripes, 0);
    if (restraint_.stopping_distance(Restraint::kLate) < room + kLeeway)
      restraint_.stop_for(person, room, kShortOfLine);
  }

  // For one who is in a conflict or about to be.
  void avoid(const Meeting& with, bool is_in_junction) {
    constexpr float kStraight = 6;  // m within which a vehicle's way is taken for straight
    const int other = with.other;
    const float sure = sure_way(with);
    const bool is_fork = with.kind == ConflictKind::kFork;
    if (!is_fork && defers_to(with, is_in_junction)) return;
    if (with.its_entry > sure) return;
    if (is_fork ? with.gap_after < with.gap_before : users_.lane[other] == users_.lane[slot_])
      return;
    if (users_.speed[other] < kStandstill) return avoid_standing(with);
    if (!is_fork && !with.gives_way && sure < kStraight && way_until(other, sure) == kInfinity)
      return;
    const bool goes_after =
        (with.its_entry <= 0 && with.own_entry > 0) || with.gap_after > with.gap_before;
    if (with.kind == ConflictKind::kCrossing) {
      let_cross(with, goes_after);
    } else if (goes_after) {
      fall_in_behind(with);
    }
  }

 private:
  static constexpr float kClose = 0.4f;   // m between two bodies
  static constexpr float kSqueezing = 3;  // m/s

  // Metres until the driver would come within `margin` of another, or of its next `way` metres.
  float way_until(int other, float way, float margin) const {
    return way_to(users_, slot_, path_, swept(space_of(users_, other), way), margin);
  }

  // It squeezes past only after it has waited in vain, and then goes on with that.
  float way_until(int other, float way) const {
    constexpr float kNarrow = 0.28f, kBegun = 1.5f;  // m between the bodies, and m until then
    const float usual = way_until(other, way, kNarrow);
    const bool squeezes = users_.wait[slot_].until(world_.time) > kPatience ||
                          (usual < kBegun && speed_ < kSqueezing);
    return squeezes ? way_until(other, way, kTouching) : usual;
  }

  // For one who stands close to its way, or whom it steers round.
  void pass_slowly(int other) {
    const float near = users_.commanded_offset[slot_] == 0 ? kClose : 2 * kClose;
    restraint_.slow_to(kSqueezing, way_until(other, 0, near));
  }

  // The driver does not insist on going first while it can easily do without. Later than that, it
  // still slows down for one whom it would hit. Returns whether that settles the meeting.
  bool defers_to(const Meeting& with, bool is_in_junction) {
    constexpr float kSpareTime = 0.3f, kTurningSpeed = 6;  // s, m/s
    if (!with.presses_on || users_.lane[with.other] == users_.lane[slot_] ||
        is_well_ahead(world_, slot_, with) || is_gone_first(world_, slot_, with, kSpareTime))
      return false;
    // Waiting inside a junction, it could be in the way of the one whom it waits for.
    const bool can_wait = !is_in_junction && restraint_.way_to_halt() < with.own_entry + kLeeway;
    if (can_wait) {
      restraint_.stop_for(with.other, with.own_entry + kLeeway, kStopShort + kLeeway);
    } else if (with.is_certain && with.own_entry > 0 && speed_ > kTurningSpeed &&
               !is_across_first(world_, slot_, with, 0)) {
      restraint_.stop_for(with.other, max(with.own_entry, square(speed_) / (2 * Restraint::kLate)),
                          0);
    }
    return can_wait;
  }

  // Metres that the other is expected to drive on, whatever the driver does.
  float sure_way(const Meeting& with) const {
    constexpr float kCrossingTime = 3;  // s
    const float speed = users_.speed[with.other];
    if (with.kind == ConflictKind::kFork) return 0;
    if (with.is_crossing) return kCrossingTime * speed;
    if (with.gives_way) return committed_distance(speed);
    return with.is_certain ? square(speed) / (2 * Restraint::kHard) : 0;
  }

  void avoid_standing(const Meeting& with) {
    constexpr float kRollingOn = 1, kComingToRest = 0.3f;  // s of its way
    const int other = with.other;
    pass_slowly(other);
    const float way =
        way_until(other, users_.speed[other] * (with.gives_way ? kRollingOn : kComingToRest));
    if (way == kInfinity) return;
    // It stays out of the other's way too, or neither could go on.
    const float out_of_way = with.kind == ConflictKind::kFork ? 0 : way - with.own_entry;
    restraint_.stop_for(other, way, max(kStandingGap, out_of_way + kStopShort));
  }

  void let_cross(const Meeting& with, bool goes_after) {
    constexpr float kSpareTime = 0.2f;  // s
    const int other = with.other;
    if (is_gone_first(world_, slot_, with, kSpareTime) || is_across_first(world_, slot_, with, 0))
      return;
    // Where the other's body will be is plain only if it goes straight.
    constexpr float kTurning = 0.04f, kDeepest = 2;  // 1/m, m
    const bool turns = std::abs(users_.lane_curvature[other]) > kTurning && with.own_entry > 0;
    const float way =
        max(with.own_entry + kLeeway, min(way_until(other, with.its_exit, kClose),
                                          turns ? with.own_entry + kDeepest : with.own_exit));
    // In its path already, the driver had better get out of it.
    const bool is_too_late = square(speed_) > 2 * kMaxBraking * way;
    if (is_too_late && (!goes_after || way_until(other, 0) == kInfinity)) return;
    restraint_.stop_for(other, way, way - with.own_entry + kStopShort);
  }

  void fall_in_behind(const Meeting& with) {
    constexpr float kAbreast = 3;  // m that it follows at, at least, while they cannot touch
    constexpr float kLeastHeadway = 0.5f;  // s
    constexpr float kPullingAway = 2;      // m/s
    const int other = with.other;
    if (with.kind == ConflictKind::kJoin && with.gap_after < kStopShort + kLeastHeadway * speed_) {
      if (with.own_entry > restraint_.stopping_distance(Restraint::kHard))
        return restraint_.stop_for(other, with.own_entry + kLeeway, kStopShort + kLeeway);
      if (with.gap_after < kStopShort && users_.speed[other] < speed_ + kPullingAway)
        restraint_.stop_for(other, way_until(other, kStopShort), kStopShort);
    }
    const float gap = with.gap_after + users_.minimum_gap[slot_] - kStopShort;
    restraint_.follow({other, gap < kAbreast ? max(gap, min(way_until(other, 0), kAbreast)) : gap});
  }

  const World& world_;
  const RoadUsers& users_;
  Restraint& restraint_;
  const int slot_;
  const float speed_;
  const Path path_;
};

}  // namespace

void avoid_bodies(World& world, int slot, const Meetings& meetings, Restraint& restraint) {
  const std::vector<int> people = people_ahead(world, slot);
  if (people.empty() && meetings.all.empty()) return;
  steer_round(world, slot, people, meetings);
  Avoider avoider(world, slot, restraint);
  for (int person : people) avoider.avoid_person(person);
  const bool is_in_junction = !meetings.zones.empty() && meetings.zones.front().entry < -kLeeway;
  for (const Meeting& with : meetings.all) avoider.avoid(with, is_in_junction);
}

void let_people_cross(const World& world, int slot, Restraint& restraint) {
  std::vector<int> people = people_ahead(world, slot);
  std::erase_if(people, [&](int person) {
    return world.users.speed[person] < kMoving || !is_at_crosswalk(world, person);
  });
  if (people.empty()) return;
  Avoider avoider(world, slot, restraint);
  for (int person : people) avoider.keep_off_stripes(person);
}

}  // namespace lanewise
