#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace parley::accountant {

// A job that has left a live pool's queue. Times and memory are summed over, or the most of, its
// runs.
struct FinishedJob {
  std::int64_t number = 0;  // from 1, in the order of leaving
  std::int64_t time = 0;
  std::string job;  // "12.0"
  std::string schedd;
  std::string owner;
  std::string submitter;
  std::string group;
  std::string status;  // "completed" or "removed"
  std::optional<std::int64_t> exit_code;
  std::optional<std::int64_t> exit_signal;
  std::string machine;  // of the last run, if any
  std::string command;
  std::int64_t submitted = 0;
  std::int64_t starts = 0;
  double wall_seconds = 0;
  double cpu_seconds = 0;
  double memory_mb = 0;

  bool operator==(const FinishedJob&) const = default;
};

// Visits (name, member) for each field but `number`. JSON and constraints share these names.
template <typename Job, typename Visit>
void for_each_finished_field(Job& job, Visit visit) {
  visit("time", job.time);
  visit("job", job.job);
  visit("schedd", job.schedd);
  visit("owner", job.owner);
  visit("submitter", job.submitter);
  visit("group", job.group);
  visit("status", job.status);
  visit("exit_code", job.exit_code);
  visit("exit_signal", job.exit_signal);
  visit("machine", job.machine);
  visit("command", job.command);
  visit("submitted", job.submitted);
  visit("starts", job.starts);
  visit("wall_seconds", job.wall_seconds);
  visit("cpu_seconds", job.cpu_seconds);
  visit("memory_mb", job.memory_mb);
}

}  // namespace parley::accountant
