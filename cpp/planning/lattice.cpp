#include "planning/lattice.hpp"

#include <algorithm>
#include <bit>
#include <bitset>

#include "runtime/interruption.hpp"

namespace lanewise {

namespace {

constexpr float kCellLength = 2.5f, kCellSpeed = 1.2f;  // m, m/s
constexpr float kGapCell = 3;  // m/s within which two outlooks count as the same gap

// The end of a stage, and the edge that led there.
struct Node {
  Waypoint ego;
  int parent;
  Maneuver maneuver;
};

// A hashed set of cells, whose rare clashes only drop a candidate.
class Cells {
 public:
  // Whether the cell around these coordinates was still free.
  bool claim(std::initializer_list<float> coordinates) {
    std::uint64_t hash = 0;
    for (float each : coordinates) {
      hash =
          scramble(hash + 1 +
                   static_cast<std::uint64_t>(static_cast<std::int64_t>(std::floor(each + 0.5f))));
    }
    auto taken = taken_[hash % taken_.size()];
    const bool was_free = !taken;
    taken = true;
    return was_free;
  }

 private:
  std::bitset<1 << 14> taken_;
};

class Search {
 public:
  Search(const SearchSpace& space, int beam_width)
      : space_(space), beam_width_(beam_width), nodes_{{space.start(), kNone, {}}} {}

  Maneuvers run() {
    int first = 0;  // of the latest stage's nodes, of which it is the best
    for (int stage = 0; stage < space_.stages(); ++stage) {
      allow_interruption();
      candidates_.clear();
      for (; first < std::ssize(nodes_); ++first) branch(first);
      keep_the_best();
    }
    Maneuvers plan;
    for (int at = first; at > 0; at = nodes_[at].parent) plan.push_back(nodes_[at].maneuver);
    std::ranges::reverse(plan);
    return plan;
  }

 private:
  void branch(int parent) {
    const Waypoint& from = nodes_[parent].ego;
    const auto add = [&](Pace pace, int side) {
      Node node{from, parent, {pace, static_cast<std::int8_t>(side)}};
      const bool is_possible = space_.drive(node.ego, node.maneuver);
      if (is_possible) candidates_.push_back(node);
      return is_possible;
    };
    for (int side : {0, kLeft, kRight}) {
      if (!add(Pace::kGo, side)) continue;
      // A pace ends like the last one if the ego has to brake that hard anyway, or stands.
      const auto differs = [&](float acceleration) {
        const Waypoint& last = candidates_.back().ego;
        return last.speed > 0 && last.acceleration > acceleration;
      };
      if (differs(0.1f)) add(Pace::kHold, side);
      if (differs(-1)) add(Pace::kEaseOff, side);
      if (side != 0) continue;
      if (differs(-3)) add(Pace::kBrake, 0);
      if (parent == 0) add(Pace::kBrakeHard, 0);
      add(Pace::kGiveWay, 0);
      add(Pace::kEdgeIn, 0);
    }
  }

  // Of the candidates in one cell of the lattice, only the best goes on. The beam takes the best
  // for each gap in the traffic and each range of speeds first: what is slow now may be the only
  // way through later.
  void keep_the_best() {
    std::vector<std::pair<float, int>> ranking;
    for (const Node& node : candidates_) {
      ranking.emplace_back(space_.estimated_cost(node.ego), static_cast<int>(ranking.size()));
    }
    std::ranges::sort(ranking);

    Cells fine, gaps, speeds;
    std::vector<int> kept, spare;
    for (const auto& [estimated_cost, index] : ranking) {
      const Waypoint& ego = candidates_[index].ego;
      const float lane = ego.lane / kNarrowestLane;
      const float speed = ego.speed + Style::kLag * ego.acceleration;
      // Edging in hardly moves the ego, but it changes who stops for it.
      const auto yielding = static_cast<float>(std::popcount(ego.yielding));
      if (!fine.claim({lane, ego.offset, yielding, ego.s / kCellLength, speed / kCellSpeed}))
        continue;
      const bool is_new_gap = gaps.claim({lane, ego.outlook / kGapCell});
      const bool is_new_speed = speeds.claim({speed / (2 * kCellSpeed)});
      (is_new_gap || is_new_speed ? kept : spare).push_back(index);
    }
    kept.insert(kept.end(), spare.begin(), spare.end());
    kept.resize(min(kept.size(), static_cast<std::size_t>(beam_width_)));
    for (int index : kept) nodes_.push_back(candidates_[index]);
  }

  const SearchSpace& space_;
  int beam_width_;
  std::vector<Node> nodes_, candidates_;
};

}  // namespace

Maneuvers search_lattice(const SearchSpace& space, int beam_width) {
  return Search(space, beam_width).run();
}

}  // namespace lanewise
