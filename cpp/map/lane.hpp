// A lane, the stations along it, and places on it.
//
// `s` runs along a lane's centre line, and offsets are positive to the left.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "map/conflict.hpp"
#include "map/signals.hpp"
#include "math/geometry.hpp"
#include "math/random.hpp"

namespace lanewise {

inline constexpr int kNone = -1;  // in place of a lane's or a vehicle's index
inline constexpr int kLeft = 1, kRight = -1;
inline constexpr float kSightRange = 200;      // m that anyone looks along the road
inline constexpr int kPlainMargin = 10;        // m around a plain station in which nothing happens
inline constexpr float kNarrowestLane = 2.4f;  // m; a lane narrower than this has ended
inline constexpr float kHeadroom = 2.5f;  // m of elevation from which lanes pass over each other

using MapPoint = std::array<double, 2>;  // in the map's own coordinates, origin included

// A point of a centre line.
struct Place {
  int lane = kNone;
  float s = 0;

  explicit operator bool() const { return lane != kNone; }
};

// A place as one integer: all lanes laid end to end, further apart than anyone can see. Sorting
// by it sorts by lane and then by s, and within sight a difference is a distance along a lane.
using Track = std::int32_t;
inline constexpr Track kOffTrack = std::numeric_limits<Track>::max();
inline constexpr float kTrackOverrun = 25;  // m past a lane's ends that still count as its own

// Tracks count in 1/256 m, or more coarsely on a map that is too large for that.
struct TrackScale {
  float per_metre = 256, metres_each = 1.0f / 256;

  Track of(float metres) const { return static_cast<Track>(metres * per_metre); }
  Track at(Track lane_start, float lane_length, float s) const {
    return lane_start + of(clamp(s, -kTrackOverrun, lane_length + kTrackOverrun));
  }
  float metres(Track difference) const { return static_cast<float>(difference) * metres_each; }
};

// Any point, relative to a lane.
struct LanePosition {
  Place place;
  float offset = 0;
  Vector tangent;  // the lane's direction there
};

// A place in another lane, and how far to the left its centre line lies.
struct AdjacentPlace {
  Place place;
  float offset = 0;
};

enum StationFlag : std::int32_t {
  // There is nothing to mind but the leader: the lane is nearly straight, of even width, and far
  // from its ends, from other lanes' ends, and from any lane that overlaps it.
  kPlain = 1,
  // There is a neighbouring lane, wide enough for a car.
  kOpenLeft = 2,
  kOpenRight = 4,
  // A car on the centre line would be off the road here, or the lane is too narrow for one.
  kBlocked = 8,
  // This lane or a neighbour ends within sight.
  kNearEnding = 16,
  // Background traffic leaves here: the map is about to end, or the lane, with none to change to.
  kExit = 32,
  // In or next to a bend so tight that cars steer by their guide point.
  kTight = 64,
  // A solid line forbids leaving the lane to that side.
  kSolidLeft = 128,
  kSolidRight = 256,
  // The lane of the oncoming traffic adjoins.
  kTwoWay = 512,
};

constexpr StationFlag open_towards(int side) { return side == kLeft ? kOpenLeft : kOpenRight; }
constexpr StationFlag solid_towards(int side) { return side == kLeft ? kSolidLeft : kSolidRight; }

// What a driver needs to know of one sample of a centre line, in one cache line. The first eight
// numbers are read as two rows of four, so their order matters.
struct alignas(64) Station {
  Vector point, tangent;
  float s = 0;
  float curvature = 0;  // 1/m, positive in a left bend
  float half_width = 0;
  float curve_speed = kInfinity;  // m/s; the most at which the bends ahead can be taken in comfort
  float room = kInfinity;         // m to where the lane ends while the road goes on
  std::int32_t flags = 0;         // StationFlags
  AdjacentPlace neighbours[2];    // right, left

  const AdjacentPlace& beside(int side) const { return neighbours[side == kLeft]; }
};

// Which of a lane's stations is nearest to `s`.
inline int station_number(float s, float lane_length, float stations_per_metre) {
  return static_cast<int>(clamp(s, 0.0f, lane_length) * stations_per_metre + 0.5f);
}

// A point relative to a station, around which the lane is a circular arc.
struct NearStation {
  float along, offset;
  Vector tangent;

  // If not, another station is nearer.
  bool is_close() const { return std::abs(along) <= 0.75f; }
};

inline NearStation project_onto(Vector station, Vector tangent, float bend, Vector point) {
  const Vector local = in_frame(tangent, point - station);
  const float curvature = std::abs(local.x) < 2 ? bend : 0;
  const float along = local.x / max(1 - curvature * local.y, 0.25f);
  const float turn = curvature * along;
  return {along, local.y - 0.5f * turn * local.x,
          (1 - 0.5f * turn * turn) * tangent + turn * left_of(tangent)};
}

inline NearStation project_onto(const Station& station, Vector point) {
  return project_onto(station.point, station.tangent, station.curvature, point);
}

struct Pose {
  Vector point, tangent;
};

// The reverse: where the centre line is, `along` metres past a station.
inline Pose pose_past(Vector station, Vector tangent, float bend, float along) {
  const float turn = std::abs(along) <= 1 ? bend * along : 0;
  const Vector normal = left_of(tangent);
  return {station + along * (tangent + 0.5f * turn * normal),
          (1 - 0.5f * turn * turn) * tangent + turn * normal};
}

// The first place at which a lane can be changed into from a neighbour.
struct LaneChange {
  int from_lane, side;
  float s, s_gained;  // where it arrives, and by how much that exceeds the s at which it starts
  bool is_calm;       // far enough from any conflict
  float solid_from =
      kInfinity;  // the s in the old lane from which a solid line forbids it for good
};

struct alignas(64) Lane {
  // Walks along the lanes mostly need no more than this first cache line.
  float length = 0, speed_limit = 0;
  float stations_per_metre = 0;  // stations are evenly spaced, at most a metre apart
  int first_station = 0, station_count = 0;
  Track track_start = 0;
  bool is_wide_turn = false;  // a branch on which cars swing far out, so drivers avoid it
  float guide_offset = 0;     // m left of the centre line that the guide point keeps in tight bends
  int sole_successor = kNone, sole_predecessor = kNone;  // kNone unless there is just one
  bool forks = false, has_stop_lines = false;
  bool admits_heavy = false;                                    // lorries and buses fit
  float conflicts_from = kInfinity, conflicts_to = -kInfinity;  // the span of them all
  float start_speed = kInfinity;                                // the first station's curve speed
  int priority = 0;

  std::vector<Conflict> conflicts;  // by rising `from`
  std::vector<int> successors, predecessors;
  std::vector<int> ways_on;  // the successors that are no dead ends or wide turns, unless all are
  std::vector<LaneChange> changes_into;
  std::vector<int> separated_from;  // lanes that it passes over or under, whatever their elevation
  std::vector<int> heavy_ways_on;   // those of `ways_on` that admit lorries and buses
  std::vector<int> stop_lines;      // indices into the map's, by rising s
  std::vector<CrosswalkPassage> crosswalks;  // by rising `from`
};

// A lane as a builder or a file reader describes it. Links are indices into the same list.
struct LaneDescription {
  std::vector<MapPoint> center;
  std::vector<double> width, elevation;  // m, at each point of `center`
  float speed_limit;
  std::vector<int> successors;
  int left, right;  // neighbours in the same direction, which need not run alongside throughout
  int priority = 0;
  std::vector<int> separated_from = {};
  std::vector<Range> solid_left = {}, solid_right = {};  // of s
};

}  // namespace lanewise
