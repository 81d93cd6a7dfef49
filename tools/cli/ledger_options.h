#pragma once

#include <optional>
#include <string>

#include "accountant/ledger/reader.h"
#include "classad/support/json.h"
#include "tools/cli/command.h"

// What the commands that report from a ledger share.
namespace parley::cli {

struct LedgerOptions {
  std::string db;
  bool json = false;

  void add_to(Command& command);
  // --db, else the ledger of PARLEY_DIR, else the one in the user's state folder.
  std::string path() const;
};

// Both say which cycle a report is as of.
void print_cycle(const std::optional<accountant::CycleStamp>& cycle);
void write_cycle(Json& json, const std::optional<accountant::CycleStamp>& cycle);

}  // namespace parley::cli
