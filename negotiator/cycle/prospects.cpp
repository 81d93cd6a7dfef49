#include "negotiator/cycle/prospects.h"

#include <algorithm>

#include "negotiator/cycle/drain.h"

namespace parley::negotiator {
namespace {

// A group that has had less than this part of its share of late is owed room.
constexpr double kFairPartOfShare = 0.9;
// So that a host with nothing lent still compares by its wait, and a ready one by what is lent.
constexpr double kLeastPartRegained = 0.02;
constexpr double kLeastWaitSeconds = 30;

enum class Vacancy : std::uint8_t { ready, after_any_ending, bit_by_bit };

Vacancy vacancy_on(Matching& matching, ShapeId shape, SlotId host) {
  const Amounts piece = least_piece(matching, shape, host);
  const Amounts& free = matching.states.amounts(matching.states.current(host));
  if (covers(free, piece)) return Vacancy::ready;
  const Amounts lacking = remainder(piece, free);
  const auto frees_enough = [&](const Tenant& tenant) { return covers(*tenant.piece, lacking); };
  return std::ranges::all_of(matching.placement.tenants().on(host), frees_enough)
             ? Vacancy::after_any_ending
             : Vacancy::bit_by_bit;
}

bool is_owed_room(const Shares& shares, SubmitterId submitter, double cost) {
  const Account& account = shares.account(submitter);
  const Branch& own = shares.branch(account.branch);
  const Branch& pool = shares.branch(kRootBranch);
  return account.usage == 0 || !breaks(own.quota, own.usage, cost) ||
         own.past_usage * pool.quota < kFairPartOfShare * own.quota * pool.past_usage;
}

// Whether the holder is in a branch above its quota, and the taker is not in that branch.
bool borrows(const Shares& shares, SubmitterId holder, SubmitterId taker) {
  if (holder == kNone) return false;
  for (BranchId id = shares.account(holder).branch;
       !shares.is_within(shares.account(taker).branch, id); id = shares.branch(id).parent) {
    if (shares.branch(id).usage > shares.branch(id).quota + kTolerance) return true;
  }
  return false;
}

// Draining a machine of jobs that are within their share wins no share back: they start again
// elsewhere. So where some room is lent, a wait counts against the part that it regains.
void sort_by_promise(Matching& matching, ShapeId shape, std::vector<SlotId>& hosts) {
  std::vector<std::pair<double, SlotId>> waits;
  std::vector<double> regained;
  bool any_lent = false;
  for (const SlotId host : hosts) {
    double kept = 0;
    for (const Tenant& tenant : matching.placement.tenants().on(host)) {
      const bool lent = borrows(matching.shares, tenant.holder, matching.shapes[shape].submitter);
      any_lent = any_lent || lent;
      if (!lent) kept += tenant.weight;
    }
    const double whole = std::max(matching.pool.family_of(host).whole_weight, kTolerance);
    regained.push_back(std::max(1 - kept / whole, kLeastPartRegained));
    const Outlook outlook =
        matching.placement.held().outlook(host, least_piece(matching, shape, host));
    waits.emplace_back(outlook.seconds + kLeastWaitSeconds, host);
  }
  for (std::size_t i = 0; any_lent && i < waits.size(); ++i) waits[i].first /= regained[i];
  std::ranges::sort(waits, std::greater());
  std::ranges::transform(waits, hosts.begin(), &std::pair<double, SlotId>::second);
}

}  // namespace

Prospects prospects_of(Matching& matching, ShapeId shape, std::span<const SlotId> usable,
                       const std::function<bool(SlotId)>& was_held) {
  Prospects prospects;
  bool one_ending_may_do = false;
  for (const SlotId host : usable) {
    const Vacancy vacancy = vacancy_on(matching, shape, host);
    prospects.is_wide = prospects.is_wide || vacancy == Vacancy::bit_by_bit;
    one_ending_may_do = one_ending_may_do || vacancy == Vacancy::after_any_ending;
    if (vacancy == Vacancy::bit_by_bit || was_held(host)) prospects.hosts.push_back(host);
  }
  if (!prospects.is_wide) return {};

  // Such a job will get its chance without idle cores.
  const bool can_wait =
      one_ending_may_do && !is_owed_room(matching.shares, matching.shapes[shape].submitter,
                                         matching.pricing.least_piece_cost(shape));
  if (can_wait && std::ranges::none_of(prospects.hosts, was_held)) return {true};
  sort_by_promise(matching, shape, prospects.hosts);
  if (can_wait) {
    const SlotId best = prospects.hosts.back();
    prospects.hosts.assign(was_held(best) ? 1 : 0, best);
  }
  return prospects;
}

}  // namespace parley::negotiator
