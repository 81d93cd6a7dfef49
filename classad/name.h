#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace parley::classad {

constexpr std::size_t kMostNames = std::size_t{1} << 20;  // spellings, in one process
constexpr std::size_t kLongestName = 1024;

// Names that mean something where no ad defines them.
enum class Keyword : std::uint8_t {
  none,
  my,
  self,
  parent,
  root,
  toplevel,
  current_time,
  target,
  other
};

// An attribute's name, interned for the life of the process. Names are equal when they differ only
// in case, and each keeps its spelling. Thread-safe.
class Name {
 public:
  Name() = default;  // the empty name
  // Takes a lock, so keep a name that is used often. Throws Error past either limit above.
  explicit Name(std::string_view spelling);

  // The name, if some ad or expression has used it in any spelling. Interns nothing.
  static std::optional<Name> find(std::string_view spelling);

  std::string_view text() const;

  // A small number shared by all spellings, for tables. It depends on the order in which names
  // were met, so no result may depend on it.
  std::uint32_t key() const { return key_; }

  Keyword keyword() const {
    return static_cast<Keyword>(key_ <= static_cast<std::uint32_t>(Keyword::other) ? key_ : 0);
  }

  friend bool operator==(Name a, Name b) { return a.key_ == b.key_; }
  friend std::size_t hash_value(Name name) { return name.key_; }

 private:
  class Table;
  Name(std::uint32_t key, std::uint32_t spelling) : key_(key), spelling_(spelling) {}

  std::uint32_t key_ = 0;
  std::uint32_t spelling_ = 0;
};

}  // namespace parley::classad
