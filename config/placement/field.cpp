#include "config/placement/field.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/forms.h"
#include "classad/literals.h"
#include "classad/support/text.h"
#include "classad/support/unicode.h"
#include "classad/unparse.h"
#include "config/macro/syntax.h"

namespace parley::config {

using classad::Expr;
using classad::Type;
using classad::Value;

namespace {

// The attribute that `name` or `MY.name` stands for.
std::optional<classad::Name> own_attribute(const Expr& expr) {
  if (const auto* reference = expr.as<classad::Reference>()) {
    if (reference->name.keyword() == classad::Keyword::none) return reference->name;
  } else if (const auto* select = expr.as<classad::Select>()) {
    const auto* scope = select->base.as<classad::Reference>();
    if (scope != nullptr && scope->name.keyword() == classad::Keyword::my) return select->name;
  }
  return std::nullopt;
}

bool is_list_or_record(const Expr& expr) {
  return expr.form() == classad::Form::list || expr.form() == classad::Form::record;
}

std::string in_brief(std::string_view text) {
  constexpr std::size_t kWidth = 60;
  return shortened(printable(text), kWidth);
}

}  // namespace

Field::Field(classad::Name name, const classad::Scope& ad, classad::Evaluator& evaluator,
             std::string_view advice)
    : name_(name.text()), expr_(ad.find(name)), ad_(&ad), evaluator_(&evaluator), advice_(advice) {}

Field::Field(std::string_view name, const Expr* expr, const Entry& entry)
    : name_(name),
      expr_(expr),
      ad_(entry.list_.ad_),
      evaluator_(entry.list_.evaluator_),
      entry_(&entry) {}

void Field::refuse(std::string_view remedy) const {
  const std::string place = entry_ != nullptr ? entry_->place() : "";
  const std::string given = expr_ != nullptr ? in_brief(classad::unparse(*expr_)) : "missing";
  throw Error(fmt::format("{}{} is {}; {}{}", place, in_brief(name_), given, remedy,
                          remedy.ends_with('?') ? "" : advice_));
}

Value Field::value() const {
  if (expr_ == nullptr) return {};
  if (const Value* literal = expr_->literal()) return *literal;
  // Quotes that were forgotten would otherwise pass for no wish at all.
  if (const auto* word = expr_->as<classad::Reference>();
      word != nullptr && own_attribute(*expr_) && ad_->find(word->name) == nullptr) {
    refuse("no attribute has that name, so put it in quotes if it is text");
  }
  return evaluator_->evaluate(*expr_, *ad_);
}

// Follows references to the ad's other attributes. Evaluation reports a circle.
const Expr& Field::written(const Expr& expr) const {
  constexpr int kMostSteps = 32;
  const Expr* at = &classad::without_parentheses(expr);
  for (int step = 0; step < kMostSteps; ++step) {
    const std::optional<classad::Name> name = own_attribute(*at);
    const Expr* next = name ? ad_->find(*name) : nullptr;
    if (next == nullptr) break;
    at = &classad::without_parentheses(*next);
  }
  return *at;
}

std::optional<bool> Field::flag() const {
  const Value given = value();
  if (given.is_undefined()) return std::nullopt;
  if (!given.number()) refuse("write true or false, with no quotes");
  return given.is_true();
}

std::optional<std::int64_t> Field::whole(std::int64_t least, std::int64_t most) const {
  const Value given = value();
  if (given.is_undefined()) return std::nullopt;
  const double number = given.is(Type::boolean) ? NAN : given.number().value_or(NAN);
  if (number != std::trunc(number) || number < static_cast<double>(least) ||
      number > static_cast<double>(most)) {
    refuse(most >= kMostInt32 && number < static_cast<double>(most)
               ? fmt::format("write a whole number, {} or more", least)
               : fmt::format("write a whole number from {} to {}", least, most));
  }
  return static_cast<std::int64_t>(number);
}

std::optional<double> Field::amount() const {
  const Value given = value();
  if (given.is_undefined()) return std::nullopt;
  const double number = given.is(Type::boolean) ? NAN : given.number().value_or(NAN);
  if (!std::isfinite(number) || number < 0) refuse("write a number, 0 or more");
  return number;
}

std::optional<std::string> Field::text() const {
  const Value given = value();
  if (given.is_undefined()) return std::nullopt;
  if (!given.is(Type::string)) refuse("write text in quotes");
  return std::string(trim(given.as_string()));
}

std::optional<std::size_t> Field::choice(std::span<const std::string_view> choices) const {
  const std::string word = text().value_or("");
  if (word.empty()) return std::nullopt;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (equal_ignoring_case(word, choices[i])) return i;
  }
  refuse(suggest(word, choices));
}

std::vector<std::string> Field::words(std::size_t most) const {
  const Value given = value();
  std::vector<std::string> words;
  if (given.is_undefined()) return words;
  for (const Value& part : given.is(Type::list) ? given.as_list() : std::span(&given, 1)) {
    if (!part.is(Type::string)) refuse(R"(write names in quotes, as in "one, two")");
    const std::vector<std::string_view> more = split_list(part.as_string());
    if (words.size() + more.size() > most) refuse(fmt::format("give at most {} names", most));
    words.insert(words.end(), more.begin(), more.end());
  }
  return words;
}

classad::Name Field::key() const {
  const std::string name = text().value_or("");
  if (!is_key(name)) refuse(R"(name one attribute of the machines, such as "Rack")");
  return classad::Name(name);
}

std::optional<Expr> Field::selector() const {
  if (expr_ == nullptr) return std::nullopt;
  if (entry_ != nullptr && entry_->computed_) refuse("write the list out, rather than compute it");
  Expr selector = *expr_;
  if (const Value* text = expr_->literal(); text != nullptr && text->is(Type::string)) {
    try {
      selector = classad::parse_expression(text->as_string(), classad::Syntax::new_style);
    } catch (const Error& error) {
      refuse("that is not an expression: " + error.diagnostic().message);
    }
  } else if (selector == Expr()) {
    return std::nullopt;
  }
  const Value* literal = selector.literal();
  if (is_list_or_record(selector) || (literal != nullptr && !literal->is(Type::boolean))) {
    refuse(R"(write a condition, such as TARGET.App == "db")");
  }
  return selector;
}

std::optional<std::vector<Entry>> Field::entries(const ListForm& form) const {
  if (expr_ == nullptr || *expr_ == Expr()) return std::nullopt;
  const auto refuse_form = [&] {
    refuse(fmt::format("write a list of records, as in {{ {} }}", form.example));
  };
  Expr list = written(*expr_);
  if (expr_->form() == classad::Form::reference && list == *expr_) refuse_form();
  const bool computed = !is_list_or_record(list);
  if (computed) list = Expr(value());
  if (list == Expr()) return std::nullopt;

  const auto* many = list.as<classad::List>();
  const auto elements =
      many != nullptr ? std::span<const Expr>(many->elements) : std::span<const Expr>(&list, 1);
  if (elements.size() > form.most) refuse(fmt::format("give at most {} records", form.most));
  const std::vector<std::string_view> known = split_list(form.fields);
  std::vector<Entry> entries;
  entries.reserve(elements.size());
  for (const Expr& element : elements) {
    const Expr& record = written(element);
    if (record.form() != classad::Form::record) refuse_form();
    entries.push_back(Entry(*this, elements.size() > 1 ? entries.size() + 1 : 0, record, computed));
    if (!known.empty()) entries.back().check_names(known);
  }
  return entries;
}

Entry::Entry(const Field& list, std::size_t number, const Expr& element, bool computed)
    : list_(list),
      number_(number),
      computed_(computed),
      fields_(element.as<classad::Record>()->ad.attributes()) {}

Field Entry::operator[](std::string_view name) const {
  const auto found = std::ranges::find_if(fields_, [&](const classad::Attribute& field) {
    return equal_ignoring_case(field.name.text(), name);
  });
  return {name, found != fields_.end() ? &found->expr : nullptr, *this};
}

void Entry::check_names(std::span<const std::string_view> known) const {
  for (const classad::Attribute& field : fields_) {
    const std::string_view name = field.name.text();
    const auto is_it = [&](std::string_view other) { return equal_ignoring_case(name, other); };
    if (std::ranges::any_of(known, is_it)) continue;
    throw Error(
        fmt::format("{}there is no field {}; {}", place(), in_brief(name), suggest(name, known)));
  }
}

std::string Entry::place() const {
  return number_ == 0 ? fmt::format("in {}, ", list_.name_)
                      : fmt::format("in record {} of {}, ", number_, list_.name_);
}

bool is_key(std::string_view text) {
  const auto is_allowed = [](char c) { return is_name_character(c) || c == '-'; };
  return !text.empty() && text.size() <= classad::kLongestName && !classad::is_digit(text[0]) &&
         std::ranges::all_of(text, is_allowed) && !starts_with_ignoring_case(text, "TARGET.") &&
         !starts_with_ignoring_case(text, "MY.");
}

std::string suggest(std::string_view word, std::span<const std::string_view> known) {
  constexpr std::size_t kMostListed = 12;
  if (const auto meant = nearest(word, known)) return fmt::format("did you mean {}?", *meant);
  return fmt::format("write one of {}{}",
                     fmt::join(known.first(std::min(known.size(), kMostListed)), ", "),
                     known.size() > kMostListed ? ", ..." : "");
}

}  // namespace parley::config
