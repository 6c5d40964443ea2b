// What lies beyond a lane's borders: solid lines, and oncoming traffic.
#include "map/map.hpp"

namespace lanewise {

void Map::mark_solid_lines(int index, int side, const std::vector<Range>& stretches) {
  constexpr float kRounding = 0.01f;  // m
  for (const auto [from, to] : stretches) {
    for (Station& here : mutable_stations(index)) {
      if (here.s > from - kRounding && here.s < to + kRounding) here.flags |= solid_towards(side);
    }
  }
}

void Map::find_oncoming(int index) {
  constexpr float kWidestStrip = 0.6f;  // m of road between the two lanes
  constexpr float kOpposite = -0.95f;   // cosine
  const auto is_across = [&](const Station& here, const LanePosition& there) {
    const float between =
        std::abs(there.offset) - here.half_width - station(there.place).half_width;
    return dot(there.tangent, here.tangent) < kOpposite && std::abs(between) < kWidestStrip &&
           there.place.s > -1 && there.place.s < lane(there.place.lane).length + 1 &&
           !(station(there.place).flags & kBlocked) && !are_separated({index, here.s}, there.place);
  };
  Place guess;  // from the station before, as long as the lanes run alongside
  for (int at = lanes_[index].first_station; Station& here : mutable_stations(index)) {
    const int own = at++;
    if ((here.flags & (kTight | kBlocked)) ||
        (here.beside(kLeft).place && here.beside(kRight).place))
      continue;
    if (!guess || !is_across(here, project_from(guess, here.point))) {
      guess = {};
      const float reach = here.half_width + widest_half_width_ + kWidestStrip;
      station_grid_.near(around(here.point, {reach, reach}), [&](int other) {
        const Station& there = stations_[other];
        if (guess || dot(there.tangent, here.tangent) > kOpposite ||
            std::abs(dot(there.point - here.point, here.tangent)) > 1) {
          return;
        }
        const Place place{lane_of_station_[other], there.s};
        if (is_across(here, project_from(place, here.point))) guess = place;
      });
      if (!guess) continue;
    }
    const auto [place, offset, tangent] = project_from(guess, here.point);
    guess = place;
    // Each lane has the other on the same side.
    const Box across{here.point + 0.5f * offset * left_of(here.tangent), tangent, 0,
                     std::abs(offset) / 2};
    if (edges_.touch(across)) continue;
    if (oncoming_.empty()) oncoming_.resize(stations_.size());
    oncoming_[own] = {place, offset};
    here.flags |= kTwoWay;
    oncoming_sides_ += offset > 0 ? kLeft : kRight;
  }
}

}  // namespace lanewise
