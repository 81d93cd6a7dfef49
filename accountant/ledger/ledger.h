#pragma once

#include <memory>
#include <optional>
#include <string>

#include "accountant/cycle.h"
#include "accountant/ledger/ownership.h"
#include "accountant/ledger/sqlite.h"

namespace parley::accountant {

// A lazy transaction does not wait for the disk. A power cut may undo it, until a synced one
// follows.
enum class Durability { synced, lazy };

// The record of a pool, open for writing. To report from it, see LedgerReader.
//
//     Ledger ledger = Ledger::open_or_create(path);
//     Ledger::Transaction transaction = ledger.begin();
//     Standings standings = transaction.standings();
//     advance(standings, policy, now);
//     transaction.record(decide(standings), standings, policy);
//     transaction.commit();
class Ledger {
 public:
  // One writer's turn. Unless it is committed, the ledger stays as it was. It must not outlive its
  // ledger.
  class Transaction {
   public:
    Standings standings();

    // Adds the cycle, and stores the standings as settled by it. The policy gives each submitter's
    // group and factor, so that reports need no configuration. Returns the cycle's number.
    // This and `restate` also date the usage since the last store, and roll up old detail.
    std::int64_t record(const Cycle& cycle, Standings standings, const config::Policy& policy);

    // Stores standings and shares that moved on with no match. Only a ledger that has no cycle yet
    // gains one. Returns the last cycle's number.
    std::int64_t restate(const Cycle& shares, const Standings& standings,
                         const config::Policy& policy);

    // Stores the factor, floor and ceiling of a submitter, who may be new.
    void set_terms(const std::string& submitter, const SubmitterStanding& terms);

    // For a server: accumulated seconds that differ from what was metered were set from outside, so
    // no dated usage is refunded for them.
    void take_differences_as_imports() { of_server_ = false; }

    // For the tables of later layers.
    sql::Connection& connection() { return transaction_.connection(); }

    // Returns once the changes are on disk.
    void commit() { transaction_.commit(); }

   private:
    friend class Ledger;
    Transaction(sql::Connection& connection, bool of_server);

    void store(const Cycle& cycle, const Standings& standings, const config::Policy& policy,
               std::optional<std::int64_t> charged_before);

    sql::Transaction transaction_;
    bool of_server_;
  };

  // Both throw Error, and change nothing, for a file that is damaged, another program's, or from a
  // newer Parley.
  static Ledger open_or_create(const std::string& path);
  static Ledger open(const std::string& path);
  // For a server. While it lasts, every other writer is refused. As jobs' environments are secret,
  // a new file is for its user alone.
  static Ledger own(const std::string& path);

  // Waits up to a minute for other writers. Bringing an older ledger up to date is part of the
  // transaction. Throws Error if a server other than the caller owns the ledger.
  Transaction begin(Durability durability = Durability::synced) &;

 private:
  explicit Ledger(const std::string& path);

  std::unique_ptr<Ownership> ownership_;
  sql::Connection connection_;
  Durability durability_ = Durability::synced;
};

}  // namespace parley::accountant
