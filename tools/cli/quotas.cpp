#include <memory>

#include <fmt/core.h>

#include "collector/plan_reports.h"
#include "collector/plan_tables.h"
#include "tools/cli/ledger_options.h"
#include "tools/cli/output.h"
#include "tools/cli/reports.h"
#include "tools/cli/snapshot_plans.h"

namespace parley::cli {
namespace {

protocol::PlanSummary plan_summary(const LedgerOptions& options) {
  if (const std::optional<http::Endpoint> live = options.live_pool()) {
    return protocol::decode_summary(PoolClient(*live).get("/v1/plans", {{"detail", "quotas"}}));
  }
  protocol::PlanSummary summary;
  read_ledger(options.path(), [&](accountant::sql::Connection& ledger) {
    summary = {collector::read_plan_states(ledger), collector::read_holds(ledger)};
  });
  return summary;
}

// A reservation that has nothing just now is left out.
Table subgroup_table(std::span<const reservations::PlanState> plans) {
  Table table({{"PLAN"},
               {"CORES", Cells::numbers},
               {"MEMORY GB", Cells::numbers},
               {"DISK GB", Cells::numbers},
               {"GPUS", Cells::numbers}});
  const auto add_row = [&](std::string name, const reservations::Resources& quota) {
    const negotiator::Container amounts = quota.amounts();
    table.add_row({std::move(name), format_weight(amounts.cpus),
                   format_weight(amounts.memory / 0x1p10), format_weight(amounts.disk / 0x1p20),
                   format_weight(amounts.gpus)});
  };
  for (const reservations::PlanState& plan : plans) {
    add_row(plan.group + (plan.short_since ? " (overbooked)" : ""), plan.capacity);
    for (const auto& [id, quota] : plan.subgroups) {
      if (quota != reservations::Resources()) add_row("  " + id, quota);
    }
    add_row("  <default>", plan.remainder());
  }
  return table;
}

Table held_machine_table(const reservations::HoldAccount& account) {
  Table table({{"HELD"},
               {"FOR JOB", Cells::jobs},
               {"SINCE", Cells::whole_text},
               {"IDLE CORES", Cells::numbers},
               {"CORE-HOURS", Cells::numbers}});
  for (const auto& [hold, seconds] : account.entries) {
    table.add_row({hold.machine, hold.job, format_time(hold.since), format_weight(hold.idle_cores),
                   format_hours(seconds)});
  }
  return table;
}

void run_quotas(const LedgerOptions& options) {
  const accountant::Accounts accounts = options.open()->accounts();
  const protocol::PlanSummary summary = plan_summary(options);
  if (options.json) {
    Json json;
    write_cycle(json.begin_object(), accounts.cycle);
    write_groups(json, accounts.groups);
    write_summary(json, summary);
    return print_json(json.end_object());
  }
  print_cycle(accounts.cycle);
  print_tables({quota_table(accounts.groups), subgroup_table(summary.plans),
                held_machine_table(summary.holds)});
  if (summary.holds.idle_core_seconds > 0) {
    print(fmt::format("\nHolds have cost {} idle core-hours in all.\n",
                      format_hours(summary.holds.idle_core_seconds)));
  }
}

}  // namespace

void add_quotas_command(Command& parley) {
  const auto options = std::make_shared<LedgerOptions>();
  Command command =
      parley.subcommand("quotas", "Show the group tree, with quotas, demand, usage and bookings");
  options->add_to(command);
  command.on_run([options] { run_quotas(*options); });
  command.example("parley quotas");
  command.example("parley quotas --db pool.db --json");
}

}  // namespace parley::cli
