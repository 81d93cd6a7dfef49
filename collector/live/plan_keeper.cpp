#include "collector/live/plan_keeper.h"

#include <utility>

#include "collector/plan_tables.h"
#include "negotiator/reservations/follower.h"

namespace parley::live {
namespace {

// Time alone brings new stretches of a plan into the replanner's view.
constexpr std::int64_t kSecondsBetweenFollows = 10;
// Reading every slot holds up the server, so a large pool does it less often.
constexpr std::int64_t kSlotsPerSecondOfRest = 10'000;
// Requirements may read the time, and an inventory remembers each that it was asked about.
constexpr std::int64_t kLongestUseOfInventory = 300;
// A smaller correction of the clock must not take the place of a leap.
constexpr std::int64_t kShortestLeap = 60;

}  // namespace

void PlanKeeper::load(std::int64_t stopped_at, std::int64_t now) {
  store_->transact([&](accountant::Ledger::Transaction& transaction) {
    plans_ = collector::read_plans(transaction.connection());
    holds_ = collector::read_holds(transaction.connection());
    leap_ = accountant::last_leap(transaction.connection(), now);
  });
  restart_grace();

  holds_.charge_until(stopped_at);
  holds_.charged_until = now;
  if (!holds_.entries.empty()) store_holds(holds_);
}

void PlanKeeper::follow_clock(std::int64_t seconds, std::int64_t now) {
  if (seconds >= kShortestLeap) leap_ = {now - seconds, now};
  holds_.charged_until += seconds;
  for (reservations::HoldAccount::Entry& entry : holds_.entries) {
    entry.hold.since += seconds;
    if (entry.hold.ready_at) *entry.hold.ready_at += seconds;
  }
  commitments_changed_ = true;
  followed_at_.reset();
  restart_grace();
}

bool PlanKeeper::has_closed(std::string_view id, std::int64_t now) const {
  const reservations::Reservation* booking = plans_.find(id);
  if (booking == nullptr || booking->displaced()) return true;
  return !booking->open(now) && !leap_.passed_over(booking->definition.deadline, now);
}

reservations::HoldAccount PlanKeeper::holds(std::int64_t now) const {
  reservations::HoldAccount account = holds_;
  account.charge_until(now);
  return account;
}

reservations::Desk PlanKeeper::desk(std::int64_t now) {
  take_inventory(now);
  return {plans_, settings_->policy, inventory_, now};
}

std::vector<const reservations::Reservation*> PlanKeeper::list(const reservations::Actor& actor,
                                                               const reservations::Query& query,
                                                               std::int64_t now) const {
  return reservations::Desk(plans_, settings_->policy, inventory_, now).list(actor, query);
}

void PlanKeeper::commit(reservations::PlanChange change) {
  if (change.empty()) return;
  // States alone are worked out again after a restart.
  const bool vital = !change.put.empty() || !change.erased.empty();
  store_->transact(
      [&](accountant::Ledger::Transaction& transaction) {
        collector::write_plans(transaction.connection(), change);
      },
      vital ? accountant::Durability::synced : accountant::Durability::lazy);
  plans_.apply(std::move(change));
  followed_at_.reset();
}

void PlanKeeper::note_new_settings() {
  inventory_version_.reset();
  followed_at_.reset();
}

bool PlanKeeper::follow(std::int64_t now, std::vector<std::string>& events) {
  if (plans_.groups().empty() && settings_->policy.reservations->plans.empty()) return false;
  const bool rested = std::abs(now - inventory_at_) > std::ssize(machines_) / kSlotsPerSecondOfRest;
  if (rested || !inventory_version_) take_inventory(now);
  const bool curve_changed = now >= next_change_;
  if (!curve_changed && followed_at_ && std::abs(now - *followed_at_) < kSecondsBetweenFollows) {
    return false;
  }

  reservations::Following following =
      reservations::follow(plans_, settings_->policy, inventory_, now);
  collector::spare_leapt_over(following.change, plans_, leap_, now);
  commit(std::move(following.change));
  std::ranges::move(following.events, std::back_inserter(events));
  followed_at_ = now;
  next_change_ = following.next_change;
  if (following.bookings == bookings_) return curve_changed;
  bookings_ = std::move(following.bookings);
  commitments_changed_ = true;
  return true;
}

void PlanKeeper::replace_holds(const std::vector<negotiator::Hold>& holds, std::int64_t now) {
  if (holds == holds_.holds()) return;
  reservations::HoldAccount account = holds_;
  account.replace(holds, now);
  store_holds(std::move(account));
}

std::optional<negotiator::Commitments> PlanKeeper::take_commitments() {
  if (!std::exchange(commitments_changed_, false)) return std::nullopt;
  return negotiator::Commitments{holds_.holds(), bookings_};
}

void PlanKeeper::restart_grace() {
  reservations::PlanChange fresh_grace;
  for (const auto& [name, plan] : plans_.groups()) {
    fresh_grace.states.emplace_back(plan.state).short_since.reset();
  }
  plans_.apply(std::move(fresh_grace));
}

void PlanKeeper::take_inventory(std::int64_t now) {
  const bool fresh = std::abs(now - inventory_at_) < kLongestUseOfInventory;
  if (fresh && inventory_version_ == slots_->version()) return;
  machines_.clear();
  for (const auto& [name, slot] : slots_->all()) {
    if (slot.on_offer) machines_.push_back({name, *slot.ad});
  }
  inventory_ = reservations::Inventory(machines_, settings_->policy, now);
  inventory_version_ = slots_->version();
  inventory_at_ = now;
  followed_at_.reset();
}

void PlanKeeper::store_holds(reservations::HoldAccount holds) {
  store_->transact(
      [&](accountant::Ledger::Transaction& transaction) {
        collector::write_holds(transaction.connection(), holds);
      },
      accountant::Durability::lazy);
  holds_ = std::move(holds);
  commitments_changed_ = true;
}

}  // namespace parley::live
