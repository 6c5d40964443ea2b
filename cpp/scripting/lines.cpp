#include "scripting/lines.hpp"

namespace lanewise::script {

namespace {

constexpr int kMostLanes = 64;  // that one search or one move passes

Place place_of(const Line& line) { return {line.lane, static_cast<float>(line.s)}; }

// The lane after a line's own, or before it if `way` is negative. It is kNone if there is none.
int linked_lane(const World& world, int actor, int index, double way) {
  const Lane& lane = world.map->lane(index);
  if (way < 0) return lane.predecessors.empty() ? kNone : lane.predecessors.front();
  const Goal* const route = world.script.actors[actor].route;
  const int routed = route && is_scripted(world, actor) ? route->successor(index) : kNone;
  return routed != kNone ? routed : world.successor(actor, index);
}

// The distance along a course at which it comes nearest to a point, with its ends drawn out.
float distance_along(const Course& course, Vector point) {
  float least = kInfinity, found = 0;
  for (std::size_t k = 1; k < course.frames.size(); ++k) {
    const Frame &from = course.frames[k - 1], &to = course.frames[k];
    const Vector start{from.motion.x, from.motion.y},
        span = Vector{to.motion.x, to.motion.y} - start;
    const float along = dot(unit(span), point - start), length = to.distance - from.distance;
    const float miss = norm(start + clamp(along, 0.0f, length) * unit(span) - point);
    if (length == 0 || miss >= least) continue;
    least = miss;
    found = from.distance + (k + 1 < course.frames.size() ? min(along, length) : along);
  }
  return found;
}

}  // namespace

bool is_there(const World& world, int actor) {
  return world.users.present(actor) && world.users.id[actor] == world.script.actors[actor].id;
}

bool is_scripted(const World& world, int actor) {
  return world.users.control[actor] == Control::kScripted;
}

float speed_of(const World& world, int actor) {
  return is_scripted(world, actor) ? world.script.actors[actor].speed : world.users.speed[actor];
}

float speed_of(const World& world, const Speed& speed) {
  return speed.value + (speed.actor == kNone ? 0 : speed.factor * speed_of(world, speed.actor));
}

float road_sign(const World& world, int lane) {
  return std::ranges::binary_search(script_of(world).reversed_lanes, lane) ? -1 : 1;
}

Line line_through(const World& world, Vector point, float heading) {
  constexpr float kAlong = 0.5f;  // cosine
  const Map& map = *world.map;
  const Vector direction = direction_of(heading);
  LanePosition found = map.locate(point, direction);
  // One who faces against the lane that it is in stays in that lane.
  if (const LanePosition nearest = map.locate(point, std::nullopt);
      !map.within_lane(found) && std::abs(dot(nearest.tangent, direction)) > kAlong) {
    found = nearest;
  }
  const float along = dot(found.tangent, direction);
  if (std::abs(along) < kAlong) return {.origin = {point, direction}};
  return {.lane = found.place.lane,
          .direction = along > 0 ? 1 : -1,
          .offset = found.offset,
          .s = found.place.s};
}

Line line_of(const World& world, int actor) {
  const RoadUsers& users = world.users;
  if (is_scripted(world, actor)) return world.script.actors[actor].line;
  return {.lane = users.lane[actor],
          .direction = users.cos_error[actor] < 0 ? -1 : 1,
          .offset = users.offset[actor],
          .s = users.s[actor]};
}

Pose placed(const Pose& origin, Motion<float> at) {
  const auto turned = [&](Vector v) {
    return v.x * origin.tangent + v.y * left_of(origin.tangent);
  };
  return {origin.point + turned({at.x, at.y}), turned(direction_of(at.heading))};
}

Pose pose_on(const World& world, const Line& line) {
  const auto s = static_cast<float>(line.s);
  if (line.course) return placed(line.origin, line.course->frame_at(&Frame::distance, s).motion);
  if (line.lane == kNone) return placed(line.origin, {s, 0, 0, 0});
  const auto [point, tangent] = world.map->pose(place_of(line), line.offset);
  return {point, static_cast<float>(line.direction) * tangent};
}

double advance(const World& world, int actor, Line& line, double distance) {
  const Map& map = *world.map;
  if (line.lane == kNone) {
    line.s += distance;
    return 0;
  }
  // Beside the centre line, the way round a bend is longer or shorter.
  const float stretch = max(1 - map.station(place_of(line)).curvature * line.offset, 0.2f);
  line.s += line.direction * distance / stretch;
  for (int hops = 0; hops < kMostLanes; ++hops) {
    const double past = line.s - clamp<double>(line.s, 0, map.lane(line.lane).length);
    const int next = past == 0 ? kNone : linked_lane(world, actor, line.lane, past);
    if (next == kNone) return past * line.direction * distance > 0 ? std::abs(past) : 0;
    line.lane = next;
    line.s = past > 0 ? past : map.lane(next).length + past;
  }
  return 0;
}

Abreast abreast_of(const World& world, int actor, Line from, Vector point) {
  if (from.lane == kNone) {
    const Vector local = in_frame(from.origin.tangent, point - from.origin.point);
    const float s = from.course ? distance_along(*from.course, local) : local.x;
    const auto ahead = static_cast<float>(s - std::exchange(from.s, s));
    const Pose there = pose_on(world, from);
    from.offset = cross(there.tangent, point - there.point);
    return {from, ahead};
  }
  // Lane by lane towards the point, for as long as it lies beyond their ends.
  const Map& map = *world.map;
  double passed = -from.s, way = 0;
  for (int hops = 0;; ++hops) {
    const LanePosition found = map.project_from(place_of(from), point);
    const float length = map.lane(from.lane).length;
    const double past = found.place.s - clamp(found.place.s, 0.0f, length);
    const bool goes_on = past != 0 && past * way >= 0 && hops < kMostLanes;
    const int next = goes_on ? linked_lane(world, actor, from.lane, past) : kNone;
    if (next == kNone) {
      from.s = found.place.s, from.offset = found.offset;
      return {from, static_cast<float>(from.direction * (passed + from.s))};
    }
    way = past;
    from.lane = next;
    from.s = way > 0 ? 0 : map.lane(next).length;
    passed += way > 0 ? length : -from.s;
  }
}

Line moved_to(const World& world, const Line& line, Place lane) {
  const auto [point, tangent] = pose_on(world, line);
  const LanePosition found = world.map->project_from(lane, point);
  return {.lane = lane.lane,
          .direction = dot(found.tangent, tangent) < 0 ? -1 : 1,
          .offset = found.offset,
          .s = found.place.s};
}

Line shifted(const World& world, Line line, int shift) {
  const Map& map = *world.map;
  const int step = shift > 0 ? 1 : -1;
  for (; shift != 0; shift -= step) {
    const int side = step * line.direction;
    AdjacentPlace next = map.beside(place_of(line), side);
    if (const AdjacentPlace oncoming = map.oncoming(place_of(line));
        !next.place && oncoming.offset * static_cast<float>(side) > 0) {
      next = oncoming;
    }
    if (!next.place) break;
    line = moved_to(world, line, next.place);
  }
  const float width = 2 * map.station(place_of(line)).half_width;
  line.offset = width * static_cast<float>(shift * line.direction);
  return line;
}

Pose resolve(const World& world, const Position& position) {
  const RoadUsers& users = world.users;
  const auto& [actor, axes, shift, lanes, heading, heading_axes] = position;
  if (actor == kNone) return {shift, direction_of(heading)};

  const Pose own{users.position(actor), users.direction(actor)};
  Pose found{own.point + shift, own.tangent};
  if (axes == Axes::kActor) found = placed(own, {shift.x, shift.y, 0, 0});
  if (axes == Axes::kRoad) {
    Line line = line_of(world, actor);
    if (line.lane == kNone) line = moved_to(world, line, users.place(actor));
    const int facing = line.direction * static_cast<int>(road_sign(world, line.lane));
    advance(world, actor, line, static_cast<float>(facing) * shift.x);
    if (lanes) line = shifted(world, line, facing * *lanes);
    line.offset += road_sign(world, line.lane) * shift.y;
    found = pose_on(world, line);
  }
  const Vector base = heading_axes == Axes::kMap     ? Vector{1, 0}
                      : heading_axes == Axes::kActor ? own.tangent
                                                     : found.tangent;
  return {found.point, direction_of(angle_of(base) + heading)};
}

}  // namespace lanewise::script
