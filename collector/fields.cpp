#include "collector/fields.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "classad/forms.h"
#include "classad/io/json_value.h"
#include "classad/io/write.h"
#include "classad/support/text.h"
#include "classad/unparse.h"

namespace parley::protocol {
namespace {

using classad::Expr;
using classad::Type;

[[noreturn]] void refuse_type(std::string_view name, std::string_view wanted) {
  throw Error(fmt::format("\"{}\" must be {}", name, wanted));
}

const classad::Value& literal_of(const Expr& value, Type type, std::string_view name,
                                 std::string_view wanted) {
  if (value.literal() == nullptr || !value.literal()->is(type)) refuse_type(name, wanted);
  return *value.literal();
}

}  // namespace

Expr parse_json(std::string_view json) {
  constexpr std::size_t kMostTextsKept = 4096;
  static classad::io::ExpressionCache expressions(kMostTextsKept);
  return classad::io::parse_json_value(trim(json), expressions);
}

std::string to_json(std::span<const classad::Attribute> attributes) {
  std::string text =
      format_ad(classad::Ad({attributes.begin(), attributes.end()}), classad::FileForm::json);
  // A line break is never within a string, and only an indent follows it.
  bool in_indent = false;
  auto kept = text.begin();
  for (const char c : text) {
    in_indent = c == '\n' || (in_indent && c == ' ');
    if (!in_indent) *kept++ = c;
  }
  text.erase(kept, text.end());
  return text;
}

Fields::Fields(Expr object, std::string_view what) : object_(std::move(object)) {
  if (object_.as<classad::Record>() == nullptr) {
    throw Error(fmt::format("{} must be a JSON object", what));
  }
}

const classad::Ad& Fields::ad() const { return object_.as<classad::Record>()->ad; }

bool Fields::has(std::string_view name) const { return ad().find(classad::Name(name)) != nullptr; }

const Expr* Fields::find(std::string_view name) const {
  const Expr* value = ad().find(classad::Name(name));
  return value != nullptr && *value == Expr() ? nullptr : value;
}

void Fields::require(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    if (find(name) == nullptr) throw Error(fmt::format("\"{}\" is missing; add it", name));
  }
}

void Fields::allow_only(std::initializer_list<std::string_view> names) const {
  for (const classad::Attribute& field : ad().own()) {
    const std::string_view given = field.name.text();
    const auto is_given = [&](std::string_view name) { return equal_ignoring_case(name, given); };
    if (std::ranges::any_of(names, is_given)) continue;
    const auto meant = nearest(given, {names.begin(), names.size()});
    throw Error(fmt::format("there is no field \"{}\"; {}", given,
                            meant ? fmt::format("did you mean \"{}\"?", *meant) : "remove it"));
  }
}

std::vector<Fields> Fields::objects(std::string_view name) const {
  std::vector<Fields> all;
  if (const Expr* list = find(name)) {
    const std::string what = fmt::format("each of \"{}\"", name);
    for (const Expr& element : elements(*list, name)) all.emplace_back(element, what);
  }
  return all;
}

std::span<const Expr> Fields::elements(const Expr& value, std::string_view name) {
  const auto* list = value.as<classad::List>();
  if (list == nullptr) refuse_type(name, "an array");
  return list->elements;
}

void Fields::convert(const Expr& value, std::string_view name, bool& target) {
  target = literal_of(value, Type::boolean, name, "true or false").as_boolean();
}

void Fields::convert(const Expr& value, std::string_view name, std::int64_t& target) {
  target = literal_of(value, Type::integer, name, "a whole number").as_integer();
}

void Fields::convert(const Expr& value, std::string_view name, double& target) {
  const auto number = value.literal() != nullptr ? value.literal()->number() : std::nullopt;
  if (!number || !std::isfinite(*number)) refuse_type(name, "a number");
  target = *number;
}

void Fields::convert(const Expr& value, std::string_view name, std::string& target) {
  target = literal_of(value, Type::string, name, "a string").as_string();
}

void Fields::convert(const Expr& value, std::string_view name, classad::Ad& target) {
  const auto* record = value.as<classad::Record>();
  if (record == nullptr) refuse_type(name, "an ad, which is a JSON object");
  target = record->ad;
}

void write_text(Json& json, std::string_view text) {
  if (!classad::io::expression_in(text)) {
    json.value(text);
    return;
  }
  json.value("/Expr(" + unparse(classad::Value::string(text)) + ")/");
}

}  // namespace parley::protocol
