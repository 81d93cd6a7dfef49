#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "accountant/ledger/ledger.h"
#include "collector/live/marks.h"
#include "collector/live/records.h"
#include "collector/live/usage.h"

namespace parley::live {

// A live pool's tables in the ledger, which it owns. A write that fails changes nothing, and throws
// a Refusal.
class Store {
 public:
  struct Contents {
    Change change;  // which brings an empty pool to where this one was
    Usage usage;
    ClaimId last_claim = 0;
    std::vector<Marks> marks;
  };

  // Throws Error if another server has the ledger, or as Ledger::open_or_create does.
  explicit Store(const std::string& path);

  const std::string& path() const { return path_; }
  Contents load();

  std::int64_t reserve_cluster(const std::string& user);
  // Without its base. Its status counts only the jobs that have left the queue.
  std::optional<ClusterRecord> find_cluster(std::int64_t id);

  void write(const Change& change);
  // Empty marks are erased.
  void write(const Marks& marks);
  // The clock has jumped, and these have moved with it.
  void write_jump(std::int64_t seconds, const Change& change, std::span<const Marks> marks);
  // With matches, this records a cycle. Returns the last cycle's number.
  std::int64_t write(const Change& change, const Usage& usage, const config::Policy& policy,
                     std::vector<accountant::Match> matches,
                     accountant::Durability durability = accountant::Durability::synced);

  // For other tables. Calls from several threads take turns.
  void transact(const std::function<void(accountant::Ledger::Transaction&)>& work,
                accountant::Durability durability = accountant::Durability::synced);

 private:
  std::string path_;
  accountant::Ledger ledger_;
  std::mutex turn_;
};

}  // namespace parley::live
