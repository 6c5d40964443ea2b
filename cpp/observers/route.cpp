#include "observers/route.hpp"

#include <bit>

#include "map/guide.hpp"
#include "math/gather.hpp"

namespace lanewise {

// The first sample is taken by itself, which leaves whole vectors of the others.
LANEWISE_VECTORISED void Route::sample() {
  samples_.leg = {};
  for (const Leg& leg : legs().subspan(1)) {
    const float start = leg.start;
    samples_.leg[0] += start <= kSampled[0];
    for_each_slot(kChords, [&](int k) { samples_.leg[k + 1] += start <= kSampled[k + 1]; });
  }
  float s[kChords + 1];
  for (int k = 0; k <= kChords; ++k) {
    const auto [lane, start] = legs_[samples_.leg[k]];
    s[k] = kSampled[k] - start;
    stations_[k] = &map_.station({lane, s[k]});
  }
  const auto record = [&](int k, Pose pose) {
    samples_.x[k] = pose.point.x;
    samples_.y[k] = pose.point.y;
    samples_.cos[k] = pose.tangent.x;
    samples_.sin[k] = pose.tangent.y;
  };
  const Station& own = *stations_[0];
  record(0, pose_past(own.point, own.tangent, own.curvature, s[0] - own.s));

  float x[kChords], y[kChords], cos[kChords], sin[kChords], at[kChords], bend[kChords];
  for (int first = 0; first < kChords; first += kVectorWidth) {
    const Station* const* const stations = &stations_[first + 1];
    float unused[2][kVectorWidth];
    gather_quads([&](int k) { return &stations[k]->point; }, x + first, y + first, cos + first,
                 sin + first);
    gather_quads([&](int k) { return &stations[k]->s; }, at + first, bend + first, unused[0],
                 unused[1]);
  }
  for_each_slot(kChords, [&](int k) {
    record(k + 1, pose_past({x[k], y[k]}, {cos[k], sin[k]}, bend[k], s[k + 1] - at[k]));
  });
}

LANEWISE_VECTORISED void Route::lay_chords() {
  const Vector origin = sampled_point(0), ahead = sampled_tangent(0);
  const float reach = length_;
  float back[kChords], front[kChords], right[kChords], left[kChords];  // of the first sample
  for_each_slot(kChords, [&](int k) {
    const Vector span = sampled_point(k + 1) - sampled_point(k);
    const float length = max(norm(span), 1e-3f);
    const Vector direction = (1 / length) * span;
    const float bend =
        norm(direction - sampled_tangent(k)) + norm(direction - sampled_tangent(k + 1));
    const float slack = 0.25f * bend * (kSampled[k + 1] - kSampled[k]);
    chords_.cos[k] = direction.x;
    chords_.sin[k] = direction.y;
    chords_.length[k] = length;
    chords_.slack[k] = slack;
    const Vector end = in_frame(ahead, sampled_point(k + 1) - origin);
    const float margin = kSampled[k] > reach ? -kInfinity : slack;
    back[k] = end.x - margin;
    front[k] = end.x + margin;
    right[k] = end.y - margin;
    left[k] = end.y + margin;
  });
  Bounds bounds;
  for (int k = 0; k < kChords; ++k) {
    bounds.low = {min(bounds.low.x, back[k]), min(bounds.low.y, right[k])};
    bounds.high = {max(bounds.high.x, front[k]), max(bounds.high.y, left[k])};
  }
  const Vector middle = 0.5f * (bounds.low + bounds.high), half = bounds.high - middle;
  hull_ = {origin + middle.x * ahead + middle.y * left_of(ahead), ahead, half.x, half.y};
}

Route::Route(const World& world, int slot) : map_(*world.map) {
  constexpr float kOverrun = 10;  // m past the last lane, in which a body may still stand
  const Place own = world.users.place(slot);
  float end = -own.s;
  for (int lane = own.lane; lane != kNone && legs_.size() < kMostLanesSearched;) {
    legs_.push_back({lane, end});
    end += map_.lane(lane).length;
    lane = end < kSightRange ? world.successor(slot, lane) : kNone;
  }
  length_ = min(max(min(end, map_.room(own)), 0.0f) + kOverrun, kSightRange);
  sample();
  lay_chords();
  find_junction(world.users, slot);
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

Place Route::place(float distance, int leg) const {
  while (leg + 1 < legs_.size() && legs_[leg + 1].start <= distance) ++leg;
  while (leg > 0 && legs_[leg].start > distance) --leg;
  return {legs_[leg].lane, distance - legs_[leg].start};
}

inline unsigned Route::chords_near(const Box& body, Reach reach) const {
  std::int32_t is_near[kChords];
  const float past_ends = body.half_length + body.half_width + 1;
  const float same_way = reach.same_way, other_way = reach.other_way, travel = reach.travel;
  const float x = body.center.x, y = body.center.y, cos = body.direction.x, sin = body.direction.y;
  const float half_length = body.half_length, half_width = body.half_width;
  const Chords& chords = chords_;
  for_each_slot(kChords, [&](int k) {
    const float east = x - samples_.x[k], north = y - samples_.y[k];
    const float along = chords.cos[k] * east + chords.sin[k] * north;
    const float aside = std::abs(chords.cos[k] * north - chords.sin[k] * east);
    const float askew = std::abs(chords.cos[k] * sin - chords.sin[k] * cos);
    const float margin = chords.cos[k] * cos + chords.sin[k] * sin > 0 ? same_way : other_way;
    const float widest = margin + chords.slack[k] + half_width + askew * half_length +
                         min(askew * travel, kMostDrift);
    is_near[k] = (aside < widest) & (along > -past_ends) & (along < chords.length[k] + past_ends);
  });
  static_assert(kChords == 2 * kVectorWidth);
  return static_cast<unsigned>(nonzero_bits(is_near) | nonzero_bits(is_near + kVectorWidth)
                                                           << kVectorWidth);
}

inline RoutePosition Route::project(Vector point, int chord) const {
  constexpr int kMostRefinements = 6;
  const float along = dot({chords_.cos[chord], chords_.sin[chord]}, point - sampled_point(chord));
  float distance =
      kSampled[chord] + along / chords_.length[chord] * (kSampled[chord + 1] - kSampled[chord]);
  for (int refinements = 0;; ++refinements) {
    const Place guess = place(distance, samples_.leg[chord]);
    const Station& near = map_.station(guess);
    const NearStation found = project_onto(near, point);
    const float step = near.s + found.along - guess.s;
    distance += step;
    if (found.is_close() || std::abs(step) < 0.01f || refinements == kMostRefinements)
      return {{{guess.lane, guess.s + step}, found.offset, found.tangent}, distance};
  }
}

LANEWISE_VECTORISED Route::Positions Route::positions_of(const Box& body, Reach reach) const {
  const float extent = body.half_length + body.half_width;
  Positions positions;
  float last = -kInfinity;
  for (unsigned near = chords_near(body, reach); near != 0; near &= near - 1) {
    const int chord = std::countr_zero(near);
    if (kSampled[chord] < last + extent + 1) continue;
    const RoutePosition found = project(body.center, chord);
    if (found.distance > last + 1 && found.distance < length_) positions.push_back(found);
    last = found.distance;
  }
  return positions;
}

LANEWISE_VECTORISED std::optional<RoutePosition> Route::meeting(Vector origin, Vector direction,
                                                                float range) const {
  const Box ray{origin + 0.5f * range * direction, direction, range / 2, 0};

  int first = kNone;
  for (unsigned near = chords_near(ray, {0.1f, 0.1f}); near != 0; near &= near - 1) {
    const int k = std::countr_zero(near);
    const Vector from = sampled_point(k), along{chords_.cos[k], chords_.sin[k]};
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

float Route::bend_speed(float distance) const {
  float speed = map_.station(place(distance)).curve_speed;
  // A station's speed counts on the straightest branch of each fork.
  for (bool is_branch = false; const auto [lane, start] : legs()) {
    if (is_branch && start > distance) {
      const float braking = max(start - distance - kGuideDistance, 0.0f);
      speed = min(speed, speed_before(map_.lane(lane).start_speed, braking));
    }
    is_branch = map_.lane(lane).forks;
  }
  return speed;
}

}  // namespace lanewise
