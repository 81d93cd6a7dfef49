#pragma once

#include <optional>
#include <string>
#include <vector>

#include "accountant/ledger/clock.h"
#include "collector/live/slots.h"
#include "collector/live/store.h"
#include "negotiator/reservations/desk.h"
#include "negotiator/reservations/holds.h"

namespace parley::live {

// Keeps a live pool's reservations and holds, in memory and in its ledger. A call that throws has
// changed nothing.
class PlanKeeper {
 public:
  // All three must outlive it.
  PlanKeeper(Store& store, const Settings& settings, const Slots& slots)
      : store_(&store), settings_(&settings), slots_(&slots) {}

  // The time since `stopped_at` counts against no hold and no grace period.
  void load(std::int64_t stopped_at, std::int64_t now);
  // Bookings keep their dates. But until one that the clock leapt over would have ended anyway, it
  // is not forgotten and its jobs are left alone, so that all is as before if the clock returns.
  void follow_clock(std::int64_t seconds, std::int64_t now);
  bool has_closed(std::string_view id, std::int64_t now) const;

  const reservations::Plans& plans() const { return plans_; }
  reservations::HoldAccount holds(std::int64_t now) const;

  // It is valid until the next call here, and knows the machines as they are now.
  reservations::Desk desk(std::int64_t now);
  std::vector<const reservations::Reservation*> list(const reservations::Actor& actor,
                                                     const reservations::Query& query,
                                                     std::int64_t now) const;
  void commit(reservations::PlanChange change);
  void note_new_settings();

  // Runs the follower if anything may have changed. Returns whether that calls for a cycle.
  bool follow(std::int64_t now, std::vector<std::string>& events);
  void replace_holds(const std::vector<negotiator::Hold>& holds, std::int64_t now);
  // Empty if they are as they were when last taken.
  std::optional<negotiator::Commitments> take_commitments();

 private:
  void restart_grace();
  void take_inventory(std::int64_t now);
  void store_holds(reservations::HoldAccount holds);

  Store* store_;
  const Settings* settings_;
  const Slots* slots_;
  reservations::Plans plans_;
  reservations::HoldAccount holds_;
  std::vector<negotiator::Booking> bookings_;
  accountant::Leap leap_;
  bool commitments_changed_ = true;

  std::vector<negotiator::Machine> machines_;  // which the inventory points to
  reservations::Inventory inventory_;
  std::optional<std::uint64_t> inventory_version_;
  std::int64_t inventory_at_ = 0;

  std::optional<std::int64_t> followed_at_;  // empty if the plans have changed since
  std::int64_t next_change_ = reservations::kNever;
};

}  // namespace parley::live
