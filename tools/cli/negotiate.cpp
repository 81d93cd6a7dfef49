#include "tools/cli/negotiate.h"

#include <memory>

#include "accountant/ledger/clock.h"
#include "accountant/ledger/ledger.h"
#include "collector/ad_store.h"
#include "tools/cli/output.h"
#include "tools/cli/reports.h"
#include "tools/cli/snapshot_plans.h"
#include "tools/cli/unknown_bookings.h"

namespace parley::cli {
namespace {

negotiator::InstructionSet instruction_set(const std::string& name) {
  const auto sets = negotiator::available_instruction_sets();
  if (name.empty()) return sets.back();
  std::string choices;
  for (const auto set : sets) {
    if (to_string(set) == name) return set;
    choices += " " + std::string(to_string(set));
  }
  wrong_usage("--instructions: this processor offers" + choices);
}

// All but input and output, the ledger's work and the study for --stats counts as negotiating.
void write_seconds(Json& json, std::span<const Phase> phases) {
  double load = 0;
  double negotiating = 0;
  double record = 0;
  std::optional<double> hand_out;
  for (const auto& [name, seconds] : phases) {
    if (name == "load") {
      load += seconds;
    } else if (name == "recall" || name == "record") {
      record += seconds;
    } else if (name == "hand-out") {
      hand_out = seconds;
    } else if (name != "study") {
      negotiating += seconds;
    }
  }
  json.key("seconds").begin_object().field("load", load).field("negotiate", negotiating);
  json.field("record", record);
  if (hand_out) json.field("hand_out", *hand_out);
  json.end_object();
}

void report(const NegotiateOptions& options, const negotiator::Plan& plan,
            const negotiator::Snapshot& snapshot, std::span<const Phase> phases) {
  if (!options.json) {
    print_plan(plan, snapshot);
    if (options.stats) print_work(plan.work, phases);
    return;
  }
  Json json;
  write_cycle(json.begin_object(), options, plan, snapshot, phases);
  print_json(json.end_object());
}

void negotiate_snapshot(const NegotiateOptions& options, const negotiator::Options& how,
                        Stopwatch& stopwatch) {
  if (!options.token.empty() || options.dry_run || options.force) {
    wrong_usage("--token, --dry-run and --force go with --pool");
  }
  if (options.snapshot.machines.empty())
    wrong_usage("--machines is required, unless you give --pool");
  if (options.snapshot.jobs.empty()) wrong_usage("--jobs is required, unless you give --pool");
  Warnings warnings;
  SnapshotFiles files = options.snapshot.read(warnings);
  const config::Policy& policy = files.policy;

  collector::AdStore store(std::move(files.machines), std::move(files.jobs), how.threads, warnings);
  stopwatch.lap("load");

  // The transaction spans the decision, so that two runs cannot both build on the same past.
  std::optional<accountant::Ledger> ledger;
  std::optional<accountant::Ledger::Transaction> transaction;
  accountant::Standings standings;
  if (!options.db.empty()) {
    transaction.emplace(ledger.emplace(accountant::Ledger::open_or_create(options.db)).begin());
  }
  const std::int64_t now = options.snapshot.now.value_or(wall_clock());
  if (transaction) {
    accountant::follow_clock(transaction->connection(), now);
    standings = transaction->standings();
    stopwatch.lap("recall");
  }
  store.settle_daemons(policy, now, warnings);
  standings = standings_at(now, std::move(standings), options.db, files, warnings);

  negotiator::Snapshot snapshot = store.snapshot();
  if (transaction) {
    snapshot.commitments =
        commitments_at(now, transaction->connection(), accountant::sql::Connection::Mode::write,
                       snapshot.machines, policy, warnings);
  }

  const negotiator::Plan plan = negotiate(snapshot, policy, standings, now, how);
  stopwatch.lap("finish");
  if (transaction) {
    transaction->record(plan.cycle, std::move(standings), policy);
    record_holds(transaction->connection(), plan.holds, now);
    transaction->commit();
    stopwatch.lap("record");
  }

  warn_of_unknown_bookings(snapshot, warnings);
  warnings.insert(warnings.end(), plan.warnings.begin(), plan.warnings.end());
  print_warnings(warnings);
  report(options, plan, store.snapshot(), stopwatch.phases());
}

void run_negotiate(const NegotiateOptions& options) {
  Stopwatch stopwatch;
  const negotiator::Options how{options.snapshot.threads, instruction_set(options.instructions),
                                options.stats, [&](auto phase) { stopwatch.lap(phase); }};
  (options.pool.empty() ? negotiate_snapshot : negotiate_in_pool)(options, how, stopwatch);
}

}  // namespace

void write_cycle(Json& json, const NegotiateOptions& options, const negotiator::Plan& plan,
                 const negotiator::Snapshot& snapshot, std::span<const Phase> phases) {
  json.field("time", plan.cycle.time);
  write_matches(json, plan.cycle.matches);
  write_evictions(json, plan.cycle.matches);
  write_waiting(json, plan, snapshot);
  write_groups(json, plan.cycle.groups);
  write_limits(json, plan.cycle.limits);
  write_seconds(json, phases);
  if (options.stats) write_work(json, plan.work, phases);
}

void add_negotiate_command(Command& parley) {
  const auto options = std::make_shared<NegotiateOptions>();
  Command command = parley.subcommand("negotiate", "Decide who runs where in a snapshot of a pool");
  options->snapshot.add_to(command, Need::optional);
  command.text("--pool", options->pool, "HOST:PORT",
               "In place of a snapshot, the collector of an HTCondor pool to run one cycle in");
  command.text("--token", options->token, "FILE", "The IDTOKEN for that pool");
  command.flag("--dry-run", options->dry_run, "Read that pool and decide, but hand out nothing");
  command.flag("--force", options->force, "Hand out matches even if another negotiator advertises");
  command.text("--db", options->db, "FILE",
               "The ledger that gives priorities and keeps the record");
  command.flag("--json", options->json, "Print JSON");
  command.flag("--stats", options->stats, "Show where the cycle's time went");
  command.text("--instructions", options->instructions, "SET",
               "Vector instructions, such as portable or avx2; by default the fastest");
  command.on_run([options] { run_negotiate(*options); });
  command.example("parley negotiate --config pool.conf --machines machines.ads --jobs jobs.ads");
  command.example("parley negotiate --machines machines.ads --jobs jobs.ads --db pool.db --json");
  command.example("parley negotiate --pool cm.example.org:9618 --token parley.token --dry-run");
}

}  // namespace parley::cli
