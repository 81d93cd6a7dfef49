#include "tools/cli/ledger_options.h"

#include <filesystem>

#include <fmt/format.h>

#include "tools/cli/output.h"

namespace parley::cli {

void LedgerOptions::add_to(Command& command) {
  command.text("--db", db, "FILE", "A ledger to read in place of a pool");
  command.flag("--json", json, "Print JSON");
  pool.add_to(command);
}

std::optional<http::Endpoint> LedgerOptions::live_pool() const {
  if (!db.empty()) {
    if (!pool.dir.empty() || !pool.server.empty()) wrong_usage("give --db or a pool, not both");
    return std::nullopt;
  }
  http::Endpoint endpoint = pool.endpoint();
  const bool stopped =
      !endpoint.remote && !is_running(std::filesystem::path(endpoint.socket).parent_path());
  return stopped ? std::nullopt : std::optional(std::move(endpoint));
}

std::string LedgerOptions::path() const {
  if (!db.empty()) return db;
  const auto ledger = std::filesystem::path(pool.endpoint().socket).replace_filename("parley.db");
  if (std::filesystem::exists(ledger)) return ledger;
  throw Error({ledger},
              "there is no pool or ledger here; start a pool with 'parley serve --local', or give "
              "--db a ledger that 'parley negotiate --db FILE' made");
}

std::unique_ptr<Books> LedgerOptions::open() const {
  const std::optional<http::Endpoint> live = live_pool();
  return live ? live_books(*live) : ledger_books(path());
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
