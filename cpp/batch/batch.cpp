#include "batch/batch.hpp"

#include <algorithm>
#include <stdexcept>

#include "batch/learned_traffic.hpp"
#include "simulation/episode.hpp"
#include "simulation/handover.hpp"
#include "simulation/self_play.hpp"

namespace lanewise {

namespace {

template <class T>
std::unique_ptr<T> copy_of(const T* original) {
  return original ? std::make_unique<T>(*original) : nullptr;
}

// Cars join for as long as the ego's time lasts, so that an episode comes to an end.
bool admits_late_players(const World& world) {
  const SelfPlay* self_play = world.scene->self_play.get();
  return self_play && self_play->has_late_players &&
         world.time < world.users.mission[world.ego].deadline - kTimeTolerance;
}

}  // namespace

Batch::Batch(BatchSettings settings, int size)
    : settings_(std::move(settings)),
      entries_(size),
      seats_(static_cast<std::size_t>(size) * settings_.seats),
      monitors_(seats_.size()),
      pool_(settings_.threads),
      missing_(size) {}

Batch::Batch(const Batch& other) : Batch(other.settings_, other.size()) {
  for (int index = 0; index < size(); ++index) {
    const Entry& original = other.entries_[index];
    if (!original.world) continue;
    put(index, copy_of(original.world.get()), original.reward);
    entries_[index].meter = copy_of(original.meter.get());
    entries_[index].seed = original.seed;
  }
  seats_ = other.seats_;
  monitors_ = other.monitors_;
}

World& Batch::world(int index) {
  check_filled();
  return *entries_.at(index).world;
}

bool Batch::is_running(int index) const {
  for (int row = index; row < rows(); row += size()) {
    if (is_playing(row)) return true;
  }
  return false;
}

std::int64_t Batch::player_id(int row) const {
  const int slot = seats_[row].slot;
  return slot == kNone ? kNone : entries_[row % size()].world->users.id[slot];
}

void Batch::set_scene(int index, std::shared_ptr<const Scene> scene,
                      std::shared_ptr<const Reward> reward) {
  std::shared_ptr<World> world = entries_.at(index).world;
  if (!world || world->scene != scene) world = std::make_shared<World>(make_world(scene));
  put(index, std::move(world), std::move(reward));
}

void Batch::adopt(int index, std::shared_ptr<World> world, std::shared_ptr<const Reward> reward,
                  std::shared_ptr<Meter> meter) {
  put(index, std::move(world), std::move(reward));
  entries_[index].meter = std::move(meter);
  seat_ego(index);
}

void Batch::put(int index, std::shared_ptr<World> world, std::shared_ptr<const Reward> reward) {
  Entry& entry = entries_.at(index);
  missing_ -= !entry.world;
  has_traffic_agents_ |= world->has_traffic_agents();
  entry.perceived = copy_of(world->imperfections.affect_sight() ? world.get() : nullptr);
  entry.world = std::move(world);
  entry.reward = std::move(reward);
  for (int row = index; row < rows(); row += size()) seats_[row] = {};
}

void Batch::check_filled() const {
  if (missing_ > 0) throw std::logic_error("the batch has yet to be given all its worlds");
}

void Batch::reset(const bool* chosen, const std::uint64_t* seeds, BatchOutput out) {
  check_filled();
  pool_.for_each(size(), [&](int index) {
    if (chosen[index]) start(index, seeds[index], out);
  });
}

void Batch::observe(BatchOutput out) {
  check_filled();
  clear_rewards(out);
  pool_.for_each(size(), [&](int index) { report(index, out); });
}

void Batch::step(std::span<const double> actions, BatchOutput out, std::span<const Plan> plans) {
  if (std::ssize(actions) != static_cast<std::ptrdiff_t>(rows()) * agent().action_width()) {
    throw std::invalid_argument("one action for each row");
  }
  if (!plans.empty() && size() > 1) throw std::invalid_argument("plans are for one world");
  if (agent().actions) agent().actions->check(actions);
  prepare_step();
  clear_rewards(out);

  // A large batch does not fit in the cache. So each step begins with the worlds that the last one
  // ended on, and each world is loaded while the one before it is stepped.
  backwards_ = !backwards_;
  const auto index_of = [&](int turn) {
    return backwards_ ? max(size() - 1 - turn, 0) : min(turn, size() - 1);
  };
  pool_.for_each(size(), [&](int turn) {
    const int index = index_of(turn);
    if (settings_.at_end == AtEnd::kStop && !is_running(index)) {
      return take_turn(index, actions, plans, *entries_[index].world, out);
    }
    prefetch(entries_[index_of(turn + 2)].world.get(), sizeof(World));  // it locates its arrays
    const World& upcoming = *entries_[index_of(turn + 1)].world;
    upcoming.order.prefetch();
    upcoming.junctions.store.prefetch(0, 1);
    // Another thread may be changing its ego's slot, which is mostly among the first.
    prefetch(&upcoming.users.mission[0], kVectorWidth * sizeof(Mission));
    take_turn(index, actions, plans, upcoming, out);
  });
}

bool Batch::prepare_step() {
  check_filled();
  if (!has_traffic_agents_) return false;
  std::vector<World*> worlds;
  for (int index = 0; index < size(); ++index) {
    World& world = *entries_[index].world;
    const bool is_stepped = is_running(index) || settings_.at_end == AtEnd::kContinue;
    if (is_stepped && world.has_traffic_agents()) worlds.push_back(&world);
  }
  decide_for_traffic(worlds, &pool_);
  return true;
}

void Batch::take_turn(int index, std::span<const double> actions, std::span<const Plan> plans,
                      const World& upcoming, BatchOutput out) {
  if (is_running(index) || settings_.at_end == AtEnd::kContinue) {
    advance(index, actions, plans, upcoming, out);
  } else if (settings_.at_end == AtEnd::kRestart) {
    upcoming.users.store.prefetch(0, 1);
    start(index, next_episode_seed(entries_[index].seed), out);
  } else {
    for (int row = index; row < rows(); row += size()) seats_[row].slot = kNone;
    report(index, out);
  }
}

void Batch::start(int index, std::uint64_t seed, BatchOutput out) {
  Entry& entry = entries_[index];
  lanewise::reset(*entry.world, entry.seed = seed);
  seat_ego(index);
  if (entry.world->scene->self_play) seat_newcomers(index);
  report(index, out);
}

void Batch::advance(int index, std::span<const double> actions, std::span<const Plan> plans,
                    const World& upcoming, BatchOutput out) {
  const Entry& entry = entries_[index];
  World& world = *entry.world;
  for (int row = index; row < rows(); row += size()) {
    Seat& seat = seats_[row];
    if (seat.slot == kNone) continue;
    if (seat.is_playing() || settings_.at_end == AtEnd::kContinue) {
      if (entry.reward) seat.before = RewardBaseline(world, seat.slot);
      agent().act(world, seat.slot, actions.data() + std::ptrdiff_t{row} * agent().action_width());
    } else {
      hand_back(world, std::exchange(seat.slot, kNone));
    }
  }

  if (entry.meter) {
    entry.meter->step(world, agent().dt, plans);
  } else if (&upcoming == &world) {
    lanewise::step(world, agent().dt, plans);
  } else {
    step_before(upcoming, world, agent().dt, plans);
  }

  for (int row = index; row < rows() && entry.reward; row += size()) {
    if (seats_[row].slot != kNone) write_rewards(entry, row, out);
  }
  if (settings_.seats > 1 && admits_late_players(world)) seat_newcomers(index);
  report(index, out);
}

void Batch::clear_rewards(BatchOutput out) const {
  std::fill_n(out.terms, static_cast<std::ptrdiff_t>(reward_term_count()) * rows(), 0.0);
  if (has_costs()) std::fill_n(out.costs, kCostNames.size() * rows(), 0.0f);
}

void Batch::write_rewards(const Entry& entry, int row, BatchOutput out) {
  static constexpr Faults kNoFaults;
  const Seat& seat = seats_[row];
  const bool needs_faults = entry.reward->needs_faults();
  std::optional<Monitor>& monitor = monitors_[row];
  if (needs_faults || has_costs()) monitor->measure(*entry.world, needs_faults);
  entry.reward->write_terms(seat.before, *entry.world, seat.slot,
                            needs_faults ? monitor->faults() : kNoFaults, out.terms + row, rows());
  for (std::size_t k = 0; k < kCostNames.size() && has_costs(); ++k) {
    out.costs[k * rows() + row] = monitor->costs()[k];
  }
}

void Batch::seat_player(const Entry& entry, int row, int slot) {
  seats_[row] = {slot, seats_[row].players + 1, entry.world->users.mission[slot].outcome, {}};
  if (entry.reward && (entry.reward->needs_faults() || has_costs())) {
    monitors_[row].emplace(*entry.world, slot);
  }
}

void Batch::seat_ego(int index) {
  for (int row = index; row < rows(); row += size()) seats_[row] = {};
  seat_player(entries_[index], index, entries_[index].world->ego);
}

void Batch::seat_newcomers(int index) {
  World& world = *entries_[index].world;
  const int seats = min(settings_.seats, world.scene->self_play->most_players);
  Candidates candidates(world);
  for (int row = index + size(); row < seats * size(); row += size()) {
    if (seats_[row].slot != kNone || seats_[row].players == kMostPlayersPerSeat) continue;
    const int slot = candidates.next_to_join();
    if (slot == kNone) return;
    seat_player(entries_[index], row, slot);
  }
}

void Batch::report(int index, BatchOutput out) {
  Entry& entry = entries_[index];
  const int feature_count = agent().feature_count(), choices = agent().choices();
  for (std::ptrdiff_t row = index; row < rows(); row += size()) {
    Seat& seat = seats_[row];
    float* const features = out.features + row * feature_count;
    bool* const action_mask = out.action_mask ? out.action_mask + row * choices : nullptr;
    if (seat.slot == kNone) {
      if (out.clears_empty_seats) {
        std::fill_n(features, feature_count, 0.0f);
        if (action_mask) std::fill_n(action_mask, choices, false);
      }
      seat.outcome = Outcome::kRunning;
    } else {
      const World& seen = as_perceived(*entry.world, seat.slot, entry.perceived);
      agent().observe(view_of(seen, seat.slot), features, action_mask);
      seat.outcome = entry.world->users.mission[seat.slot].outcome;
    }
    out.outcomes[row] = seat.outcome;
  }
}

}  // namespace lanewise
