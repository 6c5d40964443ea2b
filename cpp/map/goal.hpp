// Stretches of lane to reach, and the way to them from every lane.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "map/map.hpp"
#include "math/random.hpp"

namespace lanewise {

class Goal : public std::enable_shared_from_this<Goal> {
 public:
  struct Section {
    int lane;
    float from, to;  // s
  };

  // One way of arriving. Without an area, it has to be in one of the sections, if there are any.
  struct Arrival {
    Range time{0, kInfinity}, speed{0, kInfinity};
    std::optional<Range> heading;   // counter-clockwise from the first to the second
    std::optional<RoadEdges> area;  // that holds the body's centre
    bool is_anywhere = false;       // the sections then only show the way
    double period = 0;              // s; if it is given, arriving counts only at its multiples
  };

  // If `via` lists any lanes, the way leads along those alone. A goal with a finite `horizon`
  // knows no way from lanes that are further off, and its size does not grow with the map's.
  Goal(std::shared_ptr<const Map> map, const std::vector<Section>& sections,
       std::vector<Arrival> arrivals, const std::vector<int>& via = {}, float horizon = kInfinity);

  const Map& map() const { return *map_; }
  const std::vector<Section>& sections() const { return sections_; }
  const std::vector<Arrival>& arrivals() const { return arrivals_; }
  // In rising order. It is empty for a goal without a horizon.
  const std::vector<int>& lanes_within_horizon() const { return lanes_; }

  bool contains(Place place) const {
    return place.s >= way_from(place.lane).from && place.s <= way_from(place.lane).to;
  }
  bool has_section_on(int lane) const { return way_from(lane).from < kInfinity; }
  // `in_section` says that the vehicle is in one of the sections and faces along its lane.
  bool is_reached(bool in_section, const Box& body, float speed, double time) const;
  bool needs_section() const { return needs_section_; }
  // If it does not, all that it asks for is to last until a time.
  bool names_place() const { return names_place_; }
  double period() const { return arrivals_.empty() ? 0 : arrivals_.front().period; }
  // The speed above which no arrival counts.
  float top_speed() const { return top_speed_; }

  // Metres of road to the goal's start: 0 inside, infinite where no way leads there.
  float distance(Place place) const {
    return place.s > way_from(place.lane).to ? kInfinity
                                             : max(way_from(place.lane).from_start - place.s, 0.0f);
  }
  bool is_missed(Place place) const { return names_place_ && distance(place) == kInfinity; }
  bool reachable(int lane) const { return way_from(lane).from_start < kInfinity; }
  // How many lane changes in a row the way takes next; negative if to the right.
  int lane_changes(int lane) const { return way_from(lane).changes; }
  // Metres until it is too late for them, short of a detour.
  float last_chance(Place place) const { return way_from(place.lane).last_chance - place.s; }

  // Whether the way passes nothing blocked, and leaves time for its lane changes.
  bool is_easy(Place place) const;
  // The best successor, or kNone if none leads to the goal.
  int successor(int lane) const { return way_from(lane).successor; }

 private:
  struct Way {
    float from = kInfinity, to = kInfinity;  // the goal's section of this lane
    float from_start = kInfinity;            // m from s = 0 to the goal
    float cost = kInfinity;                  // the same with penalties
    float last_chance = kInfinity;           // an s
    int changes = 0, successor = kNone;
  };

  std::unordered_map<int, Way> find_ways(const std::vector<int>& via, float horizon) const;

  const Way& way_from(int lane) const {
    if (!is_sparse_) return ways_[lane];
    const auto found = std::ranges::lower_bound(lanes_, lane);
    return found != lanes_.end() && *found == lane ? ways_[found - lanes_.begin()] : ways_.back();
  }

  std::shared_ptr<const Map> map_;
  std::vector<Section> sections_;
  std::vector<int> lanes_;
  std::vector<Way>
      ways_;  // by lane; or if sparse, one for each of `lanes_` and a last for the rest
  bool is_sparse_ = false;
  std::vector<Arrival> arrivals_;
  bool needs_section_, names_place_;
  float top_speed_ = 0;
};

}  // namespace lanewise
