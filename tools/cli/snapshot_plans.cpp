#include "tools/cli/snapshot_plans.h"

#include "accountant/ledger/format.h"
#include "collector/plan_tables.h"
#include "negotiator/reservations/follower.h"

namespace parley::cli {

using accountant::sql::Connection;

negotiator::Commitments commitments_at(std::int64_t now, Connection& ledger, Connection::Mode mode,
                                       std::span<const negotiator::Machine> machines,
                                       const config::Policy& policy, Warnings& warnings) {
  negotiator::Commitments commitments{collector::read_holds(ledger).holds()};
  const reservations::Plans plans = collector::read_plans(ledger);
  if (plans.groups().empty() && policy.reservations->plans.empty()) return commitments;

  reservations::Following following =
      follow(plans, policy, reservations::Inventory(machines, policy, now), now);
  if (mode == Connection::Mode::write) {
    collector::spare_leapt_over(following.change, plans, accountant::last_leap(ledger, now), now);
    collector::write_plans(ledger, following.change);
  }
  for (std::string& event : following.events)
    warnings.push_back({{ledger.path()}, std::move(event)});
  commitments.bookings = std::move(following.bookings);
  return commitments;
}

void record_holds(Connection& ledger, const std::vector<negotiator::Hold>& holds,
                  std::int64_t now) {
  reservations::HoldAccount account = collector::read_holds(ledger);
  account.replace(holds, now);
  collector::write_holds(ledger, account);
}

void read_ledger(const std::string& path, const std::function<void(Connection&)>& read) {
  Connection ledger(accountant::existing_ledger(path), Connection::Mode::read);
  const accountant::sql::Transaction one_view(ledger, Connection::Mode::read);
  read(ledger);
  ledger.confirm_reads();
}

}  // namespace parley::cli
