// How the path that a vehicle is about to steer lies to those who stand near it.
//
// The gaps along the route cannot tell whether it gets round a parked car, out of a queue or past
// the nose of a car in a junction.
#include "map/guide.hpp"
#include "motion/smooth_steering.hpp"
#include "observers/observer.hpp"
#include "observers/users_near.hpp"

namespace lanewise {

namespace {

constexpr Scale kFreeScale{3, 12}, kClearanceScale{0.5f, 2};  // m

// The vehicle's body, as it would go on under its last command and at its present speed.
class PathAhead {
 public:
  explicit PathAhead(const RouteView& view)
      : view_(view),
        map_(*view.world.map),
        users_(view.world.users),
        axle_(users_.position(view.slot)),
        body_(users_.box(view.slot)),
        target_(view.command.offset +
                map_.shifted(users_.place(view.slot), view.command.lane_shift).offset) {}

  const Box& body() const { return body_; }
  float driven() const { return driven_; }

  // Returns the metres of this stride. They are few in a turn, or the nose would jump a corner.
  float advance() {
    constexpr float kLongest = 1, kMostTurn = 0.04f;  // m, rad
    const float limit = users_.curvature_limit[view_.slot];
    const float steered = clamp(curvature(), -limit, limit);
    const float stride = kMostTurn / max(std::abs(steered), kMostTurn / kLongest);
    const Vector half_turn = direction_of(steered * stride / 2);
    const auto turned = [&](Vector way) { return half_turn.x * way + half_turn.y * left_of(way); };
    axle_ = axle_ + stride * turned(body_.direction);
    body_.direction = turned(turned(body_.direction));
    body_.center = axle_ + (body_.half_length - users_.tail[view_.slot]) * body_.direction;
    driven_ += stride;
    return stride;
  }

 private:
  float curvature() const {
    const Route& route = view_.route();
    const Place place = route.place(driven_);
    const Station& station = map_.station(place);
    if ((station.flags & kTight) && view_.command.lane_shift == 0) {
      const Place guide = route.place(driven_ + kGuideDistance);
      return guided_curvature(map_, axle_, body_.direction, guide, target_);
    }
    const Pose line = map_.pose(place, target_);
    return track_lane(cross(line.tangent, axle_ - line.point), cross(line.tangent, body_.direction),
                      station.curvature, users_.speed[view_.slot], kSmoothSteering);
  }

  const RouteView& view_;
  const Map& map_;
  const RoadUsers& users_;
  Vector axle_;
  Box body_;
  float target_;      // m left of the centre line
  float driven_ = 0;  // m
};

LANEWISE_VECTORISED void write_path(const RouteView& view, FeatureWriter& out) {
  constexpr float kStanding = 2, kAside = 7;  // m/s, m
  const RoadUsers& users = view.world.users;
  const Box own = users.box(view.slot);
  const float half_range = (kFreeScale.range + kClearanceScale.range) / 2;
  const Box area{own.center + half_range * own.direction, own.direction,
                 own.half_length + half_range, kAside};
  const auto stands_near = [&](int slot) {
    return (users.speed[slot] < kStanding) & may_reach_into(area, users, slot);
  };
  BoundedList<Box, 32> standing;
  for_each_user_if(users, view.slot, stands_near, [&](int slot) {
    const Box body = users.box(slot);
    const bool is_behind = dot(body.center - own.center, own.direction) < -own.half_length;
    if (!is_behind && view.world.on_one_level(view.slot, slot)) standing.push_back(body);
  });

  float free = kInfinity, clearance = kInfinity, free_so_far = 0;
  PathAhead path(view);
  while (standing.size() > 0 && path.driven() <= kFreeScale.range) {
    const Box& body = path.body();
    const Box reach{body.center, body.direction, body.half_length + kClearanceScale.range,
                    body.half_width + kClearanceScale.range};
    float room = kInfinity;
    for (const Box& other : standing) {
      if (overlap(reach, other)) room = min(room, distance_between(body, other));
    }
    clearance = min(clearance, room);
    if (room == 0) {
      free = free_so_far;
      break;
    }
    free_so_far = path.driven();
    free_so_far += min(room, path.advance());
  }
  out.ranged(free, kFreeScale);
  out.ranged(clearance, kClearanceScale);
}

const Registered<BlockFactory> kPathBlock("path", [](const Options&) -> Block {
  return Block{write_path}.name("path", {"free", "clearance"});
});

}  // namespace

}  // namespace lanewise
