#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/support/numbers.h"
#include "classad/support/text.h"
#include "collector/protocol.h"
#include "config/quantities.h"
#include "tools/cli/books.h"
#include "tools/cli/job_id.h"
#include "tools/cli/listing.h"
#include "tools/cli/output.h"

namespace parley::cli {
namespace {

using protocol::ClusterStatus;

struct WaitOptions {
  PoolOptions pool;
  std::string id;
  std::string timeout;
  bool json = false;
};

ClusterStatus poll_cluster(PoolClient& pool, std::int64_t cluster, double seconds) {
  const std::chrono::seconds patience(std::lround(seconds) + 30);
  return protocol::decode_cluster_status(
      pool.send({.path = fmt::format("/v1/clusters/{}", cluster),
                 .query = {{"wait", fmt::format("{:.3f}", seconds)}}},
                patience));
}

// As if the job were a cluster of one.
ClusterStatus poll_job(PoolClient& pool, const JobId& id, double seconds) {
  const ClusterStatus cluster = poll_cluster(pool, id.cluster, std::min(seconds, 0.5));
  if (*id.process >= cluster.jobs) {
    throw Error(fmt::format("there is no job {}; its cluster has {}", id.text(),
                            count_of(cluster.jobs, "job")));
  }
  ClusterStatus status{.cluster = id.cluster, .owner = cluster.owner, .jobs = 1};
  const auto queued =
      protocol::decode_ads(pool.get("/v1/jobs", {{"cluster", std::to_string(id.cluster)},
                                                 {"constraint", id.constraint()},
                                                 {"attributes", "JobStatus"}}));
  if (!queued.empty()) {
    using enum protocol::JobStatus;
    const auto now = static_cast<protocol::JobStatus>(CellReader(0).whole(queued[0], "JobStatus"));
    ++(now == idle ? status.idle : now == held ? status.held : status.running);
    return status;
  }
  live_books(pool.endpoint())->for_each_finished({}, [&](const accountant::FinishedJob& job) {
    if (job.job != id.text()) return true;
    ++(job.status == "removed" ? status.removed
       : job.exit_code == 0    ? status.succeeded
                               : status.failed);
    return false;
  });
  return status;
}

// Polls until the status is settled or the time is up, also through a restart of the server.
ClusterStatus await_settled(const std::function<ClusterStatus(double seconds)>& poll,
                            double timeout) {
  constexpr double kLongestPoll = 30;
  // A server that is not there at first may be restarting, or may never have been started.
  constexpr double kFirstContact = 2;
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [start] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  bool has_answered = false;
  bool answers = false;
  while (true) {
    try {
      ClusterStatus status = poll(answers ? std::clamp(timeout - elapsed(), 0.0, kLongestPoll) : 0);
      if (status.settled() || elapsed() >= timeout) return status;
      has_answered = answers = true;
    } catch (const http::Unreachable&) {
      if (elapsed() >= (has_answered ? timeout : std::min(timeout, kFirstContact))) throw;
      if (std::exchange(answers, false)) print_message("the server has gone; waiting for it");
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
  }
}

// "2 succeeded, 1 held".
std::string describe_counts(const ClusterStatus& status) {
  std::vector<std::string> parts;
  for (const auto& [count, state] : {std::pair{status.succeeded, "succeeded"},
                                     {status.failed, "failed"},
                                     {status.removed, "removed"},
                                     {status.held, "held"},
                                     {status.running, "running"},
                                     {status.idle, "idle"}}) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, state));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

double timeout_in(const std::string& text) {
  if (const auto seconds = parse_number<double>(trim(text)); seconds >= 0.0) return *seconds;
  if (const auto seconds = config::parse_duration(text)) return static_cast<double>(*seconds);
  wrong_usage(fmt::format("--timeout takes seconds or a length such as 10m, not '{}'", text));
}

void run_wait(const WaitOptions& options) {
  const std::optional<JobId> id = JobId::parse(options.id);
  if (!id)
    wrong_usage(fmt::format("'{}' is not a cluster; write 12, or 12.0 for a job", options.id));
  const double timeout = options.timeout.empty() ? HUGE_VAL : timeout_in(options.timeout);

  PoolClient pool(options.pool.endpoint());
  const ClusterStatus status = await_settled(
      [&](double seconds) {
        id->check_schedd(pool);
        return id->process ? poll_job(pool, *id, seconds)
                           : poll_cluster(pool, id->cluster, seconds);
      },
      timeout);
  if (options.json) {
    print_reply(protocol::encode(status));
  } else {
    print(fmt::format("{} {}: {}.\n", id->process ? "Job" : "Cluster", id->text(),
                      describe_counts(status)));
  }
  if (!status.settled()) throw Error(fmt::format("gave up waiting after {:g} s", timeout));
  if (status.all_succeeded()) return;
  throw Error(fmt::format("not every job succeeded; see 'parley {}'",
                          status.held > 0 ? "queue --hold " + id->text() : "history --finished"));
}

}  // namespace

void add_wait_command(Command& parley) {
  const auto options = std::make_shared<WaitOptions>();
  Command command = parley.subcommand("wait", "Wait for a cluster; exit 0 if all its jobs did");
  command.text("CLUSTER", options->id, "", "12, or 12.0 for one job", Need::required);
  command.text("--timeout", options->timeout, "LENGTH", "Give up after this long, as in 90 or 10m");
  command.flag("--json", options->json, "Print JSON");
  options->pool.add_to(command);
  command.on_run([options] { run_wait(*options); });
  command.example("parley wait 12 --timeout 600");
}

}  // namespace parley::cli
