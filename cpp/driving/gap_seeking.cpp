#include "driving/gap_seeking.hpp"

#include <array>
#include <optional>

#include "driving/change_distances.hpp"
#include "driving/lane_needs.hpp"
#include "driving/perception.hpp"
#include "driving/right_of_way.hpp"

namespace lanewise {

namespace {

// The next lane change that a driver has to make. Distances are metres ahead of it.
struct NeededChange {
  Place abreast;  // on the way to the new lane
  float opens;
  float room;  // to where it would have to stop and wait
  int later_changes;

  // From 0, while there is time to wait for a better gap, to 1 at the last chance.
  float boldness(float driven, float speed) const {
    constexpr float kTimeForEach = 3.5f, kLastChance = 2.5f, kRising = 3.5f;  // s
    const float left = (room - driven) / max(speed, kWalkingPace) -
                       kTimeForEach * static_cast<float>(later_changes);
    // One who has stopped has nothing more to lose by waiting.
    return clamp(1 - (left - kLastChance) / kRising, 0.0f, 1.0f) * min(speed / kWalkingPace, 1.0f);
  }
};

std::optional<NeededChange> next_needed_change(const World& world, int slot) {
  constexpr float kForesightTime = 7, kStride = 5;  // s, m
  const Map& map = *world.map;
  const RoadUsers& users = world.users;
  const Goal* goal = world.goal_of(slot);
  Place place = users.place(slot);
  for (float ahead = 0; ahead <= kForesightTime * users.speed[slot]; ahead += kStride) {
    const int changes = goal ? goal->lane_changes(place.lane) : 0;
    const bool is_due = changes != 0 && are_changes_due(world, slot, place);
    if (!is_due && goal && goal->has_section_on(place.lane)) break;
    int side = map.room(place) < warning_distance(world, slot) ? side_that_goes_on(map, place) : 0;
    if (is_due) side = changes > 0 ? kLeft : kRight;
    if (const Place target = side == 0 ? Place{} : map.shifted(place, side).place) {
      const float room = min(map.room(place), is_due ? goal->last_chance(place) : kInfinity);
      return NeededChange{place_along(world, slot, target, -ahead), ahead,
                          ahead + room - users.nose[slot] - kPullOutRoom,
                          is_due ? std::abs(changes) - 1 : 0};
    }
    place = place_along(world, slot, place, kStride);
  }
  return {};
}

// Another vehicle, in metres ahead of where the driver's rear axle is now.
struct Mover {
  float rear, front;
  float speed = 0, acceleration = 0;

  // It keeps its acceleration for `changing` seconds, and then its speed.
  Mover after(float seconds, float changing = 1) const {
    const auto [reached, way] = travel(speed, acceleration, min(seconds, changing), kTopSpeed);
    const float moved = way + reached * max(seconds - changing, 0.0f);
    return {rear + moved, front + moved, reached};
  }
};

// It tries each gap nearby at several times and speeds of arrival. The way there is the one whose
// acceleration changes evenly. That stays the best as it is driven, so nothing is remembered.
class GapSearch {
 public:
  GapSearch(const World& world, int slot, const NeededChange& change)
      : world_(world),
        users_(world.users),
        slot_(slot),
        change_(change),
        speed_(users_.speed[slot]),
        top_speed_(max(users_.speed_limit[slot], speed_)),
        own_leader_{users_.nose[slot] + users_.gap[slot], kInfinity, users_.leader_speed[slot],
                    min(-users_.leader_braking[slot], 0.0f)} {
    list_traffic();
  }

  GapApproach best_approach() const {
    constexpr std::array kTimes{0.7f, 1.2f, 1.8f, 2.5f, 3.3f, 4.2f, 5.2f, 6.4f, 7.8f, 9.5f};  // s
    constexpr std::array kSurpluses{-3.0f, -1.0f, 0.5f, 2.0f, 4.0f};  // m/s over the lane's speed
    constexpr float kAmple = 10;                                      // m
    const Window now = window(kEachWay, 0, speed_, change_.boldness(0, speed_));
    if (now.from <= 0 && now.to >= 0 && (change_.opens == 0 || now.from == -kInfinity))
      return {kInfinity, now.from > -kAmple};
    Trial best;
    for (int leader = 1; leader < 2 * kEachWay; ++leader) {
      const Mover &ahead = row_[leader], &behind = row_[leader - 1];
      if (ahead.rear == -kInfinity || behind.rear == kInfinity) continue;
      for (float time : kTimes) {
        const float pace = (ahead.rear < kInfinity ? ahead : behind).after(time).speed;
        for (float surplus : kSurpluses) {
          const Trial trial = try_gap(leader, time, clamp(pace + surplus, 0.0f, top_speed_));
          if (trial.cost < best.cost) best = trial;
        }
      }
    }
    if (best.cost == kInfinity) return {};
    return {max(best.acceleration, -kDroppingBack), true};
  }

 private:
  static constexpr int kEachWay = 4;            // vehicles
  static constexpr float kDroppingBack = 2.2f;  // m/s^2

  struct Window {
    float from, to;  // m that the driver has driven
  };

  struct Trial {
    float cost = kInfinity;
    float acceleration = 0;  // m/s^2 with which it begins
  };

  void list_traffic() {
    constexpr Mover kNobodyAhead{kInfinity, kInfinity}, kNobodyBehind{-kInfinity, -kInfinity};
    const auto mover = [&](int other, float axle) {
      return Mover{axle - users_.tail[other], axle + users_.nose[other], users_.lane_speed[other],
                   users_.acceleration[other]};
    };
    const Corridor corridor(world_, slot_, change_.abreast, kAnyClaim);
    for (int k = 0; k < kEachWay; ++k) {
      const auto [other, gap, rank] = corridor.leader(k);
      row_[kEachWay + k] = other == kNone
                               ? kNobodyAhead
                               : mover(other, users_.nose[slot_] + gap + users_.tail[other]);
      row_[k] = kNobodyBehind;
    }
    float back = 0;  // m behind `abreast` from where the search goes on
    for (int k = kEachWay - 1; k >= 0 && back < kSightRange; --k, back += 1) {
      const Place from = place_along(world_, slot_, change_.abreast, -back);
      const Neighbour behind = Corridor(world_, slot_, from, kAnyClaim).follower();
      if (!behind) break;
      back += users_.tail[slot_] + behind.gap + users_.nose[behind.slot];
      row_[k] = mover(behind.slot, -back);
    }
  }

  // Where the driver could begin to change in behind `row_[leader]`, at some time and speed.
  Window window(int leader, float time, float speed, float boldness) const {
    const Mover ahead = row_[leader].after(time), behind = row_[leader - 1].after(time);
    const auto least = ChangeDistances::for_needed_change(world_.has_classic_rules,
                                                          users_.safe_braking[slot_], boldness);
    return {behind.front + least.behind(speed, behind.speed) + users_.tail[slot_],
            ahead.rear - least.ahead(speed, ahead.speed) - users_.nose[slot_]};
  }

  // What cannot quite be done only costs more, so that there is always a way to aim for.
  Trial try_gap(int leader, float time, float speed) const {
    constexpr float kPlay = 1.5f;         // m inside the window
    constexpr float kLastBraking = 3.6f;  // m/s^2 with which it could still stop and wait
    const float even_way = (speed_ + speed) / 2 * time;
    const float boldness = change_.boldness(even_way, speed);
    const auto [from, to] = window(leader, time, speed, boldness);
    const float play = clamp((to - from) / 2, 0.0f, kPlay);
    const float way = min(max(max(even_way, from + play), change_.opens), to - play);
    if (way < change_.opens || square(speed) > 2 * kLastBraking * (change_.room - way)) return {};

    const float mean = (speed - speed_) / time, lean = 6 * (way - even_way) / square(time);
    const float first = mean + lean, last = mean - lean;  // m/s^2
    const float middle_speed = speed_ + (first + mean) * time / 4;
    const float middle_way = time * (speed_ / 2 + (2 * first + mean) * time / 24);
    const float too_hard = max(max(first, last) - users_.max_acceleration[slot_], 0.0f) +
                           max(-min(first, last) - kDroppingBack, 0.0f) +
                           max(middle_speed - top_speed_, 0.0f) + max(-middle_speed, 0.0f);
    const float too_close =
        max(from - to, 0.0f) +
        max(intrusion(time / 2, middle_way, middle_speed), intrusion(time, way, speed));
    // Each vehicle that it lets past is time lost, unless the road is needed for further changes.
    const float delay = change_.later_changes > 0 ? way / top_speed_ : -static_cast<float>(leader);
    const float effort = (square(mean) + square(lean) / 3) * time;
    const float jolt = std::abs(first - users_.acceleration[slot_]);
    return {delay + boldness + too_close + 2 * too_hard + 0.3f * (time + jolt) + 0.05f * effort,
            first};
  }

  // The metres by which the driver would be too close to the leader in its own lane.
  float intrusion(float time, float way, float speed) const {
    constexpr float kBrakingTime = 4;  // s; the leader may well be stopping for the same lane's end
    const Mover leader = own_leader_.after(time, kBrakingTime);
    const float to_pull_out =
        kPullOutRoom + square(max(speed - leader.speed, 0.0f)) / (2 * kDroppingBack);
    const float least = max(users_.minimum_gap[slot_] + kClosedUpHeadway * speed, to_pull_out);
    return max(way + users_.nose[slot_] + least - leader.rear, 0.0f);
  }

  const World& world_;
  const RoadUsers& users_;
  const int slot_;
  const NeededChange change_;
  const float speed_, top_speed_;
  const Mover own_leader_;
  std::array<Mover, 2 * kEachWay> row_;  // of the new lane from the back; `kEachWay` is just ahead
};

}  // namespace

bool suits_careful_driver(const World& world, int slot, const Opening& there, bool is_needed) {
  const float safe_braking = world.users.safe_braking[slot];
  auto least = ChangeDistances::for_overtaking(world.has_classic_rules, safe_braking);
  if (is_needed) {
    const auto change = next_needed_change(world, slot);
    const float waited = world.users.wait[slot].until(world.time);
    const float boldness = max(change ? change->boldness(0, there.speed) : 0,
                               clamp(waited / kPatience - 1, 0.0f, 1.0f));
    least = ChangeDistances::for_needed_change(world.has_classic_rules, safe_braking, boldness);
  }
  return there.ahead.gap > least.ahead(there.speed, there.ahead.speed) &&
         there.gap_behind > least.behind(there.speed, there.follower_speed);
}

GapApproach approach_gap(const World& world, int slot) {
  if (world.users.lane_shift[slot] != 0) return {kInfinity, true};
  const auto change = next_needed_change(world, slot);
  return change ? GapSearch(world, slot, *change).best_approach() : GapApproach{};
}

}  // namespace lanewise
