#include "classad/support/json.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <boost/json/serialize.hpp>
#include <fmt/compile.h>

#include "classad/support/unicode.h"

namespace parley {

Json& Json::begin_object() {
  const bool in_array = after_value_ || text_.ends_with('[');
  return open(in_array ? "\n  {" : "{");
}

Json& Json::end_object() { return close('}'); }

Json& Json::begin_array() { return open("["); }

Json& Json::end_array() { return close(']'); }

Json& Json::key(std::string_view name) {
  value(name);
  text_ += ": ";
  after_value_ = false;
  return *this;
}

Json& Json::value(std::string_view text) {
  const auto plain = [](unsigned char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (!std::all_of(text.begin(), text.end(), plain)) {
    return raw(boost::json::serialize(boost::json::string_view(valid_utf8(text))));
  }
  raw("\"");
  text_ += text;
  return close('"');
}

Json& Json::value(double number) {
  if (!std::isfinite(number)) return value(nullptr);
  // Boost.JSON would write 70 as 7E1.
  std::array<char, 32> digits{};
  return raw({digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number)});
}

Json& Json::raw(std::string_view json) {
  if (after_value_) text_ += json.starts_with('\n') ? "," : ", ";
  text_ += json;
  after_value_ = true;
  return *this;
}

Json& Json::open(std::string_view bracket) {
  raw(bracket);
  after_value_ = false;
  return *this;
}

Json& Json::close(char bracket) {
  text_ += bracket;
  after_value_ = true;
  return *this;
}

}  // namespace parley
