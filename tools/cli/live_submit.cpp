#include "tools/cli/live_submit.h"

#include <map>
#include <thread>

#include <fmt/format.h>
#include <unistd.h>

#include "tools/cli/listing.h"
#include "tools/cli/output.h"
#include "tools/event_log/event_log.h"

namespace parley::cli {
namespace {

// The event logs of a submission. They stay locked from before it is sent, so that no worker's
// event comes before the submit event.
class SubmitEvents {
 public:
  // Throws Error if a log cannot be opened.
  SubmitEvents(std::int64_t cluster, std::span<const classad::Ad> jobs, std::string_view host) {
    const std::int64_t now = wall_clock();
    CellReader read(now);
    for (std::int64_t process = 0; process < std::ssize(jobs); ++process) {
      const std::string path = read.text(jobs[process], "UserLog");
      if (path.empty()) continue;
      Log& log = logs_[path];
      log.events += event_log::submitted({cluster, process, now}, host);
      if (logs_.size() <= kMostLocked) log.wants_lock = true;
    }
    // In order of name, so that two submissions do not wait for each other.
    for (auto& [path, log] : logs_) {
      log.lock.emplace(path);
      if (!log.wants_lock) log.lock.reset();
    }
  }

  // The jobs are queued by now, so a failure is only a warning.
  void write(std::vector<std::string>& warnings) {
    for (auto& [path, log] : logs_) {
      try {
        if (log.lock) {
          log.lock->append(log.events);
        } else {
          event_log::LockedLog(path).append(log.events);
        }
      } catch (const Error& error) {
        warnings.push_back(to_string(error.diagnostic()));
      }
    }
  }

 private:
  // Within the usual limit on open files. These are the logs of the jobs that start first.
  static constexpr std::size_t kMostLocked = 512;

  struct Log {
    std::string events;
    bool wants_lock = false;
    std::optional<event_log::LockedLog> lock;
  };
  std::map<std::string, Log> logs_;
};

// From this, `queue` tells how many of a cluster's jobs are done.
void add_total(std::vector<classad::Ad>& jobs) {
  const classad::Ad* shared = jobs.front().base();
  const auto base = std::make_shared<classad::Ad>(shared != nullptr ? *shared : classad::Ad());
  base->set(classad::Name("TotalSubmitProcs"),
            classad::Expr(classad::Value::integer(std::ssize(jobs))));
  for (classad::Ad& job : jobs) job = classad::Ad(base, {job.own().begin(), job.own().end()});
}

// HTCondor mends the mode as it copies the file. Parley runs it where it is.
void warn_unless_executable(const classad::Ad& job, std::vector<std::string>& warnings) {
  const std::string path = CellReader(wall_clock()).text(job, "Cmd");
  if (access(path.c_str(), F_OK) != 0 || access(path.c_str(), X_OK) == 0) return;
  warnings.push_back(
      fmt::format("{} is not executable, so its jobs will be held; run chmod +x on it", path));
}

std::string send_until_answered(PoolClient& pool, const http::Request& request,
                                std::int64_t cluster) {
  using Clock = std::chrono::steady_clock;
  std::optional<Clock::time_point> give_up;
  while (true) {
    try {
      return pool.send(request);
    } catch (const http::Unreachable& error) {
      if (!give_up) {
        if (!error.connected()) throw;
        print_message("the server did not answer; asking again for 30 s");
        give_up = Clock::now() + std::chrono::seconds(30);
      }
    }
    if (Clock::now() >= *give_up) {
      throw Error(
          fmt::format("the server has gone, and may have queued the jobs; once it is back, "
                      "try 'parley wait {} --timeout 0' before you submit them again",
                      cluster));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

}  // namespace

std::int64_t reserve_cluster(PoolClient& pool) {
  return parse_reply(pool.post("/v1/clusters")).at("cluster").to_number<std::int64_t>();
}

protocol::Receipt queue_jobs(PoolClient& pool, std::int64_t cluster,
                             std::vector<classad::Ad> jobs) {
  add_total(jobs);
  const http::Request request{.method = "PUT",
                              .path = fmt::format("/v1/clusters/{}", cluster),
                              .body = protocol::encode_submission(jobs)};
  SubmitEvents events(cluster, jobs, pool.identity().schedd);
  protocol::Receipt receipt = protocol::decode_receipt(send_until_answered(pool, request, cluster));
  events.write(receipt.warnings);
  warn_unless_executable(jobs.front(), receipt.warnings);
  return receipt;
}

}  // namespace parley::cli
