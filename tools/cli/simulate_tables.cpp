#include <algorithm>

#include <fmt/format.h>

#include "classad/support/unicode.h"
#include "tools/cli/output.h"
#include "tools/cli/simulate.h"
#include "tools/cli/table.h"

namespace parley::cli {
namespace {

using simulator::Difference;
using simulator::Service;
using simulator::Summary;
using simulator::Verdict;

std::string share_text(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

std::string wait_text(const Service& one, auto seconds) {
  return one.started > 0 ? format_duration(static_cast<double>(seconds)) : "-";
}

std::string trial_name(const Trial& trial) {
  return trial.config.empty() ? "the defaults" : printable(trial.config);
}

void print_headline(const Trial& trial) {
  const Summary& summary = trial.summary;
  const Service& all = summary.groups.front();
  print(fmt::format("With {}: {} over {}, in a pool of {}.\n", trial_name(trial),
                    count_of(all.jobs, "job"),
                    format_duration(static_cast<double>(summary.end - summary.start)),
                    format_weight(summary.pool_size)));
  const std::optional<double> pressed = summary.utilisation_while_waiting;
  print(
      fmt::format("The pool was {} used{}.\n", share_text(summary.utilisation),
                  pressed ? fmt::format(", and {} while jobs waited", share_text(*pressed)) : ""));
  for (const auto& [reason, jobs] : summary.unfinished) {
    print(fmt::format("{} never finished: {}.\n", count_of(jobs, "job"), reason));
  }
  if (all.overruns > 0) {
    print(fmt::format("{} stopped at MaxRuntime.\n", count_of(all.overruns, "job")));
  }
  if (summary.held_core_seconds > 0) {
    print(fmt::format("Holds for wide jobs cost {} idle core-hours.\n",
                      format_hours(summary.held_core_seconds)));
  }
  if (summary.delays.longest > 0) {
    print(fmt::format("Changes waited {} for a cycle on average, and {} at most; see --interval.\n",
                      format_duration(summary.delays.mean),
                      format_duration(static_cast<double>(summary.delays.longest))));
  }
}

std::string indented_name(const Service& one) { return std::string(2 * one.depth, ' ') + one.name; }

Table number_table(Column first, std::initializer_list<const char*> headings) {
  std::vector<Column> columns{std::move(first)};
  columns.reserve(1 + headings.size());
  for (const char* heading : headings) columns.push_back({heading, Cells::numbers});
  return Table(std::move(columns));
}

void print_services(const Column& first, const std::vector<Service>& services,
                    const Summary& summary) {
  Table shares = number_table(first, {"PROMISED", "DUE", "DELIVERED", "EVICTIONS", "LOST HOURS"});
  Table waits = number_table(first, {"JOBS", "MEAN WAIT", "MEDIAN", "95%", "LONGEST"});
  for (const Service& one : services) {
    shares.add_row({indented_name(one), share_text(summary.share(one.promise.promised)),
                    share_text(summary.share(one.promise.due)),
                    share_text(summary.share(one.delivered)), std::to_string(one.evictions),
                    format_hours(one.lost)});
    if (one.jobs == 0) continue;
    waits.add_row({indented_name(one), std::to_string(one.jobs), wait_text(one, one.waits.mean),
                   wait_text(one, one.waits.median), wait_text(one, one.waits.p95),
                   wait_text(one, one.waits.max)});
  }
  print_tables({shares, waits});
}

void print_booking_uses(const std::vector<simulator::BookingUse>& bookings) {
  Table table =
      number_table({"BOOKING"}, {"CORE-HOURS", "USED", "JOBS", "STARTED", "MEAN LATE", "LATEST"});
  std::string remarks;
  for (const simulator::BookingUse& one : bookings) {
    if (!one.reason.empty()) {
      remarks += printable(fmt::format("Booking {} was {}{}{}", one.id,
                                       one.status == "refused" ? "refused: " : "", one.reason,
                                       one.reason.ends_with('?') ? "" : "."));
      remarks += '\n';
    }
    if (!one.extent) continue;
    const std::optional<simulator::Delays>& late = one.lateness;
    table.add_row({one.id, format_hours(one.booked_core_seconds),
                   format_hours(one.used_core_seconds), std::to_string(one.jobs),
                   std::to_string(one.started), late ? format_duration(late->mean) : "-",
                   late ? format_duration(static_cast<double>(late->longest)) : "-"});
  }
  print_tables({table});
  if (!remarks.empty()) print("\n" + remarks);
}

// Leaves out those for whom nothing changes.
Table difference_table(Column first, const std::vector<Difference>& differences) {
  Table table = number_table(std::move(first), {"", "MEAN WAIT", "LOST HOURS", "UNFINISHED"});
  for (const Difference& one : differences) {
    if (one.verdict == Verdict::same) continue;
    const auto change = [&](const auto& text) {
      const std::string before = text(one.before);
      const std::string after = text(one.after);
      return before == after ? before : fmt::format("{} → {}", before, after);
    };
    table.add_row({one.name, std::string(to_string(one.verdict)),
                   change([](const Service& s) { return wait_text(s, s.waits.mean); }),
                   change([](const Service& s) { return format_hours(s.lost); }),
                   change([](const Service& s) { return std::to_string(s.unfinished); })});
  }
  return table;
}

void print_comparison(const Trial& before, const Trial& after) {
  const simulator::Comparison comparison = compare(before.summary, after.summary);
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(comparison.submitters, verdict, &Difference::verdict);
  };
  print(fmt::format("\nFrom {} to {}, submitters who gain: {}; who lose: {}; neither: {}.\n",
                    trial_name(before), trial_name(after), count(Verdict::gains),
                    count(Verdict::loses), count(Verdict::same)));
  print_tables({difference_table({"GROUP"}, comparison.groups),
                difference_table({"SUBMITTER", Cells::submitters}, comparison.submitters)});
}

}  // namespace

void print_simulation(const Simulation& simulation) {
  const std::vector<Trial>& trials = simulation.trials;
  for (const Trial& trial : trials) {
    if (&trial != &trials.front()) print("\n");
    print_headline(trial);
    print_services({"GROUP"}, trial.summary.groups, trial.summary);
    print_booking_uses(trial.summary.bookings);
  }
  if (trials.size() > 1) return print_comparison(trials[0], trials[1]);
  print_services({"SUBMITTER", Cells::submitters}, trials[0].summary.submitters, trials[0].summary);
}

}  // namespace parley::cli
