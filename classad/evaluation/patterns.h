#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

namespace parley::classad {

struct Pattern;

// Regular expressions, by PCRE2. Keeps a bounded number of compiled ones, and the last match.
class Patterns {
 public:
  struct Outcome {
    std::optional<bool> matched;  // nothing if the search gave up
    std::size_t work = 0;         // about the bytes that it looked at, however often
  };
  struct Start {
    std::size_t offset = 0;
    bool after_empty_match = false;  // Another empty match may not start at the same place.
  };

  Patterns();
  ~Patterns();

  // Of the letters in `options`, i, m, s and x count. Null if the pattern is malformed.
  std::shared_ptr<const Pattern> compile(std::string_view text, std::string_view options);

  Outcome match(const Pattern& pattern, std::string_view subject, Start start);
  // A view into the subject, if the last match got as far as that group. Group 0 is the whole
  // match, and 9 the last that is kept.
  std::optional<std::string_view> group(std::size_t number) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace parley::classad
