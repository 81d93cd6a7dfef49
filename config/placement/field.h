#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "classad/evaluate.h"

// Typed reading of the attributes and knobs that steer placement, most of which are lists of
// records. Faults throw Error, with no location.
namespace parley::config {

inline constexpr std::int64_t kMostInt32 = std::numeric_limits<std::int32_t>::max();

// What a list of records may hold.
struct ListForm {
  std::string_view fields;  // separated by spaces; empty if any name will do
  std::size_t most = 0;
  std::string_view example;  // one record
};

class Entry;

// An attribute of an ad, or a field of a record in it. A reader gives nothing if it is missing or
// undefined, and refuses a value of another kind. It must not outlive what it was made from.
class Field {
 public:
  // `advice` ends a complaint about the attribute as a whole, unless that suggests a spelling.
  Field(classad::Name name, const classad::Scope& ad, classad::Evaluator& evaluator,
        std::string_view advice = {});

  std::optional<bool> flag() const;
  std::optional<std::int64_t> whole(std::int64_t least, std::int64_t most) const;
  std::optional<double> amount() const;  // 0 or more
  std::optional<std::string> text() const;
  // The place of the text, in any case, among `choices`. Empty text is nothing.
  std::optional<std::size_t> choice(std::span<const std::string_view> choices) const;
  // A list of strings, or one with commas or spaces between its words.
  std::vector<std::string> words(std::size_t most) const;
  // The name of a machine attribute. It must be there.
  classad::Name key() const;
  // Unevaluated. A string is parsed.
  std::optional<classad::Expr> selector() const;
  // A lone record passes for a list of one.
  std::optional<std::vector<Entry>> entries(const ListForm& form) const;

  // "NAME is VALUE; REMEDY", or "NAME is missing; REMEDY".
  [[noreturn]] void refuse(std::string_view remedy) const;

 private:
  friend class Entry;
  Field(std::string_view name, const classad::Expr* expr, const Entry& entry);

  classad::Value value() const;
  const classad::Expr& written(const classad::Expr& expr) const;

  std::string_view name_;
  const classad::Expr* expr_;
  const classad::Scope* ad_;
  classad::Evaluator* evaluator_;
  std::string_view advice_;
  const Entry* entry_ = nullptr;
};

// One record of a list. Its fields are evaluated as attributes of the ad that holds the list.
class Entry {
 public:
  Field operator[](std::string_view name) const;
  // In order of name.
  std::span<const classad::Attribute> fields() const { return fields_; }

 private:
  friend class Field;
  Entry(const Field& list, std::size_t number, const classad::Expr& element, bool computed);

  void check_names(std::span<const std::string_view> known) const;
  std::string place() const;

  Field list_;
  std::size_t number_;  // from 1; 0 if it is the only one
  bool computed_;       // by evaluation, which leaves no selector as it was written
  std::vector<classad::Attribute> fields_;
};

// Whether this can name the machine attribute whose values are domains.
bool is_key(std::string_view text);

// "did you mean X?" if one of `known` is close to `word`, else "write one of X, Y".
std::string suggest(std::string_view word, std::span<const std::string_view> known);

template <typename All>
std::vector<std::string_view> names_of(const All& all) {
  std::vector<std::string_view> names;
  names.reserve(all.size());
  for (const auto& one : all) names.push_back(one.name);
  return names;
}

}  // namespace parley::config
