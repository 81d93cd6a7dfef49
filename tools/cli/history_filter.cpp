#include "tools/cli/history_filter.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/forms.h"
#include "classad/parse.h"
#include "classad/support/text.h"
#include "tools/cli/reports.h"

namespace parley::cli {
namespace {

using accountant::CycleStamp;
using accountant::Eviction;
using accountant::Match;
using classad::Value;

Value field_value(std::string_view text) { return Value::string(text); }
Value field_value(double number) { return Value::real(number); }
Value field_value(std::int64_t number) { return Value::integer(number); }

template <typename T>
Value field_value(const std::optional<T>& maybe) {
  return maybe ? field_value(*maybe) : Value();
}

auto field_adder(std::vector<classad::Attribute>& fields) {
  return [&fields](std::string_view name, const auto& value) {
    fields.push_back({classad::Name(name), classad::Expr(field_value(value))});
  };
}

void warn_of_unknown_fields(const classad::Expr& constraint, Warnings& warnings) {
  std::vector<std::string_view> fields{"cycle", "time"};
  const auto note = [&fields](std::string_view name, const auto&) {
    if (std::find(fields.begin(), fields.end(), name) == fields.end()) fields.push_back(name);
  };
  for_each_field(Eviction{}, Match{}, note);
  const accountant::FinishedJob job;
  for_each_finished_field(job, note);
  std::set<std::string> settled{"my", "target", "currenttime"};
  settled.insert(fields.begin(), fields.end());
  classad::for_each_reference(constraint, [&](classad::Name name) {
    if (!settled.insert(to_lower(name.text())).second) return;
    const auto near = nearest(name.text(), fields);
    warnings.push_back({{"--constraint"},
                        fmt::format("no record has a field {}; {}", name.text(),
                                    near ? fmt::format("did you mean {}?", *near)
                                         : fmt::format("they are {}", fmt::join(fields, ", ")))});
  });
}

// The part of a dotted name after `prefix` and its dot, if it begins so.
std::optional<std::string_view> name_below(std::string_view prefix, std::string_view name) {
  if (!starts_with_ignoring_case(name, prefix) || !name.substr(prefix.size()).starts_with('.')) {
    return std::nullopt;
  }
  return name.substr(prefix.size() + 1);
}

}  // namespace

HistoryFilter::HistoryFilter(Criteria criteria, std::int64_t now, Warnings& warnings)
    : criteria_(std::move(criteria)), evaluator_(now) {
  if (criteria_.constraint.empty()) return;
  constraint_ = classad::parse_expression(criteria_.constraint, classad::Syntax::old_style,
                                          {"--constraint", 1, 1});
  warn_of_unknown_fields(*constraint_, warnings);
}

bool HistoryFilter::is_party(std::string_view submitter, std::string_view group) const {
  const std::string_view user = criteria_.user;
  const std::string_view bare = submitter.substr(0, submitter.find('@'));
  const bool is_user = user.empty() || user == submitter || user == bare ||
                       user == name_below(group, submitter) || user == name_below(group, bare);
  return is_user && (criteria_.group.empty() || equal_ignoring_case(group, criteria_.group) ||
                     name_below(criteria_.group, group));
}

template <typename... Record>
bool HistoryFilter::satisfies(const CycleStamp& cycle, const Record&... record) {
  if (!constraint_) return true;
  std::vector<classad::Attribute> fields;
  const auto add = field_adder(fields);
  add("cycle", cycle.number);
  add("time", cycle.time);
  for_each_field(record..., add);
  return evaluator_.evaluate(*constraint_, classad::Ad(std::move(fields))).is_true();
}

bool HistoryFilter::admits(const CycleStamp& cycle, const Match& match) {
  return is_party(match.submitter, match.group) && satisfies(cycle, match);
}

bool HistoryFilter::admits(const CycleStamp& cycle, const Eviction& eviction, const Match& by) {
  return (is_party(eviction.submitter, eviction.group) || is_party(by.submitter, by.group)) &&
         satisfies(cycle, eviction, by);
}

bool HistoryFilter::admits(const accountant::FinishedJob& job) {
  if (!is_party(job.submitter, job.group)) return false;
  if (!constraint_) return true;
  std::vector<classad::Attribute> fields;
  for_each_finished_field(job, field_adder(fields));
  return evaluator_.evaluate(*constraint_, classad::Ad(std::move(fields))).is_true();
}

}  // namespace parley::cli
