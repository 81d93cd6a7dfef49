#include "tools/cli/ledger_options.h"

#include <cstdlib>
#include <filesystem>

#include <fmt/format.h>

#include "tools/cli/output.h"

namespace parley::cli {
namespace {

std::filesystem::path folder_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

std::filesystem::path default_pool_folder() {
  if (auto pool = folder_in("PARLEY_DIR"); !pool.empty()) return pool;
  // The XDG specification has a relative path ignored.
  if (const auto state = folder_in("XDG_STATE_HOME"); state.is_absolute()) return state / "parley";
  if (const auto home = folder_in("HOME"); !home.empty()) return home / ".local/state/parley";
  throw Error("name a ledger with --db; 'parley negotiate --db FILE' makes one");
}

}  // namespace

void LedgerOptions::add_to(Command& command) {
  command.text("--db", db, "FILE", "The ledger, if not $PARLEY_DIR's or your own");
  command.flag("--json", json, "Print JSON");
}

std::string LedgerOptions::path() const {
  return db.empty() ? (default_pool_folder() / "parley.db").string() : db;
}

void print_cycle(const std::optional<accountant::CycleStamp>& cycle) {
  print(cycle ? fmt::format("As of cycle {}, {}\n", cycle->number, format_time(cycle->time))
              : "No cycle is recorded yet.\n");
}

void write_cycle(Json& json, const std::optional<accountant::CycleStamp>& cycle) {
  if (cycle) {
    json.field("cycle", cycle->number).field("time", cycle->time);
  } else {
    json.field("cycle", nullptr).field("time", nullptr);
  }
}

}  // namespace parley::cli
