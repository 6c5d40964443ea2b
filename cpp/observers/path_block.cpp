// How the path that a vehicle is about to steer lies to those who stand near it, and to the kerbs.
//
// The gaps along the route cannot tell whether it gets round a parked car, out of a queue, past
// the nose of a car in a junction, or into the next lane before an island begins.
#include "map/guide.hpp"
#include "map/rim.hpp"
#include "motion/smooth_path.hpp"
#include "motion/smooth_steering.hpp"
#include "observers/observer.hpp"
#include "observers/users_near.hpp"
#include "world/corridor.hpp"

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
        steered_(steered_curvature(users_, view.slot)),
        next_lane_(view.command.lane_shift == 0
                       ? Place{}
                       : map_.shifted(users_.place(view.slot), view.command.lane_shift).place) {}

  const Box& body() const { return body_; }
  float driven() const { return driven_; }

  bool touches_kerb() const {
    constexpr float kPlay = 0.1f;  // m by which the real path may differ
    const Body own = users_.body(view_.slot);
    return map_.edges().touch(own.box(axle_, body_.direction, kPlay)) &&
           !is_at_rim(map_, place_at(driven_), own);
  }

  // Returns the metres of this stride. They are few in a turn, or the nose would jump a corner.
  float advance() {
    constexpr float kLongest = 1, kMostTurn = 0.04f;  // m, rad
    const float limit = users_.curvature_limit[view_.slot];
    const float wanted = clamp(curvature(), -limit, limit);
    const float stride = kMostTurn / max(std::abs(wanted), kMostTurn / kLongest);
    const float most =
        kSmoothYawAcceleration * stride / square(max(users_.speed[view_.slot], 0.1f));
    steered_ = clamp(wanted, steered_ - most, steered_ + most);
    const Vector half_turn = direction_of(steered_ * stride / 2);
    const auto turned = [&](Vector way) { return half_turn.x * way + half_turn.y * left_of(way); };
    axle_ = axle_ + stride * turned(body_.direction);
    body_.direction = turned(turned(body_.direction));
    body_.center = axle_ + (body_.half_length - users_.tail[view_.slot]) * body_.direction;
    driven_ += stride;
    return stride;
  }

 private:
  // On the lane that it keeps or changes to, which may part from its own.
  Place place_at(float distance) const {
    return next_lane_ ? place_along(view_.world, view_.slot, next_lane_, distance)
                      : view_.route().place(distance);
  }

  float curvature() const {
    const Place place = place_at(driven_);
    const Station& station = map_.station(place);
    if ((station.flags & kTight) && !next_lane_) {
      const Place guide = place_at(driven_ + kGuideDistance);
      return guided_curvature(map_, axle_, body_.direction, guide, view_.command.offset);
    }
    const Pose line = map_.pose(place, view_.command.offset);
    return station.curvature + smooth_correction(cross(line.tangent, axle_ - line.point),
                                                 cross(line.tangent, body_.direction),
                                                 users_.speed[view_.slot]);
  }

  const RouteView& view_;
  const Map& map_;
  const RoadUsers& users_;
  Vector axle_;
  Box body_;
  float steered_;     // 1/m
  Place next_lane_;   // beside the axle, during a lane change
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
  // On the centre line, the steering keeps off the kerbs by itself.
  const bool leaves_centre = view.command.lane_shift != 0 || view.command.offset != 0;
  while ((standing.size() > 0 || leaves_centre) && path.driven() <= kFreeScale.range) {
    const Box& body = path.body();
    const Box reach{body.center, body.direction, body.half_length + kClearanceScale.range,
                    body.half_width + kClearanceScale.range};
    float room = leaves_centre && path.touches_kerb() ? 0 : kInfinity;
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
