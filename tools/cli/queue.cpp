#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "collector/protocol.h"
#include "tools/cli/job_id.h"
#include "tools/cli/listing.h"
#include "tools/cli/output.h"
#include "tools/cli/queue_tables.h"

namespace parley::cli {
namespace {

using protocol::JobStatus;

struct QueueOptions {
  ListingOptions listing;
  std::vector<std::string> selection;
  bool each_job = false;
  bool only_running = false;
  bool only_held = false;
};

Listing chosen_jobs(const QueueOptions& options, PoolClient& pool) {
  Listing listing{.path = "/v1/jobs"};
  std::vector<std::string> alternatives;
  for (const std::string& word : options.selection) {
    const std::optional<JobId> id = JobId::parse(word);
    if (id) id->check_schedd(pool);
    alternatives.push_back(id ? id->constraint() : "Owner =?= " + string_literal(word));
    // Spares the server a look at every job.
    if (id && options.selection.size() == 1) listing.query["cluster"] = std::to_string(id->cluster);
  }
  if (!alternatives.empty()) listing.conditions.push_back(any_of(alternatives));
  if (options.only_running) listing.conditions.emplace_back("JobStatus == 2");
  if (options.only_held) listing.conditions.emplace_back("JobStatus == 5");
  return listing;
}

// A batch's row would count the jobs left out as done.
bool may_split_clusters(const QueueOptions& options) {
  return !options.listing.constraints.empty() || options.listing.limit > 0 ||
         std::any_of(options.selection.begin(), options.selection.end(), [](const auto& word) {
           return JobId::parse(word).value_or(JobId{}).process.has_value();
         });
}

QueueView view_of(const QueueOptions& options) {
  if (options.only_held) return QueueView::held;
  if (options.only_running) return QueueView::running;
  return options.each_job || may_split_clusters(options) ? QueueView::each_job : QueueView::batches;
}

void run_queue(const QueueOptions& options) {
  if (options.only_held && options.only_running) wrong_usage("give --run or --hold, not both");
  PoolClient pool(options.listing.pool.endpoint());
  const Listing listing = chosen_jobs(options, pool);
  if (!options.listing.wants_table()) return listing.print(pool, options.listing);

  const auto jobs = listing.fetch(pool, options.listing, std::string(kQueueAttributes));
  const std::int64_t now = wall_clock();
  print_table(queue_table(view_of(options), jobs, now));

  CellReader read(now);
  const StatusCounts count(jobs, read);
  print(fmt::format("\nTotal: {}; {} removed, {} idle, {} running, {} held\n",
                    count_of(jobs.size(), "job"), count[JobStatus::removed], count[JobStatus::idle],
                    count[JobStatus::running], count[JobStatus::held]));
  if (count[JobStatus::idle] > 0) print("'parley why JOB' says why a job is idle.\n");
  if (count[JobStatus::held] > 0 && !options.only_held) {
    print("'parley queue --hold' says why jobs are held.\n");
  }
}

}  // namespace

void add_queue_command(Command& parley) {
  const auto options = std::make_shared<QueueOptions>();
  Command command = parley.subcommand("queue", "List the jobs that wait, run or are held");
  command.texts("JOBS", options->selection, "", "Only these: 12, 12.0, schedd#12.0 or an owner");
  command.flag("--nobatch", options->each_job, "A row for each job, not each cluster");
  command.flag("--run", options->only_running, "Only running jobs, and where they run");
  command.flag("--hold", options->only_held, "Only held jobs, and why they are held");
  options->listing.add_to(command);
  command.on_run([options] { run_queue(*options); });
  command.example("parley queue ana --hold");
  command.example("parley queue --constraint 'RequestCpus > 4' --af ClusterId ProcId Owner");
}

}  // namespace parley::cli
