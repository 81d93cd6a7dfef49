#include "tools/worker/worker.h"

#include <atomic>
#include <csignal>
#include <ctime>
#include <limits>
#include <memory>

#include <fmt/format.h>

#include "tools/cli/command.h"
#include "tools/cli/output.h"
#include "tools/cli/pool_options.h"

namespace parley::cli {
namespace {

constexpr unsigned kDetect = std::numeric_limits<unsigned>::max();

struct WorkerFlags {
  PoolOptions pool;
  worker::Options options;
  unsigned cpus = kDetect;
  unsigned memory = kDetect;
  unsigned gpus = kDetect;
};

// While this lives, SIGTERM and SIGINT stop the worker.
class StopOnSignal {
 public:
  explicit StopOnSignal(worker::Worker& worker) {
    target_ = &worker;
    handle_with([](int) { target_.load()->stop(); });
  }
  ~StopOnSignal() { handle_with(SIG_IGN); }

 private:
  static void handle_with(void (*handler)(int)) {
    for (const int signal : {SIGTERM, SIGINT}) std::signal(signal, handler);
  }

  static inline std::atomic<worker::Worker*> target_;
};

void run_worker(const WorkerFlags& flags) {
  worker::Options options = flags.options;
  if (flags.cpus != kDetect) options.cpus = flags.cpus;
  if (flags.memory != kDetect) options.memory = flags.memory;
  if (flags.gpus != kDetect) options.gpus = flags.gpus;
  // Losing whoever reads the log is no reason to end the jobs.
  std::signal(SIGPIPE, SIG_IGN);

  Warnings warnings;
  worker::Worker worker(
      options, [&] { return std::make_unique<http::Client>(flags.pool.endpoint()); },
      [](std::string_view line) {
        print_message(fmt::format("{} {}", format_time(std::time(nullptr)), line));
      },
      warnings);
  print_warnings(warnings);
  const StopOnSignal stopper(worker);
  worker.run();
}

}  // namespace

void add_worker_command(Command& parley) {
  auto flags = std::make_shared<WorkerFlags>();
  Command command = parley.subcommand("worker", "Offer this host to a pool, and run its jobs");
  flags->pool.add_to(command);
  command.text("--config", flags->options.config, "FILE", "Knobs such as START, RANK and NUM_CPUS");
  command.text("--name", flags->options.name, "NAME",
               "Its name in the pool; by default the host's");
  command.count("--cpus", flags->cpus, 1, 1'000'000, "Offer this many cores");
  command.count("--memory", flags->memory, 1, 1'000'000'000, "Offer this many MB of memory");
  command.count("--gpus", flags->gpus, 0, 1024, "Offer this many GPUs");
  command.texts("--attribute", flags->options.attributes, "NAME=EXPR",
                "Add an attribute to the slot's ad");
  command.on_run([flags] { run_worker(*flags); });
  command.example(R"(parley worker --cpus 8 --attribute 'Rack = "r7"')");
  command.example("parley worker --server cm.example.org --ca-file pool.pem --token-file n1.token");
}

}  // namespace parley::cli
