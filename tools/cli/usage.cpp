#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "accountant/ledger/ledger.h"
#include "classad/support/text.h"
#include "tools/cli/ledger_options.h"
#include "tools/cli/output.h"
#include "tools/cli/reports.h"
#include "tools/cli/usage_period.h"

namespace parley::cli {
namespace {

using accountant::Accounts;
using accountant::SubmitterAccount;
using accountant::SubmitterStanding;

struct UsageOptions {
  LedgerOptions ledger;
  std::string user;
  std::optional<double> factor;
  std::optional<double> floor;
  std::optional<double> ceiling;
  bool clear_factor = false;
  bool clear_floor = false;
  bool clear_ceiling = false;
  std::optional<std::int64_t> since;
  std::optional<std::int64_t> until;
  std::string by;
  std::string group;
  bool csv = false;

  bool is_of_period() const { return since || until || !by.empty() || !group.empty() || csv; }
  bool sets() const { return factor || floor || ceiling; }
  bool changes() const { return sets() || clear_factor || clear_floor || clear_ceiling; }
};

void check_term(std::string_view term, std::optional<double> value, bool cleared, double least) {
  constexpr double kMost = 1e15;
  if (!value) return;
  if (cleared) wrong_usage(fmt::format("give --set-{0} or --clear-{0}, not both", term));
  if (*value < least || *value > kMost) {
    wrong_usage(fmt::format("--set-{0} takes a number from {1} to {2:g}; --clear-{0} removes it",
                            term, least, kMost));
  }
}

void check_terms(const UsageOptions& options) {
  if (options.user.empty()) wrong_usage("say whose terms to change, with --user NAME@DOMAIN");
  check_term("factor", options.factor, options.clear_factor, 1);
  check_term("floor", options.floor, options.clear_floor, 0);
  check_term("ceiling", options.ceiling, options.clear_ceiling, 0);
}

// "x is not in the ledger", and who may have been meant.
std::string unknown_submitter(std::string_view name, std::span<const std::string_view> known) {
  const auto lacks_only_domain = std::find_if(known.begin(), known.end(), [name](auto full) {
    return equal_ignoring_case(full.substr(0, full.find('@')), name);
  });
  const auto near = lacks_only_domain != known.end() ? *lacks_only_domain : nearest(name, known);
  return fmt::format("{} is not in the ledger{}", name,
                     near ? fmt::format(" (did you mean {}?)", *near) : "");
}

// Terms may be set ahead of a submitter's first job, but that is also how a misspelling looks.
Diagnostic admit_newcomer(const UsageOptions& options, const accountant::Standings& standings) {
  std::vector<std::string_view> known;
  known.reserve(standings.submitters.size());
  for (const auto& [name, standing] : standings.submitters) known.emplace_back(name);
  const std::string unknown = unknown_submitter(options.user, known);
  if (!options.sets()) throw Error(unknown);
  if (options.user.find('@') == std::string::npos) {
    throw Error(unknown + "; a submitter's name ends in @domain");
  }
  return {{}, unknown + "; added as a new submitter"};
}

SubmitterStanding with_new_terms(SubmitterStanding standing, const UsageOptions& options) {
  if (options.factor || options.clear_factor) standing.factor = options.factor;
  if (options.floor || options.clear_floor) standing.floor = options.floor.value_or(0);
  if (options.ceiling || options.clear_ceiling) standing.ceiling = options.ceiling;
  if ((options.floor || options.ceiling) && standing.ceiling && standing.floor > standing.ceiling) {
    throw Error(fmt::format("{} would have a floor of {} above a ceiling of {}; change both",
                            options.user, standing.floor, *standing.ceiling));
  }
  return standing;
}

SubmitterStanding revised_standing(const UsageOptions& options, accountant::Standings standings,
                                   Warnings& warnings) {
  if (!standings.submitters.contains(options.user)) {
    warnings.push_back(admit_newcomer(options, standings));
  }
  return with_new_terms(standings.submitters[options.user], options);
}

void change_ledger_terms(const UsageOptions& options, Warnings& warnings) {
  accountant::Ledger ledger = accountant::Ledger::open(options.ledger.path());
  accountant::Ledger::Transaction transaction = ledger.begin();
  transaction.set_terms(options.user, revised_standing(options, transaction.standings(), warnings));
  transaction.commit();
}

void change_live_terms(const UsageOptions& options, const http::Endpoint& pool,
                       Warnings& warnings) {
  accountant::Standings standings;
  for (const SubmitterAccount& submitter : live_books(pool)->accounts().submitters) {
    standings.submitters[submitter.name] = submitter.standing;
  }
  // Only for its checks: the server is sent just what changes, so another admin's change stands.
  revised_standing(options, std::move(standings), warnings);
  Json terms;
  terms.begin_object().field("user", options.user);
  if (options.factor || options.clear_factor) terms.field("factor", options.factor);
  if (options.floor || options.clear_floor) terms.field("floor", options.floor);
  if (options.ceiling || options.clear_ceiling) terms.field("ceiling", options.ceiling);
  PoolClient(pool).post("/v1/usage", terms.end_object().text());
}

void change_terms(const UsageOptions& options) {
  check_terms(options);
  Warnings warnings;
  if (const auto pool = options.ledger.live_pool()) {
    change_live_terms(options, *pool, warnings);
  } else {
    change_ledger_terms(options, warnings);
  }
  print_warnings(warnings);
}

Accounts only_submitter(const Accounts& accounts, const std::string& name) {
  std::vector<std::string_view> known;
  for (const SubmitterAccount& submitter : accounts.submitters) {
    if (submitter.name == name) return {.cycle = accounts.cycle, .submitters = {submitter}};
    known.emplace_back(submitter.name);
  }
  throw Error(unknown_submitter(name, known));
}

std::optional<double> priority_of(const SubmitterAccount& submitter) {
  if (!submitter.factor) return std::nullopt;
  return submitter.standing.real_priority * *submitter.factor;
}

std::string weight_or_dash(std::optional<double> weight) {
  return weight ? format_weight(*weight) : "-";
}

// Best priority first.
Table submitter_table(std::vector<SubmitterAccount> submitters) {
  std::stable_sort(submitters.begin(), submitters.end(),
                   [](const auto& a, const auto& b) { return priority_of(a) < priority_of(b); });
  std::vector<Column> columns{{"SUBMITTER", Cells::submitters}, {"PRIORITY", Cells::numbers},
                              {"REAL", Cells::numbers},         {"FACTOR", Cells::numbers},
                              {"USAGE", Cells::numbers},        {"HOURS", Cells::numbers}};
  if (std::any_of(submitters.begin(), submitters.end(),
                  [](const auto& one) { return one.standing.floor > 0 || one.standing.ceiling; })) {
    columns.insert(columns.end(), {{"FLOOR", Cells::numbers}, {"CEILING", Cells::numbers}});
  }
  Table table(std::move(columns));
  for (const SubmitterAccount& submitter : submitters) {
    const SubmitterStanding& standing = submitter.standing;
    table.add_row({submitter.name, weight_or_dash(priority_of(submitter)),
                   format_weight(standing.real_priority), weight_or_dash(submitter.factor),
                   format_weight(standing.usage), format_hours(standing.accumulated_seconds),
                   standing.floor > 0 ? format_weight(standing.floor) : "-",
                   weight_or_dash(standing.ceiling)});
  }
  return table;
}

Table group_usage_table(const Accounts& accounts) {
  Table table({{"GROUP"},
               {"QUOTA", Cells::numbers},
               {"USAGE", Cells::numbers},
               {"PAST USAGE", Cells::numbers},
               {"HOURS", Cells::numbers}});
  for (std::size_t i = 0; i < accounts.groups.size(); ++i) {
    const accountant::GroupShare& group = accounts.groups[i];
    const accountant::GroupStanding& standing = accounts.group_standings[i];
    table.add_row({group.name, format_weight(group.quota), format_weight(group.usage),
                   format_weight(standing.past_usage), format_hours(standing.accumulated_seconds)});
  }
  return table;
}

void write_submitter(Json& json, const SubmitterAccount& submitter) {
  json.begin_object()
      .field("name", submitter.name)
      .field("group", or_null(submitter.group))
      .field("priority", priority_of(submitter))
      .field("real_priority", submitter.standing.real_priority)
      .field("factor", submitter.factor)
      .field("usage", submitter.standing.usage)
      .field("demand", submitter.demand)
      .field("accumulated_seconds", submitter.standing.accumulated_seconds)
      .field("floor", submitter.standing.floor)
      .field("ceiling", submitter.standing.ceiling)
      .end_object();
}

void print_usage_json(const Accounts& accounts) {
  Json json;
  write_cycle(json.begin_object(), accounts.cycle);
  json.key("submitters").begin_array();
  for (const SubmitterAccount& submitter : accounts.submitters) write_submitter(json, submitter);
  json.end_array().key("groups").begin_array();
  for (std::size_t i = 0; i < accounts.groups.size(); ++i) {
    write_fields(json.begin_object(), accounts.groups[i]);
    json.field("past_usage", accounts.group_standings[i].past_usage)
        .field("accumulated_seconds", accounts.group_standings[i].accumulated_seconds)
        .end_object();
  }
  write_limits(json.end_array(), accounts.limits);
  print_json(json.end_object());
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
  if (options.changes()) wrong_usage("change terms or report on a period, not both");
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
  if (options.is_of_period()) return report_period(options);
  if (options.changes()) change_terms(options);
  Accounts accounts = options.ledger.open()->accounts();
  if (!options.user.empty()) accounts = only_submitter(accounts, options.user);
  if (options.ledger.json) return print_usage_json(accounts);
  print_cycle(accounts.cycle);
  print_tables({submitter_table(accounts.submitters), group_usage_table(accounts),
                limit_table(accounts.limits)});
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
  command.number("--set-factor", options->factor, "Multiplies real priority; lower is better");
  command.number("--set-floor", options->floor, "Below this weight, go first in the group");
  command.number("--set-ceiling", options->ceiling, "Never hold more than this weight");
  command.flag("--clear-factor", options->clear_factor, "Go back to the configured factor");
  command.flag("--clear-floor", options->clear_floor, "Remove the floor");
  command.flag("--clear-ceiling", options->clear_ceiling, "Remove the ceiling");
  command.on_run([options] { run_usage(*options); });
  command.example("parley usage --since 2027-01-01 --by user");
  command.example("parley usage --user physics.ana@example.org --set-ceiling 64");
}

}  // namespace parley::cli
