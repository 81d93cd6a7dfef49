#include "classad/io/json_value.h"

#include <algorithm>
#include <utility>

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include "classad/forms.h"
#include "classad/io/block.h"
#include "classad/io/scan.h"
#include "classad/literals.h"
#include "classad/name_budget.h"
#include "classad/support/slips.h"
#include "classad/support/text.h"

namespace parley::classad::io {
namespace {

namespace json = boost::json;

constexpr std::string_view kExprOpen = "/Expr(";
constexpr std::string_view kExprClose = ")/";

json::parse_options json_options() {
  json::parse_options options;
  options.max_depth = kDeepestNesting;
  options.allow_comments = true;
  options.allow_trailing_commas = true;
  options.allow_invalid_utf8 = true;  // HTCondor copies a string's bytes, whatever they are.
  return options;
}

Expr from_json_string(std::string_view text, ExpressionCache& expressions) {
  if (text.find('\0') != npos) throw Error("a ClassAd string cannot hold \\u0000; remove it");
  const std::optional<std::string_view> expression = expression_in(text);
  if (!expression) return Expr(Value::string(text));
  try {
    return expressions.parse(*expression, Syntax::new_style);
  } catch (const Error& error) {
    throw Error("in this Expr(...): " + error.diagnostic().message);
  }
}

// Boost.JSON's handler. It gets the text of each number, so reals are rounded as in other forms.
class ExprBuilder {
 public:
  static constexpr std::size_t max_object_size = npos;
  static constexpr std::size_t max_array_size = npos;
  static constexpr std::size_t max_key_size = npos;
  static constexpr std::size_t max_string_size = npos;

  explicit ExprBuilder(ExpressionCache& expressions) : expressions_(expressions) {}
  Expr take() { return std::move(values_.back()); }

  using Code = boost::system::error_code;
  using Text = json::string_view;
  static bool on_document_begin(Code&) { return true; }
  static bool on_document_end(Code&) { return true; }
  static bool on_array_begin(Code&) { return true; }
  static bool on_object_begin(Code&) { return true; }
  static bool on_comment_part(Text, Code&) { return true; }
  static bool on_comment(Text, Code&) { return true; }
  bool on_key_part(Text part, std::size_t, Code&) { return gather(part); }
  bool on_string_part(Text part, std::size_t, Code&) { return gather(part); }
  bool on_number_part(Text part, Code&) { return gather(part); }
  bool on_int64(std::int64_t, Text text, Code&) { return push_number(text); }
  bool on_uint64(std::uint64_t, Text text, Code&) { return push_number(text); }
  bool on_double(double, Text text, Code&) { return push_number(text); }
  bool on_bool(bool value, Code&) { return push(Expr(Value::boolean(value))); }
  bool on_null(Code&) { return push(Expr()); }
  bool on_string(Text end, std::size_t, Code&) {
    return push(from_json_string(whole(end), expressions_));
  }

  bool on_key(Text end, std::size_t, Code&) {
    names_.push_back(name_from_input(whole(end)));
    return true;
  }

  bool on_array_end(std::size_t size, Code&) {
    List list{{values_.end() - size, values_.end()}};
    values_.resize(values_.size() - size);
    return push(Expr(std::move(list)));
  }

  bool on_object_end(std::size_t size, Code&) {
    std::vector<Attribute> attributes(size);
    for (; size > 0; values_.pop_back(), names_.pop_back()) {
      attributes[--size] = {names_.back(), std::move(values_.back())};
    }
    return push(Expr(Record{Ad(std::move(attributes))}));
  }

 private:
  bool gather(std::string_view part) {
    parts_ += part;
    return true;
  }

  std::string whole(std::string_view end) { return std::exchange(parts_, {}).append(end); }
  bool push_number(Text end) { return push(expressions_.parse(whole(end), Syntax::new_style)); }

  bool push(Expr value) {
    if (value.height() > kTallestTree) throw Error("the value is nested too deeply; flatten it");
    values_.push_back(std::move(value));
    return true;
  }

  ExpressionCache& expressions_;
  std::string parts_;
  std::vector<Expr> values_;
  std::vector<Name> names_;
};

// Most values mean the same in JSON as in a ClassAd.
std::optional<Value> decode_plain_json(std::string_view text) {
  if (text.find('\\') != npos) return std::nullopt;
  std::optional<Value> value = decode_literal(text, Syntax::new_style);
  if (!value) return std::nullopt;
  const bool same =
      value->is(Type::string) ? !expression_in(value->as_string()) : value->number().has_value();
  return same ? std::move(value) : std::nullopt;
}

}  // namespace

std::optional<std::string_view> expression_in(std::string_view json_string) {
  if (!json_string.ends_with(kExprClose) || !starts_with_ignoring_case(json_string, kExprOpen)) {
    return std::nullopt;
  }
  json_string.remove_prefix(kExprOpen.size());
  json_string.remove_suffix(kExprClose.size());
  return json_string;
}

std::optional<std::string> decode_json_string(std::string_view quoted) {
  boost::system::error_code code;
  const json::value value = json::parse(quoted, code, {}, json_options());
  if (code || value.get_string().find('\0') != npos) return std::nullopt;
  return std::string(value.get_string());
}

Expr parse_json_value(std::string_view text, ExpressionCache& expressions) {
  if (std::optional<Value> plain = decode_plain_json(text)) return Expr(std::move(*plain));
  json::basic_parser<ExprBuilder> parser(json_options(), expressions);
  boost::system::error_code code;
  const std::size_t used = parser.write_some(false, text.data(), text.size(), code);
  if (!code && used == text.size()) return parser.handler().take();
  if (code == json::error::too_deep) {
    throw Error(fmt::format("the value is nested over {} deep; flatten it", kDeepestNesting));
  }
  const std::string usual =
      code ? "this is not valid JSON (" + code.message() + "); correct the value"
           : "expected ',' or '}' after the value; add the missing one";
  throw Error(location_after(text.substr(0, used)), slip_at(text, used).value_or(usual));
}

}  // namespace parley::classad::io
