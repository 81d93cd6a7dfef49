#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "tools/cli/history_filter.h"
#include "tools/cli/ledger_options.h"
#include "tools/cli/output.h"
#include "tools/cli/reports.h"

namespace parley::cli {
namespace {

using accountant::CycleStamp;
using accountant::Match;

struct HistoryOptions {
  LedgerOptions ledger;
  HistoryFilter::Criteria criteria;
  accountant::MatchQuery query;
  bool only_evictions = false;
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
Excerpt find_matches(accountant::LedgerReader& ledger, HistoryFilter& filter,
                     const HistoryOptions& options) {
  Excerpt found;
  ledger.for_each_match(options.query, [&](const CycleStamp& cycle, const Match& match) {
    if (filter.admits(cycle, match)) found.add(cycle, match);
    return found.matches.size() < options.limit;
  });
  found.reverse();
  return found;
}

// Likewise, each as the one eviction of a copy of its match.
Excerpt find_evictions(accountant::LedgerReader& ledger, HistoryFilter& filter,
                       const HistoryOptions& options) {
  accountant::MatchQuery query = options.query;
  query.only_evicting = true;
  Excerpt found;
  ledger.for_each_match(query, [&](const CycleStamp& cycle, Match by) {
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

void print_history_json(const Excerpt& matched, const Excerpt& evicted) {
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
  print_json(json.end_array().end_object());
}

void print_history_tables(const Excerpt& matched, const Excerpt& evicted, bool only_evictions) {
  const std::size_t matches = matched.matches.size();
  const std::size_t evictions = evicted.matches.size();
  if (!only_evictions) print(fmt::format("{} match{}, ", matches, matches == 1 ? "" : "es"));
  print(fmt::format("{} eviction{}\n", evictions, evictions == 1 ? "" : "s"));
  print_tables({match_table(matched.matches, matched.times),
                eviction_table(evicted.matches, evicted.times)});
}

void run_history(const HistoryOptions& options) {
  if (options.query.until && options.query.since > options.query.until) {
    wrong_usage("--since is later than --until");
  }
  Warnings warnings;
  HistoryFilter filter(options.criteria, wall_clock(), warnings);
  print_warnings(warnings);

  Excerpt matched;
  Excerpt evicted;
  {
    // Closed before printing: a reader that waits on a pager would keep the log from being folded.
    accountant::LedgerReader ledger(options.ledger.path());
    if (!options.only_evictions) matched = find_matches(ledger, filter, options);
    evicted = find_evictions(ledger, filter, options);
  }
  if (options.ledger.json) return print_history_json(matched, evicted);
  print_history_tables(matched, evicted, options.only_evictions);
}

}  // namespace

void add_history_command(Command& parley) {
  const auto options = std::make_shared<HistoryOptions>();
  Command command = parley.subcommand("history", "List past matches and evictions");
  options->ledger.add_to(command);
  command.text("--user", options->criteria.user, "NAME", "Only this submitter's");
  command.text("--group", options->criteria.group, "NAME", "Only this group's and its subgroups'");
  command.time("--since", options->query.since, "Only at or after this time");
  command.time("--until", options->query.until, "Only at or before this time");
  command.text("--constraint", options->criteria.constraint, "EXPR",
               "Only where this holds of the fields that --json shows");
  command.flag("--evictions", options->only_evictions, "Leave out the matches");
  command.count("--limit", options->limit, 1, std::numeric_limits<unsigned>::max(),
                "Only the newest N of each kind");
  command.on_run([options] { run_history(*options); });
}

}  // namespace parley::cli
