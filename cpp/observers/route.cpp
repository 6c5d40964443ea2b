#include "observers/route.hpp"

#include <algorithm>

namespace lanewise {

namespace {

LANEWISE_VECTORISED unsigned flag_chords(const Route::Chords& chords, const Box body,
                                         const Route::Reach reach) {
  std::int32_t is_near[Route::kChords];
  const float past_ends = body.half_length + body.half_width + 1;
  const float same_way = reach.same_way, other_way = reach.other_way, travel = reach.travel;
  const float x = body.center.x, y = body.center.y, cos = body.direction.x, sin = body.direction.y;
  const float half_length = body.half_length, half_width = body.half_width;
  for_each_slot(Route::kChords, [&](int k) {
    const float east = x - chords.x[k], north = y - chords.y[k];
    const float along = chords.cos[k] * east + chords.sin[k] * north;
    const float aside = std::abs(chords.cos[k] * north - chords.sin[k] * east);
    const float askew = std::abs(chords.cos[k] * sin - chords.sin[k] * cos);
    const float margin = chords.cos[k] * cos + chords.sin[k] * sin > 0 ? same_way : other_way;
    const float widest = margin + chords.slack[k] + half_width + askew * half_length +
                         min(askew * travel, Route::kMostDrift);
    is_near[k] = (aside < widest) & (along > -past_ends) & (along < chords.length[k] + past_ends);
  });
  static_assert(Route::kChords == 2 * kVectorWidth);
  return static_cast<unsigned>(nonzero_bits(is_near) | nonzero_bits(is_near + kVectorWidth)
                                                           << kVectorWidth);
}

}  // namespace

Route::Route(const World& world, int slot) : map_(*world.map) {
  constexpr float kOverrun = 10;  // m past the last lane, in which a body may still stand
  const Place own = world.users.place(slot);
  float end = -own.s;
  for (int lane = own.lane; lane != kNone && leg_count_ < legs_.size();) {
    legs_[leg_count_++] = {lane, end};
    end += map_.lane(lane).length;
    lane = end < kSightRange ? world.successor(slot, lane) : kNone;
  }
  length_ = min(max(min(end, map_.room(own)), 0.0f) + kOverrun, kSightRange);
  sample();
  find_junction(world.users, slot);
}

void Route::sample() {
  // The stations lie far apart in memory, so all are asked for before the first is read.
  std::array<Place, kChords + 1> places;
  std::size_t leg = 0;
  for (int k = 0; k <= kChords; ++k) {
    while (leg + 1 < leg_count_ && legs_[leg + 1].start <= kSampled[k]) ++leg;
    places[k] = {legs_[leg].lane, kSampled[k] - legs_[leg].start};
    stations_[k] = &map_.station(places[k]);
    prefetch(stations_[k], sizeof(Station));
  }
  std::array<Vector, kChords + 1> points;
  for (int k = 0; k <= kChords; ++k) {
    const Map::Pose pose = map_.pose(places[k]);
    points[k] = pose.point;
    tangents_[k] = pose.tangent;
  }

  Bounds bounds;  // in the frame of the first sample
  for (int k = 0; k < kChords; ++k) {
    const Vector span = points[k + 1] - points[k];
    const float length = max(norm(span), 1e-3f);
    const Vector direction = (1 / length) * span;
    const float bend = norm(direction - tangents_[k]) + norm(direction - tangents_[k + 1]);
    chords_.x[k] = points[k].x;
    chords_.y[k] = points[k].y;
    chords_.cos[k] = direction.x;
    chords_.sin[k] = direction.y;
    chords_.length[k] = length;
    const float slack = chords_.slack[k] = 0.25f * bend * (kSampled[k + 1] - kSampled[k]);
    if (kSampled[k] > length_) continue;
    const Vector end = in_frame(tangents_[0], points[k + 1] - points[0]);
    bounds.low = {min(bounds.low.x, end.x - slack), min(bounds.low.y, end.y - slack)};
    bounds.high = {max(bounds.high.x, end.x + slack), max(bounds.high.y, end.y + slack)};
  }
  const Vector middle = 0.5f * (bounds.low + bounds.high), half = bounds.high - middle;
  hull_ = {points[0] + middle.x * tangents_[0] + middle.y * left_of(tangents_[0]), tangents_[0],
           half.x, half.y};
}

void Route::find_junction(const RoadUsers& users, int slot) {
  constexpr float kPlaceToWait = 4;  // m
  for (const auto [lane, start] : legs()) {
    if (start + map_.lane(lane).conflicts_to < -users.tail[slot]) continue;
    for (const Conflict& conflict : map_.lane(lane).conflicts) {
      const auto [entry, exit] =
          stretch_for(users, slot, start + conflict.from, start + conflict.to);
      if (exit < 0 || conflict.kind == ConflictKind::kFork ||
          (conflict.is_for_heavy && !users.is_heavy(slot))) {
        continue;
      }
      if (junction_.entry == kInfinity) junction_ = {entry, exit};
      if (entry > junction_.exit + kPlaceToWait) return;
      junction_ = {min(junction_.entry, entry), max(junction_.exit, exit)};
    }
  }
}

Place Route::place(float distance) const {
  const Leg leg = *(std::ranges::upper_bound(legs().subspan(1), distance, {}, &Leg::start) - 1);
  return {leg.lane, distance - leg.start};
}

unsigned Route::chords_near(const Box& body, Reach reach) const {
  return flag_chords(chords_, body, reach);
}

RoutePosition Route::project(Vector point, int chord) const {
  constexpr int kMostRefinements = 6;
  const float along = dot({chords_.cos[chord], chords_.sin[chord]},
                          point - Vector{chords_.x[chord], chords_.y[chord]});
  float distance =
      kSampled[chord] + along / chords_.length[chord] * (kSampled[chord + 1] - kSampled[chord]);
  for (int refinements = 0;; ++refinements) {
    const Place guess = place(distance);
    const Station& near = map_.station(guess);
    const NearStation found = project_onto(near, point);
    const float step = near.s + found.along - guess.s;
    distance += step;
    if (found.is_close() || std::abs(step) < 0.01f || refinements == kMostRefinements)
      return {{{guess.lane, guess.s + step}, found.offset, found.tangent}, distance};
  }
}

std::optional<RoutePosition> Route::meeting(Vector origin, Vector direction, float range) const {
  const Box ray{origin + 0.5f * range * direction, direction, range / 2, 0};

  int first = kNone;
  for (unsigned near = chords_near(ray, {0.1f, 0.1f}); near != 0; near &= near - 1) {
    const int k = std::countr_zero(near);
    const Vector from{chords_.x[k], chords_.y[k]}, along{chords_.cos[k], chords_.sin[k]};
    // The chords overlap a little, so that no ray slips between two.
    const Segment chord{from - 0.01f * along, from + (chords_.length[k] + 0.01f) * along};
    if (const float hit = ray_hit(origin, direction, chord); hit < range) {
      range = hit;
      first = k;
    }
  }
  if (first == kNone) return {};
  RoutePosition found = project(origin + range * direction, first);
  if (found.distance >= length_) return {};
  found.offset += std::copysign(range, cross(direction, found.tangent));
  return found;
}

}  // namespace lanewise
