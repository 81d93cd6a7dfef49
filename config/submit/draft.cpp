#include "config/submit/draft.h"

#include <cmath>

#include <fmt/format.h>

#include "classad/evaluate.h"
#include "classad/forms.h"
#include "classad/literals.h"
#include "classad/support/slips.h"
#include "classad/support/text.h"
#include "config/macro/syntax.h"
#include "config/submit/limits.h"

namespace parley::submit {

using classad::Expr;
using classad::Value;

namespace {

// Jobs that repeat a text are seldom far apart, so a full cache just starts again.
template <typename Result, typename Make>
Result remembered(std::unordered_map<std::string, Result>& cache, const std::string& text,
                  Make make) {
  constexpr std::size_t kMostRemembered = 10'000;
  if (const auto found = cache.find(text); found != cache.end()) return found->second;
  if (cache.size() == kMostRemembered) cache.clear();
  return cache.emplace(text, make()).first->second;
}

}  // namespace

std::string_view Setting::unquoted() const {
  const bool quoted = text.size() > 1 && text.starts_with('"') && text.ends_with('"');
  return quoted ? std::string_view(text).substr(1, text.size() - 2) : std::string_view(text);
}

Diagnostic Setting::diagnose(std::string_view message) const {
  return {macro->where, fmt::format("{} is {}: {}", macro->name, config::excerpt(text), message)};
}

void Setting::refuse(std::string_view message) const {
  throw Error(macro->where, diagnose(message).message);
}

classad::Value constant_value(const classad::Expr& expr) {
  bool reads_others = false;
  for_each_reference(expr, [&](classad::Name) { reads_others = true; });
  if (reads_others) return {};
  return classad::Evaluator(0).evaluate(expr, classad::Ad());
}

Draft::Draft(const Context& context, const SubmitterHost& host, Macros& macros, Warnings& warnings)
    : context_(&context),
      host_(&host),
      macros_(&macros),
      warnings_(&warnings),
      expander_(macros.table(), host),
      work_left_(config::kMostWork) {}

std::string_view Draft::fact(std::string_view name) const {
  const Macro* found = macros_->table().find_default(name);
  return found != nullptr ? found->text : std::string_view();
}

std::optional<Setting> Draft::macro(std::string_view name) {
  const Macro* found = macros_->table().find(name);
  if (found == nullptr) return std::nullopt;
  Setting setting{found, expander_.expand(*found)};
  if (const auto text = trim(setting.text); text.size() < setting.text.size()) {
    setting.text = std::string(text);
  }
  spend(setting.text.size());
  if (setting.text.find("$$(") != std::string::npos) {
    warn(setting, "Parley does not fill in $$(...) from the machine, so it stays as written");
  }
  return setting;
}

std::optional<Setting> Draft::command(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    std::optional<Setting> setting = macro(name);
    if (setting && !setting->text.empty()) return setting;
  }
  return std::nullopt;
}

Expr Draft::parsed(const std::string& text) {
  constexpr auto kSyntax = classad::Syntax::old_style;
  if (auto literal = classad::decode_literal(text, kSyntax)) return Expr(std::move(*literal));
  return remembered(expressions_, text, [&] {
    spend(kBytesPerAttribute * text.size() / 2);  // A tree is larger than its text.
    return classad::parse_expression(text, kSyntax);
  });
}

Expr Draft::expression(const Setting& setting) {
  return setting.read_with([this](const std::string& text) { return parsed(text); });
}

Expr Draft::expression(const Setting& setting, config::Wanted wanted) {
  Expr expr = expression(setting);
  if (const auto slip = config::quoting_slip(expr, wanted)) {
    warn(setting, fmt::format("this {}", *slip));
  }
  return expr;
}

void Draft::check_separators(const Setting& setting) {
  const auto comma = comma_slip_in(setting.text);
  if (comma && classad::is_digit(setting.text.front()) &&
      setting.text.find('(') == std::string::npos) {
    setting.refuse(*comma);
  }
  if (const auto point = point_slip_in(setting.text)) warn(setting, *point);
}

std::int64_t Draft::integer(const Setting& setting) {
  check_separators(setting);
  const Value value = expander_.evaluate(setting.text).value_or(Value());
  if (value.is(classad::Type::integer)) return value.as_integer();
  const std::optional<double> number = value.number();
  if (!number || !(std::abs(*number) < 0x1p63)) setting.refuse("give a whole number");
  return static_cast<std::int64_t>(*number);
}

bool Draft::truth(const Setting& setting) {
  if (equal_ignoring_case(setting.text, "yes")) return true;
  if (equal_ignoring_case(setting.text, "no")) return false;
  const Value value = expander_.evaluate(setting.text).value_or(Value());
  if (!value.number()) setting.refuse("give true or false");
  return value.is_true();
}

config::PathKind Draft::kind_of(const std::string& path) {
  return remembered(paths_, path, [&] { return host_->kind_of(path); });
}

void Draft::warn(const Setting& setting, std::string_view message) {
  constexpr std::size_t kMostPerLine = 3;
  auto& said = said_[to_string(setting.macro->where) + setting.macro->name];
  if (said.size() < kMostPerLine && said.emplace(message).second) {
    warnings_->push_back(setting.diagnose(message));
  }
}

void Draft::set(std::string_view name, Expr expr) {
  spend(kBytesPerAttribute);
  written_->push_back({classad::Name(name), std::move(expr)});
}

void Draft::set_text(std::string_view name, std::string_view text) {
  set(name, Expr(Value::string(text)));
}

void Draft::set_integer(std::string_view name, std::int64_t number) {
  set(name, Expr(Value::integer(number)));
}

void Draft::begin_job(const Location& queued_at) {
  queued_at_ = queued_at;
  if (expander_.work() > work_left_) {
    throw Error(queued_at,
                "expanding these jobs' macros takes too much work; look for macros that "
                "repeat each other many times, or submit fewer jobs at once");
  }
  work_left_ = work_left_ - expander_.work() + kWorkPerJob;
  expander_ = config::Expander(macros_->table(), *host_);
}

void Draft::spend(std::size_t bytes) {
  if ((bytes_ += bytes) <= kMostJobBytes) return;
  throw Error(queued_at_, fmt::format("these jobs take over {} MB; submit fewer at once",
                                      kMostJobBytes / config::kMegabyte));
}

}  // namespace parley::submit
