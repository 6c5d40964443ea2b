// A picture from above, in which the vehicle faces up: row 0 is furthest ahead, and column 0
// furthest to the left.
#include <algorithm>

#include "observers/observer.hpp"
#include "world/stop_lines.hpp"

namespace lanewise {

namespace {

constexpr int kMostCells = 256;  // along one side

enum Channel { kRoad, kRoute, kStop, kOccupied, kForward, kLeftward };
constexpr const char* kChannels[] = {"road",     "route",         "stop",
                                     "occupied", "forward_speed", "leftward_speed"};

// In m, from the centre of the vehicle's body.
struct Raster {
  int rows, columns;
  float ahead, behind, aside;

  int cells() const { return rows * columns; }
  Vector cell_size() const { return {(ahead + behind) / rows, 2 * aside / columns}; }
};

class Picture {
 public:
  Picture(const Raster& raster, const Box& own, float* channels)
      : raster_(raster), own_(own), channels_(channels) {}

  float& at(Channel channel, int cell) { return channels_[channel * raster_.cells() + cell]; }

  Box seen(const Box& box) const {
    return {in_frame(own_.direction, box.center - own_.center),
            in_frame(own_.direction, box.direction), box.half_length, box.half_width};
  }

  // On the map, with `margin` metres more all around.
  Bounds bounds(float margin) const {
    const float middle = (raster_.ahead - raster_.behind) / 2;
    return Box{own_.center + middle * own_.direction, own_.direction,
               raster_.ahead - middle + margin, raster_.aside + margin}
        .bounds();
  }

  // Calls visit(cell, depth) for the cells near a box that has been `seen`. `depth` is how far the
  // cell's centre lies within the box's ends and within its sides, and is negative outside.
  template <class Visit>
  void for_each_cell_near(const Box& box, Visit visit) const {
    const Vector size = raster_.cell_size();
    const auto [low, high] = box.bounds();
    const auto index = [](float position, int count) {
      return static_cast<int>(clamp(position, 0.0f, static_cast<float>(count)));
    };
    const int first_row = index((raster_.ahead - high.x) / size.x, raster_.rows);
    const int end_row = index((raster_.ahead - low.x) / size.x + 1, raster_.rows);
    const int first_column = index((raster_.aside - high.y) / size.y, raster_.columns);
    const int end_column = index((raster_.aside - low.y) / size.y + 1, raster_.columns);
    for (int row = first_row; row < end_row; ++row) {
      for (int column = first_column; column < end_column; ++column) {
        const Vector center{raster_.ahead - (row + 0.5f) * size.x,
                            raster_.aside - (column + 0.5f) * size.y};
        const Vector local = in_frame(box.direction, center - box.center);
        visit(row * raster_.columns + column,
              Vector{box.half_length - std::abs(local.x), box.half_width - std::abs(local.y)});
      }
    }
  }

  // Calls visit(cell, share) for the cells that a box covers. The share of the cell is exact for a
  // box that lies square to the picture.
  template <class Visit>
  void for_each_cell_under(const Box& box, Visit visit) const {
    const Vector size = raster_.cell_size();
    const Box cell{{}, {1, 0}, size.x / 2, size.y / 2};
    const float along = cell.reach(box.direction), across = cell.reach(left_of(box.direction));
    const auto share = [](float depth, float half_cell, float half_box) {
      return clamp(depth + half_cell, 0.0f, 2 * min(half_cell, half_box)) / (2 * half_cell);
    };
    for_each_cell_near(box, [&](int index, Vector depth) {
      visit(index, share(depth.x, along, box.half_length) * share(depth.y, across, box.half_width));
    });
  }

 private:
  const Raster& raster_;
  Box own_;
  float* channels_;
};

void draw_lanes(const View& view, Picture& picture) {
  constexpr float kHalfPiece = 0.55f;  // m; stations are at most 1 m apart
  constexpr float kWidestHalf = 5, kSteepest = 0.15f;
  const Map& map = *view.world.map;
  const Place own = view.world.users.place(view.slot);
  const Vector position = view.world.users.position(view.slot);
  const Goal* const goal = view.world.goal_of(view.slot);
  map.for_each_station_near(picture.bounds(kWidestHalf), [&](Place place, const Station& station) {
    if (map.are_separated(own, place, kSteepest * norm(station.point - position))) return;
    const bool is_on_route =
        goal && goal->distance(place) < kInfinity && goal->lane_changes(place.lane) == 0;
    const Box piece{station.point, station.tangent, kHalfPiece, station.half_width};
    picture.for_each_cell_near(picture.seen(piece), [&](int cell, Vector depth) {
      if (min(depth.x, depth.y) < 0) return;
      picture.at(kRoad, cell) = 1;
      if (is_on_route) picture.at(kRoute, cell) = 1;
    });
  });
}

void draw_stop_lines(const View& view, const Raster& raster, Picture& picture) {
  const World& world = view.world;
  const Place from = world.users.place(view.slot);
  for_each_stop_line(world, view.slot, from, raster.ahead + raster.aside, [&](LineAhead ahead) {
    const StopLine& line = world.map->stop_lines()[ahead.line];
    const LightState light = aspect_of(world, line.light).state;
    const bool must_stop =
        light == LightState::kRed ||
        (line.kind == StopKind::kStop && !has_stopped_at(world.users, view.slot, ahead));
    const float urgency = must_stop ? 1 : light == LightState::kYellow ? 0.5f : 0;
    const Place place{line.lane, line.s};
    const Pose pose = world.map->pose(place);
    const Box bar{pose.point, pose.tangent, raster.cell_size().x / 2,
                  world.map->station(place).half_width};
    picture.for_each_cell_under(picture.seen(bar), [&](int cell, float share) {
      picture.at(kStop, cell) = max(picture.at(kStop, cell), urgency * share);
    });
    return true;
  });
}

// Others' speeds are relative to the vehicle, whose own cells hold its speed over the ground.
void draw_road_users(const View& view, Picture& picture) {
  constexpr float kHalfScale = 8;  // m/s
  const auto squashed = [](float speed) { return speed / (std::abs(speed) + kHalfScale); };
  const RoadUsers& users = view.world.users;
  for (int slot = 0; slot < users.slots; ++slot) {
    if (!users.present(slot) || !view.world.on_one_level(view.slot, slot)) continue;
    const Vector frame = slot == view.slot ? Vector{} : users.velocity(view.slot);
    const Vector velocity = in_frame(users.direction(view.slot), users.velocity(slot) - frame);
    picture.for_each_cell_under(picture.seen(users.box(slot)), [&](int cell, float share) {
      if (share <= picture.at(kOccupied, cell)) return;
      picture.at(kOccupied, cell) = share;
      picture.at(kForward, cell) = share * squashed(velocity.x);
      picture.at(kLeftward, cell) = share * squashed(velocity.y);
    });
  }
}

const Registered<BlockFactory> kGridBlock("grid", [](const Options& options) {
  const Raster raster{options.count("rows", kMostCells), options.count("columns", kMostCells),
                      options.number("ahead"), options.number("behind"), options.number("aside")};
  Block block;
  for (const std::string channel : kChannels) {
    for (int cell = 0; cell < raster.cells(); ++cell) {
      block.names.push_back(channel + "." + std::to_string(cell / raster.columns) + "." +
                            std::to_string(cell % raster.columns));
    }
  }
  block.write = [=, size = static_cast<int>(block.names.size())](const View& view,
                                                                 FeatureWriter& out) {
    Picture picture(raster, view.world.users.box(view.slot), out.blank(size));
    draw_lanes(view, picture);
    draw_stop_lines(view, raster, picture);
    draw_road_users(view, picture);
  };
  return block;
});

}  // namespace

}  // namespace lanewise
