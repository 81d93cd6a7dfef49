#include "config/submit/macros.h"

#include <algorithm>
#include <ctime>

#include <fmt/format.h>

#include "classad/support/text.h"

namespace parley::submit {
namespace {

void predefine(config::MacroTable& table, const Context& context, std::string_view file) {
  for (const auto& [name, text] : context.host->facts()) table.set_default(name, text);
  table.set_default("Cluster", std::to_string(context.cluster));
  table.set_default("ClusterId", std::to_string(context.cluster));
  table.set_default("JobId", "$(ClusterId).$(ProcId)");
  table.set_default("IsLinux", "true");
  table.set_default("IsWindows", "false");
  table.set_default("SUBMIT_FILE", file);
  table.set_default("SUBMIT_TIME", std::to_string(context.now));

  const std::time_t now = context.now;
  std::tm date{};
  localtime_r(&now, &date);
  table.set_default("YEAR", std::to_string(date.tm_year + 1900));
  table.set_default("MONTH", fmt::format("{:02}", date.tm_mon + 1));
  table.set_default("DAY", fmt::format("{:02}", date.tm_mday));
}

}  // namespace

Macros::Macros(const Context& context, std::string_view file)
    : counters_{{{"Process", "0"}, &Position::process},
                {{"ProcId", "0"}, &Position::process},
                {{"Row", "0"}, &Position::row},
                {{"ItemIndex", "0"}, &Position::row},
                {{"Step", "0"}, &Position::step}} {
  predefine(table_, context, file);
  table_.set_overlay([this](std::string_view name) {
    if (!unread_.empty()) unread_.erase(to_lower(name));
    const Macro* macro = find_per_job(name);
    if (macro != nullptr) ++per_job_reads_;
    return macro;
  });
}

void Macros::assign(const Macro& macro) {
  const auto overrides_it = [&](const Macro& other) {
    return equal_ignoring_case(other.name, macro.name);
  };
  if (std::none_of(overrides_.begin(), overrides_.end(), overrides_it)) return store(macro);
  overridden_.assign(macro.name, macro.text, macro.where);
  store(*overridden_.find(macro.name));
  for (const Macro& other : overrides_) {
    if (overrides_it(other)) store(other);
  }
}

void Macros::assign_override(const Macro& macro) {
  overrides_.push_back(macro);
  store(macro);
}

void Macros::store(const Macro& macro) {
  // "step = 0.1" is the user's own.
  std::erase_if(counters_, [&](const Counter& counter) {
    return equal_ignoring_case(counter.macro.name, macro.name);
  });
  table_.assign(macro.name, macro.text, macro.where);
  commands_.erase(to_lower(macro.name));
  unread_[to_lower(macro.name)] = {macro.name, "", macro.where};
}

bool Macros::take_as_command(const std::string& lower_case_name) {
  if (unread_.contains(lower_case_name)) commands_.insert(lower_case_name);
  return commands_.contains(lower_case_name);
}

void Macros::set_variables(std::span<const std::string> names, const Location& where) {
  variables_.clear();
  for (const std::string& name : names) {
    variables_.push_back({name, "", where});
    commands_.erase(to_lower(name));
    if (name != "Item") unread_[to_lower(name)] = variables_.back();
  }
}

void Macros::set_values(std::span<const std::string_view> values) {
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    variables_[i].text = i < values.size() ? values[i] : "";
  }
}

void Macros::set_position(const Position& position) {
  for (Counter& counter : counters_) {
    const fmt::format_int digits(position.*counter.part);
    counter.macro.text.assign(digits.data(), digits.size());
  }
}

const Macro* Macros::find_per_job(std::string_view name) {
  for (const Macro& variable : variables_) {
    if (equal_ignoring_case(variable.name, name)) return &variable;
  }
  for (const Counter& counter : counters_) {
    if (equal_ignoring_case(counter.macro.name, name)) return &counter.macro;
  }
  return nullptr;
}

}  // namespace parley::submit
