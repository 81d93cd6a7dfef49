#include "config/submit/submit.h"

#include <array>
#include <cstdio>
#include <memory>

#include <fmt/format.h>

#include "classad/io/write.h"
#include "config/macro/limits.h"
#include "negotiator/placement/wish_checker.h"
#include "tools/cli/listing.h"
#include "tools/cli/live_submit.h"
#include "tools/cli/output.h"

namespace parley::cli {
namespace {

struct SubmitOptions {
  PoolOptions pool;
  std::string file;
  std::vector<std::string> appended;
  bool dry_run = false;
  bool json = false;
};

submit::File submit_file(const std::string& path) {
  if (path != "-") return {path};
  std::string text;
  std::array<char, 65536> block{};
  // Past the limit the text is refused, so the rest need not be read.
  while (text.size() <= config::kMostInputBytes) {
    const std::size_t size = std::fread(block.data(), 1, block.size(), stdin);
    if (size == 0) break;
    text.append(block.data(), size);
  }
  if (std::ferror(stdin) != 0) throw Error("standard input cannot be read; name a file instead");
  return {"standard input", std::move(text)};
}

// This user on this host, with no server to ask.
submit::Context local_context(const SubmitOptions& options) {
  const config::Host& host = config::system_host();
  return {.owner = local_user(),
          .domain = host.facts().at("FULL_HOSTNAME"),
          .now = host.now(),
          .working_folder = host.working_folder(),
          .overrides = options.appended};
}

// Commands are checked as they are read, but lines such as +Spread are not.
void check_placement(const submit::File& file, std::span<const classad::Ad> jobs,
                     std::int64_t now) {
  try {
    negotiator::WishChecker checker(nullptr, now);
    for (const classad::Ad& job : jobs) checker.check(job);
  } catch (const Error& error) {
    throw Error({file.path}, error.diagnostic().message);
  }
}

void run_dry(const SubmitOptions& options) {
  const submit::File file = submit_file(options.file);
  const submit::Context context = local_context(options);
  const submit::Submission submission = submit::expand(file, context);
  check_placement(file, submission.jobs, context.now);
  print_warnings(submission.warnings);
  if (options.json) return classad::write_ads(submission.jobs, classad::FileForm::json, print);
  print_long_form(submission.jobs);
}

void run_live(const SubmitOptions& options) {
  PoolClient pool(options.pool.endpoint());
  submit::Context context = local_context(options);
  context.owner = pool.identity().user;
  context.domain = pool.identity().domain;
  context.most_jobs = pool.identity().most_jobs;
  context.cluster = reserve_cluster(pool);
  submit::Submission submission = submit::expand(submit_file(options.file), context);
  print_warnings(submission.warnings);
  if (submission.jobs.empty()) throw Error({options.file}, "there is no job to submit");

  const protocol::Receipt receipt = queue_jobs(pool, context.cluster, std::move(submission.jobs));
  Warnings warnings;
  for (const std::string& warning : receipt.warnings) warnings.push_back({{}, warning});
  print_warnings(warnings);
  if (options.json) return print_reply(protocol::encode(receipt));
  print(fmt::format("{} job(s) submitted to cluster {}.\n", receipt.jobs, receipt.cluster));
}

}  // namespace

void add_submit_command(Command& parley) {
  const auto options = std::make_shared<SubmitOptions>();
  Command command = parley.subcommand("submit", "Queue the jobs of an HTCondor submit file");
  command.text("FILE", options->file, "", "The submit file; - is standard input", Need::required);
  command.flag("--dry-run", options->dry_run, "Print the job ads, and queue nothing");
  command.texts("--append", options->appended, "'NAME = VALUE'",
                "A command or macro that stands over the file's; may be repeated");
  command.flag("--json", options->json, "Print JSON");
  options->pool.add_to(command);
  command.on_run([options] { options->dry_run ? run_dry(*options) : run_live(*options); });
  command.example("parley submit job.sub");
  command.example("parley submit job.sub --append accounting_group=physics --dry-run");
}

}  // namespace parley::cli
