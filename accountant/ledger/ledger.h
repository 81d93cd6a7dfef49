#pragma once

#include <optional>
#include <string>

#include "accountant/cycle.h"
#include "accountant/ledger/sqlite.h"

namespace parley::accountant {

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
    std::int64_t record(const Cycle& cycle, Standings standings, const config::Policy& policy);

    // Stores the factor, floor and ceiling of a submitter, who may be new.
    void set_terms(const std::string& submitter, const SubmitterStanding& terms);

    // For the tables of later layers.
    sql::Connection& connection() { return transaction_.connection(); }

    // Returns once the changes are on disk.
    void commit() { transaction_.commit(); }

   private:
    friend class Ledger;
    explicit Transaction(sql::Connection& connection);

    sql::Transaction transaction_;
  };

  // Both throw Error, and change nothing, for a file that is damaged, another program's, or from a
  // newer Parley.
  static Ledger open_or_create(const std::string& path);
  static Ledger open(const std::string& path);

  // Waits up to a minute for other writers. Bringing an older ledger up to date is part of the
  // transaction.
  Transaction begin() & { return Transaction(connection_); }

 private:
  explicit Ledger(const std::string& path);

  sql::Connection connection_;
};

}  // namespace parley::accountant
