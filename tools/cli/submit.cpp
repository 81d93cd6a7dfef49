#include "config/submit/submit.h"

#include <array>
#include <cstdio>
#include <memory>

#include <pwd.h>
#include <unistd.h>

#include "classad/io/write.h"
#include "classad/support/text.h"
#include "classad/support/unicode.h"
#include "config/macro/limits.h"
#include "tools/cli/command.h"
#include "tools/cli/output.h"

namespace parley::cli {
namespace {

struct SubmitOptions {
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
  const passwd* user = getpwuid(geteuid());
  return {.owner = user != nullptr ? user->pw_name : std::to_string(geteuid()),
          .domain = host.facts().at("FULL_HOSTNAME"),
          .now = host.now(),
          .working_folder = host.working_folder(),
          .overrides = options.appended};
}

void print_jobs(std::span<const classad::Ad> jobs, bool json) {
  if (json) return classad::write_ads(jobs, classad::FileForm::json, print);
  if (isatty(STDOUT_FILENO) == 0) return write_ads(jobs, classad::FileForm::long_form, print);
  write_ads(jobs, classad::FileForm::long_form, [](std::string_view ad) {
    for (const std::string_view line : split_list(ad, "\n")) print(printable(line) + "\n");
    print("\n");
  });
}

void run_submit(const SubmitOptions& options) {
  if (!options.dry_run) wrong_usage("give --dry-run, which shows the jobs without queueing them");
  const submit::Submission submission =
      submit::expand(submit_file(options.file), local_context(options));
  print_warnings(submission.warnings);
  print_jobs(submission.jobs, options.json);
}

}  // namespace

void add_submit_command(Command& parley) {
  const auto options = std::make_shared<SubmitOptions>();
  Command command = parley.subcommand("submit", "Make jobs from an HTCondor submit file");
  command.text("FILE", options->file, "", "The submit file; - is standard input", Need::required);
  command.flag("--dry-run", options->dry_run, "Print the job ads, and queue nothing");
  command.texts("--append", options->appended, "'NAME = VALUE'",
                "A command or macro that stands over the file's; may be repeated");
  command.flag("--json", options->json, "Print JSON");
  command.on_run([options] { run_submit(*options); });
}

}  // namespace parley::cli
