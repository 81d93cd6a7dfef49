#include "config/macro/conditionals.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>

#include "classad/support/text.h"
#include "config/macro/limits.h"
#include "config/macro/syntax.h"
#include "config/macro/templates.h"

namespace parley::config {
namespace {

// The HTCondor release whose language this is.
constexpr std::array kVersion = {25, 7, 2};

std::optional<bool> constant_truth(std::string_view text) {
  const std::string word = to_lower(text);
  if (word == "true" || word == "yes" || word == "t") return true;
  if (word == "false" || word == "no" || word == "f") return false;
  if (text.find_first_of("0123456789") == std::string_view::npos) return std::nullopt;
  double number = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  if (result.ptr != text.data() + text.size()) return std::nullopt;
  return number != 0;
}

std::optional<bool> is_defined(std::string_view name, const MacroTable& macros) {
  if (name.empty()) return false;
  if (const auto use = after_keyword(name, "use")) return is_template(*use);
  if (const Macro* macro = macros.find(name)) return !macro->text.empty();
  if (constant_truth(name).has_value()) return true;
  return is_macro_name(name) ? std::optional(false) : std::nullopt;
}

// Our version against "X.Y" or "X.Y.Z", over the parts given: negative, zero or positive.
std::optional<int> compare_version(std::string_view text) {
  if (starts_with_ignoring_case(text, "v")) text.remove_prefix(1);
  const std::vector<std::string_view> parts = split_list(text, ".");
  if (parts.size() < 2 || parts.size() > kVersion.size()) return std::nullopt;
  int order = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    int number = 0;
    const char* end = parts[i].data() + parts[i].size();
    const auto result = std::from_chars(parts[i].data(), end, number);
    if (result.ec != std::errc() || result.ptr != end || number < 0) return std::nullopt;
    if (order == 0) order = kVersion[i] - number;
  }
  return order;
}

std::optional<bool> version_holds(std::string_view test) {
  const std::string_view relation = test.substr(0, test.find_first_not_of("<>=!"));
  const std::optional<int> order = compare_version(trim(test.substr(relation.size())));
  if (!order) return std::nullopt;
  if (relation == "==" || relation == "=") return *order == 0;
  if (relation == "!=") return *order != 0;
  if (relation == "<") return *order < 0;
  if (relation == "<=") return *order <= 0;
  if (relation == ">") return *order > 0;
  if (relation == ">=") return *order >= 0;
  return std::nullopt;
}

std::optional<bool> test_holds(std::string_view test, const MacroTable& macros) {
  constexpr std::string_view kVersionWord = "version";
  if (test.empty()) return false;
  if (const auto name = after_keyword(test, "defined")) return is_defined(*name, macros);
  if (starts_with_ignoring_case(test, kVersionWord)) {
    return version_holds(trim(test.substr(kVersionWord.size())));
  }
  return constant_truth(test);
}

bool condition_holds(std::string_view condition, const Location& where, Expander& expander) {
  const std::string expanded = expander.expand(condition, where);
  std::string_view test = trim(expanded);
  const bool negated = test.starts_with('!');
  if (negated) test = trim(test.substr(1));
  const std::optional<bool> truth = test_holds(test, expander.macros());
  if (truth.has_value() && !condition.empty() && condition != "!") return *truth != negated;
  throw Error(where, fmt::format("{} is not a condition; write true, false, a number, $(NAME), "
                                 "defined NAME or version >= X.Y.Z. For an expression, put it in a "
                                 "macro and test $INT(NAME)",
                                 excerpt(expanded)));
}

}  // namespace

bool Conditionals::follow(const Line& line) {
  if (const auto condition = after_keyword(line.text, "if")) {
    if (open_.size() == kMostConditionDepth) {
      throw Error(line.where,
                  fmt::format("if nests over {} deep; flatten it with elif", kMostConditionDepth));
    }
    open_.push_back({line.where, active() ? State::seeking : State::done});
    begin_branch(*condition, line.where);
  } else if (const auto alternative = after_keyword(line.text, "elif")) {
    innermost("elif", line.where);
    begin_branch(*alternative, line.where);
  } else if (const auto rest = after_keyword(line.text, "else")) {
    innermost("else", line.where).has_else = true;
    begin_branch("true", line.where);
    if (!rest->empty() && !rest->starts_with('#')) {
      warnings_->push_back({line.where, "text after else is ignored; for a condition, write elif"});
    }
  } else if (after_keyword(line.text, "endif")) {
    innermost("endif", line.where);
    open_.pop_back();
  } else {
    return false;
  }
  return true;
}

void Conditionals::end_of_file() const {
  if (!open_.empty()) throw Error(open_.back().where, "this if never ends; add endif in this file");
}

Conditionals::Branching& Conditionals::innermost(std::string_view keyword, const Location& where) {
  if (open_.empty()) {
    throw Error(where, fmt::format("{} has no if in this file; remove it or add one", keyword));
  }
  if (open_.back().has_else && keyword != "endif") {
    throw Error(where, fmt::format("{} follows else; make else the last branch", keyword));
  }
  return open_.back();
}

void Conditionals::begin_branch(std::string_view condition, const Location& where) {
  State& state = open_.back().state;
  if (state != State::seeking) {
    state = State::done;
  } else if (condition_holds(condition, where, *expander_)) {
    state = State::taking;
  }
}

}  // namespace parley::config
