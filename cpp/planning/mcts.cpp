#include "planning/mcts.hpp"

#include <array>
#include <bit>

#include "driving/idm.hpp"
#include "motion/lane_tracker.hpp"
#include "runtime/interruption.hpp"

namespace lanewise {

namespace {

// For one stage: move the target lane to a side, and keep a pace.
struct Macro {
  int side;
  Pace pace;
};

enum MacroNumber {
  kGo,
  kGoLeft,
  kGoRight,
  kHold,
  kHoldLeft,
  kHoldRight,
  kEaseOff,
  kBrake,
  kGiveWay,
  kCount
};
constexpr std::array<Macro, kCount> kMacros{{{0, {kMaxAcceleration}},
                                             {kLeft, {kMaxAcceleration}},
                                             {kRight, {kMaxAcceleration}},
                                             {0, {0}},
                                             {kLeft, {0}},
                                             {kRight, {0}},
                                             {0, {-2}},
                                             {0, {-6}},
                                             {0, kGivingWay}}};

constexpr float kExploration = 0.5f;
constexpr float kRegretScale = 15;  // m of extra cost that halve a branch's appeal
constexpr float kCrashCost = 15;    // m of cost in one stage at which a playout thinks again

// Chances: that a playout copies the best plan, that it changes lanes if it has a reason to, and
// that it does anything at all.
constexpr float kImitation = 0.4f, kRestlessness = 0.6f, kWhim = 0.15f;

// The simulator's lane tracker, in Frenet coordinates.
void track_target(Waypoint& ego, float distance) {
  const float tightest =
      min(1 / kDefaultCar.wheelbase, kMaxLateralAcceleration / square(max(ego.speed, 0.1f)));
  const float secant = std::sqrt(1 + square(ego.slope));
  const float curvature = track_lane(ego.offset - ego.target, ego.slope / secant, 0, ego.speed);
  ego.bend = clamp(curvature, -tightest, tightest);
  ego.offset += distance * (ego.slope + 0.5f * distance * ego.bend);
  ego.slope += distance * ego.bend;
}

struct Node {
  Waypoint ego;
  std::array<int, kCount> children{};  // 0 until tried; kNone if impossible
  int visits = 0;
  // The forecast is certain, so a branch is worth its best playout rather than their mean.
  float least_cost = kInfinity;
};

class Search {
 public:
  explicit Search(const SearchSpace& space)
      : space_(space),
        random_(std::bit_cast<std::uint64_t>(space.world().time)),
        nodes_{{space.start()}} {}

  // Puts a whole plan into the tree. Where it runs out or is impossible, the ego just goes on.
  void suggest(const Macros& macros) {
    start_playout();
    for (int stage = 0; stage < space_.stages(); ++stage) {
      if (stage >= std::ssize(macros) || !descend(macros[stage])) descend(kGo);
    }
    back_up(space_.estimated_cost(nodes_[path_.back()].ego));
  }

  void iterate() {
    start_playout();
    while (!is_complete() && (path_.size() == 1 || nodes_[path_.back()].visits > 0)) {
      descend(select(nodes_[path_.back()]));
    }
    const float cost = play_on(nodes_[path_.back()].ego);
    const bool is_best = cost < nodes_.front().least_cost;
    back_up(cost);
    if (is_best) suggest(best_);
  }

  TreeResult result() const {
    Waypoint ego = space_.start();
    FrenetPath path{ego};
    for (int macro : best_) apply(macro, ego, &path);
    return {path, best_};
  }

 private:
  void start_playout() {
    path_.assign(1, 0);
    macros_.clear();
  }
  bool is_complete() const { return std::ssize(macros_) == space_.stages(); }

  // False, with nothing changed, if the macro needs a lane or a junction that is not near.
  bool apply(int macro, Waypoint& ego, FrenetPath* path = nullptr) const {
    const auto [side, pace] = kMacros[macro];
    if (pace.gives_way && !space_.nears_junction(ego)) return false;
    if (side != 0) {
      const Strip* lane = space_.road().strip_beside(ego.s, ego.target, side);
      if (!lane || std::abs(lane->center - ego.offset) > 1.7f * std::abs(lane->center - ego.target))
        return false;
      space_.aim(ego, lane->center);
    }
    space_.drive(ego, pace, track_target, path);
    return true;
  }

  // Goes on to a child of the path's last node, and makes it if need be.
  bool descend(int macro) {
    const int parent = path_.back();
    if (nodes_[parent].children[macro] == 0) {
      Waypoint ego = nodes_[parent].ego;
      const bool is_possible = apply(macro, ego);
      nodes_[parent].children[macro] = is_possible ? static_cast<int>(nodes_.size()) : kNone;
      if (is_possible) nodes_.push_back({ego});
    }
    const int child = nodes_[parent].children[macro];
    if (child == kNone) return false;
    path_.push_back(child);
    macros_.push_back(macro);
    return true;
  }

  // An untried macro, or else the one with the highest upper confidence bound.
  int select(const Node& node) const {
    // The bit width is a logarithm that is the same on every platform.
    const auto doublings = static_cast<float>(std::bit_width(static_cast<unsigned>(node.visits)));
    int chosen = kGo;
    float highest = -kInfinity;
    for (int macro = 0; macro < kCount; ++macro) {
      if (node.children[macro] == 0) return macro;
      if (node.children[macro] == kNone) continue;
      const Node& child = nodes_[node.children[macro]];
      const float appeal = kRegretScale / (kRegretScale + child.least_cost - node.least_cost);
      const float bound =
          appeal + kExploration * std::sqrt(doublings / static_cast<float>(child.visits));
      if (bound <= highest) continue;
      highest = bound;
      chosen = macro;
    }
    return chosen;
  }

  // The playouts' policy: mostly drive on, and change lanes when there is a reason.
  int guess(const Waypoint& ego) {
    if (random_.unit() < kWhim) return random_.below(kCount);
    const bool is_settled = std::abs(ego.target - ego.offset) < 1.5f;
    const bool has_reason =
        ego.is_held_up || space_.road().nearest_strip(ego.s, ego.target).changes_needed > 0;
    if (is_settled && has_reason && random_.unit() < kRestlessness)
      return kGoLeft + random_.below(2);
    return kGo;
  }

  // Completes the plan outside the tree, and returns its cost. Some playouts copy the best plan's
  // end, to see whether the new beginning suits it.
  float play_on(Waypoint ego) {
    const bool imitates = random_.unit() < kImitation;
    while (!is_complete()) {
      const int allowed_acceleration = imitates ? best_[macros_.size()] : guess(ego);
      int chosen = kNone;
      Waypoint best;
      for (int macro : {allowed_acceleration, int{kGo}, int{kBrake}}) {
        Waypoint next = ego;
        if (macro == chosen || !apply(macro, next)) continue;
        if (chosen == kNone || next.cost < best.cost) {
          chosen = macro;
          best = next;
        }
        if (best.cost - ego.cost + (best.s - ego.s) < kCrashCost) break;
      }
      macros_.push_back(chosen);
      ego = best;
    }
    return space_.estimated_cost(ego);
  }

  void back_up(float cost) {
    if (best_.empty() || cost < nodes_.front().least_cost) best_ = macros_;
    for (int index : path_) {
      ++nodes_[index].visits;
      nodes_[index].least_cost = min(nodes_[index].least_cost, cost);
    }
  }

  const SearchSpace& space_;
  Random random_;
  std::vector<Node> nodes_;
  std::vector<int> path_;  // the present playout's nodes
  Macros macros_, best_;   // of the present playout, and of the best
};

}  // namespace

Macros what_is_left(Macros macros, double stages) {
  if (!(stages >= 0 && stages < static_cast<double>(macros.size()))) return {};
  // The first macro has moved the target lane already.
  if (kMacros[macros[0]].side != 0)
    macros[0] = kMacros[macros[0]].pace.acceleration > 0 ? kGo : kHold;
  return {macros.begin() + static_cast<int>(stages), macros.end()};
}

TreeResult search_tree(const SearchSpace& space, int iterations, const Macros& earlier) {
  Search search(space);
  search.suggest(earlier);
  // Waiting for a gap takes many equal macros in a row, which random playouts would rarely try.
  for (int stages = 1; stages <= space.stages(); ++stages) {
    for (int macro : {kBrake, kGiveWay}) search.suggest(Macros(stages, macro));
  }
  for (int iteration = 0; iteration < iterations; ++iteration) {
    allow_interruption();
    search.iterate();
  }
  return search.result();
}

}  // namespace lanewise
