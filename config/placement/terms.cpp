#include "config/placement/terms.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "classad/forms.h"
#include "classad/literals.h"
#include "classad/support/text.h"
#include "config/macro/syntax.h"
#include "config/placement/field.h"
#include "config/placement/limits.h"

namespace parley::config {

using classad::Expr;
using classad::Value;

namespace {

constexpr std::string_view kWhere = "where";
using TermWords = std::span<const std::string_view>;

// An '=' that is no part of an operator, as in "skew=2".
bool is_lone_equals(std::string_view text, std::size_t at) {
  const auto is_operator = [&](std::size_t i) {
    return i < text.size() && std::string_view("=!<>?").find(text[i]) != std::string_view::npos;
  };
  return text[at] == '=' && !is_operator(at - 1) && !is_operator(at + 1);
}

// The words of each term. What stands in quotes or brackets is never split.
std::vector<std::vector<std::string_view>> split_terms(std::string_view text) {
  std::vector<std::vector<std::string_view>> terms(1);
  std::size_t start = 0;
  int depth = 0;
  const auto end_word = [&](std::size_t end) {
    if (end > start) terms.back().push_back(text.substr(start, end - start));
    start = end + 1;
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' || c == '\'') {
      const auto size = classad::quoted_size(text.substr(at), classad::Syntax::old_style);
      if (!size) throw Error("a quote is not closed");
      at += *size - 1;
    } else if (c == '(' || c == '[' || c == '{') {
      ++depth;
    } else if (c == ')' || c == ']' || c == '}') {
      --depth;
    } else if (depth == 0 && (c == ',' || is_space(c) || is_lone_equals(text, at))) {
      end_word(at);
      if (c == ',' && !terms.back().empty()) terms.emplace_back();
    }
  }
  end_word(text.size());
  if (terms.back().empty()) terms.pop_back();
  return terms;
}

// Whether an expression could stop after this word.
bool ends_operand(std::string_view word) {
  if (equal_ignoring_case(word, "is") || equal_ignoring_case(word, "isnt")) return false;
  return std::string_view("=!<>&|^+-*/%?:~").find(word.back()) == std::string_view::npos;
}

Expr with_bare_names_in_target(const Expr& expr) {
  if (expr.form() == classad::Form::record) return expr;
  const auto* reference = expr.as<classad::Reference>();
  if (reference == nullptr) return classad::map_children(expr, with_bare_names_in_target);
  if (reference->from_root || reference->name.keyword() != classad::Keyword::none) return expr;
  return Expr(classad::Select{Expr(classad::Reference{classad::Name("TARGET")}), reference->name});
}

// Makes the record of one term.
class TermReader {
 public:
  TermReader(const TermSyntax& syntax, const ParseExpression& parse)
      : syntax_(syntax), parse_(parse) {}

  Expr read(TermWords words) && {
    if (!syntax_.keyed) {
      set("Selector", read_condition(words));
    } else {
      read_key(words.front());
      const auto where = std::ranges::find_if(
          words, [](std::string_view word) { return equal_ignoring_case(word, kWhere); });
      read_options({words.begin() + 1, where});
      if (where != words.end()) {
        set("Selector", with_bare_names_in_target(read_condition({where + 1, words.end()})));
      }
    }
    return Expr(classad::Record{std::move(record_)});
  }

 private:
  const TermOption* find_option(std::string_view word) const {
    const auto found = std::ranges::find_if(syntax_.options, [&](const TermOption& option) {
      return equal_ignoring_case(word, option.word);
    });
    return found != syntax_.options.end() ? &*found : nullptr;
  }

  void set(std::string_view field, Expr expr) {
    const classad::Name name(field);
    if (record_.find(name) != nullptr) {
      throw Error(fmt::format("one term sets {} twice; keep one, or add a comma", field));
    }
    record_.set(name, std::move(expr));
  }

  void read_key(std::string_view word) {
    if (word.size() > 1 && word.starts_with('"') && word.ends_with('"')) {
      word = word.substr(1, word.size() - 2);
    }
    if (find_option(word) != nullptr || equal_ignoring_case(word, kWhere)) {
      throw Error(fmt::format("put a key such as Rack before {}, with no comma between", word));
    }
    if (!is_key(word) || classad::decode_keyword(word) || equal_ignoring_case(word, "none")) {
      throw Error(fmt::format("{} is not a key; name an attribute of the machines, such as Rack",
                              excerpt(word)));
    }
    set("Key", Expr(Value::string(word)));
  }

  void read_options(TermWords words) {
    for (std::size_t at = 0; at < words.size(); ++at) {
      const TermOption* option = find_option(words[at]);
      if (option == nullptr) refuse_option(words[at]);
      if (option->kind != TermOption::Kind::count) {
        set(option->field, Expr(Value::boolean(option->kind == TermOption::Kind::yes)));
        continue;
      }
      const auto count = ++at < words.size() ? classad::decode_number(words[at]) : std::nullopt;
      if (!count || !count->is(classad::Type::integer) || count->as_integer() < 1 ||
          count->as_integer() > option->most) {
        throw Error(
            fmt::format("follow {} with a whole number from 1 to {}", option->word, option->most));
      }
      set(option->field, Expr(*count));
    }
  }

  [[noreturn]] void refuse_option(std::string_view word) const {
    if (word.starts_with('#')) throw Error("put the comment on a line of its own");
    std::vector<std::string_view> known{kWhere};
    known.reserve(syntax_.options.size() + 1);
    for (const TermOption& option : syntax_.options) known.push_back(option.word);
    const std::string remedy = suggest(word, known);
    throw Error(fmt::format("{} is not an option; {}{}", excerpt(word), remedy,
                            remedy.ends_with('?') ? "" : ", or put a comma between keys"));
  }

  // The condition ends at the first option that could be no part of it.
  Expr read_condition(TermWords words) {
    if (words.empty()) throw Error(R"(follow where with a condition, such as App == "db")");
    std::size_t end = 1;
    while (end < words.size() && !(find_option(words[end]) && ends_operand(words[end - 1]))) ++end;
    read_options(words.subspan(end));
    Expr condition = parse_(std::string(words.front().begin(), words[end - 1].end()));
    const Value* literal = condition.literal();
    if (literal != nullptr && !literal->is(classad::Type::boolean)) {
      throw Error(fmt::format("{} is not a condition; compare an attribute with it",
                              excerpt(words.front())));
    }
    return condition;
  }

  const TermSyntax& syntax_;
  const ParseExpression& parse_;
  classad::Ad record_;
};

}  // namespace

Expr terms_as_list(std::string_view text, const TermSyntax& syntax, const ParseExpression& parse) {
  classad::List list;
  if (equal_ignoring_case(text, "none")) return Expr(std::move(list));
  const auto terms = split_terms(text);
  if (terms.empty()) throw Error("there is no term here; write one, or none");
  if (terms.size() > kMostTerms) throw Error(fmt::format("give at most {} terms", kMostTerms));
  list.elements.reserve(terms.size());
  for (const auto& words : terms) list.elements.push_back(TermReader(syntax, parse).read(words));
  return Expr(std::move(list));
}

}  // namespace parley::config
