#include "map/center_line.hpp"

#include <algorithm>
#include <stdexcept>

namespace lanewise {

namespace {

constexpr double kShortestChord = 0.4;  // m; the direction of a shorter one is mostly noise
constexpr double kWidestSpread = 8;     // m to either side of a corner
constexpr double kFineChord = 2;        // m; nobody samples a straight this finely

// Which of the intervals between `ends` holds `s`, and how far through it that is.
struct Between {
  Between(const std::vector<double>& ends, double s)
      : end(std::upper_bound(ends.begin() + 1, ends.end() - 1, s) - ends.begin()),
        share(ends[end] > ends[end - 1] ? (s - ends[end - 1]) / (ends[end] - ends[end - 1]) : 0) {}

  double of(const std::vector<double>& values) const {
    return std::lerp(values[end - 1], values[end], share);
  }

  std::ptrdiff_t end;
  double share;
};

// The turn that two successive corners agree on.
double common_turn(double a, double b) {
  return a * b <= 0 ? 0 : std::abs(a) < std::abs(b) ? a : b;
}

}  // namespace

CenterLine::CenterLine(const LaneDescription& lane) : lane_(lane), distances_{0} {
  const std::vector<MapPoint>& line = lane.center;
  for (std::size_t k = 1; k < line.size(); ++k) {
    const double step = std::hypot(line[k][0] - line[k - 1][0], line[k][1] - line[k - 1][1]);
    distances_.push_back(length() + step);
  }
  if (!(length() > 0 && length() < 1e6) || lane.width.size() != line.size() ||
      lane.elevation.size() != line.size()) {
    throw std::invalid_argument("a lane needs a length, and a width and elevation at each point");
  }
  spread_turns();
}

CenterLine::Sample CenterLine::at(double s) const {
  const Between where(distances_, s);
  const MapPoint &from = lane_.center[where.end - 1], &to = lane_.center[where.end];
  return {std::lerp(from[0], to[0], where.share), std::lerp(from[1], to[1], where.share),
          where.of(lane_.width), where.of(lane_.elevation)};
}

double CenterLine::heading(double s) const { return Between(knots_, s).of(headings_); }

void CenterLine::spread_turns() {
  struct Chord {
    double start, length, heading;
  };
  std::vector<Chord> chords;
  const std::vector<MapPoint>& line = lane_.center;
  for (std::size_t from = 0, to = 1; to < line.size(); ++to) {
    const double span = distances_[to] - distances_[from];
    if (to + 1 < line.size() && min(span, length() - distances_[to]) < kShortestChord) continue;
    const double last = chords.empty() ? 0 : chords.back().heading;
    const double direction = std::atan2(line[to][1] - line[from][1], line[to][0] - line[from][0]);
    chords.push_back({distances_[from], span, last + wrap_angle(direction - last)});
    from = to;
  }

  const int last = static_cast<int>(chords.size()) - 1;
  // The curvature around the corner at which chord `k` starts.
  const auto bend = [&](int k) {
    if (k < 1 || k > last) return 0.0;
    return 2 * (chords[k].heading - chords[k - 1].heading) /
           (chords[k].length + chords[k - 1].length);
  };
  // The lane's ends carry on the bend next to them, unless that is a lone corner or ends a
  // straight.
  const auto end_turn = [&](const Chord& chord, int beside, double next, double second) {
    if (chord.length > kFineChord + 2 * chords[clamp(beside, 0, last)].length) return 0.0;
    const double curvature = chord.length < kFineChord ? next : common_turn(next, second);
    return curvature * min(chord.length / 2, kWidestSpread);
  };
  const auto add = [&](double s, double heading) {
    knots_.push_back(s);
    headings_.push_back(heading);
  };
  add(0, chords[0].heading - end_turn(chords[0], 1, bend(1), bend(2)));
  for (int k = 0; k <= last; ++k) {
    // Next to a much shorter chord, this one is a straight that ends there.
    const auto [start, span, heading] = chords[k];
    const auto spread = [&, span = span](int other) {
      return min(min(span, 2 * chords[clamp(other, 0, last)].length) / 2, kWidestSpread);
    };
    add(start + spread(k - 1), heading);
    add(max(start + span - spread(k + 1), knots_.back()), heading);
  }
  add(length(),
      chords[last].heading + end_turn(chords[last], last - 1, bend(last), bend(last - 1)));
}

}  // namespace lanewise
