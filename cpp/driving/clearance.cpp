#include "driving/clearance.hpp"

#include "map/guide.hpp"
#include "motion/lane_tracker.hpp"
#include "world/corridor.hpp"

namespace lanewise {

float way_to(const World& world, int slot, const Box& box, float offset, float margin) {
  constexpr float kStride = 0.5f, kFarthest = 60, kBeside = 0.1f;  // m
  const Map& map = *world.map;
  const RoadUsers& users = world.users;
  const Body body = users.body(slot);
  Vector axle = users.position(slot), direction = users.direction(slot);
  const float way = min(1.5f * norm(box.center - axle) + box.half_length, kFarthest);
  const bool is_beside = overlap(body.box(axle, direction, kBeside), box);
  LanePosition at{users.place(slot), users.offset[slot], map.station(users.place(slot)).tangent};
  for (float ahead = 0; ahead < way; ahead += kStride) {
    // It steers as it will in `track`.
    const Station& here = map.station(at.place);
    const float wanted =
        here.flags & kTight
            ? guided_curvature(map, axle, direction,
                               place_along(world, slot, at.place, kGuideDistance), offset)
            : track_lane(at.offset - offset, cross(at.tangent, direction), here.curvature,
                         users.speed[slot], kGentleSteering);
    const float limit = users.curvature_limit[slot];
    const Vector turned = direction + kStride * clamp(wanted, -limit, limit) * left_of(direction);
    axle = axle + kStride / 2 * (direction + turned);
    direction = (1 / norm(turned)) * turned;
    at = map.project_from(place_along(world, slot, at.place, kStride), axle);

    Box own = body.box(axle, direction, margin);
    // What is close beside the vehicle already is left behind, unless the front runs into it.
    if (is_beside) {
      own.center = own.center + (own.half_length - 1) * direction;
      own.half_length = 1;
    }
    if (overlap(own, box)) return ahead;
  }
  return kInfinity;
}

}  // namespace lanewise
