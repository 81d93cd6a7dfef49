#include <algorithm>
#include <map>
#include <memory>

#include <fmt/format.h>

#include "collector/protocol.h"
#include "tools/cli/listing.h"
#include "tools/cli/output.h"
#include "tools/cli/table.h"

namespace parley::cli {
namespace {

using classad::Ad;
using protocol::JobStatus;

struct QueueOptions {
  ListingOptions listing;
  std::vector<std::string> selection;
  bool each_job = false;
  bool only_running = false;
  bool only_held = false;
};

class StatusCounts {
 public:
  void add(std::int64_t status) { ++counts_[status]; }
  std::int64_t operator[](JobStatus status) const {
    const auto found = counts_.find(static_cast<std::int64_t>(status));
    return found == counts_.end() ? 0 : found->second;
  }

 private:
  std::map<std::int64_t, std::int64_t> counts_;
};

class JobTables {
 public:
  static constexpr std::string_view kAttributes =
      "ClusterId,ProcId,Owner,QDate,JobStatus,JobPrio,Cmd,Argv,JobBatchName,TotalSubmitProcs,"
      "RemoteHost,RemoteWallClockTime,JobCurrentStartDate,EnteredCurrentStatus,HoldReason,"
      "RequestCpus,RequestMemory,WaitReason";

  JobTables(std::span<const Ad> jobs, std::int64_t now) : jobs_(jobs), now_(now), read_(now) {}

  Table batches() {
    Table table({{"OWNER"},
                 {"BATCH_NAME"},
                 {"SUBMITTED", Cells::whole_text},
                 {"DONE", Cells::numbers},
                 {"RUN", Cells::numbers},
                 {"IDLE", Cells::numbers},
                 {"HOLD", Cells::numbers},
                 {"TOTAL", Cells::numbers},
                 {"JOB_IDS", Cells::whole_text},
                 {"WHY_IDLE"}});
    for (auto first = jobs_.begin(); first != jobs_.end();) {
      const std::int64_t cluster = read_.whole(*first, "ClusterId");
      const auto end = std::find_if(first, jobs_.end(), [&](const Ad& job) {
        return read_.whole(job, "ClusterId") != cluster;
      });
      table.add_row(batch_row({first, end}));
      first = end;
    }
    return table;
  }

  Table each_job() {
    return rows({{"SUBMITTED", Cells::whole_text},
                 {"RUN_TIME", Cells::numbers},
                 {"ST", Cells::whole_text},
                 {"PRI", Cells::numbers},
                 {"CPUS", Cells::numbers},
                 {"MEM", Cells::numbers},
                 {"WHY_IDLE", Cells::whole_text},
                 {"CMD"}},
                [this](const Ad& job) -> std::vector<std::string> {
                  return {date(job, "QDate"),
                          run_time(job),
                          status_letter(job),
                          std::to_string(read_.whole(job, "JobPrio")),
                          read_.text(job, "RequestCpus"),
                          read_.text(job, "RequestMemory"),
                          wait_reason(job),
                          command_line(job)};
                });
  }

  Table running() {
    return rows({{"SUBMITTED", Cells::whole_text}, {"RUN_TIME", Cells::numbers}, {"HOST"}},
                [this](const Ad& job) -> std::vector<std::string> {
                  return {date(job, "QDate"), run_time(job), read_.text(job, "RemoteHost")};
                });
  }

  Table held() {
    return rows({{"HELD_SINCE", Cells::whole_text}, {"HOLD_REASON", Cells::whole_text}},
                [this](const Ad& job) -> std::vector<std::string> {
                  return {date(job, "EnteredCurrentStatus"), read_.text(job, "HoldReason")};
                });
  }

  StatusCounts counts(std::span<const Ad> jobs) {
    StatusCounts counts;
    for (const Ad& job : jobs) counts.add(read_.whole(job, "JobStatus"));
    return counts;
  }

 private:
  // A row for each job, after its id and owner.
  template <typename Describe>
  Table rows(std::vector<Column> columns, Describe describe) {
    columns.insert(columns.begin(), {{"ID", Cells::whole_text}, {"OWNER"}});
    Table table(std::move(columns));
    for (const Ad& job : jobs_) {
      std::vector<std::string> cells = describe(job);
      cells.insert(cells.begin(), {id(job), read_.text(job, "Owner")});
      table.add_row(std::move(cells));
    }
    return table;
  }

  std::vector<std::string> batch_row(std::span<const Ad> batch) {
    const auto cell = [](std::int64_t count) { return count > 0 ? std::to_string(count) : "_"; };
    const Ad& first = batch.front();
    const StatusCounts count = counts(batch);
    const std::int64_t total = std::max(read_.whole(first, "TotalSubmitProcs"), std::ssize(batch));
    const std::string name = read_.text(first, "JobBatchName");
    return {read_.text(first, "Owner"),
            name.empty() ? "ID: " + read_.text(first, "ClusterId") : name,
            date(first, "QDate"),
            cell(total - std::ssize(batch) + count[JobStatus::removed]),
            cell(count[JobStatus::running]),
            cell(count[JobStatus::idle]),
            cell(count[JobStatus::held]),
            cell(total),
            id(first) + (batch.size() > 1 ? "-" + read_.text(batch.back(), "ProcId") : ""),
            wait_reasons(batch)};
  }

  // A matched job is idle until its worker starts it.
  std::string wait_reason(const Ad& job) {
    if (status_letter(job) != "I") return "";
    return read_.text(job, "RemoteHost").empty() ? read_.text(job, "WaitReason") : "matched";
  }

  // "busy", or "90 busy, 10 fits-nowhere".
  std::string wait_reasons(std::span<const Ad> batch) {
    std::map<std::string, std::size_t> counts;
    for (const Ad& job : batch) ++counts[wait_reason(job)];
    counts.erase("");
    if (counts.size() == 1) return counts.begin()->first;
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [reason, jobs] : counts) parts.push_back(fmt::format("{} {}", jobs, reason));
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  std::string id(const Ad& job) {
    return read_.text(job, "ClusterId") + "." + read_.text(job, "ProcId");
  }

  std::string date(const Ad& job, std::string_view name) {
    return format_month_and_time(read_.whole(job, name));
  }

  std::string status_letter(const Ad& job) {
    constexpr std::string_view kLetters = "?IRXCH";
    const auto status = static_cast<std::size_t>(read_.whole(job, "JobStatus"));
    return {kLetters[status < kLetters.size() ? status : 0]};
  }

  std::string run_time(const Ad& job) {
    const std::int64_t started = read_.whole(job, "JobCurrentStartDate");
    const bool runs = status_letter(job) == "R" && started > 0;
    return format_days_and_time(read_.whole(job, "RemoteWallClockTime") +
                                (runs ? now_ - started : 0));
  }

  std::string command_line(const Ad& job) {
    std::string line = read_.text(job, "Cmd");
    line.erase(0, line.rfind('/') + 1);
    const classad::Value arguments = read_.value(job, "Argv");
    if (!arguments.is(classad::Type::list)) return line;
    for (const classad::Value& argument : arguments.as_list()) {
      if (argument.is(classad::Type::string)) line.append(" ").append(argument.as_string());
    }
    return line;
  }

  std::span<const Ad> jobs_;
  std::int64_t now_;
  CellReader read_;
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

Table job_table(JobTables& tables, const QueueOptions& options) {
  if (options.only_held) return tables.held();
  if (options.only_running) return tables.running();
  return options.each_job || may_split_clusters(options) ? tables.each_job() : tables.batches();
}

void run_queue(const QueueOptions& options) {
  if (options.only_held && options.only_running) wrong_usage("give --run or --hold, not both");
  PoolClient pool(options.listing.pool.endpoint());
  const Listing listing = chosen_jobs(options, pool);
  if (!options.listing.wants_table()) return listing.print(pool, options.listing);

  const auto jobs = listing.fetch(pool, options.listing, std::string(JobTables::kAttributes));
  JobTables tables(jobs, wall_clock());
  print_table(job_table(tables, options));
  const StatusCounts count = tables.counts(jobs);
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
