#include "collector/htcondor/wire/terms.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/literals.h"
#include "classad/support/text.h"
#include "classad/support/unicode.h"
#include "classad/unparse.h"

namespace parley::wire {

using classad::Type;
using classad::Value;

Terms Terms::read(Channel& channel) {
  Terms terms;
  for (std::int64_t count = channel.read_integer(); count > 0; --count) {
    terms.add_line(channel.read_text());
  }
  channel.read_terminated();
  channel.read_terminated();
  channel.read_end();
  return terms;
}

void Terms::add_line(std::string_view line) {
  const std::size_t equals = line.find('=');
  if (equals == line.npos) return;
  auto value = classad::decode_literal(trim(line.substr(equals + 1)), classad::Syntax::old_style);
  if (value) keep(trim(line.substr(0, equals)), std::move(*value));
}

void Terms::send(Channel& channel) const {
  channel.put_integer(std::ssize(terms_));
  for (const auto& [key, term] : terms_) {
    channel.put_text(term.name + " = " + unparse(term.value, classad::Syntax::old_style));
  }
  channel.put_text("").put_text("").end_message();
  channel.packets().flush();
}

Terms& Terms::keep(std::string_view name, Value value) {
  terms_[to_lower(name)] = {std::string(name), std::move(value)};
  return *this;
}

Terms& Terms::set(std::string_view name, std::string_view text) {
  return keep(name, Value::string(text));
}

Terms& Terms::set_number(std::string_view name, std::int64_t number) {
  return keep(name, Value::integer(number));
}

Terms& Terms::set_flag(std::string_view name, bool truth) {
  return keep(name, Value::boolean(truth));
}

Value Terms::find(std::string_view name) const {
  const auto found = terms_.find(to_lower(name));
  return found == terms_.end() ? Value() : found->second.value;
}

std::string Terms::text(std::string_view name) const {
  const Value value = find(name);
  return value.is(Type::string) ? std::string(value.as_string()) : std::string();
}

std::vector<std::string> Terms::words(std::string_view name) const {
  return method_words(text(name));
}

std::optional<std::int64_t> Terms::number(std::string_view name) const {
  Value value = find(name);
  if (value.is(Type::string)) value = classad::decode_number(value.as_string()).value_or(Value());
  if (!value.is(Type::integer)) return std::nullopt;
  return value.as_integer();
}

std::optional<bool> Terms::flag(std::string_view name) const {
  const Value value = find(name);
  if (!value.is(Type::boolean)) return std::nullopt;
  return value.as_boolean();
}

bool Terms::says_yes(std::string_view name) const { return equal_ignoring_case(text(name), "YES"); }

std::vector<std::string> method_words(std::string_view list) {
  std::vector<std::string> words;
  for (const std::string_view part : split_list(list, ",. \t\r\n")) {
    std::string word(part);
    for (char& c : word) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    if (word == "TOKENS" || word == "IDTOKEN" || word == "IDTOKENS") word = "TOKEN";
    words.push_back(std::move(word));
  }
  return words;
}

bool has_word(const std::vector<std::string>& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

std::string shown(std::string_view text) { return shortened(printable(text), 120); }

std::string shown(const std::vector<std::string>& words) {
  std::vector<std::string> names = words;
  std::ranges::replace(names, "TOKEN", "IDTOKENS");
  return names.empty() ? "nothing" : shown(fmt::to_string(fmt::join(names, ", ")));
}

}  // namespace parley::wire
