#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace parley::submit {

// "[START:END:STEP]", as in Python.
struct Slice {
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> end;
  std::int64_t step = 1;

  // Needs a step above 0.
  bool selects(std::int64_t row, std::int64_t rows) const;
};

// Takes a slice, and the space after it, off the front of `text`, if one is there. A pattern such
// as "[12].dat" is not one.
std::optional<Slice> take_slice(std::string_view& text);

}  // namespace parley::submit
