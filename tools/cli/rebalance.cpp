#include "negotiator/rebalance.h"

#include <cmath>
#include <memory>

#include <fmt/format.h>

#include "collector/ad_store.h"
#include "collector/placement_protocol.h"
#include "tools/cli/output.h"
#include "tools/cli/plan_report.h"
#include "tools/cli/pool_client.h"
#include "tools/cli/pool_options.h"
#include "tools/cli/snapshot_options.h"
#include "tools/cli/table.h"

namespace parley::cli {
namespace {

struct RebalanceFlags {
  SnapshotOptions snapshot;
  PoolOptions pool;
  std::optional<double> most;
  std::optional<double> most_per_machine;
  std::optional<double> most_per_group;
  bool soft = false;
  bool dry_run = false;
  bool json = false;
};

std::optional<std::size_t> cap_of(std::optional<double> given, std::string_view flag) {
  if (!given) return std::nullopt;
  if (*given < 0 || *given > 1e9 || *given != std::floor(*given)) {
    wrong_usage(fmt::format("{} takes a whole number of jobs, from 0", flag));
  }
  return static_cast<std::size_t>(*given);
}

std::string rebalance_snapshot(const SnapshotOptions& snapshot,
                               const negotiator::RebalanceOptions& options) {
  Warnings warnings;
  SnapshotFiles files = snapshot.read(warnings);
  const collector::AdStore store(std::move(files.machines), std::move(files.jobs), snapshot.threads,
                                 warnings);
  const negotiator::Rebalancing result =
      rebalance(store.snapshot(), files.policy, snapshot.now.value_or(wall_clock()), options);
  warnings.insert(warnings.end(), result.warnings.begin(), result.warnings.end());
  print_warnings(warnings);
  return protocol::encode(result, true);
}

std::string rebalance_pool(const RebalanceFlags& flags,
                           const negotiator::RebalanceOptions& options) {
  Json body;
  body.begin_object().field("dry_run", flags.dry_run).field("max", options.most);
  body.field("max_per_machine", options.most_per_machine);
  body.field("max_per_group", options.most_per_group);
  if (options.soft_too) body.field("soft", true);
  return PoolClient(flags.pool.endpoint()).post("/v1/rebalance", body.end_object().text());
}

std::string cell_of(const boost::json::value& object, const char* name) {
  return reply_text(object.at(name));
}

Table imbalance_table(const boost::json::array& imbalances) {
  Table table({{"SPREAD OF", Cells::jobs},
               {"KEY"},
               {"SKEW", Cells::numbers},
               {"DOMAIN"},
               {"NOW", Cells::numbers},
               {"AFTER", Cells::numbers}});
  for (const boost::json::value& one : imbalances) {
    for (const boost::json::value& domain : one.at("domains").as_array()) {
      table.add_row({cell_of(one, "job"), cell_of(one, "key"), cell_of(one, "max_skew"),
                     cell_of(domain, "name"), cell_of(domain, "before"), cell_of(domain, "after")});
    }
  }
  return table;
}

void print_rebalancing(const boost::json::value& result) {
  const boost::json::array& imbalances = result.at("imbalances").as_array();
  if (imbalances.empty()) return print("No settled cluster is out of balance.\n");
  std::vector<negotiator::Dismissal> dismissals;
  for (const boost::json::value& one : result.at("dismissals").as_array()) {
    dismissals.push_back(
        {cell_of(one, "job"), cell_of(one, "schedd"), cell_of(one, "slot"), cell_of(one, "cause")});
  }
  const auto mended = std::count_if(imbalances.begin(), imbalances.end(),
                                    [](const auto& one) { return one.at("mended").as_bool(); });
  print(fmt::format("{} {}, which mends {} of {}.\n",
                    result.at("dry_run") == true ? "Would evict" : "Evicting",
                    count_of(dismissals.size(), "job"), mended,
                    count_of(imbalances.size(), "broken constraint")));
  print_tables({imbalance_table(imbalances), dismissal_table(dismissals)});
}

void run_rebalance(const RebalanceFlags& flags) {
  const negotiator::RebalanceOptions options{
      cap_of(flags.most, "--max"), cap_of(flags.most_per_machine, "--max-per-machine"),
      cap_of(flags.most_per_group, "--max-per-group"), flags.soft};
  const std::string reply = flags.snapshot.stands_in_for(flags.pool)
                                ? rebalance_snapshot(flags.snapshot, options)
                                : rebalance_pool(flags, options);
  flags.json ? print_reply(reply) : print_rebalancing(parse_reply(reply));
}

}  // namespace

void add_rebalance_command(Command& parley) {
  const auto flags = std::make_shared<RebalanceFlags>();
  Command command = parley.subcommand("rebalance", "Restore spread with the fewest evictions");
  command.flag("--dry-run", flags->dry_run, "Only report, as for a snapshot");
  command.number("--max", flags->most, "Evict at most this many jobs");
  command.number("--max-per-machine", flags->most_per_machine, "At most this many of one host");
  command.number("--max-per-group", flags->most_per_group, "At most this many of one group");
  command.flag("--soft", flags->soft, "Mend soft constraints too");
  command.flag("--json", flags->json, "Print JSON");
  flags->pool.add_to(command);
  flags->snapshot.add_to(command, Need::optional);
  command.on_run([flags] { run_rebalance(*flags); });
  command.example("parley rebalance --dry-run");
  command.example("parley rebalance --max 10");
}

}  // namespace parley::cli
