#include "planning/mcts.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/interruption.hpp"

namespace lanewise {

namespace {

constexpr std::array<Maneuver, 11> kMacros{{{Pace::kGo},
                                            {Pace::kGo, kLeft},
                                            {Pace::kGo, kRight},
                                            {Pace::kGiveWay},
                                            {Pace::kHold},
                                            {Pace::kEaseOff},
                                            {Pace::kEaseOff, kLeft},
                                            {Pace::kEaseOff, kRight},
                                            {Pace::kBrake},
                                            {Pace::kBrakeHard},
                                            {Pace::kEdgeIn}}};
constexpr int kCount = kMacros.size();
constexpr int kGoOn = 0, kGoLeft = 1, kGoRight = 2;  // indices

constexpr float kExploration = 0.5f;
constexpr float kRegretScale = 15;  // m of extra cost that halve a branch's appeal
constexpr float kAlarm = 15;        // m of risk in one stage at which a playout thinks again

// Chances: that a playout copies the best plan, that it changes lanes if it has a reason to, and
// that it does anything at all.
constexpr float kImitation = 0.4f, kRestlessness = 0.6f, kWhim = 0.15f;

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
  void suggest(Maneuvers plan) {
    plan.resize(space_.stages());
    start_playout();
    for (Maneuver maneuver : plan) {
      const auto macro = static_cast<int>(std::ranges::find(kMacros, maneuver) - kMacros.begin());
      if (macro == kCount || !descend(macro)) descend(kGoOn);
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

  const Maneuvers& best() const { return best_; }

 private:
  void start_playout() {
    path_.assign(1, 0);
    plan_.clear();
  }
  bool is_complete() const { return std::ssize(plan_) == space_.stages(); }

  // Goes on to a child of the path's last node, and makes it if need be.
  bool descend(int macro) {
    const int parent = path_.back();
    if (nodes_[parent].children[macro] == 0) {
      Waypoint ego = nodes_[parent].ego;
      const bool is_possible = space_.drive(ego, kMacros[macro]);
      nodes_[parent].children[macro] = is_possible ? static_cast<int>(nodes_.size()) : kNone;
      if (is_possible) nodes_.push_back({ego});
    }
    const int child = nodes_[parent].children[macro];
    if (child == kNone) return false;
    path_.push_back(child);
    plan_.push_back(kMacros[macro]);
    return true;
  }

  // An untried macro, or else the one with the highest upper confidence bound.
  int select(const Node& node) const {
    // The bit width is a logarithm that is the same on every platform.
    const auto doublings = static_cast<float>(std::bit_width(static_cast<unsigned>(node.visits)));
    int chosen = kGoOn;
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
  Maneuver guess(const Waypoint& ego) {
    if (random_.unit() < kWhim) return kMacros[random_.below(kCount)];
    const bool is_settled = std::abs(ego.lane - ego.offset) < 1.5f;
    if (is_settled && ego.wants_other_lane && random_.unit() < kRestlessness)
      return kMacros[kGoLeft + random_.below(2)];
    return {};
  }

  // Completes the plan outside the tree, and returns its cost. Some playouts copy the best plan's
  // end, to see whether the new beginning suits it.
  float play_on(Waypoint ego) {
    const bool imitates = random_.unit() < kImitation;
    while (!is_complete()) {
      const Maneuver first = imitates ? best_[plan_.size()] : guess(ego);
      std::optional<Maneuver> chosen;
      Waypoint best;
      for (Maneuver maneuver :
           {first, Maneuver{}, Maneuver{Pace::kGiveWay}, Maneuver{Pace::kBrake}}) {
        Waypoint next = ego;
        if (maneuver == chosen || !space_.drive(next, maneuver)) continue;
        if (!chosen || next.cost < best.cost) {
          chosen = maneuver;
          best = next;
        }
        if (best.risk - ego.risk < kAlarm) break;
      }
      plan_.push_back(*chosen);
      ego = best;
    }
    return space_.estimated_cost(ego);
  }

  void back_up(float cost) {
    if (best_.empty() || cost < nodes_.front().least_cost) best_ = plan_;
    for (int index : path_) {
      ++nodes_[index].visits;
      nodes_[index].least_cost = min(nodes_[index].least_cost, cost);
    }
  }

  const SearchSpace& space_;
  Random random_;
  std::vector<Node> nodes_;
  std::vector<int> path_;  // the present playout's nodes
  Maneuvers plan_, best_;  // of the present playout, and of the best
};

// Plans that take many equal macros in a row, which random playouts would rarely try. Each goes on
// where it runs out.
std::vector<Maneuvers> openings(const SearchSpace& space) {
  constexpr int kLongestAdvance = 3;  // stages
  const int stages = space.stages();
  const bool may_give_way = !space.rules().waiting_places.empty();
  const Waypoint& ego = space.start();
  const bool may_change =
      ego.wants_other_lane || space.road().nearest_strip(ego.s, ego.lane).changes_needed > 0;
  std::vector<Maneuvers> plans;
  const auto add = [&](std::initializer_list<std::pair<int, Maneuver>> runs) {
    Maneuvers& plan = plans.emplace_back();
    for (const auto& [count, maneuver] : runs)
      std::fill_n(std::back_inserter(plan), count, maneuver);
  };
  for (int first = 0; first <= stages; ++first) {
    // Wait for a gap.
    add({{first, {may_give_way ? Pace::kGiveWay : Pace::kBrake}}});
    // Cross one stream, and wait for the next.
    for (int going = 1; may_give_way && 2 * first < stages && going <= kLongestAdvance; ++going)
      add({{first, {Pace::kGiveWay}}, {going, {}}, {stages, {Pace::kGiveWay}}});
    // Edge in as one passes, so that the next one stops.
    if (may_give_way && 2 * first < stages)
      add({{first, {Pace::kHold}}, {1, {Pace::kEdgeIn}}, {1, {}}, {stages, {Pace::kGiveWay}}});
    // Draw ahead or fall back to a gap in the next lane.
    for (int slower = 0; may_change && slower <= min(first, kLongestAdvance); ++slower) {
      for (Maneuver change : {kMacros[kGoLeft], kMacros[kGoRight]}) {
        add({{slower, {Pace::kEaseOff}}, {first - slower, {}}, {1, change}});
      }
    }
  }
  return plans;
}

}  // namespace

Maneuvers search_tree(const SearchSpace& space, int iterations, const Maneuvers& earlier) {
  Search search(space);
  search.suggest(earlier);
  for (const Maneuvers& plan : openings(space)) search.suggest(plan);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    allow_interruption();
    search.iterate();
  }
  return search.best();
}

}  // namespace lanewise
