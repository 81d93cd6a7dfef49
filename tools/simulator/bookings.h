#pragma once

#include <span>
#include <vector>

#include "negotiator/reservations/follower.h"
#include "tools/simulator/outcome.h"

namespace parley::simulator {

// The plans of a replay. It puts each order to the desk as of the time that it is made, and runs
// the replanner and the follower only when a plan has changed.
class Bookings {
 public:
  // All must outlive this.
  Bookings(std::span<const Order> orders, std::span<const negotiator::Machine> machines,
           const config::Policy& policy, std::int64_t start);

  // When `advance` next has work to do.
  std::optional<std::int64_t> next_change() const;
  // Returns whether anything was due.
  bool advance(std::int64_t now);
  const std::vector<negotiator::Booking>& current() const { return current_; }

  // By then every order has been made, and every accepted one has had its first turn.
  std::int64_t horizon() const { return horizon_; }

  // In the order that they were made, with those that the replay did not reach.
  std::vector<BookingFate> finish() &&;

 private:
  void submit_until(std::int64_t time);

  const config::Policy& policy_;
  reservations::Inventory inventory_;
  reservations::Plans plans_;
  std::vector<BookingFate> fates_;
  std::size_t submitted_ = 0;
  std::map<std::string, std::size_t> accepted_;  // places in `fates_`, by id
  std::vector<negotiator::Booking> current_;
  std::int64_t next_follow_ = reservations::kNever;
  std::int64_t horizon_;
};

}  // namespace parley::simulator
