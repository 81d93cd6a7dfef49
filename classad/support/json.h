#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace parley {

// Writes JSON text in order, without building a tree:
//
//     json.begin_object().key("matches").begin_array();
//     json.begin_object().field("job", "12.0").field("weight", 0.25).end_object();
//     json.end_array().end_object();
//
// Each object in an array starts a line. Bytes that are not UTF-8 become U+FFFD, and numbers that
// are not finite become null.
class Json {
 public:
  Json& begin_object();
  Json& end_object();
  Json& begin_array();
  Json& end_array();
  Json& key(std::string_view name);

  Json& value(std::string_view text);
  Json& value(const char* text) { return value(std::string_view(text)); }
  Json& value(double number);
  Json& value(bool truth) { return raw(truth ? "true" : "false"); }
  Json& value(std::nullptr_t) { return raw("null"); }
  template <std::integral Integer>
  Json& value(Integer number) {
    return raw(std::to_string(number));
  }
  template <typename T>
  Json& value(const std::optional<T>& maybe) {
    return maybe ? value(*maybe) : value(nullptr);
  }
  template <typename T>
  Json& value(const std::vector<T>& elements) {
    begin_array();
    for (const T& element : elements) value(element);
    return end_array();
  }
  // A value that is JSON already.
  Json& raw(std::string_view json);

  template <typename T>
  Json& field(std::string_view name, const T& content) {
    return key(name).value(content);
  }

  const std::string& text() const { return text_; }

 private:
  Json& open(std::string_view bracket);
  Json& close(char bracket);

  std::string text_;
  bool after_value_ = false;
};

// For a field that is null where the text is empty.
inline std::optional<std::string_view> or_null(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace parley
