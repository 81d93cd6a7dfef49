// Real jobs under a real worker.
#include <algorithm>
#include <filesystem>

#include <boost/json/parse.hpp>
#include <catch2/catch.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pwd.h>
#include <unistd.h>

#include "classad/support/text.h"
#include "tests/tools/live_pool.h"
#include "tools/worker/process_tree.h"

namespace parley::testing {
namespace {

using Catch::Contains;

// Leaves a daemon and a child that both ignore SIGTERM, and lists the three in `pids`.
constexpr std::string_view kStubbornTree = R"(
  (trap '' TERM; setsid sleep 600 & echo $! >> starting)
  (trap '' TERM; exec sleep 600) &
  echo $! $$ >> starting
  mv starting pids
)";

// A pool with one worker, and one job at a time.
class Bench {
 public:
  explicit Bench(const std::string& config = {}) : pool({config}), worker(&start_worker()) {}

  Process& start_worker() {
    return pool.start_worker({"--name", "n1", "--cpus", "4", "--gpus", "2"});
  }

  void submit(std::string_view script, std::string_view commands = {}) {
    pool.files().write("job.sh", script);
    cluster = pool.submit(fmt::format(
        "executable = /bin/sh\narguments = job.sh\noutput = out\nlog = log\n{}\nqueue\n",
        commands));
  }
  // Returns the processes, once all run.
  std::vector<pid_t> submit_tree(std::string_view rest, std::string_view commands = {}) {
    submit(fmt::format("{}{}", kStubbornTree, rest),
           fmt::format("job_max_vacate_time = 0.3\n{}", commands));
    REQUIRE(eventually([&] { return !file("pids").empty(); }));
    const std::string listed = file("pids");
    std::vector<pid_t> processes;
    for (const auto word : split_list(listed)) processes.push_back(std::stoi(std::string(word)));
    return processes;
  }

  int wait() const { return pool.run({"wait", cluster, "--timeout", "60"}).status; }
  std::string file(std::string_view name) const {
    const std::string path = pool.files().path(name);
    return std::filesystem::exists(path) ? contents_of(path) : "";
  }
  std::string attribute(const std::string& name) const {
    return std::string(trim(pool.run({"queue", "--af", name}).out));
  }
  // The numbers of the events in the log, as in "000 001 005".
  std::string events() const {
    const std::string log = file("log");
    std::vector<std::string_view> numbers;
    for (const auto line : split_list(log, "\n")) {
      if (line.find(".000) ") != std::string_view::npos) numbers.push_back(line.substr(0, 3));
    }
    return fmt::format("{}", fmt::join(numbers, " "));
  }

  LivePool pool;
  Process* worker;
  std::string cluster;
};

bool are_gone(const std::vector<pid_t>& processes) {
  return std::ranges::none_of(worker::list_processes(), [&](const worker::Process& process) {
    return std::ranges::count(processes, process.id) > 0;
  });
}

TEST_CASE("a job gets its folder, arguments, environment, streams and GPUs, and nothing else") {
  const int inherited = open("/dev/null", O_RDONLY);
  Bench bench;
  close(inherited);
  bench.pool.files().write("work/in", "input\n");
  bench.submit(R"(cat; echo "$1|$A|$CUDA_VISIBLE_DEVICES|${PARLEY_DIR-unset}"; echo error >&2
                  ls /proc/self/fd; exit 3)",
               "initialdir = work\ninput = in\nerror = out\narguments = \"../job.sh 'a b'\"\n"
               "environment = \"A='x y'\"\nrequest_gpus = 2\nlog = ../log");
  CHECK(bench.wait() == 1);
  // The fourth descriptor is that of `ls` itself.
  CHECK(bench.file("work/out") == "input\na b|x y|0,1|unset\nerror\n0\n1\n2\n3\n");
  CHECK(bench.events() == "000 001 005");
  CHECK_THAT(bench.file("log"), Contains("(return value 3)"));
}

TEST_CASE("a job that cannot start is held with the reason") {
  Bench bench;
  const std::string script = bench.pool.files().write("dos.sh", "#!/bin/sh\r\n");
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  const std::pair<std::string, std::string> cases[] = {
      {"executable = absent", "absent: No such file"},
      {"executable = job.sh", "job.sh: Permission denied"},
      {"executable = dos.sh", "DOS line ends"},
      {"input = absent.in", "cannot read absent.in"},
      {"output = absent/out", "cannot write absent/out"}};
  for (const auto& [command, reason] : cases) {
    bench.submit("true", command);
    CHECK(bench.wait() == 1);
    CHECK_THAT(bench.attribute("HoldReason"), Contains(reason));
    CHECK_THAT(bench.events(), Catch::EndsWith("012"));
  }
}

TEST_CASE("what a job leaves running ends with it") {
  Bench bench;
  const auto processes = bench.submit_tree("exit 0");
  CHECK(bench.wait() == 0);
  CHECK(are_gone(processes));
}

TEST_CASE("removal sends the job's own signal, and then kills its whole tree") {
  Bench bench;
  const auto processes = bench.submit_tree(
      "trap 'echo warned' USR1; touch ready; while :; do sleep 1; done", "kill_sig = SIGUSR1");
  REQUIRE(eventually([&] { return std::filesystem::exists(bench.pool.files().path("ready")); }));
  REQUIRE(bench.pool.run({"remove", bench.cluster}).status == 0);
  CHECK(bench.wait() == 1);
  CHECK(are_gone(processes));
  CHECK(bench.file("out") == "warned\n");
  CHECK(bench.events() == "000 001 004 009");
}

TEST_CASE("a worker's jobs end with it, and run again under the next") {
  const int signal = GENERATE(SIGTERM, SIGKILL);
  Bench bench;
  const auto processes = bench.submit_tree("[ -e again ] || wait");
  const Outcome stopped = bench.worker->stop(signal);
  if (signal == SIGTERM) {
    CHECK(stopped.status == 0);
    CHECK(are_gone(processes));
    CHECK(bench.attribute("JobStatus") == "1");
    CHECK(bench.pool.json({"status"}).as_array().empty());
  }
  bench.pool.files().write("again", "");
  bench.start_worker();
  CHECK(bench.wait() == 0);
  CHECK(are_gone(processes));
  CHECK(bench.events() == "000 001 004 001 005");
}

TEST_CASE("a job ends with its lease even if its worker hangs") {
  Bench bench("JOB_DEFAULT_LEASE_DURATION = 3\n");
  const auto processes = bench.submit_tree("wait");
  kill(bench.worker->pid(), SIGSTOP);
  CHECK(eventually([&] { return bench.attribute("JobStatus") == "1"; }));
  CHECK(are_gone(processes));
  bench.worker->stop(SIGKILL);
}

TEST_CASE("a job carries on while the server restarts") {
  Bench bench;
  bench.submit("echo once; until [ -e go ]; do sleep 0.05; done");
  REQUIRE(eventually([&] { return !bench.file("out").empty(); }));
  bench.pool.server().stop(SIGKILL);
  bench.pool.start_server();
  bench.pool.files().write("go", "");
  CHECK(bench.wait() == 0);
  CHECK(bench.events() == "000 001 005");
}

TEST_CASE("a worker whose name is taken ends its jobs and exits") {
  Bench bench;
  const auto processes = bench.submit_tree("wait");
  bench.start_worker();
  CHECK(bench.worker->wait().status == 1);
  CHECK(are_gone(processes));
}

TEST_CASE("a job has its owner's rights and no more") {
  const passwd* nobody = getpwnam("nobody");
  if (geteuid() != 0 || nobody == nullptr) {
    WARN("only root can run another user's job");
    return;
  }
  const std::string ids = fmt::format("{}\n{}\n", nobody->pw_uid, nobody->pw_gid);
  Bench bench;
  const std::string secret = bench.pool.files().write("secret", "root's own");
  std::filesystem::permissions(secret, std::filesystem::perms::owner_all);
  const auto run_as_nobody = [&](std::string_view commands) {
    RunOptions options = bench.pool.local();
    options.user = "nobody";
    bench.pool.files().write("job.sub", fmt::format("shell = id -u; id -G\n{}\nqueue\n", commands));
    const Outcome submitted = run_parley({"submit", "job.sub", "--json"}, options);
    REQUIRE(submitted.status == 0);
    bench.cluster = std::to_string(boost::json::parse(submitted.out).at("cluster").as_int64());
    return bench.wait();
  };
  CHECK(run_as_nobody("output = out\nlog = log") == 0);
  CHECK(bench.file("out") == ids);
  CHECK(bench.events() == "000 001 005");
  CHECK(run_as_nobody("input = secret") == 1);
  CHECK(run_as_nobody("output = secret") == 1);
  CHECK(bench.file("secret") == "root's own");
}

}  // namespace
}  // namespace parley::testing
