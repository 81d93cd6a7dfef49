#include <memory>

#include "tools/cli/ledger_options.h"
#include "tools/cli/output.h"
#include "tools/cli/reports.h"

namespace parley::cli {
namespace {

void run_quotas(const LedgerOptions& options) {
  const accountant::Accounts accounts = options.open()->accounts();
  if (options.json) {
    Json json;
    write_cycle(json.begin_object(), accounts.cycle);
    write_groups(json, accounts.groups);
    print_json(json.end_object());
  } else {
    print_cycle(accounts.cycle);
    print_tables({quota_table(accounts.groups)});
  }
}

}  // namespace

void add_quotas_command(Command& parley) {
  const auto options = std::make_shared<LedgerOptions>();
  Command command =
      parley.subcommand("quotas", "Show the group tree, with quotas, demand and usage");
  options->add_to(command);
  command.on_run([options] { run_quotas(*options); });
}

}  // namespace parley::cli
