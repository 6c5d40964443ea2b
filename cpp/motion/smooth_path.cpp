#include "motion/smooth_path.hpp"

#include "math/chain_fit.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr float kStride = 1;  // m between points
constexpr int kSpare = 10;    // points past the end, which keep that from bending the rest

// The metres over which a kink is spread: as a rule, and where the lane leaves no room.
constexpr float kSmoothing = 3.8f, kLeastSmoothing = 1.3f;
constexpr float kSmoothingTime = 0.45f;  // s; the same at speed

// The metres by which the axle or the nose may miss the centre line.
constexpr float kLeastPlay = 0.15f, kNarrowPlay = 0.55f, kPlayInJog = 0.8f;
constexpr float kSideMargin = 0.25f;  // m from the lane's border or the kerb

// A point of the centre line, seen from the axle.
struct Anchor {
  Vector point, tangent;
  float play[2];  // m to the right and left
  bool is_in_narrow_bend;
};

// How firmly the axle and the nose are drawn to their anchors.
struct Pull {
  float axle = 1, nose = 1;
};

// Whether the road has the same direction before and after an anchor, whatever it does there.
bool goes_straight_on(const std::vector<Anchor>& anchors, int at, Vector own_direction) {
  constexpr int kNear = 5, kFar = 10;  // points
  constexpr float kStraight = 0.92f;   // cosine
  if (at + kFar >= std::ssize(anchors)) return false;
  const auto chord = [&](int from, int to) {
    return unit(anchors[to].point - anchors[from].point);
  };
  return dot(at < kFar ? own_direction : chord(at - kFar, at - kNear),
             chord(at + kNear, at + kFar)) > kStraight;
}

// `beside` is the room in metres that the vehicle needs to either side of its middle.
void keep_off_kerbs(const Map& map, Vector origin, float beside, Anchor& anchor) {
  const Vector point = origin + anchor.point;
  const float reach = beside + anchor.play[0];
  map.edges().near(around(point, {reach, reach}), [&](Segment kerb) {
    const Vector corner = in_frame(anchor.tangent, kerb.from - point);
    for (int side : {kRight, kLeft}) {
      const auto sign = static_cast<float>(side);
      float room = ray_hit(point, sign * left_of(anchor.tangent), kerb);
      // A pointed corner may lie between the rays of two anchors.
      if (std::abs(corner.x) < kStride && corner.y * sign > 0) room = min(room, corner.y * sign);
      float& play = anchor.play[side == kLeft];
      play = min(play, max(room - beside, kLeastPlay));
    }
  });
}

// The end of a lane change is not drawn to the centre line at once.
void ease_in_from_next_lane(const Station& first, std::vector<Anchor>& anchors) {
  constexpr int kEasing = 14;  // points
  const float offset = cross(anchors.front().point, anchors.front().tangent);
  if (!(first.flags & open_towards(offset > 0 ? kLeft : kRight))) return;
  const float excess = offset - clamp(offset, -kPlayInJog / 2, kPlayInJog / 2);
  for (int k = 0; k < min(kEasing, static_cast<int>(anchors.size())); ++k) {
    const float share = 1 - static_cast<float>(k) / kEasing;
    anchors[k].point = anchors[k].point + share * excess * left_of(anchors[k].tangent);
  }
}

std::vector<Anchor> anchors_along(const World& world, int slot, Map::Pose start,
                                  std::span<const Place> way, int count) {
  const Map& map = *world.map;
  const Vector axle = start.point;
  const float beside = world.users.half_width[slot] + kSideMargin;
  std::vector<Anchor> anchors(count);
  Place place;
  for (int k = 0; k < count; ++k) {
    place = k < std::ssize(way) ? way[k] : place_along(world, slot, place, kStride);
    const Map::Pose pose = map.pose(place, map.lane(place.lane).guide_offset);
    const Station& station = map.station(place);
    const float play = clamp(station.half_width - beside, kLeastPlay, kPlayInJog);
    anchors[k] = {pose.point - axle,
                  pose.tangent,
                  {play, play},
                  (station.flags & kTight) && play < kNarrowPlay};
  }
  for (int k = 0; k < count; ++k) {
    // Where the lane cannot hold both the axle and the nose, the side without a kerb has to give.
    const bool is_narrow = anchors[k].is_in_narrow_bend;
    if (!is_narrow && !goes_straight_on(anchors, k, start.tangent)) continue;
    std::ranges::fill(anchors[k].play, kPlayInJog);
    keep_off_kerbs(map, axle, is_narrow ? beside + kLeastPlay : beside, anchors[k]);
  }
  ease_in_from_next_lane(map.station(way.front()), anchors);
  return anchors;
}

// What a pull is multiplied by, for a part of the vehicle that passes at `point`.
float strain(const Anchor& anchor, Vector point, Vector direction) {
  const float miss = cross(direction, point - anchor.point);
  return square(miss / anchor.play[miss > 0]);
}

// The point between `points[k]` and `points[k + 2]`, which belongs to anchor `k`.
PathPoint path_point(const std::vector<Vector>& points, int k, float distance) {
  const Vector before = points[k + 1] - points[k], after = points[k + 2] - points[k + 1];
  return {points[k + 1], unit(before + after), distance,
          2 * cross(unit(before), unit(after)) / max(norm(before + after), kStride)};
}

// Smoothing cuts corners, and in a hairpin there is none to cut. The map has made room for those
// who steer by the guide point.
bool needs_guide(const World& world, int slot, const Path& path) {
  constexpr float kChecked = 12, kPlay = 0.15f;          // m ahead, and m from the kerbs
  constexpr float kHairpin = 0.15f, kMostOfLock = 0.9f;  // 1/m, and a share
  const Body body = world.users.body(slot);
  return std::ranges::any_of(path, [&](const PathPoint& each) {
    const float bend = std::abs(each.curvature);
    return each.distance <= kChecked && bend > kHairpin &&
           (bend > kMostOfLock * world.users.curvature_limit[slot] ||
            world.map->edges().touch(body.box(each.point, each.direction, kPlay)));
  });
}

}  // namespace

bool takes_smooth_path(const World& world, int slot) {
  constexpr float kFastest = 20;    // m/s
  constexpr float kSettled = 0.6f;  // m from the centre line
  const RoadUsers& users = world.users;
  const bool ends_lane_change =
      std::abs(users.offset[slot]) > kSettled && !(users.station_flags[slot] & kTight);
  return world.map->has_tight_bends() && !users.is_heavy(slot) && users.speed[slot] < kFastest &&
         users.lane_shift[slot] == 0 && users.commanded_offset[slot] == 0 && !ends_lane_change;
}

Path smooth_path(const World& world, int slot, float length) {
  const RoadUsers& users = world.users;
  const Place first = place_along(world, slot, users.place(slot), kStride / 2);
  return smooth_path_along(world, slot, {users.position(slot), users.direction(slot)}, {&first, 1},
                           length);
}

Path smooth_path_along(const World& world, int slot, Map::Pose start, std::span<const Place> way,
                       float length) {
  constexpr int kRounds = 5;
  constexpr double kRigid = 1e9;
  const RoadUsers& users = world.users;
  const int wanted = static_cast<int>(length / kStride) + 1, count = wanted + kSpare;
  const int to_nose = static_cast<int>(users.nose[slot] / kStride + 0.5f);
  const float nose = static_cast<float>(to_nose) * kStride;
  const float smoothing = max(kSmoothing, kSmoothingTime * users.speed[slot]);
  const float stiffness = 2 * square(square(smoothing / kStride));
  const float firmest = square(square(smoothing / kLeastSmoothing));
  const std::vector<Anchor> anchors = anchors_along(world, slot, start, way, count + to_nose);

  // Each round draws the path nearer to the anchors from which it has strayed too far.
  std::vector<Pull> pulls(count);
  const auto tighten = [&](const std::vector<Vector>& points) {
    bool has_changed = false;
    for (int k = 0; k < count; ++k) {
      const Vector axle = points[k + 1], direction = unit(points[k + 2] - points[k]);
      const Pull before = pulls[k];
      const float at_axle = strain(anchors[k], axle, direction);
      const float at_nose = strain(anchors[k + to_nose], axle + nose * direction, direction);
      pulls[k] = {clamp(before.axle * at_axle, 1.0f, firmest),
                  clamp(before.nose * at_nose, 1.0f, firmest)};
      has_changed |= pulls[k].axle != before.axle || pulls[k].nose != before.nose;
    }
    return has_changed;
  };
  std::vector<Vector> points;
  for (int round = 0; round < kRounds; ++round) {
    if (round > 0 && !tighten(points)) break;
    ChainFit fit(count + 2);
    fit.wish(0, {1, 0, 0}, -kStride / 2 * start.tangent, kRigid);
    fit.wish(0, {0, 1, 0}, kStride / 2 * start.tangent, kRigid);
    for (int k = 0; k < count; ++k) {
      const Pull& pull = pulls[k];
      fit.wish(k, {1, -2, 1}, {}, stiffness);
      fit.wish(k, {0, 1, 0}, anchors[k].point, pull.axle);
      fit.wish(k, {-to_nose / 2.0, 1, to_nose / 2.0}, anchors[k + to_nose].point, pull.nose);
    }
    points = std::move(fit).solve();
  }

  Path path;
  path.reserve(wanted);
  float distance = -kStride / 2;
  for (int k = 0; k < wanted; ++k) {
    path.push_back(path_point(points, k, distance += norm(points[k + 1] - points[k])));
    path.back().point = path.back().point + start.point;
  }
  return path;
}

float smooth_path_curvature(const World& world, int slot, float guided) {
  constexpr float kForesight = 12, kForesightTime = 1;  // m, and s more
  const float speed = max(world.users.speed[slot], 0.1f);
  const Path path = smooth_path(world, slot, kForesight + kForesightTime * speed);
  return needs_guide(world, slot, path) ? guided : path.front().curvature;
}

float steered_curvature(const RoadUsers& users, int slot) {
  return users.curvature[slot] == 0 ? users.lane_curvature[slot] : users.curvature[slot];
}

float turn_wheel(const World& world, int slot, float wanted, float yaw_acceleration) {
  const RoadUsers& users = world.users;
  const float speed = max(users.speed[slot], 0.1f), before = steered_curvature(users, slot);
  // A change of speed changes the yaw rate too.
  const auto duration = static_cast<float>(world.substep);
  const float kept = before * (1 - clamp(users.acceleration[slot] * duration / speed, -0.2f, 0.2f));
  const float most = yaw_acceleration * duration / speed;
  return clamp(wanted, kept - most, kept + most);
}

float smoothed_curvature(const World& world, int slot, float tracked) {
  constexpr float kYawAcceleration = 1.55f;            // rad/s^2
  constexpr float kWhenChanging = 0.9f, kRolling = 4;  // rad/s^2, m/s
  const RoadUsers& users = world.users;
  const bool is_smooth = takes_smooth_path(world, slot);
  const float wanted = is_smooth ? smooth_path_curvature(world, slot, tracked) : tracked;
  // One who has only just taken over has no position of the wheel to go on from.
  if (is_smooth && users.curvature[slot] == 0) return wanted;
  const bool changes_at_ease = users.lane_shift[slot] != 0 &&
                               !(users.station_flags[slot] & kTight) &&
                               users.speed[slot] > kRolling;
  return turn_wheel(world, slot, wanted, changes_at_ease ? kWhenChanging : kYawAcceleration);
}

}  // namespace lanewise
