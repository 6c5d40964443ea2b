#include "planning/lattice.hpp"

#include <algorithm>
#include <array>
#include <bitset>

namespace lanewise {

namespace {

constexpr std::array kAccelerations{kMaxAcceleration, 1.5f, 0.0f, -2.0f, -6.0f};  // m/s^2
constexpr float kQuickMove = 1.5f;                        // s, for settling in a lane
constexpr std::array kLaneChangeTimes{2.2f, 2.8f, 3.6f};  // s; later stages try only the first
constexpr float kCellLength = 3, kCellSpeed = 2;          // m, m/s
constexpr float kGapCell = 15;  // m within which two leaders count as the same

// The move sideways with the least jerk: a quintic in `s` that ends along the road.
class LateralMove {
 public:
  LateralMove(const Waypoint& from, float offset, float length)
      : start_(from.s), length_(length), offset_(offset) {
    const float rise = offset - from.offset, slope = from.slope * length,
                bend = from.bend * square(length);
    coefficients_ = {6 * rise - 3 * slope - 0.5f * bend,
                     -15 * rise + 8 * slope + 1.5f * bend,
                     10 * rise - 6 * slope - 1.5f * bend,
                     0.5f * bend,
                     slope,
                     from.offset};
  }

  float end() const { return start_ + length_; }
  float offset() const { return offset_; }
  float share_done(float s) const { return min((s - start_) / length_, 1.0f); }

  void operator()(Waypoint& ego, float /*distance*/ = 0) const {
    const float share = share_done(ego.s);
    float value = 0, first = 0, half_second = 0;  // by Horner's rule, with its derivatives
    for (float coefficient : coefficients_) {
      half_second = half_second * share + first;
      first = first * share + value;
      value = value * share + coefficient;
    }
    ego.offset = value;
    ego.slope = first / length_;
    ego.bend = 2 * half_second / square(length_);
  }

 private:
  float start_, length_, offset_;
  std::array<float, 6> coefficients_;  // by falling power of the share done
};

// A lateral move that takes about `duration` seconds, or at low speed the room that steering needs.
LateralMove move_to(Waypoint ego, float offset, float duration) {
  constexpr float kLeastSpeed = 6;  // m/s
  const float gain = clamp(ego.safe_speed - ego.speed, 0.0f, duration);
  const float length = duration * max(ego.speed + gain, kLeastSpeed);
  // At a crawl, the wheel can be turned before the car has gone anywhere. This bend makes the
  // quintic a quartic, which pulls out early and straightens slowly, keeping the nose on the road.
  constexpr float kCrawl = 1.5f, kTightest = 0.3f;  // m/s, 1/m
  const float early_bend = (12 * (offset - ego.offset) / length - 6 * ego.slope) / length;
  if (ego.speed < kCrawl) ego.bend = clamp(early_bend, -kTightest, kTightest);
  return {ego, offset, length};
}

// The end of a stage, and the edge that led there.
struct Node {
  Waypoint ego;
  int parent;
  LateralMove move;
  Pace pace;
  bool changes_lane;
  float estimated_cost;
};

class Search {
 public:
  Search(const SearchSpace& space, int beam_width, float move_left)
      : space_(space), beam_width_(beam_width) {
    const Waypoint& start = space.start();
    const float shortest = max(0.4f * start.speed, 2.0f);  // m; less would jerk the wheel
    const LateralMove begun = move_left > shortest ? LateralMove(start, start.target, move_left)
                                                   : move_to(start, start.target, kQuickMove);
    nodes_.push_back({start, kNone, begun, {}, false, 0});
  }

  LatticeResult run() {
    std::size_t first = 0;  // of the latest stage's nodes, which are sorted by prospect
    for (int stage = 0; stage < space_.stages(); ++stage) {
      candidates_.clear();
      for (; first < nodes_.size(); ++first) branch(static_cast<int>(first));
      keep_the_best();
    }
    return retrace(static_cast<int>(first));
  }

 private:
  void branch(int parent) {
    constexpr float kCommitted = 0.3f;  // share of a lane change before the next may begin
    const Node& node = nodes_[parent];
    const Waypoint& ego = node.ego;
    const bool is_root = node.parent == kNone;
    const float done = node.move.share_done(ego.s);
    sample(parent, ego, done < 1 ? node.move : move_to(ego, ego.target, kQuickMove), false);
    if (is_root) sample(parent, ego, move_to(ego, ego.target, kLaneChangeTimes[0]), false);
    if (!is_root && done < kCommitted && std::abs(ego.target - ego.offset) > 1) return;

    for (int side : {kLeft, kRight}) {
      const Strip* lane = space_.road().strip_beside(ego.s, ego.target, side);
      if (!lane || std::abs(lane->center - ego.offset) > 1.6f * std::abs(lane->center - ego.target))
        continue;
      Waypoint aimed = ego;
      space_.aim(aimed, lane->center);
      for (float duration : kLaneChangeTimes) {
        sample(parent, aimed, move_to(aimed, lane->center, duration), true);
        if (!is_root) break;
      }
    }
  }

  // Tries one lateral move at each pace.
  void sample(int parent, const Waypoint& from, const LateralMove& move, bool changes_lane) {
    if (space_.nears_junction(from)) {
      Waypoint ego = from;
      space_.drive(ego, kGivingWay, move);
      candidates_.push_back(
          {ego, parent, move, kGivingWay, changes_lane, space_.estimated_cost(ego)});
    }
    float highest = kInfinity;  // that the last sample got, once held to its safe speed
    for (float acceleration : kAccelerations) {
      if (acceleration >= highest) continue;  // it would end the same
      highest = -kInfinity;
      Waypoint ego = from;
      space_.drive(ego, {acceleration}, [&](Waypoint& moved, float) {
        highest = max(highest, moved.acceleration);
        move(moved);
      });
      candidates_.push_back(
          {ego, parent, move, {acceleration}, changes_lane, space_.estimated_cost(ego)});
      if (ego.speed == 0 && acceleration <= 0) break;  // harder braking ends the same
    }
  }

  // Of the candidates in one cell of the lattice, only the best goes on. The beam takes the best
  // for each gap in the traffic and each range of speeds first: what is slow now may be the only
  // way through later.
  void keep_the_best() {
    std::vector<std::pair<float, int>> ranking;
    for (const Node& node : candidates_) {
      ranking.emplace_back(node.estimated_cost, static_cast<int>(ranking.size()));
    }
    std::ranges::sort(ranking);

    Cells fine, gaps, speeds;
    std::vector<int> kept, spare;
    for (const auto& [estimated_cost, index] : ranking) {
      const Waypoint& ego = candidates_[index].ego;
      const float lane = ego.target / kNarrowestLane;
      if (!fine.claim({lane, ego.offset, ego.s / kCellLength, ego.speed / kCellSpeed})) continue;
      const bool is_new_gap = gaps.claim({lane, (ego.s + ego.open_road) / kGapCell});
      const bool is_new_speed = speeds.claim({ego.speed / (2 * kCellSpeed)});
      (is_new_gap || is_new_speed ? kept : spare).push_back(index);
    }
    kept.insert(kept.end(), spare.begin(), spare.end());
    kept.resize(min(kept.size(), static_cast<std::size_t>(beam_width_)));
    for (int index : kept) nodes_.push_back(candidates_[index]);
  }

  LatticeResult retrace(int last) const {
    std::vector<const Node*> chain;
    for (int at = last; nodes_[at].parent != kNone; at = nodes_[at].parent) {
      chain.push_back(&nodes_[at]);
    }
    std::ranges::reverse(chain);
    Waypoint ego = space_.start();
    FrenetPath path{ego};
    for (const Node* node : chain) {
      if (node->changes_lane) space_.aim(ego, node->move.offset());
      space_.drive(ego, node->pace, node->move, &path);
    }
    return {path, chain.front()->move.end()};
  }

  // A hashed set of cells, whose rare clashes only drop a candidate.
  class Cells {
   public:
    // Whether the cell around these coordinates was still free.
    bool claim(std::initializer_list<float> coordinates) {
      std::uint64_t hash = 0;
      for (float each : coordinates) {
        hash = scramble(hash + 1 + static_cast<std::uint64_t>(std::llround(each)));
      }
      auto taken = taken_[hash % taken_.size()];
      const bool was_free = !taken;
      taken = true;
      return was_free;
    }

   private:
    std::bitset<1 << 16> taken_;
  };

  const SearchSpace& space_;
  int beam_width_;
  std::vector<Node> nodes_, candidates_;
};

}  // namespace

LatticeResult search_lattice(const SearchSpace& space, int beam_width, float move_left) {
  return Search(space, beam_width, move_left).run();
}

}  // namespace lanewise
