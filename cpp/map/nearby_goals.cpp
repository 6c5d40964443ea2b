#include "map/nearby_goals.hpp"

#include "runtime/interruption.hpp"

namespace lanewise {

namespace {

constexpr float kSpacing = 40;       // m along a lane from one goal to the next
constexpr float kGoalLength = 15;    // m, as for the ego's goals
constexpr float kShortestWay = 20;   // m
constexpr float kLongEnough = 0.6f;  // of the longest way that there is
constexpr float kDetour = 1.5f;      // times the farthest way; a car in the wrong lane is not lost

constexpr int kMostLanes = 16;
constexpr float kFirstVaried = 12;  // m into a lane at which the first of its varied goals ends

// With so many `lanes` to each side.
std::vector<Goal::Section> sections_across(const Map& map, Place end, int lanes) {
  std::vector<Goal::Section> sections;
  for (int shift = -lanes; shift <= lanes; ++shift) {
    if (const Place place = map.shifted(end, shift).place) {
      sections.push_back({place.lane, max(place.s - kGoalLength, 0.0f), place.s});
    }
  }
  return sections;
}

}  // namespace

NearbyGoals::NearbyGoals(std::shared_ptr<const Map> map, std::span<const Place> places,
                         float farthest, bool are_varied)
    : by_lane_(map->lane_count()), farthest_(farthest) {
  const auto stretch_of = [&](Place place) {
    return static_cast<int>((place.s + (are_varied ? kSpacing - kFirstVaried : 0)) / kSpacing);
  };
  for (std::size_t k = 0; k < places.size(); ++k) {
    const Place end = places[k];
    const bool ends_stretch = k + 1 == places.size() || places[k + 1].lane != end.lane ||
                              stretch_of(places[k + 1]) != stretch_of(end);
    if (!ends_stretch || end.s < kGoalLength / 3) continue;
    allow_interruption();
    const bool is_one_lane = are_varied && goals_.size() % 2 == 0;
    const auto& goal = goals_.emplace_back(std::make_shared<Goal>(
        map, sections_across(*map, end, is_one_lane ? 0 : kMostLanes),
        std::vector<Goal::Arrival>(1), std::vector<int>(), kDetour * farthest));
    for (int lane : goal->lanes_within_horizon()) by_lane_[lane].push_back(goal.get());
  }
}

const Goal* NearbyGoals::draw(Place from, float reach, Random random) const {
  if (goals_.empty()) return nullptr;
  const auto way_to = [&](const Goal* goal) {
    const float distance = goal->distance(from);
    return distance <= min(reach, farthest_) && goal->is_easy(from) ? distance : 0;
  };
  float longest = 0;
  for (const Goal* goal : by_lane_[from.lane]) longest = max(longest, way_to(goal));
  const float shortest = max(kLongEnough * longest, kShortestWay);
  const Goal* drawn = nullptr;
  for (int seen = 0; const Goal* goal : by_lane_[from.lane]) {
    if (way_to(goal) >= shortest && random.below(++seen) == 0) drawn = goal;
  }
  return drawn;
}

}  // namespace lanewise
