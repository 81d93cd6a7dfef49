#pragma once

#include <optional>
#include <string>

#include "classad/support/json.h"
#include "tools/cli/books.h"
#include "tools/cli/pool_options.h"

// What the commands that report on a ledger or a live pool share.
namespace parley::cli {

struct LedgerOptions {
  std::string db;
  PoolOptions pool;
  bool json = false;

  void add_to(Command& command);
  // None with --db, or if the pool is on this host and is stopped. Then path() is what to read.
  std::optional<http::Endpoint> live_pool() const;
  std::string path() const;
  std::unique_ptr<Books> open() const;
};

// Both say which cycle a report is as of.
void print_cycle(const std::optional<accountant::CycleStamp>& cycle);
void write_cycle(Json& json, const std::optional<accountant::CycleStamp>& cycle);

}  // namespace parley::cli
