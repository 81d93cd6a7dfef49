#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "accountant/usage_series.h"
#include "classad/support/text.h"
#include "tools/cli/history_filter.h"
#include "tools/cli/ledger_options.h"
#include "tools/cli/output.h"
#include "tools/cli/reports.h"

namespace parley::cli {
namespace {

using accountant::CycleStamp;
using accountant::FinishedJob;
using accountant::Match;

struct HistoryOptions {
  LedgerOptions ledger;
  HistoryFilter::Criteria criteria;
  accountant::MatchQuery query;
  bool only_evictions = false;
  bool only_finished = false;
  unsigned limit = std::numeric_limits<unsigned>::max();
};

// Matches, each with its cycle.
struct Excerpt {
  std::vector<Match> matches;
  std::vector<std::int64_t> cycles;
  std::vector<std::int64_t> times;

  void add(const CycleStamp& cycle, Match match) {
    matches.push_back(std::move(match));
    cycles.push_back(cycle.number);
    times.push_back(cycle.time);
  }

  void reverse() {
    std::reverse(matches.begin(), matches.end());
    std::reverse(cycles.begin(), cycles.end());
    std::reverse(times.begin(), times.end());
  }
};

// The newest that pass the filter, oldest first.
Excerpt find_matches(Books& books, HistoryFilter& filter, const HistoryOptions& options) {
  Excerpt found;
  books.for_each_match(options.query, [&](const CycleStamp& cycle, const Match& match) {
    if (filter.admits(cycle, match)) found.add(cycle, match);
    return found.matches.size() < options.limit;
  });
  found.reverse();
  return found;
}

// Likewise, each as the one eviction of a copy of its match.
Excerpt find_evictions(Books& books, HistoryFilter& filter, const HistoryOptions& options) {
  accountant::MatchQuery query = options.query;
  query.only_evicting = true;
  Excerpt found;
  books.for_each_match(query, [&](const CycleStamp& cycle, Match by) {
    std::vector<accountant::Eviction> evictions = std::exchange(by.evictions, {});
    for (; !evictions.empty() && found.matches.size() < options.limit; evictions.pop_back()) {
      by.evictions = {evictions.back()};
      if (filter.admits(cycle, evictions.back(), by)) found.add(cycle, by);
    }
    return found.matches.size() < options.limit;
  });
  found.reverse();
  return found;
}

std::vector<FinishedJob> find_finished(Books& books, HistoryFilter& filter,
                                       const HistoryOptions& options) {
  std::vector<FinishedJob> found;
  books.for_each_finished(options.query, [&](const FinishedJob& job) {
    if (filter.admits(job)) found.push_back(job);
    return found.size() < options.limit;
  });
  std::reverse(found.begin(), found.end());
  return found;
}

std::string ending_of(const FinishedJob& job) {
  if (job.status != "completed") return job.status;
  return job.exit_signal ? fmt::format("signal {}", *job.exit_signal)
                         : fmt::format("exit {}", job.exit_code.value_or(0));
}

Table finished_table(std::span<const FinishedJob> jobs) {
  Table table({{"FINISHED", Cells::whole_text},
               {"JOB", Cells::whole_text},
               {"SUBMITTER", Cells::submitters},
               {"RESULT", Cells::whole_text},
               {"RUN TIME", Cells::numbers},
               {"MACHINE"},
               {"COMMAND"}});
  for (const FinishedJob& job : jobs) {
    table.add_row({format_minute(job.time), job.job, job.submitter, ending_of(job),
                   job.starts > 0 ? format_duration(job.wall_seconds) : "-", job.machine,
                   job.command.substr(job.command.rfind('/') + 1)});
  }
  return table;
}

void print_history_json(const Excerpt& matched, const Excerpt& evicted,
                        std::span<const FinishedJob> finished) {
  Json json;
  json.begin_object().key("matches").begin_array();
  for (std::size_t i = 0; i < matched.matches.size(); ++i) {
    write_cycle(json.begin_object(), CycleStamp{matched.cycles[i], matched.times[i]});
    write_fields(json, matched.matches[i]);
    json.end_object();
  }
  json.end_array().key("evictions").begin_array();
  for (std::size_t i = 0; i < evicted.matches.size(); ++i) {
    write_cycle(json.begin_object(), CycleStamp{evicted.cycles[i], evicted.times[i]});
    write_fields(json, evicted.matches[i].evictions.front(), evicted.matches[i]);
    json.end_object();
  }
  json.end_array().key("jobs").begin_array();
  for (const FinishedJob& job : finished) {
    json.begin_object();
    for_each_finished_field(job,
                            [&json](auto name, const auto& value) { json.field(name, value); });
    json.end_object();
  }
  print_json(json.end_array().end_object());
}

void print_history_tables(const Excerpt& matched, const Excerpt& evicted,
                          std::span<const FinishedJob> finished, const HistoryOptions& options) {
  std::vector<std::string> counts;
  if (!options.only_evictions && !options.only_finished) {
    counts.push_back(count_of(matched.matches.size(), "match", "matches"));
  }
  if (!options.only_finished) counts.push_back(count_of(evicted.matches.size(), "eviction"));
  if (options.only_finished || !finished.empty()) {
    counts.push_back(count_of(finished.size(), "finished job"));
  }
  print(fmt::format("{}\n", fmt::join(counts, ", ")));
  print_tables({match_table(matched.matches, matched.times),
                eviction_table(evicted.matches, evicted.times), finished_table(finished)});
}

void note_rolled_up(Books& books, std::optional<std::int64_t> since) {
  const auto until = books.usage({.since = 0, .until = 0}).rolled_up_until;
  if (!until || since > until) return;
  print_message(
      fmt::format("note: records up to {} may have rolled up into totals; 'parley usage "
                  "--by day' covers that time",
                  format_time(*until)));
}

// So that a misspelt name does not pass for an empty history.
void note_unknown_party(const accountant::Accounts& accounts, const HistoryFilter& filter,
                        const HistoryFilter::Criteria& criteria) {
  const bool of_user = !criteria.user.empty();
  std::vector<std::string_view> names;
  for (const accountant::SubmitterAccount& submitter : accounts.submitters) {
    if (filter.is_party(submitter.name, submitter.group)) return;
    if (of_user) names.emplace_back(submitter.name);
  }
  if (!of_user) {
    for (const accountant::GroupShare& group : accounts.groups) {
      if (filter.is_party("", group.name)) return;
      names.emplace_back(group.name);
    }
  }
  const std::string& name = of_user ? criteria.user : criteria.group;
  const auto near = nearest(name, names);
  print_message(fmt::format("note: the last cycle knew no {} {}{}{}", of_user ? "user" : "group",
                            name, of_user && !criteria.group.empty() ? " in that group" : "",
                            near && *near != name ? fmt::format("; did you mean {}?", *near) : ""));
}

void run_history(const HistoryOptions& options) {
  if (options.query.until && options.query.since > options.query.until) {
    wrong_usage("--since is later than --until");
  }
  if (options.only_evictions && options.only_finished) {
    wrong_usage("give --evictions or --finished, not both");
  }
  Warnings warnings;
  HistoryFilter filter(options.criteria, wall_clock(), warnings);
  print_warnings(warnings);

  Excerpt matched;
  Excerpt evicted;
  std::vector<FinishedJob> finished;
  {
    // Closed before printing: a reader that waits on a pager would keep the log from being folded.
    const std::unique_ptr<Books> books = options.ledger.open();
    if (!options.only_evictions && !options.only_finished) {
      matched = find_matches(*books, filter, options);
    }
    if (!options.only_finished) evicted = find_evictions(*books, filter, options);
    if (!options.only_evictions) finished = find_finished(*books, filter, options);
    note_rolled_up(*books, options.query.since);
    const bool names_party = !options.criteria.user.empty() || !options.criteria.group.empty();
    if (names_party && matched.matches.empty() && evicted.matches.empty() && finished.empty()) {
      note_unknown_party(books->accounts(), filter, options.criteria);
    }
  }
  if (options.ledger.json) return print_history_json(matched, evicted, finished);
  print_history_tables(matched, evicted, finished, options);
}

}  // namespace

void add_history_command(Command& parley) {
  const auto options = std::make_shared<HistoryOptions>();
  Command command = parley.subcommand("history", "List past matches, evictions and finished jobs");
  options->ledger.add_to(command);
  command.text("--user", options->criteria.user, "NAME", "Only this submitter's");
  command.text("--group", options->criteria.group, "NAME", "Only this group's and its subgroups'");
  command.period_bound("--since", options->query.since, "Only at or after this time");
  command.period_bound("--until", options->query.until, "Only at or before this time");
  command.text("--constraint", options->criteria.constraint, "EXPR",
               "Only where this holds of the fields that --json shows");
  command.flag("--evictions", options->only_evictions, "Only the evictions");
  command.flag("--finished", options->only_finished, "Only the finished jobs");
  command.count("--limit", options->limit, 1, std::numeric_limits<unsigned>::max(),
                "Only the newest N of each kind");
  command.on_run([options] { run_history(*options); });
  command.example("parley history --group physics --since 2027-01-08");
  command.example("parley history --evictions --limit 20");
}

}  // namespace parley::cli
