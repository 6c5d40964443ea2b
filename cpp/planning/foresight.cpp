#include "planning/foresight.hpp"

#include <unordered_map>

#include "planning/goal_cost.hpp"
#include "runtime/interruption.hpp"
#include "simulation/replay.hpp"

namespace lanewise {

namespace {

constexpr double kLongestTick = 0.05, kStage = 0.3, kLongestPlan = 30;  // s
// Within what CommonRoad's vehicle type 2 can do, whose engine gives less at speed.
constexpr float kSteeringRate = 0.39f, kGrip = 8, kPower = 80;  // rad/s, m/s^2, m^2/s^3
constexpr float kLateralJerk = 14;                              // m/s^3
constexpr std::array kAccelerations{0.0f, -1.0f, 1.0f, -3.0f, 2.5f, -7.0f, 3.9f};
constexpr std::array kSteeringShares{0.0f, -0.3f, 0.3f, -1.0f, 1.0f};

struct Node {
  Motion<float> motion;
  float steering;                    // rad
  float effort = 0, rank = 0;        // so far, and with the guess at the rest
  int parent = kNone;                // in the stage before
  float acceleration = 0, rate = 0;  // that led here
  int ticks = 0;                     // of them; fewer than a stage's if it has arrived
};

class Search {
 public:
  explicit Search(const View& view);

  // Returns whether it arrives.
  bool run(int width, float margin);
  std::vector<State> trajectory() const;

 private:
  double time_of(int tick) const { return world_.time + tick * tick_; }
  Box box_of(const Motion<float>& at) const {
    return body_.box({at.x, at.y}, direction_of(at.heading));
  }

  void advance(Node& node) const;
  bool is_blocked(Box box, int tick, float margin) const;
  bool has_arrived(const Node& node, const Box& box, int tick) const;
  std::vector<Node> best_of(std::vector<Node> children, int width) const;

  const World& world_;
  const int slot_;
  const Body body_;
  const Goal& goal_;
  const GoalCost goal_cost_;
  double tick_;
  int stage_ticks_, last_tick_;
  int rim_ticks_ = 0;                      // for which it may jut out, if it starts so
  std::vector<std::vector<Box>> others_;   // by tick
  std::vector<std::vector<Node>> stages_;  // each with its best first
};

Search::Search(const View& view)
    : world_(view.world),
      slot_(view.slot),
      body_(world_.users.body(slot_)),
      goal_(*world_.goal_of(slot_)),
      goal_cost_(goal_) {
  const RoadUsers& users = world_.users;
  const double period = goal_.period() > 0 ? goal_.period() : kLongestTick;
  tick_ = max(period / std::ceil(period / kLongestTick - kTimeTolerance), 0.01);
  stage_ticks_ = static_cast<int>(std::ceil(kStage / tick_ - kTimeTolerance));
  const double left = min(users.mission[slot_].deadline - world_.time, kLongestPlan);
  last_tick_ = max(static_cast<int>(left / tick_ + 0.5), 1);
  if (world_.map->edges().touch(users.box(slot_))) rim_ticks_ = 5 * stage_ticks_;

  others_.resize(last_tick_ + 1);
  for (int tick = 0; tick <= last_tick_; ++tick) {
    const double time = recording_time(world_, time_of(tick));
    for (const Recorded& each : world_.traffic().recording.vehicles) {
      if (each.id == users.id[slot_] || time < each.frames.front().time - tick_ ||
          time > each.frames.back().time + tick_ / 2) {
        continue;
      }
      const Motion<float> at = each.frame_at(&Frame::time, time).motion;
      others_[tick].push_back(each.type.body.box({at.x, at.y}, direction_of(at.heading)));
    }
    for (int other = 0; other < users.used; ++other) {
      if (users.control[other] == Control::kParked) others_[tick].push_back(users.box(other));
    }
  }
}

void Search::advance(Node& node) const {
  const auto tick = static_cast<float>(tick_);
  const float curvature = curvature_of(node.steering + node.rate * tick / 2, body_.wheelbase);
  node.motion = lanewise::advance(node.motion, node.acceleration, curvature, tick);
  node.steering = clamp(node.steering + node.rate * tick, -kMaxSteering, kMaxSteering);
}

bool Search::is_blocked(Box box, int tick, float margin) const {
  box.half_length += margin, box.half_width += margin;
  const auto hits = [&](const Box& other) {
    const Vector apart = other.center - box.center;
    const float reach = box.half_length + box.half_width + other.half_length + other.half_width;
    return dot(apart, apart) < square(reach) && overlap(box, other);
  };
  const RoadEdges& edges = world_.map->edges();
  return std::ranges::any_of(others_[tick], hits) ||
         (tick > rim_ticks_ ? edges.touch(box) : !edges.enclose(box.center));
}

bool Search::has_arrived(const Node& node, const Box& box, int tick) const {
  if (goal_.period() > 0 && !period_ends(goal_.period(), time_of(tick - 1), time_of(tick)))
    return false;
  const auto is_in_section = [&] {
    const LanePosition at = world_.map->locate({node.motion.x, node.motion.y}, box.direction);
    return goal_.contains(at.place) && world_.map->within_lane(at);
  };
  const auto reaches = [&](bool in_section) {
    return goal_.is_reached(in_section, box, node.motion.speed, time_of(tick));
  };
  return reaches(true) && (!goal_.needs_section() || is_in_section());
}

// The best in each small cell of the state space. So that it does not stake all on one gap or one
// speed, the second best in each large cell comes after the best of all others, and so on.
std::vector<Node> Search::best_of(std::vector<Node> children, int width) const {
  constexpr float kCrowding = 0.3f;  // the rank that each better one in its large cell adds
  const auto cell = [](const Node& node, float metres, float radians, float speed) {
    std::uint64_t key = 0;
    const auto [x, y, heading, own_speed] = node.motion;
    const float turning = own_speed * node.steering;
    for (float value :
         {x / metres, y / metres, heading / radians, own_speed / speed, turning / (6 * radians)})
      key = scramble(key + static_cast<std::uint64_t>(std::lround(value)));
    return key;
  };
  std::ranges::stable_sort(children, {}, &Node::rank);
  std::unordered_map<std::uint64_t, int> small, large;
  std::erase_if(children,
                [&](const Node& node) { return small[cell(node, 0.25f, 0.02f, 0.3f)]++ > 0; });
  for (Node& node : children) {
    const auto better = static_cast<float>(large[cell(node, 1.5f, 0.25f, 2)]++);
    node.rank = std::log1p(node.rank) + kCrowding * better;
  }
  std::ranges::stable_sort(children, {}, &Node::rank);
  children.resize(min<std::size_t>(children.size(), width));
  return children;
}

bool Search::run(int width, float margin) {
  const RoadUsers& users = world_.users;
  // A problem does not say how the wheel stands.
  stages_ = {{}};
  for (float curvature : {users.curvature[slot_], users.lane_curvature[slot_]})
    stages_[0].push_back({users.motion(slot_), std::atan(curvature * body_.wheelbase)});

  for (int first = 0; first < last_tick_; first += stage_ticks_) {
    allow_interruption();
    const int ticks = min(stage_ticks_, last_tick_ - first);
    std::vector<Node> children, arrived;
    for (int parent = 0; const Node& from : stages_.back()) {
      const float speed = from.motion.speed;
      const float most_rate =
          min(kSteeringRate, kLateralJerk * body_.wheelbase / square(speed + 0.1f));
      for (float acceleration : kAccelerations) {
        for (float share : kSteeringShares) {
          Node node{from.motion,      from.steering,
                    from.effort,      0,
                    parent,           min(acceleration, kPower / (speed + 2)),
                    share * most_rate};
          bool is_alive = true, is_there = false;
          Box box{};
          while (is_alive && !is_there && node.ticks < ticks) {
            advance(node);
            box = box_of(node.motion);
            const float sideways =
                square(node.motion.speed) * curvature_of(node.steering, body_.wheelbase);
            const float strain = square(node.acceleration) + square(sideways);
            node.effort += 0.2f * (strain + square(share)) * static_cast<float>(tick_);
            is_alive = !is_blocked(box, first + ++node.ticks, margin) && strain < square(kGrip);
            is_there = is_alive && has_arrived(node, box, first + node.ticks);
          }
          if (!is_alive) continue;
          node.rank = node.effort +
                      (is_there ? 0 : goal_cost_(box, node.motion.speed, time_of(first + ticks)));
          (is_there ? arrived : children).push_back(node);
        }
      }
      ++parent;
    }
    if (!arrived.empty()) {
      stages_.push_back({std::ranges::min(arrived, {}, &Node::rank)});
      return true;
    }
    if (children.empty()) break;
    stages_.push_back(best_of(std::move(children), width));
  }
  return false;
}

std::vector<State> Search::trajectory() const {
  std::vector<Node> chain{stages_.back().front()};
  for (auto stage = std::ssize(stages_) - 2; stage >= 0; --stage)
    chain.push_back(stages_[stage][chain.back().parent]);
  Node node = chain.back();
  std::vector<State> states{state_of(world_, slot_)};
  const auto drive = [&](float acceleration, float rate, int ticks) {
    node.acceleration = acceleration, node.rate = rate;
    for (int tick = 0; tick < ticks; ++tick) {
      advance(node);
      const auto [x, y] = world_.map->to_map({node.motion.x, node.motion.y});
      const double time = time_of(static_cast<int>(states.size()));
      states.push_back({time, x, y, wrap_angle(node.motion.heading), node.motion.speed});
    }
  };
  for (auto step = chain.rbegin() + 1; step != chain.rend(); ++step)
    drive(step->acceleration, step->rate, step->ticks);
  // The caller's step may reach past the end.
  drive(0, 0, static_cast<int>(std::ceil(1 / tick_)));
  return states;
}

}  // namespace

std::vector<State> plan_with_foresight(const View& view, int beam_width) {
  // A narrow beam with ample margins solves most problems, and soonest.
  constexpr std::pair<int, float> kAttempts[] = {{25, 0.2f}, {5, 0.06f}, {1, 0.015f}};  // m
  Search search(view);
  for (const auto& [divisor, margin] : kAttempts) {
    if (search.run(max(beam_width / divisor, 1), margin)) break;
  }
  return search.trajectory();
}

}  // namespace lanewise
