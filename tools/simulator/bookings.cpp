#include "tools/simulator/bookings.h"

#include <algorithm>

namespace parley::simulator {

Bookings::Bookings(std::span<const Order> orders, std::span<const negotiator::Machine> machines,
                   const config::Policy& policy, std::int64_t start)
    : policy_(policy), horizon_(start) {
  if (orders.empty()) return;
  inventory_ = reservations::Inventory(machines, policy, start);
  fates_.reserve(orders.size());
  for (const Order& order : orders) fates_.push_back({&order, order.made.value_or(start)});
  std::ranges::stable_sort(fates_, {}, &BookingFate::made);
  horizon_ = std::max(start, fates_.back().made);
}

std::optional<std::int64_t> Bookings::next_change() const {
  const std::int64_t next =
      submitted_ < fates_.size() ? std::min(next_follow_, fates_[submitted_].made) : next_follow_;
  return next != reservations::kNever ? std::optional(next) : std::nullopt;
}

bool Bookings::advance(std::int64_t now) {
  if (next_change().value_or(reservations::kNever) > now) return false;
  submit_until(now);
  reservations::Following following = reservations::follow(plans_, policy_, inventory_, now);
  for (const reservations::Reservation& replanned : following.change.put) {
    fates_[accepted_.at(replanned.id)].reservation = replanned;
  }
  plans_.apply(std::move(following.change));
  current_ = std::move(following.bookings);
  next_follow_ = following.next_change;
  return true;
}

std::vector<BookingFate> Bookings::finish() && {
  submit_until(reservations::kNever);
  return std::move(fates_);
}

void Bookings::submit_until(std::int64_t time) {
  for (; submitted_ < fates_.size() && fates_[submitted_].made <= time; ++submitted_) {
    BookingFate& fate = fates_[submitted_];
    const Order& order = *fate.order;
    if (accepted_.contains(order.request.id)) {
      fate.refusal = "an earlier booking has this id; choose another";
      continue;
    }
    try {
      reservations::Decision decision = reservations::Desk(plans_, policy_, inventory_, fate.made)
                                            .submit(order.actor, order.request);
      plans_.apply(std::move(decision.change));
      accepted_.emplace(order.request.id, submitted_);
      horizon_ = std::max(horizon_, decision.reservation.definition.deadline);
      fate.reservation = std::move(decision.reservation);
    } catch (const Error& denial) {
      fate.refusal = denial.diagnostic().message;
    }
  }
}

}  // namespace parley::simulator
