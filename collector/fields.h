#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "classad/ad.h"
#include "classad/support/json.h"

namespace parley::protocol {

// Any JSON value, read as HTCondor's JSON form. Equal expressions are parsed once in a process.
classad::Expr parse_json(std::string_view json);

// The ad as a JSON object on one line.
std::string to_json(std::span<const classad::Attribute> attributes);

// Reads the fields of a JSON object. One of another type throws Error with its name. One that is
// absent or null leaves its target as it was.
class Fields {
 public:
  explicit Fields(classad::Expr object, std::string_view what = "the body");
  static Fields parse(std::string_view json) { return Fields(parse_json(json)); }

  const classad::Ad& ad() const;
  // Even if null.
  bool has(std::string_view name) const;
  // Throws Error if one is absent or null.
  void require(std::initializer_list<std::string_view> names) const;
  // Throws Error for any other field, since a misspelt one would go unnoticed.
  void allow_only(std::initializer_list<std::string_view> names) const;

  template <typename T>
  void read(std::string_view name, T& target) const {
    if (const classad::Expr* value = find(name)) convert(*value, name, target);
  }
  std::vector<Fields> objects(std::string_view name) const;

 private:
  const classad::Expr* find(std::string_view name) const;

  static std::span<const classad::Expr> elements(const classad::Expr& value, std::string_view name);
  static void convert(const classad::Expr& value, std::string_view name, bool& target);
  static void convert(const classad::Expr& value, std::string_view name, std::int64_t& target);
  static void convert(const classad::Expr& value, std::string_view name, double& target);
  static void convert(const classad::Expr& value, std::string_view name, std::string& target);
  static void convert(const classad::Expr& value, std::string_view name, classad::Ad& target);
  template <typename T>
  static void convert(const classad::Expr& value, std::string_view name, std::optional<T>& target) {
    convert(value, name, target.emplace());
  }
  template <typename T>
  static void convert(const classad::Expr& value, std::string_view name, std::vector<T>& target) {
    target.clear();
    for (const classad::Expr& element : elements(value, name)) {
      convert(element, name, target.emplace_back());
    }
  }

  classad::Expr object_;
};

// Writes text so that Fields reads it back as text, even if it looks like "/Expr(...)/".
void write_text(Json& json, std::string_view text);

}  // namespace parley::protocol
