#include "negotiator/why/why.h"

#include <memory>

#include "accountant/ledger/tables.h"
#include "collector/ad_store.h"
#include "tools/cli/job_id.h"
#include "tools/cli/output.h"
#include "tools/cli/pool_client.h"
#include "tools/cli/pool_options.h"
#include "tools/cli/snapshot_options.h"
#include "tools/cli/snapshot_plans.h"
#include "tools/cli/unknown_bookings.h"
#include "tools/cli/why_report.h"

namespace parley::cli {
namespace {

using negotiator::why::Question;

struct WhyOptions {
  std::string subject;
  std::string group;
  std::string machine;
  SnapshotOptions snapshot;
  std::string db;
  PoolOptions pool;
  bool json = false;
};

// A host's name may begin with a digit too, as 10-0-0-1.example.org does.
bool may_be_job(std::string_view word) {
  return word.find('#') != std::string_view::npos ||
         (word.find_first_not_of("0123456789.") == std::string_view::npos &&
          std::ranges::count(word, '.') <= 1);
}

Question question_of(const WhyOptions& options) {
  if (options.subject.empty() + options.group.empty() + options.machine.empty() != 2) {
    wrong_usage("name one job, such as 12.0, or one group or machine");
  }
  if (options.subject.empty()) return {.group = options.group, .machine = options.machine};
  const auto id = may_be_job(options.subject) ? JobId::parse(options.subject) : std::nullopt;
  if (!id) return {.group = options.subject, .machine = options.subject};
  return {id->schedd, id->cluster, id->process};
}

std::string ask_snapshot(const WhyOptions& options, const Question& question) {
  const unsigned threads = options.snapshot.threads;
  Warnings warnings;
  SnapshotFiles files = options.snapshot.read(warnings);
  collector::AdStore store(std::move(files.machines), std::move(files.jobs), threads, warnings);
  const std::int64_t now = options.snapshot.now.value_or(wall_clock());
  store.settle_daemons(files.policy, now, warnings);
  negotiator::Snapshot snapshot = store.snapshot();
  accountant::Standings standings;
  if (!options.db.empty()) {
    read_ledger(options.db, [&](accountant::sql::Connection& ledger) {
      standings = accountant::read_standings(ledger);
      snapshot.commitments = commitments_at(now, ledger, accountant::sql::Connection::Mode::read,
                                            snapshot.machines, files.policy, warnings);
    });
  }
  standings = standings_at(now, std::move(standings), options.db, files, warnings);

  const negotiator::Plan plan =
      negotiate(snapshot, files.policy, standings, now, {.threads = threads, .list_grants = true});
  warn_of_unknown_bookings(snapshot, warnings);
  warnings.insert(warnings.end(), plan.warnings.begin(), plan.warnings.end());
  print_warnings(warnings);
  return negotiator::why::answer({snapshot, files.policy, standings, plan, threads}, question);
}

std::string ask_pool(const PoolOptions& options, const Question& question) {
  PoolClient pool(options.endpoint());
  http::Query query;
  if (!question.schedd.empty()) query["schedd"] = question.schedd;
  if (question.cluster) query["cluster"] = std::to_string(*question.cluster);
  if (question.proc) query["proc"] = std::to_string(*question.proc);
  if (!question.group.empty()) query["group"] = question.group;
  if (!question.machine.empty()) query["machine"] = question.machine;
  return pool.get("/v1/why", std::move(query));
}

void run_why(const WhyOptions& options) {
  const Question question = question_of(options);
  const std::string answer = options.snapshot.stands_in_for(options.pool, !options.db.empty())
                                 ? ask_snapshot(options, question)
                                 : ask_pool(options.pool, question);
  options.json ? print_reply(answer) : print_answer(answer);
}

}  // namespace

void add_why_command(Command& parley) {
  const auto options = std::make_shared<WhyOptions>();
  Command command = parley.subcommand(
      "why", "Say why a job waits, a group is below its quota or a machine idles");
  command.text("WHAT", options->subject, "", "A job, group or machine");
  command.text("--group", options->group, "NAME", "A group, whatever its name looks like");
  command.text("--machine", options->machine, "NAME", "A slot or host, likewise");
  command.flag("--json", options->json, "Print JSON");
  options->pool.add_to(command);
  options->snapshot.add_to(command, Need::optional);
  command.text("--db", options->db, "FILE", "A ledger that gives priorities; it is only read");
  command.on_run([options] { run_why(*options); });
  command.example("parley why 12.0");
  command.example("parley why physics --config pool.conf --machines machines.ads --jobs jobs.ads");
}

}  // namespace parley::cli
