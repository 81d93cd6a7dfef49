#include "tools/cli/queue_tables.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace parley::cli {
namespace {

using classad::Ad;
using protocol::JobStatus;

class JobTables {
 public:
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
    const StatusCounts count(batch, read_);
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

}  // namespace

StatusCounts::StatusCounts(std::span<const Ad> jobs, CellReader& read) {
  for (const Ad& job : jobs) ++counts_[read.whole(job, "JobStatus")];
}

std::int64_t StatusCounts::operator[](JobStatus status) const {
  const auto found = counts_.find(static_cast<std::int64_t>(status));
  return found == counts_.end() ? 0 : found->second;
}

Table queue_table(QueueView view, std::span<const Ad> jobs, std::int64_t now) {
  JobTables tables(jobs, now);
  if (view == QueueView::held) return tables.held();
  if (view == QueueView::running) return tables.running();
  return view == QueueView::each_job ? tables.each_job() : tables.batches();
}

}  // namespace parley::cli
