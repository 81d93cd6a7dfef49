#include "negotiator/share/turns.h"

namespace parley::negotiator {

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
  while (branch != own_of(group_of(branch))) branch = lines_[branch].begin()->id;
  return lines_[branch].begin()->id;
}

void Turns::update(SubmitterId submitter) {
  reseat(submitter, submitter_seats_[submitter].has_value());
}

void Turns::remove(SubmitterId submitter) { reseat(submitter, false); }

void Turns::seat(Line& line, Seat& seat, std::optional<Place> place) {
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

void Turns::reseat(SubmitterId submitter, bool stays) {
  const Account& account = shares_.account(submitter);
  BranchId id = order_ == Order::by_group ? account.branch : own_of(config::kRootGroup);
  const Turn turn{account.usage >= account.floor - kTolerance,
                  submitter_turn(account.usage, account.priority)};
  seat(lines_[id], submitter_seats_[submitter],
       stays ? std::optional(Place{-classes_[submitter], turn, {}, submitter}) : std::nullopt);

  for (; id != kRootBranch; id = shares_.branch(id).parent) {
    const Branch& branch = shares_.branch(id);
    const Place place{0, branch_turn(branch.usage, branch.quota),
                      branch_turn(branch.past_usage, branch.quota), id};
    seat(lines_[branch.parent], branch_seats_[id],
         lines_[id].empty() ? std::nullopt : std::optional(place));
  }
}

}  // namespace parley::negotiator
