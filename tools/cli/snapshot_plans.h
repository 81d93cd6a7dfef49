#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "accountant/ledger/sqlite.h"
#include "config/policy.h"
#include "negotiator/snapshot.h"

// The reservations and holds of a ledger, for the commands that work on a snapshot.
namespace parley::cli {

// Runs the replanner and the follower, and gives what a cycle at `now` must honour. With
// Mode::write the ledger keeps what they changed. Call it inside a transaction of that mode.
negotiator::Commitments commitments_at(std::int64_t now, accountant::sql::Connection& ledger,
                                       accountant::sql::Connection::Mode mode,
                                       std::span<const negotiator::Machine> machines,
                                       const config::Policy& policy, Warnings& warnings);

// Stores a cycle's holds, and charges for those that they replace.
void record_holds(accountant::sql::Connection& ledger, const std::vector<negotiator::Hold>& holds,
                  std::int64_t now);

// Calls `read` with one consistent view of a ledger that exists, and changes nothing.
void read_ledger(const std::string& path,
                 const std::function<void(accountant::sql::Connection&)>& read);

}  // namespace parley::cli
