#include <fmt/core.h>

#include "accountant/ledger/clock.h"
#include "accountant/ledger/ledger.h"
#include "accountant/priorities.h"
#include "collector/htcondor/pool.h"
#include "collector/htcondor/seat/priority_sources.h"
#include "collector/htcondor/seat/settings.h"
#include "collector/htcondor/seat/shadow.h"
#include "collector/htcondor/seat/this_host.h"
#include "collector/htcondor/wire/client.h"
#include "collector/plan_tables.h"
#include "config/configuration.h"
#include "tools/cli/negotiate.h"
#include "tools/cli/output.h"
#include "tools/cli/reports.h"
#include "tools/cli/shadow.h"
#include "tools/cli/snapshot_plans.h"

namespace parley::cli {
namespace {

using htcondor::ScheddReport;

struct PoolCycle {
  htcondor::Survey survey;
  htcondor::Decision decision;
  std::vector<ScheddReport> deliveries;
  std::string comparison;  // JSON, in a dry run
};

void check_pool_usage(const NegotiateOptions& options) {
  const SnapshotOptions& snapshot = options.snapshot;
  if (!snapshot.machines.empty() || !snapshot.jobs.empty() || snapshot.now) {
    wrong_usage("--machines, --jobs and --now are for a snapshot, and do not go with --pool");
  }
}

htcondor::Settings pool_settings(const NegotiateOptions& options,
                                 const config::Configuration& configuration) {
  htcondor::Settings settings = htcondor::read_settings(configuration);
  settings.collector = options.pool;
  settings.dry_run = options.dry_run;
  settings.once = true;
  settings.threads = options.snapshot.threads;
  return settings;
}

// A cycle is of use without them.
seat::TheirAds ads_of_other_negotiators(htcondor::Pool& pool, const seat::Errands& errands,
                                        Warnings& warnings) {
  try {
    return {pool.negotiators(), errands.accounting_ads()};
  } catch (const Error& error) {
    warnings.push_back({{}, fmt::format("the other negotiator is left out: {}", error.what())});
    return {};
  }
}

std::string comparison_of(const PoolCycle& cycle, const config::Policy& policy,
                          const accountant::Standings& standings, const seat::TheirAds& theirs,
                          std::span<const Phase> phases) {
  const negotiator::Plan& plan = cycle.decision.plan;
  seat::Comparison comparison =
      seat::compare(cycle.survey, plan, seat::shares_as_found(cycle.survey, plan, policy), policy,
                    standings, theirs);
  for (const Phase& phase : phases) comparison.seconds += phase.seconds;
  return to_json(comparison);
}

std::string_view word_for(ScheddReport::Outcome outcome) {
  if (outcome == ScheddReport::Outcome::done) return "done";
  return outcome == ScheddReport::Outcome::late ? "late" : "failed";
}

void write_schedds(Json& json, std::string_view key, std::span<const ScheddReport> reports) {
  json.key(key).begin_array();
  for (const auto& [name, outcome, fault, seconds, jobs] : reports) {
    json.begin_object().field("schedd", name).field("outcome", word_for(outcome));
    json.field("fault", fault).field("seconds", seconds).field("jobs", jobs).end_object();
  }
  json.end_array();
}

void report_pool_cycle(const NegotiateOptions& options, const PoolCycle& cycle,
                       std::span<const Phase> phases) {
  const negotiator::Plan& plan = cycle.decision.plan;
  if (options.json) {
    Json json;
    write_cycle(json.begin_object(), options, plan, cycle.survey.snapshot(), phases);
    json.field("dry_run", options.dry_run).field("deferred", cycle.decision.deferred);
    write_schedds(json, "schedds", cycle.survey.schedds);
    write_schedds(json, "deliveries", cycle.deliveries);
    if (options.dry_run) json.key("shadow").raw(cycle.comparison);
    return print_json(json.end_object());
  }
  print_plan(plan, cycle.survey.snapshot());
  if (options.dry_run) {
    print("\nThis was a dry run: nothing was handed out or recorded.\n\n");
    print_comparison(cycle.comparison);
  }
  if (options.stats) print_work(plan.work, phases);
}

void fail_unless_any_answered(std::span<const ScheddReport> schedds) {
  const auto failed =
      std::ranges::count(schedds, ScheddReport::Outcome::failed, &ScheddReport::outcome);
  if (failed > 0 && failed == std::ssize(schedds)) throw Error("no schedd gave its requests");
}

void fail_unless_delivered(std::span<const ScheddReport> deliveries) {
  for (const ScheddReport& delivery : deliveries) {
    if (delivery.outcome == ScheddReport::Outcome::done) continue;
    throw Error(fmt::format("the schedd {} may have missed its matches: {}", delivery.name,
                            delivery.fault));
  }
}

}  // namespace

void negotiate_in_pool(const NegotiateOptions& given, const negotiator::Options& how,
                       Stopwatch& stopwatch) {
  NegotiateOptions options = given;
  if (options.snapshot.config.empty()) options.snapshot.config = seat::find_pool_config();
  check_pool_usage(options);
  Warnings warnings;
  const SnapshotFiles files = options.snapshot.read(warnings);
  Warnings told_already;
  const auto configuration =
      config::Configuration::from_file(options.snapshot.config, told_already);
  Warnings of_callers;  // Nobody calls this command.
  wire::Client client(
      wire::read_settings(configuration, of_callers),
      options.token.empty() ? std::vector<wire::Token>() : wire::read_tokens(options.token));
  htcondor::Pool pool(client, pool_settings(options, configuration));
  if (!options.dry_run && !options.force) htcondor::refuse_beside_others(pool.negotiators(), {});

  // The transaction spans the fetch, so that two runs cannot hand out the same slots at once.
  std::optional<accountant::Ledger> ledger;
  std::optional<accountant::Ledger::Transaction> transaction;
  accountant::Standings standings;
  std::vector<negotiator::Hold> holds;
  if (!options.db.empty()) {
    transaction.emplace(ledger.emplace(accountant::Ledger::open_or_create(options.db)).begin());
    accountant::follow_clock(transaction->connection(), wall_clock());
    standings = transaction->standings();
    holds = collector::read_holds(transaction->connection()).holds();
    stopwatch.lap("recall");
  }
  const std::int64_t now = wall_clock();
  const bool inherits = !standings.time && options.snapshot.priorities.empty();
  standings = standings_at(now, std::move(standings), options.db, files, warnings);

  const seat::Errands errands(client, wire::parse_address(options.pool), {});
  const seat::TheirAds theirs = options.dry_run || inherits
                                    ? ads_of_other_negotiators(pool, errands, warnings)
                                    : seat::TheirAds();
  if (inherits) {
    const std::string log = seat::accountant_log_of(configuration);
    for (const auto& found : seat::find_priorities(theirs, errands, log, files.policy, warnings)) {
      if (!found.accounts.ads.empty())
        apply_priorities(standings, found.accounts, files.policy, warnings);
    }
  }

  PoolCycle cycle{pool.fetch(files.policy, now)};
  stopwatch.lap("load");
  cycle.decision = decide(cycle.survey, files.policy, standings, pool.settings(), holds, how);
  stopwatch.lap("finish");
  // First the record, so that no match runs uncharged if this process is killed.
  if (transaction && !options.dry_run && !cycle.survey.blank) {
    transaction->record(cycle.decision.plan.cycle, standings, files.policy);
    record_holds(transaction->connection(), cycle.decision.plan.holds, now);
    transaction->commit();
    stopwatch.lap("record");
  }
  if (options.dry_run) {
    cycle.comparison = comparison_of(cycle, files.policy, standings, theirs, stopwatch.phases());
  } else {
    cycle.deliveries = pool.hand_out(cycle.survey, cycle.decision);
    stopwatch.lap("hand-out");
  }

  print_warnings(warnings);
  print_warnings(cycle.survey.warnings);
  print_warnings(cycle.decision.plan.warnings);
  report_pool_cycle(options, cycle, stopwatch.phases());
  fail_unless_any_answered(cycle.survey.schedds);
  fail_unless_delivered(cycle.deliveries);
}

}  // namespace parley::cli
