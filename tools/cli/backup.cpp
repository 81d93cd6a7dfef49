#include "accountant/ledger/backup.h"

#include <filesystem>
#include <memory>

#include <fmt/core.h>

#include "tools/cli/ledger_options.h"
#include "tools/cli/output.h"

namespace parley::cli {
namespace {

struct BackupOptions {
  LedgerOptions ledger;
  std::string copy;
};

void run_backup(const BackupOptions& options) {
  if (const auto pool = options.ledger.live_pool(); pool && pool->remote) {
    throw Error("a backup reads the ledger's file; run it on the server's host, as its user");
  }
  const std::string ledger = options.ledger.path();
  accountant::back_up(ledger, options.copy);
  const auto bytes = static_cast<std::int64_t>(std::filesystem::file_size(options.copy));
  if (!options.ledger.json) {
    return print(fmt::format("Copied {} to {}, and checked the copy.\n", ledger, options.copy));
  }
  Json json;
  json.begin_object().field("ledger", ledger).field("copy", options.copy).field("bytes", bytes);
  print_json(json.end_object());
}

}  // namespace

void add_backup_command(Command& parley) {
  const auto options = std::make_shared<BackupOptions>();
  Command command = parley.subcommand("backup", "Copy a ledger, even while its server runs");
  command.text("FILE", options->copy, "", "The copy, which must not exist yet", Need::required);
  options->ledger.add_to(command);
  command.example("parley backup --dir /var/lib/parley monday.db");
  command.on_run([options] { run_backup(*options); });
}

}  // namespace parley::cli
