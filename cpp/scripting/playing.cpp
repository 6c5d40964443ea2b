#include "scripting/playing.hpp"

#include "scripting/conditions.hpp"
#include "scripting/lines.hpp"
#include "scripting/speeds.hpp"
#include "scripting/steering.hpp"
#include "world/localisation.hpp"

namespace lanewise::script {

namespace {

template <class Kind, class... Kinds>
constexpr bool kIsAmong = (std::is_same_v<Kind, Kinds> || ...);
template <class Kind>
constexpr bool kSetsSpeed = kIsAmong<Kind, ChangeSpeed, KeepGap, Synchronise>;
template <class Kind>
constexpr bool kSteers = kIsAmong<Kind, MoveSideways, FollowCourse>;

// The world knows no reversing, and shows such an actor as standing.
Motion<float> motion_of(const World& world, int actor) {
  const auto [point, tangent] = pose_of(world, actor);
  return {point.x, point.y, angle_of(tangent), max(world.script.actors[actor].speed, 0.0f)};
}

class Storyboard {
 public:
  explicit Storyboard(World& world)
      : world_(world), state_(world.script), elements_(script_of(world).elements) {}

  bool has_placed_anyone() const { return has_placed_anyone_; }

  // Tests an element's triggers, and then those of its members.
  void visit(int index) {
    const Element& element = elements_[index];
    ElementState& state = state_.elements[index];
    if (state.phase == Phase::kComplete) return;
    if (fires(world_, element.stop)) return stop(index);
    if (state.phase == Phase::kStandby && (element.start.empty() || fires(world_, element.start)))
      start(index);
    if (state.phase != Phase::kRunning || element.actor != kNone) return;
    for_each_member(index, [&](int member) { visit(member); });
    bool is_done = element.parent != kNone;
    for_each_member(index, [&](int member) { is_done &= phase(member) == Phase::kComplete; });
    if (is_done) end(index);
  }

  // Carries a running action through a sub-step.
  void go_on(int index, float duration, float distance) {
    const int actor = elements_[index].actor;
    ElementState& state = state_.elements[index];
    const auto is_over = [&]<class Kind>(const Kind& action) {
      if constexpr (kSetsSpeed<Kind>) return carry_out(world_, actor, action, state, duration);
      if constexpr (kSteers<Kind>)
        return carry_out(world_, actor, action, state, duration, distance);
      return true;
    };
    if (std::visit(is_over, elements_[index].action)) end(index);
  }

  void interrupt(int index) {
    if (index != kNone) stop(index);
  }

 private:
  Phase phase(int index) const { return state_.elements[index].phase; }

  template <class Visit>
  void for_each_member(int index, Visit visit) const {
    for (int member = index + 1; member < elements_[index].end; member = elements_[member].end)
      visit(member);
  }

  void note(int index, Change change) {
    state_.elements[index].changed_in[static_cast<int>(change)] = state_.round;
  }

  void start(int index) {
    const Element& element = elements_[index];
    bool is_skipped = false;
    if (element.priority != Priority::kParallel) {
      for_each_member(element.parent, [&](int sibling) {
        if (phase(sibling) != Phase::kRunning) return;
        is_skipped = element.priority == Priority::kSkip;
        if (!is_skipped) end(sibling, Change::kStop);
      });
    }
    if (is_skipped) return note(index, Change::kSkip);
    for (int member = index + 1; member < element.end; ++member) {
      state_.elements[member].phase = Phase::kStandby;
      state_.elements[member].runs = 0;
    }
    ElementState& state = state_.elements[index];
    state.phase = Phase::kRunning, state.done = 0, ++state.runs;
    note(index, Change::kStart);
    std::visit([&](const auto& action) { take(index, action); }, element.action);
  }

  // Ends one run, after which the element may wait for the next.
  void end(int index, Change change = Change::kEnd) {
    for_each_member(index, [&](int member) { stop(member); });
    const Element& element = elements_[index];
    ElementState& state = state_.elements[index];
    state.phase = state.runs < element.most_runs ? Phase::kStandby : Phase::kComplete;
    note(index, change);
    if (element.actor == kNone) return;
    Actor& actor = state_.actors[element.actor];
    if (actor.longitudinal == index) actor.longitudinal = kNone;
    if (actor.lateral != index) return;
    actor.lateral = kNone;
    if (actor.line.course) put_at(world_, element.actor, pose_of(world_, element.actor));
  }

  // Ends it for good.
  void stop(int index) {
    if (phase(index) == Phase::kComplete) return;
    end(index, Change::kStop);
    state_.elements[index].phase = Phase::kComplete;
    Outcome& outcome = world_.users.mission[world_.ego].outcome;
    if (index == 0 && outcome == Outcome::kRunning) outcome = Outcome::kSuccess;
  }

  // Lets the world show an actor where its line now has it.
  void show(int index) {
    RoadUsers& users = world_.users;
    const Motion<float> motion = state_.actors[index].earlier = motion_of(world_, index);
    users.set_motion(index, motion);
    put_in_lane(world_, index, world_.map->locate(users.position(index), users.direction(index)));
    has_placed_anyone_ = true;
  }

  template <class Kind>
  void take(int index, const Kind& action) {
    const int slot = elements_[index].actor;
    if constexpr (kIsAmong<Kind, std::monostate>) {
      return;
    } else if constexpr (kIsAmong<Kind, SetVariable>) {
      double& variable = state_.variables[action.variable];
      variable = action.value + action.factor * variable;
    } else if (is_scripted(world_, slot) ||
               (kIsAmong<Kind, Teleport> && !world_.users.present(slot))) {
      Actor& actor = state_.actors[slot];
      if constexpr (kSetsSpeed<Kind> || kSteers<Kind>) {
        int& current = kSteers<Kind> ? actor.lateral : actor.longitudinal;
        interrupt(current);
        current = index;
        go_on(index, 0, 0);
        return show(slot);
      } else if constexpr (kIsAmong<Kind, Teleport>) {
        const Pose pose = resolve(world_, action.to);
        interrupt(actor.lateral);
        world_.users.set_command(slot, {Control::kScripted});
        put_at(world_, slot, pose);
        show(slot);
      } else if constexpr (kIsAmong<Kind, TakeRoute>) {
        actor.route = action.goal.get();
        if (slot != world_.ego) world_.users.mission[slot].goal = actor.route;
      } else if (slot != world_.ego) {
        interrupt(actor.lateral), interrupt(actor.longitudinal);
        world_.users.remove(slot);
        has_placed_anyone_ = true;
      }
    }
    end(index);
  }

  World& world_;
  ScriptState& state_;
  const std::vector<Element>& elements_;
  bool has_placed_anyone_ = false;
};

// Keeps count of what conditions ask about an actor's past.
void keep_count(World& world, int index, float elapsed) {
  constexpr float kStanding = 0.01f;  // m/s
  Actor& actor = world.script.actors[index];
  const float speed = std::abs(speed_of(world, index));
  const auto go_on = [&](double& seconds, bool holds) { seconds = holds ? seconds + elapsed : 0; };
  actor.travelled += speed * elapsed;
  go_on(actor.standing, speed < kStanding);
  go_on(actor.off_road, std::abs(world.users.offset[index]) > world.users.lane_half_width[index]);
  if (!is_scripted(world, index))
    go_on(actor.at_end_of_road, world.users.station_flags[index] & kExit);
}

}  // namespace

void begin(World& world) {
  const Script& script = script_of(world);
  RoadUsers& users = world.users;
  ScriptState& state = world.script;
  state.round = 0;
  state.elements.assign(script.elements.size(), {});
  state.conditions.assign(script.conditions.size(), {});
  state.variables = script.variables;
  state.actors.assign(1 + world.traffic().placed.size(), {});
  for (int slot = 0; slot < std::ssize(state.actors); ++slot) {
    state.actors[slot] = {.id = users.id[slot],
                          .line = {},
                          .speed = users.speed[slot],
                          .earlier = users.motion(slot)};
    if (is_scripted(world, slot))
      put_at(world, slot, {users.position(slot), users.direction(slot)});
  }
  for (int slot : script.absent) users.remove(slot);
  run_triggers(world, 0);
}

void choose_speeds(World& world, float duration) {
  ++world.script.round;
  for (int slot = 0; Actor& actor : world.script.actors) {
    actor.earlier = world.users.motion(slot);
    const float first_speed = actor.speed;
    if (!is_scripted(world, slot++)) {
      Storyboard(world).interrupt(actor.longitudinal), Storyboard(world).interrupt(actor.lateral);
    } else if (actor.longitudinal != kNone) {
      Storyboard(world).go_on(actor.longitudinal, duration, 0);
    }
    actor.mean_speed = (first_speed + actor.speed) / 2;
  }
}

bool move_actors(World& world, float duration) {
  bool has_leap = false;
  for (int slot = 0; slot < std::ssize(world.script.actors); ++slot) {
    if (!is_scripted(world, slot)) continue;
    const Actor& actor = world.script.actors[slot];
    if (actor.lateral == kNone) {
      drive_on(world, slot, duration, actor.mean_speed * duration);
    } else {
      Storyboard(world).go_on(actor.lateral, duration, actor.mean_speed * duration);
    }
    world.users.move_to(slot, motion_of(world, slot), duration);
    has_leap |= world.users.has_leapt(slot);
  }
  return has_leap;
}

bool run_triggers(World& world, float elapsed) {
  Storyboard storyboard(world);
  for (int slot = 0; slot < std::ssize(world.script.actors); ++slot) {
    if (is_there(world, slot)) keep_count(world, slot, elapsed);
  }
  storyboard.visit(0);
  return storyboard.has_placed_anyone();
}

}  // namespace lanewise::script
