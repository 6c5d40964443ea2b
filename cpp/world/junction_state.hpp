// What drivers on a road network have seen and settled at the last update of the right of way.
#pragma once

#include <bit>
#include <bitset>
#include <cstdint>
#include <vector>

#include "map/map.hpp"
#include "math/vectors.hpp"

namespace lanewise {

inline constexpr int kMostApproaches = 48;  // for one vehicle

// A lane with conflicts on a vehicle's way.
struct Approach {
  int slot, lane;
  float s;   // of the vehicle, measured on that lane; negative while it has yet to get there
  int next;  // in the same bucket
};

// What the next stop line says of a vehicle's right of way. Between equals, the lanes decide.
enum class Precedence : std::int32_t { kStopSign, kYieldSign, kUsual, kGreen };

enum class Urgency : std::int32_t {
  kLooking,   // a person waits for a gap, and nobody has to stop
  kWaiting,   // a person waits at a crosswalk
  kAsking,    // a driver has long waited to pass through this lane
  kCrossing,  // a person is on the way
  kOncoming,  // a vehicle is in the wrong lane
};

// See driving/closures.hpp.
struct Closure {
  int lane;
  float from, to;  // s
  int cause;       // a slot
  Urgency urgency;
  float approach;  // m that a person has yet to go to the vehicles' path
};

struct JunctionState {
  explicit JunctionState(int count) : slots(count) { near_pairs.reserve(4 * count); }
  JunctionState(const JunctionState& other) : JunctionState(other.slots) { *this = other; }
  JunctionState& operator=(const JunctionState& twin) {  // of as many slots
    store.copy_values(twin.store);
    next_update = twin.next_update;
    near_pairs = twin.near_pairs;
    has_discs = twin.has_discs;
    discs_from = twin.discs_from;
    discs_last = twin.discs_last;
    closures = twin.closures;
    closed_lanes = twin.closed_lanes;
    return *this;
  }

  const int slots;         // 0 on a map that is no network
  double next_update = 0;  // s

  ColumnStore store{slots * std::size_t{96}};
  Column<float> travelled = store.add(slots, 0.0f);  // m since the update

  // What matters most, apart from the leader in the own lane: a vehicle, or a line to stop at.
  Column<std::int32_t> followed = store.add(slots, kNone);
  Column<float> followed_gap = store.add(slots, kInfinity);  // m, at the update

  Column<float> fork_speed =
      store.add(slots, kInfinity);  // m/s, for the branches that it will take

  // The driver may enter conflicts that begin up to `granted` metres ahead. If it has been refused
  // one, `held_at` is the distance to that.
  Column<float> granted = store.add(slots, -kInfinity), held_at = store.add(slots, kInfinity);
  Column<float> waited = store.add(slots, 0.0f);        // s; negative while it stands back
  Column<std::int32_t> is_ready = store.add(slots, 0);  // only other streams of traffic hold it up
  // How many metres ahead a vehicle without a rule-based driver has been let in.
  Column<float> let_in_until = store.add(slots, -kInfinity);
  Column<std::int32_t> lacks_room = store.add(slots, 0);     // only the queue beyond holds it up
  Column<std::int32_t> waits_for = store.add(slots, kNone);  // the vehicle that holds it up

  // It is 0 where the way is free, or the leader is a driver who moves on or has reason to stand.
  Column<std::int32_t> may_face_obstacle = store.add(slots, 1);

  // Metres from the front to the next stop line, to the first line or closure that may not be
  // passed, and to where the driver comes to rest before that.
  Column<float> line_at = store.add(slots, kInfinity), closed_at = store.add(slots, kInfinity);
  Column<float> stop_at = store.add(slots, kInfinity);
  Column<std::int32_t> is_closed_by_line = store.add(slots, 0);
  Column<Precedence> precedence = store.add(slots, Precedence::kUsual);
  // For a person: metres to the nearest lane on its way in which a vehicle is not going to stop.
  Column<float> danger_at = store.add(slots, kInfinity);

  // The slots of those who could touch before the next update; see world/near_pairs.hpp.
  std::vector<std::pair<int, int>> near_pairs;
  bool has_discs = false;
  double discs_from = 0;  // s on the world's clock
  float discs_last = 0;   // s
  Column<float> disc_x = cold_floats(), disc_y = cold_floats(), disc_radius = cold_floats();
  Column<float> disc_velocity_x = cold_floats(), disc_velocity_y = cold_floats();
  Column<std::int32_t> is_close = store.add_cold(slots, 0);  // matters within one search

  std::vector<Closure> closures;
  std::bitset<256> closed_lanes;

  bool may_be_closed(int lane) const { return closed_lanes[lane % closed_lanes.size()]; }
  void close(const Closure& closure) {
    closures.push_back(closure);
    closed_lanes[closure.lane % closed_lanes.size()] = true;
  }
  void open_all() {
    closures.clear();
    closed_lanes.reset();
  }

  // Working space of one update: all approaches, hashed by lane, and each vehicle's range of them.
  std::unique_ptr<Approach[]> approaches =
      std::make_unique_for_overwrite<Approach[]>(slots * kMostApproaches);
  std::vector<int> buckets = std::vector<int>(slots ? std::bit_ceil(8u * slots) : 0);
  std::vector<int> first_approach = std::vector<int>(slots ? slots + 1 : 0);

  int& bucket_of(int lane) { return buckets[lane & (buckets.size() - 1)]; }
  std::span<const Approach> approaches_of(int slot) const {
    return {approaches.get() + first_approach[slot], approaches.get() + first_approach[slot + 1]};
  }

  void forget(int slot) {
    if (slots == 0) return;
    next_update = 0;
    granted[slot] = let_in_until[slot] = -kInfinity;
    held_at[slot] = line_at[slot] = closed_at[slot] = stop_at[slot] = kInfinity;
    travelled[slot] = waited[slot] = 0;
    is_ready[slot] = lacks_room[slot] = 0;
    may_face_obstacle[slot] = 1;
    waits_for[slot] = kNone;
  }

 private:
  Column<float> cold_floats() { return store.add_cold(slots, 0.0f); }
};

}  // namespace lanewise
