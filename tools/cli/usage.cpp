#include <memory>

#include "classad/support/text.h"
#include "collector/htcondor/seat/userprio_script.h"
#include "tools/cli/ledger_options.h"
#include "tools/cli/output.h"
#include "tools/cli/usage_period.h"
#include "tools/cli/usage_report.h"
#include "tools/cli/usage_terms.h"

namespace parley::cli {
namespace {

using accountant::Accounts;
using accountant::SubmitterAccount;

struct UsageOptions {
  LedgerOptions ledger;
  std::string user;
  TermChanges terms;
  std::optional<std::int64_t> since;
  std::optional<std::int64_t> until;
  std::string by;
  std::string group;
  bool csv = false;
  bool userprio = false;

  bool is_of_period() const { return since || until || !by.empty() || !group.empty() || csv; }
};

Accounts only_submitter(const Accounts& accounts, const std::string& name) {
  std::vector<std::string_view> known;
  for (const SubmitterAccount& submitter : accounts.submitters) {
    if (submitter.name == name) return {.cycle = accounts.cycle, .submitters = {submitter}};
    known.emplace_back(submitter.name);
  }
  throw Error(unknown_submitter(name, known));
}

Breakdown breakdown_of(const UsageOptions& options) {
  const std::string by = to_lower(options.by);
  if (by.empty()) return options.user.empty() ? Breakdown::group : Breakdown::user;
  if (by == "user") return Breakdown::user;
  if (by == "day") return Breakdown::day;
  if (by != "group") wrong_usage("--by takes user, group or day");
  if (!options.user.empty()) wrong_usage("--user goes with --by user or --by day");
  return Breakdown::group;
}

void report_period(const UsageOptions& options) {
  if (options.terms.any()) wrong_usage("change terms or report on a period, not both");
  if (options.csv && options.ledger.json) wrong_usage("give --csv or --json, not both");
  if (options.since && options.until && *options.since >= *options.until) {
    wrong_usage("--since must be before --until; a date alone means the start of that day");
  }
  const PeriodRequest request{options.since, options.until, breakdown_of(options), options.user,
                              options.group};
  const PeriodReport report = gather_period(*options.ledger.open(), request);
  if (options.ledger.json) return print_period(report, PeriodForm::json);
  print_period(report, options.csv ? PeriodForm::csv : PeriodForm::table);
}

void run_usage(const UsageOptions& options) {
  if (options.userprio && (options.is_of_period() || options.ledger.json)) {
    wrong_usage("--userprio cannot go with --json or a period");
  }
  if (options.is_of_period()) return report_period(options);
  if (options.terms.any()) change_terms(options.terms, options.user, options.ledger);
  Accounts accounts = options.ledger.open()->accounts();
  if (!options.user.empty()) accounts = only_submitter(accounts, options.user);
  if (options.userprio) return print(seat::userprio_script(accounts));
  if (options.ledger.json) return print_usage_json(accounts);
  print_usage_tables(accounts);
}

}  // namespace

void add_usage_command(Command& parley) {
  const auto options = std::make_shared<UsageOptions>();
  Command command = parley.subcommand(
      "usage", "Show usage, now or over a period; set a factor, floor or ceiling");
  options->ledger.add_to(command);
  command.text("--user", options->user, "NAME@DOMAIN", "The one submitter to show or change");
  command.period_bound("--since", options->since, "Report on the period that starts then");
  command.period_bound("--until", options->until, "The end of that period");
  command.text("--by", options->by, "user|group|day", "The rows of that report; by default groups");
  command.text("--group", options->group, "NAME", "Only this group and its subgroups");
  command.flag("--csv", options->csv, "Print that report as CSV");
  command.flag("--userprio", options->userprio,
               "Print a script that gives these priorities to condor_negotiator");
  command.number("--set-factor", options->terms.factor,
                 "Multiplies real priority; lower is better");
  command.number("--set-floor", options->terms.floor, "Below this weight, go first in the group");
  command.number("--set-ceiling", options->terms.ceiling, "Never hold more than this weight");
  command.flag("--clear-factor", options->terms.clear_factor, "Go back to the configured factor");
  command.flag("--clear-floor", options->terms.clear_floor, "Remove the floor");
  command.flag("--clear-ceiling", options->terms.clear_ceiling, "Remove the ceiling");
  command.on_run([options] { run_usage(*options); });
  command.example("parley usage --since 2027-01-01 --by user");
  command.example("parley usage --user physics.ana@example.org --set-ceiling 64");
  command.example("parley usage --userprio");
}

}  // namespace parley::cli
