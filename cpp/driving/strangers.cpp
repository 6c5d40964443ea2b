#include "driving/strangers.hpp"

#include "driving/clearance.hpp"
#include "driving/meetings.hpp"
#include "driving/negotiation.hpp"
#include "driving/stopping.hpp"

namespace lanewise {

namespace {

constexpr float kEasyBraking = 2.5f, kLateBraking = 3.5f, kHardBraking = 4.5f;  // m/s^2
constexpr float kMoving = 0.3f;                                                 // m/s
constexpr float kTouching = 0.05f, kStandingGap = 2;  // m between two bodies

// The seconds for `distance` metres, speeding up to `top`.
float time_for(float distance, float speed, float acceleration, float top) {
  if (distance <= 0) return 0;
  top = max(top, max(speed, 1.0f));
  const float speeding = min((square(top) - square(speed)) / (2 * acceleration), distance);
  const float reached = std::sqrt(square(speed) + 2 * acceleration * speeding);
  return (reached - speed) / acceleration + (distance - speeding) / top;
}

class DriverAmongStrangers {
 public:
  DriverAmongStrangers(World& world, int slot)
      : world_(world),
        users_(world.users),
        junctions_(world.junctions),
        slot_(slot),
        speed_(users_.speed[slot]),
        waited_(users_.wait[slot].until(world.time)),
        reach_(min(asking_distance(speed_) + kLineInside, junctions_.closed_at[slot])),
        meetings_(find_meetings(world, slot, reach_)) {}

  Constraint run(const Corridor& corridor, Neighbour leader) {
    follow({leader.slot, leader.gap});
    give_way();
    keep_clear(corridor);
    const std::vector<int> people = people_ahead();
    steer_round(people);
    for (int person : people) avoid_person(person);
    for (const Meeting& with : meetings_.all) avoid(with);
    return constraint_;
  }

 private:
  // Metres to stop with so much braking, which takes a moment to build up.
  float stopping_distance(float braking) const {
    const float lag = 0.15f * max(users_.acceleration[slot_] + 1.5f, 0.0f);
    return speed_ * lag + square(speed_) / (2 * braking);
  }

  // The seconds in which the driver can cover a distance, and in which another might.
  float own_time(float distance) const {
    const Place halfway = place_along(world_, slot_, users_.place(slot_), distance / 2);
    const float top = min(users_.free_speed(slot_), world_.map->station(halfway).curve_speed);
    const float most = users_.max_acceleration[slot_];
    const float lag = 0.25f * max(most - users_.acceleration[slot_], 0.0f) / (1 + speed_ / 3);
    return time_for(distance, speed_, most, top) + (speed_ < top - 1 ? lag : 0);
  }
  float its_time(int other, float distance) const {
    constexpr float kAcceleration = 1.5f;  // m/s^2
    return time_for(distance, users_.speed[other], kAcceleration, users_.speed_limit[other]);
  }

  // Metres until the driver would touch another, or the `ahead` metres in front of it.
  float way_until(int other, float ahead) const {
    Box box = users_.box(other);
    box.center = box.center + ahead / 2 * box.direction;
    box.half_length += ahead / 2;
    // The tighter it is, the slower it passes.
    const float margin = kTouching + 0.1f * clamp(speed_ - 2.5f, 0.0f, 3.5f);
    return way_to(world_, slot_, box, users_.commanded_offset[slot_], margin);
  }

  bool is_gone_first(const Meeting& with, float margin) const {
    const float its_speed = max(users_.speed[with.other], 0.1f), time = own_time(with.own_entry);
    if (with.kind == ConflictKind::kCrossing) return with.its_exit / its_speed + margin < time;
    return with.gap_after + its_speed * (time - margin) > max(with.own_entry, 0.0f);
  }

  bool leaves_gap(const Meeting& with) const {
    const float its_speed = users_.speed[with.other];
    if (its_speed < kMoving || is_gone_first(with, 0)) return true;
    const float margin = max(0.7f - waited_ / 30, -0.5f);  // s, and less after a long wait
    if (with.kind == ConflictKind::kCrossing)
      return own_time(with.own_exit) + margin < its_time(with.other, with.its_entry);
    // Once the driver has joined, the other has to be able to slow down to its speed.
    const float way = max(with.own_entry, 0.0f) + kDefaultCar.length, time = own_time(way);
    const float closing = its_speed - min(2 * way / time - speed_, users_.free_speed(slot_));
    return with.gap_before + way - its_speed * time >
           kStandingGap + margin * its_speed + square(max(closing, 0.0f)) / (2 * kLateBraking);
  }

  void give_way() {
    for (const ConflictZone& zone : meetings_.zones) {
      if (speed_ > kInching && stopping_distance(kLateBraking) > zone.waiting + kLeeway) continue;
      for (const Meeting& with : meetings_.all) {
        if (with.kind == ConflictKind::kFork || !with.gives_way || with.own_entry < zone.waiting ||
            with.own_entry > zone.exit || users_.lane[with.other] == users_.lane[slot_] ||
            leaves_gap(with)) {
          continue;
        }
        junctions_.waits_for[slot_] = with.other;
        junctions_.is_ready[slot_] = true;
        return hold_at(zone.waiting, junctions_.precedence[slot_] < Precedence::kUsual);
      }
    }
  }

  // It enters no junction in which a queue would leave it standing.
  void keep_clear(const Corridor& corridor) {
    constexpr float kLongestRestraint = 30;  // s
    constexpr int kMostCounted = 8;
    for (const ConflictZone& zone : meetings_.zones) {
      if (stopping_distance(kEasyBraking) > zone.entry || waited_ > kLongestRestraint) continue;
      for (int count = 1; count <= kMostCounted; ++count) {
        const Neighbour ahead = corridor.leader(count - 1);
        const float place = ahead.gap + kQueuePlace;
        if (!ahead || place > zone.exit + kQueuePlace * static_cast<float>(count)) break;
        if (users_.speed[ahead.slot] > kMoving || place < zone.entry ||
            users_.kind[ahead.slot] == Kind::kPedestrian) {
          continue;
        }
        // One who waits to turn will leave the junction when it can.
        if (zone.waiting < kInfinity && place < zone.waiting + kQueuePlace) break;
        junctions_.waits_for[slot_] = ahead.slot;
        junctions_.lacks_room[slot_] = true;
        return hold_at(zone.entry, true);
      }
    }
  }

  // It waits at its line if that is near, or if it has no business in the junction.
  void hold_at(float entry, bool prefers_line) {
    junctions_.held_at[slot_] = min(junctions_.held_at[slot_], entry);
    const float line = junctions_.line_at[slot_];
    if (entry > line && entry < line + (prefers_line ? kLineBefore : kWaitingPlace) &&
        stopping_distance(kEasyBraking) < line) {
      stop_before(line, kShortOfLine);
    }
    stop_before(entry + kLeeway, kStopShort + kLeeway);
  }

  // The stop is `margin` metres short of a place if that takes no hard braking, and else nearer.
  void stop_before(float distance, float margin) {
    const float stop = max(distance - margin, min(square(speed_) / (2 * kEasyBraking), distance));
    junctions_.stop_at[slot_] = min(junctions_.stop_at[slot_], stop);
  }

  // Those on the road. Closures deal with the ones who are about to step onto it.
  std::vector<int> people_ahead() const {
    constexpr float kNear = 3;  // m from a lane
    std::vector<int> people;
    for (int other = 0; other < users_.slots; ++other) {
      const Vector apart = users_.position(other) - users_.position(slot_);
      if (users_.kind[other] == Kind::kPedestrian && users_.present(other) &&
          norm(apart) < asking_distance(speed_) + users_.nose[slot_] &&
          dot(apart, users_.direction(slot_)) > 0 && world_.on_one_level(slot_, other) &&
          std::abs(users_.offset[other]) < users_.lane_half_width[other] + kNear) {
        people.push_back(other);
      }
    }
    return people;
  }

  // Off the crosswalks, people mostly turn before the kerb, wherever they are heading.
  void avoid_person(int person) {
    constexpr float kLeadTime = 4.5f, kLateTime = 2.5f, kMoment = 0.2f;  // s of their way
    const float speed = users_.speed[person];
    const Vector point = users_.position(person);
    const int crosswalk = world_.map->crosswalk_at(point, 1);
    const float ahead = speed * (crosswalk == kNone ? kMoment : kLateTime);
    stop_for(person, way_until(person, ahead), kStandingGap);
    if (crosswalk == kNone || speed < kMoving) return;
    // If it can, it waits off the stripes, on all of which people walk.
    Box stripes = world_.map->crosswalks()[crosswalk].area;
    const float way = kLeadTime * speed * dot(users_.direction(person), stripes.direction);
    const float along = dot(point - stripes.center, stripes.direction) + way / 2;
    stripes.center = stripes.center + along * stripes.direction;
    stripes.half_length = std::abs(way) / 2;
    const float room = way_to(world_, slot_, stripes, users_.commanded_offset[slot_], 0);
    const bool is_on_them = overlap(users_.box(slot_), stripes);
    if (!is_on_them && stopping_distance(kLateBraking) < room + kLeeway)
      stop_for(person, room, kShortOfLine);
  }

  // Those who wait in a junction or at a kerb may reach a little into its way.
  void steer_round(std::vector<int> standing) {
    constexpr float kStep = 0.25f;  // m
    // It swings wide only when it is stuck, and then goes on with that.
    const bool is_stuck = waited_ > kPatience || std::abs(users_.target_offset[slot_]) > 1;
    const float farthest = is_stuck ? 2.5f : 1;
    if (users_.lane_shift[slot_] != 0 || users_.commanded_offset[slot_] != 0) return;
    std::erase_if(standing, [&](int person) { return users_.speed[person] >= kMoving; });
    for (const Meeting& with : meetings_.all) {
      if (users_.speed[with.other] < kStandstill && with.its_entry <= 0 &&
          with.own_entry < reach_ && users_.lane[with.other] != users_.lane[slot_] &&
          !std::ranges::count(standing, with.other)) {
        standing.push_back(with.other);
      }
    }
    for (float margin : {0.6f, 0.4f, 0.25f, 0.12f, kTouching}) {
      for (float size = 0; size <= farthest; size += kStep) {
        for (float offset : {-size, size}) {
          const auto is_hit = [&](int other) {
            return way_to(world_, slot_, users_.box(other), offset, margin) < kInfinity;
          };
          if (std::ranges::any_of(standing, is_hit)) continue;
          users_.commanded_offset[slot_] = offset;
          return;
        }
      }
    }
  }

  // Metres that the other is expected to drive on, whatever the driver does.
  float sure_way(const Meeting& with) const {
    constexpr float kCrossingTime = 3;  // s
    const float speed = users_.speed[with.other];
    if (with.kind == ConflictKind::kFork) return 0;
    if (with.is_crossing) return kCrossingTime * speed;
    if (with.gives_way) return committed_distance(speed);
    return with.is_certain ? square(speed) / (2 * kHardBraking) : 0;
  }

  // Keeps clear of one who is in a conflict or about to be, whoever has the right of way.
  void avoid(const Meeting& with) {
    constexpr float kStraight = 6;  // m within which a vehicle's way is taken for straight
    const int other = with.other;
    const float its_speed = users_.speed[other], sure = sure_way(with);
    const bool is_fork = with.kind == ConflictKind::kFork;
    if (with.its_entry > sure) return;
    if (is_fork ? with.gap_after < with.gap_before : users_.lane[other] == users_.lane[slot_])
      return;
    if (its_speed < kStandstill) {
      // It stays out of the other's way too, or neither could go on.
      const float way = way_until(other, its_speed * (with.gives_way ? 1 : 0.3f));
      const bool stays_out = !is_fork && way < kInfinity;
      return stop_for(other, way,
                      max(kStandingGap, stays_out ? way - with.own_entry + kStopShort : 0));
    }
    if (!is_fork && !with.gives_way && sure < kStraight && way_until(other, sure) == kInfinity)
      return;
    const bool it_is_in = with.its_entry <= 0;
    const bool goes_after = (it_is_in && with.own_entry > 0) || with.gap_after > with.gap_before;
    if (with.kind != ConflictKind::kCrossing) {
      if (goes_after) fall_in_behind(with);
      return;
    }
    if (is_gone_first(with, 0.2f)) return;
    if (!it_is_in && own_time(with.own_exit) < its_time(other, with.its_entry)) return;
    const float way =
        max(with.own_entry + kLeeway, min(way_until(other, with.its_exit), with.own_exit));
    // In its path already, the driver had better get out of it.
    const bool is_too_late = square(speed_) > 2 * kMaxBraking * way;
    if (is_too_late && (!goes_after || way_until(other, 0) == kInfinity)) return;
    stop_for(other, way, way - with.own_entry + kStopShort);
  }

  void fall_in_behind(const Meeting& with) {
    constexpr float kAbreast = 3;  // m that it follows at, at least, while they cannot touch
    if (with.kind == ConflictKind::kJoin && with.gap_after < 1 + 0.5f * speed_ &&
        with.own_entry > stopping_distance(kHardBraking)) {
      return stop_for(with.other, with.own_entry + kLeeway, kStopShort + kLeeway);
    }
    const float gap = with.gap_after + users_.minimum_gap[slot_] - kStopShort;
    follow({with.other, gap < kAbreast ? max(gap, min(way_until(with.other, 0), kAbreast)) : gap});
  }

  void stop_for(int other, float distance, float margin) {
    if (distance < junctions_.stop_at[slot_]) junctions_.waits_for[slot_] = other;
    stop_before(distance, margin);
  }

  void follow(Constraint constraint) {
    const float speed = constraint.slot == kNone ? 0 : users_.lane_speed[constraint.slot];
    const float braking = idm_braking(users_.following(slot_), speed_, {constraint.gap, speed});
    if (braking <= most_braking_) return;
    most_braking_ = braking;
    constraint_ = constraint;
  }

  World& world_;
  RoadUsers& users_;
  JunctionState& junctions_;
  const int slot_;
  const float speed_, waited_, reach_;
  const Meetings meetings_;
  Constraint constraint_{kNone, kInfinity};
  float most_braking_ = 0;
};

}  // namespace

Constraint negotiate_with_strangers(World& world, int slot, const Corridor& corridor,
                                    Neighbour leader) {
  world.junctions.held_at[slot] = kInfinity;
  world.junctions.is_ready[slot] = world.junctions.lacks_room[slot] = false;
  return DriverAmongStrangers(world, slot).run(corridor, leader);
}

Neighbour past_people(const World& world, const Corridor& corridor, Neighbour leader) {
  constexpr int kMostSkipped = 12;
  if (!world.hides_routes || world.has_classic_rules) return leader;
  const auto is_person = [&] {
    return leader && world.users.kind[leader.slot] == Kind::kPedestrian;
  };
  for (int skipped = 1; skipped <= kMostSkipped && is_person(); ++skipped)
    leader = corridor.leader(skipped);
  return leader;
}

}  // namespace lanewise
