#include "tools/cli/config_check.h"

#include <algorithm>
#include <array>
#include <memory>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/support/unicode.h"
#include "collector/ad_store.h"
#include "collector/htcondor/seat/settings.h"
#include "collector/live/settings.h"
#include "config/check/check.h"
#include "tools/cli/config_pool.h"
#include "tools/cli/output.h"
#include "tools/cli/reports.h"
#include "tools/cli/snapshot_options.h"
#include "tools/worker/offer.h"

namespace parley::cli {
namespace {

using config::Finding;
using config::Findings;
using config::Severity;

constexpr std::array kSeverities{Severity::error, Severity::warning, Severity::note};

struct ConfigCheckOptions {
  std::string config;
  SnapshotOptions ads;
  bool json = false;
};

struct CheckReport {
  Findings findings;
  std::vector<accountant::GroupShare> groups;

  std::ptrdiff_t count(Severity severity) const {
    return std::ranges::count(findings, severity, &Finding::severity);
  }
};

void read_as_server(const config::Configuration& configuration, Warnings& warnings) {
  live::read_settings(configuration, warnings);
  htcondor::read_settings(configuration);
  seat::read_cadence(configuration);
}

void read_as_worker(const config::Configuration& configuration, Warnings& warnings) {
  worker::scratch_folder(configuration);
  worker::make_offer({}, configuration, {}, {.can_switch = true}, warnings);
}

void check_file(const std::string& path, const negotiator::Snapshot& snapshot,
                CheckReport& report) {
  const std::array<config::KnobConsumer, 2> consumers{
      {{read_as_server}, {read_as_worker, "a worker"}}};
  const auto inspect = [&](const config::Policy& policy, Findings& findings) {
    check_attributes(policy, snapshot, findings);
    if (snapshot.machines.empty()) return std::optional<config::PoolFigures>();
    PoolStudy study = study_pool(policy, snapshot.machines, wall_clock(), findings);
    report.groups = std::move(study.groups);
    return std::optional(std::move(study.figures));
  };
  Warnings warnings;
  try {
    report.findings =
        check_configuration(config::Configuration::from_file(path, warnings), consumers, inspect);
  } catch (const Error& error) {
    report.findings.push_back(finding_of(Severity::error, "unreadable", error.diagnostic()));
  }
  for (const Diagnostic& warning : warnings) {
    report.findings.push_back(finding_of(Severity::warning, "files", warning));
  }
  config::sort_findings(report.findings);
}

void print_check_json(const CheckReport& report) {
  Json json;
  json.begin_object();
  for (const Severity severity : kSeverities) {
    json.field(fmt::format("{}s", to_string(severity)), report.count(severity));
  }
  json.key("findings").begin_array();
  for (const auto& [severity, kind, where, message, remedy] : report.findings) {
    json.begin_object().field("severity", to_string(severity)).field("kind", kind);
    json.field("file", or_null(where.file));
    json.field("line", where.line == 0 ? std::nullopt : std::optional(where.line));
    json.field("message", message).field("remedy", remedy).end_object();
  }
  write_groups(json.end_array(), report.groups);
  print_json(json.end_object());
}

void print_check_text(const CheckReport& report) {
  for (const auto& [severity, kind, where, message, remedy] : report.findings) {
    const Diagnostic line{where, fmt::format("{}: {}", to_string(severity), message)};
    print(fmt::format("{}\n    {}\n", printable(to_string(line)), printable(remedy)));
  }
  std::vector<std::string> counts;
  counts.reserve(kSeverities.size());
  for (const Severity severity : kSeverities)
    counts.push_back(count_of(report.count(severity), to_string(severity)));
  print(report.findings.empty() ? "Nothing to report.\n"
                                : fmt::format("\n{}\n", fmt::join(counts, ", ")));
  print_tables({quota_table(report.groups)});
}

void run_config_check(const ConfigCheckOptions& options) {
  Warnings warnings;
  SnapshotFiles files = options.ads.read(warnings);
  const collector::AdStore store(std::move(files.machines), std::move(files.jobs), 1, warnings);
  print_warnings(warnings);
  if (!options.ads.machines.empty() && store.snapshot().machines.empty()) {
    throw Error({options.ads.machines[0]},
                "there is no slot ad here; give the output of condor_status -long");
  }
  CheckReport report;
  check_file(options.config, store.snapshot(), report);
  options.json ? print_check_json(report) : print_check_text(report);
  if (report.count(Severity::error) > 0) throw Error({options.config}, "the check found errors");
}

}  // namespace

void add_config_check_command(Command& config) {
  const auto options = std::make_shared<ConfigCheckOptions>();
  Command check = config.subcommand("check", "Find mistakes and surprises; exit 1 on an error");
  check.text("--config", options->config, "FILE", "The configuration", Need::required);
  check.texts("--machines", options->ads.machines, "FILE",
              "Slot ads, to check quotas against the pool and show the tree");
  check.texts("--jobs", options->ads.jobs, "FILE", "Job ads, to check what expressions read");
  check.flag("--json", options->json, "Print JSON");
  check.example("parley config check --config pool.conf --machines machines.ads");
  check.on_run([options] {
    if (options->config.empty()) wrong_usage("--config needs a file's name");
    run_config_check(*options);
  });
}

}  // namespace parley::cli
