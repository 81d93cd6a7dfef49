#pragma once

#include <bitset>
#include <optional>
#include <string_view>

#include "classad/support/text.h"

namespace parley::classad {

class CharacterSet {
 public:
  explicit CharacterSet(std::string_view members) {
    for (const char c : members) bits_[static_cast<unsigned char>(c)] = true;
  }
  bool contains(char c) const { return bits_[static_cast<unsigned char>(c)]; }

 private:
  std::bitset<256> bits_;
};

// Reads the items of a string such as "a, b c" without allocating. Empty ones are skipped.
class StringList {
 public:
  static constexpr std::string_view kCommaOrSpace = ", ";
  enum class Padding { trimmed, kept };

  StringList(std::string_view text, std::string_view delimiters, Padding padding = Padding::trimmed)
      : rest_(text), delimiters_(delimiters), padding_(padding) {}

  std::optional<std::string_view> next() {
    while (!rest_.empty()) {
      std::size_t size = 0;
      while (size < rest_.size() && !delimiters_.contains(rest_[size])) ++size;
      std::string_view item = rest_.substr(0, size);
      rest_.remove_prefix(size < rest_.size() ? size + 1 : size);
      if (padding_ == Padding::trimmed) item = trim(item);
      if (!item.empty()) return item;
    }
    return std::nullopt;
  }

 private:
  std::string_view rest_;
  CharacterSet delimiters_;
  Padding padding_;
};

}  // namespace parley::classad
