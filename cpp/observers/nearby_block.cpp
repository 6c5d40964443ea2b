// The road users whose bodies are nearest, wherever they are and whatever they do.
#include "observers/observer.hpp"
#include "observers/shortlist.hpp"
#include "observers/users_near.hpp"

namespace lanewise {

namespace {

constexpr int kNearby = 3;
constexpr float kRange = 30;  // m
constexpr Scale kForwardScale{10, kRange}, kSidewaysScale{4, kRange};
constexpr std::initializer_list<const char*> kFeatures = {
    "x", "y", "velocity_x", "velocity_y", "heading_sin", "heading_cos", "length", "width", "kind"};

struct Nearby {
  int slot = kNone;
};

Shortlist<Nearby, kNearby> find_nearby(const View& view) {
  const RoadUsers& users = view.world.users;
  const Box own = users.box(view.slot);
  Shortlist<Nearby, kNearby> nearest;
  const auto center_of = [&](const Box& body) {
    return in_frame(own.direction, body.center - own.center);
  };
  const auto is_in_range = [&](int slot) {
    const Vector center = center_of(users.box(slot));
    return dot(center, center) <= square(kRange);
  };
  for_each_user_if(users, view.slot, is_in_range, [&](int slot) {
    const Box body = users.box(slot);
    const Vector center = center_of(body);
    const Vector apart{
        max(std::abs(center.x) - own.half_length - body.reach(own.direction), 0.0f),
        max(std::abs(center.y) - own.half_width - body.reach(left_of(own.direction)), 0.0f)};
    // The centres decide between two that are alongside.
    const float cost = dot(apart, apart) + 0.01f * dot(center, center);
    if (nearest.admits(cost) && view.world.on_one_level(view.slot, slot))
      nearest.offer(cost, {slot});
  });
  return nearest;
}

LANEWISE_VECTORISED void write_nearby(const View& view, FeatureWriter& out) {
  const RoadUsers& users = view.world.users;
  const Box own = users.box(view.slot);
  const auto nearest = find_nearby(view);
  for (int k = 0; k < kNearby; ++k) {
    const int slot = nearest[k].slot;
    if (slot == kNone) {
      out.zeros(kFeatures.size());
      continue;
    }
    const Box body = users.box(slot);
    const Vector center = in_frame(own.direction, body.center - own.center);
    const Vector velocity =
        in_frame(own.direction, users.velocity(slot) - users.velocity(view.slot));
    out.ranged(center.x, kForwardScale);
    out.ranged(center.y, kSidewaysScale);
    out.ranged(velocity.x, kSpeedDifferenceScale);
    out.ranged(velocity.y, kSpeedDifferenceScale);
    out.scaled(cross(own.direction, body.direction), 1);
    out.scaled(dot(own.direction, body.direction), 1);
    out.ranged(2 * body.half_length, kSizeScale);
    out.ranged(2 * body.half_width, kSizeScale);
    out.scaled(vulnerability(users.kind[slot]), 1);
  }
}

const Registered<BlockFactory> kNearbyBlock("nearby", [](const Options&) {
  Block block{write_nearby};
  for (int k = 0; k < kNearby; ++k) block.name("nearby_" + std::to_string(k), kFeatures);
  return block;
});

}  // namespace

}  // namespace lanewise
