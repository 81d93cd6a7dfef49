#include "config/macro/expander.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "classad/evaluate.h"
#include "classad/parse.h"
#include "classad/support/numbers.h"
#include "classad/support/text.h"
#include "config/macro/functions.h"
#include "config/macro/limits.h"
#include "config/macro/syntax.h"

namespace parley::config {
namespace {

using classad::Value;

std::optional<Value> plain_literal(std::string_view text) {
  if (equal_ignoring_case(text, "true")) return Value::boolean(true);
  if (equal_ignoring_case(text, "false")) return Value::boolean(false);
  if (const auto integer = parse_number<std::int64_t>(text)) return Value::integer(*integer);
  const auto real = parse_number<double>(text);
  if (real && std::isfinite(*real)) return Value::real(*real);
  return std::nullopt;
}

}  // namespace

std::string Expander::expand(const Macro& macro) {
  start(macro.where, macro.name);
  std::string out;
  append_macro(out, macro);
  return out;
}

std::string Expander::expand(std::string_view text, const Location& where) {
  start(where, {});
  return expand_within(text);
}

std::string Expander::expand_within(std::string_view text) {
  std::string out;
  append_text(out, text);
  return out;
}

std::optional<std::string> Expander::value_of(std::string_view name) {
  const Macro* macro = macros_->find(name);
  if (macro == nullptr) return std::nullopt;
  std::string out;
  append_macro(out, *macro);
  return out;
}

std::optional<Value> Expander::evaluate(std::string_view text) {
  if (std::optional<Value> literal = plain_literal(trim(text))) return literal;
  charge(kWorkPerExpression + kWorkPerExpressionByte * text.size());
  classad::Expr expr;
  try {
    expr = classad::parse_expression(text, classad::Syntax::old_style);
  } catch (const Error&) {
    return std::nullopt;
  }
  classad::Evaluator evaluator(host_->now());
  Value value = evaluator.evaluate(expr, classad::Ad());
  // The host is asked only when it matters: a submit file takes that to mean that jobs differ.
  if (evaluator.drew_random()) {
    value = evaluator.evaluate(expr, classad::Ad(), nullptr, host_->random());
  }
  if (evaluator.aborted() == classad::Abort::too_much_work) charge(kMostWorkPerValue);
  return value;
}

void Expander::fail(std::string_view message) const {
  const auto written = std::find_if(open_.rbegin(), open_.rend(),
                                    [](const Macro* macro) { return macro->where.line != 0; });
  if (written == open_.rend()) {
    throw Error(where_, fmt::format("{}{}{}", subject_, subject_.empty() ? "" : ": ", message));
  }
  const Macro& macro = **written;
  if (subject_.empty() || subject_ == macro.name) {
    throw Error(macro.where, fmt::format("{}: {}", macro.name, message));
  }
  throw Error(macro.where, fmt::format("{}, which {} uses: {}", macro.name, subject_, message));
}

void Expander::start(const Location& where, std::string_view name) {
  where_ = where;
  subject_ = name;
  open_.clear();
  depth_ = 0;
  work_on_value_ = 0;
}

void Expander::charge(std::size_t work) {
  work_on_value_ += work;
  work_ += work;
  if (work_on_value_ <= kMostWorkPerValue && work_ <= kMostWork) return;
  open_.clear();  // The innermost macro is seldom the one at fault.
  fail("expanding macros takes too much work; look for macros that repeat each other many times");
}

void Expander::append_literal(std::string& out, std::string_view text) {
  if (out.size() + text.size() > kMostValueBytes) {
    open_.clear();
    fail(fmt::format("expands to over {} MB; look for macros that repeat each other many times",
                     kMostValueBytes / kMegabyte));
  }
  charge(text.size());
  out += text;
}

void Expander::append_text(std::string& out, std::string_view text) {
  if (++depth_ > kMostReferenceDepth) {
    fail(fmt::format("references nest over {} deep; shorten the chain", kMostReferenceDepth));
  }
  std::size_t done = 0;
  while (const std::optional<Opening> opening = find_opening(text, done)) {
    append_literal(out, text.substr(done, opening->dollar - done));
    done = append_reference(out, text, *opening);
  }
  append_literal(out, text.substr(done));
  --depth_;
}

void Expander::append_macro(std::string& out, const Macro& macro) {
  if (auto first = std::find(open_.begin(), open_.end(), &macro); first != open_.end()) {
    std::string cycle;
    for (; first != open_.end(); ++first) cycle += (*first)->name + " -> ";
    fail(fmt::format("circular macros: {}{}; give one of them a value that does not use the next",
                     cycle, macro.name));
  }
  open_.push_back(&macro);
  append_text(out, macro.text);
  open_.pop_back();
}

// Returns where the text goes on. What only looks like a reference stays as it is.
std::size_t Expander::append_reference(std::string& out, std::string_view text,
                                       const Opening& opening) {
  const bool is_lookup = opening.function.empty() || opening.function == "ENV";
  if (is_lookup || is_function(opening.function)) {
    const std::size_t close = find_unnested(text, opening.body, ")");
    charge(kWorkPerReference + std::min(close, text.size()) - opening.body);
    if (close != std::string_view::npos) {
      const std::string_view body = text.substr(opening.body, close - opening.body);
      if (is_lookup) {
        append_lookup(out, opening.function, body);
      } else {
        append_literal(out, call_function(opening.function, body, *this));
      }
      return close + 1;
    }
  }
  append_literal(out, text.substr(opening.dollar, opening.body - opening.dollar));
  return opening.body;
}

// The body of $(NAME:default) or $ENV(NAME:default). References may build the name.
void Expander::append_lookup(std::string& out, std::string_view function, std::string_view body) {
  const std::size_t colon = std::min(find_unnested(body, 0, ":"), body.size());
  const std::string name = expand_within(body.substr(0, colon));
  if (!name.empty() && !is_macro_name(name)) {
    append_literal(out, fmt::format("${}({}", function, name));
    append_text(out, body.substr(colon));
    append_literal(out, ")");
    return;
  }
  if (append_named(out, function, name)) return;
  if (colon < body.size()) {
    append_text(out, body.substr(colon + 1));
  } else if (function == "ENV") {
    append_literal(out, "UNDEFINED");
  }
}

// False if the name has no value, so that the default applies.
bool Expander::append_named(std::string& out, std::string_view function, const std::string& name) {
  if (function == "ENV") {
    const std::optional<std::string> value = host_->environment(name);
    if (value) append_literal(out, *value);
    return value.has_value();
  }
  if (equal_ignoring_case(name, "DOLLAR")) {
    append_literal(out, "$");
    return true;
  }
  const Macro* macro = macros_->find(name);
  if (macro == nullptr || macro->text.empty()) return false;
  append_macro(out, *macro);
  return true;
}

}  // namespace parley::config
