#include "negotiator/share/turns.h"

#include <bit>
#include <utility>

namespace parley::negotiator {
namespace {

// Keeps 36 bits, so that figures which differ only by rounding tie. Unlike a comparison with a
// tolerance, this is a true order.
double coarse(double figure) {
  constexpr std::uint64_t kDropped = (1U << 16) - 1;
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(figure) + kDropped / 2) & ~kDropped);
}

}  // namespace

Turn branch_turn(double usage, double quota) {
  if (usage < kTolerance) usage = 0;
  if (quota > kTolerance) return {.figure = coarse(usage / quota)};
  return {.yields = true, .figure = coarse(usage)};
}

// The 1 lets priority decide among those who run nothing.
double submitter_turn(double usage, double priority) { return coarse((usage + 1) * priority); }

// Past usage breaks ties, so that equal groups take turns at a scarce machine.
Turns::Place Turns::place_of_branch(BranchId id) const {
  const Branch& branch = shares_.branch(id);
  return {.now = branch_turn(branch.usage, branch.quota),
          .past = branch_turn(branch.past_usage, branch.quota),
          .id = id};
}

Turns::Place Turns::place_of_submitter(SubmitterId id) const {
  const Account& account = shares_.account(id);
  const bool has_reached_floor = account.usage >= account.floor - kTolerance;
  return {.negated_class = -classes_[id],
          .now = {has_reached_floor, submitter_turn(account.usage, account.priority)},
          .id = id};
}

Turns::Turns(const Shares& shares)
    : shares_(shares),
      lines_(shares.branch_count()),
      branch_seats_(shares.branch_count()),
      submitter_seats_(shares.account_count()),
      classes_(shares.account_count()) {}

void Turns::begin(std::span<const SubmitterId> submitters, Order order) {
  order_ = order;
  for (const SubmitterId submitter : submitters) reseat(submitter, true);
}

std::optional<SubmitterId> Turns::next() const {
  if (lines_[kRootBranch].empty()) return std::nullopt;
  BranchId branch = kRootBranch;
  while (!is_own(branch)) branch = lines_[branch].begin()->id;
  return lines_[branch].begin()->id;
}

void Turns::update(SubmitterId submitter) {
  reseat(submitter, submitter_seats_[submitter].has_value());
}

void Turns::remove(SubmitterId submitter) { reseat(submitter, false); }

// Moves the submitter in their line, and each branch above in its own. A branch with nobody left
// leaves the pass.
void Turns::reseat(SubmitterId submitter, bool stays) {
  BranchId id =
      order_ == Order::by_group ? shares_.account(submitter).branch : own_of(config::kRootGroup);
  move_seat(lines_[id], submitter_seats_[submitter],
            stays ? std::optional(place_of_submitter(submitter)) : std::nullopt);
  for (; id != kRootBranch; id = shares_.branch(id).parent) {
    move_seat(lines_[shares_.branch(id).parent], branch_seats_[id],
              lines_[id].empty() ? std::nullopt : std::optional(place_of_branch(id)));
  }
}

void Turns::move_seat(Line& line, Seat& seat, std::optional<Place> place) {
  if (seat && place) {
    auto node = line.extract(*seat);
    node.value() = *place;
    seat = line.insert(std::move(node)).position;
  } else if (place) {
    seat = line.insert(*place).first;
  } else if (seat) {
    line.erase(*seat);
    seat.reset();
  }
}

}  // namespace parley::negotiator
